import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { LAG_MS, portalFixture } from './fixture';

const portal = portalFixture({ allowTransformations: true });

const SCRIPT = `function handler(webhook) {
  if (webhook.payload.bad) throw new Error('no good');
  webhook.cancel = webhook.payload.test === true;
  webhook.headers['x-key'] = webhook.env.KEY;
  webhook.payload = { wrapped: webhook.payload };
  return webhook;
}`;

async function startTransformed() {
  const tenant = await startTenant(portal.service());
  const script = { code: SCRIPT, enabled: true, variables: { KEY: 'MARKER' } };
  await ok(portal.service().api('PATCH', `${tenant.endpoint}/transformation`, script));
  return tenant;
}

test('a link that may only transform writes a script with a variable, previews it, and messages go through it', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const { page, open, press, follow, see, text, fill, audit, loseResponse } = await portal.visit();
  await open(tenant.appId, `page=advanced&id=${tenant.endpointId}`, {
    capabilities: ['ViewBase', 'ManageTransformations'],
  });
  await see('Add script');
  expect(await text()).not.toMatch(/Read only|Add filter|Add OAuth2/);
  await follow('Add script');
  await fill('Script', SCRIPT.replace('=== true', '=== '));
  await press('Save transformation');
  await see(/^The script cannot run, at line 3: SyntaxError/);
  await audit();

  await fill('Script', SCRIPT);
  await press('Add variable');
  await fill('Name', 'KEY');
  await fill('Value', ' MARKER ');
  for (const [sample, result] of [
    ['{"test":true}', 'The script cancels this message'],
    ['{"bad":true}', /line 2.*no good|no good.*line 2/i],
    ['{"id": 9007199254740993}', '{"wrapped":{"id":9007199254740993}}'],
  ]) {
    await fill('Sample payload', sample);
    await press('Preview');
    await see(result);
  }
  await audit();
  await loseResponse('PATCH /transformation');
  await press('Save transformation');
  await see('It may have worked all the same');
  await press('Save transformation');
  await see('The script runs on each message.');
  await audit();
  await tenant.publish('{"n":1}');
  await service.advance(SECOND);
  expect(tenant.requests.map(({ headers, body }) => [headers['x-key'], String(body)])).toEqual([
    ['MARKER', '{"wrapped":{"n":1}}'],
  ]);

  await follow('Edit script');
  await fill('Script', SCRIPT.replace('wrapped', 'inner'));
  expect(await page.getByLabel('Value').inputValue()).toBe('');
  await press('Save transformation');
  await see('This variable must be entered again with the code, or removed.');
  await fill('Script', SCRIPT);
  await page.getByLabel('Run it on each message').uncheck();
  await press('Save transformation');
  await see('The script is saved, but does not run.');
  await see('Variables: KEY');
  await tenant.publish('{"n":2}');
  await service.advance(SECOND);
  expect(String(tenant.requests[1].body)).toBe('{"n":2}');
  await press('Remove script');
  await press('Remove script');
  await see('Add script');
});

test('a ready script is sent as it is offered, and choosing one loses nothing that was typed', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const { page, open, press, see, fill } = await portal.visit();
  await open(tenant.appId, `page=transformation&id=${tenant.endpointId}`);
  await fill('Script', SCRIPT);
  await page.getByLabel('Start from').selectOption('Discord');
  await page.getByLabel('Start from').selectOption('Your own script');
  expect(await page.getByLabel('Script', { exact: true }).inputValue()).toBe(SCRIPT);
  await page.getByLabel('Start from').selectOption('Slack');
  await press('Save transformation');
  await see('Saved the transformation');
  await tenant.publish();
  await service.advance(SECOND);
  expect(JSON.parse(tenant.requests[0].body)).toMatchObject({ text: 'order.paid', mrkdwn: false });
});

test('a skipped message is called that everywhere, and a failing script is not healthy and shows no request', async () => {
  const service = portal.service();
  const tenant = await startTransformed();
  const skipped = await tenant.publish({ test: true });
  await service.advance(LAG_MS + SECOND);
  const { page, open, see, text, audit } = await portal.visit();
  const { endpointId: id } = tenant;
  for (const route of ['messages', 'messages&status=canceled', `endpoint&id=${id}`, `message&id=${skipped}`]) {
    await open(tenant.appId, `page=${route}`);
    await see(/^Skipped$/);
    expect(await page.locator('.badge').allTextContents()).not.toContain('Canceled');
  }

  await tenant.publish();
  await service.advance(LAG_MS + SECOND);
  await open(tenant.appId);
  await see('Healthy');
  const failed = await tenant.publish({ bad: true });
  await service.advance(LAG_MS + SECOND);
  await open(tenant.appId);
  await see('Script failed');
  await open(tenant.appId, `page=message&id=${failed}`);
  await see('Script error');
  await see('Nothing was sent.');
  expect(await text()).not.toContain('POST');
  await audit();
});

test('a move that variables stop says what to do, and works once that is done', async () => {
  const service = portal.service();
  const tenant = await startTransformed();
  const elsewhere = await service.receiver();
  const { open, press, follow, see, fill, audit } = await portal.visit();
  async function move() {
    await open(tenant.appId, `page=edit-endpoint&id=${tenant.endpointId}`);
    await fill('URL', elsewhere.url);
    await press('Save changes');
  }
  await move();
  await see("The transformation's variables cannot move");
  await audit();
  await follow('advanced settings');
  await press('Remove variables');
  await press('Remove variables');
  await see('Removed the variables');
  await move();
  await see('Saved the endpoint');
  expect((await ok(service.api('GET', tenant.endpoint))).url).toBe(elsewhere.url);
});
