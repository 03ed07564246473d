import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../lambdas/domain/limits';
import { DEV_DEFAULTS } from '../../lib/dev/defaults';
import { SETTINGS_BYTES } from '../../lib/infra/setting-rules';
import { synthesizeOnce } from '../support/synth-cache';
import { deploymentOf, written } from './templates';

const stack = await synthesizeOnce(DEV_DEFAULTS);
const deployment = deploymentOf(stack);
const resources = (type) => deployment.resources(`AWS::${type}`);
const propertiesOf = (type) => resources(type).map(({ properties }) => properties);
const mappings = propertiesOf('Lambda::EventSourceMapping');
const queueMappings = mappings.filter(({ EventSourceArn }) => EventSourceArn.includes(':sqs:'));
const functionNamed = (wanted) => resources('Lambda::Function').find(({ name }) => name === wanted).properties;

// A change to anything in this block loses users' data in their next deploy.
describe('stateful resources', () => {
  test('keep their logical ids, and those with lasting data outlive the stack but not a failed first deploy', () => {
    const stateful = Object.entries(stack.template.Resources)
      .filter(([, { Type }]) => /::(Table|Bucket|Secret|Queue|LogGroup|Api|Topic)$/.test(Type))
      .map(([id, { DeletionPolicy = 'Delete', UpdateReplacePolicy = 'Delete' }]) => [
        id,
        `${DeletionPolicy} ${UpdateReplacePolicy}`,
      ]);
    const [kept, removed] = ['RetainExceptOnCreate Retain', 'Delete Delete'];
    expect(Object.fromEntries(stateful)).toEqual({
      SenderStorageTable7222DAB5: kept,
      SenderStoragePayloadsB80F8772: kept,
      SenderStorageAdminKeyEE4EDB86: kept,
      SenderStorageEncryptionKey858B6D2F: kept,
      SenderQueuesDeadLetter122149AE: kept,
      SenderQueuesFault5939CC5E: removed,
      SenderQueuesDeliveryC1DF7B56: removed,
      SenderQueuesRetry4DAA681E: removed,
      SenderQueuesNoticeDFCF52C7: removed,
      SenderQueuesTask8A562AF2: removed,
      SenderQueuesDispatch4E4EF93D: removed,
      SenderApiLogsFE791B3A: kept,
      SenderDispatchLogsFCAEC12B: kept,
      SenderDeliverLogs1C814506: kept,
      SenderSweepLogs60752AB7: kept,
      SenderTasksLogs6556FED4: kept,
      SenderNotifyLogsAC23D6C3: kept,
      SenderGatewayHttpApi95D4449D: removed,
      SenderMonitoringTopic3C12625E: removed,
    });
  });

  test('the table keeps its keys, indexes and stream', () => {
    const [table] = propertiesOf('DynamoDB::Table');
    const keys = ({ KeySchema }) => KeySchema.map(({ AttributeName }) => AttributeName).join(' ');
    expect(keys(table)).toBe('pk sk');
    expect(new Set(table.AttributeDefinitions.map(({ AttributeType }) => AttributeType))).toEqual(new Set(['S']));
    // One deploy can add or remove one index, and can change none.
    expect(table.GlobalSecondaryIndexes.map((index) => [index.IndexName, keys(index), index.Projection])).toEqual([
      ['list', 'lp ls', { ProjectionType: 'INCLUDE', NonKeyAttributes: ['s'] }],
      ['due', 'dp ds', { ProjectionType: 'KEYS_ONLY' }],
      ['waiting', 'wp ws', { ProjectionType: 'KEYS_ONLY' }],
    ]);
    expect(table.LocalSecondaryIndexes).toBeUndefined();
    expect(table).toMatchObject({
      BillingMode: 'PAY_PER_REQUEST',
      StreamSpecification: { StreamViewType: 'NEW_AND_OLD_IMAGES' },
      TimeToLiveSpecification: { AttributeName: 'x', Enabled: true },
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    });
  });

  test('the secrets keep the settings whose change would generate new values', () => {
    expect(propertiesOf('SecretsManager::Secret').map(({ GenerateSecretString }) => GenerateSecretString)).toEqual([
      { ExcludePunctuation: true, PasswordLength: 48 },
      { ExcludePunctuation: true, PasswordLength: 64, GenerateStringKey: '1', SecretStringTemplate: '{"current":"1"}' },
    ]);
  });

  test('the queues stay standard, not FIFO, so that message groups give fair queuing', () => {
    expect(propertiesOf('SQS::Queue').filter(({ FifoQueue }) => FifoQueue !== undefined)).toEqual([]);
  });
});

describe('two copies fit in one account', () => {
  test('no resource has a name of our choosing, but for those that are unique within their owner or hold the stack name', () => {
    const references =
      /^AWS::(Lambda::(EventSourceMapping|Permission|EventInvokeConfig) FunctionName|Logs::MetricFilter LogGroupName|CloudWatch::Alarm MetricName)$/;
    const named = Object.values(stack.template.Resources)
      .flatMap(({ Type, Properties = {} }) => Object.keys(Properties).map((key) => `${Type} ${key}`))
      .filter((property) => property.endsWith('Name') && !references.test(property));
    expect(new Set(named)).toEqual(
      new Set([
        'AWS::IAM::Policy PolicyName',
        'AWS::ApiGatewayV2::Stage StageName',
        'AWS::ApiGatewayV2::Api Name',
        'AWS::Logs::QueryDefinition Name',
      ]),
    );
    const names = [
      ...[...propertiesOf('ApiGatewayV2::Api'), ...propertiesOf('Logs::QueryDefinition')].map(({ Name }) => Name),
      ...propertiesOf('Logs::MetricFilter').map(
        ({ MetricTransformations }) => MetricTransformations[0].MetricNamespace,
      ),
    ];
    expect(names.filter((name) => !name.includes(stack.stackName))).toEqual([]);
  });

  test('nothing is exported', () => {
    expect(Object.values(stack.template.Outputs).filter(({ Export }) => Export)).toEqual([]);
  });
});

describe("AWS's limits", () => {
  test('every queue takes a full batch of 1 MiB, keeps it 14 days and is encrypted', () => {
    for (const queue of propertiesOf('SQS::Queue')) {
      expect(queue).toMatchObject({
        MaximumMessageSize: 2 ** 20,
        MessageRetentionPeriod: 14 * 86_400,
        SqsManagedSseEnabled: true,
      });
    }
  });

  test('a work queue has a visibility timeout of 6 function timeouts, and leaves giving up to its worker', () => {
    expect(queueMappings).toHaveLength(5);
    for (const { EventSourceArn, FunctionName } of queueMappings) {
      const queue = resources('SQS::Queue').find(({ arn }) => arn === EventSourceArn).properties;
      expect(queue.VisibilityTimeout).toBeGreaterThanOrEqual(6 * functionNamed(FunctionName).Timeout);
      expect(queue.RedrivePolicy.maxReceiveCount).toBe(1000);
    }
  });

  test("the queues that nothing consumes are some queue's dead-letter queue, without which SQS refuses a redrive", () => {
    const unconsumed = resources('SQS::Queue').filter(
      ({ arn }) => !mappings.some((each) => each.EventSourceArn === arn),
    );
    const targets = propertiesOf('SQS::Queue').flatMap(({ RedrivePolicy }) => RedrivePolicy?.deadLetterTargetArn ?? []);
    expect(new Set(targets)).toEqual(new Set(unconsumed.map(({ arn }) => arn)));
  });

  test('every mapping reports partial failures and has no batching window; those of queues have a maximum concurrency', () => {
    for (const mapping of mappings) {
      expect(mapping.FunctionResponseTypes).toEqual(['ReportBatchItemFailures']);
      expect(mapping.MaximumBatchingWindowInSeconds).toBeUndefined();
    }
    for (const { BatchSize } of queueMappings) expect(BatchSize).toBeLessThanOrEqual(10);
    // docs/cost.md gives this sum.
    expect(queueMappings.reduce((sum, { ScalingConfig }) => sum + ScalingConfig.MaximumConcurrency, 0)).toBe(442);
  });

  test('a low maxConcurrency caps every queue', async () => {
    const small = await synthesizeOnce({ ...DEV_DEFAULTS, maxConcurrency: 2 });
    const caps = Object.values(written(small, 'Lambda::EventSourceMapping')).flatMap(
      ({ ScalingConfig }) => ScalingConfig?.MaximumConcurrency ?? [],
    );
    expect(caps).toEqual(queueMappings.map(() => 2));
  });

  test('no function needs more than the 512 MB that a new account may be limited to', () => {
    for (const { MemorySize } of propertiesOf('Lambda::Function')) expect(MemorySize).toBeLessThanOrEqual(512);
  });

  test('deliver has enough threads that a few slow DNS names block no other look-up', () => {
    const { SenderDeliverFunction } = written(stack, 'Lambda::Function');
    expect(SenderDeliverFunction.Environment.Variables.UV_THREADPOOL_SIZE).toBe('64');
  });

  test('the stream is read from its start, skips no record, and has a filter with no numeric operator', () => {
    const stream = mappings.find((mapping) => !queueMappings.includes(mapping));
    expect(stream.StartingPosition).toBe('TRIM_HORIZON');
    expect([stream.MaximumRetryAttempts, stream.MaximumRecordAgeInSeconds]).toEqual([undefined, undefined]);
    expect(stream.FilterCriteria.Filters.map(({ Pattern }) => JSON.parse(Pattern))).toEqual([
      { dynamodb: { NewImage: { ob: { N: [{ exists: true }] } } } },
    ]);
  });

  test('a function waits for its policy, which Lambda checks when a mapping is made', () => {
    for (const { logicalId } of resources('Lambda::Function')) {
      expect(stack.template.Resources[logicalId].DependsOn).toContainEqual(
        expect.stringContaining('RoleDefaultPolicy'),
      );
    }
  });

  test('functions run on Node 24 and arm64, reserve no concurrency, and keep logs a month', () => {
    for (const fn of propertiesOf('Lambda::Function')) {
      expect(fn).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
      expect(fn.ReservedConcurrentExecutions).toBeUndefined();
      // A line with no level counts as INFO, and a higher threshold would drop nearly all of ours.
      expect(fn.LoggingConfig.ApplicationLogLevel ?? 'INFO').toBe('INFO');
      const logs = resources('Logs::LogGroup').find(({ name }) => name === fn.LoggingConfig.LogGroup);
      expect(logs.properties.RetentionInDays).toBe(30);
    }
  });

  test("api ends before the gateway's 30 seconds, sweep before its next invocation, and deliver after the longest attempt", () => {
    const { SenderApiFunction, SenderSweepFunction, SenderDeliverFunction } = written(stack, 'Lambda::Function');
    expect(SenderApiFunction.Timeout).toBeLessThan(30);
    expect(SenderSweepFunction.Timeout).toBeLessThan(60);
    expect(SenderDeliverFunction.Timeout).toBeGreaterThanOrEqual(LIMITS.timeoutSeconds + 15);
  });

  test('the environment stays under 4 KB with the longest names and settings', () => {
    const queueUrl = 'https://sqs.ap-southeast-7.amazonaws.com/000000000000/'.length + 80;
    const longest = { SETTINGS: SETTINGS_BYTES, STACK_NAME: 128, TABLE_NAME: 255, PAYLOAD_BUCKET: 63, API_URL: 261 };
    for (const { Environment } of propertiesOf('Lambda::Function')) {
      const sizeOf = (name) => longest[name] ?? (name.endsWith('SECRET') ? 350 : queueUrl);
      const filled = Object.keys(Environment.Variables).map((name) => [name, 'x'.repeat(sizeOf(name))]);
      expect(JSON.stringify(Object.fromEntries(filled)).length).toBeLessThan(4096);
    }
  });

  test('no metric has a dimension, each of whose values would be billed', () => {
    const metrics = propertiesOf('Logs::MetricFilter').flatMap(({ MetricTransformations }) => MetricTransformations);
    expect(metrics.filter(({ Dimensions }) => Dimensions)).toEqual([]);
  });
});

test('the wildcards in roles, which cdk-nag is told to pass, are these and no more', () => {
  const wildcards = propertiesOf('IAM::Policy')
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
    .filter(({ Action }) => !String(Action).startsWith('logs:'))
    .flatMap(({ Action, Resource }) =>
      [Action, Resource]
        .flat()
        .filter((each) => each.includes('*'))
        .map((each) => (each === '*' ? Action : each.replace(/^arn:aws:(\w+):.*?(\w+-?\w*\/\*)$/, '$1 $2'))),
    );
  const [bucket] = resources('S3::Bucket');
  expect(new Set(wildcards)).toEqual(
    new Set([`s3 ${bucket.name}/*`, 'dynamodb:ListStreams', 'ses identity/*', 'ses configuration-set/*']),
  );
});
