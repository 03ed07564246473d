import type { Delivery } from '../domain/delivery/state';
import type { TimeRange } from '../domain/time';
import { fromSortable } from '../domain/time';
import { attemptList } from './attempts';
import { between, queryShards, SHARDS } from './core/shards';
import type { Store } from './core/store';
import { deliveryList, hydrateDeliveries, type ListedState } from './deliveries';

export interface Tally<T> {
  readonly entries: readonly T[];
  /** Set if the range held too many: nothing before this time was counted. */
  readonly cutAt?: number;
}

interface Entry {
  readonly key: string;
  readonly at: number;
  readonly state: ListedState;
}

/** The newest entries of a sharded partition, from the index alone. */
async function tally({ table }: Store, partition: string, range: TimeRange, most: number): Promise<Tally<Entry>> {
  const limit = Math.ceil(most / SHARDS.length) + 1;
  const shards = await Promise.all(
    SHARDS.map(async (shard) => {
      const query = { index: 'list', partition: `${partition}#${shard}`, descending: true, limit } as const;
      const rows = await table.query({ ...query, ...between(range) });
      return rows.map(({ ls = '', s }) => ({ key: ls, at: fromSortable(ls), state: s as ListedState }));
    }),
  );
  return cut(
    shards.flat(),
    shards.map((entries) => entries[limit - 1] && (entries[limit - 1] as Entry).at + 1),
  );
}

function cut(entries: readonly Entry[], cuts: readonly (number | undefined)[]): Tally<Entry> {
  const cutAt = Math.max(...cuts.map((at) => at ?? 0));
  return cutAt ? { entries: entries.filter(({ at }) => at >= cutAt), cutAt } : { entries };
}

/** The deliveries of the newest messages in the range, newest first. Their rows are read, as the index lags. */
export async function latestDeliveries(
  store: Store,
  endpointId: string,
  range: TimeRange,
  limit: number,
): Promise<Delivery[]> {
  const query = { index: 'list', partition: deliveryList(endpointId), descending: true, limit } as const;
  const { items } = await queryShards(store.table, { ...query, ...between(range) });
  return hydrateDeliveries(store, items);
}

export function tallyDeliveries(
  store: Store,
  endpointId: string,
  range: TimeRange,
  most: number,
): Promise<Tally<{ state: ListedState }>> {
  return tally(store, deliveryList(endpointId), range, most);
}

/**
 * A first-time success counts at its message's publish time, and once even if it also has a row of its own.
 * So does a canceled or skipped delivery, which stands for the attempt that was not made.
 */
export async function tallyAttempts(
  store: Store,
  endpointId: string,
  range: TimeRange,
  most: number,
): Promise<Tally<{ at: number; state: ListedState }>> {
  const [deliveries, attempts] = await Promise.all([
    tally(store, deliveryList(endpointId), range, most),
    tally(store, attemptList(endpointId), range, most),
  ]);
  const archived = new Set(attempts.entries.map(({ key }) => key));
  const firsts = deliveries.entries.filter(({ key, state }) => state === 'first' && !archived.has(key));
  const canceled = deliveries.entries.filter(({ state }) => state === 'canceled' || state === 'skipped');
  return cut([...attempts.entries, ...firsts, ...canceled], [deliveries.cutAt, attempts.cutAt]);
}
