import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { PATIENCE, portalFixture } from './fixture';

const portal = portalFixture();

test("an endpoint's page shows who changed what, as text, and earlier changes on request", async () => {
  const service = portal.service();
  const tenant = await startTenant(service, () => 410, { eventTypes: ['order.paid', 'order.sent'] });
  const { token } = await portal.link(tenant.appId);
  await ok(service.api('PATCH', tenant.endpoint, { eventTypes: ['order.paid'] }, { key: token }));
  await tenant.patch({ metadata: { note: '<img src=x>' }, headers: { 'x-key': 'MARKER' } });
  await tenant.publish();
  await service.advance(5 * SECOND);

  const { page, open, press, audit } = await portal.visit();
  await open(tenant.appId, `page=endpoint&id=${tenant.endpointId}`, { readOnly: true });
  const card = page.getByRole('region', { name: 'Changes' });
  const rows = async () =>
    (await card.getByRole('listitem').allInnerTexts()).map((row) => row.replace(/ on .*\n*/, ': '));
  await expect
    .poll(rows, PATIENCE)
    .toEqual([
      'Changed automatically: Status: from enabled to disabled (HTTP 410)',
      'Changed by us: Custom headers: changed. The values are not kept.\n\nMetadata “note”: from nothing to <img src=x>',
      'Changed in the portal: Event types: from order.paid, order.sent to order.paid',
    ]);
  await audit();
  await press('Show earlier changes');
  await expect.poll(async () => (await rows()).at(-1), PATIENCE).toBe('Added by us: ');
  expect(await card.getByRole('button').count()).toBe(0);
});
