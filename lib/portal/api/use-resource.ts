import { useSession } from '../session';
import type { EventType } from './shapes';
import { type Load, type Refresh, useLoad } from './use-load';

export function useResource<Value>(path: string, refreshMs?: Refresh<Value>): Load<Value> {
  const { client } = useSession();
  return useLoad(path, () => client.get<Value>(path), refreshMs);
}

const slots: Promise<unknown>[] = Array.from({ length: 3 }, () => Promise.resolve());

/** For a call that each row of a list makes. Only a few run at once, as they share API capacity with publishing. */
export function useRowLoad<Value>(key: string, load: () => Promise<Value>, refreshMs: Refresh<Value>): Load<Value> {
  function loadInSlot(signal: AbortSignal): Promise<Value> {
    const result = (slots.shift() as Promise<unknown>).then(() => {
      signal.throwIfAborted();
      return load();
    });
    slots.push(result.catch(() => {}));
    return result;
  }
  return useLoad(key, loadInSlot, refreshMs);
}

export function useCatalogue(): Load<EventType[]> {
  const { client } = useSession();
  return useLoad('catalogue', () => client.all<EventType>('/event-type'));
}
