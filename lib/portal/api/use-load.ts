import { useEffect, useRef, useState } from 'preact/hooks';
import { SECOND } from '../../../lambdas/domain/time';
import { isMissing } from './errors';

export interface Load<Value> {
  /** The last value is kept during a refresh, and after a refresh that fails. */
  readonly value?: Value;
  readonly error?: Error;
  reload(): void;
  /** Forgets the last value first. */
  restart(): void;
}

export const REFRESH = { busyMs: 2 * SECOND, usualMs: 15 * SECOND, slowMs: 60 * SECOND };

/** How long until the next load, if there is one. `quietMs` have passed since the tenant came to the page or acted. */
export type Refresh<Value> = (value: Value | undefined, quietMs: number) => number | undefined;

/** For what may stay as it is for days, so that a page that is left open costs little. */
export function easingOff(quietMs: number, leastMs = REFRESH.usualMs, mostMs = REFRESH.slowMs): number {
  return Math.min(mostMs, Math.max(leastMs, quietMs / 20));
}

/** A `refreshMs` for what only the tenant changes. */
export const AFTER_CHANGES = (): undefined => undefined;

/** Deliveries and lists are eventually consistent, so a change is followed by several refreshes. */
const REFRESH_AFTER_CHANGE_MS = [0, 1.5 * SECOND, 5 * SECOND];

const changes = new EventTarget();

export function announceChange(): void {
  for (const ms of REFRESH_AFTER_CHANGE_MS) setTimeout(() => changes.dispatchEvent(new Event('change')), ms);
}

/**
 * Loads again when `key` changes. With `refreshMs` it also does so after each change that the tenant makes, and after
 * that many milliseconds while the page is visible.
 */
export function useLoad<Value>(
  key: string,
  load: (signal: AbortSignal, last?: Value) => Promise<Value>,
  refreshMs?: Refresh<Value>,
): Load<Value> {
  const [state, setState] = useState<{ key: string; value?: Value; error?: Error }>({ key });
  const reload = useRef((_forgets: boolean) => {});
  const latestRefreshMs = useRef(refreshMs);
  latestRefreshMs.current = refreshMs;

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let value: Value | undefined;
    let timer: number | undefined;
    let started = 0;
    let shown = 0;
    let quietSince = Date.now();

    async function run(): Promise<void> {
      const sequence = ++started;
      const outcome = await load(signal, value).then(
        (fresh) => ({ value: fresh, error: undefined }),
        (error: Error) => ({ value: isMissing(error) ? undefined : value, error }),
      );
      if (signal.aborted || sequence < shown) return;
      shown = sequence;
      value = outcome.value;
      setState({ key, ...outcome });
      clearTimeout(timer);
      const ms = latestRefreshMs.current?.(value, Date.now() - quietSince);
      if (ms) timer = window.setTimeout(refresh, ms);
    }

    function refresh(): void {
      if (!document.hidden) void run();
    }

    function wake(): void {
      quietSince = Date.now();
      refresh();
    }

    reload.current = (forgets) => {
      // What is still under way started from the last value, and is dropped with it.
      if (forgets) [value, shown] = [undefined, started + 1];
      setState({ key, value });
      void run();
    };
    if (refreshMs) {
      changes.addEventListener('change', wake, { signal });
      document.addEventListener('visibilitychange', wake, { signal });
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key]);

  return { ...(state.key === key && state), reload: () => reload.current(false), restart: () => reload.current(true) };
}
