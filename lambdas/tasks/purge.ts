import { type PageResult, pageSize, type Task, type TaskWork } from '../domain/task';
import { forEachConcurrently } from '../runtime/concurrency';
import type { Store } from '../store/core/store';
import { erasePayload, scanMessages } from '../store/messages';
import type { Payloads } from '../store/payloads';

const PAGE = 200;

/** Erases the payloads of a page of an application's messages, and leaves their history. */
export async function purgePage(
  store: Store,
  payloads: Payloads,
  task: Task<Extract<TaskWork, { type: 'application.purge_content' }>>,
): Promise<PageResult> {
  const { work, cursor } = task;
  const { items, next } = await scanMessages(store, work.appId, {
    ...work,
    after: cursor,
    limit: pageSize(task, PAGE),
  });
  // An index entry may lead to a newer message that has taken over an expired one's id.
  const wanted = items.filter(({ publishedAt }) => publishedAt <= work.until);
  await forEachConcurrently(wanted, (message) => erasePayload(store, payloads, message));
  return { examined: items.length, affected: wanted.length, more: next ? { cursor: next } : undefined };
}
