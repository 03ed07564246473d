import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { describe, expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { refusal, useService } from './fixtures';
import { hook, PATH, ref, spec } from './openapi-documents';

const { service, ok, tenant, writesDuring } = useService({ settings: { validatePayloads: true } });

const needs = (field) => ({ required: [field] });
const define = (name, schemas) => ok('PUT', `/event-type/${name}`, { description: '', schemas });
const imported = async (webhooks, options = {}) => (await ok('POST', PATH, { spec: spec(webhooks), ...options })).data;
const textOf = async (name) => (await service.api('GET', `/event-type/${name}`)).text;

async function outcomes(eventType, ...payloads) {
  const messages = payloads.map((payload) => ({ eventType, payload }));
  const { data } = await ok('POST', `${(await tenant()).app}/msg/batch`, { messages });
  return data.map(({ status, detail }) => (status === 202 ? 'accepted' : detail[0].loc.at(-1)));
}

async function rewrite(name, change) {
  const row = service.rows().find(({ sk }) => sk === name);
  const Item = marshall({ ...row, doc: JSON.stringify(change(JSON.parse(row.doc))) });
  await service.clients.dynamodb.send(new PutItemCommand({ TableName: service.outputs.TableName, Item }));
}

describe('versions', () => {
  test('a payload passes if it fits any, until that one is removed, and the newest names the place', async () => {
    await define('paid', { 2: needs('b'), 9: needs('c'), 10: needs('d') });
    expect(await outcomes('paid', { b: 1 }, { c: 1 }, { d: 1 }, {})).toEqual(['accepted', 'accepted', 'accepted', 'd']);
    await define('paid', { 9: needs('c'), 10: needs('d') });
    await service.advance(10 * SECOND);
    expect(await outcomes('paid', { b: 1 }, { c: 1 })).toEqual(['d', 'accepted']);
  });

  test('a broken version from release 0.1 lets nothing pass, and blocks no other', async () => {
    await define('broken', {});
    await rewrite('broken', (doc) => ({ ...doc, schemas: { 1: needs('a'), 2: { type: 'money' }, 3: needs('c') } }));
    expect(await outcomes('broken', { a: 1 }, {})).toEqual(['accepted', 'c']);
  });

  test('an import keeps the others unless it is told to remove them', async () => {
    await define('kept', { 1: needs('a') });
    const webhooks = { kept: hook(needs('b'), { 'x-webhook-sender-version': 2 }) };
    expect((await imported(webhooks)).results).toEqual([
      {
        name: 'kept',
        change: 'updated',
        fields: [],
        versions: { added: ['2'], changed: [], removed: [], kept: ['1'] },
      },
    ]);
    expect(await outcomes('kept', { a: 1 }, { b: 1 }, {})).toEqual(['accepted', 'accepted', 'b']);
    expect((await imported(webhooks, { removeVersions: true })).results[0].versions.removed).toEqual(['1']);
    expect(Object.keys((await ok('GET', '/event-type/kept')).schemas)).toEqual(['2']);
  });

  test('listed versions may share components, and the body gives its examples to its own', async () => {
    const content = { 'application/json': { schema: ref('New'), example: { b: 1 } } };
    const versions = { 1: { required: ['a'], properties: { a: ref('Id') } }, 2: ref('New') };
    const post = { requestBody: { content }, 'x-webhook-sender-versions': versions };
    const schemas = { Id: { type: 'integer' }, New: { required: ['b'], properties: { b: ref('Id') } } };
    await ok('POST', PATH, { spec: spec({ listed: { post } }, schemas) });
    expect(await outcomes('listed', { a: 1 }, { b: 1 }, { a: '' })).toEqual(['accepted', 'accepted', 'b']);
    const stored = (await ok('GET', '/event-type/listed')).schemas;
    expect([stored[1].examples, stored[2].examples]).toEqual([undefined, [{ b: 1 }]]);
  });

  const half = { description: 'x'.repeat(70_000) };
  test.each([
    [hook(needs('b'), { 'x-webhook-sender-versions': { 1: needs('a') } }), 'is none of x-webhook-sender-versions'],
    [hook({}, { 'x-webhook-sender-versions': { 1: half }, 'x-webhook-sender-version': 1 }), 'differs from version 1'],
    [hook({}, { 'x-webhook-sender-version': [2] }), 'must be a number or a string'],
    [{ post: { 'x-webhook-sender-versions': { 3: { type: 'money' } } } }, 'x-webhook-sender-versions.3.type must be'],
    [hook(half), 'full would have schemas of more than 131072 bytes with the versions that it keeps (2)'],
  ])('mistake %# is refused, and changes nothing', async (full, expected) => {
    await define('full', { 2: half });
    const body = { spec: spec({ good: hook({}), full }) };
    const { response, writes } = await writesDuring(() => service.api('POST', PATH, body));
    expect([refusal(response), writes]).toEqual([expect.stringContaining(expected), 0]);
  });
});

test('only what changes is called modified', async () => {
  await imported({ same: hook({}), edited: hook({}) });
  const webhooks = { same: hook({}), edited: hook({}, { description: 'Edited' }), fresh: hook({}) };
  const dry = await imported(webhooks, { dryRun: true });
  expect(dry.modified).toEqual(['edited', 'fresh']);
  expect(dry.to_modify.map(({ name }) => name)).toEqual(dry.modified);
  expect((await imported(webhooks)).modified).toEqual(dry.modified);
  expect((await imported(webhooks, { dryRun: true })).modified).toEqual([]);
});

test.each([
  ['/AUTHORISATION', 'AUTHORISATION'],
  ['/orders/{id}/paid/', 'orders.id.paid'],
  ['Commande créée (v2)', 'Commande_creee_v2'],
])('the webhook %s is imported as %s, and the result says so', async (key, name) => {
  expect((await imported({ [key]: hook(needs('a')) })).results).toMatchObject([{ name, renamedFrom: key }]);
  expect(await outcomes(name, { a: 1 }, {})).toEqual(['accepted', 'a']);
});

test('the result names a webhook without a JSON body', async () => {
  const form = { post: { requestBody: { content: { 'application/x-www-form-urlencoded': { schema: {} } } } } };
  const { results } = await imported({ bare: { post: {} }, form, typed: hook({}) });
  expect(results.map(({ noSchema }) => noSchema)).toEqual([true, true, undefined]);
});

describe('numbers', () => {
  const ENUM = '[9007199254740992,9007199254740993,10.50,1.0,1e2,-0,0.1000000000000000055511,7]';
  const EXAMPLE = '{"id":12345678901234567890,"total":19.90,"far":1e999}';
  const SCHEMA = `{"properties":{"n":{"enum":${ENUM},"maximum":1.0e30}},"examples":[${EXAMPLE}]}`;
  const document = (name) => JSON.stringify(spec({ [name]: hook('?') })).replace('"?"', SCHEMA);

  test.each([
    ['put', 'PUT', '/event-type/put', `{"description":"","schemas":{"1":${SCHEMA}}}`],
    ['post', 'POST', '/event-type', `{"name":"post","description":"","schemas":{"1":${SCHEMA}}}`],
    ['spec', 'POST', PATH, `{"spec":${document('spec')}}`],
    ['json', 'POST', PATH, { specRaw: document('json') }],
  ])('stay as they were written: %s', async (name, method, path, body) => {
    await ok(method, path, body);
    await ok('PATCH', `/event-type/${name}`, { description: 'Edited' });
    expect(await textOf(name)).toContain(SCHEMA.slice(0, -1));
    expect(await outcomes(name, { n: 10.5 }, { n: 8 })).toEqual(['accepted', 'n']);

    const { endpoint, receiver } = await tenant();
    await ok('POST', `${endpoint}/send-example`, { eventType: name });
    await service.settle();
    expect(String(receiver.requests[0].body)).toBe(EXAMPLE);
  });

  test("YAML's own forms keep their value, and a number may be a key", async () => {
    const example = '{1.0: [9007199254740993, 10.50, +1.10, 007, .50, 5., -0x20000000000001, 1E3, .inf, "1.0"]}';
    const specRaw = `webhooks: {yaml: {post: {requestBody: {content: {application/json: {example: ${example}}}}}}}`;
    const expected = '{"1.0":[9007199254740993,10.50,1.10,7,0.50,5,-9007199254740993,1E3,null,"1.0"]}';
    expect((await service.api('POST', PATH, { specRaw, dryRun: true })).text).toContain(expected);
    await ok('POST', PATH, { specRaw });
    expect(await textOf('yaml')).toContain(expected);
    expect((await ok('POST', PATH, { specRaw })).data.modified).toEqual([]);
    expect((await ok('POST', PATH, { specRaw: specRaw.replace('993', '992') })).data.modified).toEqual(['yaml']);
  });

  test('an earlier release finds doubles in the row, and may write it back without the digits', async () => {
    await ok('PUT', '/event-type/old', '{"description":"","schemas":{"1":{"enum":[10.50,3]}}}');
    await rewrite('old', ({ numbers, ...known }) => known);
    expect(await textOf('old')).toContain('{"enum":[10.5,3]}');
  });

  test('digits count towards the size', async () => {
    const body = `{"description":"","schemas":{"1":{"const":0.${'1'.repeat(140_000)}}}}`;
    expect(refusal(await service.api('PUT', '/event-type/long', body))).toContain('at most 131072 bytes');
  });
});
