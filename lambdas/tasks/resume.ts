import { TICK_MS } from '../domain/endpoint/health/backlog';
import { type PageResult, pageSize, type Task, type TaskWork } from '../domain/task';
import { MINUTE, SECOND } from '../domain/time';
import { readPaused } from '../store/backlog';
import type { Store } from '../store/core/store';
import { getPauses, unpause } from '../store/pauses';

const PAGE = 1000;
/** A delivery that the index shows later than this would wait for weeks, so the task keeps looking, ever less often. */
const WATCH_MS = 15 * MINUTE;

/**
 * Hands a page of what ended pauses had parked to the endpoints' backlogs, oldest first. The task is stored before the
 * pauses are removed, so it leaves alone any that is still there.
 */
export async function resumePage(
  store: Store,
  task: Task<Extract<TaskWork, { type: 'pause.resume' }>>,
): Promise<PageResult> {
  const { work, createdAt } = task;
  const now = Date.now();
  const { active } = await getPauses(store);
  let isEmpty = true;
  for (const pauseId of work.pauseIds.filter((ended) => !active.some(({ id }) => id === ended))) {
    const page = await readPaused(store, pauseId, pageSize(task, PAGE));
    const count = page.deliveries.length;
    await unpause(store, page.deliveries);
    if (count > 0) return { examined: count, affected: count, more: {} };
    isEmpty &&= page.isEmpty;
  }
  // While the index shows entries that turn out stale, it may also be hiding real ones behind them.
  const wakeAt = now + (isEmpty ? Math.max(SECOND, Math.round((now - createdAt) / 2)) : TICK_MS);
  return { examined: 0, affected: 0, more: isEmpty && now > createdAt + WATCH_MS ? undefined : { wakeAt } };
}
