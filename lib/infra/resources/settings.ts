import type { SourceProps } from '../sources/props';

/** Settings that name a team's existing resources by ARN or id, where a stack in TypeScript would pass constructs. */
export interface ResourceSettings {
  /**
   * A custom domain for the API and the portal: an object with its `name`, the ARN of its `certificate`, and optionally
   * the id of its `hostedZone` and the ARN of a `gatewayCertificate`.
   * @default - the name that API Gateway or CloudFront gives
   */
  readonly domain?: DomainSetting;
  /**
   * The ARN or id of a KMS key that encrypts the table, queues, payloads, secrets, logs and alarm topics. The stack cannot
   * change its policy.
   * @default - AWS owned or AWS managed keys; the alarm topics are not encrypted
   */
  readonly kmsKey?: string;
  /**
   * The id of a VPC to send every attempt from, so that receivers see its NAT gateways' addresses. It needs `vpcSubnets`.
   * @default - from Lambda's own changing addresses
   */
  readonly vpc?: string;
  /**
   * The ids of the subnets of `vpc` to send from. They must be private, with a route to the internet.
   * @default none
   */
  readonly vpcSubnets?: readonly string[];
  /**
   * The ARNs of IAM roles in the stack's account that may publish to any application with no key, as after `grantPublish`.
   * @default none
   */
  readonly publishingRoles?: readonly string[];
  /**
   * Sources by name. Each has the props of `addSource`, and the ARN of a `queue`, of a `topic`, of a `table`'s stream, or
   * of a `bus` with an `eventPattern`. `encryptionKey` is the ARN of the KMS key of a queue or table that has one.
   * @default none
   */
  readonly sources?: Readonly<Record<string, SourceSetting>>;
}

export interface DomainSetting {
  readonly name: string;
  readonly certificate: string;
  readonly gatewayCertificate?: string;
  readonly hostedZone?: string;
}

/** In the JSON of EventBridge or SNS. */
export type Pattern = Readonly<Record<string, unknown>>;

/** The props that take a construct, or one of the CDK's filters. */
type InCode = 'rule' | 'queue' | 'topic' | 'table' | 'filterPolicy' | 'filterPolicyWithMessageBody';

export interface SourceSetting extends Omit<SourceProps, InCode> {
  readonly queue?: string;
  readonly topic?: string;
  readonly table?: string;
  readonly bus?: string;
  readonly eventPattern?: Pattern;
  readonly encryptionKey?: string;
  readonly filterPolicy?: Pattern;
  readonly filterPolicyWithMessageBody?: Pattern;
}
