import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { confirmed } from './fake-aws';
import { startCommandLine } from './harness';

const { service, aws, run, json, via, spawn } = await startCommandLine();
const results = (findings) => Object.fromEntries(findings.map(({ check, result }) => [check, result]));
const applications = async () => (await ok(service.api('GET', '/app'))).data;
const idsOf = (type) =>
  aws.resources.filter(({ ResourceType }) => ResourceType === type).map((one) => one.PhysicalResourceId);

describe('doctor', () => {
  const ALL_OK = {
    delivery: 'ok',
    sender: 'ok',
    sandbox: 'ok',
    alarms: 'ok',
    concurrency: 'ok',
    contacts: 'ok',
    version: 'ok',
  };

  test('passes a good deployment with a real delivery, and leaves nothing behind', async () => {
    const findings = await json('doctor', { env: via.aws });
    expect(results(findings)).toEqual(ALL_OK);
    expect(service.logs.filter(({ event }) => event === 'attempt')).toMatchObject([
      { outcome: 'delivered', status_code: 202 },
    ]);
    await service.advance(10 * MINUTE, { stepMs: MINUTE });
    expect([await applications(), (await ok(service.api('GET', '/api-key'))).data]).toEqual([[], []]);
    expect([await service.emails(), await service.deadLetters()]).toEqual([[], []]);
    expect(service.rows().filter(({ pk }) => pk.startsWith('msg_'))).toEqual([]);
  });

  test.each([
    ['sender', { identities: {} }, 'create-email-identity --region us-east-1 --email-identity webhooks@example.com'],
    ['sender', { identities: { 'webhooks@example.com': 'Pending' } }, "Follow the link in SES's email"],
    ['sandbox', { ses: { SendingEnabled: true, ProductionAccessEnabled: false } }, 'Request production access'],
    [
      'alarms',
      { subscriptions: () => [{ ...confirmed('')[0], SubscriptionArn: 'PendingConfirmation' }] },
      'ops@example.com has not confirmed',
    ],
    [
      'alarms',
      {
        topics: ['arn:aws:sns:us-east-1:0:tenants'],
        subscriptions: (topic) => (topic.endsWith('tenants') ? [] : confirmed(topic)),
      },
      '--topic-arn arn:aws:sns:us-east-1:0:tenants',
    ],
    [
      'concurrency',
      { concurrency: { ConcurrentExecutions: 1000, UnreservedConcurrentExecutions: 450 } },
      'L-B99A9384 --desired-value 1043',
    ],
  ])('fails the %s check alone, and says how to fix it (%#)', async (check, account, advice) => {
    Object.assign(aws, account);
    const { code, out } = await run('doctor', { env: via.aws });
    expect([code, out.match(/^FAIL +\w+/gm)]).toEqual([3, [`FAIL  ${check}`]]);
    expect(out).toContain(advice);
  });

  test('says what it could not see, and skips what dev lacks', async () => {
    aws.denied = ['ses'];
    const denied = await run('doctor', { env: via.aws });
    expect(denied.code).toBe(4);
    expect(denied.out).toMatch(
      /UNSEEN +sender +Could not read the SES identities: AccessDenied.*\nUNSEEN +sandbox.*\nOK +alarms/,
    );
    aws.reset();
    const without = (result) => ({ ...ALL_OK, sender: result, sandbox: result, alarms: result, concurrency: result });
    expect(results(await json('doctor', { env: via.url }))).toEqual(without('unseen'));
    expect(results(await json('doctor'))).toEqual(without('skipped'));
    expect(aws.calls).toEqual([]);
  });

  test('uses a given receiver, and cleans up after a failure, a stall and Ctrl-C', async () => {
    const receiver = await service.receiver(() => ({ status: 503, body: 'later' }));
    expect(await run(`doctor --receiver ${receiver.url}`)).toMatchObject({
      code: 3,
      out: expect.stringContaining('HTTP 503. later'),
    });
    service.pause('stream');
    expect(await run('doctor --timeout 1')).toMatchObject({
      code: 3,
      out: expect.stringContaining('no attempt was made within 1 s'),
    });
    const stop = new AbortController();
    service.at(service.now() + 500, () => stop.abort());
    expect((await run('doctor', { signal: stop.signal })).code).toBe(130);
    service.resume('stream');
    await service.advance(10 * MINUTE, { stepMs: MINUTE });
    expect([await applications(), await service.emails(), await service.deadLetters()]).toEqual([[], [], []]);
  });

  test('warns of applications with no contact', async () => {
    await startTenant(service, undefined, { contacts: ['ops@example.com'] });
    const { appId } = await startTenant(service);
    expect((await json('doctor')).at(-2)).toMatchObject({ result: 'warn', applications: [appId] });
  });
});

describe('status', () => {
  test('of a quiet deployment finds nothing, also as the built command', async () => {
    await service.advance(5 * MINUTE, { stepMs: MINUTE });
    expect(await run('status')).toMatchObject({ code: 0, out: expect.stringContaining('Nothing needs attention.') });
    const { code, out, err } = await spawn('status', { env: via.aws }).ended;
    expect([code, err]).toEqual([0, 'Using the stack WebhookSender (account 000000000000, us-east-1).\n']);
    for (const alarm of idsOf('AWS::CloudWatch::Alarm'))
      expect(out).toMatch(new RegExp(`OK +2027-01-15T08:00:00Z +${alarm}`));
  });

  test.each([
    ['AWS::CloudWatch::Alarm', /StreamStalled/, /1 alarm .*: \S+StreamStalled\w+\./],
    ['AWS::CloudWatch::Alarm', /./, /\d\d alarms /],
    ['AWS::Logs::MetricFilter', /FaultsDeliver/, /1 metric filter .*: \S+FaultsDeliver\w+\./],
    ['AWS::Logs::LogGroup', /Notify/, /2 metric filters .*MailFailures/],
  ])('and doctor report a deleted %s (%s)', async (type, which, finding) => {
    aws.deleted = idsOf(type).filter((id) => which.test(id));
    const status = await run('status', { env: via.aws });
    expect([status.code, status.out.split('Needs attention:')[1]]).toEqual([3, expect.stringMatching(finding)]);
    const doctor = await run('doctor', { env: via.aws });
    expect([doctor.code, doctor.out.match(/^FAIL +\w+/gm)]).toEqual([3, ['FAIL  alarms']]);
    expect(doctor.out).toMatch(finding);
    expect(doctor.out).toContain('cdk deploy --revert-drift');
  });

  test('and doctor say so if they may not read the metric filters, and still report what they did see', async () => {
    aws.denied = ['logs'];
    const codes = async () => [await run('status', { env: via.aws }), await run('doctor', { env: via.aws })];
    const unseen = { code: 4, out: expect.stringContaining('Could not read the metric filters') };
    expect(await codes()).toMatchObject([unseen, unseen]);
    aws.deleted = idsOf('AWS::CloudWatch::Alarm').slice(-1);
    const found = { code: 3, out: expect.stringContaining(aws.deleted[0]) };
    expect(await codes()).toMatchObject([found, found]);
  });

  test('on dev shows a stalled stream and an ageing queue', async () => {
    const tenant = await startTenant(service);
    service.pause('delivery');
    await tenant.publishMany(3);
    await service.advance(15 * MINUTE, { stepMs: MINUTE });
    service.pause('stream');
    await tenant.publish();
    await service.advance(10 * MINUTE, { stepMs: MINUTE });
    const { code, out } = await run('status');
    expect(code).toBe(3);
    expect(out).toMatch(/^delivery +3 +0 +0 +25 min$/m);
    expect(out).toContain('The stream is 10 min behind');
    expect(out).toContain('The oldest job in the delivery queue is 25 min old.');
    service.resume('stream', 'delivery');
    await service.settle();
  });

  test('on AWS shows dead letters, troubled endpoints, and the lag, ages and alarms of CloudWatch', async () => {
    const [gone, failing] = [await startTenant(service, () => 410), await startTenant(service, () => 500)];
    for (const tenant of [gone, failing]) await tenant.publish();
    await service.advance(MINUTE);
    const dispatch = idsOf('AWS::Lambda::Function').find((id) => id.includes('Dispatch'));
    aws.metrics = {
      [`AWS/Lambda IteratorAge FunctionName=${dispatch}`]: [600_000, 540_000],
      [`AWS/SQS ApproximateAgeOfOldestMessage QueueName=${service.queue('deadLetter').name}`]: [61, 1],
    };
    aws.firing = idsOf('AWS::CloudWatch::Alarm').slice(-1);
    const status = await json('status', { env: via.aws });
    expect(status).toMatchObject({ streamLagSeconds: 600, deadLetters: 1, unseen: [] });
    expect(status.queues.at(-1)).toEqual({ name: 'dead-letter', ready: 1, inFlight: 0, delayed: 0, oldestSeconds: 61 });
    expect(Object.fromEntries(status.endpoints.map(({ endpointId, state }) => [endpointId, state]))).toEqual({
      [gone.endpointId]: 'disabled',
      [failing.endpointId]: 'failing',
    });
    expect(status.attention).toHaveLength(5);
    expect(status.attention[0]).toBe(`Alarm ${aws.firing[0]}: What ${aws.firing[0]} means`);
  });

  test('shows what it can, and names what it cannot', async () => {
    aws.denied = ['monitoring'];
    const denied = await json('status', { env: via.aws });
    expect(denied).toMatchObject({ deadLetters: 1, alarms: null });
    expect(denied.unseen.map(({ why }) => why)).toEqual(Array(2).fill(expect.stringContaining('not authorized')));
    aws.reset();
    const { out } = await run('status', { env: via.url });
    expect(out).toMatch(
      /disabled .*410[\s\S]*Could not see queue depths and dead letters\. A URL and a key reach only the API/,
    );
    expect(aws.calls).toEqual([]);
  });
});
