import { type Endpoint, isPolled, refOf } from '../domain/endpoint/endpoint';
import { noteParking } from '../domain/endpoint/health/backlog';
import { withLines } from '../domain/endpoint/health/health';
import { requestReview } from '../domain/endpoint/health/stuck';
import { possibleRecipients } from '../domain/endpoint/subscription';
import type { Message } from '../domain/message';
import { type PageResult, pageSize, type Task, type TaskWork } from '../domain/task';
import { forEachConcurrently } from '../runtime/concurrency';
import { nextApplicationId } from '../store/applications';
import type { Store } from '../store/core/store';
import { readEndpointPage } from '../store/endpoint-pages';
import { changeHealth } from '../store/endpoints';
import { scanMessages, scanPosition } from '../store/messages';
import type { Payloads } from '../store/payloads';
import { findFailedEndpoints } from './failed-endpoints';
import { type FilteredPage, filterPage, withinOneFilter } from './filtering';
import { type Candidate, PAGE, parkAll, type Storage, wantedOf, withDeliveries } from './park';
import { delayLines, findUnread, repairLines } from './repair-lines';
import type { FilterTurns } from './turns';
import { logForPollers } from './unlogged';

type ReconcileTask = Task<Extract<TaskWork, { type: 'reconcile' }>>;

interface Findings extends FilteredPage {
  readonly messages: readonly Message[];
  /** The page's deliveries, missing or not. */
  readonly all: readonly Candidate[];
  readonly unread: ReadonlySet<Candidate>;
  /** How many messages got a position in the log. */
  readonly logged: number;
}

async function findMissing(
  { store, payloads }: Storage,
  task: ReconcileTask,
  appId: string,
  taken: readonly Endpoint[],
): Promise<Findings> {
  const endpoints = taken.filter((endpoint) => !isPolled(endpoint));
  const limit = Math.ceil(pageSize(task, PAGE) / Math.max(1, endpoints.length));
  const scanned = await scanMessages(store, appId, { ...task.work, after: task.cursor, limit });
  const logged = await logForPollers(store, appId, taken.filter(isPolled), scanned.items);
  // With a position in the log, a message belongs to the readers of ordered endpoints too.
  const items = scanned.items.map((message) => ({ ...message, sequence: message.sequence ?? logged.get(message.id) }));
  const pairs = items.flatMap((message) =>
    possibleRecipients(endpoints, message).map((endpoint) => ({ message, endpoint })),
  );
  const all = await withDeliveries(store, pairs);
  const unread = await findUnread(store, all);
  const missing = wantedOf(
    store,
    task,
    all.filter((one) => !unread.has(one)),
  );
  const page = await filterPage(payloads, { ...scanned, items }, missing, scanPosition);
  return { ...page, messages: items.slice(0, page.examined), all, unread, logged: logged.size };
}

/**
 * Goes through every application's messages for deliveries that have no row: their fan-out or their job was lost.
 * For a polling destination, it looks for messages that have no position in the log.
 * It goes through them once for each page of the application's endpoints, and names those that have failed deliveries.
 */
export async function reconcilePage(
  store: Store,
  payloads: Payloads,
  task: ReconcileTask,
  turns: FilterTurns,
): Promise<PageResult> {
  const { cursor, endpointCursor } = task;
  const appId = task.currentAppId ?? (await nextApplicationId(store));
  if (!appId) return { examined: 0, affected: 0 };
  const page = await readEndpointPage(store, appId, endpointCursor);
  // After a deletion the page reaches further, to an endpoint that has not had the earlier messages checked.
  const pageEnd = task.lastEndpointId ?? page.next;
  const onPage = page.items.filter(({ id }) => !pageEnd || id <= pageEnd);
  const taken = await withinOneFilter(onPage);
  const lastEndpointId = taken.length < onPage.length ? taken.at(-1)?.id : pageEnd;
  const endpoints = taken.filter((endpoint) => !isPolled(endpoint));
  // A stalled stream also loses the records that would have started the timers for parked deliveries and held keys.
  if (!cursor) {
    await forEachConcurrently(endpoints, (endpoint) =>
      changeHealth(store, refOf(endpoint), (health) =>
        noteParking(endpoint.policy.ordering?.from ? requestReview(health, Date.now()) : health, Date.now()),
      ),
    );
  }

  const find = (): Promise<Findings> => findMissing({ store, payloads }, task, appId, taken);
  const filters = endpoints.some(({ subscription }) => subscription.filter !== undefined);
  const found = await (filters ? turns.take(appId, find) : find());
  const { candidates: wanted, examined, next, all, unread, logged } = found;
  const failedEndpoints = await findFailedEndpoints(store, task, endpoints, found.messages);
  if (next) await delayLines(store, wanted, task.createdAt);
  await parkAll({ store, payloads }, task, wanted);
  await repairLines(store, all, unread);
  const delayed = next ? [] : endpoints.filter(({ health }) => (health.lines.liningUpSince ?? 0) >= task.createdAt);
  await forEachConcurrently(delayed, (endpoint) =>
    changeHealth(store, refOf(endpoint), (health) => withLines(health, { liningUpSince: undefined })),
  );

  const result = { examined: endpointCursor ? 0 : examined, affected: wanted.length + logged, failedEndpoints };
  if (next) return { ...result, more: { currentAppId: appId, endpointCursor, lastEndpointId, cursor: next } };
  if (lastEndpointId) return { ...result, more: { currentAppId: appId, endpointCursor: lastEndpointId } };
  const currentAppId = await nextApplicationId(store, appId);
  return { ...result, more: currentAppId ? { currentAppId } : undefined };
}
