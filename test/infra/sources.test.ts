import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Aws, Duration, NestedStack, Stack, Validations } from 'aws-cdk-lib';
import { Table, TableEncryptionV2, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { Key } from 'aws-cdk-lib/aws-kms';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, test } from 'vitest';
import { WebhookSender } from '../../lib';
import { anchorsOf } from '../docs/markdown';
import { emailProps, findingsIn, newApp, warningsOf } from './apps';
import { blocksIn, section } from './manual';
import { deploymentOf, written } from './templates';

const env = { account: '000000000000', region: 'us-east-1' };
const arn = (service, name, { account, region } = env) => `arn:aws:${service}:${region}:${account}:${name}`;
const ruleIn = (scope, id = 'Rule', props = {}) =>
  new Rule(scope, id, { eventPattern: { source: ['shop'] }, ...props });
const ofRule = { application: 'detail.customerId' };
const ofMessage = { application: 'customerId', eventType: 'type' };
const ofItem = { ...ofMessage, eventId: 'id' };
const tableProps = {
  partitionKey: { name: 'id', type: 'S' },
  pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
};
const streamArn = (place = env) => arn('dynamodb', 'table/old/stream/2026-01-01T00:00:00.000', place);

const app = newApp();
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
const senderIn = (name, props = () => ({})) => {
  const stack = new Stack(app, name, { env });
  return { stack, sender: new WebhookSender(stack, 'Sender', { ...emailProps, ...props(stack) }) };
};
const ownQueue = (scope, props = {}) => {
  const queue = new Queue(scope, 'Own', { enforceSSL: true, ...props });
  Validations.of(queue).acknowledge({ id: 'AwsSolutions-SQS3', reason: "It is the user's own." });
  return queue;
};

senderIn('None');

const keyed = senderIn('Keyed', (stack) => ({
  kmsKey: new Key(stack, 'Key', { enableKeyRotation: true }),
  allowTransformations: true,
}));
keyed.sender.addSource('Orders', { rule: ruleIn(keyed.stack), ...ofRule });
keyed.sender.addSource('Refunds', {
  topic: new Topic(keyed.stack, 'Topic', { enforceSSL: true, fifo: true }),
  filterPolicy: { type: SubscriptionFilter.stringFilter({ allowlist: ['refund'] }) },
  ...ofMessage,
});
const encryptionMasterKey = new Key(keyed.stack, 'OwnKey', { enableKeyRotation: true });
keyed.sender.addSource('Payouts', { queue: ownQueue(keyed.stack, { encryptionMasterKey, fifo: true }), ...ofMessage });
keyed.sender.addSource('Outbox', {
  table: new Table(keyed.stack, 'Table', { ...tableProps, stream: 'NEW_IMAGE' }),
  ...ofItem,
});

const before = new Stack(app, 'Before', { env });
const kmsKey = new Key(before, 'Key', { enableKeyRotation: true });
const apart = senderIn('Apart', () => ({ kmsKey }));
const eventBus = new EventBus(before, 'Bus');
apart.sender.addSource('Rule', { rule: ruleIn(new Stack(app, 'After', { env }), 'Rule', { eventBus }), ...ofRule });
apart.sender.addSource('Topic', {
  topic: new Topic(before, 'Topic', { enforceSSL: true, masterKey: kmsKey }),
  ...ofMessage,
});
apart.sender.addSource('Queue', { queue: ownQueue(before, { encryptionMasterKey: kmsKey }), ...ofMessage });
const foreign = arn('sns', 'events', { ...env, account: '111111111111' });
apart.sender.addSource('Foreign', { topic: Topic.fromTopicArn(apart.stack, 'Foreign', foreign), ...ofMessage });
apart.sender.addSource('Imported', {
  queue: Queue.fromQueueArn(apart.stack, 'Imported', arn('sqs', 'in')),
  ...ofMessage,
});

const tables = senderIn('Tables', () => ({ monitoring: 'essential' }));
const encryption = TableEncryptionV2.customerManagedKey(kmsKey);
const TABLES = {
  One: new Table(before, 'One', { ...tableProps, stream: 'NEW_IMAGE', encryptionKey: kmsKey }),
  Two: new TableV2(before, 'Two', { ...tableProps, dynamoStream: 'NEW_AND_OLD_IMAGES', encryption }),
  Old: TableV2.fromTableAttributes(tables.stack, 'Old', {
    tableName: 'old',
    tableStreamArn: streamArn(),
    encryptionKey: kmsKey,
  }),
};
for (const [id, table] of Object.entries(TABLES)) tables.sender.addSource(id, { table, ...ofItem });

const allowedNetworks = Array.from({ length: 75 }, (_, at) => `10.100.${100 + at}.0/24`);
const many = senderIn('Many', () => ({ allowedNetworks }));
const long = `detail.${'a'.repeat(249)}`;
for (let at = 0; at < 25; at++) {
  const paths = { application: long, eventType: long, eventId: long, channels: long, payload: long };
  many.sender.addSource(`S${at}`.padEnd(64, 'x'), { rule: ruleIn(many.stack, `Rule${at}`), ...paths });
}

const assembly = app.synth();
const synthesized = (stackName) => ({ stackName, template: assembly.getStackByName(stackName).template });
const resolved = (stackName, type) => deploymentOf(synthesized(stackName)).resources(`AWS::${type}`);
const allowsOf = ({ Statement }) => Statement.filter(({ Principal }) => Principal.Service);

test("the CDK's rules and cdk-nag find nothing, with rules, topics, queues and keys in any stack", () => {
  expect(findingsIn(assembly.directory)).toEqual([]);
  expect(warningsOf(app)).toEqual([]);
});

test.each(['None', 'Keyed'])('in %s, Lambda allows a loop on just the functions that are wired into one', (name) => {
  const functions = resolved(name, 'Lambda::Function');
  const statementsOf = (fn) =>
    resolved(name, 'IAM::Policy')
      .filter(({ properties }) => properties.Roles.some((role) => fn.properties.Role.endsWith(`/${role}`)))
      .flatMap(({ properties }) => properties.PolicyDocument.Statement);
  // Lambda follows a chain through queues, topics and direct calls, and not through the table.
  const targetsOf = (fn) =>
    statementsOf(fn)
      .filter(({ Action }) => /sqs:SendMessage|sns:Publish|lambda:InvokeFunction/.test(String(Action)))
      .flatMap(({ Resource }) => Resource);
  const inletsOf = (fn) => [
    fn.arn,
    ...resolved(name, 'Lambda::EventSourceMapping')
      .filter(({ properties }) => properties.FunctionName === fn.name)
      .map(({ properties }) => properties.EventSourceArn),
  ];
  const next = new Map(
    functions.map((fn) => {
      const targets = targetsOf(fn);
      return [fn.name, functions.filter((other) => inletsOf(other).some((inlet) => targets.includes(inlet)))];
    }),
  );
  function loops(fn) {
    const reached = new Set(next.get(fn.name));
    for (const one of reached) for (const further of next.get(one.name)) reached.add(further);
    return reached.has(fn);
  }
  const ids = (some) => some.map(({ logicalId }) => logicalId);
  expect(ids(functions.filter(loops))).toContainEqual(expect.stringContaining('Deliver'));
  expect(ids(functions.filter(({ properties }) => properties.RecursiveLoop === 'Allow'))).toEqual(
    ids(functions.filter(loops)),
  );
});

test('a stack with no source has nothing for sources, and a source changes none of its roles or functions', () => {
  const { template } = synthesized('None');
  expect(JSON.stringify(template)).not.toMatch(/ingest|SOURCE_|SenderSources|source_event/i);
  const plain = senderTemplate(() => {});
  const fed = senderTemplate((sender, stack) => sender.addSource('Orders', { rule: ruleIn(stack), ...ofRule }));
  const changed = Object.keys(plain).filter((id) => JSON.stringify(plain[id]) !== JSON.stringify(fed[id]));
  expect(changed.map((id) => plain[id].Type).sort()).toEqual([
    'AWS::CloudWatch::Dashboard',
    'AWS::Logs::QueryDefinition',
  ]);

  for (const name of ['api', 'dispatch', 'deliver', 'sweep', 'tasks', 'notify']) {
    const { files } = JSON.parse(
      readFileSync(join(__dirname, `../../dist/lambdas/${name}/index.js.frames.json`), 'utf8'),
    );
    expect(files.filter((file) => /^lambdas\/.*(ingest|source)/.test(file))).toEqual([]);
  }
});

describe('the source of a table', () => {
  test('only one with a filter loads the matcher', () => {
    const { files } = JSON.parse(
      readFileSync(join(__dirname, '../../dist/lambdas/ingest/index.js.frames.json'), 'utf8'),
    );
    expect(files).toContain('lambdas/ingest/stream.ts');
    expect(files.filter((file) => file.includes('domain/filter/match'))).toEqual([]);
  });

  test.each(Object.keys(TABLES))('%s may read its stream and use its key, and Lambda discards no record', (id) => {
    const ofSource = (type) =>
      Object.entries(written(synthesized('Tables'), type))
        .filter(([key]) => key.includes(`Sources${id}`))
        .map(([, one]) => one);
    const mapping = ofSource('Lambda::EventSourceMapping').find(({ StartingPosition }) => StartingPosition);
    const [{ PolicyDocument }] = ofSource('IAM::Policy');
    const allowed = (action) =>
      PolicyDocument.Statement.filter(({ Action }) => [Action].flat().includes(action)).flatMap(
        ({ Resource }) => Resource,
      );
    expect(allowed('dynamodb:GetRecords')).toEqual([mapping.EventSourceArn]);
    expect(JSON.stringify(allowed('kms:Decrypt'))).toContain('Before:');
    expect(allowed('s3:ListBucket')).toEqual([mapping.DestinationConfig.OnFailure.Destination]);
    expect(mapping).toMatchObject({
      StartingPosition: 'TRIM_HORIZON',
      FilterCriteria: { Filters: [{ Pattern: '{"eventName":["INSERT"]}' }] },
      MetricsConfig: { Metrics: ['EventCount'] },
    });
    expect(mapping).not.toHaveProperty('MaximumRetryAttempts');
  });

  test.each([
    ['SourceLate', { own: 0, lag: 19 * 60_000 }, false],
    ['SourceLate', { own: 0, lag: 21 * 60_000 }, true],
    ['SourceLate', { own: 21 * 60, lag: 0 }, true],
    ['SourceStreamUnread', { polls: 600 }, false],
    ['SourceStreamUnread', { polls: 600, runs: 1, throttles: 9 }, false],
    ['SourceStreamUnread', { polls: 600, throttles: 9 }, true],
    ['SourceStreamUnread', {}, true],
  ])('%s with %o: %s', (name, values, fires) => {
    const alarm = resolved('Keyed', 'CloudWatch::Alarm').find(({ logicalId }) => logicalId.includes(`Outbox${name}`));
    const {
      Metrics: [{ Expression }, ...inputs],
      Threshold,
      EvaluationPeriods,
    } = alarm.properties;
    const scope = {
      FILL: (value, filler) => value ?? filler,
      IF: (condition, yes, no) => (condition ? yes : no),
      MAX: (all) => Math.max(...all),
      ...Object.fromEntries(inputs.map(({ Id }) => [Id, values[Id]])),
    };
    expect(new Function(...Object.keys(scope), `return ${Expression}`)(...Object.values(scope)) > Threshold).toBe(
      fires,
    );
    expect(EvaluationPeriods * inputs[0].MetricStat.Period).toBeLessThanOrEqual(30 * 60);
  });

  test('no other source reads a stream, sends to its own queue, lists the bucket or has the third alarm', () => {
    const own = Object.entries(synthesized('Apart').template.Resources).filter(([id]) => id.includes('Sources'));
    expect(JSON.stringify(own)).not.toMatch(/GetRecords|ListStreams|ListBucket|RecursiveLoop|SourceStreamUnread/);
  });
});

function senderTemplate(change) {
  const one = newApp({ builtinCloudFormationValidation: false });
  const stack = new Stack(one, 'Stack', { env });
  change(new WebhookSender(stack, 'Sender', emailProps), stack);
  return one.synth().getStackByName('Stack').template.Resources;
}

describe('with a customer key', () => {
  const queueOf = (name) => resolved('Keyed', 'SQS::Queue').find(({ logicalId }) => logicalId.includes(name));
  const policyOf = (name) =>
    resolved('Keyed', 'SQS::QueuePolicy').find(({ logicalId }) => logicalId.includes(name)).properties.PolicyDocument;

  test("a rule's target has a DLQ and no input transformer, and only this account's rules may send to either queue", () => {
    const rule = resolved('Keyed', 'Events::Rule').find(({ properties }) => properties.EventPattern);
    expect(rule.properties.Targets).toEqual([
      { Id: 'Target0', Arn: queueOf('OrdersEvents').arn, DeadLetterConfig: { Arn: queueOf('OrdersDeadLetter').arn } },
    ]);
    for (const name of ['OrdersEvents', 'OrdersDeadLetter']) {
      expect(allowsOf(policyOf(name))).toMatchObject([
        {
          Principal: { Service: 'events.amazonaws.com' },
          Condition: { ArnLike: { 'aws:SourceArn': arn('events', 'rule/*') } },
        },
      ]);
    }
  });

  test('a FIFO topic gets FIFO queues, and is subscribed only once both may be written', () => {
    const { Resources } = synthesized('Keyed').template;
    const { logicalId, properties } = resolved('Keyed', 'SNS::Subscription').find(
      (one) => one.properties.Protocol === 'sqs',
    );
    expect(properties).toMatchObject({
      Endpoint: queueOf('RefundsEvents').arn,
      RedrivePolicy: { deadLetterTargetArn: queueOf('RefundsDeadLetter').arn },
      FilterPolicy: { type: ['refund'] },
    });
    for (const name of ['RefundsEvents', 'RefundsDeadLetter']) {
      expect(queueOf(name).properties.FifoQueue).toBe(true);
      expect(allowsOf(policyOf(name)).map(({ Condition }) => Object.values(Condition))).toEqual([
        [{ 'aws:SourceArn': properties.TopicArn }],
      ]);
      expect(Resources[logicalId].DependsOn).toContainEqual(expect.stringContaining(`${name}Policy`));
    }
  });

  test("the key lets EventBridge and SNS encrypt, for the rule's or the topic's account alone", () => {
    const accounts = (stackName, service) =>
      allowsOf(written(synthesized(stackName), 'KMS::Key').Key.KeyPolicy)
        .filter(({ Principal, Action }) => [Principal.Service].flat().includes(service) && Action.length === 2)
        .map(({ Condition }) => Condition.StringEquals['aws:SourceAccount']);
    expect(accounts('Keyed', 'events.amazonaws.com')).toEqual([env.account]);
    expect(accounts('Keyed', 'sns.amazonaws.com')).toEqual([env.account]);
    expect(accounts('Before', 'sns.amazonaws.com')).toEqual([env.account, '111111111111']);
  });

  test("the function may decrypt a user's queue that has a key of its own", () => {
    const { arn } = resolved('Keyed', 'KMS::Key').find(({ logicalId }) => logicalId.startsWith('OwnKey'));
    const policy = resolved('Keyed', 'IAM::Policy').find(({ logicalId }) => logicalId.includes('PayoutsIngest'));
    expect(policy.properties.PolicyDocument.Statement).toContainEqual({
      Effect: 'Allow',
      Action: 'kms:Decrypt',
      Resource: arn,
    });
  });

  test('an imported key gets a warning', () => {
    const stack = new Stack(newApp(), 'Stack', { env });
    const sender = new WebhookSender(stack, 'Sender', { kmsKey: Key.fromKeyArn(stack, 'Key', arn('kms', 'key/one')) });
    const source = sender.addSource('Orders', { rule: ruleIn(stack), ...ofRule });
    expect(warningsOf(source)).toMatchObject([{ data: expect.stringContaining('allows events.amazonaws.com') }]);
  });
});

describe('a feed is pointed at its queues only once their policies exist', () => {
  const one = newApp({ builtinCloudFormationValidation: false });
  const stack = new Stack(one, 'Stack', { env });
  const sender = new WebhookSender(stack, 'Sender', emailProps);
  const onBus = (id, eventBus) => ({ rule: ruleIn(stack, id, { eventBus }), ...ofRule });
  sender.addSource('Plain', onBus('PlainRule', undefined));
  sender.addSource('Own', onBus('OwnRule', new EventBus(stack, 'Bus', { eventBusName: 'shop' })));
  sender.addSource('Named', onBus('NamedRule', EventBus.fromEventBusName(stack, 'Central', 'central')));
  sender.addSource('Usual', onBus('UsualRule', EventBus.fromEventBusName(stack, 'Usual', 'default')));
  sender.addSource('Unknown', onBus('UnknownRule', EventBus.fromEventBusName(stack, 'Later', Aws.STACK_NAME)));
  sender.addSource('Nested', { rule: ruleIn(new NestedStack(stack, 'Inner')), ...ofRule });
  sender.addSource('Topic', { topic: new Topic(stack, 'Topic'), ...ofMessage });
  const { template } = one.synth().getStackByName('Stack');
  const { Resources } = template;
  const idsOf = (pattern) => Object.keys(Resources).filter((id) => pattern.test(id));
  const needs = (id) => Object.keys(Resources).filter((other) => JSON.stringify(Resources[id]).includes(`"${other}"`));

  test.each([
    ['Plain', /^PlainRule/],
    ['Own', /^OwnRule/],
    ['Nested', /^InnerNestedStack/],
    ['Topic', /SourcesTopicSubscription/],
  ])('%s', (name, feed) => {
    const policies = idsOf(new RegExp(`Sources${name}(Events|DeadLetter)Policy`));
    const [id] = idsOf(feed);
    expect(policies).toHaveLength(2);
    expect(Resources[id].DependsOn).toEqual(expect.arrayContaining(policies));
    expect(policies.flatMap(needs)).not.toContain(id);
  });

  test.each([
    ['Plain', 'rule/*'],
    ['Own', 'rule/shop/*'],
    ['Named', 'rule/central/*'],
    ['Usual', 'rule/*'],
    ['Unknown', 'rule/*'],
  ])('the policies of %s accept %s', (name, rules) => {
    const deployment = deploymentOf({ stackName: 'Stack', template });
    const accepted = idsOf(new RegExp(`Sources${name}(Events|DeadLetter)Policy`))
      .flatMap((id) => allowsOf(Resources[id].Properties.PolicyDocument))
      .map(({ Condition }) => deployment.resolve(Condition).ArnLike['aws:SourceArn']);
    expect(accepted).toEqual(Array(2).fill(arn('events', rules)));
  });
});

test("the manual's steps rename a source whose rule is in another stack, where one deploy cannot", () => {
  function stacksWith(...names) {
    const one = newApp({ builtinCloudFormationValidation: false });
    const sender = new WebhookSender(new Stack(one, 'SENDER-STACK', { env }), 'Sender', emailProps);
    const rule = ruleIn(new Stack(one, 'RULE-STACK', { env }));
    for (const name of names) sender.addSource(name, { rule, ...ofRule });
    return Object.fromEntries(one.synth().stacks.map(({ stackName, template }) => [stackName, template]));
  }
  /** Imports that no stack exports. CloudFormation refuses an update that would leave one. */
  function broken(stacks) {
    const text = JSON.stringify(stacks);
    const imports = [...text.matchAll(/"Fn::ImportValue":("[^"]+")/g)].map(([, name]) => name);
    return imports.filter((name) => !text.includes(`"Export":{"Name":${name}}`));
  }
  const [old, both, renamed] = [stacksWith('Old'), stacksWith('Old', 'New'), stacksWith('New')];
  for (const name of Object.keys(old)) expect(broken({ ...old, [name]: renamed[name] })).toHaveLength(2);

  const commands = blocksIn(section('reference/sources', 'Renaming or removing a source'), 'sh').join('\n');
  const removal = [...commands.matchAll(/cdk deploy --exclusively (\w+)/g)].map(([, name]) => name.replace('_', '-'));
  const steps = [['SENDER-STACK', both], ['RULE-STACK', both], ...removal.map((name) => [name, renamed])];
  const deployed = { ...old };
  for (const [name, stacks] of steps) expect(broken(Object.assign(deployed, { [name]: stacks[name] }))).toEqual([]);
  expect(deployed).toEqual(renamed);
});

test('both queues outlive their source, and the console can redrive the DLQ', () => {
  const queues = Object.entries(synthesized('Keyed').template.Resources).filter(
    ([id, { Type }]) => Type === 'AWS::SQS::Queue' && id.startsWith('SenderSources'),
  );
  expect(queues.map(([, { DeletionPolicy }]) => DeletionPolicy)).toEqual(Array(8).fill('RetainExceptOnCreate'));
  const redriven = queues.flatMap(
    ([, { Properties }]) => Properties.RedrivePolicy?.deadLetterTargetArn['Fn::GetAtt'][0] ?? [],
  );
  expect(redriven).toEqual(queues.map(([id]) => id).filter((id) => id.includes('DeadLetter')));
});

test("each source's alarms watch its queues, go to the alarm topic, and have a section in the runbook", () => {
  const alarms = Object.entries(written(synthesized('Keyed'), 'CloudWatch::Alarm')).filter(([id]) =>
    id.includes('Payouts'),
  );
  const [deadLetters, late] = alarms.map(([, properties]) => deploymentOf(synthesized('Keyed')).resolve(properties));
  const queuesOf = ({ Metrics }) => Metrics.flatMap(({ MetricStat }) => MetricStat?.Metric.Dimensions[0].Value ?? []);
  expect(deadLetters).toMatchObject({ Threshold: 0, ComparisonOperator: 'GreaterThanThreshold' });
  expect(queuesOf(deadLetters)).toEqual([expect.stringContaining('PayoutsDeadLetter')]);
  expect(queuesOf(late)).toEqual([expect.stringContaining('PayoutsEvents'), expect.stringMatching(/^Own/)]);
  const anchors = anchorsOf(readFileSync(join(__dirname, '../../docs/runbook.md'), 'utf8'));
  for (const { AlarmDescription, AlarmActions } of [deadLetters, late]) {
    expect(anchors).toContain(/runbook\.md#(\w+)/.exec(AlarmDescription)[1]);
    expect(AlarmActions).toEqual([expect.stringContaining('SenderMonitoringTopic')]);
  }
});

test("25 sources with the longest ids and paths fit in a stack, and in Lambda's 4 KB of environment", () => {
  const functions = resolved('Many', 'Lambda::Function').filter(
    ({ properties }) => properties.Environment.Variables.SOURCE,
  );
  expect(functions).toHaveLength(25);
  // On AWS a name can be longer than here: 255 characters for the table, 128 for the stack and 80 for each queue.
  const namesBytes = 255 + 128 + 3 * 80;
  for (const { properties } of functions) {
    expect(JSON.stringify(properties.Environment.Variables).length + namesBytes).toBeLessThan(4096);
  }
  for (const name of ['Orders', 'Refunds', 'Payouts', 'Outbox']) {
    const own = Object.keys(synthesized('Keyed').template.Resources).filter((id) => id.includes(`Sources${name}`));
    expect(own.length).toBeGreaterThan(5);
    expect(own.length).toBeLessThanOrEqual(12);
  }
});

describe('a bad source fails synth, and says how to fix it', () => {
  const stack = new Stack(newApp(), 'Stack', { env });
  const sender = new WebhookSender(stack, 'Sender');
  const rule = ruleIn(stack);
  const queue = new Queue(stack, 'Queue');
  const west = { ...env, region: 'eu-west-1' };
  const taken = new Queue(stack, 'Taken');
  sender.addSource('First', { queue: taken, ...ofMessage });
  const table = new Table(stack, 'Table', { ...tableProps, stream: 'NEW_IMAGE' });
  for (const id of ['Reader1', 'Reader2']) sender.addSource(id, { table, ...ofItem });

  test.each([
    [/exactly one of rule, topic, queue and table/, ofRule],
    [/exactly one of rule, topic, queue and table/, { rule, queue, ...ofRule }],
    [/application is required/, { rule }],
    [/eventType is required/, { queue, application: 'id' }],
    [/no prop eventID\. The props are/, { rule, ...ofRule, eventID: 'id' }],
    [/Did you mean detail\.customerId\?/, { rule, application: 'customerId' }],
    [/Did you mean detail-type\?/, { rule, ...ofRule, eventType: 'detailType' }],
    [/has no attributes/, { rule, application: '$attributes.id' }],
    [/eventId must be a path such as/, { rule, ...ofRule, eventId: 'detail..id' }],
    [/eventId must be a path such as/, { queue, ...ofMessage, eventId: '$' }],
    [/application must be known at synth/, { rule, application: queue.queueName }],
    [/eventType\.value must be made of/, { rule, ...ofRule, eventType: { value: 'bezahlt ü' } }],
    [/must be dead-letter or drop/, { rule, ...ofRule, onUnknownApplication: 'ignore' }],
    [/rawMessageDelivery is only for a topic/, { rule, ...ofRule, rawMessageDelivery: true }],
    [/not a name or an ARN/, { queue: arn('sqs', 'in'), ...ofMessage }],
    [/make a new Rule/, { rule: Rule.fromEventRuleArn(stack, 'Old', arn('events', 'rule/old')), ...ofRule }],
    [/sender's region/, { topic: Topic.fromTopicArn(stack, 'West', arn('sns', 'far', west)), ...ofMessage }],
    [
      /Duration\.seconds\(180\)/,
      { queue: new Queue(stack, 'Short', { visibilityTimeout: Duration.seconds(29) }), ...ofMessage },
    ],
    [/tags must be a path such as/, { rule, ...ofRule, tags: ['vip'] }],
    [/eventId is required for a table/, { table, ...ofMessage }],
    [/has none\. Set its stream to/, { table: new Table(stack, 'Bare', tableProps), ...ofItem }],
    [/has none\. Set its dynamoStream to/, { table: new TableV2(stack, 'BareV2', tableProps), ...ofItem }],
    [/has KEYS_ONLY/, { table: new TableV2(stack, 'Keys', { ...tableProps, dynamoStream: 'KEYS_ONLY' }), ...ofItem }],
    [/has OLD_IMAGE/, { table: new Table(stack, 'Olds', { ...tableProps, stream: 'OLD_IMAGE' }), ...ofItem }],
    [/imported without its stream/, { table: Table.fromTableName(stack, 'Named', 'old'), ...ofItem }],
    [
      /table must be in the sender's region/,
      {
        table: Table.fromTableAttributes(stack, 'Far', { tableName: 'old', tableStreamArn: streamArn(west) }),
        ...ofItem,
      },
    ],
    [/a path starts at the item/, { table, ...ofItem, eventType: '$attributes.type' }],
    [/filter is only for a table/, { rule, ...ofRule, filter: { a: [1] } }],
    [/filter is no event pattern: kind/, { table, ...ofItem, filter: { kind: 'event' } }],
    [/with no S or N/, { table, ...ofItem, filter: { kind: { S: ['event'] } } }],
    [/as plain JSON/, { table, ...ofItem, filter: { dynamodb: { NewImage: { kind: ['event'] } } } }],
    [/filter must be known at synth/, { table, ...ofItem, filter: { kind: [queue.queueName] } }],
    [/bytes too long/, { table, ...ofItem, filter: { kind: ['x'.repeat(1500)] } }],
    [/third reader/, { table, ...ofItem }],
    [/First and Orders have the same queue/, { queue: taken, ...ofMessage }],
  ])('%s', (message, props) => {
    expect(() => sender.addSource('Orders', props)).toThrow(message);
  });

  test('its id goes into a command, so it is a plain word', () => {
    expect(() => sender.addSource('My orders', { rule, ...ofRule })).toThrow(/Source 'My orders': its id must be/);
  });
});
