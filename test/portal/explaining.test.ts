import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { portalFixture } from './fixture';

const portal = portalFixture();

test('Fields has every branch of a oneOf, and an archived type says that it is', async () => {
  const { api } = portal.service();
  const variant = (title, kind, name) => ({ title, properties: { kind: { const: kind }, [name]: { type: 'string' } } });
  const schemas = { 1: { oneOf: [variant('Card', 'card', 'last4'), variant('Transfer', 'bank', 'iban')] } };
  await ok(api('POST', '/event-type', { name: 'payment.made', description: 'Paid', schemas }));
  const { page, open, see, text, audit } = await portal.visit();
  await open((await startTenant(portal.service())).appId, 'page=event-type&name=payment.made');
  await see('Values: "card", "bank"');
  await see('Only for Transfer');
  expect(await text()).not.toMatch(/archived/i);

  await ok(api('DELETE', '/event-type/payment.made'));
  await page.reload();
  await see(/^Archived$/);
  await see('This event type is archived');
  await audit();
});

test("the polling page's example runs, and the position moves only with the iterator", async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  await ok(service.api('PATCH', `${tenant.app}/settings`, { allowOrdering: true }));
  const { id } = await ok(service.api('POST', `${tenant.app}/destination`, { type: 'pollingEndpoint' }));
  const { key } = await ok(service.api('POST', `${tenant.app}/poller/${id}/key`));
  const msgId = await tenant.publish();
  await service.advance(5 * SECOND);
  const { page, open, see, audit } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${id}`);
  await see('The position moves only when you send');
  const example = await page.getByRole('figure', { name: 'Example requests' }).textContent();
  await audit();
  expect(example).toMatch(/^URL='http:\/\/127\.0\.0\.1:/);

  async function run(script, ITERATOR?) {
    const env = { PATH: process.env.PATH, POLLING_KEY: key, ITERATOR };
    return JSON.parse((await promisify(execFile)('sh', ['-ec', script], { env })).stdout);
  }
  const [setUp, first, second] = example.split('\n\n');
  const { iterator } = await run(`${setUp}\n${first}`);
  expect((await run(`${setUp}\n${first}`)).data).toMatchObject([{ id: msgId }]);
  expect(await run(`${setUp}\n${second}`, iterator)).toMatchObject({ data: [], done: true });
  expect((await run(`${setUp}\n${first}`)).data).toEqual([]);
});
