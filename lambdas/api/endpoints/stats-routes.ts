import * as z from 'zod/mini';
import { isUnfinished } from '../../domain/delivery/state';
import { LIMITS } from '../../domain/limits';
import type { Settings } from '../../domain/settings';
import type { TimeRange } from '../../domain/time';
import { DAY, HOUR, iso, SECOND } from '../../domain/time';
import { hourOf } from '../../domain/usage/hours';
import { forEachConcurrently } from '../../runtime/concurrency';
import type { ListedState } from '../../store/deliveries';
import { deliveryTimeMs } from '../../store/history';
import { latestDeliveries, type Tally, tallyAttempts, tallyDeliveries } from '../../store/stats';
import { Latencies } from '../diagnosis/latencies';
import { type ApiError, invalid } from '../http/errors';
import { described, numberParameter, time, timeOut, whole } from '../http/fields';
import { operation } from '../http/operation';

const rangeQuery = { since: z.optional(time), until: z.optional(described(time, 'Now, by default.')) };

function askedRange({ since, until = Date.now() }: Partial<TimeRange>, usualMs: number): TimeRange {
  if (since !== undefined && since > until) throw invalid(['query', 'since'], `must not be later than ${iso(until)}`);
  return { since: since ?? until - usualMs, until };
}

function retainedSince({ retentionDays }: Settings): number {
  return Date.now() - retentionDays * DAY;
}

function pastRetention(field: 'since' | 'until', settings: Settings): ApiError {
  const kept = `history is kept for ${settings.retentionDays} days, and POST /api/v1/stats/usage/app reaches further back`;
  return invalid(['query', field], `must be ${iso(retainedSince(settings))} or later: ${kept}`);
}

/** Svix's clients would drop a field that marked counts as partial, so a range that cannot be counted is refused. */
function retainedRange(query: Partial<TimeRange>, settings: Settings): TimeRange {
  const { since, until } = askedRange(query, 28 * DAY);
  const oldest = retainedSince(settings);
  if (until < oldest) throw pastRetention('until', settings);
  if (query.since === undefined) return { since: Math.max(since, oldest), until };
  // Rows outlive retention, so "30 days ago" still works when the request arrives, or by a clock that is behind.
  if (since < oldest - HOUR) throw pastRetention('since', settings);
  return { since, until };
}

/** Returns the number of entries in a state, or refuses a tally that was cut short. */
function counter({ entries, cutAt }: Tally<{ state: ListedState }>, what: string): (state: ListedState) => number {
  if (cutAt) {
    const cause = `must be ${iso(cutAt)} or later: one request counts about ${LIMITS.statsEntries} ${what}`;
    throw invalid(['query', 'since'], cause);
  }
  return (wanted) => entries.filter(({ state }) => state === wanted).length;
}

const skippedField = z.optional(described(z.int(), 'Those of the canceled that were skipped, if any.'));

function endedCounts(count: (state: ListedState) => number) {
  const [success, skipped] = [count('first') + count('success'), count('skipped')];
  return { success, fail: count('failed'), canceled: count('canceled') + skipped, skipped: skipped || undefined };
}

/** Each costs a read of its row, since the index has no times. */
const TIMED_DELIVERIES = 100;

export const STATS_OPERATIONS = [
  operation({
    id: 'endpoint.get-stats',
    summary:
      "Count an endpoint's deliveries by status, for the messages published in a range: the last 28 days by default",
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/stats',
    access: 'read',
    takes: 'any',
    query: rangeQuery,
    response: z.object({
      success: z.int(),
      pending: z.int(),
      sending: z.int(),
      fail: z.int(),
      canceled: z.int(),
      skipped: skippedField,
    }),
    async run({ store, endpoint, budget, query }) {
      await budget.draw();
      const range = retainedRange(query, store.settings);
      const count = counter(await tallyDeliveries(store, endpoint.id, range, LIMITS.statsEntries), 'deliveries');
      return { ...endedCounts(count), pending: count('pending'), sending: 0 };
    },
  }),

  operation({
    id: 'endpoint.get-attempt-stats',
    summary: "Count an endpoint's attempts by result, in the whole hours of a range: the last 28 days by default",
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/attempt-stats',
    access: 'read',
    takes: 'any',
    query: rangeQuery,
    response: z.object({
      success: z.int(),
      fail: z.int(),
      canceled: described(z.int(), 'Deliveries that are canceled, by their publish time.'),
      skipped: skippedField,
    }),
    async run({ store, endpoint, budget, query }) {
      await budget.draw();
      const { since, until } = retainedRange(query, store.settings);
      // An end that is given on the hour leaves that hour out, so that ranges which meet count nothing twice.
      const end = query.until === hourOf(until) ? until : hourOf(until) + HOUR;
      const range = { since: hourOf(since), until: end - 1 };
      const { entries, cutAt } = await tallyAttempts(store, endpoint.id, range, LIMITS.statsEntries);
      const count = counter({ entries, cutAt: cutAt && Math.ceil(cutAt / HOUR) * HOUR }, 'attempts');
      return endedCounts(count);
    },
  }),

  operation({
    id: 'endpoint.get-stats-series',
    summary: "Count an endpoint's successful and failed attempts over time: by the hour for the last day, by default",
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/stats/series',
    access: 'read',
    takes: 'any',
    query: { ...rangeQuery, bucket_seconds: z._default(numberParameter(whole(1, 31 * 86_400)), 3600) },
    response: z.object({
      bucketSeconds: z.int(),
      data: described(
        z.array(z.object({ start: timeOut, success: z.int(), fail: z.int() })),
        'Oldest first. Buckets start at multiples of their length since 1970, and the first is counted whole.',
      ),
      truncated: described(
        z.boolean(),
        'The range held too many attempts to count, so its older buckets are left out.',
      ),
      pastRetention: described(z.boolean(), 'The range starts before retention, so its older buckets are left out.'),
    }),
    async run({ store, endpoint, budget, query }) {
      await budget.draw();
      const bucketMs = query.bucket_seconds * SECOND;
      const { since, until } = askedRange(query, DAY);
      const first = Math.floor(since / bucketMs);
      const length = Math.floor(until / bucketMs) - first + 1;
      if (length > LIMITS.seriesBuckets) {
        throw invalid(['query', 'bucket_seconds'], `makes ${length} buckets, and the limit is ${LIMITS.seriesBuckets}`);
      }
      const oldest = retainedSince(store.settings);
      if (until < oldest) throw pastRetention('until', store.settings);
      const expired = Math.max(0, Math.floor(oldest / bucketMs) - first);
      const range = { since: Math.max(first * bucketMs, oldest), until };
      const { entries, cutAt } = await tallyAttempts(store, endpoint.id, range, LIMITS.statsEntries);
      const data = Array.from({ length }, (_, at) => ({ start: iso((first + at) * bucketMs), success: 0, fail: 0 }));
      for (const { at, state } of entries) {
        const bucket = data[Math.floor(at / bucketMs) - first];
        if (bucket && state !== 'canceled' && state !== 'skipped') bucket[state === 'failed' ? 'fail' : 'success']++;
      }
      const whole = data.slice(cutAt ? Math.ceil(cutAt / bucketMs) - first : expired);
      return {
        bucketSeconds: query.bucket_seconds,
        data: whole,
        truncated: cutAt !== undefined,
        pastRetention: since < oldest,
      };
    },
  }),

  operation({
    id: 'endpoint.get-delivery-time',
    summary: `Get the time from publish to delivery, over an endpoint's latest ${TIMED_DELIVERIES} deliveries`,
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/stats/delivery-time',
    access: 'read',
    takes: 'any',
    response: z.object({
      since: described(z.nullable(timeOut), 'When the oldest of them was published.'),
      delivered: described(z.int(), 'Those that the times are of. A time includes retries and pauses.'),
      pending: described(z.int(), 'Those that still wait, and so have no time yet.'),
      p50Ms: z.nullable(z.int()),
      p95Ms: z.nullable(z.int()),
      maxMs: z.nullable(z.int()),
    }),
    async run({ store, endpoint, budget }) {
      await budget.draw();
      const range = { since: retainedSince(store.settings), until: Date.now() };
      const deliveries = await latestDeliveries(store, endpoint.id, range, TIMED_DELIVERIES);
      const delivered = deliveries.filter(({ state }) => state === 'success');
      const latencies = new Latencies();
      await forEachConcurrently(delivered, async (delivery) => {
        const ms = await deliveryTimeMs(store, delivery);
        if (ms !== undefined) latencies.add(ms);
      });
      return {
        since: iso(deliveries.at(-1)?.publishedAt),
        delivered: delivered.length,
        pending: deliveries.filter(isUnfinished).length,
        p50Ms: latencies.percentile(50),
        p95Ms: latencies.percentile(95),
        maxMs: latencies.percentile(100),
      };
    },
  }),
];
