import { Svix } from 'svix';
import { Svix as Svix1 } from 'svix-v1';
import { expect, test } from 'vitest';
import { refusal, useService } from './fixtures';
import { hook, PATH, ref, spec } from './openapi-documents';

const { service, ok, tenant, writesDuring } = useService({ settings: { validatePayloads: true } });

const many = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, make(at)]));

async function accepts(eventType, ...payloads) {
  const messages = payloads.map((payload) => ({ eventType, payload }));
  const { data } = await ok('POST', `${(await tenant()).app}/msg/batch`, { messages });
  return data.map(({ status }) => status === 202);
}

const YAML = `
openapi: 3.0.3
x-common: &common
  x-svix-group-name: Pets
x-webhooks:
  pet.new:
    post:
      <<: *common
      summary: A pet was born
      deprecated: true
      x-svix-feature-flag: beta
      requestBody: { $ref: '#/components/requestBodies/Pet' }
components:
  examples:
    Rex: { value: { name: Rex, born: 2030-01-31, $ref: data } }
  requestBodies:
    Pet:
      content:
        text/plain: { schema: { type: string } }
        application/json; charset=utf-8:
          schema: { $ref: '#/components/schemas/Pet' }
          examples: { rex: { $ref: '#/components/examples/Rex' } }
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: { type: string }
        $ref: { type: string }
        nullable: { type: boolean }
        size: { type: string, enum: [small], nullable: true }
        age: { type: number, minimum: 0, exclusiveMinimum: true }
        owner: { nullable: true, allOf: [{ $ref: '#/components/schemas/Owner' }] }
    Owner:
      type: object
      properties:
        pets: { type: array, items: { $ref: '#/components/schemas/Pet' } }
        heir: { $ref: '#/components/schemas/Owner' }
    Unused: { $ref: 'elsewhere.yaml' }
`;

test.each([
  ['2', Svix],
  ['1', Svix1],
])("Svix's client %s imports, with dryRun and replaceAll", async (version, Client) => {
  const { eventType } = new Client(service.apiKey, { serverUrl: service.url });
  const [added, back, dropped] = ['added', 'back', 'dropped'].map((name) => `${name}.${version}`);
  await eventType.create({ name: dropped, description: '' });
  await eventType.create({ name: back, description: '', archived: true, featureFlags: ['beta'], schemas: { 2: {} } });
  const document = spec({ [added]: hook({ type: 'object' }, { description: 'New' }), [back]: { post: {} } });
  const active = async () => (await eventType.list()).data.map(({ name }) => name);
  const before = await active();

  const { data } = await eventType.importOpenapi({ spec: document, dryRun: true, replaceAll: true });
  expect(data.modified).toEqual([added, back, ...before]);
  expect(data.toModify).toMatchObject([{ name: added, description: 'New', schemas: { 1: { type: 'object' } } }, {}]);
  expect(await active()).toEqual(before);

  expect((await eventType.importOpenapi({ specRaw: JSON.stringify(document) })).data.modified).toEqual([added, back]);
  expect(await eventType.get(back)).toMatchObject({ archived: false, featureFlags: ['beta'], schemas: { 2: {} } });
  expect(await active()).toContain(dropped);
  await eventType.importOpenapi({ spec: document, replaceAll: true });
  expect(await active()).toEqual([added, back]);
});

test.each([
  ['as it is', YAML],
  ['from Windows', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
])('OpenAPI 3.0 in YAML, %s, gives a schema that stands alone', async (_, specRaw) => {
  await ok('POST', PATH, { specRaw });
  expect(await ok('GET', '/event-type/pet.new')).toMatchObject({
    description: 'A pet was born',
    deprecated: true,
    groupName: 'Pets',
    featureFlags: ['beta'],
    schemas: { 1: { examples: [{ name: 'Rex', born: '2030-01-31', $ref: 'data' }] } },
  });
  const pet = (fields) => ({ name: 'Rex', ...fields });
  const good = [{ size: null, owner: null, age: 0.1 }, { owner: { heir: { pets: [pet()] } } }];
  const bad = [{ age: 0 }, { size: 'big' }, { nullable: 1 }, { $ref: 1 }, { owner: { heir: { pets: [{}] } } }];
  expect(await accepts('pet.new', ...good.map(pet))).toEqual(good.map(() => true));
  expect(await accepts('pet.new', ...bad.map(pet))).toEqual(bad.map(() => false));
  expect((await writesDuring(() => service.api('POST', PATH, { specRaw }))).writes).toBe(0);
});

test('OpenAPI 3.1 is draft 2020-12, with escaped references and schemas that have an $id', async () => {
  const schemas = {
    'a/b c': { $id: 'urn:test:inner', $defs: { Id: { type: 'string' } }, properties: { id: { $ref: '#/$defs/Id' } } },
    Id: { type: 'integer' },
  };
  await ok('POST', PATH, { spec: spec({ pair: hook({ prefixItems: [ref('a~1b%20c'), ref('Id')] }) }, schemas) });
  expect(await accepts('pair', [{ id: 'a' }, 1], [{ id: 1 }, 1], [{ id: 'a' }, 'a'])).toEqual([true, false, false]);
});

test('references that would double at each level are copied once', async () => {
  const schemas = many(60, (at) => (at ? { properties: { a: ref(`n${at - 1}`), b: ref(`n${at - 1}`) } } : {}));
  const { data } = await ok('POST', PATH, { spec: spec({ tree: hook(ref('n59')) }, schemas), dryRun: true });
  expect(Object.keys(data.to_modify[0].schemas[1].$defs)).toHaveLength(59);
});

const bomb = (line) => ['a0: &a0 {x: 1}', ...Array.from({ length: 60 }, (_, at) => line(at + 1, `*a${at}`))].join('\n');
const withBad = (bad, schemas?) => ({ spec: spec({ good: hook({}), bad }, schemas) });
const large = { Large: { description: 'x'.repeat(100_000) } };

test.each([
  ['no document', {}, '400: Send either spec or specRaw'],
  ['two documents', { spec: {}, specRaw: '{}' }, '400: Send either spec or specRaw'],
  ['text as spec', { spec: 'openapi: 3.1.0' }, '422: spec must be an object'],
  ['no webhooks', { spec: { paths: {} } }, '422: spec has nothing under webhooks or x-webhooks'],
  ['empty text', { specRaw: '' }, '422: specRaw has nothing under'],
  ['broken YAML', { specRaw: 'a: 1\na: 2' }, 'neither JSON nor YAML: duplicated mapping key in line 2'],
  ['a YAML tag', { specRaw: 'a: !!js/function f' }, 'neither JSON nor YAML: unknown tag'],
  ['an alias bomb', { specRaw: bomb((at, last) => `a${at}: &a${at} [${last}, ${last}]`) }, 'aliases are written out'],
  ['an alias within its anchor', { specRaw: 'a: &a [*a]' }, 'or contains itself'],
  ['deep JSON', { specRaw: `${'['.repeat(50_000)}${']'.repeat(50_000)}` }, 'nested more than 256 deep'],
  ['deep YAML', { specRaw: `a: ${'['.repeat(50_000)}` }, '422: specRaw is ne'],
  ['__proto__', { specRaw: 'webhooks: {__proto__: {post: {}}}' }, 'must not have a member named __proto__'],
  ['a name of which nothing is left', { spec: spec({ '/': hook({}) }) }, '422: spec.webhooks./ must be made of'],
  ['two names that become one', { spec: spec({ a: hook({}), '/a': hook({}) }) }, '/a would get the name a, as a does'],
  ['no operation', withBad({}), '422: spec.webhooks.bad must have an operation'],
  ['a bad flag', withBad(hook({}, { 'x-svix-feature-flags': 'a' })), 'post.x-svix-feature-flags must be an array'],
  ['a broken schema', withBad(hook({ type: 'money' })), 'bad.post.requestBody.content.application/json.schema.type'],
  ['a remote reference', withBad(hook({ items: { $ref: 'http://127.0.0.1:2/a' } })), 'items.$ref must start with #/'],
  ['a dangling reference', withBad(hook(ref('constructor'))), 'schema.$ref points to nothing'],
  ['a loop of references', withBad(hook(ref('A')), { A: ref('B'), B: ref('A') }), 'refers to itself'],
  ['a large schema', withBad(hook({ ...large.Large, items: ref('Large') }), large), 'more than 131072 bytes'],
  ['too many webhooks', { spec: spec(many(1001, () => hook({}))) }, 'has 1001 webhooks, and the limit is 1000'],
  [
    'one large schema many times',
    {
      spec: spec(
        many(1000, () => hook(ref('Large'))),
        large,
      ),
    },
    'import it in parts',
  ],
  ['a large request', { specRaw: ' '.repeat(3_000_000) }, '413: '],
])('%s is refused, and changes nothing', async (_, body, expected) => {
  const { response, writes } = await writesDuring(() => service.api('POST', PATH, { ...body, replaceAll: true }));
  expect([refusal(response), writes]).toEqual([expect.stringContaining(expected), 0]);
});

test('the largest import works with an Idempotency-Key, also as a dry run', async () => {
  const properties = { id: { type: 'string', description: 'x'.repeat(2600) } };
  const body = { spec: spec(many(1000, () => hook({ properties }))) };
  const options = { headers: { 'idempotency-key': 'large' } };
  expect((await ok('POST', PATH, { ...body, dryRun: true }, options)).data.to_modify).toHaveLength(1000);
  await ok('POST', PATH, body, options);
  expect(await accepts('n999', { id: '' }, { id: 1 })).toEqual([true, false]);
});
