import type { Delivery } from '../domain/delivery/state';
import { isPolled } from '../domain/endpoint/endpoint';
import type { Subscriber } from '../domain/endpoint/subscription';
import type { Message } from '../domain/message';
import { coversApplication } from '../domain/pause';
import { type PageResult, pageSize, type Task } from '../domain/task';
import {
  BETWEEN_ROUNDS_MS,
  pollerReceipts,
  receiptOf,
  selects,
  type WithdrawalProgress,
  type WithdrawalWork,
} from '../domain/withdrawal';
import { forEachConcurrently, memoized } from '../runtime/concurrency';
import { AGAIN, retrying } from '../runtime/retry';
import { nextApplicationIds } from '../store/applications';
import type { Page } from '../store/core/shards';
import type { Store } from '../store/core/store';
import { getDelivery, moveFor, saveMove } from '../store/deliveries';
import { endpointPages } from '../store/endpoints';
import { deliveriesOf } from '../store/history';
import { readMessages, scanMessages, setWithdrawn } from '../store/messages';
import { cachedPauses } from '../store/pauses';
import { saveReceipt } from '../store/receipts';

/** Most applications have few of the messages, so several are read at a time. Together they read a batch. */
const APPLICATIONS_AT_ONCE = 20;
const BATCH = 500;
const MESSAGES_AT_ONCE = 50;
/** Progress shows after each page. */
const BATCHES_PER_PAGE = 20;

/** What one page works with, and has done so far. */
interface Run {
  readonly store: Store;
  readonly task: Task<WithdrawalWork>;
  readonly deadline: number;
  readonly pollersOf: (appId: string) => Promise<Subscriber[]>;
  examined: number;
  affected: number;
  isUnsettled?: boolean;
}

async function readPollers(store: Store, appId: string): Promise<Subscriber[]> {
  const pollers: Subscriber[] = [];
  for await (const { endpoints } of endpointPages(store, appId)) {
    pollers.push(
      ...endpoints.filter(isPolled).map(({ id, createdAt, subscription }) => ({ id, createdAt, subscription })),
    );
  }
  return pollers;
}

/** Notes who has received the message, and then ends its deliveries. `dispatch/lines.ts` frees their keys. */
async function settle({ store, task, pollersOf }: Run, message: Message): Promise<void> {
  const deliveries = await deliveriesOf(store, message);
  const pollers = message.sequence === undefined ? [] : await pollersOf(message.appId);
  const receipts = [
    ...deliveries.flatMap((delivery) => receiptOf(delivery) ?? []),
    ...pollerReceipts(message, pollers, await cachedPauses(store)),
  ];
  await forEachConcurrently(receipts, (receipt) => saveReceipt(store, task.id, receipt), 4);
  if (task.work.mode === 'withdraw') await forEachConcurrently(deliveries, (one) => withdrawDelivery(store, one), 4);
}

/** A delivery can move between the read and the write, as when a drain takes it. */
function withdrawDelivery(store: Store, read: Delivery): Promise<unknown> {
  return retrying(`The delivery of ${read.msgId} to ${read.endpointId}`, async (tries) => {
    const delivery = tries === 0 ? read : await getDelivery(store, read);
    const move = delivery && moveFor(store, delivery, { type: 'withdrawn' });
    return move && ((await saveMove(store, move)) ?? AGAIN);
  });
}

/** True if the message counts among those that the task has affected. */
async function handle(run: Run, message: Message, round: number): Promise<boolean> {
  const { store, task } = run;
  const { mode } = task.work;
  const { withdrawnAt } = message;
  if (mode === 'clear') {
    if (withdrawnAt) await setWithdrawn(store, message, undefined);
    return withdrawnAt !== undefined;
  }
  if (mode === 'withdraw' && !withdrawnAt) await setWithdrawn(store, message, Date.now());
  if (mode === 'dry-run' || (withdrawnAt && Date.now() >= withdrawnAt + BETWEEN_ROUNDS_MS)) await settle(run, message);
  else run.isUnsettled = true;
  return round === 0 || !withdrawnAt;
}

async function scan(
  { store, task: { work } }: Run,
  appId: string,
  after: string,
  limit: number,
): Promise<Page<Message>> {
  const { msgIds } = work.selection;
  if (!msgIds) return scanMessages(store, appId, { ...work, after: after || undefined, limit });
  const [from, to] = [Number(after), Number(after) + limit];
  const messageOf = await readMessages(store, msgIds.slice(from, to));
  const items = msgIds.slice(from, to).flatMap((id) => messageOf(id) ?? []);
  return { items, next: to < msgIds.length ? String(to) : undefined };
}

/** Opens further applications, in the place of those that are done. A list of ids stands for one. */
async function opening({ store, task }: Run, progress: WithdrawalProgress): Promise<WithdrawalProgress> {
  const { selection } = task.work;
  const room = APPLICATIONS_AT_ONCE - Object.keys(progress.open).length;
  if (progress.hasOpenedAll || room === 0) return progress;
  const only = selection.msgIds ? 'ids' : selection.appId;
  if (only) return { ...progress, open: { [only]: '' }, hasOpenedAll: true };
  const ids = await nextApplicationIds(store, progress.lastAppId, room);
  const opened = ids.filter((id) => coversApplication(selection, id)).map((id) => [id, '']);
  const open = { ...progress.open, ...Object.fromEntries(opened) };
  return { ...progress, open, lastAppId: ids.at(-1), hasOpenedAll: ids.length < room };
}

/** A message can have 1,000 deliveries, so a batch stops at the deadline, and then runs again. */
async function runBatch(run: Run, before: WithdrawalProgress): Promise<WithdrawalProgress> {
  const progress = await opening(run, before);
  const cursors = Object.entries(progress.open);
  const limit = Math.ceil(pageSize(run.task, BATCH) / cursors.length);
  const pages = await Promise.all(cursors.map(async ([id, after]) => ({ id, ...(await scan(run, id, after, limit)) })));
  const read = pages.flatMap(({ items }) => items);
  const selected = read.filter((message) => selects(run.task.work, message));
  const results: boolean[] = [];
  await forEachConcurrently(
    selected,
    async (message) => Date.now() < run.deadline && results.push(await handle(run, message, progress.round)),
    MESSAGES_AT_ONCE,
  );
  if (results.length < selected.length) return progress;
  run.examined += progress.round === 0 ? read.length : 0;
  run.affected += results.filter(Boolean).length;
  return { ...progress, open: Object.fromEntries(pages.flatMap(({ id, next }) => (next ? [[id, next]] : []))) };
}

export async function withdrawPage(store: Store, task: Task<WithdrawalWork>, deadline: number): Promise<PageResult> {
  let progress = task.withdrawal ?? { round: 0, open: {} };
  const pollersOf = memoized((appId) => readPollers(store, appId));
  const run: Run = { store, task, deadline, pollersOf, examined: 0, affected: 0, isUnsettled: progress.isUnsettled };
  const isOver = (): boolean => progress.hasOpenedAll === true && Object.keys(progress.open).length === 0;
  const most = task.halvings ? 1 : BATCHES_PER_PAGE;
  for (let batches = 0; batches < most && Date.now() < deadline && !isOver(); batches++) {
    progress = await runBatch(run, progress);
  }

  const { examined, affected, isUnsettled } = run;
  if (!isOver()) return { examined, affected, more: { withdrawal: { ...progress, isUnsettled } } };
  // The first round may have come before the index had the latest messages.
  if (task.work.mode !== 'withdraw' || (progress.round > 0 && !isUnsettled)) return { examined, affected };
  const withdrawal = { round: progress.round + 1, open: {} };
  return { examined, affected, more: { withdrawal, wakeAt: Date.now() + BETWEEN_ROUNDS_MS } };
}
