import { describe, expect, test } from 'vitest';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../../lambdas/domain/time';
import { ok, serviceForTest, startTenant } from '../support/e2e';

describe('a recovery without `since`', () => {
  test('covers what was missed in an earlier disabling too', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, () => 410);
    await tenant.publish();
    await service.advance(10 * MINUTE);
    await tenant.publishMany(19);
    await service.advance(10 * MINUTE);
    await tenant.patch({ disabled: false });
    await tenant.publish();
    await service.advance(10 * MINUTE);
    expect(await tenant.health()).toMatchObject({ state: 'disabled', awaitingRecovery: 21 });

    tenant.receiver.respond = () => 200;
    await ok(service.api('POST', `${tenant.endpoint}/enable-and-recover`, {}));
    await service.advance(MINUTE);
    expect(tenant.states()).toEqual({ success: 21 });
    expect(await tenant.health()).toMatchObject({ state: 'healthy', awaitingRecovery: 0, recoverSince: null });
  });

  test('covers what failed on a healthy endpoint, which says how many wait, also after a partial recovery', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, () => 400);
    const recoverSince = iso(service.now());
    await tenant.publishMany(20);
    await service.advance(HOUR, { stepMs: 10 * MINUTE });
    const since = iso(service.now());
    await tenant.publishMany(40);
    await service.advance(10 * MINUTE);
    tenant.receiver.respond = () => 200;
    await tenant.publish();
    await service.advance(SECOND);
    expect(await tenant.health()).toMatchObject({ state: 'healthy', awaitingRecovery: 60, recoverSince });

    await ok(service.api('POST', `${tenant.endpoint}/recover`, { since }));
    await service.advance(MINUTE);
    expect(await tenant.health()).toMatchObject({ awaitingRecovery: 20, recoverSince });
    await ok(service.api('POST', `${tenant.endpoint}/recover`));
    await service.advance(MINUTE);
    expect(tenant.states()).toEqual({ success: 61 });
  });

  test('leaves nothing waiting that cannot be replayed', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, () => 400);
    const erased = await tenant.publish();
    await ok(service.api('POST', `${tenant.app}/msg`, { eventType: 'a', payload: {}, payloadRetentionPeriod: 1 }));
    await service.advance(MINUTE);
    await service.advance(DAY, { stepMs: 12 * HOUR });
    await ok(service.api('DELETE', `${tenant.app}/msg/${erased}/content`));
    await ok(service.api('POST', `${tenant.endpoint}/recover`));
    await service.advance(MINUTE);
    expect([(await tenant.health()).awaitingRecovery, tenant.requests.length]).toEqual([0, 2]);
  });
});

describe('an attempt that is under way', () => {
  const history = async (tenant, msgId) =>
    (await tenant.attempts(msgId)).map((one) => [one.responseStatusCode, one.attemptNumber]);
  const slowly = (status, seconds) => ({ status, delayMs: seconds * SECOND });

  test.each([
    [slowly(500, 5), 200, [500, 2], [200, 1]],
    [slowly(500, 3), slowly(200, 5), [500, 1], [200, 2]],
    [slowly(500, 3), slowly(400, 5), [500, 1], [400, 2]],
    [slowly(200, 5), 200, [200, 2], [200, 1]],
  ])('during a resend is recorded under a number of its own (%j, then %j)', async (first, second, ...expected) => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, (_, nth) => (nth === 1 ? first : second));
    // A resend adds nothing to the first attempt of a message that was only just published.
    service.pause('stream');
    const msgId = await tenant.publish();
    await service.advance(2 * MINUTE);
    service.resume('stream');
    await service.advance(SECOND);
    await ok(tenant.resend(msgId));
    await service.advance(MINUTE);
    expect(await history(tenant, msgId)).toEqual(expected);
    const { endpoints } = await ok(service.api('GET', `${tenant.app}/msg/${msgId}/trace`));
    expect([endpoints[0].attemptCount, endpoints[0].attempts.length, tenant.requests.length]).toEqual([2, 2, 2]);
  });

  test('during a disabling is recorded, and the delivery stays canceled', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, (_, nth) => (nth === 1 ? 500 : slowly(503, 10)));
    const msgId = await tenant.publish();
    await service.until(() => tenant.requests.length === 2);
    await tenant.patch({ disabled: true });
    await service.advance(MINUTE);
    expect(await history(tenant, msgId)).toEqual([
      [500, 1],
      [503, 2],
    ]);
    expect(tenant.states()).toEqual({ canceled: 1 });
  });

  test('of a resend makes a second resend send nothing', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, () => slowly(200, 2));
    const msgId = await tenant.publish();
    await service.advance(5 * SECOND);
    for (const waitMs of [0, 200, 5 * SECOND]) {
      await ok(tenant.resend(msgId));
      await service.advance(waitMs);
    }
    expect(tenant.requests).toHaveLength(2);
    await ok(tenant.resend(msgId));
    await service.advance(SECOND);
    expect(tenant.requests).toHaveLength(3);
  });
});

describe('a paused endpoint', () => {
  const call = (service, tenant, name) => service.api('POST', `${tenant.endpoint}/${name}`);

  test('gets no request, is not disabled, and loses nothing, though the pause outlasts the retry window', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service, () => 503);
    await tenant.publishMany(6);
    await service.advance(10 * MINUTE);
    const pausedAt = iso(service.now());
    expect(await ok(call(service, tenant, 'pause'))).toMatchObject({ state: 'paused', pausedAt });
    const before = tenant.requests.length;
    const msgId = await tenant.publish();
    await service.advance(SECOND);
    await ok(tenant.resend(msgId));
    await service.advance(4 * DAY, { stepMs: 6 * HOUR });
    expect(await ok(call(service, tenant, 'pause'))).toMatchObject({ state: 'paused', pausedAt });
    expect([tenant.requests.length, tenant.states(), await service.emails()]).toEqual([before, { parked: 7 }, []]);
    const { endpoints } = await ok(service.api('GET', `${tenant.app}/msg/${msgId}/trace`));
    expect(endpoints[0].explanation).toContain('paused');

    expect(await ok(call(service, tenant, 'resume'))).toMatchObject({ state: 'healthy', pausedAt: null });
    await service.advance(20 * SECOND);
    tenant.receiver.respond = () => 200;
    await service.advance(2 * MINUTE);
    expect([tenant.states(), await service.deadLetters()]).toEqual([{ success: 7 }, []]);
  });

  test('gives up, with a dead letter, only a message that is about to expire', async () => {
    const service = await serviceForTest({ retentionDays: 1 });
    const tenant = await startTenant(service);
    await ok(call(service, tenant, 'pause'));
    await tenant.publish();
    await service.advance(SECOND);
    await service.advance(5 * DAY - 2 * HOUR, { stepMs: 12 * HOUR });
    expect(tenant.states()).toEqual({ parked: 1 });
    await service.advance(90 * MINUTE, { stepMs: 5 * MINUTE });
    expect(await service.deadLetters()).toMatchObject([{ reason: 'expired', payload: '{"n":1}' }]);
  });

  test('can be disabled, which ends the pause and cancels, and a disabled one cannot be paused', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service);
    await ok(call(service, tenant, 'pause'));
    await tenant.publish();
    await service.advance(SECOND);
    await tenant.patch({ disabled: true });
    await service.advance(5 * SECOND);
    expect([tenant.states(), (await call(service, tenant, 'pause')).status]).toEqual([{ canceled: 1 }, 409]);
    await ok(call(service, tenant, 'enable-and-recover'));
    await service.advance(10 * SECOND);
    expect(tenant.states()).toEqual({ success: 1 });
  });
});
