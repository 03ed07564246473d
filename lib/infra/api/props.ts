import type { ICertificate } from 'aws-cdk-lib/aws-certificatemanager';
import type { IHostedZone } from 'aws-cdk-lib/aws-route53';

export interface CustomDomain {
  /** The host name, such as `webhooks.example.com`. */
  readonly name: string;
  /** A certificate for `name`: in the stack's region, or with `webAclArn` in us-east-1. */
  readonly certificate: ICertificate;
  /**
   * With `allowDirectAccess`, the gateway too serves `name`, for callers whose DNS has not yet moved to CloudFront.
   * This is its certificate, in the stack's region.
   * @default - `certificate`, if the stack's `env` says us-east-1
   */
  readonly gatewayCertificate?: ICertificate;
  /**
   * The zone that gets the name's record.
   * @default - you add a CNAME record, to the value of the output `DomainTarget`
   */
  readonly hostedZone?: IHostedZone;
}

export interface ApiThrottle {
  /** Requests a second. */
  readonly rateLimit: number;
  /**
   * Requests at once.
   * @default - `rateLimit`, but at most 1,250, or 5,000 for a rate over 2,500, which are AWS's default quotas
   */
  readonly burstLimit?: number;
}

/** How the API is reached. */
export interface ApiProps {
  /**
   * A custom domain for the API and the portal. Links use it too. See docs/going-live.md#custom-domain.
   * @default - the name that API Gateway or CloudFront gives
   */
  readonly domain?: CustomDomain;
  /**
   * A WAF web ACL with the scope `CLOUDFRONT`. CloudFront then serves `apiUrl`, and the gateway's own URL takes only
   * requests that are signed with IAM. On a running stack, set `allowDirectAccess` with it at first.
   * See docs/going-live.md#waf.
   * @default - no WAF and no CloudFront
   */
  readonly webAclArn?: string;
  /**
   * With `webAclArn`, still serves requests that go around CloudFront and the web ACL, while publishers move.
   * @default false
   */
  readonly allowDirectAccess?: boolean;
  /**
   * With `webAclArn`, a new number makes CloudFront read the origin secret again, after you have changed the secret.
   * @default 1
   */
  readonly originSecretVersion?: number;
  /**
   * API Gateway returns 429 above this rate. All callers with a key share it, and each IAM route has it to itself.
   * See docs/going-live.md#throttling.
   * @default - the account's limit
   */
  readonly apiThrottle?: ApiThrottle;
  /**
   * Serves `/catalog` to anyone: the event types that have no feature flag, how to verify a signature, and the retry rules.
   * @default false
   */
  readonly publicCatalog?: boolean;
}
