import { descriptionOf, type SignatureDescription, type SignatureScheme } from '../../signatures';
import { shownHeaders } from '../../signatures/described';
import { isTestMessageId } from '../../signatures/test-id';
import { isArn } from '../aws/arn';
import type { Message } from '../message';
import type { Random } from '../random';
import type { RetryOn } from '../settings';
import { SECOND, sortable } from '../time';
import type { Method } from '../transformation/changes';

/** What a script can change in a request. */
export interface SentRequest {
  readonly method: Method;
  readonly isBodyChanged: boolean;
  readonly isPathChanged: boolean;
  /** The changed path and query, masked. It may be made from the payload, so it is erased with the response. */
  readonly path?: string;
}

export interface Attempt {
  /** Counts from 1, and goes on counting through replays. */
  readonly number: number;
  readonly at: number;
  /** Tells apart the attempts of duplicate jobs. */
  readonly nonce: string;
  /** The endpoint's address at the time, masked. */
  readonly url: string;
  /** `none` if the attempt ended before anything was sent. Releases 0.1 and 0.2 did not record it. */
  readonly request?: SentRequest | 'none';
  readonly latencyMs: number;
  /** 0 when there was no response. */
  readonly statusCode: number;
  /** `timeout`, `dns`, `connect`, `tls`, `protocol`, `forbidden_address`, `oauth2` or `script`, with no response. */
  readonly errorCode?: string;
  /** The start of the response body, or what went wrong. Absent once erased. */
  readonly response?: string;
  /** Whether `response` is only the start. Absent once erased, and in attempts of release 0.1. */
  readonly responseTruncated?: boolean;
  /** The few that help to explain a response, by lower-case name. Absent once erased. */
  readonly responseHeaders?: Readonly<Record<string, string>>;
  /** Part of a replay. */
  readonly manual: boolean;
  readonly signatureScheme: SignatureScheme;
  /** Under `custom`, whose description can change later: its headers as they were sent, masked. */
  readonly customHeaders?: Readonly<Record<string, string>>;
  /** Whether the Standard Webhooks signature went beside the scheme's own. */
  readonly alsoSignedStandard?: boolean;
  /** The headers that the endpoint added, whose values are secret. */
  readonly secretHeaders: readonly string[];
  /** Whether the request had `ACCEPT_HEADERS`. Release 0.1 did not send them. */
  readonly sentAccept?: boolean;
  readonly sentSvixHeaders?: boolean;
  /** Set if its request was signed later than `at`, after a wait for a token. */
  readonly signedAt?: number;
  /** Of a delivery to an ordered endpoint. */
  readonly sequence?: number;
}

/** The `errorCode` of an attempt that ended in its script, before any request. */
export const SCRIPT_ERROR = 'script';

export function attemptNonce(number: number, random: Random): string {
  const digits = (value: number): string => value.toString(36).padStart(4, '0');
  return digits(number) + digits(Math.floor(random() * 36 ** 4));
}

/** The `webhook-attempt` that was sent. Of two attempts at once, the one that ends later is recorded under the next. */
function sentNumber({ nonce }: Attempt): number {
  return Number.parseInt(nonce.slice(0, 4), 36);
}

/** Of an attempt that does not say, only a response, or an error from before any connection, tells. */
export function wasSent({ request, errorCode, statusCode }: Attempt): boolean | undefined {
  if (request) return request !== 'none';
  if (errorCode === SCRIPT_ERROR || errorCode === 'dns' || errorCode === 'forbidden_address') return false;
  return statusCode > 0 && !errorCode ? true : undefined;
}

/** Sorts a delivery's attempts by time. */
export function attemptKey(attempt: Attempt): string {
  return sortable(attempt.at) + attempt.nonce;
}

export function attemptId(endpointId: string, attempt: Attempt): string {
  return `atmpt_${attemptKey(attempt)}${endpointId.slice('ep_'.length)}`;
}

export function parseAttemptId(id: string): { endpointId: string; key: string } | undefined {
  const [, key, endpoint] = /^atmpt_([0-9a-z]{17})([0-9a-z]{22})$/.exec(id) ?? [];
  return key ? { endpointId: `ep_${endpoint}`, key } : undefined;
}

export function succeeded({ statusCode }: Pick<Attempt, 'statusCode'>): boolean {
  return statusCode >= 200 && statusCode < 300;
}

export function statusCodeClassOf({ statusCode }: Attempt): number {
  return statusCode - (statusCode % 100);
}

export type Verdict = 'delivered' | 'retry' | 'gone' | 'forbidden_address' | 'rejected' | 'not_retried' | 'aborted';

/** What a receiver can ask for in the response header `webhook-delivery`. */
export const DIRECTIVES = ['disable', 'abort-message'] as const;
export type Directive = (typeof DIRECTIVES)[number];

const TRANSIENT_STATUSES = new Set([0, 408, 409, 425, 429]);

export function verdictOf(
  response: Pick<Attempt, 'statusCode' | 'errorCode'>,
  retryOn: RetryOn,
  directives: readonly Directive[] = [],
): Verdict {
  if (succeeded(response)) return 'delivered';
  if (response.statusCode === 410) return 'gone';
  if (response.errorCode === 'forbidden_address') return 'forbidden_address';
  if (directives.includes('abort-message')) return 'aborted';
  if (retryOn === 'never') return 'not_retried';
  const isTransient = response.statusCode >= 500 || TRANSIENT_STATUSES.has(response.statusCode);
  return retryOn === 'all' || isTransient ? 'retry' : 'rejected';
}

/** One line, without anything that the receiver or a script wrote. */
export function describeResponse({ statusCode, errorCode, response }: Attempt): string {
  if (errorCode === SCRIPT_ERROR) return 'an error from the script';
  // A destination's failure has a status only for the retry rules. Its text is ours, and says what to fix.
  if (statusCode && errorCode) return response ?? errorCode;
  return statusCode ? `HTTP ${statusCode}` : [errorCode, response].filter(Boolean).join(': ');
}

type Described = Pick<Message, 'id' | 'eventType' | 'eventId'>;

/** Some firewalls refuse a request without `Accept`, and some servers compress unless they are asked not to. */
export const ACCEPT_HEADERS = { accept: '*/*', 'accept-encoding': 'identity' } as const;

export const USER_AGENT = 'cdk-webhook-sender/1.0';

/** The headers that are neither signatures nor the endpoint's own. */
export function plainHeaders(message: Described, attemptNumber: number, sequence?: number): Record<string, string> {
  return {
    'content-type': 'application/json',
    'user-agent': USER_AGENT,
    'webhook-event-type': message.eventType,
    ...(message.eventId !== undefined && { 'webhook-event-id': message.eventId }),
    'webhook-attempt': String(attemptNumber),
    ...(Boolean(sequence) && { 'webhook-sequence': String(sequence) }),
    ...(isTestMessageId(message.id) && { 'webhook-test': 'true' }),
  };
}

/** The Standard Webhooks headers among `headers`, under the names that Svix gives them. */
export function asSvixHeaders(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    ['id', 'timestamp', 'signature'].flatMap((part) => {
      const value = headers[`webhook-${part}`];
      return value === undefined ? [] : [[`svix-${part}`, value]];
    }),
  );
}

/** The headers of a description, as history shows them. */
export function describedHeaders(
  description: SignatureDescription,
  { id, eventId, eventType }: Described,
  atMs: number,
): Record<string, string> {
  return shownHeaders(description, { id, eventId, type: eventType, atMs }, '***');
}

/** The headers that an attempt sent, as history and dead letters may show them. */
export function maskedHeaders(message: Described, attempt: Attempt): Record<string, string> {
  // Release 0.2 recorded no headers for an attempt that got no token.
  if (wasSent(attempt) === false || (!attempt.request && attempt.errorCode === 'oauth2')) return {};
  const { signatureScheme: scheme, signedAt = attempt.at } = attempt;
  const named = scheme === 'custom' ? undefined : descriptionOf(scheme);
  const described = named ? describedHeaders(named, message, signedAt) : attempt.customHeaders;
  const hasStandard = attempt.alsoSignedStandard || (!named && scheme !== 'custom');
  const hidden = [...(hasStandard ? ['webhook-signature'] : []), ...attempt.secretHeaders];
  const headers = {
    ...plainHeaders(message, sentNumber(attempt), attempt.sequence),
    ...(attempt.sentAccept && ACCEPT_HEADERS),
    'webhook-id': message.id,
    'webhook-timestamp': String(Math.floor(signedAt / SECOND)),
    ...Object.fromEntries(hidden.map((name) => [name, '***'])),
  };
  if (isArn(attempt.url)) {
    return {
      ...Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('webhook-'))),
      ...described,
    };
  }
  return { ...headers, ...(attempt.sentSvixHeaders && asSvixHeaders(headers)), ...described };
}
