import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../../lambdas/domain/time';
import { CHECK_NAMES } from '../../../lib/cli/checks/full/flags';
import { redact } from '../../../lib/cli/checks/full/report';
import { AwsError } from '../../support/service';
import { ok, startTenant } from '../../support/tenants';
import { confirmed } from '../fake-aws';
import { startDoctor } from './fixture';

const { service, aws, via, run, spawn, doctor, holdings, expectNothingLeft, intercept } = await startDoctor();
const SQS_CHECKS = ['gone', 'email', 'dead-letter', 'replay'];

test('passes every check that applies to dev, side by side, and leaves nothing behind', async () => {
  const startedAt = service.now();
  const { code, named, detail, err } = await doctor();
  expect([code, named('skipped')]).toEqual([
    0,
    ['sender', 'sandbox', 'alarms', 'concurrency', 'script', 'log-metrics', 'stream-metric'],
  ]);
  const applying = CHECK_NAMES.filter((name) => !named('skipped').includes(name));
  expect(named('ok').sort()).toEqual(['delivery', 'contacts', 'version', ...applying, 'clean-up'].sort());
  expect(detail('long-wait')).toMatch(/due after 16 min, timed by the sweeper and SQS, came \d+ ms late/);
  expect(service.logs.filter(({ event, timers }) => event === 'sweep' && timers > 0)).toHaveLength(1);
  expect(service.now() - startedAt).toBeLessThan(20 * MINUTE);
  expect(err).toMatch(/will:\n- create one application, with a publish key, up to 9 endpoints and about 20 messages/);
  expect(service.logs.filter(({ operation }) => operation === 'endpoint.create')).toHaveLength(8);
  expect(service.rows().filter(({ pk, sk }) => pk.startsWith('msg_') && sk === 'M')).toHaveLength(20);
  await expectNothingLeft();
  expect((await service.emails()).map(({ destination }) => destination.to[0])).toEqual([
    'success@simulator.amazonses.com',
    'on-call@example.com',
  ]);
  expect(service.logs.filter(({ event, status_code }) => event === 'fault' || status_code >= 500)).toEqual([]);
});

test('on AWS it also reads the logs and metrics, and sends the email where it is told to', async () => {
  const { code, named, detail } = await doctor('--skip long-wait --email me@example.com', { env: via.aws });
  expect([code, named('skipped'), named('unseen')]).toEqual([0, ['long-wait', 'script'], []]);
  expect(detail('log-metrics')).toContain('Delivered, FailedAttempts, AttemptLatency, GivenUp, ApplicationsFailing');
  expect(detail('email')).toContain('SES accepted 2 emails');
  expect((await service.emails()).at(-2).destination.to).toEqual(['me@example.com']);
});

test('skips the log metrics of a stack that has none, and needs no permission for that', async () => {
  const all = [...aws.resources];
  onTestFinished(() => void aws.resources.splice(0, all.length, ...all));
  aws.resources.splice(0, all.length, ...all.filter(({ ResourceType }) => ResourceType !== 'AWS::Logs::MetricFilter'));
  aws.denied = ['logs'];
  const { code, findings } = await doctor('--only log-metrics', { env: via.aws });
  expect([code, findings['log-metrics']]).toMatchObject([
    0,
    { result: 'skipped', detail: expect.stringContaining('no log metrics') },
  ]);
});

test('does not take deleted metric filters or alarms for a stack that has none', async () => {
  aws.deleted = aws.resources
    .filter(({ ResourceType }) => /::(MetricFilter|Alarm)$/.test(ResourceType))
    .map(({ PhysicalResourceId }) => PhysicalResourceId);
  const { code, named } = await doctor('--only log-metrics,stream-metric', { env: via.aws });
  expect([code, named('fail')]).toEqual([3, ['alarms', 'log-metrics', 'stream-metric']]);
});

test('asks first on a terminal, and refuses a wrong flag, with nothing created', async () => {
  const from = service.logs.length;
  const declined = await run('doctor --full', { answer: 'n\n' });
  expect(declined).toMatchObject({ code: 1, out: '' });
  expect(declined.err).toMatch(/MailFailing[\s\S]*DeadLetters[\s\S]*receive counts rise[\s\S]*Go ahead\?/);
  for (const flags of ['--skip dns', '--full --only dsn', '--full --email nobody'])
    expect((await run(`doctor ${flags}`)).code).toBe(2);
  expect(service.logs.slice(from).filter(({ event }) => event === 'audit')).toEqual([]);
  expect((await run('doctor --full --only Image', { answer: 'y\n' })).out).toMatch(/^OK +image/m);
});

test.each(['GetQueueAttributes', 'ReceiveMessage', 'DeleteMessageBatch', 'ChangeMessageVisibilityBatch'])(
  'causes no dead letter without %s',
  async (action) => {
    aws.denied = [action];
    const { code, named, detail } = await doctor('--only email,replay', { env: via.aws });
    expect([code, named('unseen'), await service.deadLetters()]).toEqual([4, SQS_CHECKS, []]);
    expect(detail('dead-letter')).toContain(`User: <arn> is not authorized to perform: sqs:${action}`);
  },
);

test('names what its other permissions do not let it see, and still cleans up', async () => {
  aws.denied = ['SendMessage', 'logs', 'GetMetricData'];
  const { code, named } = await doctor('--only email,replay,log-metrics,stream-metric', { env: via.aws });
  expect([code, named('unseen')]).toEqual([4, ['alarms', 'email', 'replay', 'log-metrics', 'stream-metric']]);
  await expectNothingLeft();
});

test('with only a URL and a key, makes the checks that need no AWS call', async () => {
  const { code, named, err } = await doctor('--skip long-wait,latency,large-batch,large-payload', { env: via.url });
  expect([code, aws.calls]).toEqual([4, []]);
  expect(named('ok')).toEqual(expect.arrayContaining(['retry', 'dns', 'odd-path', 'clean-up']));
  expect(named('unseen').slice(4)).toEqual([...SQS_CHECKS, 'log-metrics', 'stream-metric']);
  expect(err).not.toContain('dead letter');
});

test('says how to remove a dead letter that a KMS key keeps it from reading', async () => {
  const allow = intercept((call, next) => {
    if (call.action !== 'ReceiveMessage' || service.queue('deadLetter').peek().length === 0) return next();
    throw new AwsError('KmsAccessDenied', 'The ciphertext refers to a key that you are not allowed to use');
  });
  const { code, findings } = await doctor('--only dead-letter');
  expect([code, findings['dead-letter'].result, findings['clean-up'].result]).toEqual([3, 'unseen', 'fail']);
  allow();
  await run(`${findings['clean-up'].fix.replace('webhook-sender', '')} --yes`);
  await expectNothingLeft();
});

test.each([
  ['its application is being created', () => true],
  ['its dead letter is in the queue', () => service.queue('deadLetter').peek().length > 0],
])('after Ctrl-C while %s, cleans up and reports what it has', async (_, isTime) => {
  const stop = new AbortController();
  onTestFinished(service.onWrite(() => void (isTime() && stop.abort())));
  const { code, findings } = await doctor('--only long-wait,replay,gone', { signal: stop.signal });
  expect([code, findings['long-wait'].detail, findings['clean-up'].result]).toEqual([
    130,
    'The run was interrupted.',
    'ok',
  ]);
  await service.advance(15 * MINUTE, { stepMs: MINUTE });
  await expectNothingLeft();
});

test('the built command prints its version and its report', async () => {
  const { out } = await spawn('doctor --full --only image --timeout 0').ended;
  expect(out).toMatch(/^version +\d+\.\d+\.\d+\n[\s\S]*^OK +image[\s\S]*^OK +clean-up/m);
});

test('two runs at the same time both pass', async () => {
  const runs = await Promise.all([1, 2].map(() => doctor('--only email,replay,odd-path,dns --timeout 600')));
  for (const { code, named } of runs) expect([code, named('ok')]).toEqual([0, expect.arrayContaining(SQS_CHECKS)]);
  await expectNothingLeft();
});

test("leaves another application's data and dead letters as they were", async () => {
  const tenant = await startTenant(service, () => 400);
  await tenant.publishMany(12);
  const before = await holdings();
  const own = () => service.rows().filter((row) => JSON.stringify(row).includes(tenant.appId));
  const rows = own();
  const calls = [];
  intercept((call, next) => {
    calls.push(call);
    return next();
  });
  expect((await doctor('--only gone,replay')).named('ok')).toContain('replay');

  expect(service.queue('deadLetter').visibleCount).toBe(12);
  const sent = calls.filter(({ action }) => /^(Send|Start|Purge)/.test(action));
  expect(sent).toMatchObject([{ action: 'SendMessage', input: { QueueUrl: service.outputs.RetryQueueUrl } }]);
  expect(JSON.parse(sent[0].input.MessageBody)).toMatchObject({ appName: 'webhook-sender doctor', reason: 'gone' });
  const { deadLetters, ...rest } = await holdings();
  expect({ ...rest, deadLetters: new Set(deadLetters) }).toEqual({
    ...before,
    deadLetters: new Set(before.deadLetters),
  });
  expect([own(), tenant.receiver.requests.length]).toEqual([rows, 12]);
});

test('does not read a dead-letter queue that is too long', async () => {
  const actions = [];
  intercept(async (call, next) => {
    actions.push(call.action);
    const result = await next();
    return { ...result, Attributes: { ...result.Attributes, ApproximateNumberOfMessages: '5000' } };
  });
  const { code, detail } = await doctor('--only replay');
  expect([code, actions]).toEqual([4, ['GetQueueAttributes']]);
  expect(detail('dead-letter')).toContain('holds about 5000 messages');
});

test('the report has no key, account id, address or tenant, whatever fails', async () => {
  await ok(service.api('POST', '/app', { name: 'Acme', uid: 'acme-corp' }));
  const receiver = await service.receiver(() => ({ status: 500, body: 'hunter2' }));
  Object.assign(aws, {
    identities: { 'example.com': 'Pending' },
    subscriptions: () => [{ ...confirmed('')[0], SubscriptionArn: 'PendingConfirmation' }],
    denied: ['lambda'],
  });
  const line = `doctor --full --only image --receiver ${receiver.url}/t0k3n-in-path`;
  for (const flags of ['', '--json']) {
    const { code, out } = await run(`${line} ${flags}`, { env: via.aws });
    expect([code, out]).toEqual([3, expect.stringContaining('<email> has not confirmed its subscription to <arn>')]);
    expect(out).toMatch(/version\W+\d+\.\d+[\s\S]*us-east-1[\s\S]*retryOn\W+transient[\s\S]*senderEmail\W+set/);
    expect(out).not.toMatch(/example\.com|\d{12}|arn:|127\.0|acme|hunter2|t0k3n|OnCall|someone/);
    expect(out).not.toContain(service.apiKey);
  }
});

test.each([
  ['Could not reach https://a1b2.execute-api.eu-west-1.amazonaws.com/x?k=v.', 'Could not reach <url>.'],
  ['Connecting to hooks.Acme.co.uk:8443 failed (ECONNREFUSED).', 'Connecting to <host>:8443 failed (ECONNREFUSED).'],
  ['connect ETIMEDOUT 10.1.2.3:443, [2001:db8::7] and fd00::1', 'connect ETIMEDOUT <ip>:443, [<ip>] and <ip>'],
  ["in region US-EAST-1: o'neil+x@mail.example.com", 'in region US-EAST-1: <email>'],
  ['Account 123456789012 has the key ASIAABCDEFGHIJKLMNOP', 'Account <account> has the key <key>'],
  ["on resource `arn:aws-cn:ses:cn-north-1:1:identity/a.cn'", "on resource `<arn>'"],
  ['See docs/runbook.md#mailfailing at 09:00:00', 'See docs/runbook.md#mailfailing at 09:00:00'],
])('redacts %s', (text, redacted) => expect(redact(text)).toBe(redacted));
