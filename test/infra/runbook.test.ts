import { StartMessageMoveTaskCommand } from '@aws-sdk/client-sqs';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../lambdas/domain/time';
import { serviceForTest, startTenant } from '../support/e2e';
import { AwsError } from '../support/service';
import { blocksIn, follow, page, secretsOf, section } from './manual';

const wordsFor = (service, { appId, endpointId }, msgId = '') => ({
  APP_ID: appId,
  ENDPOINT_ID: endpointId,
  MESSAGE_ID: msgId,
  TIME: new Date(service.now() - HOUR).toISOString(),
});

const FOLLOWED = [
  'Wrong events were published',
  'Enable and recover an endpoint',
  'Reconcile',
  'A portal token',
  'Rotate the encryption key',
  'See what fills the dead-letter queue',
  'Trace a message',
  'Resume the deliveries',
];

test('the tests below and those of restoring follow every event in the runbook', () => {
  const followed = FOLLOWED.flatMap((heading) => blocksIn(section('runbook', heading), 'json'));
  expect(followed).toEqual(blocksIn(page('runbook'), 'json'));
});

test('from a dead letter to its delivery with only the console', async () => {
  const service = await serviceForTest();
  let status = 410;
  const tenant = await startTenant(service, () => status);
  const msgId = await tenant.publish();
  await service.advance(MINUTE);
  const words = wordsFor(service, tenant, msgId);

  const [troubled] = await follow(service, 'See what fills the dead-letter queue');
  expect(troubled.data).toMatchObject([{ endpointId: tenant.endpointId, state: 'disabled', url: tenant.receiver.url }]);
  const [located, trace] = await follow(service, 'Trace a message', words);
  expect(located.appId).toBe(tenant.appId);
  expect(trace.endpoints).toMatchObject([{ state: 'failed', reason: 'gone', attempts: [{ responseStatusCode: 410 }] }]);

  status = 200;
  const [, , task] = await follow(service, 'Enable and recover an endpoint', words);
  expect(task).toMatchObject({ status: 'finished', data: { affected: 1 } });
  // The dead letter is stale by now, so the redrive adds nothing to the recovery and the resend.
  await service.redrive();
  await service.advance(MINUTE);
  expect(tenant.requests.map((request) => request.status)).toEqual([410, 200, 200]);
  expect(await service.deadLetters()).toEqual([]);
});

test('wrong events are stopped with only the console', async () => {
  const service = await serviceForTest();
  const tenant = await startTenant(service, () => 503);
  await tenant.publish();
  await service.advance(SECOND);
  const [, , , receipts, { resumed }] = await follow(service, 'Wrong events were published', wordsFor(service, tenant));
  expect([receipts.data.length, resumed.length, tenant.states()]).toEqual([1, 1, { canceled: 1 }]);
});

test('a leaked portal token is ended with only the console', async () => {
  const service = await serviceForTest();
  const tenant = await startTenant(service);
  const { token: key } = (await service.api('POST', `/auth/app-portal-access/${tenant.appId}`, {})).body;
  const status = async () => (await service.api('GET', tenant.endpoint, undefined, { key })).status;
  expect(await status()).toBe(200);
  await follow(service, 'A portal token', wordsFor(service, tenant));
  expect(await status()).toBe(401);
});

test('reconciling recovers from a purged delivery queue', async () => {
  const service = await serviceForTest();
  const tenant = await startTenant(service);
  service.pause('delivery');
  const msgId = await tenant.publish();
  await service.advance(2 * MINUTE);
  service.queue('delivery').purge();
  service.resume('delivery');
  await follow(service, 'Reconcile', wordsFor(service, tenant));
  expect([...tenant.accepted()]).toEqual([msgId]);
});

function redriveFaults(service) {
  const queues = { SourceArn: service.queue('fault').arn, DestinationArn: service.queue('dispatch').arn };
  return service.clients.sqs.send(new StartMessageMoveTaskCommand(queues));
}

test.each([
  ['a stream record', 'dispatch', 'Query', (_, tenant) => tenant.requests.length],
  ['a notice', 'notify', 'SendEmail', async (service) => (await service.emails()).length],
  [
    "an endpoint's timer",
    'tasks',
    'Query',
    (service) => service.rows().filter(({ sk, w }) => /^E#/.test(sk) && !w).length,
  ],
])('a redrive of the fault queue completes %s that kept failing', async (_, fn, action, done) => {
  const service = await serviceForTest();
  const tenant = await startTenant(service, () => 410);
  await service.settle();
  const restore = service.intercept((call, next) => {
    if (call.invocation.functionName !== fn || call.action !== action) return next();
    throw new AwsError('InternalFailure', 'On purpose', 500);
  });
  service.pause('schedule');
  await tenant.publish();
  await service.until(() => service.queue('fault').peek().length > 0, { withinMs: 2 * HOUR });
  expect(await done(service, tenant)).toBe(0);

  restore();
  await redriveFaults(service);
  await service.advance(5 * MINUTE);
  expect([await done(service, tenant), service.queue('fault').peek()]).toEqual([1, []]);
});

test('a new admin key works within 5 seconds, and an old one that is still in use stops within 30', async () => {
  const service = await serviceForTest();
  const statusWith = async (key) => (await service.api('GET', '/app', undefined, { key })).status;
  const rotateTo = (key) => secretsOf(service).put(service.outputs.AdminKeySecretArn, key);
  const [second, third] = ['2f', '3e'].map((byte) => byte.repeat(32));
  expect(await statusWith(service.apiKey)).toBe(200);

  await rotateTo(`${second}\n`);
  await service.advance(5 * SECOND);
  expect(await statusWith(second)).toBe(200);
  await rotateTo(third);
  await service.advance(30 * SECOND);
  expect([await statusWith(second), await statusWith(third)]).toEqual([401, 200]);
});

test('deliveries go on through a rotation of the encryption key, and the console moves endpoints to the new version', async () => {
  const service = await serviceForTest();
  service.pause('schedule');
  const tenant = await startTenant(service);
  const verifier = new Webhook(await tenant.secret());
  const versions = () => service.rows().flatMap(({ doc }) => JSON.parse(doc ?? '{}').sealed?.split('.')[0] ?? []);
  const deliverOne = async () => {
    const msgId = await tenant.publish({ n: 1 });
    await service.settle();
    const [{ body, headers }] = tenant.requestsOf(msgId);
    expect(verifier.verify(body, headers)).toEqual({ n: 1 });
  };
  await deliverOne();

  const secrets = secretsOf(service);
  const { arn } = service.runtime.deployment
    .resources('AWS::SecretsManager::Secret')
    .find(({ name }) => name.includes('EncryptionKey'));
  await secrets.put(arn, JSON.stringify({ ...JSON.parse(await secrets.get(arn)), current: '2', 2: '4d'.repeat(32) }));
  await service.advance(2 * MINUTE);
  await deliverOne();
  expect(versions()).toEqual(['1']);

  await follow(service, 'Rotate the encryption key', wordsFor(service, tenant));
  expect(versions()).toEqual(['2']);
  await deliverOne();
});
