import type { ReplayProgress } from '../domain/bulk-replay';
import type { ReplayFilter } from '../domain/delivery/replay';
import type { EndpointRef } from '../domain/endpoint/endpoint';
import type { MessageRef } from '../domain/message';
import type { FailedEndpoint, Task, TaskWork } from '../domain/task';
import { DAY } from '../domain/time';
import type { Selection, WithdrawalProgress, WithdrawalWork } from '../domain/withdrawal';
import type { Codec } from './core/codec';
import { arrayOf, objectOf } from './core/codec';
import { changeDocument, createDocument, type DocumentKind, getDocument } from './core/documents';
import type { Listing } from './core/listings';
import { documentListing } from './core/listings';
import type { Key } from './core/rows';
import type { Store } from './core/store';

/** The partition of the `list` index that holds every task, by id. */
const TASK_LIST = 'tasks';

export function taskKey(taskId: string): Key {
  return { pk: taskId, sk: 'TASK' };
}

export function taskExpiresAt({ status, updatedAt }: Task): number | undefined {
  return status === 'running' ? undefined : updatedAt + 14 * DAY;
}

const FILTER = objectOf<ReplayFilter>({
  eventTypes: 'eventTypes',
  channel: 'channel',
  tag: 'tag',
  state: 'state',
  statusCodeClass: 'statusCodeClass',
});

const SELECTION = objectOf<Selection>({ appId: 'appId', eventTypes: 'eventTypes', tag: 'tag', msgIds: 'msgIds' });

const WITHDRAWAL = objectOf<WithdrawalProgress>({
  round: 'round',
  isUnsettled: 'unsettled',
  open: 'open',
  lastAppId: 'lastAppId',
  hasOpenedAll: 'openedAll',
});

/** Each type of work has some of these fields. */
type WorkFields = EndpointRef &
  Omit<WithdrawalWork, 'type'> & { filter: ReplayFilter; tag: string; pauseIds: readonly string[] };
const WORK = objectOf<{ type: TaskWork['type'] } & Partial<WorkFields>>({
  type: 'type',
  appId: 'appId',
  endpointId: 'endpointId',
  since: 'since',
  until: 'until',
  filter: { name: 'filter', codec: FILTER },
  selection: { name: 'selection', codec: SELECTION },
  mode: 'mode',
  pauseIds: 'pauseIds',
  tag: 'tag',
}) as Codec<TaskWork>;

const REPLAY = objectOf<ReplayProgress>({
  stage: 'stage',
  watched: { name: 'watched', codec: arrayOf(objectOf<MessageRef>({ msgId: 'msgId', publishedAt: 'publishedAt' })) },
  sampleCursor: 'sampleCursor',
  skipped: 'skipped',
  seenKeys: 'seenKeys',
});

const FAILED_ENDPOINT = objectOf<FailedEndpoint>({ appId: 'appId', endpointId: 'endpointId', disabled: 'disabled' });

export const TASKS: DocumentKind<Task> = {
  codec: objectOf<Task>({
    id: 'id',
    work: { name: 'work', codec: WORK },
    status: 'status',
    cursor: 'cursor',
    currentAppId: 'currentAppId',
    endpointCursor: 'endpointCursor',
    lastEndpointId: 'lastEndpointId',
    replay: { name: 'replay', codec: REPLAY },
    withdrawal: { name: 'withdrawal', codec: WITHDRAWAL },
    erasesResponses: 'erasesResponses',
    historyExpiresAt: 'historyExpiresAt',
    retries: { name: 'retries', codec: objectOf({ since: 'since', late: 'late' }) },
    halvings: 'halvings',
    examined: 'examined',
    affected: 'affected',
    failedEndpoints: { name: 'failedEndpoints', codec: arrayOf(FAILED_ENDPOINT) },
    error: 'error',
    wakeAt: 'wakeAt',
    createdAt: 'createdAt',
    updatedAt: 'updatedAt',
  }),
  keyOf: ({ id }) => taskKey(id),
  listing: ({ id }) => [TASK_LIST, id],
  wakeAt: ({ wakeAt }) => wakeAt,
  expiresAt: taskExpiresAt,
  // The write that ends a task leaves no timer, and the operator hears of it.
  streamed: true,
};

export function getTask(store: Store, taskId: string): Promise<Task | undefined> {
  return getDocument(store, TASKS, taskKey(taskId));
}

/** `dispatch` sends the job of the first page. If the id is taken, that task is returned. */
export function createTask(store: Store, task: Task): Promise<Task> {
  return createDocument(store, TASKS, task);
}

/** Does nothing if there is no row. `dispatch` sends the job for a new `wakeAt`. */
export function changeTask(store: Store, taskId: string, change: (current: Task) => Task): Promise<Task | undefined> {
  return changeDocument(store, TASKS, taskKey(taskId), (current) => current && change(current));
}

export function taskListing(store: Store): Listing<Task> {
  return documentListing(store, TASKS, { index: 'list', partition: TASK_LIST });
}
