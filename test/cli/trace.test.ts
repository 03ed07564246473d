import { expect, test } from 'vitest';
import { startPolled } from '../polling/fixtures';
import { ok, startTenant } from '../support/tenants';
import { startScripted } from '../transform/fixtures';
import { startCommandLine } from './harness';

const { service, run, json } = await startCommandLine({ allowTransformations: true });

test("trace shows each attempt's response headers under it", async () => {
  const tenant = await startTenant(service, (_, nth) => ({
    status: nth === 1 ? 503 : 401,
    headers: nth === 1 ? { 'Retry-After': '1' } : { 'WWW-Authenticate': 'Basic realm="shop"' },
    body: 'No',
  }));
  const id = await tenant.publish();
  await service.advance(10_000);
  const { out } = await run(`trace ${id}`);
  expect(out).toMatch(/HTTP 503 .* No\n +retry-after: 1\n.*HTTP 401 .* No\n +www-authenticate: Basic realm="shop"\n/);
});

test("trace and dlq take a test message's id without its application", async () => {
  const tenant = await startTenant(service, () => 400);
  const { id } = (await service.api('POST', `${tenant.endpoint}/send-example`, { eventType: 'a' })).body;
  await service.advance(10_000);
  for (const command of [`trace ${id}`, `dlq list --message ${id}`]) {
    expect(await run(command)).toMatchObject({ code: 0, out: expect.stringMatching(/msg_testmessage\w{14}/) });
  }
});

test('trace shows what a script changed in a request, and when there was none', async () => {
  const body = `webhook.method = 'PUT'; webhook.url += '/v2/orders'; webhook.payload = [webhook.payload.order.id]`;
  const tenant = await startScripted(service, body);
  const [sent, failed] = [await tenant.deliver({ order: { id: 1 } }), await tenant.deliver({})];
  expect((await run(`trace ${sent.msgId}`)).out).toContain(
    `Request: PUT ${tenant.receiver.url}/v2/orders, with a body that the script changed\n`,
  );
  expect((await run(`trace ${failed.msgId}`)).out).toContain('Request: nothing was sent\n');
});

test('trace does not guess whether a message was polled, and keeps all of a raw payload', async () => {
  const { app, endpoint } = await startPolled(service);
  const rawPayload = ' \t{"a": ":"}\r\n';
  const message = { eventType: 'a', payload: {}, transformationsParams: { rawPayload } };
  const { id } = await ok(service.api('POST', `${app}/msg`, message));
  await service.advance(1000);
  await ok(service.api('PATCH', endpoint, { eventTypes: ['b'] }));
  expect((await run(`trace ${id}`)).out).toMatch(/Delivered:? +unknown.*State:? +unknown/s);
  expect((await json(`trace ${id} --payload`)).message.payload).toBe(rawPayload);
});
