import { afterEach, expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { startWithUnreadMessage } from '../support/stuck';
import { startTenant } from '../support/tenants';
import { ids, useService } from './fixtures';

const { service, ok, pages, newToken } = useService();
afterEach(() => service.resume('stream'));

const listsOf = ({ app, endpoint }) => [`${app}/msg-by-status?status=1`, `${endpoint}/msg?status=1`];

test.each([0, 30])('with %i more endpoints, queued first attempts are listed among the retries', async (more) => {
  const tenant = await startTenant(service, () => 503, { eventTypes: ['order.paid'] });
  const other = { url: tenant.receiver.url, eventTypes: ['none'] };
  for (let n = 0; n < more; n++) await ok('POST', `${tenant.app}/endpoint`, other);
  const pending = [];
  for (let n = 0; n < 12; n++) {
    if (n === 3) service.pause('stream');
    pending.unshift(await tenant.publish());
    await tenant.publishOfType('unwanted');
    await service.advance(SECOND);
  }
  for (const list of listsOf(tenant).map((path) => `${path}&limit=2`)) {
    const down = await pages(list);
    expect(down.flatMap(ids)).toEqual(pending);
    const up = [down.at(-1)];
    do up.unshift(await ok('GET', `${list}&iterator=${up[0].prevIterator}`));
    while (!up[0].done);
    expect(up.flatMap(ids)).toEqual(pending);
    expect(ids(await ok('GET', `${list}&event_types=unwanted`))).toEqual([]);
  }
});

test("a message is pending at the endpoints at which its own list says so, and a token's list is the same", async () => {
  const tenant = await startTenant(service, () => 503);
  const add = async (respond, settings = {}) => {
    const { id } = await ok('POST', `${tenant.app}/endpoint`, { url: (await service.receiver(respond)).url });
    await ok('PATCH', `${tenant.app}/endpoint/${id}/settings`, settings);
    return id;
  };
  await ok('PATCH', `${tenant.app}/settings`, { allowOrdering: true });
  await ok('POST', `${tenant.app}/destination`, { type: 'pollingEndpoint' });
  const passing = await add(undefined, { filter: { n: [1] } });
  await add(undefined, { filter: { n: [2] } });
  await service.advance(SECOND);
  service.pause('stream');
  const msgId = await tenant.publish();
  const { token: key } = await newToken(tenant.appId);
  const pendingAt = async () => {
    const [{ deliveries }] = (await ok('GET', listsOf(tenant)[0], undefined, { key })).data;
    const own = (await ok('GET', `${tenant.app}/msg/${msgId}/endpoint`)).data.filter(({ status }) => status === 1);
    expect(deliveries.map(({ endpointId }) => endpointId).sort()).toEqual(own.map(({ id }) => id));
    return own.map(({ id }) => id);
  };
  expect(await pendingAt()).toEqual([tenant.endpointId, passing].sort());

  service.lagIndexes(MINUTE);
  onTestFinished(() => service.lagIndexes(0));
  service.resume('stream');
  await service.advance(SECOND);
  expect(await pendingAt()).toEqual([tenant.endpointId]);
});

test('messages that wait for an unreadable one are pending', async () => {
  const tenant = await startWithUnreadMessage(service);
  onTestFinished(tenant.restore);
  for (const list of listsOf(tenant)) {
    expect(ids(await ok('GET', `${list}&with_content=false`)).sort()).toEqual([tenant.ids.b1, tenant.unreadId].sort());
  }
});

test('a retry behind many other messages is still on the first page, for a bounded number of reads', async () => {
  const tenant = await startTenant(service, () => 503, { eventTypes: ['order.paid'] });
  const retried = await tenant.publish();
  await service.advance(SECOND);
  service.pause('stream');
  await tenant.publishMany(600, 'unwanted');
  let keys = 0;
  onTestFinished(
    service.intercept((call, next) => {
      if (call.action === 'BatchGetItem') keys += Object.values(call.input.RequestItems)[0].Keys.length;
      return next();
    }),
  );
  for (const list of listsOf(tenant)) {
    keys = 0;
    expect(await ok('GET', list)).toMatchObject({ data: [{ id: retried }], done: true });
    expect(keys).toBeLessThan(260);
  }
});
