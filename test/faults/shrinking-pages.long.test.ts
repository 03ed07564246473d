import { expect, test } from 'vitest';
import { iso, MINUTE, SECOND } from '../../lambdas/domain/time';
import { ok, serviceForTest, startTenant } from '../support/e2e';
import { AwsError } from '../support/service';

const MESSAGES = 120;

/** No invocation of `tasks` gets further than this, as under a steady rate of crashes. */
function failAfter(service, calls) {
  const made = new Map();
  service.intercept((call, next) => {
    if (call.invocation.functionName !== 'tasks' || call.service !== 'dynamodb') return next();
    made.set(call.invocation, (made.get(call.invocation) ?? 0) + 1);
    if (made.get(call.invocation) <= calls) return next();
    throw new AwsError('ValidationException', 'Broken on purpose.', 400);
  });
}

test.each([
  ['a withdrawal', (_, since) => ['POST', '/withdrawal', { all: true, since }]],
  ['a recovery', ({ endpoint }) => ['POST', `${endpoint}/recover`, {}]],
  ['an erasure', ({ app }) => ['POST', `${app}/msg/expunge-all-contents`, {}]],
])('%s whose workers never last a whole page gets through in smaller ones', async (_, callFor) => {
  const service = await serviceForTest();
  const since = iso(service.now());
  const tenant = await startTenant(service, () => 400);
  await tenant.publishMany(MESSAGES);
  await service.advance(10 * MINUTE, { stepMs: 10 * SECOND });
  tenant.receiver.respond = () => 200;
  failAfter(service, 30);

  const { id } = await ok(service.api(...callFor(tenant, since)));
  await service.advance(15 * MINUTE, { stepMs: 2 * SECOND });
  const task = await ok(service.api('GET', `/background-task/${id}`));
  expect([task.status, task.data.examined]).toEqual(['finished', MESSAGES]);
  expect(service.logs).toContainEqual(expect.objectContaining({ event: 'fault' }));
  expect(service.queue('fault').peek()).toEqual([]);
});
