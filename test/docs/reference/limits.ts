import { LIMITS, POLLING_BUDGET, READ_BUDGET, TOKEN_LIMITS } from '../../../lambdas/domain/limits';
import { described, table } from './markdown';

const SUBJECTS = {
  Publishing: {
    payloadBytes: 'A payload',
    nesting: 'Levels of objects and arrays in a payload, or in any other request',
    batchMessages: 'Messages in a batch',
    batchTextBytes: 'A batch, or a request with one message',
    batchBytes: 'A batch sent as `application/octet-stream`',
    channelsPerMessage: 'Channels of a message',
    tagsPerMessage: 'Tags of a message',
  },
  'Any request': {
    requestBytes: 'A request, other than a publish or an OpenAPI import',
    nameLength:
      'A name, uid, event type, channel, tag, `eventId`, `sessionId`, metadata key, header name or `Idempotency-Key`',
    descriptionLength: 'A description',
    urlLength: 'A URL',
    metadataBytes: 'Metadata',
    pageItems: 'Items in a page',
  },
  'Applications and endpoints': {
    endpointsPerApplication: 'Endpoints and destinations of an application, together',
    notificationEmails: 'Email addresses of an application',
    emailsPerHour: 'Emails about one application in an hour, counting each recipient. The rest go into a summary.',
    eventTypesPerEndpoint: 'Event types of an endpoint',
    eventTypesBytes: 'The names of those event types, together',
    channelsPerEndpoint: 'Channels of an endpoint',
    headersBytes: 'Custom headers of an endpoint, names and values together',
    pemLength: "Each of a client certificate's chain, key and certificate authorities",
    oauth2FieldLength: "Each of an OAuth2 client's id, secret, scope, audience and resource",
    throttleRate: '`throttleRate`, in requests a second',
    timeoutSeconds: 'The timeout of an attempt',
    signingSecrets: "An endpoint's secrets that sign at the same time, while rotations overlap",
    gracePeriodSeconds: 'How long an old secret still signs after a rotation',
    consumersPerDestination: 'Consumers of a polling destination',
    awsMessageBytes: 'A message to a queue, topic or bus, with its headers. A queue or topic may allow less.',
    detailTypeLength: "An EventBridge destination's detail type",
  },
  'Filters and scripts': {
    filterBytes: 'A payload filter, without white space',
    filterTerms: 'Terms of a filter: its field names and comparisons',
    wildcardLength: 'A wildcard in a filter',
    wildcardStars: 'Stars in a wildcard',
    scriptBytes: 'A script',
    variablesBytes: "A script's variables, together",
    scriptMemoryBytes: 'Memory for one run of a script',
    scriptCpuMs: 'CPU time for one run',
    scriptCpuMsPerMiB: 'Further CPU time for each MiB of the payload',
  },
  'Event types': {
    eventTypeSchemasBytes: "An event type's schemas, together",
    featureFlags: 'Feature flags of an event type, or of a portal token',
    importBytes: 'An OpenAPI import, and the event types made from it. `event-types push` splits a larger file.',
    importEventTypes: 'Event types in one import',
    schemaCompileSeconds: 'Time to compile one schema',
    payloadCheckSeconds: 'Time to validate one payload',
    schemaWorkSeconds: 'Time for all compiling and validating in one request',
  },
  'History and stats': {
    responseReadBytes: 'What is read of a response body, also from an OAuth2 token server',
    failureExcerptBytes: "What is stored of a failure's response body",
    successExcerptBytes: "What is stored of a success's response body",
    statsEntries: 'Deliveries or attempts that one request for stats counts, roughly',
    seriesBuckets: 'Buckets in a series of stats',
    waitingCounted: "Waiting deliveries that an endpoint's health counts",
    auditValueBytes: 'What the audit log keeps of one value',
    auditChangesBytes: "An audit entry's changes, past which it leaves out keys of `metadata`",
  },
  'The portal': {
    tokenSeconds: "A portal token's lifetime",
    expiredSessions: '`sessionIds` in one call that ends tokens',
    logoBytes: 'The logo',
  },
  Operating: {
    pauses: 'Pauses at the same time',
    runningWithdrawals: 'Withdrawals that run at the same time',
    scopeEventTypes: 'Event types that one pause or withdrawal names',
    withdrawnIds: 'Message ids in one withdrawal',
    erasedIds: 'Message ids in one call that erases payloads',
    revokedKeysListed: 'Revoked keys that the response of `revoke-all` lists',
  },
};

const TOKEN_CALLS = {
  test: 'Test messages',
  resend: 'Resends',
  replay: 'Bulk replays',
  roleCheck: "Saving a destination's `config`",
  restart: 'Enabling, resuming, or setting the URL of a failing endpoint',
  preview: 'Previews, filter checks, and saving a script',
  edit: "Any other change to an endpoint, a destination, a polling key or the application's settings",
  rotate: 'Rotating a secret',
};

const number = (value: number) => value.toLocaleString('en');

/** By the end of a limit's name, with the largest unit first. */
const UNITS: [RegExp, Record<string, number>][] = [
  [/Bytes$/, { MiB: 2 ** 20, MB: 1e6, KiB: 1024, bytes: 1 }],
  [/Seconds$/, { days: 86_400, s: 1 }],
  [/Ms(Per\w+)?$/, { ms: 1 }],
  [/Length$/, { characters: 1 }],
];

function amount(name: string, value: number): string {
  const [, units] = UNITS.find(([ending]) => ending.test(name)) ?? [];
  if (!units) return number(value);
  const [unit, size] = Object.entries(units).find(([, size]) => value % size === 0);
  return `${number(value / size)} ${unit}${unit === 'MB' ? ` (${number(value)} bytes)` : ''}`;
}

const label = (labels: object, name: string) =>
  described(labels[name], `The limit ${name}`, 'Add it to test/docs/reference/limits.ts');

export function limitParts(limits: Record<string, number> = LIMITS) {
  for (const name of Object.keys(limits)) label(Object.assign({}, ...Object.values(SUBJECTS)), name);
  const sections = Object.entries(SUBJECTS).map(([subject, labels]) => {
    const rows = Object.entries(labels)
      .filter(([name]) => name in limits)
      .map(([name, text]) => [text, amount(name, limits[name])]);
    return `### ${subject}\n\n${table(['What', 'At most'], rows)}`;
  });
  const calls = Object.entries(TOKEN_LIMITS).map(([name, { atOnce, thenEverySeconds }]) => [
    label(TOKEN_CALLS, name),
    number(atOnce),
    `${thenEverySeconds} s`,
  ]);
  const budget = ({ free, perSecond, burstSeconds }) =>
    table(
      ['Free units for each call', 'The budget holds', 'It refills each second by'],
      [[free, perSecond * burstSeconds, perSecond].map(number)],
    );
  return {
    sizes: sections.join('\n\n'),
    'token-calls': table(['Calls', 'At once', 'Then one every'], calls),
    'read-budget': budget(READ_BUDGET),
    'polling-budget': budget(POLLING_BUDGET),
  };
}
