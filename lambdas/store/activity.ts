import type { Delivery } from '../domain/delivery/state';
import type { Activity, MessageAttempt } from '../domain/endpoint/health/activity';
import { DAY } from '../domain/time';
import { attemptList, toAttempt } from './attempts';
import type { Row } from './core/rows';
import { between, queryShards } from './core/shards';
import type { Store } from './core/store';
import { deliveryList, toDelivery } from './deliveries';
import { isScheduledKey, UNFINISHED_KEYS } from './waiting-keys';

/** What the indexes, and a few of the rows that they name, say about an endpoint's deliveries. */

const LATEST = 50;
const FAILED_READ = 5;

async function newest({ table, settings }: Store, partition: string, limit: number): Promise<Row[]> {
  const now = Date.now();
  const range = between({ since: now - settings.retentionDays * DAY, until: now + DAY });
  return (await queryShards(table, { index: 'list', partition, descending: true, limit, ...range })).items;
}

export async function readActivity(store: Store, endpointId: string): Promise<Activity> {
  const [deliveries, attempts] = await Promise.all([
    newest(store, deliveryList(endpointId), LATEST),
    newest(store, attemptList(endpointId), 1),
  ]);
  // A first-time success is not among the attempts.
  const firsts = deliveries.filter(({ s }) => s === 'first').slice(0, 1);
  const failed = deliveries.filter(({ s }) => s === 'failed').slice(0, FAILED_READ);
  const entries = [...attempts, ...firsts, ...failed];
  const rowOf = await store.table.getMany(entries);
  const attemptIn = (row: Row | undefined): MessageAttempt[] =>
    row && 'la' in row ? [{ ...toAttempt(row), msgId: row.pk }] : [];
  return {
    hasDeliveries: deliveries.length > 0,
    isLastGivenUp: deliveries.find(({ s }) => s === 'first' || s === 'success' || s === 'failed')?.s === 'failed',
    lastAttempt: entries.flatMap((entry) => attemptIn(rowOf(entry))).sort((a, b) => b.at - a.at)[0],
    failed: failed.flatMap((entry): Delivery | [] => toDelivery(rowOf(entry)) ?? []),
  };
}

/**
 * `waiting` counts scheduled retries too, and `backlog` only what is parked or in a line. A queued first attempt and a
 * delivery that was just drained are in neither.
 */
export async function countUnfinished(
  { table }: Store,
  endpointId: string,
  limit: number,
): Promise<{ waiting: number; backlog: number }> {
  const query = { index: 'waiting', partition: endpointId, ...UNFINISHED_KEYS, limit } as const;
  const { items, next } = await queryShards(table, query);
  const waiting = next ? limit : items.length;
  const scheduledFrom = items.findIndex(({ ws }) => isScheduledKey(ws as string));
  return { waiting, backlog: scheduledFrom < 0 ? waiting : scheduledFrom };
}
