import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { TableUnits } from '../bench/table-units';
import { AwsError } from '../support/service';
import { useService } from './fixtures';
import { fill, operationsOf, stock, waitForTurn } from './walk';

const FREE_UNITS = 300;

const PAGES = ['limit=1', 'limit=250'];
const HISTORY = PAGES.map((page) => `${page}&with_content=false`);
const SEARCH = 'tag=none';
const plain = (ids) => Object.fromEntries(ids.split(/\s+/).map((id) => [id, { bounded: [''] }]));

/** Every operation that is open to a token, with its dearest queries: those that are bounded, and those that need the budget. */
const QUERIES = {
  ...plain(`application.get application.get-settings application.patch-settings application.patch-notification-emails
    endpoint.create endpoint.get endpoint.update endpoint.patch endpoint.delete endpoint.get-secret
    endpoint.get-secret-rotation endpoint.rotate-secret endpoint.get-headers endpoint.update-headers endpoint.patch-headers
    endpoint.get-ca endpoint.update-ca endpoint.delete-ca endpoint.get-settings endpoint.patch-settings
    endpoint.get-transformation endpoint.patch-transformation transformation.list-templates endpoint.preview
    destination.get-aws-setup destination.create destination.get destination.update destination.patch destination.delete
    destination.rotate-secret poller.consumer-seek poller.list-consumers poller.delete-consumer poller.create-key
    poller.get-key poller.revoke-key endpoint.pause endpoint.resume endpoint.skip message.get message.locate attempt.get
    delivery.resend endpoint.recover endpoint.replay-missing endpoint.enable-and-recover endpoint.send-example task.get
    endpoint.get-latest-replay event-type.get auth.logout auth.whoami service.openapi`),
  'audit.list': { bounded: [...PAGES, 'limit=250&endpoint_id={endpoint_id}'] },
  'endpoint.list': { bounded: PAGES },
  'destination.list': { bounded: PAGES },
  'event-type.list': { bounded: PAGES },
  'endpoint.get-health': { bounded: ['with_activity=true'] },
  'endpoint.list-held-keys': { bounded: PAGES },
  'delivery.list-by-message': { bounded: PAGES },
  // A poll that passes over messages is a search, and pollers have a budget of their own.
  'poller.poll': { bounded: PAGES },
  'poller.consumer-poll': { bounded: ['limit=250'] },
  'message.list': { bounded: HISTORY, budgeted: [SEARCH] },
  'delivery.list-by-endpoint': { bounded: HISTORY, budgeted: [SEARCH, 'status=2'] },
  'attempt.list-by-endpoint': { bounded: HISTORY, budgeted: [SEARCH, 'status_code_class=500'] },
  'message.trace': { bounded: ['endpoint_id={endpoint_id}'], budgeted: [''] },
  'message.list-by-status': { budgeted: ['status=2'] },
  'attempt.list-by-message': { budgeted: [''] },
  'endpoint.get-stats': { budgeted: [''] },
  'endpoint.get-attempt-stats': { budgeted: [''] },
  'endpoint.get-stats-series': { budgeted: [''] },
  'endpoint.get-delivery-time': { budgeted: [''] },
  'filter.check': { budgeted: [''] },
  'task.list': { budgeted: [''] },
};

const noise = (seed, bytes) =>
  createHash('shake256', { outputLength: bytes / 2 })
    .update(`${seed}`)
    .digest('hex');

async function publishAll({ ok }, app, count, messageOf) {
  for (let from = 0; from < count; from += 100) {
    await ok('POST', `${app}/msg/batch`, { messages: Array.from({ length: 100 }, (_, n) => messageOf(from + n)) });
  }
}

/** 120 KB, of which lists return nothing. */
async function enlarge({ ok }, endpoint) {
  await ok('PUT', `${endpoint}/headers`, { headers: { 'x-a': noise(1, 8000), 'x-b': noise(2, 8000) } });
  const code = `function handler(webhook) { return webhook; } // ${noise(3, 65_000)}`;
  await ok('PATCH', `${endpoint}/transformation`, { code, variables: { A: noise(4, 8000) } });
}

/** Each fills the application, and may name other things for the paths to use. */
const WORLDS = {
  async '1,000 small endpoints'({ ok }, { app, receiver }) {
    // The walk has four, and creates two.
    for (let n = 0; n < 994; n++) await ok('POST', `${app}/endpoint`, { url: receiver.url, eventTypes: ['wide'] });
  },

  async '40 endpoints of 120 KB'(fixtures, { app, endpoint, receiver }) {
    const { ok } = fixtures;
    await publishAll(fixtures, app, 300, (n) => ({ eventType: 'long', payload: { text: noise(n, 6000) } }));
    await enlarge(fixtures, endpoint);
    for (let n = 0; n < 39; n++) {
      const { id } = await ok('POST', `${app}/endpoint`, { url: receiver.url, eventTypes: ['wide'] });
      await enlarge(fixtures, `${app}/endpoint/${id}`);
      await ok('POST', '/event-type', {
        name: `type.${n}`,
        description: '',
        schemas: { 1: { title: noise(n, 120_000) } },
      });
    }
  },

  async '1,000 held keys'(fixtures, { app, params }) {
    const { ok, service } = fixtures;
    const ordered = `${app}/endpoint/${params.ordered_id}`;
    await ok('PATCH', `${ordered}/settings`, { orderBy: 'key' });
    await publishAll(fixtures, app, 1000, (key) => ({ eventType: 'held', payload: { key } }));
    await service.advance(2 * MINUTE, { stepMs: 5 * SECOND });
    expect((await ok('GET', `${ordered}/health`)).heldKeys).toBe(1000);
    return ['endpoint.get-health', 'endpoint.list-held-keys', 'endpoint.pause', 'endpoint.resume'];
  },
};

describe.each(Object.keys(WORLDS))('with %s', (world) => {
  const fixtures = useService({ settings: { allowTransformations: true } });
  const { service, ok, newToken } = fixtures;

  test('no call of a token reads 300 units more than it returns, once the budget is used up', async () => {
    const stocked = await stock(fixtures);
    const { app, appId, params, bodies } = stocked;
    const atOrdered = (await WORLDS[world](fixtures, stocked)) ?? [];
    const wide = await ok('POST', `${app}/msg`, { eventType: 'wide', payload: {} });
    await service.advance(10 * SECOND);
    const attempts = await ok('GET', `${app}/attempt/msg/${wide.id}?endpoint_id=${params.endpoint_id}`);
    Object.assign(params, { msg_id: wide.id, attempt_id: attempts.data[0].id });

    const { table } = service.runtime;
    const debt = {
      pk: { S: appId },
      sk: { S: 'LIMIT#read' },
      v: { N: '1' },
      f: { N: `${service.now() + 60 * MINUTE}` },
    };
    await table.perform('PutItem', { TableName: table.resource.name, Item: debt });
    const units = new TableUnits(table.items.values());
    service.onWrite((change) => units.changed(change));
    service.intercept((call, next) =>
      call.service === 'dynamodb' && call.invocation.functionName === 'api' ? units.call(call, next) : next(),
    );

    const { token } = await newToken(appId);
    const operations = operationsOf(await ok('GET', '/openapi.json')).filter(({ spec }) =>
      /token/.test(spec.description),
    );
    expect(operations.map(({ id }) => id).sort()).toEqual(Object.keys(QUERIES).sort());
    const costs = {};
    for (const { id, method, path, spec } of operations) {
      const { bounded = [], budgeted = [] } = QUERIES[id];
      const named = atOrdered.includes(id) ? { ...params, endpoint_id: params.ordered_id } : params;
      await waitForTurn(service, id);
      for (const query of [...bounded, ...budgeted]) {
        const before = units.reads;
        const body = spec.requestBody && (bodies[id] ?? {});
        const { status, text } = await service.request(method, fill(`${path}?${query}`, named), body, { key: token });
        expect
          .soft(status < 300 ? 'done' : status, `${id}?${query}: ${text.slice(0, 200)}`)
          .toBe(bounded.includes(query) ? 'done' : 429);
        costs[`${id}?${query}`] = units.reads - before - text.length / 4096;
      }
    }
    expect(Object.entries(costs).filter(([, cost]) => cost > FREE_UNITS)).toEqual([]);
    // The meter works, and the world is large enough to matter.
    expect(Math.max(...Object.values(costs))).toBeGreaterThan(40);
  });
});

describe('with 40 endpoints of 120 KB, and a budget that is whole', () => {
  const fixtures = useService({ settings: { allowTransformations: true } });
  const { service, ok, tenant, newToken } = fixtures;

  test("short pages miss nothing, and whole traces use up the budget of one application's tokens for a while", async () => {
    const [shop, other] = [await tenant(), await tenant()];
    for (let n = 0; n < 40; n++) {
      const { id } = await ok('POST', `${shop.app}/endpoint`, { url: shop.receiver.url });
      await enlarge(fixtures, `${shop.app}/endpoint/${id}`);
    }
    const [message, otherMessage] = [await shop.publish(), await other.publish()];
    await service.advance(SECOND);
    const { token: key } = await newToken(shop.appId, { readOnly: true });
    for (const list of [`${shop.app}/endpoint`, `${shop.app}/msg/${message.id}/endpoint`]) {
      const pages = [await ok('GET', list, undefined, { key })];
      while (!pages.at(-1).done)
        pages.push(await ok('GET', `${list}?iterator=${pages.at(-1).iterator}`, undefined, { key }));
      expect(pages.length).toBeGreaterThan(4);
      expect(pages.flatMap(({ data }) => data.map(({ id }) => id))).toEqual(
        (await ok('GET', list)).data.map(({ id }) => id),
      );
    }

    const trace = (options) => service.api('GET', `${shop.app}/msg/${message.id}/trace`, undefined, options);
    expect((await trace({ key })).body.endpoints).toHaveLength(41);
    let calls = 1;
    while (calls < 100 && (await trace({ key })).status === 200) calls++;
    // Each reads about 1,200 units of the 40,000, and up to 300 of those are free.
    expect(calls).toBeGreaterThan(30);
    expect(calls).toBeLessThan(45);
    const refused = await trace({ key: (await newToken(shop.appId)).token });
    expect(refused).toMatchObject({ status: 429, body: { code: 'rate_limited' } });
    expect((await trace()).status).toBe(200);
    await ok('GET', `${other.app}/msg/${otherMessage.id}/trace`, undefined, {
      key: (await newToken(other.appId)).token,
    });
    await service.advance(MINUTE);
    expect((await trace({ key })).status).toBe(200);
  });

  test('a trace of one endpoint draws on the budget if its filter is a lot of work', async () => {
    const shop = await tenant();
    const terms = Array.from({ length: 90 }, (_, n) => ({ suffix: `-${n}` }));
    await ok('PATCH', `${shop.endpoint}/settings`, { filter: { text: terms } });
    const [large, small] = [await shop.publish({ payload: { text: noise(1, 1_000_000) } }), await shop.publish()];
    await service.advance(SECOND);
    const { token: key } = await newToken(shop.appId, { readOnly: true });
    const statusOf = async ({ id }) => {
      const query = `endpoint_id=${shop.endpointId}&with_content=false`;
      return (await service.api('GET', `${shop.app}/msg/${id}/trace?${query}`, undefined, { key })).status;
    };
    let calls = 0;
    while (calls < 30 && (await statusOf(large)) === 200) calls++;
    expect(calls).toBe(13);
    expect(await statusOf(small)).toBe(200);
  });
});

describe('the limit of 1,000 endpoints', () => {
  const { service, ok, tenant } = useService();

  test('follows deletions and repeated creations, and recovers from a crash and from the rows of release 0.2', async () => {
    const { app, appId, endpoint, receiver } = await tenant();
    const create = async (fields = {}) =>
      (await service.api('POST', `${app}/endpoint`, { url: receiver.url, ...fields })).status;
    expect(await Promise.all([create({ uid: 'one' }), create({ uid: 'one' })])).toContain(409);
    const stop = service.intercept((call, next) => {
      if (call.action === 'PutItem' && call.input.Item.sk.S.startsWith('E#'))
        throw new AwsError('ValidationException', 'On purpose.');
      return next();
    });
    expect(await create()).toBe(500);
    stop();
    let count = 2;
    while (count < 1010 && (await create()) === 201) count++;
    expect(count).toBe(1000);

    await ok('DELETE', endpoint);
    const { table } = service.runtime;
    const marker = { pk: { S: appId }, sk: { S: 'MARK' }, v: { N: '1' }, r: { S: 'of 0.2' } };
    await table.perform('PutItem', { TableName: table.resource.name, Item: marker });
    expect([await create(), await create()]).toEqual([201, 409]);
  });
});
