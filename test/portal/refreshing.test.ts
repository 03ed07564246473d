import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { PATIENCE, portalFixture } from './fixture';

const portal = portalFixture();

/** A hidden page does not refresh, whatever time the test takes. */
const setHidden = (page, value) =>
  page.evaluate(`void Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true })`);

/** Its messages have failed, and its receiver works again. */
async function tenantWithFailures(count, options = {}) {
  const tenant = await startTenant(portal.service(), () => 400, options);
  await tenant.publishMany(count);
  await portal.service().advance(2 * HOUR, { stepMs: HOUR });
  tenant.receiver.respond = () => 200;
  const recover = () => ok(portal.service().api('POST', `${tenant.endpoint}/recover`, {}));
  return { ...tenant, recover, page: `page=endpoint&id=${tenant.endpointId}` };
}

test('the list and an open message follow a recovery that was started elsewhere', async () => {
  const tenant = await tenantWithFailures(2);
  const [list, message] = [await portal.visit(), await portal.visit()];
  const cells = (name) => expect.poll(() => list.page.getByRole('cell', { name }).count(), PATIENCE);
  await list.open(tenant.appId, 'page=messages', { readOnly: true });
  await message.open(tenant.appId, 'page=message&id=evt-1', { readOnly: true });
  await cells('Failed').toBe(2);
  await message.see('HTTP 400');

  await tenant.recover();
  await portal.service().advance(MINUTE);
  await list.pass(16 * SECOND);
  await cells('Delivered').toBe(2);
  await message.pass(16 * SECOND);
  await message.see('HTTP 200');
});

test('a page that is left open asks less often, and not at all about what was delivered', async () => {
  const tenant = await tenantWithFailures(1);
  const delivered = await tenant.publish();
  await portal.service().advance(MINUTE);
  const { page, open, see, pass } = await portal.visit();
  // Counted in the page, so that the count is complete as soon as the clock has moved.
  await page.addInitScript(`{
    const real = fetch;
    window.asked = [];
    window.fetch = (url, init) => (asked.push(url), real(url, init));
    const later = setTimeout;
    window.waits = [];
    window.setTimeout = (run, ms) => (waits.push(ms), later(run, ms));
  }`);
  const asked = () => page.evaluate<string[]>('asked.filter((url) => url.includes("/msg/"))');
  const minuteWaits = () => page.evaluate<number>('waits.filter((ms) => ms === 60000).length');
  await open(tenant.appId, 'page=messages');
  await page.getByRole('cell', { name: 'Failed' }).waitFor();
  await see('Delivered');
  const before = await minuteWaits();
  await pass(HOUR);
  // One is the check of the link, and one the failed row.
  await expect.poll(minuteWaits, PATIENCE).toBe(before + 2);
  await pass(45 * SECOND);
  expect((await asked()).map((url) => url.includes(delivered)).sort()).toEqual([false, false, true]);
});

test('Resend on a page that is behind sends nothing twice', async () => {
  const service = portal.service();
  const tenant = await tenantWithFailures(2);
  const { open, press, see, loseResponse, pass, page } = await portal.visit();
  await open(tenant.appId, 'page=message&id=evt-1');
  await see('HTTP 400');
  await setHidden(page, true);
  await tenant.resend('evt-1');
  await press('Resend');
  await see('The message is already on its way');
  await service.advance(MINUTE);
  await press('Resend');
  await see('It has been delivered in the meantime, so it was not sent again');
  await setHidden(page, false);
  await pass(10 * SECOND);
  await see('HTTP 200');

  await open(tenant.appId, 'page=message&id=evt-2');
  await see('evt-2');
  await setHidden(page, true);
  await loseResponse('POST /resend');
  await press('Resend');
  await see('It may have worked all the same');
  await service.advance(MINUTE);
  await press('Resend');
  await see('It has been delivered in the meantime');
  await service.advance(MINUTE);
  expect(tenant.requests.filter(({ status }) => status === 200)).toHaveLength(2);
});

test("a held key's Resend does not repeat what a recovery has delivered", async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => 400);
  await ok(service.api('PATCH', `${tenant.app}/settings`, { allowOrdering: true }));
  await ok(service.api('PATCH', `${tenant.endpoint}/settings`, { ordered: true }));
  await tenant.publish();
  await service.advance(2 * HOUR, { stepMs: 10 * MINUTE });
  const { page, open, see } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  const resend = page.getByRole('button', { name: /^Resend/ });
  await resend.waitFor();
  await setHidden(page, true);
  tenant.receiver.respond = () => 200;
  await ok(service.api('POST', `${tenant.endpoint}/recover`, {}));
  await service.advance(MINUTE);
  await resend.click();
  await see('It has been delivered in the meantime');
  await service.advance(MINUTE);
  expect(tenant.requests.filter(({ status }) => status === 200)).toHaveLength(1);
});

test('a running recovery shows after a lost response and after a reload, and its end only to who watched', async () => {
  const service = portal.service();
  const tenant = await tenantWithFailures(2);
  await ok(service.api('POST', `${tenant.endpoint}/pause`));
  const { page, open, press, see, text, pass, audit, loseResponse } = await portal.visit();
  await open(tenant.appId, tenant.page);
  await press('Recover failed');
  await loseResponse('POST /recover');
  await press('Recover');
  await see('It may have worked all the same');
  await press('Cancel');
  await see('Recovering');

  await service.advance(MINUTE);
  await page.reload();
  await see('2 messages queued so far');
  await audit();
  await ok(service.api('POST', `${tenant.endpoint}/resume`));
  await pass(2 * MINUTE);
  await see('2 messages queued again');

  await Promise.all([page.waitForResponse(/latest-replay/), page.reload()]);
  await audit();
  expect(await text()).not.toMatch(/queued|Recovering/);
});

test('a recovery that stopped while the tenant was away is reported for a day', async () => {
  const service = portal.service();
  const tenant = await tenantWithFailures(2);
  tenant.receiver.respond = () => 400;
  await ok(service.api('POST', `${tenant.endpoint}/pause`));
  await tenant.recover();
  await service.advance(MINUTE);
  await tenant.patch({ disabled: true });
  await service.advance(10 * MINUTE, { stepMs: 10 * SECOND });
  const { page, open, see, pass } = await portal.visit();
  await open(tenant.appId, tenant.page);
  await see('The recovery stopped on');
  await pass(DAY);
  await page.getByText('The recovery stopped').waitFor({ state: 'detached' });
});

test('"Nothing to recover" gives way to a later failure', async () => {
  const tenant = await startTenant(portal.service(), () => 400);
  const { page, open, press, see, pass } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  await press('Recover failed');
  await press('Recover');
  await see('Recovering');
  await pass(MINUTE);
  await see('Nothing to recover');
  await tenant.publish();
  await pass(2 * HOUR);
  await see('1 delivery waits for a recovery');
  await page.getByText('Nothing to recover').waitFor({ state: 'detached' });
});

test('the chart counts again when its list changes, and only then', async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, see, pass, requests, delayResponse } = await portal.visit();
  const counts = () => requests.filter(({ url }) => url.includes('/stats/series')).length;
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  await see('No attempts in this period');
  await see('No messages yet');
  await Promise.all([page.waitForResponse(/\/msg\?/), pass(16 * SECOND)]);
  expect(counts()).toBe(1);

  await tenant.publishMany(3);
  const list = await delayResponse('GET /msg');
  await pass(16 * SECOND);
  await list.served;
  // So that the chart's own timer cannot be what refreshes it.
  await setHidden(page, true);
  list.release();
  await see('evt-3');
  await see('3 succeeded, 0 failed');
});

test('a chart that is costly to count says that it does not follow the list, and counts when asked', async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, see, press, pass, audit, requests } = await portal.visit();
  await page.route(/stats\/series/, async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), truncated: true } }),
  );
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  await see('the chart does not follow the list');
  await see('No messages yet');
  await tenant.publishMany(3);
  await pass(2 * MINUTE);
  await see('evt-3');
  await audit();
  expect(requests.filter(({ url }) => url.includes('/stats/series'))).toHaveLength(1);
  await press('Count again');
  await see('3 succeeded, 0 failed');
});

test("latest-replay names an endpoint's task from its start until it expires", async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const latest = async () => (await ok(service.api('GET', `${tenant.endpoint}/latest-replay`))).task;
  expect(await latest()).toBeNull();
  for (const name of ['recover', 'replay-missing']) {
    const { id } = await ok(service.api('POST', `${tenant.endpoint}/${name}`, { since: new Date(0) }));
    expect(await latest()).toMatchObject({ id, status: 'running' });
    await service.advance(MINUTE);
    expect(await latest()).toMatchObject({ id, status: 'finished' });
  }
  await service.advance(15 * DAY, { stepMs: DAY });
  expect(await latest()).toBeNull();
});
