import { Stack, Validations } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Rule } from 'aws-cdk-lib/aws-events';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, test } from 'vitest';
import { WebhookSender } from '../../lib';
import { synthesize } from '../../lib/dev/synth';
import { NAMESPACE_BYTES } from '../../lib/infra/monitoring/essential';
import { propsFromContext, settingsFromProps } from '../../lib/infra/settings';
import { startCommandLine } from '../cli/harness';
import { emailProps, findingsIn, newApp, warningsOf } from './apps';
import { page } from './manual';
import { deploymentOf, written } from './templates';

const app = newApp();
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
const senderIn = (name, props) => new WebhookSender(new Stack(app, name), 'Sender', { ...emailProps, ...props });
const sourceIn = (sender, paths = { application: 'detail.customer' }) =>
  sender.addSource('Orders', {
    rule: new Rule(Stack.of(sender), 'Rule', { eventPattern: { source: ['a'] } }),
    ...paths,
  });

const essential = senderIn('Essential', { monitoring: 'essential' });
for (const alarm of Object.values(essential.alarms)) alarm.addOkAction(new SnsAction(essential.alarmTopic));
const long = `detail.${'a'.repeat(249)}`;
const longest = { application: long, eventType: long, eventId: long, channels: long, payload: long };
sourceIn(senderIn('Fed', { monitoring: 'essential' }), longest);

const asking = senderIn('Asking', { monitoring: 'essential' });
const source = sourceIn(asking);
const asked = [asking.metricGivenUp(), asking.metricGivenUp(), source.metricDropped(), source.metricDropped()];
const faults = asking.metricFaults();
asking.metricDeadLetters();
asking.metricStreamLag();

const assembly = app.synth();
const synthesized = (stackName) => ({ stackName, template: assembly.getStackByName(stackName).template });
const resolved = (name, type) =>
  deploymentOf(synthesized(name))
    .resources(`AWS::${type}`)
    .map(({ properties }) => properties);
const environments = (name) => resolved(name, 'Lambda::Function').map(({ Environment }) => Environment.Variables);

const { run, json, via, aws } = await startCommandLine({ monitoring: 'essential' });

test("the CDK's rules and cdk-nag find nothing", () => {
  expect([findingsIn(assembly.directory), warningsOf(app)]).toEqual([[], []]);
});

test.each(['Essential', 'Fed'])('the stack %s has no dashboard, no metric filter and no output for one', (name) => {
  expect(JSON.stringify(synthesized(name).template)).not.toMatch(/Dashboard|MetricFilter/);
});

test('the default is full, and a change keeps the id of all that stays, so it replaces nothing', () => {
  const [unset, full, less] = [undefined, 'full', 'essential'].map(
    (monitoring) => synthesize({ monitoring }).template.Resources,
  );
  expect(unset).toEqual(full);
  expect(Object.keys(full)).toEqual(expect.arrayContaining(Object.keys(less)));
});

test('the manual lists the alarms that it keeps, and counts their metrics', () => {
  const manual = page('reference/monitoring');
  const kept = [...manual.matchAll(/^\| \[(?!Source)(\w+)\].+\| (?!no \|)[^|]+ \|$/gm)].map(([, name]) => name);
  const alarms = written(synthesized('Essential'), 'CloudWatch::Alarm');
  expect(Object.keys(alarms)).toEqual(kept.map((name) => `SenderMonitoring${name}`));
  expect(Object.keys(essential.alarms)).toEqual(kept);
  const watched = Object.values(alarms).flatMap(({ Metrics }) => Metrics?.filter(({ MetricStat }) => MetricStat) ?? 1);
  expect(manual).toMatch(new RegExp(`^\\| Metrics in alarms \\|.+\\| ${watched.length} \\| [\\d.]+ \\|$`, 'm'));
});

describe("the construct's members", () => {
  test('a metric that a program asks for gets its filter once, and no other does', () => {
    const filtered = resolved('Asking', 'Logs::MetricFilter').flatMap(({ MetricTransformations }) =>
      MetricTransformations.map(({ MetricNamespace, MetricName }) => `${MetricNamespace} ${MetricName}`),
    );
    const wanted = new Set(asked.map(({ namespace, metricName }) => `${namespace} ${metricName}`));
    expect(filtered.sort()).toEqual([...wanted].sort());
  });

  test("metricFaults is the one that every function counts, a source's too", () => {
    expect(environments('Asking').map(({ FAULT_NAMESPACE }) => FAULT_NAMESPACE)).toEqual(
      Array(7).fill(faults.namespace),
    );
  });

  test.each([
    ['dashboard', () => essential.dashboard],
    ['alarms.MailFailing', () => essential.alarms.MailFailing],
    ['alarms.ManyApplicationsFailing', () => essential.alarms.ManyApplicationsFailing],
    ['outputs.DashboardName', () => essential.outputs.DashboardName],
    [
      'failingApplicationsThreshold',
      () => settingsFromProps({ monitoring: 'essential', failingApplicationsThreshold: 9 }),
    ],
  ])('%s says which setting it needs', (name, use) => {
    expect(use).toThrow(`${name} needs monitoring: 'full'`);
  });
});

test('the setting is read as people type it, and a wrong one is named', () => {
  expect(propsFromContext({ monitoring: ' Essential ' })).toEqual({ monitoring: 'essential' });
  for (const read of [propsFromContext, settingsFromProps]) {
    expect(() => read({ monitoring: 'basic' })).toThrow("monitoring must be one of full, essential, but is 'basic'");
  }
});

test("the longest namespace fits in each function's environment", () => {
  expect(`,"FAULT_NAMESPACE":"${'x'.repeat(255)}"`.length).toBeLessThanOrEqual(NAMESPACE_BYTES);
  const allowedNetworks = Array.from({ length: 75 }, (_, at) => `10.100.${100 + at}.0/24`);
  expect(() => settingsFromProps({ allowedNetworks })).not.toThrow();
  expect(() => settingsFromProps({ allowedNetworks, monitoring: 'essential' })).toThrow('allowedNetworks is too long');
  // On AWS a name can be longer than here: 255 characters for the table, 128 for the stack and 80 for each queue.
  const ingest = environments('Fed').find(({ SOURCE }) => SOURCE);
  expect(JSON.stringify(ingest).length + NAMESPACE_BYTES + 255 + 128 + 3 * 80).toBeLessThan(4096);
});

test('status shows its alarms and reports one that fires, and doctor passes', async () => {
  const { alarms, unseen, attention } = await json('status', { env: via.aws });
  expect([alarms.length, unseen, attention]).toEqual([Object.keys(essential.alarms).length, [], []]);
  expect(await run('doctor', { env: via.aws })).toMatchObject({ code: 0, out: expect.stringMatching(/OK +alarms/) });

  aws.firing = alarms.map(({ name }) => name).filter((name) => name.includes('Faults'));
  expect(await run('status', { env: via.aws })).toMatchObject({
    code: 3,
    out: expect.stringContaining(`Alarm ${aws.firing[0]}:`),
  });
});
