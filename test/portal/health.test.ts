import { expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { startOrdered } from '../support/ordered';
import { startWithHeldKey } from '../support/stuck';
import { ok, startTenant } from '../support/tenants';
import { LAG_MS, PATIENCE, portalFixture } from './fixture';

const portal = portalFixture({ allowTransformations: true });

async function endpointVisit(tenant) {
  const visit = await portal.visit();
  await visit.open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  return visit;
}

async function startHealthy(options?) {
  const tenant = await startTenant(portal.service(), undefined, options);
  await tenant.publish();
  await portal.service().advance(5 * SECOND);
  return tenant;
}

test('a 410 is not contradicted, and Enable only does not make the endpoint healthy', async () => {
  const service = portal.service();
  const tenant = await startHealthy();
  tenant.receiver.respond = () => 503;
  await tenant.publishMany(6);
  await service.advance(100);
  tenant.receiver.respond = () => 410;
  await service.advance(2 * MINUTE);
  const { press, see, text, audit, pass, loseResponse } = await endpointVisit(tenant);
  await see('It returned 410 Gone');
  expect(await text()).not.toContain('503');

  await loseResponse(`PATCH ${tenant.endpointId}`);
  await press('Enable only');
  await see('Not tried yet');
  await see(/We do not know yet whether this endpoint works/);
  expect(await text()).not.toContain('Healthy');
  await audit();
  tenant.receiver.respond = () => 200;
  await tenant.publish();
  await pass(MINUTE);
  await see('Healthy');
  expect(await text()).not.toContain('We do not know');
});

test('after Resume and after a new URL, the page and the list say that it is untried', async () => {
  const tenant = await startHealthy();
  await ok(portal.service().api('POST', `${tenant.endpoint}/pause`));
  const { open, press, see, pass, loseResponse } = await endpointVisit(tenant);
  await loseResponse('POST /resume');
  await press('Resume');
  await see('Not tried yet');
  await tenant.publish();
  await pass(MINUTE);
  await see('Healthy');
  await tenant.patch({ url: `${tenant.receiver.url}/v2` });
  await open(tenant.appId);
  await see('Not tried yet');
});

test('a failing endpoint shows its latest error, which its health has not noted', async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => 422);
  await tenant.publishMany(6);
  await service.advance(SECOND);
  tenant.receiver.respond = () => 400;
  await tenant.publish();
  await service.advance(LAG_MS + SECOND);
  expect((await tenant.health()).lastError).toBe('HTTP 422');
  const { see } = await endpointVisit(tenant);
  await see('The last error was HTTP 400');
});

test('a backlog under a rate limit is shown until it has drained', async () => {
  const tenant = await startHealthy({ throttleRate: 1 });
  await tenant.publishMany(100);
  await portal.service().advance(10 * SECOND);
  const { see, text, audit, pass } = await endpointVisit(tenant);
  await see('Rate-limited');
  await see(/\d\d deliveries are waiting\. At 1 request a second, sending takes at least 1 minute\./);
  await audit();
  await pass(3 * MINUTE);
  await see('Healthy');
  expect(await text()).not.toContain('wait for the rate limit');
});

test('a line behind a failing head is not blamed on the rate limit', async () => {
  const tenant = await startOrdered(portal.service(), () => 503, { throttleRate: 5 });
  await tenant.send('a1', 'a2', 'a3');
  await portal.service().advance(10 * SECOND);
  const { see, text } = await endpointVisit(tenant);
  await see('This endpoint is failing');
  expect(await text()).not.toContain('wait for the rate limit');
});

test('a script that fails for some messages has a banner, which leads to its error', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const code = 'function handler(w) { if (w.payload.bad) throw new Error("no good"); return w; }';
  await ok(service.api('PATCH', `${tenant.endpoint}/transformation`, { code, enabled: true }));
  for (const bad of [true, false]) {
    await tenant.publish({ bad });
    await service.advance(LAG_MS + SECOND);
  }
  const { follow, see, audit } = await endpointVisit(tenant);
  await see(/^Script failed$/);
  await audit();
  await follow('See the error');
  await see('Script error');
});

test('a held key shows what its resend came to', async () => {
  const tenant = await startWithHeldKey(portal.service());
  const { press, see, pass, loseResponse } = await endpointVisit(tenant);
  await see(/Attempt 1 was on .* HTTP 400/);
  tenant.receiver.respond = () => 422;
  await loseResponse('POST /resend');
  await press('Resend a');
  await expect.poll(() => tenant.trace('a1').then(({ state }) => state), PATIENCE).not.toBe('failed');
  await pass(MINUTE);
  await see(/Attempt 2 was on .* HTTP 422/);
});

test('the Pending filter finds a message whose first attempt is queued', async () => {
  const service = portal.service();
  const tenant = await startHealthy();
  service.pause('stream');
  onTestFinished(() => service.resume('stream'));
  await tenant.publish();
  await service.advance(LAG_MS + SECOND);
  const { page, open } = await portal.visit();
  const { endpointId: id } = tenant;
  for (const route of ['messages', `messages&endpoint=${id}`, `endpoint&id=${id}`]) {
    await page.goto('about:blank');
    await open(tenant.appId, `page=${route}&status=pending`);
    await page.getByRole('row').filter({ hasText: 'Pending' }).waitFor();
    expect(await page.locator('td.id').allInnerTexts()).toEqual(['evt-2']);
  }
});

test('Notifications says how soon emails come, and how many', async () => {
  const { open, see, text, audit } = await portal.visit();
  await open((await startTenant(portal.service())).appId, 'page=notifications');
  await see(/at most 12 emails an hour.*one summary/);
  expect(await text()).not.toMatch(/right away/i);
  await audit();
});
