import { Webhook } from 'standardwebhooks';
import { Svix as Svix2 } from 'svix';
import { Svix as Svix1 } from 'svix-v1';
import { describe, expect, test } from 'vitest';
import { decodeCursor, encodeCursor } from '../../lambdas/api/http/paging';
import { LIMITS } from '../../lambdas/domain/limits';
import { iso, MINUTE, SECOND } from '../../lambdas/domain/time';
import { refusal, useService } from '../api/fixtures';
import { series } from '../support/ordered';
import { namesOf, startPolled } from './fixtures';

const { service, ok, tenant, writesDuring, newToken } = useService();

describe.each([
  ['1', Svix1],
  ['2', Svix2],
])('svix %s', (_, Svix) => {
  const pollerOf = ({ key }) => new Svix(key, { serverUrl: service.url, numRetries: 0 }).message.poller;

  test('poll gives every message since the destination was made, in order, with each option', async () => {
    const polled = await startPolled(service, { before: 'z1' });
    const poll = (options = {}) => pollerOf(polled).poll(polled.appId, polled.id, options);
    const empty = await poll();
    expect(empty).toMatchObject({ data: [], done: true });
    await polled.send('a1', ['a2', { eventType: 'user.created' }], ['a3', { channels: ['eu'] }]);
    await service.advance(SECOND);
    const [{ timestamp }] = await polled.send('a4');

    const first = await poll({ limit: 2, iterator: empty.iterator });
    const second = await poll({ limit: 2, iterator: first.iterator });
    expect([first, second].map((page) => [namesOf(page), page.done])).toEqual([
      [['a1', 'a2'], false],
      [['a3', 'a4'], true],
    ]);
    expect(second.data[1]).toMatchObject({ eventId: 'a4', eventType: 'order.paid', timestamp: new Date(timestamp) });
    expect(namesOf(await poll({ eventType: 'user.created' }))).toEqual(['a2']);
    expect(namesOf(await poll({ channel: 'eu' }))).toEqual(['a3']);
    expect(namesOf(await poll({ after: new Date(timestamp) }))).toEqual(['a4']);
    expect(namesOf(await poll({ after: new Date(0) }))).toEqual(series('a', 4));
  });

  test('a consumer moves only when its iterator comes back, and can seek', async () => {
    const polled = await startPolled(service);
    const poller = pollerOf(polled);
    const poll = (options = {}, name = 'ledger') => poller.consumerPoll(polled.appId, polled.id, name, options);
    await polled.send('a1', 'a2');
    await service.advance(2 * MINUTE);
    const [{ timestamp }] = await polled.send('a3', 'a4');

    const first = await poll({ limit: 1 });
    expect(namesOf(await poll({ limit: 1 }))).toEqual(['a1']);
    // This response is lost.
    await poll({ iterator: first.iterator });
    expect(namesOf(await poll())).toEqual(['a2', 'a3', 'a4']);
    expect(namesOf(await poll({}, 'audit'))).toEqual(series('a', 4));

    const { iterator } = await poller.consumerSeek(polled.appId, polled.id, 'ledger', { after: new Date(timestamp) });
    expect([namesOf(await poll()), namesOf(await poll({ iterator }))]).toEqual([series('a', 2, 3), series('a', 2, 3)]);
  });
});

test("Svix's client makes one, which needs allowOrdering and keeps it on", async () => {
  const { app, appId } = await tenant();
  const create = () => service.svix.destination.create(appId, { type: 'pollingEndpoint' });
  await expect(create()).rejects.toMatchObject({ code: 409, body: { code: 'ordering_not_allowed' } });
  await ok('PATCH', `${app}/settings`, { allowOrdering: true });
  const { id } = await create();
  expect((await ok('GET', `${app}/destination/${id}`)).address).toBe(`${service.url}/api/v1${app}/poller/${id}`);
  const turnOff = () => service.api('PATCH', `${app}/settings`, { allowOrdering: false });
  expect(refusal(await turnOff())).toBe(`409: allowOrdering is in use by ${id}. Delete that polling destination`);
  await ok('DELETE', `${app}/destination/${id}`);
  expect((await turnOff()).status).toBe(200);
});

test('a PUT keeps its start, and a disabled one refuses polls and loses nothing', async () => {
  const polled = await startPolled(service);
  await polled.send('a1');
  await ok('PUT', polled.destination, { type: 'pollingEndpoint', status: 'disabled' });
  await polled.send('a2');
  expect(refusal(await polled.request())).toMatch(/^409: The destination is disabled/);
  await service.advance(MINUTE);
  await ok('PATCH', polled.destination, { status: 'enabled' });
  expect((await polled.drain()).names).toEqual(['a1', 'a2']);
});

test('event types, channels and the payload filter apply, through a long stretch that does not match', async () => {
  const polled = await startPolled(service, { eventTypes: ['order.*'], channels: ['eu'] });
  await ok('PATCH', `${polled.endpoint}/settings`, { filter: { account: { id: ['a'] } } });
  const eu = { channels: ['eu'] };
  await polled.send(['a1', eu], 'a2', ['b1', eu], ['a3', { ...eu, eventType: 'user.created' }]);
  for (let batch = 0; batch < 12; batch++) await polled.send(...series('x', 100, batch * 100));
  await polled.send(['a4', eu]);
  const { names, pages } = await polled.drain();
  expect([names, pages.length]).toEqual([['a1', 'a4'], 2]);
});

test('a payload goes out as its bytes, with headers that verify, and an erased one says so', async () => {
  const polled = await startPolled(service);
  const payload = '{ "z":12345678901234567890,\n "a":1.50, "é":"\\u00e9" }';
  await ok('POST', `${polled.app}/msg`, `{"eventType":"a","payload":${payload}}`);
  const [erased] = await polled.send('a1');
  await ok('DELETE', `${polled.app}/msg/${erased.id}/content`);
  const { text, body } = await polled.request({ with_headers: true });
  expect(text).toContain(`"payload":${payload},`);
  const { key } = await ok('GET', `${polled.endpoint}/secret`);
  expect(new Webhook(key).verify(payload, body.data[0].headers)).toMatchObject({ a: 1.5 });
  expect(body.data[1]).toMatchObject({ payload: { expired: true }, payloadErased: true, headers: null });

  const { token } = await newToken(polled.appId, { readOnly: true });
  const asReader = await service.api('GET', `${polled.poller}?with_headers=true`, undefined, { key: token });
  expect(refusal(asReader)).toMatch(/^403: with_headers needs/);
});

test('an erased message is not shown behind a filter, which can no longer say whether it matched', async () => {
  const polled = await startPolled(service);
  await ok('PATCH', `${polled.endpoint}/settings`, { filter: { account: { id: ['a'] } } });
  const [leftOut, matching] = await polled.send(['b1', { tags: ['vip'], channels: ['eu'] }], 'a1', 'a2');
  for (const { id } of [leftOut, matching]) await ok('DELETE', `${polled.app}/msg/${id}/content`);
  for (const query of [{}, { consumer: 'ledger' }, { limit: 1 }]) {
    const { pages } = await polled.drain(query);
    expect(pages.flatMap(({ data }) => data.map(({ eventId }) => eventId))).toEqual(['a2']);
  }
  expect((await ok('GET', `${polled.app}/msg/b1/trace`)).endpoints[0].state).toBe('unknown');
});

test("pages of the largest payloads fit Lambda's response, though escaping doubles them", async () => {
  const polled = await startPolled(service);
  const quotes = '"'.repeat(LIMITS.payloadBytes / 2 - 20);
  for (const name of series('a', 5)) await polled.send([name, { payload: { name, quotes } }]);
  const { names, pages } = await polled.drain();
  expect([names, pages.map(({ data }) => data.length)]).toEqual([series('a', 5), [2, 2, 1]]);
  expect(JSON.stringify(JSON.stringify(pages[0])).length).toBeLessThan(6_000_000);
});

test('an iterator belongs to its destination and consumer, and a forged one stays within its stretch', async () => {
  const [polled, other] = [await startPolled(service, { before: 'z1' }), await startPolled(service)];
  await polled.send('a1');
  const { iterator } = await polled.poll();
  const list = `poller ${service.outputs.TableName} ${polled.id} `;
  const forged = (next) =>
    encodeCursor(list, { key: decodeCursor(list, iterator).key.replace(/^\d+/, next), backward: false });
  expect(namesOf(await polled.poll({ iterator: forged('200') }))).toEqual(['a1']);
  for (const response of [
    other.request({ iterator }),
    polled.request({ iterator, consumer: 'ledger' }),
    ...[forged('100'), forged('301'), iterator.slice(1)].map((one) => polled.request({ iterator: one })),
  ]) {
    expect(refusal(await response)).toMatch(/^422: iterator is not one that this \w+ gave out/);
  }
});

test('it has no deliveries, and what would start or tune them is refused by name', async () => {
  const polled = await startPolled(service, { before: 'z1', eventTypes: ['order.*'] });
  const since = iso(service.now() - MINUTE);
  const [{ id }] = await polled.send('a1', ['a2', { eventType: 'other' }]);
  await service.advance(5 * SECOND);
  const task = await ok('POST', '/reconcile', { since });
  await service.advance(MINUTE);
  expect((await ok('GET', `/background-task/${task.id}`)).status).toBe('finished');
  expect(service.rows().filter(({ sk }) => /^[DA]#/.test(sk) && sk.includes(polled.id))).toEqual([]);
  expect((await ok('GET', `${polled.app}/msg/a1/endpoint`)).data).toEqual([]);
  expect(await ok('GET', `${polled.endpoint}/stats`)).toMatchObject({ success: 0, pending: 0, fail: 0 });
  const trace = async (name) => (await ok('GET', `${polled.app}/msg/${name}/trace`)).endpoints[0];
  expect([await trace('a1'), await trace('a2'), await trace('z1')]).toMatchObject([
    { state: 'pollable', sequence: 200 },
    { state: 'not-sent', explanation: expect.stringContaining('does not subscribe') },
    { state: 'not-sent', explanation: expect.stringContaining('created after') },
  ]);
  const isActive = async (eventType) => (await ok('POST', `${polled.app}/msg/precheck/active`, { eventType })).active;
  expect([await isActive('order.paid'), await isActive('other')]).toEqual([true, false]);

  for (const [method, path, body] of [
    ...['recover', 'replay-missing', 'bulk-replay'].map((name) => ['POST', `${polled.endpoint}/${name}`, { since }]),
    ...['pause', 'enable-and-recover'].map((name) => ['POST', `${polled.endpoint}/${name}`, {}]),
    ['POST', `${polled.app}/msg/${id}/endpoint/${polled.id}/resend`],
    ['PATCH', `${polled.endpoint}/transformation`, { enabled: true }],
  ]) {
    expect(refusal(await service.api(method, path, body)), path).toMatch(
      /^409: [\w.-]+ is not for a polling destination/,
    );
  }
  for (const [field, value] of Object.entries({ ordered: true, retryOn: 'all', timeoutSeconds: 5 })) {
    const response = await service.api('PATCH', `${polled.endpoint}/settings`, { [field]: value });
    expect(refusal(response)).toContain(`422: ${field} is not for a polling destination`);
  }
  expect(refusal(await service.api('PATCH', polled.endpoint, { throttleRate: 5 }))).toContain('422: throttleRate');
});

describe('consumers', () => {
  test('the API shows how far behind each is, and an idle one writes nothing', async () => {
    const polled = await startPolled(service);
    await polled.poll({ consumer: 'slow' });
    const [{ timestamp }] = await polled.send('a1', 'a2');
    await service.advance(MINUTE);
    await polled.send('a3');
    const { iterator } = await polled.drain({ consumer: 'quick' });
    await polled.poll({ consumer: 'quick', iterator });
    expect(await polled.consumers()).toMatchObject([
      { id: 'quick', publishesBehind: 0, oldestUnreadAt: null, secondsBehind: 0 },
      { id: 'slow', publishesBehind: 2, oldestUnreadAt: timestamp, secondsBehind: 60 },
    ]);
    await service.settle();
    for (const query of [{ consumer: 'quick', iterator }, { consumer: 'quick' }, {}]) {
      const { response, writes } = await writesDuring(() => polled.request(query));
      expect([response.status, writes]).toEqual([200, 0]);
    }
  });

  test('their number is limited, until one is deleted', async () => {
    const polled = await startPolled(service);
    for (const consumer of series('c', LIMITS.consumersPerDestination)) await polled.poll({ consumer });
    const { response, writes } = await writesDuring(() => polled.request({ consumer: 'more' }));
    expect([refusal(response), writes]).toEqual(['409: A destination can have at most 20 consumers. Delete one', 0]);
    await ok('DELETE', `${polled.poller}/consumer/c1`);
    expect((await polled.request({ consumer: 'more' })).status).toBe(200);
    expect(refusal(await polled.request({ consumer: 'a%20b' }))).toMatch(/^422: consumer_id/);
  });

  test.each(['destination', 'app'])('they and the key go when the %s is deleted', async (what) => {
    const polled = await startPolled(service);
    await polled.poll({ consumer: 'ledger' });
    expect(polled.rows()).toHaveLength(2);
    await ok('DELETE', polled[what]);
    await service.advance(10 * SECOND);
    expect([polled.rows(), (await polled.request()).status]).toEqual([[], 401]);
  });
});

test('a portal token makes a destination and its key, and a new key ends the old', async () => {
  const polled = await startPolled(service);
  const { token } = await newToken(polled.appId, { capabilities: ['ViewBase', 'ManageEndpoint'] });
  const asTenant = (method, path, body?) => ok(method, path, body, { key: token });
  const { id } = await asTenant('POST', `${polled.app}/destination`, { type: 'pollingEndpoint' });
  const poller = `${polled.app}/poller/${id}`;
  const keys = [await asTenant('POST', `${poller}/key`), await asTenant('POST', `${poller}/key`), polled];
  const statuses = () =>
    Promise.all(keys.map(async ({ key }) => (await service.api('GET', poller, undefined, { key })).status));
  expect(await statuses()).toEqual([401, 200, 404]);
  await asTenant('DELETE', `${poller}/key`);
  expect(await statuses()).toEqual([401, 401, 404]);
  // Release 0.1 decides by the scope alone, and gives nothing to one that it does not know.
  expect(polled.rows().map(({ doc }) => JSON.parse(doc).scope)).toEqual(['poll']);
});

test("a tenant's loop is held to the budget, and the operator's keys are not", async () => {
  const polled = await startPolled(service);
  const payload = { filling: 'x'.repeat(933_000) };
  await polled.send(['a1', { payload }], ['a2', { payload }]);
  let [polls, response] = [0, undefined];
  do response = await polled.request();
  while (response.status === 200 && ++polls < 100);
  // Each poll is 2 messages and 455 units of 4 KiB, against a burst of 30,000.
  expect([response.status, polls]).toEqual([429, 66]);
  expect((await service.api('GET', polled.poller)).status).toBe(200);
  await service.advance(Number(response.headers['retry-after']) * SECOND);
  expect((await polled.request()).status).toBe(200);
});

test("the operator's events can be polled", async () => {
  await ok('PATCH', '/app/operator/settings', { allowOrdering: true });
  const { id } = await ok('POST', '/app/operator/destination', { type: 'pollingEndpoint' });
  await service.advance(SECOND);
  const { endpointId } = await tenant();
  await service.advance(5 * SECOND);
  const { data } = await ok('GET', `/app/operator/poller/${id}`);
  expect(data).toMatchObject([{ eventType: 'endpoint.created', payload: { data: { endpointId } } }]);
  expect((await service.api('POST', `/app/operator/poller/${id}/key`)).status).toBe(403);
});
