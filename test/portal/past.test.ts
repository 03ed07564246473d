import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { startPolled } from '../polling/fixtures';
import { ok, startTenant } from '../support/tenants';
import { ALLOWED, startScripted } from '../transform/fixtures';
import { PATIENCE, portalFixture } from './fixture';

const portal = portalFixture(ALLOWED);

test('an attempt shows the request that was sent, or that there was none, or that it is unknown', async () => {
  const service = portal.service();
  const body = `webhook.method = 'PUT'; webhook.url += '/v2/orders'; webhook.payload = { wrapped: true }`;
  const tenant = await startScripted(service, body, { respond: () => 404 });
  const { msgId } = await tenant.deliver();
  await ok(service.api('PATCH', tenant.transformation, { enabled: false }));
  const { page, open, see, audit } = await portal.visit();
  const request = page.getByRole('figure', { name: 'Request' });
  await open(tenant.appId, `page=message&id=${msgId}`);
  await see('The transformation changed the body. It also changed the URL.');
  expect(await request.textContent()).toContain(`PUT ${tenant.receiver.url}/v2/orders\n`);
  await audit();

  // Release 0.2 stored only that it had sent Accept.
  const stopRewriting = service.intercept((call, next) => {
    const attempt = Object.values(call.input.ExpressionAttributeValues ?? {}).find(({ M }) => M?.a);
    if (attempt) attempt.M.a = { BOOL: true };
    return next();
  });
  const old = await tenant.deliver();
  stopRewriting();
  await open(tenant.appId, `page=message&id=${old.msgId}`);
  await see('Its method, path and body are unknown');
  expect(await request.textContent()).toMatch(/^content-type/);

  const oauth2 = { tokenUrl: (await service.receiver(() => 500)).url, clientId: 'shop', clientSecret: 'wrong' };
  await ok(service.api('PATCH', `${tenant.endpoint}/settings`, { oauth2 }));
  await open(tenant.appId, `page=message&id=${(await tenant.deliver()).msgId}`);
  await see('No OAuth2 token');
  await see('Nothing was sent.');
  expect(await request.count()).toBe(0);
});

test('whether a message was polled is unknown once a filter has been added or removed', async () => {
  const service = portal.service();
  const polled = await startPolled(service);
  const setFilter = async (filter) => {
    await service.advance(5 * SECOND);
    await ok(service.api('PATCH', `${polled.endpoint}/settings`, { filter }));
  };
  const [received] = await polled.send('a1');
  await polled.drain();
  await setFilter({ name: ['other'] });
  const [leftOut] = await polled.send('a2');
  await service.advance(5 * SECOND);
  const { page, open, see, text } = await portal.visit();
  await open(polled.appId, 'page=messages');
  const states = async () => (await page.locator('td.status').allInnerTexts()).map((state) => state.trim());
  await expect.poll(states, PATIENCE).toEqual(['Not sent', 'Unknown']);
  await open(polled.appId, `page=message&id=${received.id}`);
  await see('so it is not known whether it was polled. A poll now leaves it out.');
  expect(await text()).not.toContain('Not sent');

  await setFilter(null);
  await open(polled.appId, `page=message&id=${leftOut.id}`);
  await see('A poll that reaches it now returns it.');
  expect(await text()).not.toContain('Can be polled');
});

test('Resend adds nothing to a slow first attempt, and Copy gives all of a raw payload', async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => ({ delayMs: 10 * SECOND }));
  const rawPayload = '\n  {"amount": 1.10}\t\n';
  const message = { eventType: 'order.paid', payload: {}, transformationsParams: { rawPayload } };
  const { id } = await ok(service.api('POST', `${tenant.app}/msg`, message));
  await service.until(() => tenant.requests.length === 1);
  const { page, open, press, see, pass, loseResponse } = await portal.visit({
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  await open(tenant.appId, `page=message&id=${id}`);
  await loseResponse('POST /resend');
  await press('Resend');
  await see('It may have worked all the same');
  await press('Resend');
  await see('The message is already on its way');
  await pass(MINUTE);
  await see('Attempt 1');
  expect([tenant.requests.length, await page.locator('.attempt').count()]).toEqual([1, 1]);

  await press('Copy the payload');
  await see('Copied the payload');
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe(rawPayload);
});

test("an endpoint's page shows the time from publish to delivery, and what is not in it", async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => ({ delayMs: 250 }));
  const { page, open, see, pass, audit } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`, { readOnly: true });
  await see('No recent message has been delivered.');
  await tenant.publishMany(2);
  await service.advance(SECOND);
  tenant.receiver.respond = () => ({ delayMs: 1500 });
  await tenant.publish();
  await service.advance(5 * SECOND);
  await ok(service.api('POST', `${tenant.endpoint}/pause`));
  await tenant.publish();
  await pass(MINUTE);
  await see(/For 3 delivered messages .* Not counted: 1 message still pending/);
  const figures = page.getByRole('region', { name: 'Time from publish to delivery' }).getByRole('definition');
  expect(await figures.allInnerTexts()).toEqual(['250 ms', '1.5 s', '1.5 s']);
  await audit();
});
