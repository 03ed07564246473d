import type { Message } from '../domain/message';
import { type PageResult, pageSize, type Task, type TaskWork } from '../domain/task';
import { MINUTE } from '../domain/time';
import { chunks, forEachConcurrently } from '../runtime/concurrency';
import type { Store } from '../store/core/store';
import { erasePayload, scanMessages, scanPosition } from '../store/messages';
import type { Payloads } from '../store/payloads';
import { eraseResponses } from '../store/responses';

const PAGE = 200;
/** Each of these messages can have thousands of attempts. */
const AT_ONCE = 8;
/** Outlasts any invocation that has read a payload. By then its attempt is recorded, and its dead letter is in the queue. */
const SETTLE_MS = 2 * MINUTE;
/** Outlasts a publish, so an object from this long before the task belongs to no later message. */
const PUBLISH_MS = MINUTE;

/** Goes through the messages twice: first for their payloads, and once no attempt can be under way, for the responses. */
export async function eraseContentPage(
  store: Store,
  payloads: Payloads,
  task: Task<Extract<TaskWork, { type: 'application.erase_content' }>>,
  deadline: number,
): Promise<PageResult> {
  const { work, cursor } = task;
  const { items, next } = await scanMessages(store, work.appId, {
    ...work,
    after: cursor,
    limit: pageSize(task, PAGE),
  });
  // An index entry may lead to a newer message that has taken over an expired one's id.
  const wanted = items.filter(
    ({ publishedAt, tags }) => publishedAt <= work.until && (work.tag === undefined || tags?.includes(work.tag)),
  );
  if (task.erasesResponses) {
    const stop = await eraseAllResponses(store, wanted, cursor, deadline);
    const more = stop ?? (next ? { cursor: next } : undefined);
    return { examined: 0, affected: 0, more: more && { ...more, erasesResponses: true } };
  }

  await forEachConcurrently(wanted, (message) => erasePayload(store, payloads, message));
  const historyExpiresAt = Math.max(0, ...wanted.map(({ expiresAt }) => expiresAt));
  const done = { examined: items.length, affected: wanted.length, historyExpiresAt };
  if (next) return { ...done, more: { cursor: next } };
  if (work.tag === undefined) await payloads.removeAllOf(work.appId, work.until - PUBLISH_MS);
  if (task.affected + wanted.length === 0) return done;
  return { ...done, more: { erasesResponses: true, wakeAt: Date.now() + SETTLE_MS } };
}

/** Returns where to go on, if it stopped at the deadline. */
async function eraseAllResponses(
  store: Store,
  messages: readonly Message[],
  start: string | undefined,
  deadline: number,
): Promise<{ cursor?: string } | undefined> {
  let cursor = start;
  for (const part of chunks(messages, AT_ONCE)) {
    if (cursor !== start && Date.now() >= deadline) return { cursor };
    let isWhole = true;
    await forEachConcurrently(part, async (message) => {
      if (!(await eraseResponses(store, message, deadline))) isWhole = false;
    });
    if (!isWhole) return { cursor };
    cursor = scanPosition(part.at(-1) as Message);
  }
  return undefined;
}
