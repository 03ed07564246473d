import { createRequire } from 'node:module';
import { CfnParameter, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { Key } from 'aws-cdk-lib/aws-kms';
import { HostedZone } from 'aws-cdk-lib/aws-route53';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { AwsSolutionsChecks } from 'cdk-nag';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../lambdas/api/operations';
import { WebhookSender } from '../../lib';
import { pickOutputs } from '../../lib/cli/deployment/outputs';
import { propsFromContext } from '../../lib/infra/settings';
import { FunctionRole } from '../support/iam';
import { emailProps, findingsIn, newApp, warningsOf } from './apps';
import { blocksIn, section } from './manual';
import { deploymentOf, written } from './templates';

const account = '000000000000';
const env = { account, region: 'eu-west-1' };
const webAclArn = `arn:aws:wafv2:us-east-1:${account}:global/webacl/webhooks/1`;
const arnOf = (region) => `arn:aws:acm:${region}:${account}:certificate/one`;
const certificateIn = (stack, region) => Certificate.fromCertificateArn(stack, region, arnOf(region));
const zoneIn = (stack) =>
  HostedZone.fromHostedZoneAttributes(stack, 'Zone', { hostedZoneId: 'Z1', zoneName: 'example.com' });
const existing = {
  existingTableStreamArn: `arn:aws:dynamodb:eu-west-1:${account}:table/Restored/stream/2027-03-01T09:00:00.000`,
  existingPayloadBucketName: 'old-payloads',
  existingEncryptionKeySecretArn: `arn:aws:secretsmanager:eu-west-1:${account}:secret:OldKey-AbC123`,
  existingAdminKeySecretArn: `arn:aws:secretsmanager:eu-west-1:${account}:secret:OldAdmin-AbC123`,
};

const documented = { exports: {} };
const [example] = blocksIn(section('reference/waf', 'Exempt publishing from the 8 KB body rule'), 'ts');
const { code } = transformSync(example, { loader: 'ts', format: 'cjs' });
new Function('module', 'require', code)(documented, createRequire(import.meta.url));

// The validator takes seconds to load, so one app holds every variant.
const app = newApp();
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
function define(name, props, stackProps = {}) {
  const stack = new Stack(app, name, { env, ...stackProps });
  return new WebhookSender(stack, 'Sender', { ...emailProps, ...props(stack) });
}
const domainIn = (stack, region, more = {}) => ({
  name: 'Hooks.example.com',
  certificate: certificateIn(stack, region),
  hostedZone: zoneIn(stack),
  ...more,
});
const keyIn = (stack) => new Key(stack, 'Key', { enableKeyRotation: true });

const acl = documented.exports.createWebAcl(new Stack(app, 'Acl', { env: { account, region: 'us-east-1' } }));
define('Before', (stack) => ({ domain: domainIn(stack, 'eu-west-1') }));
define('Moving', (stack) => ({
  webAclArn,
  allowDirectAccess: true,
  domain: domainIn(stack, 'us-east-1', { gatewayCertificate: certificateIn(stack, 'eu-west-1') }),
}));
const moved = define('Moved', (stack) => ({ webAclArn, domain: domainIn(stack, 'us-east-1') }));
define('Cname', (stack) => ({ webAclArn, domain: domainIn(stack, 'us-east-1', { hostedZone: undefined }) }));
define(
  'Bare',
  (stack) => ({
    webAclArn: acl.attrArn,
    originSecretVersion: 2,
    apiThrottle: { rateLimit: 50 },
    deletionProtection: true,
    kmsKey: keyIn(stack),
  }),
  { env: { account, region: 'us-east-1' } },
);
const brief = define('Brief', () => ({ removalPolicy: RemovalPolicy.DESTROY, allowTransformations: true }));
const queue = Queue.fromQueueArn(Stack.of(brief), 'Given', `arn:aws:sqs:eu-west-1:${account}:given`);
brief.addSource('Orders', { queue, application: 'customer', eventType: 'type' });
const adopting = define('Adopting', (stack) => ({ ...existing, kmsKey: keyIn(stack) }));

const assembly = app.synth();
const stackNamed = (stackName) => ({ stackName, template: assembly.getStackByName(stackName).template, env });
const one = (name, type) => Object.values(written(stackNamed(name), type))[0];
const idsOf = (name, pattern) =>
  Object.entries(stackNamed(name).template.Resources).flatMap(([id, { Type }]) => (pattern.test(Type) ? id : []));
const resourceOf = (name, start) =>
  Object.entries(stackNamed(name).template.Resources).find(([id]) => id.startsWith(start))[1];
const build = (props, stackProps = { env }) => {
  const stack = new Stack(newApp(), 'Shop', stackProps);
  return new WebhookSender(stack, 'Sender', typeof props === 'function' ? props(stack) : props);
};

test("the CDK's rules and cdk-nag find nothing, and nothing warns", () => {
  expect(findingsIn(assembly.directory)).toEqual([]);
  expect(warningsOf(app)).toEqual([]);
});

describe('webAclArn', () => {
  const { DistributionConfig: config } = one('Moved', 'CloudFront::Distribution');

  test('gives a distribution with that ACL, which caches nothing, forwards all but Host, and outwaits the gateway', () => {
    expect(config).toMatchObject({
      WebACLId: webAclArn,
      DefaultCacheBehavior: {
        CachePolicyId: '4135ea2d-6df8-44a3-9df3-4b5a84be39ad',
        OriginRequestPolicyId: 'b689b0a8-53d0-40ab-baf2-68738e2966ac',
        ViewerProtocolPolicy: 'https-only',
        AllowedMethods: expect.arrayContaining(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']),
      },
      Origins: [{ CustomOriginConfig: { OriginProtocolPolicy: 'https-only', OriginReadTimeout: 35 } }],
    });
    for (const ErrorCode of [404, 405, 414, 500, 501, 502, 503, 504]) {
      expect(config.CustomErrorResponses).toContainEqual({ ErrorCode, ErrorCachingMinTTL: 0 });
    }
  });

  test('moves the domain to CloudFront in the same record, and in the second deploy takes it from the gateway', () => {
    expect(config).toMatchObject({
      Aliases: ['hooks.example.com'],
      ViewerCertificate: { AcmCertificateArn: arnOf('us-east-1'), MinimumProtocolVersion: 'TLSv1.2_2021' },
    });
    expect(moved.apiUrl).toBe('https://hooks.example.com');
    const lasting = /::(Table|Bucket|Queue|LogGroup|Api|Stage|RecordSet)$/;
    for (const name of ['Moving', 'Moved']) {
      expect(idsOf(name, lasting)).toEqual(idsOf('Before', lasting));
      expect(idsOf(name, /Secret$/)).toEqual(expect.arrayContaining(idsOf('Before', /Secret$/)));
      expect(one(name, 'Route53::RecordSet').AliasTarget.DNSName['Fn::GetAtt'][0]).toMatch(/Distribution/);
    }
    for (const type of ['ApiGatewayV2::DomainName', 'ApiGatewayV2::ApiMapping']) {
      expect(one('Moving', type)).toEqual(one('Before', type));
      expect(one('Moved', type)).toBeUndefined();
    }
    const [{ OriginCustomHeaders }] = one('Moving', 'CloudFront::Distribution').DistributionConfig.Origins;
    expect(OriginCustomHeaders).toEqual(config.Origins[0].OriginCustomHeaders);
    const [, target] = Object.entries(stackNamed('Cname').template.Outputs).find(([key]) => /DomainTarget/.test(key));
    expect(target.Value['Fn::GetAtt']).toEqual([idsOf('Cname', /Distribution/)[0], 'DomainName']);
  });

  test('has the function wait for the new way in before it closes the old one', () => {
    expect(resourceOf('Moved', 'SenderApiFunction').DependsOn).toContain(idsOf('Moved', /RecordSet/)[0]);
    expect(resourceOf('Cname', 'SenderApiFunction').DependsOn).toContain(idsOf('Cname', /Distribution/)[0]);
  });

  test('adds IamApiUrl, which the command line does not take for ApiUrl', () => {
    const outputs = deploymentOf(stackNamed('Moved')).outputs();
    expect(outputs).toMatchObject({ ApiUrl: 'https://hooks.example.com', IamApiUrl: 'https://api.test' });
    expect(deploymentOf(stackNamed('Before')).outputs().IamApiUrl).toBeUndefined();
    const keys = Object.keys(stackNamed('Moved').template.Outputs).reverse();
    const picked = pickOutputs('Moved', Object.fromEntries(keys.map((key) => [key, key])));
    expect(picked.outputs.ApiUrl).toMatch(/^SenderApiUrl/);
  });

  test('keeps the secret out of every environment, under the KMS key, and readable by api alone', async () => {
    const deployment = deploymentOf(stackNamed('Bare'));
    const secret = deployment.resources('AWS::SecretsManager::Secret').find(({ name }) => /Origin/.test(name));
    expect(secret.properties.KmsKeyId).toBeDefined();
    expect(JSON.stringify(deployment.resources('AWS::Lambda::Function'))).not.toContain('{{resolve');
    const read = { action: 'secretsmanager:GetSecretValue', resource: secret.arn };
    const allowed = ['api', 'deliver'].map((name) => new FunctionRole(deployment, name).allows(read));
    expect(await Promise.all(allowed)).toEqual([true, false]);
  });

  test('a new originSecretVersion changes the distribution, and not the recipe of the secret', () => {
    expect(one('Bare', 'CloudFront::Distribution').DistributionConfig.Comment).toMatch(/origin secret 2$/);
    const recipe = (name) => resourceOf(name, 'SenderGatewayCloudFrontOriginSecret').Properties.GenerateSecretString;
    expect(recipe('Bare')).toEqual(recipe('Moved'));
  });

  test("the manual's web ACL counts the size rule, and blocks by its label on every path but those that publish", () => {
    const [core, block] = one('Acl', 'WAFv2::WebACL').Rules.map(({ Statement }) => Statement);
    expect(core.ManagedRuleGroupStatement.RuleActionOverrides).toContainEqual({
      Name: 'SizeRestrictions_BODY',
      ActionToUse: { Count: {} },
    });
    const [labels, unless] = block.AndStatement.Statements;
    expect(JSON.stringify(labels)).toContain('awswaf:managed:aws:core-rule-set:SizeRestrictions_Body');
    const exempt = new RegExp(unless.NotStatement.Statement.RegexMatchStatement.RegexString);
    const withBody = OPERATIONS.filter(({ method }) => method !== 'GET');
    const passing = withBody.filter(({ path }) => exempt.test(`/api/v1${path}`));
    expect(passing.map(({ path }) => path)).toEqual(['/app/{app_id}/msg', '/app/{app_id}/msg/batch', '/msg/batch']);
  });
});

test('apiThrottle sets both limits on the one stage, and may be typed in several ways', () => {
  expect(one('Bare', 'ApiGatewayV2::Stage').DefaultRouteSettings).toEqual({
    ThrottlingRateLimit: 50,
    ThrottlingBurstLimit: 50,
  });
  expect(one('Before', 'ApiGatewayV2::Stage').DefaultRouteSettings).toBeUndefined();
  for (const apiThrottle of [50, ' 50', '{"rateLimit": 50}', { rateLimit: '50', burstLimit: 50 }]) {
    expect(propsFromContext({ apiThrottle })).toEqual({ apiThrottle: { rateLimit: 50, burstLimit: 50 } });
  }
  const context = JSON.parse(blocksIn(section('going-live', 'Throttling'), 'json')[0]);
  expect(propsFromContext(context)).toEqual(context);
});

test.each([
  [1250, 1250],
  [2500, 1250],
  [3000, 3000],
  [10_000, 5000],
  [{ rateLimit: 20_000, burstLimit: 10_000 }, 10_000],
])("apiThrottle %o has a burst of %i: the default fits any account's quota that the rate fits", (given, burst) => {
  expect(propsFromContext({ apiThrottle: given }).apiThrottle.burstLimit).toBe(burst);
});

describe('an ARN that is a token', () => {
  const aclIn = (stack, scope = 'CLOUDFRONT') => Object.assign(documented.exports.createWebAcl(stack), { scope });
  const madeIn = (stack) => new Certificate(stack, 'Made', { domainName: 'hooks.example.com' });
  const beside = (stack, region) => new Stack(stack.node.root, 'Other', { env: { account, region } });
  const served = (certificate, more = {}) => ({ name: 'hooks.example.com', certificate, ...more });
  const arnIn = (stack, resource, region) => stack.formatArn({ service: 'wafv2', region, resource });
  const east = (stack) => certificateIn(stack, 'us-east-1');

  test.each([
    ['Shop/WebAcl has the scope REGIONAL', (stack) => ({ webAclArn: aclIn(stack, 'REGIONAL').attrArn })],
    ['webAclArn must be in us-east-1, but is in eu-west-1', (stack) => ({ webAclArn: aclIn(stack).attrArn })],
    ['must be the attrArn of', (stack) => ({ webAclArn: aclIn(beside(stack, 'us-east-1')).attrId })],
    ['scope CLOUDFRONT', (stack) => ({ webAclArn: arnIn(stack, `regional/webacl/a/${stack.stackId}`, 'us-east-1') })],
    ['but is in eu-west-1', (stack) => ({ webAclArn: arnIn(stack, `global/webacl/a/${stack.stackId}`) })],
    ['domain.certificate must be in us-east-1', (stack) => ({ webAclArn, domain: served(madeIn(stack)) })],
    ['domain.certificate must be in eu-west-1', (stack) => ({ domain: served(madeIn(beside(stack, 'us-east-1'))) })],
    ['domain.certificate must be in eu-west-1, but is in us-east-1', (stack) => ({ domain: served(east(stack)) })],
    [
      'domain.gatewayCertificate must be in eu-west-1',
      (stack) => {
        const certificate = east(stack);
        return { webAclArn, allowDirectAccess: true, domain: served(certificate, { gatewayCertificate: certificate }) };
      },
    ],
  ])('is refused: %s', (message, props) => {
    expect(() => build(props)).toThrow(message);
  });

  test.each([
    [
      'in a stack in us-east-1',
      env,
      (stack) => {
        const other = beside(stack, 'us-east-1');
        return [aclIn(other).attrArn, madeIn(other)];
      },
    ],
    ['in a stack with no region', {}, (stack) => [aclIn(stack).attrArn, madeIn(stack)]],
    [
      'from a parameter',
      env,
      (stack) => {
        const { valueAsString } = new CfnParameter(stack, 'Arn');
        return [valueAsString, Certificate.fromCertificateArn(stack, 'Given', valueAsString)];
      },
    ],
  ])('is taken %s', (_, where, make) => {
    const props = (stack) => {
      const [webAclArn, certificate] = make(stack);
      return { webAclArn, domain: served(certificate) };
    };
    expect(build(props, { env: where }).distribution).toBeDefined();
  });
});

test('deletionProtection protects the table, which a rollback then does not try to delete', () => {
  expect(resourceOf('Bare', 'SenderStorageTable')).toMatchObject({
    Properties: { DeletionProtectionEnabled: true },
    DeletionPolicy: 'Retain',
  });
  expect(one('Before', 'DynamoDB::Table').DeletionProtectionEnabled).toBeUndefined();
});

test('removalPolicy DESTROY leaves nothing, of sources and scripts either, and empties the bucket', () => {
  const kept = Object.entries(stackNamed('Brief').template.Resources).filter(([, resource]) =>
    /Retain/.test(`${resource.DeletionPolicy} ${resource.UpdateReplacePolicy}`),
  );
  expect(kept).toEqual([]);
  expect(idsOf('Brief', /^Custom::S3AutoDeleteObjects$/)).toHaveLength(1);
  expect(propsFromContext({ removalPolicy: 'DESTROY' })).toEqual({ removalPolicy: RemovalPolicy.DESTROY });
  expect(propsFromContext({ removalPolicy: 'RETAIN_ON_UPDATE_OR_DELETE' }).removalPolicy).toBe(
    RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  );
});

describe('existing resources', () => {
  const notesOf = (sender) =>
    sender.node
      .findAll()
      .flatMap(({ node }) => node.metadata.filter(({ type }) => type === 'aws:cdk:info').map(({ data }) => data));

  test("replace the stack's own in its outputs, mapping and alarms, and the stream can be read under the KMS key", async () => {
    expect(idsOf('Adopting', /::(Table|Bucket|BucketPolicy|Secret)$/)).toEqual([]);
    const deployment = deploymentOf(stackNamed('Adopting'));
    expect(deployment.outputs()).toMatchObject({
      TableName: 'Restored',
      AdminKeySecretArn: existing.existingAdminKeySecretArn,
    });
    const sources = deployment
      .resources('AWS::Lambda::EventSourceMapping')
      .map((each) => each.properties.EventSourceArn);
    expect(sources).toContain(existing.existingTableStreamArn);
    expect(JSON.stringify(deployment.resources('AWS::CloudWatch::Alarm'))).toContain('"2027-03-01T09:00:00.000"');
    const role = new FunctionRole(deployment, 'dispatch');
    const [key] = deployment.resources('AWS::KMS::Key');
    expect(await role.allows({ action: 'dynamodb:GetRecords', resource: existing.existingTableStreamArn })).toBe(true);
    expect(await role.allows({ action: 'kms:Decrypt', resource: key.arn })).toBe(true);
  });

  test('bring notes on what synth cannot check', () => {
    expect(notesOf(adopting)).toEqual([expect.stringContaining('for 35 days'), expect.stringContaining('TTL')]);
    const { existingTableStreamArn } = existing;
    expect(notesOf(build({ existingTableStreamArn, deletionProtection: true }))).toEqual([
      expect.stringContaining('deletion protection'),
      expect.stringContaining('it needs existingEncryptionKeySecretArn'),
    ]);
  });

  test("may be tokens, such as another stack's", () => {
    const other = build({});
    const stack = Stack.of(other);
    const { table } = new WebhookSender(stack, 'Second', {
      existingTableStreamArn: other.table.tableStreamArn,
      existingPayloadBucketName: other.payloadBucket.bucketName,
      existingAdminKeySecretArn: other.adminKeySecret.secretArn,
    });
    expect(stack.resolve(table.tableName)).toEqual({
      'Fn::Select': [1, { 'Fn::Split': ['/', stack.resolve(other.table.tableStreamArn)] }],
    });
  });
});

test.each([
  [{ webAclArn: webAclArn.replace('global', 'regional') }, 'scope CLOUDFRONT'],
  [{ webAclArn: '' }, 'webAclArn must be'],
  [{ allowDirectAccess: true }, 'allowDirectAccess needs webAclArn'],
  [{ originSecretVersion: 2 }, 'originSecretVersion needs webAclArn'],
  [(stack) => ({ webAclArn, domain: domainIn(stack, 'eu-west-1') }), 'must be in us-east-1'],
  [(stack) => ({ webAclArn, allowDirectAccess: true, domain: domainIn(stack, 'us-east-1') }), 'gatewayCertificate'],
  [{ apiThrottle: { rateLimit: 0 } }, 'apiThrottle.rateLimit must be'],
  [{ apiThrottle: { burstLimit: 5 } }, 'apiThrottle must be'],
  [{ apiThrottle: { rateLimit: 5, burst: 5 } }, 'apiThrottle must be'],
  [{ apiThrottle: '100/s' }, 'apiThrottle must be'],
  [{ removalPolicy: RemovalPolicy.SNAPSHOT }, 'removalPolicy must be one of'],
  [{ removalPolicy: RemovalPolicy.DESTROY, deletionProtection: true }, 'Choose one'],
  [{ existingTableStreamArn: `arn:aws:dynamodb:eu-west-1:${account}:table/Restored` }, 'has none until you turn it on'],
  [{ existingTableStreamArn: existing.existingTableStreamArn.replace('eu-', 'us-') }, 'is in us-west-1, but must be'],
  [{ existingAdminKeySecretArn: existing.existingAdminKeySecretArn.replace(account, '1'.repeat(12)) }, 'is in 1111'],
  [{ existingEncryptionKeySecretArn: existing.existingAdminKeySecretArn.slice(0, -7) }, 'the complete ARN'],
  [{ existingPayloadBucketName: 's3://old-payloads' }, 'the name of a bucket'],
])('%o is refused', (props, message) => {
  expect(() => build(props)).toThrow(message);
});
