import { Annotations, ArnFormat, Stack } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';

/**
 * CloudWatch Logs and alarms use the key as service principals, so the key policy must allow them. The statements name
 * none of our resources, because that would be a circular dependency with the key.
 */
export function allowLogsAndAlarms(scope: Construct, key: IKey): void {
  const stack = Stack.of(scope);
  const logGroups = stack.formatArn({
    service: 'logs',
    resource: 'log-group',
    resourceName: '*',
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  const statements = [
    new PolicyStatement({
      principals: [new ServicePrincipal(`logs.${stack.region}.amazonaws.com`)],
      actions: ['kms:Encrypt', 'kms:Decrypt', 'kms:ReEncrypt*', 'kms:GenerateDataKey*', 'kms:Describe*'],
      resources: ['*'],
      conditions: { ArnLike: { 'kms:EncryptionContext:aws:logs:arn': logGroups } },
    }),
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['kms:Decrypt', 'kms:GenerateDataKey*'],
      resources: ['*'],
      conditions: { StringEquals: { 'aws:SourceAccount': stack.account } },
    }),
  ];
  if (statements.every((statement) => key.addToResourcePolicy(statement).statementAdded)) return;
  Annotations.of(scope).addWarningV2(
    'cdk-webhook-sender:kmsKey',
    'kmsKey is imported, so its policy cannot be changed here. Unless it allows CloudWatch Logs the deploy fails, and ' +
      'unless it allows CloudWatch no alarm is ever sent. See docs/going-live.md#kms-key in cdk-webhook-sender.',
  );
}

/** EventBridge and SNS encrypt what they send to a source's queues. The queues' policies say which rules or topic. */
export function allowFeed(scope: Construct, key: IKey, service: string, account: string): void {
  const statement = new PolicyStatement({
    principals: [new ServicePrincipal(service)],
    actions: ['kms:Decrypt', 'kms:GenerateDataKey'],
    resources: ['*'],
    conditions: { StringEquals: { 'aws:SourceAccount': account } },
  });
  if (key.addToResourcePolicy(statement).statementAdded) return;
  Annotations.of(scope).addWarningV2(
    'cdk-webhook-sender:sourceKmsKey',
    `kmsKey is imported, so its policy cannot be changed here. Unless it allows ${service}, every event of this ` +
      'source is lost. See docs/reference/sources.md#encryption in cdk-webhook-sender.',
  );
}
