import type { Message } from '../domain/message';
import { forEachConcurrently } from '../runtime/concurrency';
import { ERASED_TEXT, hasText, toAttempt } from './attempts';
import type { Row } from './core/rows';
import type { Store } from './core/store';
import { LAST_KEY, PRESENT } from './core/table';
import { DELIVERY_PREFIX, toDelivery } from './deliveries';
import { eraseResponse } from './history';

function eraseFrom(store: Store, row: Row): Promise<unknown> {
  const delivery = row.sk.startsWith(DELIVERY_PREFIX) ? toDelivery(row) : undefined;
  // A stream record that is still on its way could copy this attempt. That of a first-time success never does.
  if (delivery && !delivery.firstTime) return eraseResponse(store, { delivery, attempt: toAttempt(row) });
  return store.table.update(row, { set: ERASED_TEXT, condition: PRESENT });
}

/**
 * Erases every response to a message that is no longer being sent, and to an expired one that had its id.
 * Returns false if it stopped at the deadline, which it does only after it has erased some.
 */
export async function eraseResponses(store: Store, { id }: Message, deadline: number): Promise<boolean> {
  // The attempts' rows sort just before the deliveries'.
  for await (const { rows, hasMore } of store.table.pages({ partition: id, to: DELIVERY_PREFIX + LAST_KEY })) {
    const wanted = rows.filter(hasText);
    await forEachConcurrently(wanted, (row) => eraseFrom(store, row));
    if (hasMore && wanted.length > 0 && Date.now() >= deadline) return false;
  }
  return true;
}
