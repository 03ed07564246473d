import { describe, expect, test } from 'vitest';
import { ok, startTenant } from '../../support/tenants';
import { startDoctor } from './fixture';

describe('on a stack with strict settings and no senderEmail', async () => {
  const { service, json, doctor, expectNothingLeft } = await startDoctor({
    retryOn: 'never',
    retryWindowSeconds: 1,
    retryBaseSeconds: 3600,
    retryCapSeconds: 10,
    requestTimeoutSeconds: 1,
    validatePayloads: true,
    allowTransformations: true,
    senderEmail: undefined,
    signatureScheme: 'github',
  });

  test('--full makes every check that can apply, and fires no alarm about email', async () => {
    const { code, named, detail } = await doctor();
    expect([code, named('skipped').slice(4, -2)]).toEqual([0, ['long-wait', 'gone', 'email']]);
    expect(named('ok')).toEqual(expect.arrayContaining(['retry', 'script', 'dns', 'dead-letter', 'replay']));
    const { event } = service.invocations.findLast(({ functionName }) => functionName === 'transform');
    expect(JSON.parse(event.runs[0].webhook.payload).lines.length).toBeGreaterThan(30_000);
    expect([detail('retry'), detail('long-wait'), detail('email')]).toEqual([
      expect.stringContaining('due after 10 s'),
      expect.stringContaining('retryCapSeconds is 10'),
      expect.stringContaining('senderEmail is not set'),
    ]);
    await expectNothingLeft();
    expect(service.logs.filter(({ event }) => event === 'mail_failed')).toEqual([]);
  });

  test('plain doctor gets its message past validatePayloads, and asks for the standard scheme', async () => {
    const schemes = new Set();
    const stop = service.onWrite(() => {
      for (const { sk, doc } of service.rows()) if (sk.startsWith('E#')) schemes.add(JSON.parse(doc).signatureScheme);
    });
    expect((await json('doctor'))[0]).toMatchObject({ check: 'delivery', result: 'ok' });
    stop();
    expect([...schemes]).toEqual(['standard']);
    await expectNothingLeft();
  });
});

describe('on a stack that makes one attempt', async () => {
  const { service, via, doctor, expectNothingLeft } = await startDoctor({ maxAttempts: 1 });

  test('skips the retries, and removes the dead letter of the name that does not resolve', async () => {
    const { code, named } = await doctor('--only retry,long-wait,dns');
    expect([code, named('ok')]).toEqual([0, ['delivery', 'contacts', 'version', 'test-receiver', 'dns', 'clean-up']]);
    expect(service.logs).toContainEqual(expect.objectContaining({ event: 'delivery', reason: 'max_attempts' }));
    await expectNothingLeft();
    expect(await service.emails()).toEqual([]);
    expect((await doctor('--only dns', { env: via.url })).findings.dns.result).toBe('unseen');
    await expectNothingLeft();
  });

  test('the test receiver needs a key of its application, returns no 5xx, and stores nothing', async () => {
    const [own, other] = [await startTenant(service), await startTenant(service)];
    const { key } = await ok(service.api('POST', '/api-key', { name: 'Own', scope: 'publish', appId: own.appId }));
    await service.settle();
    const rows = service.rows();
    const statusOf = async ({ appId }, status, options) =>
      (
        await service.api(
          'POST',
          `/app/${appId}/test-receiver`,
          { firstAttempt: { status } },
          { headers: { 'webhook-attempt': '1' }, ...options },
        )
      ).status;
    expect([
      await statusOf(own, 410, { key }),
      await statusOf(own, 410, { key, headers: { 'webhook-attempt': '2' } }),
      await statusOf(own, 503, { key }),
      await statusOf(other, 410, { key }),
      await statusOf(own, 410, { key: null }),
    ]).toEqual([410, 204, 422, 404, 401]);
    expect(service.rows()).toEqual(rows);
  });
});
