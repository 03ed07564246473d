import type { ReplayProgress } from './bulk-replay';
import type { ReplayFilter } from './delivery/replay';
import type { EndpointRef } from './endpoint/endpoint';
import { newId } from './ids';
import type { TimeRange } from './time';
import { HOUR, SECOND } from './time';
import type { WithdrawalProgress, WithdrawalWork } from './withdrawal';

/** A range is one of publish times. */
export type TaskWork =
  | ({
      readonly type: 'endpoint.bulk-replay';
      readonly appId: string;
      readonly endpointId: string;
      readonly filter: ReplayFilter;
    } & TimeRange)
  | ({ readonly type: 'application.purge_content'; readonly appId: string } & TimeRange)
  // It has a type of its own, because a release that ignored `tag` would erase every payload.
  | ({ readonly type: 'application.erase_content'; readonly appId: string; readonly tag?: string } & TimeRange)
  | ({
      readonly type: 'endpoint.recover' | 'endpoint.replay';
      readonly appId: string;
      readonly endpointId: string;
    } & TimeRange)
  | ({ readonly type: 'reconcile' } & TimeRange)
  | ({ readonly type: 'application.stats' } & TimeRange)
  | { readonly type: 'application.erase'; readonly appId: string }
  | { readonly type: 'pause.resume'; readonly pauseIds: readonly string[] }
  | WithdrawalWork;

/** It has failed deliveries in the range of a `reconcile`. A stalled stream may have lost their dead letters and email. */
export interface FailedEndpoint extends EndpointRef {
  readonly disabled: boolean;
}

/** `reconcile` names this many, and keeps one more to know that there are others. */
export const NAMED_ENDPOINTS = 100;

export interface TaskProgress {
  readonly status: 'running' | 'finished' | 'failed';
  /** Where the next page starts. */
  readonly cursor?: string;
  /** For `reconcile`: the application that it is working on. */
  readonly currentAppId?: string;
  /** Where the page of endpoints starts that `reconcile` or an erasure is working on, and for `reconcile` where it ends. */
  readonly endpointCursor?: string;
  readonly lastEndpointId?: string;
  readonly replay?: ReplayProgress;
  readonly withdrawal?: WithdrawalProgress;
  /** For `application.erase_content`: the payloads are gone, and it is going through the messages again. */
  readonly erasesResponses?: boolean;
  /** For the same: when the last of those messages' rows expires. */
  readonly historyExpiresAt?: number;
  /** Present once the page has had to run again. `late` counts its tries after `PATIENCE_MS`. */
  readonly retries?: { readonly since: number; readonly late: number };
  /** How often its pages are halved. A page is all or nothing, so while calls fail only a small one gets through. */
  readonly halvings?: number;
  readonly examined: number;
  /** Deliveries replayed or resumed, or messages erased or withdrawn. */
  readonly affected: number;
  readonly failedEndpoints?: readonly FailedEndpoint[];
  readonly error?: string;
  /** When the next page runs. */
  readonly wakeAt?: number;
}

/** What one page did and found. Without `more`, the task is over. */
export interface PageResult
  extends Pick<TaskProgress, 'examined' | 'affected' | 'failedEndpoints' | 'historyExpiresAt' | 'error'> {
  readonly more?: Pick<
    TaskProgress,
    | 'cursor'
    | 'currentAppId'
    | 'endpointCursor'
    | 'lastEndpointId'
    | 'replay'
    | 'withdrawal'
    | 'erasesResponses'
    | 'wakeAt'
  >;
}

export interface Task<Work extends TaskWork = TaskWork> extends TaskProgress {
  readonly id: string;
  readonly work: Work;
  readonly createdAt: number;
  readonly updatedAt: number;
}

export type ReplayTask = Task<Extract<TaskWork, { endpointId: string }>>;

/** Tasks read an index, so they give it a moment to take in the latest writes. */
const START_AFTER_MS = 2 * SECOND;

/** A page may fail for this long, as in an outage of AWS, and then this many times more. */
const PATIENCE_MS = 3 * HOUR;
const LATE_TRIES = 4;
const MOST_HALVINGS = 8;
const GOALS: Partial<Record<TaskWork['type'], string>> = {
  'application.erase': 'erased',
  'application.erase_content': 'erased',
  'pause.resume': 'resumed',
};

export function newTask<Work extends TaskWork>(work: Work, now: number, id: string = newId('qtask', now)): Task<Work> {
  const progress = { status: 'running', examined: 0, affected: 0, wakeAt: now + START_AFTER_MS } as const;
  return { id, work, ...progress, createdAt: now, updatedAt: now };
}

/** A task over all applications has none. */
export function appIdOf({ work }: Task): string | undefined {
  return 'appId' in work ? work.appId : undefined;
}

/** A page that runs again is a quarter of the size, and each page that gets through doubles the next. */
export function pageSize({ halvings = 0 }: Task, usual: number): number {
  return Math.ceil(usual / 2 ** halvings);
}

export function afterPage(task: Task, page: PageResult, now: number): Task {
  const { examined, affected, error, more } = page;
  const failed = [...(task.failedEndpoints ?? []), ...(page.failedEndpoints ?? [])];
  const { id, work, createdAt, wakeAt = 0, halvings = 0 } = task;
  return {
    ...{ id, work, createdAt, error, ...more },
    status: more ? 'running' : error ? 'failed' : 'finished',
    halvings: more && halvings > 1 ? halvings - 1 : undefined,
    examined: task.examined + examined,
    affected: task.affected + affected,
    failedEndpoints: failed.length > 0 ? failed.slice(0, NAMED_ENDPOINTS + 1) : undefined,
    historyExpiresAt: Math.max(task.historyExpiresAt ?? 0, page.historyExpiresAt ?? 0) || undefined,
    // The time identifies the page's job, so it must differ from the last.
    wakeAt: more && Math.max(more.wakeAt ?? now, wakeAt + 1),
    updatedAt: now,
  };
}

/** The same page gets a new job. Its time hardly moves, so it comes before those that have run meanwhile. */
export function putOff(task: Task): Task {
  return { ...task, wakeAt: (task.wakeAt ?? 0) + 1 };
}

export function failTask(task: Task, error: string, now: number): Task {
  return task.status === 'running' ? { ...task, status: 'failed', error, wakeAt: undefined, updatedAt: now } : task;
}

export function isStuck({ retries }: Task): boolean {
  return retries !== undefined && retries.late > LATE_TRIES;
}

/**
 * Takes in that the page is about to run again. Only tries that start are counted, so the receives that Lambda throttles
 * and the time in which the table is down fail no task. One that nobody can start again says that it is stuck, and goes on.
 */
export function noteRetry(before: Task, now: number): Task {
  const { retries, halvings = 0 } = before;
  const task = halvings < MOST_HALVINGS ? { ...before, halvings: Math.min(MOST_HALVINGS, halvings + 2) } : before;
  if (!retries) return { ...task, retries: { since: now, late: 0 } };
  if (now < retries.since + PATIENCE_MS || isStuck(task)) return task;
  const counted = { ...task, retries: { ...retries, late: retries.late + 1 } };
  if (!isStuck(counted)) return counted;
  const cause = `The service itself has kept failing on this task for over ${PATIENCE_MS / HOUR} hours`;
  const goal = GOALS[task.work.type];
  if (!goal) return failTask(counted, `${cause}. Start it again later`, now);
  return { ...counted, error: `${cause}. It goes on trying until everything is ${goal}`, updatedAt: now };
}
