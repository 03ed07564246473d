import { expect, test } from 'vitest';
import { MINUTE } from '../../lambdas/domain/time';
import { serviceForTest } from '../support/e2e';
import { startOrdered } from '../support/ordered';
import { COST_SCENARIOS } from './cost';
import { startMeter } from './meter';
import { ASSUMED } from './prices';

test.each([
  ['that finds its line empty', 'ordered', 10.5, 11],
  ['that waits in line', 'orderedBacklog', 21.2, 18.88],
])('an ordered delivery %s stays within its write and dollar budgets', async (_, scenario, units, dollars) => {
  const { writeUnitsPerDelivery, dollarsPerMillion } = await COST_SCENARIOS[scenario]();
  // Rounded as docs/cost.md shows them.
  expect.soft(Number(writeUnitsPerDelivery.toFixed(1))).toBeLessThanOrEqual(units);
  expect.soft(Number(dollarsPerMillion.toFixed(2))).toBeLessThanOrEqual(dollars);
});

test('a lone ordered message takes at most five invocations, from its publish on', async () => {
  const service = await serviceForTest();
  service.pause('schedule');
  const tenant = await startOrdered(service, () => ({ delayMs: ASSUMED.latencyMs.receiver }));
  // Calls that took no time would let one invocation take stream records that are apart on AWS.
  startMeter(service);
  async function invocationsFor(name) {
    const before = service.invocations.length;
    await tenant.send(name);
    // Long enough for any delayed job that it leaves behind.
    await service.advance(20 * MINUTE);
    return service.invocations.slice(before).map(({ functionName }) => functionName);
  }
  await invocationsFor('a1');
  const functions = await invocationsFor('a2');
  expect(tenant.arrived()).toEqual(['a1', 'a2']);
  expect(functions.length, functions.join(', ')).toBeLessThanOrEqual(5);
});
