import { expect, test } from 'vitest';
import { HOUR } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { portalFixture } from './fixture';

const portal = portalFixture({ allowTransformations: true });

const SCRIPT = 'function handler(webhook) { return webhook; } // unsaved';
const get = (path) => ok(portal.service().api('GET', path));
const typedIn = (page, label) => page.getByLabel(label, { exact: true }).inputValue();
const asksBeforeUnload = (page) => page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));

test("a script outlives its editor and its link, and nothing is written to the browser's storage", async () => {
  const [tenant, other] = [await startTenant(portal.service()), await startTenant(portal.service())];
  const { page, context, open, press, follow, see, fill, audit, pass } = await portal.visit();
  const editor = `page=transformation&id=${tenant.endpointId}`;
  await open(tenant.appId, editor, { expiry: 3600 });
  await see('Save transformation');
  expect(await asksBeforeUnload(page)).toBe(false);
  await fill('Script', SCRIPT);
  await press('Add variable');
  await fill('Name', 'KEY');
  await fill('Value', 'MARKER');
  await follow('Messages');
  await see('Not saved yet.');
  expect(await asksBeforeUnload(page)).toBe(true);
  await page.goBack();
  await see('This form has changes that you did not save.');
  expect(await typedIn(page, 'Script')).toBe(SCRIPT);
  await audit();

  await pass(HOUR + 5000);
  await see('This link has expired');
  await page.locator('summary').click();
  await see('// unsaved');
  await audit();
  await page.setViewportSize({ width: 320, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  expect(await page.content()).not.toContain('MARKER');
  expect(await context.storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] });
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, history.state, location.href]))).not.toMatch(
    /MARKER|unsaved/,
  );

  await open(other.appId, `page=transformation&id=${other.endpointId}`);
  expect(await typedIn(page, 'Script')).not.toBe(SCRIPT);
  await open(tenant.appId, editor);
  await see('This form has changes that you did not save.');
  await press('Save transformation');
  await see('Saved the transformation');
  expect(await get(`${tenant.endpoint}/transformation`)).toMatchObject({ code: SCRIPT, variables: { KEY: '***' } });
  expect(await asksBeforeUnload(page)).toBe(false);
});

test('every form keeps what was typed until it is canceled or discarded', async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, press, follow, see, fill } = await portal.visit();
  const id = `id=${tenant.endpointId}`;
  for (const [route, label, end] of [
    ['new-endpoint', 'URL', 'Cancel'],
    [`edit-endpoint&${id}`, 'Description (optional)', 'Discard changes'],
    [`filter&${id}`, 'Field', 'Cancel'],
  ]) {
    await open(tenant.appId, `page=${route}`);
    await fill(label, 'typed');
    await follow('Messages');
    await see('Not saved yet.');
    await page.goBack();
    expect(await typedIn(page, label)).toBe('typed');
    await press(end);
    expect(await asksBeforeUnload(page)).toBe(false);
    await open(tenant.appId, `page=${route}`);
    expect(await typedIn(page, label)).toBe('');
  }

  await open(tenant.appId, `page=advanced&${id}`);
  for (const [button, label] of [
    ['Add header', 'Value'],
    ['Add OAuth2', 'Client secret'],
    ['Add CA', 'CA certificates'],
  ]) {
    await press(button);
    await fill(label, 'typed');
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    await press(button);
    expect(await typedIn(page, label)).toBe('typed');
    await press('Cancel');
  }
  expect(await asksBeforeUnload(page)).toBe(false);
});

test('a form that is opened again undoes no later change, and creates nothing twice', async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, press, follow, see, fill, loseResponse } = await portal.visit();
  await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
  await fill('Rate limit (optional)', '7');
  await follow('Messages');
  await see('Not saved yet.');
  await tenant.patch({ description: 'Theirs' });
  await page.goBack();
  await press('Save changes');
  await see('Saved the endpoint');
  expect(await get(tenant.endpoint)).toMatchObject({ description: 'Theirs', throttleRate: 7 });

  await open(tenant.appId, 'page=new-endpoint');
  await fill('URL', `${tenant.receiver.url}/second`);
  await loseResponse('POST /endpoint');
  await press('Add endpoint');
  await see('It may have worked all the same');
  await follow('Messages');
  await see('Not saved yet.');
  await page.goBack();
  await press('Add endpoint');
  await see('Added the endpoint');
  expect((await get(`${tenant.app}/endpoint`)).data).toHaveLength(2);
});

test("an email address and a preview's sample are still there after a look at another page", async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, press, follow, see, fill } = await portal.visit();
  for (const [route, label, text] of [
    [`filter&id=${tenant.endpointId}`, 'Sample payload', '{"amount": 1}'],
    ['notifications', 'Email address', 'ops@example.com'],
  ]) {
    await open(tenant.appId, `page=${route}`);
    await fill(label, text);
    await follow('Messages');
    await see('Your events, and what became of each.');
    await page.goBack();
    expect(await typedIn(page, label)).toBe(text);
  }
  await press('Add address');
  await see('Added ops@example.com');
  expect([await typedIn(page, 'Email address'), await asksBeforeUnload(page)]).toEqual(['', false]);
});
