import { quoted, subjectOf } from './problem-subject';

/** What is wrong with one field of a request. */
export interface Problem {
  /** The way to the field in the request's body or query, such as `['eventTypes', '2']`. */
  readonly path: readonly string[];
  /** What the tenant calls the field, such as "The rate limit". */
  readonly subject: string;
  /** Worded to follow the field's name. */
  readonly cause: string;
  readonly type?: string;
  /** What was sent, if the field is an item of a list. */
  readonly item?: string;
}

/** Ends with one full stop, whether or not the text brought its own. */
export function sentence(text: string): string {
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

/** The API's messages are for programmers, and some name its fields and the operator's settings. */
const PLAIN_WORDS: readonly (readonly [RegExp, string])[] = [
  [/, because the allowHttp setting is off/, ''],
  [/, or have the operator add its network to allowedNetworks/, ''],
  [/end them all with a gracePeriodSeconds of 0/, 'let the old ones expire now'],
  [/, by the task qtask_\w+/, ''],
  [/ once it is in the application's log.*/, ' shortly'],
  // A delivery's reason outlasts its cause.
  [/^The endpoint is disabled(?=$|\. It holds)/, 'The endpoint was disabled at the time'],
  [/the setting oauth2/, 'OAuth2'],
  [/with another tokenUrl or clientId/, 'with another token URL or client ID'],
  [/use clientId and clientSecret/, 'use the client ID and secret'],
  [/Check clientId, clientSecret and clientAuthentication/, 'Check the client ID, the secret and where they are sent'],
  [/Check clientAuthentication, scope/, 'Check where the ID and secret are sent, and the scopes'],
  [/Check clientId and clientSecret/, 'Check the client ID and secret'],
  [/Check tokenUrl/, 'Check the token URL'],
  [/no JSON with an access_token/, 'no access token'],
  [/set a throttleRate/, 'set a rate limit'],
  [/; use null to receive everything/, ''],
  [/ in a PATCH with the url/, ' with the new URL'],
  [/ for alsoSignStandard/, ''],
  [/the sender's setting deniedAwsAccounts has this account/, 'the sender does not deliver to this AWS account'],
  [/the sender's setting allowAwsDestinations is off/, 'destinations in AWS are no longer available'],
  [/the setting allowTransformations is off/, 'transformations are no longer available'],
];

export function plain(text: string): string {
  return sentence(PLAIN_WORDS.reduce((result, [written, words]) => result.replace(written, words), text));
}

/** Names each problem's item, or else the subject. */
export function describeProblems(problems: readonly Problem[], subject?: string): string {
  return problems
    .map((one) => `${one.item ? quoted(one.item) : (subject ?? one.subject)} ${plain(one.cause)}`)
    .join(' ');
}

/** A call that did not succeed, with a message for the tenant. The status is 0 when there was no response. */
export class CallError extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly code?: string,
    readonly problems: readonly Problem[] = [],
  ) {
    super(message);
  }

  /** The call may have taken effect all the same. */
  get isDoubtful(): boolean {
    return this.status === 0 || this.status >= 500 || this.code === 'in_progress';
  }
}

/** Stops a save that may be a mistake. Whoever throws it lets the same save through the next time. */
export class Question extends Error {
  constructor(
    readonly title: string,
    message: string,
    /** What the tenant needs to see to decide, by its labels. */
    readonly texts: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

function invalid(problems: readonly Problem[]): CallError {
  return new CallError(describeProblems(problems), 422, 'validation', problems);
}

/** For a form's own checks. It is shown like the API's refusal of that field. */
export function fieldError(name: string, cause: string): CallError {
  const path = name.split('.');
  return invalid([{ path, subject: subjectOf(path, cause), cause }]);
}

export function isMissing(error: unknown): boolean {
  return error instanceof CallError && error.status === 404;
}

const BY_CODE: Readonly<Record<string, string>> = {
  endpoint_disabled: 'The endpoint is disabled. Enable it first.',
  aws_destinations_off: 'Destinations in AWS are no longer available.',
  ordering_not_allowed: 'Ordering and polling are no longer available.',
  transformations_off: 'Transformations are no longer available.',
  forbidden: 'This link does not allow that.',
  in_progress: 'The service is still working on it.',
};

function problemOf({ loc, msg, type }: { loc: string[]; msg: string; type: string }, body: unknown): Problem {
  const path = loc.slice(1);
  const at = (parts: string[]): unknown =>
    parts.reduce((value, part) => (value as Record<string, unknown> | undefined)?.[part], body);
  const value = Array.isArray(at(path.slice(0, -1))) ? at(path) : undefined;
  const cause = msg.slice((path.join('.') || `The ${loc[0]}`).length + 1);
  return {
    path,
    subject: subjectOf(path, cause, body),
    cause,
    type,
    item: typeof value === 'string' ? value : undefined,
  };
}

/** `body` is what the request sent. */
export function refusal(status: number, text: string, body: unknown): CallError {
  if (status >= 500) return new CallError('Something went wrong on our side.', status);
  // API Gateway, a firewall or a proxy responded, and not in the API's error format.
  if (!text.startsWith('{"code"')) {
    const busy = status === 429 && 'The service is busy. Try again in a moment.';
    return new CallError(busy || `The request was refused with status ${status}.`, status);
  }
  const { code, detail } = JSON.parse(text);
  if (Array.isArray(detail)) return invalid(detail.map((one) => problemOf(one, body)));
  return new CallError(BY_CODE[code] ?? plain(detail), status, code);
}
