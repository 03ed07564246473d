import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { devContext } from '../../lib/dev/context';
import { DEV_DEFAULTS } from '../../lib/dev/defaults';
import { synthesize } from '../../lib/dev/synth';
import { resourceSettingsIn } from '../../lib/infra/resources/rules';
import { checkOptions } from '../../lib/testing/checks';

import { ARNS, PATHS, RESOURCES, SOURCES } from './existing-resources';

test('text from -c gives the same resources as values from cdk.json', () => {
  const typed = Object.entries(RESOURCES).map(([key, value]) => [
    key,
    typeof value === 'string' ? ` ${value}\n` : JSON.stringify(value),
  ]);
  expect(resourceSettingsIn(RESOURCES)).toEqual(RESOURCES);
  expect(resourceSettingsIn(Object.fromEntries(typed))).toEqual(RESOURCES);
  expect(
    resourceSettingsIn({
      vpc: null,
      vpcSubnets: [...RESOURCES.vpcSubnets, RESOURCES.vpcSubnets[0]].join(', '),
      domain: { ...RESOURCES.domain, hostedZone: '/hostedzone/Z0123456789ABCDEFGHIJ', gatewayCertificate: null },
    }),
  ).toEqual({ vpcSubnets: RESOURCES.vpcSubnets, domain: RESOURCES.domain });
});

const source = (props) => ({ sources: { In: { ...PATHS, ...props } } });

test.each([
  [{ domain: 'webhooks.example.com' }, 'domain must be an object, or its JSON, with name and certificate'],
  [{ domain: { name: 'webhooks.example.com' } }, 'domain.certificate is required'],
  [{ domain: { ...RESOURCES.domain, zone: 'Z1' } }, "domain has no field 'zone'. It has name, certificate"],
  [{ domain: { ...RESOURCES.domain, hostedZone: 'example.com' } }, 'domain.hostedZone must be the id of a hosted zone'],
  [{ domain: { ...RESOURCES.domain, certificate: ARNS.key } }, 'domain.certificate must be the ARN of a certificate'],
  [{ kmsKey: 'alias/webhooks' }, 'kmsKey must be the ARN or id of a KMS key, not of an alias'],
  [{ vpc: 'main' }, "vpc must be a VPC's id"],
  [{ vpc: RESOURCES.vpc }, 'vpc needs vpcSubnets'],
  [{ vpcSubnets: RESOURCES.vpcSubnets }, 'vpcSubnets needs vpc'],
  [{ vpc: RESOURCES.vpc, vpcSubnets: '' }, 'vpcSubnets must be 1 to 16 subnets'],
  [{ vpcSubnets: 'private' }, "Each of vpcSubnets must be a subnet's id"],
  [{ publishingRoles: 'arn:aws:iam::111122223333:user/ci' }, 'Each of publishingRoles must be the ARN of a role'],
  [{ publishingRoles: [ARNS.role, ARNS.role.replace('1111', '4444')] }, "both must be in the stack's account"],
  [
    { kmsKey: ARNS.key, ...source({ queue: ARNS.queue.replace('eu-west-1', 'us-east-2') }) },
    "kmsKey is in eu-west-1 and sources.In.queue is in us-east-2, but both must be in the stack's region",
  ],
  [{ sources: [SOURCES.Orders] }, 'each source under its name'],
  [source({}), 'sources.In needs exactly one of queue, topic, table and bus'],
  [source({ queue: ARNS.queue, topic: ARNS.topic }), 'exactly one'],
  [source({ queue: 'https://sqs.eu-west-1.amazonaws.com/111122223333/payouts' }), 'must be the ARN of a queue'],
  [source({ table: ARNS.stream.split('/stream')[0] }), "sources.In.table must be the ARN of the table's stream"],
  [source({ bus: ARNS.bus }), 'eventPattern is required for a bus'],
  [source({ bus: ARNS.bus, eventPattern: { detail: { kind: 'a' } } }), 'eventPattern.detail.kind must be an array'],
  [source({ queue: ARNS.queue, eventPattern: { source: ['a'] } }), 'eventPattern is only for a bus'],
  [source({ topic: ARNS.topic, encryptionKey: ARNS.key }), 'encryptionKey is only for a queue or a table'],
  [source({ topic: ARNS.topic, filterPolicy: { a: { b: ['c'] } } }), 'nested fields need filterPolicyWithMessageBody'],
  [source({ ...SOURCES.Refunds, filterPolicy: { a: ['b'] } }), 'only one of filterPolicy and'],
  [source({ topic: ARNS.topic, rawMessageDelivery: 'false' }), 'rawMessageDelivery must be true or false'],
  [{ 'kms-key': ARNS.key }, 'Did you mean kmsKey?'],
])('%j is refused', (context, message) => {
  expect(() => synthesize(context)).toThrow(message);
});

test("dev keeps the sources, and leaves out the other resources and an app's keys that resemble them", () => {
  const path = join(mkdtempSync(join(inject('scratch'), 'context-')), 'cdk.json');
  const ownKeys = { domain: 'example.com', vpcId: 'main', app: 'shop', resources: [] };
  writeFileSync(path, JSON.stringify({ context: { ...RESOURCES, ...ownKeys } }));
  expect(devContext([], path)).toEqual({ ...DEV_DEFAULTS, sources: SOURCES });
});

test('the test kit refuses a resource setting beside an app, which would ignore it', () => {
  expect(checkOptions({ settings: { sources: SOURCES } })).toEqual({ sources: SOURCES });
  expect(() => checkOptions({ app() {}, settings: { sources: SOURCES } })).toThrow('only for the default stack');
});
