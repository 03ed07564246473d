import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { createAuthority } from '../support/certificates';
import { ok, startTenant } from '../support/tenants';
import { portalFixture } from './fixture';

const portal = portalFixture({ allowTransformations: true });

const SCRIPT = 'function handler(webhook) { webhook.payload = webhook.env; return webhook; }';
const get = (path) => ok(portal.service().api('GET', path));
const patch = (path, body) => ok(portal.service().api('PATCH', path, body));

async function nextRequest(tenant) {
  const id = await tenant.publish();
  await portal.service().advance(SECOND);
  return tenant.requestsOf(id)[0];
}

test('the script editor saves no empty secret, and keeps what a colleague changed after it opened', async () => {
  const tenant = await startTenant(portal.service());
  const path = `${tenant.endpoint}/transformation`;
  const env = async () => JSON.parse((await nextRequest(tenant)).body);
  await patch(path, { code: SCRIPT, enabled: true, variables: { OLD: 'one', GONE: 'x' } });
  const { page, open, press, follow, see, fill, audit, loseResponse } = await portal.visit();
  const row = (n, label) => page.getByRole('group', { name: `variable ${n}` }).getByLabel(label, { exact: true });
  await open(tenant.appId, `page=transformation&id=${tenant.endpointId}`);
  await row(1, 'Name').fill('KEY');
  await press('Save transformation');
  await see('This variable must be entered again under its new name.');
  await row(1, 'Value').fill('two');
  await press('Add variable');
  await row(3, 'Name').fill('TRIED');
  await press('Save transformation');
  await see('This variable needs a value.');
  expect(await env()).toEqual({ OLD: 'one', GONE: 'x' });

  const theirs = `${SCRIPT} // theirs`;
  await patch(path, { code: theirs, variables: { OLD: '***', ADDED: 'three' } });
  await row(3, 'Value').fill('four');
  await loseResponse('PATCH /transformation');
  await press('Save transformation');
  await see('It may have worked all the same');
  await press('Remove variable 3');
  await press('Save transformation');
  await see('Saved the transformation');
  expect(await env()).toEqual({ KEY: 'two', ADDED: 'three' });
  expect((await get(path)).code).toBe(theirs);

  await follow('Edit script');
  await fill('Script', `${SCRIPT} // mine`);
  await row(1, 'Value').fill('five');
  await row(2, 'Value').fill('five');
  await patch(path, { code: `${SCRIPT} // newer`, variables: { KEY: '***', ADDED: '***', LATE: 'six' } });
  await press('Save transformation');
  await see('The script changed while you were editing');
  await see('// newer');
  await audit();
  await press('Save transformation anyway');
  await see('This variable must be entered again with the code, or removed.');
  expect(await row(3, 'Name').inputValue()).toBe('LATE');
  expect(await env()).toEqual({ KEY: 'two', ADDED: 'three', LATE: 'six' });
  await press('Remove variable 3');
  await press('Save transformation');
  await see('The script runs on each message.');
  expect(await env()).toEqual({ KEY: 'five', ADDED: 'five' });
});

test("the edit form merges event types, and asks before it replaces a colleague's value", async () => {
  const tenant = await startTenant(portal.service(), undefined, { eventTypes: ['kept', 'mine.off', 'theirs.off'] });
  const { page, open, press, see, fill } = await portal.visit();
  await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
  await page.getByLabel('mine.off').uncheck();
  await fill('Other types or patterns', 'mine.on');
  await fill('Description (optional)', 'Mine');
  await tenant.patch({ eventTypes: ['kept', 'mine.off', 'theirs.on'], description: 'Theirs', throttleRate: 5 });
  await page.getByRole('button', { name: 'Save changes' }).click();
  await see('The description changed while you were editing');
  expect((await get(tenant.endpoint)).description).toBe('Theirs');
  await press('Save changes anyway');
  await see('Saved the endpoint');
  expect(await get(tenant.endpoint)).toMatchObject({
    eventTypes: ['kept', 'theirs.on', 'mine.on'],
    description: 'Mine',
    throttleRate: 5,
  });
});

test('after a lost response, typing the old values back saves them', async () => {
  const tenant = await startTenant(portal.service(), undefined, { eventTypes: ['order.paid'] });
  const { open, press, see, fill, loseResponse } = await portal.visit();
  await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
  await fill('URL', `${tenant.receiver.url}/v2`);
  await fill('Other types or patterns', 'extra');
  await loseResponse(`PATCH /${tenant.endpointId}`);
  await press('Save changes');
  await see('It may have worked all the same');
  await fill('URL', tenant.receiver.url);
  await fill('Other types or patterns', '');
  await press('Save changes');
  await see('Saved the endpoint');
  expect(await get(tenant.endpoint)).toMatchObject({ url: tenant.receiver.url, eventTypes: ['order.paid'] });
});

test('after a lost response, a stored value that is not the one that was typed is not blamed on a colleague', async () => {
  const tenant = await startTenant(portal.service());
  const { open, press, see, fill, loseResponse } = await portal.visit();
  await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
  await fill('URL', tenant.receiver.url.replace('//', '//user:password@'));
  await loseResponse(`PATCH /${tenant.endpointId}`);
  await press('Save changes');
  await see('It may have worked all the same');
  await press('Save changes');
  await see('Your own earlier try may be the cause.');
  await press('Save changes anyway');
  await see('Saved the endpoint');
});

test('a move asks for a header that was added meanwhile, and can be taken back after a lost response', async () => {
  const tenant = await startTenant(portal.service(), undefined, { headers: { 'x-a': '1' } });
  const elsewhere = await portal.service().receiver();
  const { open, press, see, fill, loseResponse } = await portal.visit();
  await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
  await fill('URL', elsewhere.url);
  await press('Save changes');
  await fill('Header x-a', '2');
  await patch(`${tenant.endpoint}/headers`, { headers: { 'x-b': '1' } });
  await press('Save changes');
  await see('A header was added while you were editing');
  await fill('Header x-b', '2');
  await loseResponse(`PATCH /${tenant.endpointId}`);
  await press('Save changes');
  await see('It may have worked all the same');
  await fill('URL', tenant.receiver.url);
  await press('Save changes');
  await fill('Header x-a', '3');
  await press('Save changes');
  await see('Saved the endpoint');
  expect((await nextRequest(tenant)).headers).toMatchObject({ 'x-a': '3', 'x-b': '2' });
});

test('a renamed header goes under its last name only, and an error shows once', async () => {
  const tenant = await startTenant(portal.service(), undefined, { headers: { 'X-Old': '1' } });
  const { page, open, press, see, fill, loseResponse, audit } = await portal.visit();
  await open(tenant.appId, `page=advanced&id=${tenant.endpointId}`);
  await press('Change x-old');
  await fill('Name', 'content-Type');
  await fill('Value', '2');
  await press('Save header');
  await see('This header is set by');
  await audit();
  expect(await page.getByRole('alert').allInnerTexts()).toEqual([
    'This header is set by the service or by HTTP itself.',
  ]);
  await fill('Name', 'X-Tried');
  await see('Requests then go without x-old.');
  expect(await page.getByRole('alert').count()).toBe(0);
  await loseResponse('PATCH /headers');
  await press('Save header');
  await see('It may have worked all the same');
  await fill('Name', 'X-New');
  await press('Save header');
  await see('Saved the header X-New');
  expect((await get(`${tenant.endpoint}/headers`)).headers).toEqual({ 'x-new': '2' });
});

test('the time of a recovery is refused once, by its label', async () => {
  const tenant = await startTenant(portal.service());
  const { page, open, press, see, fill, audit } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`);
  await press('Recover failed');
  await page.getByRole('dialog').getByLabel('Messages').selectOption('custom');
  await fill('Published since', '2999-01-01T00:00');
  await press('Recover');
  await see('The time must be in the past.');
  await audit();
  expect(await page.getByRole('alert').allInnerTexts()).toEqual(['The time must be in the past.']);
});

test('a dialog that was opened earlier undoes no later change', async () => {
  const service = portal.service();
  const oauth2 = { tokenUrl: (await service.receiver()).url, clientId: 'shop', clientSecret: 'secret' };
  const tenant = await startTenant(service, undefined, { settings: { oauth2 } });
  const settings = `${tenant.endpoint}/settings`;
  await patch(`${tenant.app}/settings`, { allowOrdering: true });
  await patch(settings, { ordered: true });
  const { page, open, press, see, fill } = await portal.visit();
  await open(tenant.appId, `page=advanced&id=${tenant.endpointId}`);

  await press('Add header');
  await fill('Name', 'x-key');
  await fill('Value', 'mine');
  await patch(`${tenant.endpoint}/headers`, { headers: { 'x-key': 'theirs' } });
  await press('Save header');
  await see('This header was added while you were editing');
  await press('Save header anyway');
  await see('Saved the header');

  await press('Edit OAuth2');
  await fill('Scopes (optional)', 'mine');
  await patch(settings, { oauth2: { ...oauth2, audience: 'theirs' } });
  await press('Save OAuth2');
  await see('Saved OAuth2');
  await press('Edit ordering');
  await fill('Key (optional)', 'account');
  await patch(settings, { onGiveUp: 'continue' });
  await press('Save ordering');
  await see('Saved the ordering');
  expect(await get(settings)).toMatchObject({
    oauth2: { scope: 'mine', audience: 'theirs' },
    orderBy: 'account',
    onGiveUp: 'continue',
  });

  await press('Add CA');
  await page.getByLabel('CA certificates').fill(createAuthority('Mine').cert);
  await ok(service.api('PUT', `${tenant.endpoint}/ca`, { ca: createAuthority('Theirs').cert }));
  await press('Save CA');
  await see('The private CA changed while you were editing');
  await press('Save CA anyway');
  await see('CN=Mine');
});

test('a held Enter resends once, and still makes new lines in a script', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const id = await tenant.publish();
  await service.advance(5 * SECOND);
  const { page, open, see, fill, pass, requests } = await portal.visit();
  await open(tenant.appId, `page=message&id=${id}`);
  await page.getByRole('button', { name: 'Resend' }).focus();
  await page.keyboard.down('Enter');
  await see('Sending the message again');
  for (let repeats = 0; repeats < 3; repeats++) {
    await pass(SECOND);
    await page.keyboard.down('Enter');
  }
  await page.keyboard.up('Enter');

  await open(tenant.appId, `page=transformation&id=${tenant.endpointId}`);
  await fill('Script', 'a');
  for (let repeats = 0; repeats < 3; repeats++) await page.keyboard.down('Enter');
  expect(await page.getByLabel('Script', { exact: true }).inputValue()).toBe('a\n\n\n');
  expect(requests.filter(({ url }) => url.endsWith('/resend'))).toHaveLength(1);
});
