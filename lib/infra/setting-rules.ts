import { isIP } from 'node:net';
import { inspect } from 'node:util';
import { parseJson } from '../../lambdas/domain/json/parse';
import { LIMITS } from '../../lambdas/domain/limits';
import { RETRY_ON } from '../../lambdas/domain/settings';
import { descriptionProblem, SIGNATURE_SCHEMES, type SignatureDescription } from '../../lambdas/signatures';

/** A mistake in the settings. The user sees its message, and no stack trace. */
export class SettingError extends Error {}

/** Validates a value from `cdk.json`, or the text that follows `-c key=`. */
type Rule<Value> = (given: unknown, name: string) => Value;

function refuse(name: string, expected: string, given: unknown): never {
  throw new SettingError(`${name} must be ${expected}, but is ${inspect(given)}.`);
}

function amount(min: number, max: number, unit: string, { whole = true } = {}): Rule<number> {
  return (given, name) => {
    const value = typeof given === 'string' && /^\s*\d*\.?\d+\s*$/.test(given) ? Number(given) : given;
    if (typeof value === 'number' && value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    return refuse(name, `a ${whole ? 'whole ' : ''}number of ${unit} from ${min} to ${max}`, given);
  };
}

function oneOf<Word extends string>(words: readonly Word[]): Rule<Word> {
  return (given, name) =>
    words.find((word) => word === String(given).trim().toLowerCase()) ??
    refuse(name, `one of ${words.join(', ')}`, given);
}

function text(pattern: RegExp, expected: string): Rule<string> {
  return (given, name) =>
    typeof given === 'string' && pattern.test(given.trim()) ? given.trim() : refuse(name, expected, given);
}

const flag: Rule<boolean> = (given, name) => oneOf(['true', 'false'])(given, name) === 'true';

const email = text(/^[\w.!#$%&'+/=^`{|}~-]+@[a-z\d-]+(\.[a-z\d-]+)+$/i, 'one plain address, such as ops@example.com');

const displayName = text(/^[^\p{Cc}\p{Zl}\p{Zp}]{1,64}$/u, 'one line of at most 64 characters, such as Acme Payments');

export const hostName = text(/^([a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*$/i, 'a host name, such as webhooks.example.com');

const entriesOf = (given: unknown): string[] =>
  (Array.isArray(given) ? given : String(given).split(','))
    .map((entry) => String(entry).trim())
    .filter((entry) => entry !== '');

/** The console shows an account's id in groups of four. */
const accounts: Rule<string[]> = (given, name) =>
  entriesOf(given).map((entry) =>
    /^\d{4}-?\d{4}-?\d{4}$/.test(entry)
      ? entry.replaceAll('-', '')
      : refuse(`Each of ${name}`, 'the 12 digits of an AWS account, as a string', entry),
  );

const networks: Rule<string[]> = (given, name) =>
  entriesOf(given).map((entry) => {
    const [, address = '', bits] = /^([^%]+)\/(\d{1,3})$/.exec(entry) ?? [];
    const family = isIP(address);
    if (family !== 0 && Number(bits) <= (family === 4 ? 32 : 128)) return entry;
    return refuse(`Each of ${name}`, 'a CIDR, such as 10.0.0.0/8 or 10.1.2.3/32', entry);
  });

/** API Gateway refuses a burst over the account's: 5,000, or 1,250 in the regions where its rate is 2,500. */
const defaultBurst = (rate: number): number => Math.min(rate, rate <= 2500 ? 1250 : 5000);

/** An object, also as JSON, or the rate alone. */
const throttle: Rule<{ rateLimit: number; burstLimit: number }> = (given, name) => {
  const value = typeof given === 'string' ? parseJson(given) : given;
  const {
    rateLimit,
    burstLimit = defaultBurst(Number(rateLimit)),
    ...others
  } = typeof value === 'number' ? { rateLimit: value } : Object(value);
  if (rateLimit === undefined || Object.keys(others).length > 0) {
    return refuse(name, 'a number of requests a second, or such as {"rateLimit": 100, "burstLimit": 200}', given);
  }
  const requests = amount(1, 1_000_000, 'requests');
  return {
    rateLimit: requests(rateLimit, `${name}.rateLimit`),
    burstLimit: requests(burstLimit, `${name}.burstLimit`),
  };
};

/** An object, also as JSON. */
const description: Rule<SignatureDescription> = (given, name) => {
  const value = typeof given === 'string' ? parseJson(given) : given;
  const invalid = descriptionProblem(value);
  if (invalid) throw new SettingError(`${[name, ...invalid.path].join('.')} ${invalid.problem}.`);
  return value as SignatureDescription;
};

/** The names of the CDK's `RemovalPolicy` have underscores where its values have hyphens. */
const removalPolicy: Rule<string> = (given, name) =>
  oneOf(['retain-on-update-or-delete', 'retain', 'destroy'])(String(given).replaceAll('_', '-'), name);

const secretArn = text(
  /^arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+-[a-z\d]{6}$/i,
  'the complete ARN of a secret, which ends in a hyphen and six characters',
);

/** Lambda allows 4 KB of environment variables, and resource names may need half of that. */
export const SETTINGS_BYTES = 2040;

const DAY_SECONDS = 86_400;

/** Every context key of the app and of `dev`. */
export const RULES = {
  retryBaseSeconds: amount(0.001, DAY_SECONDS, 'seconds', { whole: false }),
  retryCapSeconds: amount(0.001, 7 * DAY_SECONDS, 'seconds', { whole: false }),
  retryWindowSeconds: amount(1, 30 * DAY_SECONDS, 'seconds'),
  retryOn: oneOf(RETRY_ON),
  maxAttempts: amount(1, 10_000, 'attempts'),
  circuitBreaker: flag,
  svixHeaders: flag,
  signatureScheme: oneOf(SIGNATURE_SCHEMES),
  signature: description,
  refusalGraceSeconds: amount(0, DAY_SECONDS, 'seconds'),
  warnAfterSeconds: amount(1, 365 * DAY_SECONDS, 'seconds'),
  disableAfterSeconds: amount(1, 365 * DAY_SECONDS, 'seconds'),
  requestTimeoutSeconds: amount(1, LIMITS.timeoutSeconds, 'seconds', { whole: false }),
  retentionDays: amount(1, 3650, 'days'),
  allowedNetworks: networks,
  allowHttp: flag,
  allowAwsDestinations: flag,
  deniedAwsAccounts: accounts,
  validatePayloads: flag,
  allowTransformations: flag,
  senderEmail: email,
  senderName: displayName,
  replyToEmail: email,
  portalUrl: text(
    /^https?:\/\/[!-~]{1,300}$/i,
    'a URL of at most 300 characters, such as https://example.com/webhooks',
  ),
  portalName: displayName,
  portalAccent: text(/^#?([\da-f]{3}){1,2}$/i, 'a colour in hex, such as #0a7d55'),
  portalLogo: text(/^(?!https?:|data:).+$/i, 'the path of an image file, as the portal loads nothing from other sites'),
  publicCatalog: flag,
  alertEmail: email,
  endpointAlertEmail: email,
  monitoring: oneOf(['full', 'essential']),
  failingApplicationsThreshold: amount(1, 5000, 'applications'),
  maxConcurrency: amount(2, 1000, 'batches'),
  webAclArn: text(
    /^arn:aws:wafv2:us-east-1:\d{12}:global\/webacl\/[\w-]+\/[\w-]+$/,
    'the ARN of a web ACL with the scope CLOUDFRONT, such as arn:aws:wafv2:us-east-1:111122223333:global/webacl/NAME/ID',
  ),
  allowDirectAccess: flag,
  originSecretVersion: amount(1, 1_000_000, 'versions'),
  apiThrottle: throttle,
  deletionProtection: flag,
  removalPolicy,
  existingTableStreamArn: text(
    /^arn:[\w-]+:dynamodb:[\w-]+:\d{12}:table\/[\w.-]{3,255}\/stream\/[\w:.-]+$/,
    "the ARN of a table's stream, which ends in table/NAME/stream/TIME (a restored table has none until you turn it on)",
  ),
  existingPayloadBucketName: text(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, 'the name of a bucket, without s3:// or arn:'),
  existingEncryptionKeySecretArn: secretArn,
  existingAdminKeySecretArn: secretArn,
  stackName: text(/^[a-z][a-z\d-]{0,127}$/i, 'a letter followed by at most 127 letters, digits and hyphens'),
} as const;

export type SettingKey = keyof typeof RULES;

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(RULES, key);
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const [i, character] of [...from].entries()) {
    const next = [i + 1];
    for (let j = 0; j < to.length; j++) {
      next.push(Math.min(Number(next[j]) + 1, Number(row[j + 1]) + 1, Number(row[j]) + (character === to[j] ? 0 : 1)));
    }
    row = next;
  }
  return Number(row[to.length]);
}

/** The setting that a key was probably meant to be: a typo, another case, or the unit left off. */
export function likelySetting(key: string): SettingKey | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_]|(seconds|days)$/g, '');
  return (Object.keys(RULES) as SettingKey[]).find(
    (known) => editDistance(plain(key), plain(known)) <= 2 || editDistance(key, known) <= 2,
  );
}

export function unknownSetting(key: string): SettingError {
  const likely = likelySetting(key);
  const hint = likely ? `Did you mean ${likely}?` : `The settings are ${Object.keys(RULES).join(', ')}.`;
  return new SettingError(`There is no setting ${inspect(key)}. ${hint}`);
}
