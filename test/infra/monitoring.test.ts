import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MINUTE } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/e2e';
import { AwsError, type Service, startService } from '../support/service';
import { insightsQuery } from './log-languages';
import { linesIn, logMetrics } from './log-metrics';
import { written } from './templates';

const doc = (name) => readFileSync(join(__dirname, `../../docs/${name}.md`), 'utf8');

let service: Service;
let ids: Record<string, string>;
let receivers;
let whileIdle: string[];
let failingWithOneBrokenTenant: number;

const resources = (type) => service.runtime.deployment.resources(`AWS::${type}`).map(({ properties }) => properties);
const alarms = () =>
  Object.entries(written(service, 'CloudWatch::Alarm')).map(([id, alarm]) => ({
    name: id.replace('SenderMonitoring', ''),
    ...alarm,
  }));
const alarm = (wanted) => alarms().find(({ name }) => name === wanted);

const metrics = () => logMetrics(service);

async function breakEverything() {
  const healthy = await startTenant(service, () => ({ status: 200, delayMs: 250 }), { throttleRate: 1 });
  await healthy.publishMany(3);
  const gone = await startTenant(service, (_, nth) => (nth === 1 ? 503 : 410), { contacts: ['owner@shop.example'] });
  const msgId = await gone.publish();
  service.intercept((call, next) => {
    if (call.input['Destination.ToAddresses.member.1'] !== 'owner@shop.example') return next();
    throw new AwsError('MessageRejected', 'Email address is not verified.');
  });

  // One request and one job hit an internal fault.
  for (const functionName of ['api', 'deliver']) {
    const stop = service.intercept((call, next) => {
      if (call.invocation.functionName !== functionName || call.service !== 'dynamodb') return next();
      stop();
      throw new AwsError('ValidationException', 'On purpose');
    });
  }
  await service.api('GET', '/app');

  const many = await startTenant(service, () => 503);
  for (let more = 0; more < 5; more++)
    await ok(service.api('POST', `${many.app}/endpoint`, { url: `${many.receiver.url}?${more}` }));
  await many.publish();
  await service.advance(2 * MINUTE, { stepMs: 10_000 });
  failingWithOneBrokenTenant = Math.max(...metrics().ApplicationsFailing);

  // No name resolves.
  for (let tenant = 0; tenant < 3; tenant++) {
    await (await startTenant(service, () => 200, { url: () => `http://shop-${tenant}.test/` })).publish();
  }
  await service.advance(2 * MINUTE, { stepMs: 10_000 });
  receivers = { healthy, gone, many };
  ids = { MESSAGE_ID: msgId, EVENT_ID: 'none', ENDPOINT_ID: gone.endpointId };
}

beforeAll(async () => {
  service = await startService({ settings: { endpointAlertEmail: 'support@example.com' }, everySweep: true });
  await service.advance(3 * MINUTE);
  whileIdle = Object.keys(metrics());
  await breakEverything();
});
afterAll(() => service.stop());

describe('metric filters, on real log lines', () => {
  test('count what the receivers and queues saw', async () => {
    const { Delivered, FailedAttempts, AttemptLatency, GivenUp, Parked, MailFailures, Faults } = metrics();
    const unresolved = service.logs.filter(({ error }) => error === 'dns').length;
    expect(unresolved).toBeGreaterThanOrEqual(9);
    expect(Delivered).toEqual([1, 1, 1]);
    expect(FailedAttempts).toHaveLength(receivers.gone.requests.length + receivers.many.requests.length + unresolved);
    expect(AttemptLatency).toHaveLength(Delivered.length + FailedAttempts.length);
    expect(Math.max(...AttemptLatency)).toBe(250);
    expect(GivenUp).toHaveLength((await service.deadLetters()).length);
    expect(Parked.length).toBeGreaterThan(0);
    // The operator's copies went out.
    expect(MailFailures).toHaveLength((await service.emails()).length);
    expect(new Set(service.logs.filter(({ event }) => event === 'fault').map((line) => line.function))).toEqual(
      new Set(['api', 'deliver']),
    );
    expect(Faults).toHaveLength(service.logs.filter(({ event }) => event === 'fault').length);
  });

  test('many applications failing raise our alarm, and many endpoints of one do not', () => {
    const { Threshold, MetricName, Statistic } = alarm('ManyApplicationsFailing');
    expect(Statistic).toBe('Maximum');
    expect([failingWithOneBrokenTenant, Threshold, Math.max(...metrics()[MetricName])]).toEqual([2, 4, 5]);
  });

  test('the sweeper gives a data point each minute, and its alarm fires on none', () => {
    const { MetricName, ...silent } = alarm('SweeperSilent');
    expect(silent).toMatchObject({ Statistic: 'SampleCount', TreatMissingData: 'breaching' });
    expect(metrics()[MetricName]).toHaveLength(7);
  });

  test('give data to every custom metric that an alarm or the dashboard reads', () => {
    const [{ MetricNamespace }] = resources('Logs::MetricFilter')[0].MetricTransformations;
    const [{ DashboardBody }] = resources('CloudWatch::Dashboard');
    const graphed = JSON.parse(DashboardBody).widgets.flatMap(({ properties }) => properties.metrics ?? []);
    const watched = alarms().flatMap(
      (each) => each.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? each,
    );
    const read = [...graphed, ...watched.map(({ Namespace, MetricName }) => [Namespace, MetricName])]
      .filter(([namespace]) => !namespace.startsWith('AWS/'))
      .map(([namespace, name]) => `${namespace} ${name}`);
    expect(new Set(read)).toEqual(new Set(Object.keys(metrics()).map((name) => `${MetricNamespace} ${name}`)));
  });
});

describe('saved queries', () => {
  const linesFor = ({ QueryString, LogGroupNames }) => {
    const { matches, fields } = insightsQuery(QueryString.replace(/[A-Z]+_ID/g, (word) => ids[word]));
    const lines = linesIn(service, LogGroupNames);
    return { fields, lines, found: lines.filter(matches) };
  };

  test('each finds lines, and names only fields that such lines have', () => {
    const queries = resources('Logs::QueryDefinition');
    expect(queries.length).toBeGreaterThan(0);
    for (const query of queries) {
      const { fields, lines, found } = linesFor(query);
      expect(found.length, query.Name).toBeGreaterThan(0);
      const events = new Set(found.map(({ event }) => event));
      const alike = lines.filter(({ event }) => events.has(event));
      expect(
        fields.filter((field) => !alike.some((line) => field in line)),
        query.Name,
      ).toEqual([]);
    }
  });

  test('the one for dead letters agrees with the queue', async () => {
    const { found } = linesFor(resources('Logs::QueryDefinition').find(({ Name }) => Name.includes('Dead letters')));
    const deadLetters = await service.deadLetters();
    expect(found).toMatchObject(deadLetters.map(({ endpointId, reason }) => ({ endpoint_id: endpointId, reason })));
  });

  test("the one by application, and the chart, read each attempt's time since publishing, and add no metric", async () => {
    const { healthy, gone } = receivers;
    const query = resources('Logs::QueryDefinition').find(({ Name }) => Name.includes('by application'));
    expect(query.QueryString).toMatch(/pct\(since_publish_ms, 50\).+pct\(since_publish_ms, 99\).+ by app_id/);
    // A rate limit delays the one, and a retry the other.
    for (const [tenant, responseMs] of [
      [healthy, 250],
      [gone, 0],
    ]) {
      const { data } = await ok(service.api('GET', `${tenant.app}/msg`));
      const publishedAt = Date.parse(data[0].timestamp);
      const logged = linesFor(query).found.filter(({ app_id }) => app_id === tenant.appId);
      expect(logged.map((line) => line.since_publish_ms)).toEqual(
        tenant.requests.map(({ at }) => at + responseMs - publishedAt),
      );
      expect(logged.at(-1).since_publish_ms).toBeGreaterThan(responseMs);
    }

    const { widgets } = JSON.parse(resources('CloudWatch::Dashboard')[0].DashboardBody);
    const { view, query: charted } = widgets.find(({ properties }) => /publish to/.test(properties.title)).properties;
    const [, group, QueryString] = /^SOURCE '(.+?)' \| (.+) by bin\(5m\)$/s.exec(charted);
    const { fields, found } = linesFor({ QueryString, LogGroupNames: [group] });
    expect([view, new Set(fields), found.length]).toEqual(['timeSeries', new Set(['since_publish_ms']), 3]);
    expect(JSON.stringify(resources('Logs::MetricFilter'))).not.toContain('since_publish_ms');
  });

  test('the docs name exactly those that exist', () => {
    const titles = resources('Logs::QueryDefinition').map(({ Name }) => Name.split('/').at(-1));
    for (const title of titles) expect(doc('reference/monitoring')).toContain(`| ${title} |`);
    for (const [, title] of doc('runbook').matchAll(/query "(.+?)"/g)) expect(titles).toContain(title);
  });
});

describe('alarms', () => {
  test('each description points to its own section of the runbook, and each section has an alarm', () => {
    const sections = [.../\n## Alarms\n(.+?)\n## /s.exec(doc('runbook'))[1].matchAll(/^### (.+)$/gm)].map(
      ([, name]) => name,
    );
    expect(alarms().map(({ name }) => name)).toEqual(sections);
    for (const { name, AlarmDescription } of alarms()) {
      expect(AlarmDescription).toContain(`docs/runbook.md#${name.toLowerCase()} `);
      expect(doc('reference/monitoring')).toContain(`(../runbook.md#${name.toLowerCase()})`);
    }
  });

  test("tenants' endpoints and our own faults reach different people", async () => {
    const reaching = (address) => {
      const { TopicArn } = Object.values(written(service, 'SNS::Subscription')).find(
        ({ Endpoint }) => Endpoint === address,
      );
      return alarms()
        .filter(({ AlarmActions }) => AlarmActions.some(({ Ref }) => Ref === TopicArn.Ref))
        .map(({ name }) => name);
    };
    expect(reaching('support@example.com')).toEqual(['DeadLetters']);
    expect(['DeadLetters', ...reaching('on-call@example.com')]).toEqual(alarms().map(({ name }) => name));
    expect(new Set((await service.emails()).flatMap(({ destination }) => destination.to))).toEqual(
      new Set(['support@example.com']),
    );
  });

  test('each topic lets CloudWatch publish, and is not under a key that CloudWatch cannot use', () => {
    expect(resources('SNS::Topic')).toEqual([{}, {}]);
    const allowed = resources('SNS::TopicPolicy').map(({ PolicyDocument }) =>
      PolicyDocument.Statement.find(({ Effect }) => Effect === 'Allow'),
    );
    const statement = { Action: 'sns:Publish', Principal: { Service: 'cloudwatch.amazonaws.com' } };
    expect(allowed).toMatchObject([statement, statement]);
  });

  test('more than 5 dead letters in 10 minutes count, whether sent or moved by a redrive policy', () => {
    const { Metrics, ...rest } = alarm('DeadLetters');
    expect(rest).toMatchObject({ Threshold: 5, ComparisonOperator: 'GreaterThanThreshold', DatapointsToAlarm: 1 });
    expect(Metrics.flatMap(({ MetricStat }) => MetricStat ?? [])).toMatchObject([
      { Metric: { MetricName: 'NumberOfMessagesSent' }, Period: 600, Stat: 'Sum' },
      { Metric: { MetricName: 'ApproximateNumberOfMessagesVisible' }, Period: 600, Stat: 'Maximum' },
    ]);
  });

  test('one that fills gaps does not depend on the last period, whose data may be late', () => {
    const filling = alarms().filter(({ Metrics }) => Metrics?.[0].Expression?.includes('FILL'));
    expect(filling.length).toBeGreaterThan(0);
    for (const each of filling) expect(each.DatapointsToAlarm, each.name).toBeLessThan(each.EvaluationPeriods);
  });
});

test("an idle stack's standing charges leave room under $8 a month for the sweeper's invocations", () => {
  const dashboards = resources('CloudWatch::Dashboard').length;
  const watched = alarms().flatMap(({ Metrics }) => Metrics?.filter(({ MetricStat }) => MetricStat) ?? 1).length;
  const secrets = resources('SecretsManager::Secret').length;
  const polled = resources('Lambda::EventSourceMapping').filter(({ EventSourceArn }) =>
    EventSourceArn.includes(':sqs:'),
  ).length;
  expect(doc('reference/monitoring')).toContain(`| Dashboard | ${dashboards} |`);
  expect(doc('reference/monitoring')).toContain(`| Metrics in alarms | ${watched} |`);
  expect(doc('reference/monitoring')).toContain(`while idle | ${whileIdle.length} |`);
  expect(3 * dashboards + 0.1 * watched + 0.3 * whileIdle.length + 0.4 * secrets + 0.3 * polled).toBeLessThan(7.75);
});
