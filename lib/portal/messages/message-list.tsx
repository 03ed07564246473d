import type { VNode } from 'preact';
import type { DeliveryState, DeliveryStatus, ListedDelivery, Message, Trace } from '../api/shapes';
import { AFTER_CHANGES, REFRESH } from '../api/use-load';
import { usePages } from '../api/use-pages';
import { useRowLoad } from '../api/use-resource';
import { hrefInto } from '../route';
import { useSession } from '../session';
import { Badge } from '../ui/badge';
import { Time } from '../ui/format';
import { Arrivals, Pager } from '../ui/pager';
import { Empty, Loaded } from '../ui/states';
import { type Filters, findMessages } from './search';
import { listedState, StateBadge, statusNamed } from './states';

/** A polling endpoint has no deliveries, so only the trace tells whether it has the message. */
function Undelivered({ id }: { id: string }): VNode | null {
  const { client, app, features } = useSession();
  const path = `${app}/msg/${id}/trace?with_content=false`;
  async function loadState(): Promise<DeliveryState> {
    const states = features.ordering ? (await client.get<Trace>(path)).endpoints.map(({ state }) => state) : [];
    return (['pollable', 'unknown'] as const).find((state) => states.includes(state)) ?? 'not-sent';
  }
  const { value, error } = useRowLoad(path, loadState, AFTER_CHANGES);
  if (value === undefined) return error ? <Badge tone="plain">Unknown</Badge> : null;
  return <StateBadge state={value} />;
}

const WORST_FIRST: readonly DeliveryState[] = ['failed', 'canceled', 'pending', 'success', 'skipped'];

/** The status that was asked for, or else the worst, among a message's deliveries. Those to deleted endpoints count. */
function Outcome({ id, asked }: { id: string; asked?: DeliveryStatus }): VNode | null {
  const { client, app } = useSession();
  const path = `${app}/msg/${id}/endpoint`;
  const { value: deliveries, error } = useRowLoad(
    path,
    () => client.all<ListedDelivery>(path),
    (latest) => (!latest || latest.some(({ statusText }) => statusText === 'pending') ? REFRESH.usualMs : undefined),
  );
  if (!deliveries) return error ? <Badge tone="plain">Unknown</Badge> : null;
  const states = deliveries.map(listedState);
  const matching = deliveries.filter(({ statusText }) => statusText === asked).map(listedState);
  const shown = WORST_FIRST.find((state) => (matching.length > 0 ? matching : states).includes(state));
  if (!shown) return <Undelivered id={id} />;
  const count = states.filter((state) => state === shown).length;
  return <StateBadge state={shown} share={count < states.length ? ` ${count} of ${states.length}` : ''} />;
}

function MessageRow({ message, filters: { endpoint, status } }: { message: Message; filters: Filters }): VNode {
  const { id, eventType, eventId, timestamp, statusText, skipped } = message;
  return (
    <tr class="linked">
      <td class="event">
        <a class="row-link" href={hrefInto('message', { id, endpoint: statusText && endpoint })}>
          {eventType}
          <span class="unseen"> {eventId ?? id}</span>
        </a>
      </td>
      <td class="id">
        <code title={eventId ?? id}>{eventId ?? id}</code>
      </td>
      <td class="status">
        {statusText ? (
          <StateBadge state={listedState({ statusText, skipped })} />
        ) : (
          <Outcome id={id} asked={statusNamed(status)} />
        )}
      </td>
      <td class="published">
        <Time at={timestamp} format="second" />
      </td>
    </tr>
  );
}

export function MessageList({ filters, empty }: { filters: Filters; empty: VNode }): VNode {
  const session = useSession();
  const pages = usePages(JSON.stringify(filters), (iterator) => findMessages(session, filters, iterator));

  function nothing(): VNode {
    const way = session.route.newer ? 'Newer' : 'Older';
    if (!pages.value?.done) return <Empty icon="search" title="No match so far" text={`Choose ${way} to search on.`} />;
    if (pages.isFirst && !pages.newer) return empty;
    return <Empty icon="inbox" title={`No ${way.toLowerCase()} messages`} text="This is the end of the list." />;
  }

  return (
    <>
      <Arrivals pages={pages} what="messages" />
      <Loaded load={pages}>
        {({ data }) =>
          data.length === 0 ? (
            nothing()
          ) : (
            <table class="messages">
              <thead>
                <tr>
                  <th class="event">Event type</th>
                  <th class="id">ID</th>
                  <th class="status">Status</th>
                  <th class="published">Published</th>
                </tr>
              </thead>
              <tbody>
                {data.map((message) => (
                  <MessageRow key={message.id} message={message} filters={filters} />
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
      <Pager pages={pages} />
    </>
  );
}
