import type { Stack } from 'aws-cdk-lib';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { FilterOrPolicy, SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import type { SourceProps } from '../sources/props';
import type { WebhookSender } from '../webhook-sender';
import { importKey } from './imports';
import type { Pattern, ResourceSettings, SourceSetting } from './settings';

function mapFields<To>(pattern: Pattern, map: (value: unknown) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(pattern).map(([field, value]) => [field, map(value)]));
}

const toFilter = (conditions: unknown): SubscriptionFilter => new SubscriptionFilter(conditions as unknown[]);

const toBodyFilter = (value: unknown): FilterOrPolicy =>
  Array.isArray(value)
    ? FilterOrPolicy.filter(toFilter(value))
    : FilterOrPolicy.policy(mapFields(value as Pattern, toBodyFilter));

function sourceProps(stack: Stack, name: string, setting: SourceSetting): SourceProps {
  const { queue, topic, table, bus, eventPattern, encryptionKey, filterPolicy, filterPolicyWithMessageBody, ...paths } =
    setting;
  // One construct for each ARN, as that is how `addSource` sees that two sources read the same queue or stream.
  const once = <Imported>(arn: string, make: (id: string) => Imported): Imported =>
    (stack.node.tryFindChild(arn) as Imported | undefined) ?? make(arn);
  const key = encryptionKey ? once(encryptionKey, (id) => importKey(stack, id, encryptionKey)) : undefined;
  return {
    ...paths,
    ...(queue && {
      queue: once(queue, (id) => Queue.fromQueueAttributes(stack, id, { queueArn: queue, keyArn: key?.keyArn })),
    }),
    ...(topic && { topic: once(topic, (id) => Topic.fromTopicArn(stack, id, topic)) }),
    ...(table && {
      table: once(table, (id) =>
        Table.fromTableAttributes(stack, id, {
          tableName: table.split('/')[1],
          tableStreamArn: table,
          encryptionKey: key,
        }),
      ),
    }),
    ...(bus && {
      rule: new Rule(stack, `${name}Rule`, {
        eventBus: once(bus, (id) => EventBus.fromEventBusArn(stack, id, bus)),
        eventPattern,
      }),
    }),
    ...(filterPolicy && { filterPolicy: mapFields(filterPolicy, toFilter) }),
    ...(filterPolicyWithMessageBody && {
      filterPolicyWithMessageBody: mapFields(filterPolicyWithMessageBody, toBodyFilter),
    }),
  };
}

export function addSources(stack: Stack, sender: WebhookSender, sources: ResourceSettings['sources'] = {}): void {
  for (const [name, setting] of Object.entries(sources)) sender.addSource(name, sourceProps(stack, name, setting));
}
