import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { PATIENCE, portalFixture } from './fixture';

const portal = portalFixture();

/** The event ids from `newest` down. */
const events = (newest, count) => Array.from({ length: count }, (_, at) => `evt-${newest - at}`);

async function listVisit(count) {
  const tenant = await startTenant(portal.service());
  async function publish(more) {
    for (let left = more; left > 0; left--) await tenant.publish().then(() => portal.service().advance(5));
    await portal.service().advance(5 * SECOND);
  }
  await publish(count);
  const visit = await portal.visit({ viewport: { width: 375, height: 500 } });
  const rows = () => expect.poll(() => visit.page.locator('td code').allTextContents(), PATIENCE);
  return { ...visit, tenant, publish, rows };
}

test('Back and the link back find a first page as it was, at the same height, and Older goes on from it', async () => {
  const { page, open, press, follow, see, tenant, publish, rows } = await listVisit(20);
  const scrolled = () => page.evaluate<number>('scrollY');
  let newest = 20;
  for (const route of ['page=messages', `page=endpoint&id=${tenant.endpointId}`]) {
    await open(tenant.appId, route);
    const top = newest;
    await rows().toEqual(events(top, 15));
    for (const leave of [() => page.goBack(), () => page.locator('a.back').click()]) {
      await expect.poll(() => page.getByRole('cell', { name: 'Delivered' }).count(), PATIENCE).toBe(15);
      const link = page.locator('.row-link').nth(12);
      await link.evaluate((one) => one.scrollIntoView({ block: 'center' }));
      const onScreen = async () => (await link.boundingBox()).y;
      const height = await onScreen();
      expect(await scrolled()).toBeGreaterThan(300);
      await link.click();
      await see('Kept until');
      await expect.poll(scrolled, PATIENCE).toBe(0);
      await publish(3);
      newest += 3;
      await leave();
      await see('There are newer messages');
      await rows().toEqual(events(top, 15));
      await expect.poll(() => link.evaluate((one) => one === document.activeElement), PATIENCE).toBe(true);
      await expect.poll(async () => Math.abs((await onScreen()) - height), PATIENCE).toBeLessThan(2);
    }
    await press('Older');
    await rows().toEqual(events(top - 15, top - 15));
    await page.goBack();
    await rows().toEqual(events(top, 15));
  }

  await follow('Messages');
  await rows().toEqual(events(newest, 15));
  expect(await scrolled()).toBe(0);
});

test('a short list takes in new messages, until they would push its rows off the page', async () => {
  const { page, open, follow, press, see, tenant, publish, rows } = await listVisit(2);
  await open(tenant.appId, 'page=messages');
  for (const count of [1, 20]) {
    await follow('order.paid evt-1');
    await see('Kept until');
    await publish(count);
    await page.goBack();
    await rows().toEqual(events(3, 3));
  }
  await press('Show them');
  await rows().toEqual(events(23, 15));
});

test('a search finds both the message with that event id and the event type of that name', async () => {
  const { page, open, press, see, pass, audit, requests, tenant, publish, rows } = await listVisit(17);
  const named = { eventType: 'refund.made', eventId: 'order.paid', payload: {} };
  const { id } = await ok(portal.service().api('POST', `${tenant.app}/msg`, named));
  await open(tenant.appId, 'page=messages&search=order.paid');
  await rows().toEqual(['order.paid', ...events(17, 15)]);
  await publish(1);
  await pass(20 * SECOND);
  await see('There are newer messages');
  await rows().toEqual(['order.paid', ...events(17, 15)]);
  await audit();
  await press('Older');
  await rows().toEqual(events(2, 2));

  const scans = (text) => requests.filter(({ url }) => url.includes(`event_types=${text}`)).length;
  await open(tenant.appId, `page=messages&search=${id}`);
  await rows().toEqual(['order.paid']);
  expect(scans(id)).toBe(0);

  await Promise.all([page.waitForResponse(/event_types=evt-3/), open(tenant.appId, 'page=messages&search=evt-3')]);
  await rows().toEqual(['evt-3']);
  for (let minutes = 0; minutes < 4; minutes++) await Promise.all([page.waitForResponse(/whoami/), pass(2 * MINUTE)]);
  // The first may have ended before the id was found.
  expect(scans('evt-3')).toBeLessThanOrEqual(2);
});
