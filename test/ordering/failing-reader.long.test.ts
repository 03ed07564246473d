import { expect, test } from 'vitest';
import { HOUR, LEASE_MS, MINUTE, SECOND } from '../../lambdas/domain/time';
import { breakCalls } from '../faults/staging';
import { serviceForTest } from '../support/e2e';
import { series, startOrdered } from '../support/ordered';
import { AwsError } from '../support/service';

const addsLineEntry = ({ action, input }) => action === 'PutItem' && input.Item.sk.S.startsWith('Q#');

test('a reader whose workers never last a whole page gets through in smaller ones', async () => {
  const service = await serviceForTest();
  const tenant = await startOrdered(service);
  const added = new Map();
  service.intercept((call, next) => {
    if (!addsLineEntry(call)) return next();
    added.set(call.invocation, (added.get(call.invocation) ?? 0) + 1);
    if (added.get(call.invocation) <= 40) return next();
    throw new AwsError('ValidationException', 'Broken on purpose.', 400);
  });
  await tenant.send(...series('a', 100));
  await service.advance(5 * MINUTE);
  expect(tenant.tried()).toEqual(series('a', 100));
  expect(service.queue('fault').peek()).toEqual([]);
});

test("a reader goes on by itself after a failure that has outlasted its job's tries", async () => {
  const service = await serviceForTest();
  const tenant = await startOrdered(service);
  const restore = breakCalls(service, addsLineEntry);
  await tenant.send('a1');
  await service.advance(3 * HOUR, { stepMs: 30 * SECOND });
  expect(service.queue('fault').peek()).not.toEqual([]);
  service.queue('dispatch').purge();
  restore();
  await service.advance(LEASE_MS.longest + MINUTE, { stepMs: MINUTE });
  expect(tenant.tried()).toEqual(['a1']);
});
