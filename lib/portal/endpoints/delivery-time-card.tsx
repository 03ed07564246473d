import type { VNode } from 'preact';
import { MINUTE, SECOND } from '../../../lambdas/domain/time';
import type { ResponseOf } from '../api/shapes';
import { REFRESH } from '../api/use-load';
import { useResource } from '../api/use-resource';
import { counted, Time } from '../ui/format';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';

type DeliveryTime = ResponseOf<'endpoint.get-delivery-time'>;

const UNITS = [
  ['h', 60 * MINUTE],
  ['min', MINUTE],
  ['s', SECOND],
] as const;

function shortTime(ms: number): string {
  const [unit, length] = UNITS.find(([, each]) => ms >= each) ?? ['ms', 1];
  return `${(ms / length).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit}`;
}

function Figures({ since, delivered, pending, p50Ms, p95Ms, maxMs }: DeliveryTime): VNode {
  const waiting = pending > 0 && ` Not counted: ${counted(pending, 'message')} still pending.`;
  if (!since || delivered === 0) return <p class="muted">No recent message has been delivered.{waiting}</p>;
  return (
    <div class="stack tight">
      <dl class="facts figures">
        {Object.entries({ Median: p50Ms, '95% within': p95Ms, Slowest: maxMs }).map(([name, ms]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{shortTime(ms ?? 0)}</dd>
          </div>
        ))}
      </dl>
      <p class="hint">
        For {counted(delivered, 'delivered message')} published since <Time at={since} />, with retries and pauses.
        {waiting}
      </p>
    </div>
  );
}

export function DeliveryTimeCard({ path }: { path: string }): VNode {
  const load = useResource<DeliveryTime>(`${path}/stats/delivery-time`, () => REFRESH.slowMs);
  return (
    <Card title="Time from publish to delivery">
      <Loaded load={load}>{(times) => <Figures {...times} />}</Loaded>
    </Card>
  );
}
