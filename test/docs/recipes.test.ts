import { DeleteObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { RemovalPolicy, SecretValue, Stack } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { CodePipelineSource } from 'aws-cdk-lib/pipelines';
import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../lambdas/domain/time';
import { WebhookSender } from '../../lib';
import { smallEvents } from '../bench/traffic';
import { emailProps, findingsIn, newApp } from '../infra/apps';
import { filterPattern } from '../infra/log-languages';
import { blocksIn, page } from '../infra/manual';
import { written } from '../infra/templates';
import { addSources } from '../sources/shop';
import { ok, serviceForTest, startTenant } from '../support/e2e';
import { exportsOf, typeErrorsOf } from './samples';

const manual = page('recipes') + page('reference/restore');
const samples = blocksIn(manual, 'ts');
const recipes = Object.assign({}, ...samples.map(exportsOf));

const env = { account: '111111111111', region: 'us-east-1' };
const all = (stack, type) =>
  Object.values(stack.template.Resources)
    .filter(({ Type }) => Type === `AWS::${type}`)
    .map(({ Properties }) => Properties);
const idsOf = (stack, type) =>
  Object.keys(stack.template.Resources).filter((id) => stack.template.Resources[id].Type === `AWS::${type}`);
const statementsOf = (stack) => all(stack, 'IAM::Policy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement);

/** Synthesizes the stack that `define` returns, which must pass the CDK's validation. */
function synth(define) {
  const app = newApp();
  const stack = define(app);
  const assembly = app.synth();
  expect(findingsIn(assembly.directory)).toEqual([]);
  return assembly.getStackArtifact(stack.artifactId);
}

const shop = (change = (_sender) => {}, props = {}) =>
  synth((app) => {
    const stack = new Stack(app, 'Shop', { env });
    change(new WebhookSender(stack, 'Webhooks', { ...emailProps, ...props }));
    return stack;
  });

const ORDERS = { Orders: { from: 'rule', application: 'detail.customer' } };
const plain = shop();

test('every sample compiles, and is one that a test below runs', () => {
  expect(typeErrorsOf([...samples, 'export const wrong: number = "";'])).toMatch(/^[^\n]+sample-6\.ts[^\n]+\n$/);
  expect(manual.match(/^```\w+/gm)).toHaveLength(samples.length);
  expect(Object.keys(recipes).sort().join(' ')).toBe(
    'WebhooksStage addPipeline archiveAttempts copyToRegion createStack forwardLogs shareAdminKey useAdminKey',
  );
});

test('the pipeline builds without Docker, uploads in one project, and keeps a deployed stack as it is', () => {
  const pipeline = synth((app) => {
    const stack = new Stack(app, 'Pipeline', { env: { ...env, account: '222222222222' } });
    const input = CodePipelineSource.gitHub('shop/infra', 'main', { authentication: SecretValue.secretsManager('t') });
    recipes.addPipeline(stack, input, { env });
    return stack;
  });
  expect(all(pipeline, 'CodeBuild::Project').filter(({ Environment }) => Environment.PrivilegedMode)).toEqual([]);
  const [{ Stages }] = all(pipeline, 'CodePipeline::Pipeline');
  const actionsOf = (stage) => Stages.find(({ Name }) => Name === stage).Actions;
  expect(actionsOf('Assets')).toHaveLength(1);

  const [staged] = pipeline.assembly.nestedAssemblies[0].nestedAssembly.stacks;
  const [, output] = /\.(\w+)}/.exec(actionsOf('Production').at(-1).Configuration.EnvironmentVariables);
  expect(staged.template.Outputs[output].Description).toContain('webhook-sender ApiUrl');
  expect(staged.stackName).toBe(plain.stackName);
  for (const type of ['DynamoDB::Table', 'S3::Bucket', 'SecretsManager::Secret', 'SQS::Queue', 'ApiGatewayV2::Api']) {
    expect(idsOf(staged, type)).toEqual(idsOf(plain, type));
  }
});

describe('a permissions boundary', () => {
  const FEATURES = {
    senderEmail: () => emailProps.senderEmail,
    kmsKey: (stack) => new Key(stack, 'Key'),
    vpc: (stack) => new Vpc(stack, 'Vpc', { restrictDefaultSecurityGroup: false }),
    allowTransformations: () => true,
    allowAwsDestinations: () => true,
  };
  const bounded = (features) =>
    synth((app) => {
      const stack = recipes.createStack(app);
      const props = Object.fromEntries(features.map((name) => [name, FEATURES[name](stack)]));
      addSources(new WebhookSender(stack, 'Webhooks', { ...props, removalPolicy: RemovalPolicy.DESTROY }), ORDERS);
      return stack;
    });
  const servicesIn = (stack) =>
    [...new Set(statementsOf(stack).flatMap(({ Action }) => [Action].flat().map((one) => one.split(':')[0])))].sort();
  const listed = (row) => new RegExp(`^\\| \`?${row}\`? \\| (.+) \\|$`, 'm').exec(manual)[1].match(/\w+/g);

  test("is on every function's role, and the roles use the services that the table lists", () => {
    expect(servicesIn(bounded([]))).toEqual(listed('every stack'));
    const stack = bounded(Object.keys(FEATURES));
    expect(servicesIn(stack)).toEqual(['every stack', ...Object.keys(FEATURES)].flatMap(listed).sort());

    const roles = all(stack, 'IAM::Role');
    expect(roles).toHaveLength(all(stack, 'Lambda::Function').length);
    for (const { PermissionsBoundary, RoleName } of roles) {
      expect(JSON.stringify(PermissionsBoundary)).toContain(':policy/TeamBoundary');
      expect(RoleName).toBeUndefined();
    }
  });
});

test("the archive takes deliver's attempt lines out of their envelopes, and keeps them for a year", async () => {
  const stack = shop(recipes.archiveAttempts);
  const [{ LogGroupName, FilterPattern, DestinationArn, RoleArn }, ...others] = all(stack, 'Logs::SubscriptionFilter');
  expect([LogGroupName.Ref, others]).toEqual([expect.stringContaining('DeliverLogs'), []]);
  expect(idsOf(stack, 'KinesisFirehose::DeliveryStream')).toEqual([DestinationArn['Fn::GetAtt'][0]]);
  const policy = all(stack, 'IAM::Policy').find(({ Roles }) => Roles[0].Ref === RoleArn['Fn::GetAtt'][0]);
  expect(JSON.stringify(policy)).toContain('firehose:PutRecord');

  const [{ ExtendedS3DestinationConfiguration: toS3 }] = all(stack, 'KinesisFirehose::DeliveryStream');
  expect(toS3.CompressionFormat).toBe('GZIP');
  expect(toS3.ProcessingConfiguration.Processors).toMatchObject([
    { Type: 'Decompression' },
    {
      Type: 'CloudWatchLogProcessing',
      Parameters: [{ ParameterName: 'DataMessageExtraction', ParameterValue: 'true' }],
    },
  ]);
  expect(stack.template.Resources[toS3.BucketARN['Fn::GetAtt'][0]]).toMatchObject({
    DeletionPolicy: 'Retain',
    Properties: { LifecycleConfiguration: { Rules: [{ ExpirationInDays: 366 }] } },
  });

  const service = await serviceForTest();
  const tenant = await startTenant(service, (_, nth) => (nth === 1 ? 503 : 200));
  await tenant.publish();
  await service.advance(MINUTE);
  expect(service.logs.filter(filterPattern(FilterPattern)).map(({ status_code }) => status_code)).toEqual([503, 200]);
});

test("every function's log group goes to the forwarder, which CloudWatch Logs may invoke", () => {
  const forwarder = 'arn:aws:lambda:us-east-1:111111111111:function:datadog-forwarder';
  const stack = synth((app) => {
    const sender = new WebhookSender(new Stack(app, 'Shop'), 'Webhooks', { allowTransformations: true });
    addSources(sender, ORDERS);
    recipes.forwardLogs(sender, forwarder);
    return Stack.of(sender);
  });
  const configs = all(stack, 'Lambda::Function').map(({ LoggingConfig }) => LoggingConfig);
  const groups = configs.map(({ LogGroup }) => LogGroup.Ref).sort();
  expect(groups).toHaveLength(8);
  const filters = all(stack, 'Logs::SubscriptionFilter').filter(({ DestinationArn }) => DestinationArn === forwarder);
  expect(filters.map(({ LogGroupName }) => LogGroupName.Ref).sort()).toEqual(groups);
  const permissions = all(stack, 'Lambda::Permission').filter(
    ({ FunctionName, Principal }) => FunctionName === forwarder && Principal === 'logs.amazonaws.com',
  );
  expect(permissions.map(({ SourceArn }) => SourceArn['Fn::GetAtt'][0]).sort()).toEqual(groups);
  expect(all(stack, 'Logs::LogGroup').filter(({ LogGroupName }) => LogGroupName)).toEqual([]);
  expect(new Set(configs.map(({ SystemLogLevel }) => SystemLogLevel))).toEqual(new Set(['WARN']));
});

test("a function in another app may read the admin key, and its template holds only the secret's ARN", () => {
  const kmsKeyArn = 'arn:aws:kms:us-east-1:111111111111:key/1234abcd-12ab-34cd-56ef-1234567890ab';
  const shared = Object.fromEntries(
    all(shop(recipes.shareAdminKey), 'SSM::Parameter').map(({ Name, Value }) => [Name, Value]),
  );
  const other = synth((app) => {
    const code = Code.fromInline('exports.handler = async () => {};');
    const props = { code, handler: 'index.handler', runtime: Runtime.NODEJS_24_X };
    const fn = new LambdaFunction(new Stack(app, 'Billing', { env }), 'Function', props);
    recipes.useAdminKey(fn, kmsKeyArn);
    return Stack.of(fn);
  });
  const follow = ({ Ref }) => shared[other.template.Parameters[Ref].Default];
  const outputs = Object.entries(plain.template.Outputs);
  const output = (name) => outputs.find(([id]) => id.startsWith(`Webhooks${name}`))[1].Value;

  const { API_URL, ADMIN_KEY_ARN } = all(other, 'Lambda::Function')[0].Environment.Variables;
  expect([follow(API_URL), follow(ADMIN_KEY_ARN)]).toEqual([output('ApiUrl'), output('AdminKeySecretArn')]);
  expect(statementsOf(other)).toMatchObject([
    { Action: expect.arrayContaining(['secretsmanager:GetSecretValue']), Resource: ADMIN_KEY_ARN },
    { Action: 'kms:Decrypt', Resource: kmsKeyArn },
  ]);
  expect(JSON.stringify(other.template)).not.toMatch(/resolve:|ImportValue/);
});

describe('another region', () => {
  test('gets an hourly copy of the table, and both keys, whose values the change leaves alone', () => {
    const vault = 'arn:aws:backup:us-west-2:111111111111:backup-vault:webhooks';
    const stack = shop((sender) => recipes.copyToRegion(sender, 'us-west-2', vault));
    expect(all(stack, 'Backup::BackupPlan')[0].BackupPlan.BackupPlanRule).toMatchObject([
      {
        ScheduleExpression: 'cron(0 * * * ? *)',
        CopyActions: [{ DestinationBackupVaultArn: vault, Lifecycle: { DeleteAfterDays: 2 } }],
      },
    ]);
    expect(all(stack, 'Backup::BackupSelection')[0].BackupSelection.Resources).toEqual(
      idsOf(plain, 'DynamoDB::Table').map((id) => ({ 'Fn::GetAtt': [id, 'Arn'] })),
    );
    const replicated = Object.entries(written(plain, 'SecretsManager::Secret')).map(([id, secret]) => [
      id,
      { ...secret, ReplicaRegions: [{ Region: 'us-west-2' }] },
    ]);
    expect(written(stack, 'SecretsManager::Secret')).toEqual(Object.fromEntries(replicated));
  });

  test('fails the delivery of a payload that its bucket lacks, until the event is published again', async () => {
    const service = await serviceForTest();
    const tenant = await startTenant(service);
    const event = { eventType: 'a', eventId: 'large', payload: { items: smallEvents(40) } };
    const publish = async () => (await ok(service.api('POST', `${tenant.app}/msg`, event))).id;
    const msgId = await publish();
    const [{ name: Bucket }] = service.runtime.deployment.resources('AWS::S3::Bucket');
    const { Contents } = await service.clients.s3.send(new ListObjectsV2Command({ Bucket }));
    await service.clients.s3.send(new DeleteObjectCommand({ Bucket, Key: Contents[0].Key }));
    await service.advance(HOUR, { stepMs: MINUTE });
    expect(await service.deadLetters()).toMatchObject([{ reason: 'internal' }]);

    expect(await publish()).toBe(msgId);
    await service.redrive();
    await service.advance(MINUTE);
    expect(tenant.requestsOf(msgId).map(({ body }) => JSON.parse(body))).toEqual([event.payload]);
  });
});
