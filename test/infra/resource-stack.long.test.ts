import { PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { PublishCommand } from '@aws-sdk/client-sns';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { Stack } from 'aws-cdk-lib';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { Key } from 'aws-cdk-lib/aws-kms';
import { HostedZone } from 'aws-cdk-lib/aws-route53';
import { FilterOrPolicy, SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, onTestFinished, test } from 'vitest';
import { WebhookSender } from '../../lib';
import { synthesize } from '../../lib/dev/synth';
import { eventually, startDev, workingDirectory } from '../dev/dev-process';
import { setUpProject } from '../dev/user-project';
import { sdkClients } from '../support/sdk-clients';
import { ARNS, PATHS, RESOURCES, SOURCES } from './existing-resources';
import { deploymentOf, written } from './templates';

function withProps(app) {
  const stack = new Stack(app, 'WebhookSender');
  const sender = new WebhookSender(stack, 'Sender', {
    domain: {
      name: 'webhooks.example.com',
      certificate: Certificate.fromCertificateArn(stack, 'A', ARNS.certificate),
      hostedZone: HostedZone.fromHostedZoneAttributes(stack, 'B', {
        hostedZoneId: RESOURCES.domain.hostedZone,
        zoneName: 'example.com',
      }),
    },
    kmsKey: Key.fromKeyArn(stack, 'C', ARNS.key),
    vpc: Vpc.fromVpcAttributes(stack, 'D', {
      vpcId: RESOURCES.vpc,
      availabilityZones: ['eu-west-1a', 'eu-west-1b'],
      privateSubnetIds: RESOURCES.vpcSubnets,
    }),
  });
  const rule = new Rule(stack, 'OrdersRule', {
    eventBus: EventBus.fromEventBusName(stack, 'E', 'shop'),
    eventPattern: { source: ['shop'], detailType: ['order.paid'] },
  });
  sender.addSource('Orders', { rule, application: 'detail.customer' });
  const topic = Topic.fromTopicArn(stack, 'F', ARNS.topic);
  const state = FilterOrPolicy.filter(SubscriptionFilter.stringFilter({ allowlist: ['done'] }));
  const filterPolicyWithMessageBody = { refund: FilterOrPolicy.policy({ state }) };
  sender.addSource('Refunds', { topic, filterPolicyWithMessageBody, ...PATHS });
  const filterPolicy = { kind: SubscriptionFilter.stringFilter({ matchPrefixes: ['note'] }) };
  sender.addSource('Notes', { topic, filterPolicy, rawMessageDelivery: true, ...PATHS });
  const queue = Queue.fromQueueAttributes(stack, 'G', { queueArn: ARNS.queue, keyArn: ARNS.sourceKey });
  sender.addSource('Payouts', { queue, ...PATHS });
  const table = Table.fromTableAttributes(stack, 'H', {
    tableName: 'Outbox',
    tableStreamArn: ARNS.stream,
    encryptionKey: Key.fromKeyArn(stack, 'I', ARNS.sourceKey),
  });
  sender.addSource('out-box', { table, filter: { kind: ['event'] }, ...PATHS });
  return stack;
}

test('settings give the resources and logical ids that props give', () => {
  const { template } = synthesize({ ...RESOURCES, publishingRoles: [] });
  expect(template.Resources).toEqual(synthesize({}, withProps).template.Resources);
});

test('publishing roles get a policy whose name is not that of another stack or region', () => {
  const publishingRoles = [ARNS.role, 'arn:aws:iam::111122223333:role/Billing'];
  const policies = deploymentOf(synthesize({ publishingRoles, stackName: 'Staging' })).resources('AWS::IAM::Policy');
  const { PolicyName, Roles, PolicyDocument } = policies.find(({ name }) => name.startsWith('Publishing')).properties;
  expect([PolicyName, Roles]).toEqual(['Staging-us-east-1-publish', ['Checkout', 'Billing']]);
  const route = expect.stringMatching(/:SenderGatewayHttpApi\w+\/\*\/POST\/iam\/api\/v1\//);
  expect(PolicyDocument.Statement).toEqual([
    { Action: 'execute-api:Invoke', Effect: 'Allow', Resource: [route, route, route] },
  ]);
});

test("a key's id means that key in the stack's account and region", () => {
  const kmsKey = ARNS.key.split('/')[1];
  const [table] = deploymentOf(synthesize({ kmsKey })).resources('AWS::DynamoDB::Table');
  expect(table.properties.SSESpecification.KMSMasterKeyId).toBe(`arn:aws:kms:us-east-1:000000000000:key/${kmsKey}`);
});

test('behind a WAF, CloudFront and the gateway each get their certificate', () => {
  const certificate = ARNS.certificate.replace('eu-west-1', 'us-east-1');
  const waf = { webAclArn: 'arn:aws:wafv2:us-east-1:111122223333:global/webacl/a/b', allowDirectAccess: true };
  const domain = { name: 'webhooks.example.com', certificate, gatewayCertificate: ARNS.certificate };
  const stack = synthesize({ ...waf, domain });
  expect(JSON.stringify(written(stack, 'CloudFront::Distribution'))).toContain(certificate);
  expect(JSON.stringify(written(stack, 'ApiGatewayV2::DomainName'))).toContain(ARNS.certificate);
  expect(() => synthesize({ ...waf, domain: RESOURCES.domain })).toThrow('domain.certificate must be in us-east-1');
});

test.each([
  [{ A: SOURCES.Payouts, B: SOURCES.Payouts }, 'The sources A and B have the same queue'],
  [{ A: SOURCES['out-box'], B: SOURCES['out-box'], C: SOURCES['out-box'] }, 'C would be a third reader'],
  [{ A: { ...SOURCES.Orders, application: 'customer' } }, 'Did you mean detail.customer?'],
  [{ 'my orders': SOURCES.Orders }, 'its id must be a letter'],
])("addSource's checks apply to settings: %#", (sources, message) => {
  expect(() => synthesize({ sources })).toThrow(message);
});

test('dev runs the sources of its settings, at its own address', async () => {
  const cwd = workingDirectory();
  const flags = Object.entries(RESOURCES).map(([key, value]) => [
    '-c',
    `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  ]);
  const dev = await startDev(cwd, ...flags.flat());
  const { ApiUrl, SqsEndpoint, SourceOrdersEventBusName, SourceRefundsTopicArn, SourcePayoutsQueueUrl } = dev.outputs;
  expect((await dev.svix.authentication.appPortalAccess('demo', {})).url).toContain(ApiUrl);

  const { events, sns, sqs } = sdkClients(SqsEndpoint);
  const event = (type) => JSON.stringify({ customer: 'demo', type, id: type, refund: { state: 'done' } });
  const entry = { EventBusName: SourceOrdersEventBusName, Source: 'shop', DetailType: 'order.paid' };
  await events.send(new PutEventsCommand({ Entries: [{ ...entry, Detail: event('order') }] }));
  await sns.send(new PublishCommand({ TopicArn: SourceRefundsTopicArn, Message: event('refund.done') }));
  await sqs.send(new SendMessageCommand({ QueueUrl: SourcePayoutsQueueUrl, MessageBody: event('payout.sent') }));
  await eventually(async () => {
    const { data } = await dev.svix.message.list('demo');
    expect(data.map(({ eventType }) => eventType).sort()).toEqual(['order.paid', 'payout.sent', 'refund.done']);
  });
});

test("in a user's app, context keys with these names stay the app's", async () => {
  const cwd = setUpProject(workingDirectory(), 'shop', { domain: 'example.com', sources: ['crm'] });
  const dev = await startDev(cwd, '-c', 'vpc=main');
  await eventually(() => expect(dev.output).toContain('Ready.'));
  expect(dev.output).toContain('Running Shop/Webhooks');
  expect(dev.output).toContain('Passed to the app as context: vpc.');
});

test('the test kit runs the sources of its settings, at its own address', async () => {
  const { startService } = require('../../dist/lib/testing.js');
  const service = await startService({ settings: RESOURCES });
  onTestFinished(() => service.stop());
  expect(service.outputs.SourcePayoutsQueueUrl).toMatch(/\/payouts$/);
  await service.api('POST', '/app', { name: 'Shop', uid: 'shop' });
  const { url } = await service.api('POST', '/auth/app-portal-access/shop', {});
  expect(url).toContain(service.outputs.ApiUrl);
});
