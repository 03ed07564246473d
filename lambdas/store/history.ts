import { type Attempt, attemptKey, succeeded } from '../domain/delivery/attempt';
import { type Delivery, deliveryRef } from '../domain/delivery/state';
import type { Message } from '../domain/message';
import { fromSortable, sortable } from '../domain/time';
import { archiveAttempt, attemptRowKey, ERASED_TEXT, recentAttempts, toAttempt } from './attempts';
import { type Listing, refine, rowListing } from './core/listings';
import type { Row } from './core/rows';
import type { Store } from './core/store';
import { PRESENT, startingWith } from './core/table';
import { DELIVERY_PREFIX, deliveryKey, getDelivery, toDelivery } from './deliveries';

/** An attempt with the endpoint that it went to. */
export interface EndpointAttempt {
  readonly endpointId: string;
  readonly attempt: Attempt;
}

/** Reads the row of an attempt, or that of a delivery which has one. */
export function toEndpointAttempt(row: Row): EndpointAttempt & { publishedAt: number } {
  const [, published = '', endpointId = ''] = row.sk.split('#');
  return { endpointId, publishedAt: fromSortable(published), attempt: toAttempt(row) };
}

function deliveryPrefix({ publishedAt }: Message): string {
  return `${DELIVERY_PREFIX}${sortable(publishedAt)}#`;
}

export async function deliveriesOf({ table }: Store, message: Message): Promise<Delivery[]> {
  const rows = await table.query({ partition: message.id, ...startingWith(deliveryPrefix(message)) });
  return rows.map((row) => toDelivery(row));
}

/** A message's deliveries, by their endpoints' ids. */
export function deliveriesByEndpoint(store: Store, message: Message): Listing<Delivery> {
  return refine(rowListing(store, { partition: message.id, prefix: deliveryPrefix(message) }), (row) =>
    toDelivery(row),
  );
}

/**
 * A delivery's latest attempt is in its row before it has one of its own. The deliveries are read first, so that an
 * attempt which moves from one place to the other meanwhile is still found.
 */
export async function attemptsOf(store: Store, message: Message, onlyEndpointId?: string): Promise<EndpointAttempt[]> {
  const deliveries = onlyEndpointId
    ? [await getDelivery(store, deliveryRef(message, onlyEndpointId))]
    : await deliveriesOf(store, message);
  const latest = deliveries.flatMap((one) =>
    one?.lastAttempt ? [{ endpointId: one.endpointId, attempt: one.lastAttempt }] : [],
  );
  const prefix = `A#${sortable(message.publishedAt)}#${onlyEndpointId ?? ''}`;
  const archived = (await store.table.query({ partition: message.id, ...startingWith(prefix) })).map(toEndpointAttempt);
  return [...new Map([...latest, ...archived].map((one) => [attemptKey(one.attempt) + one.endpointId, one])).values()];
}

/** Oldest first, and with the one that may have no row yet. */
export async function latestAttempts(store: Store, delivery: Delivery, limit: number): Promise<Attempt[]> {
  const { lastAttempt, firstTime } = delivery;
  if (!lastAttempt) return [];
  const archived =
    firstTime && delivery.version === 1 && delivery.attempts === 1 ? [] : await recentAttempts(store, delivery, limit);
  const isArchived = archived.some((attempt) => attemptKey(attempt) === attemptKey(lastAttempt));
  return (isArchived ? archived : [...archived, lastAttempt]).sort((a, b) => a.at - b.at).slice(-limit);
}

/** Of a replayed delivery's latest attempts, among which its first success is looked for. */
const REPLAY_ATTEMPTS = 10;

/** From publishing to the end of a delivery's success. A resend of what had already arrived does not make it late. */
export async function deliveryTimeMs(store: Store, delivery: Delivery): Promise<number | undefined> {
  const isReplayed = delivery.generation > 0 && delivery.attempts > 1;
  const attempts = isReplayed ? await latestAttempts(store, delivery, REPLAY_ATTEMPTS) : [];
  const success = [...attempts, delivery.lastAttempt].find((attempt) => attempt && succeeded(attempt));
  return success && success.at + success.latencyMs - delivery.publishedAt;
}

export interface FoundAttempt {
  readonly delivery: Delivery;
  readonly attempt: Attempt;
}

export async function findAttempt(
  store: Store,
  { id: msgId, publishedAt }: Message,
  { endpointId, key }: { endpointId: string; key: string },
): Promise<FoundAttempt | undefined> {
  const delivery = await getDelivery(store, { msgId, publishedAt, endpointId });
  if (!delivery) return undefined;
  const row = await store.table.get(attemptRowKey(delivery, key));
  const attempt = row ? toAttempt(row) : delivery.lastAttempt;
  return attempt && attemptKey(attempt) === key ? { delivery, attempt } : undefined;
}

/** The attempt gets its own row first, so that `dispatch` cannot write the response back from the stream. */
export async function eraseResponse(store: Store, { delivery, attempt }: FoundAttempt): Promise<void> {
  await archiveAttempt(store, { ...delivery, lastAttempt: attempt });
  await store.table.update(attemptRowKey(delivery, attemptKey(attempt)), { set: ERASED_TEXT, condition: PRESENT });
  const isStillLatest = { expression: 'la.i = :nonce', values: { ':nonce': attempt.nonce } };
  await store.table.update(deliveryKey(delivery), { set: ERASED_TEXT, condition: isStillLatest });
}
