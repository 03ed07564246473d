import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { largePayload } from '../faults/staging';
import { ok, serviceForTest, startTenant } from '../support/e2e';

test("a filter is tried on the application's own recent messages, of the given event types and channels", async () => {
  const service = await serviceForTest();
  const [tenant, other] = [await startTenant(service), await startTenant(service)];
  const capabilities = ['ViewBase', 'ManageEndpoint'];
  const { token: key } = await ok(service.api('POST', `/auth/app-portal-access/${tenant.appId}`, { capabilities }));
  const call = (body) => service.api('POST', `${tenant.app}/filter-check`, body, { key });
  const check = (body) => ok(call(body));
  const exists = [{ exists: true }];

  await other.publish({ customer: 1 });
  expect(await check({ filter: { customer: exists } })).toEqual({ passes: false, tried: 0 });

  await tenant.publish({ customer: { id: 7 }, ...largePayload() });
  await service.advance(SECOND);
  await tenant.publish('{"id":9007199254740993}');
  await ok(service.api('POST', `${tenant.app}/msg`, { eventType: 'refund', channels: ['eu'], payload: { eu: 1 } }));
  const erased = await tenant.publish({ customer: 1 });
  await ok(service.api('DELETE', `${tenant.app}/msg/${erased}/content`));
  await ok(service.api('POST', `${tenant.endpoint}/send-example`, { eventType: 'order.paid' }));

  expect(await check({ filter: { customer: exists } })).toEqual({ passes: false, tried: 3 });
  expect(await check({ filter: { 'customer.id': exists } })).toEqual({ passes: true, tried: 3 });
  expect((await check('{"filter":{"id":[9007199254740993]}}')).passes).toBe(true);
  expect((await check('{"filter":{"id":[9007199254740992]}}')).passes).toBe(false);
  expect(await check({ filter: { eu: [1] }, eventTypes: ['order.*'] })).toEqual({ passes: false, tried: 2 });
  expect(await check({ filter: { eu: [1] }, channels: ['eu'] })).toEqual({ passes: true, tried: 1 });
  expect((await call({ filter: { id: 1 } })).body.detail).toMatchObject([{ loc: ['body', 'filter', 'id'] }]);
  expect((await call({})).status).toBe(422);

  await service.advance(SECOND);
  await tenant.publishMany(30);
  expect(await check({ filter: { 'customer.id': exists } })).toEqual({ passes: false, tried: 25 });
});
