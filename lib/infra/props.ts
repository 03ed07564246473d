import type { Duration } from 'aws-cdk-lib';
import type { IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { RetryOn } from '../../lambdas/domain/settings';
import type { SignatureDescription, SignatureScheme } from '../../lambdas/signatures';
import type { ApiProps } from './api/props';
import type { StorageProps } from './storage/props';

export interface WebhookSenderProps extends ApiProps, StorageProps {
  /**
   * The base of the exponential backoff with full jitter.
   * The wait before retry n is uniform between 0 and `min(retryCap, retryBase * 2^(n-1))`.
   * @default Duration.seconds(5)
   */
  readonly retryBase?: Duration;
  /**
   * The longest wait between two attempts.
   * @default Duration.hours(6)
   */
  readonly retryCap?: Duration;
  /**
   * How long a delivery is retried, from its first attempt.
   * @default Duration.days(3)
   */
  readonly retryWindow?: Duration;
  /**
   * Which failures are retried: only `transient` ones, or `all`. With `never`, delivery is at most once.
   * @default 'transient'
   */
  readonly retryOn?: RetryOn;
  /**
   * Gives a delivery up after this many attempts, even if its retry window has not ended.
   * @default - no limit within `retryWindow`
   */
  readonly maxAttempts?: number;
  /**
   * The circuit breaker parks the deliveries of an endpoint that is down, and probes it until it returns.
   * @default true
   */
  readonly circuitBreaker?: boolean;
  /**
   * Also sends `svix-id`, `svix-timestamp` and `svix-signature`, for receivers that were written for Svix.
   * @default false
   */
  readonly svixHeaders?: boolean;
  /**
   * How new endpoints sign. Each keeps its own copy, so a change here leaves existing endpoints as they are.
   * @default 'standard'
   */
  readonly signatureScheme?: SignatureScheme;
  /**
   * The description of your own format, which `signatureScheme: 'custom'` requires. As a setting it may be JSON.
   * @default - none
   */
  readonly signature?: SignatureDescription;
  /**
   * How long deliveries are parked and probed when an endpoint refuses every message with a 3xx, 401, 403, 404 or 405,
   * as during a broken deploy. With zero, every refusal is final.
   * @default Duration.hours(1)
   */
  readonly refusalGrace?: Duration;
  /**
   * How long an endpoint fails before its contacts get an email.
   * @default Duration.hours(1)
   */
  readonly warnAfter?: Duration;
  /**
   * How long an endpoint fails before it is disabled.
   * @default Duration.days(3)
   */
  readonly disableAfter?: Duration;
  /**
   * The timeout of one attempt, at most 60 seconds.
   * @default Duration.seconds(15)
   */
  readonly requestTimeout?: Duration;
  /**
   * How long messages and their history can be read and replayed, in whole days.
   * @default Duration.days(30)
   */
  readonly retention?: Duration;
  /**
   * Private networks that endpoints may be in, as CIDRs. They are exempt from the SSRF protection.
   * There is room for about 60 IPv4 CIDRs.
   * @default - public addresses only
   */
  readonly allowedNetworks?: readonly string[];
  /**
   * Accepts endpoint URLs without TLS.
   * @default false
   */
  readonly allowHttp?: boolean;
  /**
   * Lets tenants have messages delivered to their own SQS queues, SNS topics and EventBridge buses. The service may then
   * assume any role in another account that trusts this one.
   * @default false
   */
  readonly allowAwsDestinations?: boolean;
  /**
   * The ids of further accounts that no destination may use, such as your organization's other accounts.
   * @default - only the stack's own account is denied
   */
  readonly deniedAwsAccounts?: readonly string[];
  /**
   * Refuses a publish whose event type is unknown or archived, or whose payload fits none of that type's versions.
   * @default false
   */
  readonly validatePayloads?: boolean;
  /**
   * Lets endpoints have a script that changes or cancels their webhooks. It adds the function in which scripts run.
   * @default false
   */
  readonly allowTransformations?: boolean;
  /**
   * The address that email comes from. It, or its domain, must be verified in SES in the stack's region.
   * @default - no email is sent, and synth warns
   */
  readonly senderEmail?: string;
  /**
   * Your name as your customers know it, for the sender, subject and signature of each email.
   * @default - emails carry no name
   */
  readonly senderName?: string;
  /**
   * Where replies to an email go.
   * @default - to `senderEmail`
   */
  readonly replyToEmail?: string;
  /**
   * The page of yours on which customers find the portal. Each email links to it.
   * @default - emails have no link
   */
  readonly portalUrl?: string;
  /**
   * Your name in the portal's header and title.
   * @default - `senderName`, or else "Webhooks"
   */
  readonly portalName?: string;
  /**
   * The colour of the portal's buttons and links, in hex, such as `#0a7d55`. Text gets a shade of it that is readable.
   * @default - indigo
   */
  readonly portalAccent?: string;
  /**
   * The path of a PNG, JPEG, WebP or SVG file of up to 256 KiB, for the portal's header. The stack serves a copy.
   * @default - a neutral icon
   */
  readonly portalLogo?: string;
  /**
   * The operator's address, for alarms and a copy of each email.
   * @default - alarms reach only the subscribers that you add to `alarmTopic`, and synth warns
   */
  readonly alertEmail?: string;
  /**
   * Gets the alarm and the emails about tenants' broken endpoints. `alertEmail` then gets only the service's own
   * faults.
   * @default - they go to `alertEmail`
   */
  readonly endpointAlertEmail?: string;
  /**
   * A topic of yours for the alarm about tenants' broken endpoints. It must let CloudWatch publish.
   * @default - a new topic if `endpointAlertEmail` is set, and otherwise `alarmTopic`
   */
  readonly endpointAlarmTopic?: ITopic;
  /**
   * `essential` costs less: it has no dashboard and no metric filters, and keeps the alarms for dead letters, a stalled
   * stream and the service's own faults.
   * @default 'full'
   */
  readonly monitoring?: 'full' | 'essential';
  /**
   * An alarm fires when this many applications begin to fail within 15 minutes, which suggests a fault on your side.
   * @default 5
   */
  readonly failingApplicationsThreshold?: number;
  /**
   * The most batches of ten jobs that `deliver` works on at once, from 2 to 1,000. First attempts and retries each have
   * this limit. Below 20 it also caps the task and dispatch queues. See docs/going-live.md#checklist for Lambda's quota.
   * @default 200
   */
  readonly maxConcurrency?: number;
  /**
   * How long the functions' logs are kept.
   * @default RetentionDays.ONE_MONTH
   */
  readonly logRetention?: RetentionDays;
  /**
   * Encrypts the table, queues, payloads, secrets, logs and alarm topics. See docs/going-live.md#kms-key.
   * @default - AWS owned or AWS managed keys; the alarm topics are not encrypted
   */
  readonly kmsKey?: IKey;
  /**
   * Sends every attempt from this VPC, so that receivers see the addresses of its NAT gateways.
   * See docs/going-live.md#fixed-egress-address.
   * @default - from Lambda's own changing addresses
   */
  readonly vpc?: IVpc;
  /**
   * The subnets of `vpc` to send from.
   * @default - the private ones with a route to the internet
   */
  readonly vpcSubnets?: SubnetSelection;
}
