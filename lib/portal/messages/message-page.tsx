import type { VNode } from 'preact';
import type { Trace } from '../api/shapes';
import { easingOff, REFRESH } from '../api/use-load';
import { useResource } from '../api/use-resource';
import { href, queryString } from '../route';
import { useSession } from '../session';
import { Time } from '../ui/format';
import { BackLink, Card, Facts, PageHead } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { DeliveryCard } from './delivery-card';
import { PayloadCard } from './payload-card';
import { isRecoverable } from './resend';
import { STATES } from './states';

function refreshMs(trace: Trace | undefined, quietMs: number): number | undefined {
  const waits = (trace?.endpoints ?? []).flatMap(({ state, nextAttempt }) => {
    const usual = isRecoverable(state) ? easingOff(quietMs) : STATES[state].refreshMs;
    if (!usual) return [];
    return nextAttempt ? [Math.min(usual, Date.parse(nextAttempt) - Date.now())] : [usual];
  });
  return waits.length > 0 ? Math.max(REFRESH.busyMs, Math.min(...waits)) : undefined;
}

function Details({ trace: { message, retainedUntil } }: { trace: Trace }): VNode {
  const code = (text?: string | null): VNode | null => (text ? <code>{text}</code> : null);
  const facts = {
    'Message ID': code(message.id),
    'Event ID': code(message.eventId),
    Channels: code(message.channels?.join(', ')),
  };
  return (
    <Card title="Details">
      <dl class="facts">
        <Facts facts={facts} />
        {message.tags && <dt>Tags</dt>}
        {message.tags && (
          <dd class="chips">
            {message.tags.map((tag) => (
              <a key={tag} href={href('messages', { tag })}>
                <code>{tag}</code>
              </a>
            ))}
          </dd>
        )}
        <dt>Kept until</dt>
        <dd>
          <Time at={retainedUntil} format="date" />
        </dd>
      </dl>
    </Card>
  );
}

function MessageView({ trace, isNarrowed }: { trace: Trace; isNarrowed: boolean }): VNode {
  const { back } = useSession().route;
  const { message, endpoints } = trace;
  const sent = endpoints.filter(({ state }) => state !== 'not-sent');
  const unsent = endpoints.filter(({ state }) => state === 'not-sent');
  const published = (
    <>
      Published <Time at={message.timestamp} format="second" />
    </>
  );
  return (
    <>
      <PageHead title={message.eventType} text={published}>
        {isNarrowed && (
          <a class="button" href={href('message', { id: message.id, back })}>
            Show all endpoints
          </a>
        )}
      </PageHead>
      <div class="columns wide-side">
        <div class="stack">
          {[...sent, ...unsent].map((delivery) => (
            <DeliveryCard key={delivery.endpointId} trace={trace} delivery={delivery} isNarrowed={isNarrowed} />
          ))}
          {endpoints.length === 0 && (
            <Card flush>
              <Empty icon="link" title="It was sent nowhere" text="No endpoint has a delivery of it." />
            </Card>
          )}
        </div>
        <div class="stack">
          <PayloadCard trace={trace} />
          <Details trace={trace} />
        </div>
      </div>
    </>
  );
}

export function MessagePage({ id, endpointId }: { id: string; endpointId?: string }): VNode {
  const query = queryString({ with_content: 'false', endpoint_id: endpointId });
  const load = useResource(`${useSession().app}/msg/${id}/trace?${query}`, refreshMs);
  const text = 'Messages are kept for a limited time, and this one may have expired.';
  return (
    <>
      <BackLink page={endpointId ? 'endpoint' : 'messages'} id={endpointId} />
      <Loaded load={load} missing={<Empty heading="h1" icon="inbox" title="There is no such message" text={text} />}>
        {(trace) => <MessageView trace={trace} isNarrowed={Boolean(endpointId)} />}
      </Loaded>
    </>
  );
}
