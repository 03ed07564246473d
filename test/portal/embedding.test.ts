import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { PATIENCE, portalFixture } from './fixture';

const portal = portalFixture({
  portalName: 'Acme Payments Europe',
  portalLogo: join(__dirname, '../../docs/portal.png'),
});

const SITE = `
  import { createElement } from 'react';
  import { createRoot } from 'react-dom/client';
  import { AppPortal } from 'svix-react';
  const root = createRoot(document.getElementById('site'));
  window.show = (props) => root.render(createElement(AppPortal, props));
`;

/** The operator's own site, at another origin, with Svix's component. */
async function siteVisit(options) {
  const stdin = { contents: SITE, resolveDir: __dirname };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, minify: true, logLevel: 'error' });
  const html = `<!doctype html><link rel="icon" href="data:,"><h1>Settings</h1><div id="site"></div>
    <p style="height: 200px">Footer</p><script src="/site.js"></script>`;
  const site = createServer(({ url }, response) =>
    url === '/site.js' ? response.end(outputFiles[0].text) : response.setHeader('content-type', 'text/html').end(html),
  );
  await once(site.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => void site.close());
  const visit = await portal.visit(options);
  await visit.page.goto(`http://127.0.0.2:${site.address().port}/`);
  const show = (props) => visit.page.evaluate((given) => window.show(given), props);
  return { ...visit, show, frame: visit.page.frameLocator('iframe') };
}

function withNext(link, next) {
  const url = new URL(link);
  url.searchParams.set('next', next);
  return url.href;
}

test("AppPortal's darkMode sets the theme, on every page", async () => {
  const { url } = await portal.link((await startTenant(portal.service())).appId);
  const { page, frame, show } = await siteVisit({ colorScheme: 'light' });
  const [dark, light] = ['rgb(13, 16, 23)', 'rgb(246, 247, 249)'];
  const colour = () => frame.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
  const shown = () => expect.poll(() => colour().catch(() => 'loading'), PATIENCE);
  await show({ url, darkMode: true });
  await frame.getByRole('link', { name: 'Messages' }).click();
  await frame.getByText('No messages yet').waitFor();
  await shown().toBe(dark);
  await show({ url, darkMode: 'auto' });
  await shown().toBe(light);
  await page.emulateMedia({ colorScheme: 'dark' });
  await shown().toBe(dark);
  await show({ url: `${url}&theme=light`, darkMode: false });
  await shown().toBe(light);
  await show({ url: `${url}&theme=light`, darkMode: true });
  await shown().toBe(dark);
});

test("AppPortal's fullSize follows the page's height both ways, and keeps dialogs, toasts and rows in sight", async () => {
  const tenant = await startTenant(portal.service());
  await tenant.publishMany(15);
  await portal.service().advance(MINUTE);
  const { url } = await portal.link(tenant.appId);
  const { page, frame, show } = await siteVisit({ viewport: { width: 375, height: 600 } });
  const height = async () => (await page.locator('iframe').boundingBox()).height;
  async function fits() {
    await frame.locator('.skeleton').first().waitFor({ state: 'detached' });
    const content = () => frame.locator('body').evaluate((body) => Math.ceil(body.getBoundingClientRect().height));
    await expect.poll(async () => (await height()) - (await content()), PATIENCE).toBe(0);
    return height();
  }
  async function isInSight(target) {
    await target.waitFor();
    const inSight = ({ y, height }) => y >= -1 && y + height <= 601;
    await expect.poll(() => target.boundingBox().then(inSight), PATIENCE).toBe(true);
  }
  const button = (name) => frame.getByRole('button', { name, exact: true }).last();

  await show({ url: withNext(url, `/endpoints/${tenant.endpointId}`), fullSize: true });
  const row = frame.locator('.row-link').nth(14);
  await row.waitFor();
  const tall = await fits();
  expect(tall).toBeGreaterThan(2000);

  await button('Rotate').scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate<number>('scrollY');
  expect(scrolled).toBeGreaterThan(1000);
  await button('Rotate').click();
  await isInSight(frame.getByRole('dialog'));
  expect(await page.evaluate('scrollY')).toBe(scrolled);
  await frame.locator('dialog [type=submit]').click();
  await isInSight(frame.locator('.toasts p'));

  await row.click();
  await frame.getByText('Kept until').waitFor();
  await isInSight(frame.locator('header'));
  await frame.locator('a.back').click();
  await isInSight(row);

  await frame.getByRole('link', { name: 'Event types' }).click();
  await frame.getByText('No event types are listed yet').waitFor();
  expect(await fits()).toBeLessThan(600);

  await show({ url: `${url}x`, fullSize: true });
  await frame.getByText('This link has expired').waitFor();
  expect(await fits()).toBe(360);
});

test('a full-size frame grows for a dialog that is taller than its page, and shrinks again', async () => {
  const tenant = await startTenant(portal.service());
  const { url } = await portal.link(tenant.appId);
  const { page, frame, show } = await siteVisit({});
  const height = async () => (await page.locator('iframe').boundingBox()).height;
  await show({ url: withNext(url, `/endpoints/${tenant.endpointId}`), fullSize: true });
  await frame.getByRole('button', { name: 'Recover failed' }).click();
  await frame.getByRole('dialog').waitFor();
  await frame.locator('.columns').evaluate((columns) => columns.style.setProperty('display', 'none'));
  await frame.getByRole('dialog').getByLabel('Messages').selectOption('custom');
  const hidden = () => frame.getByRole('dialog').evaluate((one) => one.scrollHeight - one.clientHeight);
  const content = await frame.locator('body').evaluate((body) => Math.ceil(body.getBoundingClientRect().height));
  await expect.poll(height, PATIENCE).toBeLessThan(600);
  await expect.poll(hidden, PATIENCE).toBe(0);
  expect(await height()).toBeGreaterThan(content);
  await frame.getByRole('button', { name: 'Cancel', exact: true }).click();
  await expect.poll(height, PATIENCE).toBe(content);
});

test("a link's next opens a page, and nothing outside the portal", async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => 200, { uid: 'main-hook.v1' });
  const other = await startTenant(service);
  await ok(service.api('POST', '/event-type', { name: 'order+paid:v2', description: 'Money came in' }));
  const id = await tenant.publish();
  await service.advance(MINUTE);
  const { url } = await portal.link(tenant.appId);
  const { page, see, follow, requests } = await portal.visit();
  for (const [next, text] of [
    [`/endpoints/${tenant.endpointId}/`, 'Recover failed'],
    ['/endpoints/main-hook.v1?status=fail', 'No failed messages'],
    ['/endpoints/main-hook.v1/edit', 'Save changes'],
    ['/endpoints/main-hook.v1/advanced', 'Custom headers'],
    ['/endpoints/new', 'Add endpoint'],
    [`/endpoints/${other.endpointId}`, 'There is no such endpoint'],
    ['/messages?search=refund&token=x', 'No message matches'],
    [`/messages/${id}`, 'Kept until'],
    ['/messages/evt-1', 'Kept until'],
    ['/event-types/order+paid%3Av2', 'Money came in'],
    ['/notifications', 'Email address'],
  ]) {
    await page.goto(withNext(url, next));
    await see(text);
  }
  await follow('Messages');
  await page.reload();
  await follow('order.paid evt-1');
  await follow('Messages');
  await see('Your events, and what became of each.');
  await page.goto(`${url}&next=/notifications`);
  await see('Email address');

  const outside = tenant.receiver.url.replace('http:', '');
  const before = requests.length;
  for (const next of [
    `http:${outside}`,
    outside,
    `/\\${outside}`,
    'javascript:alert(1)',
    '/endpoints/..',
    '/messages/..%2F..%2Fapp',
    '/endpoints/%',
  ]) {
    await page.goto(withNext(url, next));
    await see('Where we send your webhooks.');
    expect(page.url()).toBe(withNext(url, next));
  }
  expect(requests.slice(before).filter((one) => !one.url.startsWith(`${service.url}/`))).toEqual([]);
});

test('from 320 px up, the header shows both names whole', async () => {
  const tenant = await startTenant(portal.service(), () => 200, { name: 'Northwind Traders Ltd' });
  const { page, open, see, audit } = await portal.visit();
  await open(tenant.appId, '', { readOnly: true });
  await see('Read only');
  await page.locator('.logo').evaluate((logo) => logo.style.setProperty('width', '110px'));
  for (const width of [1280, 700, 375, 320]) {
    await page.setViewportSize({ width, height: 600 });
    const cut = await page
      .locator('html, .brand-operator, .brand-name')
      .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
    expect(cut, `${width} px`).toEqual([0, 0, 0]);
  }
  await audit();
});
