import * as z from 'zod/mini';
import type { Principal } from '../../domain/api-key';
import { refOf } from '../../domain/endpoint/endpoint';
import { OWN_TYPES, SVIX_TYPES, svixCount, svixType } from '../../domain/svix-task-types';
import { appIdOf, NAMED_ENDPOINTS, newTask, type Task, type TaskWork } from '../../domain/task';
import { iso, MINUTE, type TimeRange } from '../../domain/time';
import { latestReplayId } from '../../store/bulk-replays';
import { refine } from '../../store/core/listings';
import { createTask, getTask, taskExpiresAt, taskListing } from '../../store/tasks';
import { reaches } from '../auth/access';
import { invalid, notFound } from '../http/errors';
import { described, time, timeOut } from '../http/fields';
import { operation } from '../http/operation';
import { orderedPageQuery, pageOf, paginate } from '../http/paging';
import { statsData, statsFields } from '../usage/views';

const status = z.enum(['running', 'finished', 'failed']);

const anyType = z.enum([...SVIX_TYPES, ...OWN_TYPES]);

export const TaskOut = z.object({
  id: z.string(),
  status,
  task: z.enum(SVIX_TYPES),
  createdAt: timeOut,
  updatedAt: timeOut,
  data: z.object({
    type: described(anyType, 'The same as task, except for the types that Svix does not have.'),
    examined: z.int(),
    affected: described(
      z.int(),
      'Deliveries replayed or resumed, messages erased or withdrawn, or applications with usage.',
    ),
    messagesSent: z.optional(described(z.int(), "Svix's name for affected, in a replay.")),
    messagesPurged: z.optional(described(z.int(), "Svix's name for affected, in an erasure.")),
    error: z.nullable(z.string()),
    appId: z.optional(z.string()),
    endpointId: z.optional(z.string()),
    since: z.optional(timeOut),
    until: z.optional(timeOut),
    historyExpiresAt: z.optional(
      described(timeOut, "For application.erase_content: when the last of the erased messages' rows expires."),
    ),
    failedEndpoints: z.optional(
      described(
        z.array(z.object({ appId: z.string(), endpointId: z.string(), disabled: z.boolean() })),
        `For reconcile: up to ${NAMED_ENDPOINTS} endpoints with failed deliveries in the range, which may have no dead letter.`,
      ),
    ),
    moreFailedEndpoints: z.optional(described(z.boolean(), 'There are others. Recover these, and reconcile again.')),
    mode: z.optional(described(z.enum(['withdraw', 'dry-run', 'clear']), 'Of a withdrawal.')),
    ...statsFields,
  }),
});
export type TaskOut = z.output<typeof TaskOut>;

function failedOut({ work, failedEndpoints: all = [] }: Task): Partial<TaskOut['data']> {
  if (work.type !== 'reconcile') return {};
  return { failedEndpoints: all.slice(0, NAMED_ENDPOINTS), moreFailedEndpoints: all.length > NAMED_ENDPOINTS };
}

export function taskOut(task: Task): TaskOut {
  const { id, status, work, examined, affected, error = null } = task;
  const range = 'since' in work &&
    !('selection' in work && work.selection.msgIds) && { since: iso(work.since), until: iso(work.until) };
  const endpointId = 'endpointId' in work ? work.endpointId : undefined;
  const count = { ...svixCount(work, affected), mode: 'mode' in work ? work.mode : undefined };
  const data = { type: work.type, examined, affected, ...count, error, appId: appIdOf(task), endpointId, ...range };
  const times = { createdAt: iso(task.createdAt), updatedAt: iso(task.updatedAt) };
  const historyExpiresAt = iso(task.historyExpiresAt) ?? undefined;
  return { id, status, task: svixType(work), ...times, data: { ...data, historyExpiresAt, ...failedOut(task) } };
}

function isVisible(principal: Principal, task: Task): boolean {
  return reaches(principal, appIdOf(task)) && Date.now() < (taskExpiresAt(task) ?? Number.POSITIVE_INFINITY);
}

export const RangeIn = z.strictObject({
  since: described(time, 'The earliest publish time.'),
  until: z.nullish(described(time, 'The latest publish time.')),
});

/** Clients' clocks run ahead, and what is published from now on needs no replay, so the end is never in the future. */
export function readRange({ since, until }: z.output<typeof RangeIn>, defaultUntil = Date.now()): TimeRange {
  const end = Math.min(until ?? defaultUntil, Date.now());
  if (since > end) throw invalid(['body', 'since'], `must not be later than the end of the range, ${iso(end)}`);
  return { since, until: end };
}

export const TASK_OPERATIONS = [
  operation({
    id: 'task.list',
    summary: 'List background tasks',
    method: 'GET',
    path: '/background-task',
    access: 'read',
    query: { ...orderedPageQuery('descending'), status: z.optional(status), task: z.optional(anyType) },
    response: pageOf(TaskOut),
    async run({ store, principal, budget, query }) {
      // One list has the tasks of all applications.
      await budget.draw();
      const isAsked = (task: Task): boolean =>
        (query.status ?? task.status) === task.status &&
        [undefined, task.work.type, svixType(task.work)].includes(query.task);
      const wanted = refine(taskListing(store), (task) => isVisible(principal, task) && isAsked(task) && task);
      return paginate('tasks', wanted, query, taskOut);
    },
  }),

  operation({
    id: 'task.get',
    summary: 'Get a background task and its progress',
    method: 'GET',
    path: '/background-task/{task_id}',
    access: 'read',
    response: TaskOut,
    async run({ store, principal, params: { task_id = '' } }) {
      const task = /^qtask_\w{1,64}$/.test(task_id) && (await getTask(store, task_id));
      if (!task || !isVisible(principal, task)) throw notFound('task');
      const out = taskOut(task);
      return { ...out, data: { ...out.data, ...(await statsData(store, task)) } };
    },
  }),

  operation({
    id: 'endpoint.get-latest-replay',
    summary: "Get the task of an endpoint's latest recover, replay-missing or bulk-replay",
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/latest-replay',
    access: 'read',
    takes: 'any',
    response: z.object({ task: described(z.nullable(TaskOut), 'Null if none is running or has ended in 14 days.') }),
    async run({ store, principal, endpoint }) {
      const id = await latestReplayId(store, refOf(endpoint));
      const task = id && (await getTask(store, id));
      return { task: task && isVisible(principal, task) ? taskOut(task) : null };
    },
  }),

  operation({
    id: 'task.reconcile',
    summary: 'Find and send every missing delivery, in all applications. The range ends a minute ago by default',
    method: 'POST',
    path: '/reconcile',
    access: 'adminAll',
    body: RangeIn,
    response: TaskOut,
    statuses: [202],
    async run({ store, body, idFor }) {
      const work: TaskWork = { type: 'reconcile', ...readRange(body, Date.now() - MINUTE) };
      return taskOut(await createTask(store, newTask(work, Date.now(), idFor('qtask'))));
    },
  }),
];
