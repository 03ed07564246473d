import { type Attempt, attemptKey, type SentRequest, succeeded } from '../domain/delivery/attempt';
import type { Delivery, DeliveryRef } from '../domain/delivery/state';
import { sortable } from '../domain/time';
import type { SignatureScheme } from '../signatures';
import { checked, type Key, ROW_FORMAT, type Row, ttl } from './core/rows';
import { position, sharded } from './core/shards';
import type { Store } from './core/store';
import { ABSENT, startingWith } from './core/table';
import { maskOldAttempt } from './older-formats';

/** The attribute `la`, in a delivery's row and in an attempt's own. */
export interface StoredAttempt {
  readonly n: number;
  readonly t: number;
  readonly i: string;
  readonly u: string;
  readonly l: number;
  readonly c: number;
  readonly e?: string;
  readonly b?: string;
  readonly k?: boolean;
  readonly r?: Readonly<Record<string, string>>;
  /** The request, in letters. Release 0.2 wrote `true`, and reads any value as `sentAccept`. */
  readonly a?: boolean | string;
  readonly p?: string;
  readonly s?: boolean;
  readonly w?: number;
  readonly q?: number;
  readonly m?: true;
  readonly g?: SignatureScheme;
  readonly d?: Readonly<Record<string, string>>;
  readonly o?: boolean;
  readonly h?: readonly string[];
}

/** A plain request is one letter, which takes no more room than `true` did. */
const LETTERS = { plain: '-', none: 'n', put: 'u', body: 'b', path: 'p' } as const;

function packRequest({ request, sentAccept }: Attempt): Pick<StoredAttempt, 'a' | 'p'> {
  if (!request) return { a: sentAccept };
  if (request === 'none') return { a: LETTERS.none };
  const { method, isBodyChanged, isPathChanged, path } = request;
  const letters = [method === 'PUT' && LETTERS.put, isBodyChanged && LETTERS.body, isPathChanged && LETTERS.path];
  return { a: letters.filter(Boolean).join('') || LETTERS.plain, p: path };
}

function unpackRequest({ a, p }: StoredAttempt): Pick<Attempt, 'request' | 'sentAccept'> {
  if (typeof a !== 'string') return { sentAccept: a };
  if (a === LETTERS.none) return { request: 'none' };
  const request: SentRequest = {
    method: a.includes(LETTERS.put) ? 'PUT' : 'POST',
    isBodyChanged: a.includes(LETTERS.body),
    isPathChanged: a.includes(LETTERS.path),
    path: p,
  };
  return { request, sentAccept: true };
}

/** The update that erases what a receiver or a script wrote into an attempt. */
export const ERASED_TEXT = { 'la.b': undefined, 'la.k': undefined, 'la.r': undefined, 'la.p': undefined };

export function hasText({ la }: Row): boolean {
  const { b, r, p } = (la ?? {}) as Partial<StoredAttempt>;
  return Boolean(b || r || p);
}

export function packAttempt(attempt: Attempt): StoredAttempt {
  return {
    n: attempt.number,
    t: attempt.at,
    i: attempt.nonce,
    u: attempt.url,
    l: attempt.latencyMs,
    c: attempt.statusCode,
    e: attempt.errorCode,
    b: attempt.response,
    k: attempt.responseTruncated,
    r: attempt.responseHeaders,
    ...packRequest(attempt),
    s: attempt.sentSvixHeaders,
    w: attempt.signedAt,
    q: attempt.sequence,
    m: attempt.manual || undefined,
    g: attempt.signatureScheme === 'standard' ? undefined : attempt.signatureScheme,
    d: attempt.customHeaders,
    o: attempt.alsoSignedStandard,
    h: attempt.secretHeaders.length > 0 ? attempt.secretHeaders : undefined,
  };
}

export function unpackAttempt(stored: StoredAttempt): Attempt {
  return {
    number: stored.n,
    at: stored.t,
    nonce: stored.i,
    ...maskOldAttempt(stored.u, stored.b),
    latencyMs: stored.l,
    statusCode: stored.c,
    errorCode: stored.e,
    responseTruncated: stored.k,
    responseHeaders: stored.r,
    ...unpackRequest(stored),
    sentSvixHeaders: stored.s,
    signedAt: stored.w,
    sequence: stored.q,
    manual: stored.m ?? false,
    signatureScheme: stored.g ?? 'standard',
    customHeaders: stored.d,
    alsoSignedStandard: stored.o,
    secretHeaders: stored.h ?? [],
  };
}

export function toAttempt(row: Row): Attempt {
  return unpackAttempt(checked<{ la: StoredAttempt }>(row).la);
}

/** The sharded partition of the `list` index that holds an endpoint's attempts, except first-time successes. */
export function attemptList(endpointId: string): string {
  return `A#${endpointId}`;
}

/** With an empty `key`, the start of the sort keys of all the delivery's attempts. */
export function attemptRowKey({ msgId, publishedAt, endpointId }: DeliveryRef, key: string): Key {
  return { pk: msgId, sk: `A#${sortable(publishedAt)}#${endpointId}#${key}` };
}

/** The row of a delivery's latest attempt. A first-time success keeps the place in lists that its delivery gave it. */
export function attemptRow(delivery: Delivery, attempt: Attempt): Row {
  const { msgId, publishedAt } = delivery;
  return {
    ...attemptRowKey(delivery, attemptKey(attempt)),
    v: ROW_FORMAT,
    la: packAttempt(attempt),
    s: succeeded(attempt) ? 'success' : 'failed',
    x: ttl(delivery.expiresAt),
    lp: sharded(attemptList(delivery.endpointId), msgId),
    ls: delivery.firstTime ? position(publishedAt, msgId) : attemptKey(attempt) + msgId.slice(-4),
  };
}

/** Gives the delivery's latest attempt a row of its own. It never overwrites, so an erased response stays erased. */
export async function archiveAttempt({ table }: Store, delivery: Delivery): Promise<void> {
  if (delivery.lastAttempt) await table.put(attemptRow(delivery, delivery.lastAttempt), ABSENT);
}

/** The delivery's latest attempts, oldest first. */
export async function recentAttempts({ table }: Store, delivery: Delivery, limit: number): Promise<Attempt[]> {
  const { pk, sk } = attemptRowKey(delivery, '');
  const rows = await table.query({ partition: pk, ...startingWith(sk), descending: true, limit });
  return rows.map(toAttempt).reverse();
}
