import { type Endpoint, isDeleted } from '../domain/endpoint/endpoint';
import type { DeliveryPolicy } from '../domain/endpoint/policy';
import type { Subscription } from '../domain/endpoint/subscription';
import type { AwsTarget, HttpTarget, PollingTarget, Target } from '../domain/endpoint/target';
import type { Widening } from '../domain/endpoint/widening';
import type { Ordering } from '../domain/ordering/settings';
import type { SignatureDescription } from '../signatures';
import type { Codec } from './core/codec';
import { objectOf } from './core/codec';
import type { Formats } from './core/documents';
import { ROW_FORMAT } from './core/rows';
import { HEALTH_CODEC } from './health-codec';
import { withOldUrls } from './older-formats';

const HTTP = objectOf<Omit<HttpTarget, 'kind' | 'unencryptedUrl'>>({
  url: 'url',
  isMasked: 'urlMasked',
  hasCredentials: 'hasUrlCredentials',
});

const AWS = objectOf<AwsTarget>({ kind: 'kind', arn: 'arn', roleArn: 'roleArn', detailType: 'detailType' });

const TARGETS: Record<Target['kind'], Codec<Target>> = {
  http: withOldUrls({ encode: HTTP.encode, decode: (stored) => ({ kind: 'http', ...HTTP.decode(stored) }) }),
  sqs: AWS,
  sns: AWS,
  eventBridge: AWS,
  pollingEndpoint: objectOf<PollingTarget>({ kind: 'kind', from: 'from' }),
};

/** A target with no stored kind is HTTP. */
const TARGET: Codec<Target> = {
  encode: (target) => TARGETS[target.kind].encode(target),
  decode: (stored) => TARGETS[(stored as Partial<Target>).kind ?? 'http'].decode(stored),
};

const SECOND_FORMAT = 2;
const THIRD_FORMAT = 3;

/** Release 0.1 would dial what is no URL or a masked one, or send without the filter, script, token or order. */
function needsSecondFormat({ target, subscription, policy, isTransformed }: Endpoint): boolean {
  const isNewTarget = target.kind !== 'http' || (target.isMasked && !target.unencryptedUrl);
  return Boolean(isNewTarget || subscription.filter || isTransformed || policy.usesOAuth2 || policy.ordering?.from);
}

/** Release 0.2 could not sign for it, or would leave out a signature, and an edit would drop its description. */
function needsThirdFormat(endpoint: Endpoint): boolean {
  const { signatureScheme, alsoSignStandard = false } = endpoint.policy;
  const isKnown = ['standard', 'stripe', 'razorpay', 'ed25519'].includes(signatureScheme);
  return (alsoSignStandard || !isKnown) && !isDeleted(endpoint);
}

export const ENDPOINT_FORMATS: Formats<Endpoint> = {
  newest: THIRD_FORMAT,
  of(endpoint) {
    if (needsThirdFormat(endpoint)) return THIRD_FORMAT;
    return needsSecondFormat(endpoint) ? SECOND_FORMAT : ROW_FORMAT;
  },
};

const DESCRIPTION = objectOf<SignatureDescription>({
  content: 'content',
  headers: 'headers',
  hash: 'hash',
  encoding: 'encoding',
  key: 'key',
  keyPrefix: 'keyPrefix',
  timestamp: 'timestamp',
  separator: 'separator',
});

const POLICY = objectOf<DeliveryPolicy>({
  signatureScheme: 'signatureScheme',
  signature: { name: 'signature', codec: DESCRIPTION },
  alsoSignStandard: 'alsoSignStandard',
  throttleRate: 'throttleRate',
  retryOn: 'retryOn',
  retryWindowSeconds: 'retryWindowSeconds',
  timeoutSeconds: 'timeoutSeconds',
  svixHeaders: 'svixHeaders',
  ordering: {
    name: 'ordering',
    codec: objectOf<Ordering>({ from: 'from', until: 'until', orderBy: 'orderBy', onGiveUp: 'onGiveUp' }),
  },
  usesOAuth2: 'usesOAuth2',
});

/** The stored document is flat: the fields of the four parts stand beside the endpoint's own. */
export const ENDPOINT_CODEC = objectOf<Endpoint>({
  id: 'id',
  appId: 'appId',
  uid: 'uid',
  description: 'description',
  metadata: 'metadata',
  svixVersion: 'svixVersion',
  widened: { name: 'widened', codec: objectOf<Widening>({ at: 'at', eventTypes: 'eventTypes' }) },
  subscribedAt: 'subscribedAt',
  subscription: { codec: objectOf<Subscription>({ eventTypes: 'eventTypes', channels: 'channels', filter: 'filter' }) },
  target: { codec: TARGET },
  policy: { codec: POLICY },
  isTransformed: 'transformed',
  encryptedSecrets: 'sealed',
  health: { codec: HEALTH_CODEC },
  createdAt: 'createdAt',
  updatedAt: 'updatedAt',
});
