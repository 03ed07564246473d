import type { Attempt } from '../domain/delivery/attempt';
import { type EndReason, NO_ROW, type Order } from '../domain/delivery/state';
import { type Endpoint, refOf } from '../domain/endpoint/endpoint';
import { type MessageRef, retentionEnd } from '../domain/message';
import { deliveryOf, type InLine, type LineEntry, statusOf } from '../domain/ordering/next-in-line';
import { isBehind, type LogReader } from '../domain/ordering/reader';
import { holdsKeys } from '../domain/ordering/settings';
import { forEachConcurrently } from '../runtime/concurrency';
import { type Listing, listingOf, refine } from '../store/core/listings';
import type { Store } from '../store/core/store';
import { applyEvent, getDelivery } from '../store/deliveries';
import { countListedAsHeld, findHeld, heldEntries, readLine, removeEntry } from '../store/line-entries';
import { changeReader, getReader } from '../store/log/readers';
import { advanceLine, askForReview } from './lines';

const MAX_COUNTED = 1000;
const READ_TO_COUNT = 15;
const PAGE = 100;

export function isHeld({ settings }: Store, endpoint: Endpoint, one: InLine): boolean {
  return statusOf(one, { endpoint, settings, now: Date.now() }) === 'held';
}

/** The deliveries that hold a key of the endpoint, by their messages' ids. */
function heldListing(store: Store, endpoint: Endpoint): Listing<InLine> {
  if (!holdsKeys(endpoint.policy.ordering)) return listingOf([], String);
  return refine(heldEntries(store, endpoint.id), (one) => isHeld(store, endpoint, one) && one);
}

/** The first few are read, so a small count is exact. The rest come from the index, which is a moment behind. */
export async function countHeldKeys(store: Store, endpoint: Endpoint): Promise<number> {
  const { entries, next } = await heldListing(store, endpoint)({ descending: false, limit: READ_TO_COUNT });
  return entries.length + (next ? await countListedAsHeld(store, endpoint.id, next, MAX_COUNTED - entries.length) : 0);
}

/** The endpoint's reader, if a message has waited too long for it. */
export async function readerIfBehind(store: Store, endpoint: Endpoint): Promise<LogReader | undefined> {
  const reader = await getReader(store, endpoint);
  return reader && isBehind(reader, Date.now()) ? reader : undefined;
}

/** A message that keeps later ones waiting until its owner acts. One that cannot be read has no key. */
export interface Obstacle extends MessageRef, Partial<Order> {
  readonly sequence: number;
  readonly reason: EndReason;
  readonly lastAttempt?: Attempt;
}

export function obstacleListing(store: Store, endpoint: Endpoint): Listing<Obstacle> {
  const held = refine(
    heldListing(store, endpoint),
    ({ entry, delivery }): Obstacle => ({
      ...entry,
      reason: delivery?.reason ?? 'expired',
      lastAttempt: delivery?.lastAttempt,
    }),
  );
  return async (slice) => {
    const [page, reader] = await Promise.all([held(slice), slice.after ? undefined : readerIfBehind(store, endpoint)]);
    if (!reader?.unreadable) return page;
    // It comes first, as every key waits for it.
    const item: Obstacle = { ...reader.unreadable, sequence: reader.next, reason: 'unreadable' };
    return { ...page, entries: [{ key: '0', item }, ...page.entries] };
  };
}

function canBeResent({ settings }: Store, entry: LineEntry): boolean {
  return Date.now() < retentionEnd(entry, settings);
}

/** Nothing can bring back a message that is past its retention, so those right behind a skipped one need no call each. */
async function removeExpired(store: Store, endpoint: Endpoint, first: LineEntry): Promise<void> {
  for (let isFull = true; isFull; ) {
    const page = await readLine(store, first, PAGE, first);
    const end = page.findIndex((one) => canBeResent(store, one.entry) || !isHeld(store, endpoint, one));
    await forEachConcurrently(page.slice(0, end < 0 ? undefined : end), ({ entry }) => removeEntry(store, entry));
    isFull = end < 0 && page.length === PAGE;
  }
}

async function skipUnreadable(store: Store, endpoint: Endpoint, msgId: string): Promise<boolean> {
  const reader = await getReader(store, endpoint);
  if (reader?.unreadable?.msgId !== msgId) return false;
  const delivery = { ...refOf(endpoint), ...reader.unreadable, ...NO_ROW };
  const isSkipped =
    !(await getDelivery(store, delivery)) && (await applyEvent(store, delivery, { type: 'skipped' }, endpoint));
  // The reader passes a message that has a delivery.
  await changeReader(store, reader, (current) => ({ ...current, wakeAt: Date.now() }));
  return Boolean(isSkipped);
}

/** Lets the later messages go without this one. False if it keeps none waiting. */
export async function skip(store: Store, endpoint: Endpoint, msgId: string): Promise<boolean> {
  const held = (await findHeld(store, endpoint.id, msgId)).find((one) => isHeld(store, endpoint, one));
  if (!held) return skipUnreadable(store, endpoint, msgId);
  const { entry } = held;
  if (!canBeResent(store, entry)) await removeExpired(store, endpoint, entry);
  if (held.delivery) {
    if (!(await applyEvent(store, deliveryOf(held), { type: 'skipped' }, endpoint))) return false;
  } else {
    await askForReview(store, entry);
    await removeEntry(store, entry);
  }
  await advanceLine(store, entry, endpoint);
  return true;
}
