import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { shownPath } from '../../lambdas/domain/transformation/shown-path';
import { startDestination } from '../destinations/fixtures';
import { startPolled } from '../polling/fixtures';
import { ok, serviceForTest, startTenant } from '../support/e2e';
import { startOrdered } from '../support/ordered';
import { ALLOWED, startScripted } from '../transform/fixtures';

const UNSENT = { request: { sent: false, method: null, url: null, bodyChanged: null }, requestHeaders: {} };
const traceOf = async (service, { app }, msgId) =>
  (await ok(service.api('GET', `${app}/msg/${msgId}/trace`))).endpoints[0];
const requestsOf = async (...args) =>
  (await traceOf(...args)).attempts.map(({ request, requestHeaders }) => ({ request, requestHeaders }));

describe("an attempt's request", () => {
  test('is the one that was sent, whatever the script and the URL are now', async () => {
    const service = await serviceForTest(ALLOWED);
    const body = `webhook.method = 'PUT'; webhook.url += '/v2/orders?id=7'; webhook.payload = { wrapped: true }`;
    const tenant = await startScripted(service, body, { respond: () => 404 });
    const { url } = tenant.receiver;
    const { msgId } = await tenant.deliver();
    await tenant.setScript('webhook.payload.n');
    await tenant.resend(msgId);
    await service.advance(SECOND);
    await tenant.patch({ url: `${url}/moved` });
    expect((await tenant.trace(msgId)).attempts).toMatchObject([
      { url, request: { sent: true, method: 'PUT', url: `${url}/v2/orders?id=***`, bodyChanged: true } },
      { url, request: { sent: true, method: 'POST', url, bodyChanged: false } },
    ]);
  });

  test("keeps no variable and no secret of the endpoint's URL, and loses its path with its response", async () => {
    const service = await serviceForTest(ALLOWED);
    const body = `webhook.url = webhook.url.replace('/key/', '/other/') + '/' + webhook.env.ROOM + '/' + webhook.payload.user`;
    const tenant = await startScripted(service, body, {
      variables: { ROOM: 'blue room/attic' },
      url: ({ url }) => `${url}/key/sesame`,
    });
    const { msgId, request } = await tenant.deliver({ user: 'alice' });
    expect(request.path).toBe('/webhook/other/sesame/blue%20room/attic/alice');
    const [attempt] = (await tenant.trace(msgId)).attempts;
    expect(attempt.request.url).toBe(`${tenant.receiver.url}/other/***/***/***/alice`);

    await ok(service.api('DELETE', `${tenant.app}/msg/${msgId}/attempt/${attempt.id}/content`));
    expect((await tenant.trace(msgId)).attempts).toMatchObject([{ request: { method: 'POST', url: null } }]);
    expect(JSON.stringify(service.rows().map(({ la }) => la))).not.toMatch(/alice|sesame|attic/);
  });

  test('is none without an OAuth2 token, unless an earlier token was refused', async () => {
    const service = await serviceForTest();
    const token = { body: '{"access_token":"t0ken-Zk8Qw2Lm","token_type":"Bearer"}' };
    const server = await service.receiver(() => (server.requests.length === 2 ? token : 500));
    const oauth2 = { tokenUrl: server.url, clientId: 'shop', clientSecret: 'right' };
    const tenant = await startTenant(service, () => 401, { settings: { oauth2 } });
    const msgId = await tenant.publish();
    await service.until(() => server.requests.length >= 3);
    await service.advance(1);
    const attempts = await requestsOf(service, tenant, msgId);
    expect(attempts[0]).toEqual(UNSENT);
    const sent = attempts.filter(({ request }) => request.sent);
    expect([sent.length, tenant.requests.length]).toEqual([1, 1]);
    expect(sent[0].requestHeaders).toMatchObject({ authorization: '***', accept: '*/*' });
  });

  test('is none without a connection, but is one if the receiver hangs up', async () => {
    const service = await serviceForTest();
    const [closed, rude] = [await startTenant(service), await startTenant(service, () => 'reset')];
    await closed.receiver.close();
    const ids = [await closed.publish(), await rude.publish()];
    await service.settle();
    expect((await requestsOf(service, closed, ids[0]))[0]).toEqual(UNSENT);
    expect((await requestsOf(service, rude, ids[1]))[0].request).toMatchObject({ sent: true, method: 'POST' });
  });

  test('has no method at a destination in AWS', async () => {
    const service = await serviceForTest({ allowAwsDestinations: true });
    const shop = await startDestination(service);
    const msgId = await shop.publish();
    await service.settle();
    const [{ request }] = await requestsOf(service, shop, msgId);
    expect(request).toEqual({ sent: true, method: null, url: shop.target.arn, bodyChanged: false });
  });

  test('has the webhook-attempt that was sent, though another attempt took that number first', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, (_, nth) => [500, { status: 500, delayMs: 5 * SECOND }][nth - 1] ?? 200);
    const msgId = await tenant.publish();
    await service.until(() => tenant.requests.length === 2);
    await ok(tenant.resend(msgId));
    await service.advance(10 * SECOND);
    const numbers = (all) => all.map((headers) => headers['webhook-attempt']);
    expect(numbers(tenant.requests.map(({ headers }) => headers))).toEqual(['1', '2', '2']);
    const shown = await requestsOf(service, tenant, msgId);
    expect(numbers(shown.map(({ requestHeaders }) => requestHeaders))).toEqual(['1', '2', '2']);
  });
});

describe('a message with no delivery', () => {
  test('is unknown at a polling destination whose subscription has changed since, and only then', async () => {
    const service = await serviceForTest();
    const polled = await startPolled(service);
    const change = async (path, body) => {
      await service.advance(SECOND);
      await ok(service.api('PATCH', polled.endpoint + path, body));
    };
    const standing = async ({ id }) => {
      const { state, explanation } = await traceOf(service, polled, id);
      return `${state}: ${explanation}`;
    };
    const [before] = await polled.send('a1');
    expect((await polled.drain()).names).toEqual(['a1']);
    await change('', { description: 'Ledger' });
    expect(await standing(before)).toMatch(/^pollable/);

    await change('/settings', { filter: { name: ['other'] } });
    const [during] = await polled.send('a2');
    await change('', { description: 'Books' });
    expect(await standing(before)).toMatch(/^unknown: .*not known whether it was polled. A poll now leaves it out$/);
    expect(await standing(during)).toBe("not-sent: The endpoint's filter left it out");

    await change('/settings', { filter: null });
    expect(await standing(during)).toMatch(/^unknown: .*A poll that reaches it now returns it$/);
  });

  test("is not explained by an endpoint's later event types", async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, undefined, { channels: ['eu'] });
    const msgId = await tenant.publish();
    await service.advance(SECOND);
    await tenant.patch({ channels: null, eventTypes: ['user.*'] });
    expect(await traceOf(service, tenant, msgId)).toMatchObject({
      state: 'not-sent',
      explanation: expect.stringContaining('so the reason is not known'),
    });
  });
});

describe('a resend', () => {
  const slow = () => ({ delayMs: 10 * SECOND });

  test.each([
    ['a plain endpoint', (service) => startTenant(service, slow)],
    ['an at-most-once endpoint', (service) => startTenant(service, slow, { settings: { retryOn: 'never' } })],
    ['a rate-limited endpoint', (service) => startTenant(service, slow, { throttleRate: 1 })],
    ['a filtered endpoint', (service) => startTenant(service, slow, { settings: { filter: { n: [1] } } })],
    ['a scripted endpoint', (service) => startScripted(service, 'webhook.payload = {}', { respond: slow })],
    ['an ordered endpoint', (service) => startOrdered(service, slow)],
  ])('adds nothing during the first attempt at %s, and sends once that has ended', async (_, start) => {
    const service = await serviceForTest(ALLOWED);
    const tenant = await start(service);
    const msgId = await tenant.publish();
    await service.until(() => tenant.requests.length === 1);
    expect(await tenant.resend(msgId)).toMatchObject({ status: 202, body: { alreadyPending: true } });
    await service.advance(15 * SECOND);
    expect(await traceOf(service, tenant, msgId)).toMatchObject({ state: 'success', attemptCount: 1, replays: 0 });
    expect(await ok(tenant.resend(msgId))).toEqual({});
    await service.advance(15 * SECOND);
    expect(tenant.requests.map(({ headers }) => headers['webhook-attempt'])).toEqual(['1', '2']);
  });

  test("sends a message whose first job is lost, from the endpoint's timeout plus a minute on", async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, undefined, { settings: { timeoutSeconds: 5 } });
    service.pause('delivery');
    const msgId = await tenant.publish();
    await service.advance(65 * SECOND - 1);
    service.queue('delivery').purge();
    service.resume('delivery');
    expect(await ok(tenant.resend(msgId))).toEqual({ alreadyPending: true });
    await service.advance(1);
    expect(await ok(tenant.resend(msgId))).toEqual({});
    await service.advance(SECOND);
    expect(tenant.requests).toHaveLength(1);
  });

  test('at once sends a message that was not for the endpoint, even if it would be now', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, undefined, { settings: { filter: { n: [0] } } });
    const ids = [await tenant.publish(), await tenant.publish()];
    await service.advance(SECOND);
    await ok(tenant.resend(ids[0]));
    await ok(service.api('PATCH', `${tenant.endpoint}/settings`, { filter: null }));
    await ok(tenant.resend(ids[1]));
    await service.advance(SECOND);
    expect(tenant.accepted()).toEqual(new Set(ids));
  });
});

test("a script's path is cut, and one that starts with two slashes is still masked", () => {
  expect(shownPath(`https://shop.example/${'orders-orders-orders/'.repeat(20)}`)).toMatch(/^.{253}\.\.\.$/);
  expect(shownPath('https://shop.example//x7Kq2LmZp9/a%09b?pin=1', { A: 'a\tb' })).toBe('//***/***?pin=***');
});

test('the time to delivery is of the latest 100 deliveries, and a resend of a success leaves it alone', async () => {
  const service = await serviceForTest();
  const tenant = await startTenant(service, () => ({ delayMs: 9 * SECOND }));
  const times = () => ok(service.api('GET', `${tenant.endpoint}/stats/delivery-time`));
  expect(await times()).toEqual({ since: null, delivered: 0, pending: 0, p50Ms: null, p95Ms: null, maxMs: null });
  const slowest = await tenant.publish();
  await service.advance(MINUTE);
  tenant.receiver.respond = () => ({ delayMs: 2 * SECOND });
  const [publishedAt, usual] = [service.now(), await tenant.publish(), await tenant.publish()];
  await ok(tenant.resend(slowest));
  await service.advance(MINUTE);
  await ok(service.api('POST', `${tenant.endpoint}/pause`));
  await tenant.publish();
  await service.advance(SECOND);
  const p50Ms = tenant.requestsOf(usual)[0].at + 2 * SECOND - publishedAt;
  expect(await times()).toMatchObject({ delivered: 3, pending: 1, p50Ms, p95Ms: 9000, maxMs: 9000 });

  await tenant.publishMany(100);
  await service.advance(SECOND);
  expect(await times()).toMatchObject({ delivered: 0, pending: 100, maxMs: null });
});
