import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Endpoint, refOf } from '../domain/endpoint/endpoint';
import { WORK_LIMITS } from '../domain/filter/work';
import {
  afterReading,
  isBehind,
  LARGEST_PAGE,
  type LogReader,
  type ReaderRef,
  takeLease,
  wanting,
} from '../domain/ordering/reader';
import { NEVER, SECOND } from '../domain/time';
import { getEndpoint } from '../store/endpoints';
import { endOfLog, readHead } from '../store/log/entries';
import { changeReader, removeReaders } from '../store/log/readers';
import { PAYLOADS_AT_ONCE } from './keys';
import { askForReview } from './lines';
import { readLog } from './read-log';
import { lineUpPage, type ReaderServices } from './read-page';

/** A position is usually open only for the few milliseconds of its writer's put. */
const OPEN_POSITION_WAIT_MS = 100;

/** How much a worker reads before it leaves the rest to the reader's timer. */
const SHARES = {
  /** All tenants share the stream's shard. The work is about eight payloads in S3. */
  onShard: { pageSize: 100, payloadsAtOnce: 1, pages: 3, ms: SECOND, work: 5 * WORK_LIMITS.shard },
  aside: {
    pageSize: LARGEST_PAGE,
    payloadsAtOnce: PAYLOADS_AT_ONCE,
    pages: NEVER,
    ms: 5 * SECOND,
    work: WORK_LIMITS.page,
  },
};

/** Takes an ordered endpoint's messages from its application's log, and puts each in the line of its key. */
export async function runReader(
  services: ReaderServices,
  { wanted = 0, wakeAt = 0, ...ref }: ReaderRef & { readonly wanted?: number; readonly wakeAt?: number },
  where: keyof typeof SHARES = 'aside',
): Promise<LogReader> {
  const { store } = services;
  const share = SHARES[where];
  const id = randomUUID().slice(0, 8);
  const until = Date.now() + share.ms;
  // A timer's job is never early, but our clock may be behind the one that set it.
  const now = (): number => Math.max(Date.now(), wakeAt);
  let reader = await changeReader(store, ref, (current) => takeLease(wanting(current, wanted, now()), id, now()));

  for (let [pages, work] = [1, 0]; reader.lease?.id === id; pages++) {
    const end = reader.wanted;
    // Only the head shows a gap at the very end, and only a catching-up asks for that much.
    const head = pages > 1 ? await readHead(store, ref.appId) : undefined;
    const [endpoint, page] = await Promise.all([
      getEndpoint(store, ref),
      readLog(store, ref.appId, reader.next, Math.min(share.pageSize, reader.pageLimit ?? NEVER), head),
    ]);
    if (!endpoint) {
      await removeReaders(store, ref.endpointId);
      break;
    }
    // Before the work, which may be what keeps failing.
    if (isBehind(reader, now()) && !endpoint.health.lines.stuck?.isBehind) await askForReview(store, ref);
    // What lies past `wanted` is fan-out's, if ordering has been turned off.
    const items = page.items.filter(({ sequence }) => sequence < end);
    const reading = await lineUpPage(
      services,
      endpoint,
      { items, next: Math.min(page.next, end) },
      { ...share, work: share.work - work },
    );
    work += reading.work;
    if (isBehind(reader, now()) && reading.next > reader.next) await askForReview(store, ref);

    if (reading.next === page.next && page.next < end && page.ahead !== 'more') await sleep(OPEN_POSITION_WAIT_MS);
    const goesOn = pages < share.pages && !reading.isCutShort && work <= share.work && Date.now() < until;
    reader = await changeReader(store, ref, (current) => afterReading(current, id, reading, goesOn, now()));
  }
  return reader;
}

/**
 * Fan-out wakes a reader only for the messages that it subscribes to, so a wider subscription would match older ones.
 * This reads to the end of the log under the present one. It returns the reader if that cannot be done in time.
 */
export async function catchUp(
  services: ReaderServices,
  endpoint: Endpoint,
  withinMs: number,
): Promise<LogReader | undefined> {
  const { from, until = NEVER } = endpoint.policy.ordering ?? {};
  if (from === undefined) return undefined;
  const wanted = Math.min(until, await endOfLog(services.store, endpoint.appId));
  const giveUpAt = Date.now() + withinMs;
  for (;;) {
    const reader = await runReader(services, { ...refOf(endpoint), from, wanted });
    if (reader.next >= wanted) return undefined;
    if (reader.unreadable || Date.now() >= giveUpAt) return reader;
    await sleep(OPEN_POSITION_WAIT_MS);
  }
}
