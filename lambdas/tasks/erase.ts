import { isPolled } from '../domain/endpoint/endpoint';
import { tombstone } from '../domain/endpoint/health/mode';
import type { Message } from '../domain/message';
import { type PageResult, pageSize, type Task, type TaskWork } from '../domain/task';
import { DAY, MINUTE } from '../domain/time';
import { forEachConcurrently } from '../runtime/concurrency';
import { removePollers } from '../store/consumers';
import type { Store } from '../store/core/store';
import { readEndpointPage } from '../store/endpoint-pages';
import { changeEndpoint } from '../store/endpoints';
import { eraseApplication, eraseMessage } from '../store/erasure';
import { scanMessages } from '../store/messages';
import type { Payloads } from '../store/payloads';
import { countLastUsage } from './last-usage';

const PAGE = 200;
/** Outlasts the API's cache, the longest attempt and the lag of the index, so that no row is written after its erasure. */
const SETTLE_MS = 3 * MINUTE;

/** A message can have thousands of deliveries and attempts, so the page stops at `deadline`, and then runs again. */
export async function erasePage(
  store: Store,
  payloads: Payloads,
  task: Task<Extract<TaskWork, { type: 'application.erase' }>>,
  deadline: number,
): Promise<PageResult> {
  const { work, createdAt, cursor, endpointCursor, wakeAt = 0 } = task;
  const { appId } = work;
  const settledAt = createdAt + SETTLE_MS;
  if (wakeAt < settledAt || endpointCursor) {
    const { items, next } = await readEndpointPage(store, appId, endpointCursor);
    // `dispatch/endpoints.ts` sends the job of each tombstone's timer, which cancels the deliveries.
    await forEachConcurrently(items, ({ id }) =>
      changeEndpoint(store, { appId, endpointId: id }, (endpoint) => tombstone(endpoint, Date.now())),
    );
    // Their timers would do this too, unless the erasure removes the tombstones first.
    await forEachConcurrently(items.filter(isPolled), (endpoint) => removePollers(store, endpoint));
    return { examined: 0, affected: 0, more: next ? { endpointCursor: next } : { wakeAt: settledAt } };
  }

  // A cursor means that messages have been erased, and so that the count is over.
  if (!cursor && !(await countLastUsage(store, appId, createdAt, deadline)))
    return { examined: 0, affected: 0, more: {} };

  const { items, next } = await scanMessages(store, appId, {
    since: 0,
    until: settledAt + DAY,
    after: cursor,
    limit: pageSize(task, PAGE),
  });
  let erased = 0;
  const erase = async (message: Message): Promise<void> => {
    if (Date.now() < deadline && (await eraseMessage(store, payloads, message, deadline))) erased++;
  };
  await forEachConcurrently(items, erase, 8);
  const counts = { examined: erased, affected: erased };
  if (erased < items.length) return { ...counts, more: { cursor } };
  if (next) return { ...counts, more: { cursor: next } };
  return { ...counts, more: (await eraseApplication(store, payloads, appId, deadline)) ? undefined : { cursor } };
}
