import { inspect } from 'node:util';
import { parseJson } from '../../../lambdas/domain/json/parse';
import { entriesOf, hostName, type Rule, refuse, SettingError, text } from '../rule';
import type { DomainSetting, Pattern, ResourceSettings, SourceSetting } from './settings';

/** The most that one function can be in. */
const MAX_SUBNETS = 16;

const regional = (service: string, resource: string): string =>
  `arn:aws[a-z-]*:${service}:[a-z\\d-]+:\\d{12}:${resource}`;

const arnOf = (what: string, service: string, resource: string, example: string): Rule<string> =>
  text(
    new RegExp(`^${regional(service, resource)}$`),
    `the ARN of ${what}, such as arn:aws:${service}:eu-west-1:111122223333:${example}`,
  );

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** An object, also as JSON. */
function entriesIn(given: unknown, name: string, expected: string): [string, unknown][] {
  const value = typeof given === 'string' ? parseJson(given) : given;
  return Object.entries(isObject(value) ? value : refuse(name, expected, given));
}

function fields<Value>(rules: Record<keyof Value, Rule<unknown>>, required: (keyof Value & string)[]): Rule<Value> {
  return (given, name) => {
    const entries = entriesIn(given, name, `an object, or its JSON, with ${required.join(' and ')}`);
    const unknown = entries.find(([key]) => !Object.hasOwn(rules, key));
    if (unknown) {
      throw new SettingError(`${name} has no field ${inspect(unknown[0])}. It has ${Object.keys(rules).join(', ')}.`);
    }
    // Terraform's `jsonencode` writes a field that is left out as null.
    const present = entries.filter(([, value]) => value !== null && value !== undefined);
    const missing = required.find((field) => !present.some(([key]) => key === field));
    if (missing) throw new SettingError(`${name}.${missing} is required.`);
    const checked = present.map(([key, value]) => [key, rules[key as keyof Value](value, `${name}.${key}`)]);
    return Object.fromEntries(checked);
  };
}

/** An array, also as JSON, or entries with commas between them. */
function listOf(rule: Rule<string>): Rule<string[]> {
  return (given, name) => {
    const parsed = typeof given === 'string' && parseJson(given);
    return [...new Set(entriesOf(Array.isArray(parsed) ? parsed : given))].map((one) => rule(one, `Each of ${name}`));
  };
}

const KEY_ID = '([\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}|mrk-[\\da-f]{32})';

/** An IAM policy cannot name a key by its alias. */
const key = text(new RegExp(`^(${regional('kms', 'key/')})?${KEY_ID}$`), 'the ARN or id of a KMS key, not of an alias');

const certificate = arnOf('a certificate', 'acm', 'certificate/[\\w-]+', 'certificate/ID');

const zoneId = text(/^(\/hostedzone\/)?Z[A-Z\d]{1,31}$/, 'the id of a hosted zone, such as Z0123456789ABCDEFGHIJ');

const domain = fields<DomainSetting>(
  {
    name: hostName,
    certificate,
    gatewayCertificate: certificate,
    // Route 53's API returns the id with this prefix.
    hostedZone: (given, name) => zoneId(given, name).replace('/hostedzone/', ''),
  },
  ['name', 'certificate'],
);

const subnets: Rule<string[]> = (given, name) => {
  const ids = listOf(text(/^subnet-[\da-f]{8,17}$/, "a subnet's id, such as subnet-0123456789abcdef0"))(given, name);
  return ids.length > 0 && ids.length <= MAX_SUBNETS ? ids : refuse(name, `1 to ${MAX_SUBNETS} subnets`, given);
};

const role = text(
  /^arn:aws[a-z-]*:iam::\d{12}:role\/([!-~]+\/)?[\w+=,.@-]{1,64}$/,
  'the ARN of a role, such as arn:aws:iam::111122223333:role/NAME',
);

/** Only its shape: AWS knows operators that the service's own filters lack. */
const pattern: Rule<Pattern> = (given, name) => {
  if (!isObject(given) || Object.keys(given).length === 0) {
    return refuse(name, 'an object whose values are arrays, such as {"source": ["shop"]}', given);
  }
  for (const [field, value] of Object.entries(given)) {
    if (isObject(value)) pattern(value, `${name}.${field}`);
    else if (!Array.isArray(value) || value.length === 0) refuse(`${name}.${field}`, 'an array of matches', value);
  }
  return given;
};

const flatPattern: Rule<Pattern> = (given, name) =>
  Object.values(pattern(given, name)).some(isObject)
    ? refuse(name, 'flat, as attributes are: nested fields need filterPolicyWithMessageBody', given)
    : (given as Pattern);

const checkedByAddSource: Rule<unknown> = (given) => given;

const sourceFields = fields<SourceSetting>(
  {
    queue: arnOf('a queue', 'sqs', '[\\w-]{1,80}(\\.fifo)?', 'NAME'),
    topic: arnOf('a topic', 'sns', '[\\w-]{1,256}(\\.fifo)?', 'NAME'),
    table: arnOf("the table's stream", 'dynamodb', 'table/[\\w.-]{3,255}/stream/[\\w:.-]+', 'table/NAME/stream/TIME'),
    bus: arnOf('an event bus', 'events', 'event-bus/[\\w./-]{1,256}', 'event-bus/default'),
    eventPattern: pattern,
    encryptionKey: key,
    application: checkedByAddSource,
    eventType: checkedByAddSource,
    eventId: checkedByAddSource,
    channels: checkedByAddSource,
    tags: checkedByAddSource,
    payload: checkedByAddSource,
    onUnknownApplication: checkedByAddSource,
    filter: checkedByAddSource,
    filterPolicy: flatPattern,
    filterPolicyWithMessageBody: pattern,
    rawMessageDelivery: (given, name) => (typeof given === 'boolean' ? given : refuse(name, 'true or false', given)),
  },
  ['application'],
);

const source: Rule<SourceSetting> = (given, name) => {
  const value = sourceFields(given, name);
  const { queue, topic, table, bus, eventPattern, encryptionKey } = value;
  if ([queue, topic, table, bus].filter(Boolean).length !== 1) {
    throw new SettingError(`${name} needs exactly one of queue, topic, table and bus.`);
  }
  if (bus && !eventPattern) throw new SettingError(`${name}.eventPattern is required for a bus.`);
  if (eventPattern && !bus) throw new SettingError(`${name}.eventPattern is only for a bus.`);
  if (encryptionKey && !queue && !table)
    throw new SettingError(`${name}.encryptionKey is only for a queue or a table.`);
  if (value.filterPolicy && value.filterPolicyWithMessageBody) {
    throw new SettingError(`${name} can have only one of filterPolicy and filterPolicyWithMessageBody.`);
  }
  return value;
};

const sources: Rule<Record<string, SourceSetting>> = (given, name) => {
  const entries = entriesIn(given, name, 'an object, or its JSON, with each source under its name');
  return Object.fromEntries(entries.map(([id, value]) => [id, source(value, `${name}.${id}`)]));
};

export const RESOURCE_RULES = {
  domain,
  kmsKey: key,
  vpc: text(/^vpc-[\da-f]{8,17}$/, "a VPC's id, such as vpc-0123456789abcdef0"),
  vpcSubnets: subnets,
  publishingRoles: listOf(role),
  sources,
} as const satisfies { [Key in keyof Required<ResourceSettings>]: Rule<ResourceSettings[Key]> };

/** Only the default stack reads these. In a user's own app, a context key with one of their names is the app's. */
export const isResourceSetting = (name: string): name is keyof ResourceSettings => Object.hasOwn(RESOURCE_RULES, name);

export function resourceSettingsIn(context: Record<string, unknown>): ResourceSettings {
  const given = Object.entries(RESOURCE_RULES).filter(([name]) => (context[name] ?? undefined) !== undefined);
  return Object.fromEntries(given.map(([name, rule]) => [name, rule(context[name], name)]));
}
