import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { series, startOrdered } from '../support/ordered';
import { startWithHeldKey } from '../support/stuck';
import { startTenant } from '../support/tenants';
import { useService } from './fixtures';

const { service, ok } = useService({ settings: { allowTransformations: true } });

const activityOf = async ({ endpoint }) => (await ok('GET', `${endpoint}/health?with_activity=true`)).activity;

async function deliver(tenant, payload?) {
  const msgId = await tenant.publish(payload);
  await service.advance(5 * SECOND);
  return msgId;
}

const RESTARTS = {
  enabling: (tenant) => tenant.patch({ disabled: true }).then(() => tenant.patch({ disabled: false })),
  resuming: ({ endpoint }) => ok('POST', `${endpoint}/pause`).then(() => ok('POST', `${endpoint}/resume`)),
  'a new URL': (tenant) => tenant.patch({ url: `${tenant.receiver.url}/v2` }),
};

test.each(Object.keys(RESTARTS))('after %s, only a new attempt shows that the endpoint works', async (name) => {
  const tenant = await startTenant(service);
  const msgId = await deliver(tenant);
  await tenant.patch({ description: 'No restart' });
  expect(await activityOf(tenant)).toMatchObject({ recentSuccess: true, untried: false });
  await RESTARTS[name](tenant);
  await service.advance(MINUTE);
  expect(await activityOf(tenant)).toMatchObject({ recentSuccess: false, untried: true, lastAttempt: { msgId } });
  // Of a message from before.
  await tenant.resend(msgId);
  await service.advance(5 * SECOND);
  expect(await activityOf(tenant)).toMatchObject({
    recentSuccess: true,
    untried: false,
    lastAttempt: { attemptNumber: 2, error: null },
  });
});

test('a 410 at the end of a long failure streak is the last error', async () => {
  const tenant = await startTenant(service, () => 503);
  await tenant.publishMany(6);
  await service.advance(100);
  tenant.receiver.respond = () => 410;
  await service.advance(MINUTE);
  const health = await tenant.health();
  // The row itself has not noted it.
  expect(JSON.stringify(service.rows().find(({ sk }) => sk === `E#${tenant.endpointId}`))).toContain('HTTP 503');
  expect(health).toMatchObject({ disabledReason: 'gone', lastError: 'HTTP 410', lastErrorAt: health.disabledAt });
});

test('a script that fails for some messages is reported until it is edited and tried again', async () => {
  const tenant = await startTenant(service);
  const save = (code) => ok('PATCH', `${tenant.endpoint}/transformation`, { code, enabled: true });
  await save('function handler(w) { if (w.payload.bad) throw new Error("no"); return w; }');
  const msgId = await deliver(tenant, { bad: true });
  await deliver(tenant);
  expect((await activityOf(tenant)).scriptFailure).toMatchObject({ msgId });
  await save('function handler(w) { return w; }');
  expect((await activityOf(tenant)).scriptFailure).toMatchObject({ msgId });
  await deliver(tenant);
  expect(await activityOf(tenant)).toMatchObject({ scriptFailure: null, recentSuccess: true });
});

test('the backlog is what is parked or in a line, and no scheduled retry', async () => {
  const ordered = await startOrdered(service, () => 503);
  await ordered.send(...series('a', 4));
  const limited = await startTenant(service, undefined, { throttleRate: 1 });
  await limited.publishMany(60);
  await service.advance(10 * SECOND);
  expect(await activityOf(ordered)).toMatchObject({ waiting: 4, backlog: 3 });
  expect((await activityOf(limited)).backlog).toBeGreaterThan(30);
  await service.advance(2 * MINUTE);
  expect(await activityOf(limited)).toMatchObject({ waiting: 0, backlog: 0, recentSuccess: true });
});

test('a held key has its latest attempt', async () => {
  const tenant = await startWithHeldKey(service);
  expect(await tenant.held()).toMatchObject([{ lastAttempt: { attemptNumber: 1, error: 'HTTP 400' } }]);
  tenant.receiver.respond = () => 422;
  await tenant.resend(tenant.ids.a1);
  await service.advance(MINUTE);
  const timestamp = new Date(tenant.requests.at(-1).at).toISOString();
  expect(await tenant.held()).toMatchObject([{ lastAttempt: { attemptNumber: 2, error: 'HTTP 422', timestamp } }]);
});

// Last, because the lag outlasts it.
test('the success that ends a failure streak counts before the index has it', async () => {
  const tenant = await startTenant(service, () => 400);
  const msgId = await deliver(tenant);
  tenant.receiver.respond = () => 503;
  await tenant.resend(msgId);
  await service.advance(100);
  service.lagIndexes(10 * MINUTE);
  tenant.receiver.respond = () => 200;
  await service.advance(2 * MINUTE);
  expect(await activityOf(tenant)).toMatchObject({ recentSuccess: true, lastAttempt: { error: 'HTTP 503' } });
});
