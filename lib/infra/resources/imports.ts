import { Annotations, type Stack } from 'aws-cdk-lib';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { Subnet, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Policy, Role } from 'aws-cdk-lib/aws-iam';
import { type IKey, Key } from 'aws-cdk-lib/aws-kms';
import { HostedZone } from 'aws-cdk-lib/aws-route53';
import type { Construct } from 'constructs';
import type { CustomDomain } from '../api/props';
import type { WebhookSenderProps } from '../props';
import { SettingError } from '../rule';
import type { WebhookSender } from '../webhook-sender';
import type { DomainSetting, ResourceSettings } from './settings';

/** Nothing here looks a resource up, so synth needs no credentials. */

export function importKey(stack: Stack, id: string, arnOrId: string): IKey {
  const isArn = arnOrId.startsWith('arn:');
  const arn = isArn ? arnOrId : stack.formatArn({ service: 'kms', resource: 'key', resourceName: arnOrId });
  return Key.fromKeyArn(stack, id, arn);
}

function importDomain(scope: Construct, domain: DomainSetting): CustomDomain {
  const { name, certificate, gatewayCertificate, hostedZone: hostedZoneId } = domain;
  return {
    name,
    certificate: Certificate.fromCertificateArn(scope, 'Certificate', certificate),
    ...(gatewayCertificate && {
      gatewayCertificate: Certificate.fromCertificateArn(scope, 'GatewayCertificate', gatewayCertificate),
    }),
    // The record has its full name, so the zone's own is never read.
    ...(hostedZoneId && {
      hostedZone: HostedZone.fromHostedZoneAttributes(scope, 'Zone', { hostedZoneId, zoneName: name }),
    }),
  };
}

function importNetwork(scope: Construct, { vpc: vpcId, vpcSubnets }: ResourceSettings): WebhookSenderProps {
  if (!vpcId && !vpcSubnets) return {};
  if (!vpcId) throw new SettingError('vpcSubnets needs vpc.');
  if (!vpcSubnets) throw new SettingError('vpc needs vpcSubnets: the ids of private subnets with a NAT gateway.');
  const subnets = vpcSubnets.map((id) => {
    const subnet = Subnet.fromSubnetId(scope, id, id);
    Annotations.of(subnet).acknowledgeWarning('@aws-cdk/aws-ec2:noSubnetRouteTableId');
    return subnet;
  });
  // The CDK asks for the zones, and a function does not use them.
  const vpc = Vpc.fromVpcAttributes(scope, 'Vpc', { vpcId, availabilityZones: ['unknown'] });
  return { vpc, vpcSubnets: { subnets } };
}

export function importProps(stack: Stack, settings: ResourceSettings): WebhookSenderProps {
  const { domain, kmsKey } = settings;
  return {
    ...(domain && { domain: importDomain(stack, domain) }),
    ...(kmsKey && { kmsKey: importKey(stack, 'Key', kmsKey) }),
    ...importNetwork(stack, settings),
  };
}

export function grantRoles(stack: Stack, sender: WebhookSender, arns: readonly string[] = []): void {
  if (arns.length === 0) return;
  const policy = new Policy(stack, 'Publishing', {
    // A role may publish to several senders. With the CDK's own name, each stack's policy would replace the last one.
    policyName: `${stack.stackName.slice(0, 96)}-${stack.region}-publish`,
    roles: arns.map((arn) => Role.fromRoleArn(stack, arn, arn)),
  });
  sender.grantPublish(policy);
}
