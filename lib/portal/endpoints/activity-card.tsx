import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DAY, HOUR, MINUTE, SECOND } from '../../../lambdas/domain/time';
import type { Bucket, Health, Series } from '../api/shapes';
import { REFRESH, useLoad } from '../api/use-load';
import { queryString } from '../route';
import { useSession } from '../session';
import { Button, Segments } from '../ui/button';
import { formatTime, type TimeFormat } from '../ui/format';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';

const RANGES = {
  Hour: { ms: HOUR, bucketSeconds: 120, axis: 'clock' },
  Day: { ms: DAY, bucketSeconds: 3600, axis: 'clock' },
  Week: { ms: 7 * DAY, bucketSeconds: 6 * 3600, axis: 'day' },
} as const;

type RangeName = keyof typeof RANGES;

/** A round number at or above the highest bar, whose half is whole too. */
function axisTop(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return ([2, 4, 6, 8, 10].find((multiple) => multiple * unit >= highest) as number) * unit;
}

/** Rounded down, so that one failure in a million is not 100%. */
function successRate(success: number, fail: number): string {
  return success + fail === 0 ? '–' : `${Math.floor((1000 * success) / (success + fail)) / 10}%`;
}

function describe({ start, success, fail }: Bucket): string {
  return `From ${formatTime(start, 'minute')}: ${success.toLocaleString()} succeeded, ${fail.toLocaleString()} failed`;
}

function isLarge({ data, truncated }: Series): boolean {
  return truncated || data.reduce((sum, { success, fail }) => sum + success + fail, 0) > 10_000;
}

/** Health is read from the table, and the series from an index that can be behind it. */
function lacksFailure({ data, bucketSeconds }: Series, { lastErrorAt }: Health): boolean {
  if (!lastErrorAt || !data[0]) return false;
  // An attempt counts at its start, and health notes its end.
  const startedAfter = Date.parse(lastErrorAt) - 2 * MINUTE;
  const holdsIt = ({ start, fail }: Bucket): boolean =>
    fail > 0 && Date.parse(start) + bucketSeconds * SECOND > startedAfter;
  return startedAfter >= Date.parse(data[0].start) && !data.some(holdsIt);
}

function Chart({ series, axis, isBehind }: { series: Series; axis: TimeFormat; isBehind: boolean }): VNode {
  const { data, truncated, pastRetention } = series;
  const success = data.reduce((sum, bucket) => sum + bucket.success, 0);
  const fail = data.reduce((sum, bucket) => sum + bucket.fail, 0);
  const top = axisTop(Math.max(0, ...data.map((bucket) => bucket.success + bucket.fail)));
  const bar = (kind: string, count: number): VNode | false =>
    count > 0 && <span class={kind} style={{ height: `${(100 * count) / top}%` }} />;
  const marks = [data[0], data[Math.floor(data.length / 2)], data.at(-1)];
  const active = data.filter((bucket) => bucket.success + bucket.fail > 0);
  return (
    <>
      <dl class="totals">
        <div>
          <dt class="key success">Succeeded</dt>
          <dd>{success.toLocaleString()}</dd>
        </div>
        <div>
          <dt class="key fail">Failed</dt>
          <dd>{isBehind ? '–' : fail.toLocaleString()}</dd>
        </div>
        <div>
          <dt>Success rate</dt>
          <dd>{isBehind ? '–' : successRate(success, fail)}</dd>
        </div>
      </dl>
      <div class="chart" aria-hidden="true">
        <div class="chart-scale">{active.length > 0 && [top, top / 2, 0].map((n) => <span key={n}>{n}</span>)}</div>
        <div class="chart-bars">
          {data.map((bucket) => (
            <div key={bucket.start} title={describe(bucket)}>
              {bar('fail', bucket.fail)}
              {bar('success', bucket.success)}
            </div>
          ))}
          {active.length === 0 && !truncated && !isBehind && <p>No attempts in this period</p>}
        </div>
        <div class="chart-times">{marks.map((mark) => mark && <span>{formatTime(mark.start, axis)}</span>)}</div>
      </div>
      <ul class="unseen" aria-label="Attempts over time">
        {active.map((bucket) => (
          <li key={bucket.start}>{describe(bucket)}</li>
        ))}
      </ul>
      {isBehind && <p class="hint">The latest failures are still being counted.</p>}
      {truncated && <p class="hint">This period has too many attempts to count, so its earlier part is left out.</p>}
      {pastRetention && <p class="hint">The earlier part of this period is no longer kept, and is left out.</p>}
    </>
  );
}

/** The series is counted from an index, which can be this far behind the list. */
const INDEX_LAG_MS = 5 * SECOND;

interface ActivityCardProps {
  readonly path: string;
  readonly health: Health;
  /** How often the list of messages below has changed. */
  readonly news: number;
}

export function ActivityCard({ path, health, news }: ActivityCardProps): VNode {
  const { client } = useSession();
  const [name, setName] = useState<RangeName>('Day');
  const { ms, bucketSeconds, axis } = RANGES[name];
  function loadSeries(): Promise<Series> {
    const since = new Date(Date.now() - ms + bucketSeconds * SECOND).toISOString();
    return client.get(`${path}/stats/series?${queryString({ since, bucket_seconds: bucketSeconds })}`);
  }
  // Counting is the portal's most expensive call, so an open page repeats a large count only if it is behind.
  const load = useLoad(name, loadSeries, (series) => {
    const isBehind = series && lacksFailure(series, health);
    if (series && isLarge(series)) return isBehind ? REFRESH.slowMs : undefined;
    return isBehind ? REFRESH.usualMs : REFRESH.slowMs;
  });
  const isBehind = load.value !== undefined && lacksFailure(load.value, health);
  // The figures must not contradict the banner above them.
  useEffect(() => {
    if (load.value && (isBehind || !isLarge(load.value))) load.reload();
  }, [health.state, isBehind]);
  // Nor the list below them.
  const isCostly = load.value !== undefined && isLarge(load.value);
  useEffect(() => {
    if (news === 0 || isCostly) return;
    load.reload();
    const timer = setTimeout(load.reload, INDEX_LAG_MS);
    return () => clearTimeout(timer);
  }, [news]);
  const names = Object.keys(RANGES) as RangeName[];
  return (
    <Card title="Attempts" tools={<Segments label="Period" names={names} chosen={name} onChoose={setName} />}>
      <div class="activity">
        <Loaded load={load}>{(series) => <Chart series={series} axis={axis} isBehind={isBehind} />}</Loaded>
        {isCostly && (
          <div class="inline">
            <p class="hint grow">With this many attempts, the chart does not follow the list by itself.</p>
            <Button small onClick={load.restart}>
              Count again
            </Button>
          </div>
        )}
      </div>
    </Card>
  );
}
