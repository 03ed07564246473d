import { isWantedBy } from '../domain/delivery/replay';
import type { Endpoint } from '../domain/endpoint/endpoint';
import { passesFilter, possibleRecipients } from '../domain/endpoint/subscription';
import type { Message } from '../domain/message';
import { isOrdered, isUnread } from '../domain/ordering/settings';
import { pageSize, type ReplayTask } from '../domain/task';
import { MINUTE, NEVER } from '../domain/time';
import { readLog } from '../ordering/read-log';
import type { Page } from '../store/core/shards';
import type { Store } from '../store/core/store';
import { scanTroubledDeliveries } from '../store/deliveries';
import { seekLog } from '../store/log/entries';
import { getReader } from '../store/log/readers';
import { readMessages, scanMessages, scanPosition } from '../store/messages';
import { isOldLogCursor } from '../store/older-formats';
import { type FilteredPage, filterPage } from './filtering';
import { PAGE, type Storage, wantedOf, withDeliveries } from './park';
import type { FilterTurns } from './turns';

export interface ReplaySubject extends Storage {
  readonly task: ReplayTask;
  readonly endpoint: Endpoint;
  readonly turns: FilterTurns;
}

export type ReplayScan = FilteredPage;

/**
 * How the cursors of an ordered replay start. Any other is one in the index. Release 0.2 reads these as positions in the
 * log that lose no message.
 */
const CURSORS = { beforeLog: 'log:before:', inLog: 'log:+' };
/** How far an entry's time may be from its messages' publish times. */
const LOG_SLACK_MS = 5 * MINUTE;

/** The first sequence that is past the range. */
async function endInLog(store: Store, { work }: ReplayTask): Promise<number> {
  return work.until + LOG_SLACK_MS > Date.now() ? NEVER : seekLog(store, work.appId, work.until + LOG_SLACK_MS);
}

/** Reads a page of a bulk replay's range. One that filters waits for its turn first, so that it reads nothing in vain. */
export function scanForReplay(subject: ReplaySubject, cursor: string | undefined): Promise<ReplayScan> {
  const { task, endpoint, turns } = subject;
  const filters = task.work.type === 'endpoint.replay' && endpoint.subscription.filter !== undefined;
  return filters ? turns.take(endpoint.appId, () => scanPage(subject, cursor)) : scanPage(subject, cursor);
}

/**
 * Publish times cannot give the original order, so for an ordered endpoint it goes through the log. Before that it goes
 * through the index, for the messages that it will not meet there.
 */
async function scanPage(subject: ReplaySubject, given: string | undefined): Promise<ReplayScan> {
  const { store, task, endpoint } = subject;
  const { ordering } = endpoint.policy;
  const isAtStart = given === undefined || isOldLogCursor(given);
  const cursor = isAtStart ? (isOrdered(ordering) ? CURSORS.beforeLog : '') : given;
  const reader = await getReader(store, endpoint);
  const keeping = (scan: ReplayScan, isKept: (message: Message) => boolean = () => true): ReplayScan => ({
    ...scan,
    candidates: scan.candidates.filter(
      ({ message, delivery }) =>
        isKept(message) && (delivery.version > 0 || !isUnread(ordering, message, reader?.next)),
    ),
  });
  if (!cursor.startsWith('log:')) return keeping(await scanIndex(subject, cursor || undefined));

  const end = await endInLog(store, task);
  if (cursor.startsWith(CURSORS.inLog))
    return keeping(await scanLog(subject, Number(cursor.slice(CURSORS.inLog.length)), end));
  const scan = await scanIndex(subject, cursor.slice(CURSORS.beforeLog.length) || undefined);
  const next = scan.next ? CURSORS.beforeLog + scan.next : `${CURSORS.inLog}0`;
  return keeping({ ...scan, next }, ({ sequence = NEVER }) => sequence >= end);
}

async function candidatesOf(
  { store, payloads, task, endpoint }: ReplaySubject,
  page: Page<Message>,
  cursorAfter: (message: Message) => string,
): Promise<ReplayScan> {
  const { work } = task;
  const options = { backfill: true };
  const matching = page.items.filter((message) =>
    work.type === 'endpoint.replay'
      ? possibleRecipients([endpoint], message, options).length > 0
      : passesFilter(message, 'filter' in work ? work.filter : {}),
  );
  const pairs = matching.map((message) => ({ message, endpoint }));
  const candidates = await withDeliveries(store, pairs);
  // The others repeat deliveries that were made, whatever the endpoint subscribes to now.
  if (work.type !== 'endpoint.replay') return { candidates, examined: page.items.length, next: page.next, work: 0 };
  return filterPage(payloads, page, wantedOf(store, task, candidates), cursorAfter, options);
}

/** The index counts the messages that were examined, so this does not. */
async function scanLog(subject: ReplaySubject, cursor: number, end: number): Promise<ReplayScan> {
  const { store, task } = subject;
  const { appId, since, until } = task.work;
  const from = cursor || (await seekLog(store, appId, since - LOG_SLACK_MS));
  const page = await readLog(store, appId, from, pageSize(task, PAGE));
  const items = page.items
    .flatMap(({ sequence, message }) => (message && sequence < end ? message : []))
    .filter(({ publishedAt }) => since <= publishedAt && publishedAt <= until);
  const isOver = page.ahead === 'none' || page.next >= end || page.items.some(({ at }) => at > until + LOG_SLACK_MS);
  const cursorAfter = ({ sequence = 0 }: Message): string => CURSORS.inLog + (sequence + 1);
  const scan = await candidatesOf(
    subject,
    { items, next: isOver ? undefined : CURSORS.inLog + page.next },
    cursorAfter,
  );
  return { ...scan, examined: 0 };
}

async function scanIndex(subject: ReplaySubject, after: string | undefined): Promise<ReplayScan> {
  const { store, endpoint } = subject;
  const { id, work } = subject.task;
  const scan = { ...work, after, limit: pageSize(subject.task, PAGE) };
  if (work.type !== 'endpoint.recover') {
    return candidatesOf(subject, await scanMessages(store, endpoint.appId, scan), scanPosition);
  }

  const { items, examined, next } = await scanTroubledDeliveries(store, endpoint.id, scan);
  const relevant = items.filter((delivery) => isWantedBy(work, delivery) || delivery.replayedBy === id);
  const messageOf = await readMessages(
    store,
    relevant.map(({ msgId }) => msgId),
  );
  const candidates = relevant.flatMap((delivery) => {
    const message = messageOf(delivery.msgId);
    return message?.publishedAt === delivery.publishedAt ? [{ endpoint, message, delivery }] : [];
  });
  return { candidates, examined, next, work: 0 };
}
