import { type Delivery, deliveryRef, isUnfinished } from '../../domain/delivery/state';
import { type Endpoint, isPolled } from '../../domain/endpoint/endpoint';
import { possibleRecipients } from '../../domain/endpoint/subscription';
import { WORK_LIMITS } from '../../domain/filter/work';
import { LIMITS } from '../../domain/limits';
import type { Message } from '../../domain/message';
import type { TimeRange } from '../../domain/time';
import { chunks } from '../../runtime/concurrency';
import { type Batch, type Listed, type Listing, listingOf, merged, type Slice } from '../../store/core/listings';
import { getDelivery } from '../../store/deliveries';
import { endpointListing } from '../../store/endpoints';
import { deliveriesOf } from '../../store/history';
import { messageListing } from '../../store/history-listings';
import type { MessageWithDeliveries } from '../../store/status-listing';
import type { Call } from '../http/operation';
import { inferrer } from './recipients';

/**
 * A delivery has no row before its first attempt has ended, so no index lists it as pending. A page of pending
 * deliveries therefore also goes through the messages at its start, and infers as a message's own deliveries are.
 */

const MESSAGES_AT_ONCE = 8;
/** Of deliveries, in one request. */
const MAX_ROWS = 5000;

export interface PendingQuery {
  readonly appId: string;
  /** All of the application's, if absent. */
  readonly endpoint?: Endpoint;
  readonly range: TimeRange;
  isWanted(message: Message): boolean;
}

async function endpointsOf({ store, budget }: Call, { appId, endpoint }: PendingQuery): Promise<Endpoint[]> {
  if (endpoint) return [endpoint];
  const all: Endpoint[] = [];
  for (let after: string | undefined; ; await budget.draw()) {
    const slice = { descending: false, after, limit: LIMITS.endpointsPerApplication };
    const { entries, next } = await endpointListing(store, appId)(slice);
    // With their secrets, the endpoints of the largest application would not fit in memory.
    all.push(...entries.map(({ item }) => ({ ...item, encryptedSecrets: '' })));
    if (next === undefined) return all;
    after = next;
  }
}

async function findPending(call: Call, query: PendingQuery, slice: Slice): Promise<Batch<MessageWithDeliveries>> {
  const { services, store } = call;
  const endpoints = (await endpointsOf(call, query)).filter((endpoint) => !isPolled(endpoint));
  if (endpoints.length === 0) return { entries: [] };
  const left = { rows: MAX_ROWS, work: WORK_LIMITS.page };
  const budget = {
    spend(work: number): Promise<void> {
      left.work -= work;
      return call.budget.spend(work);
    },
  };

  async function pendingOf({ key, item: message }: Listed<Message>): Promise<Listed<MessageWithDeliveries>[]> {
    const recipients = query.isWanted(message) ? possibleRecipients(endpoints, message) : [];
    const [first, second] = recipients;
    if (!first) return [];
    const recorded = second
      ? await deliveriesOf(store, message)
      : [await getDelivery(store, deliveryRef(message, first.id))];
    left.rows -= recorded.length;
    const recordedAt = new Map(recorded.map((one) => [one?.endpointId, one]));
    const infer = inferrer({ services, budget, message });
    const deliveries: Delivery[] = [];
    for (const endpoint of recipients) {
      const { delivery } = await infer({ endpointId: endpoint.id, endpoint, delivery: recordedAt.get(endpoint.id) });
      if (delivery && isUnfinished(delivery)) deliveries.push(delivery);
      if (left.work <= 0) break;
    }
    return deliveries.length > 0 ? [{ key, item: { message, deliveries } }] : [];
  }

  const messages = await messageListing(store, query.appId, query.range)({ ...slice, limit: LIMITS.pageItems });
  const entries: Listed<MessageWithDeliveries>[] = [];
  for (const chunk of chunks(messages.entries, MESSAGES_AT_ONCE)) {
    entries.push(...(await Promise.all(chunk.map(pendingOf))).flat());
    const last = chunk.at(-1);
    if (entries.length >= slice.limit)
      return { entries, next: last === messages.entries.at(-1) ? messages.next : last?.key };
    if (left.rows <= 0 || left.work <= 0) break;
  }
  // The indexes pass over older messages far more cheaply, so the page goes on with those alone.
  return { entries };
}

/** Adds to the pending deliveries that the indexes list those that they lack. For one page only. */
export function withUnrecorded(
  call: Call,
  query: PendingQuery,
  recorded: Listing<MessageWithDeliveries>,
): Listing<MessageWithDeliveries> {
  let found: Batch<MessageWithDeliveries> | undefined;
  const inferred: Listing<MessageWithDeliveries> = async (slice) => {
    found ??= await findPending(call, query, slice);
    const { entries } = await listingOf(found.entries, ({ key }) => key)(slice);
    return { entries: entries.map(({ item }) => item), next: found.next };
  };
  return merged(recorded, inferred, ({ message, deliveries }, other) => {
    const distinct = new Map([...deliveries, ...other.deliveries].map((one) => [one.endpointId, one]));
    return { message, deliveries: [...distinct.values()] };
  });
}
