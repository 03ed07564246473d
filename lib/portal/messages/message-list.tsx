import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { DeliveryState, DeliveryStatus, ListedDelivery, Message, Trace } from '../api/shapes';
import { AFTER_CHANGES, easingOff, REFRESH, useLoad } from '../api/use-load';
import { usePages } from '../api/use-pages';
import { useRowLoad } from '../api/use-resource';
import { hrefInto } from '../route';
import { useSession } from '../session';
import { Badge } from '../ui/badge';
import { Time } from '../ui/format';
import { Arrivals, Pager } from '../ui/pager';
import { Empty, Loaded } from '../ui/states';
import { isRecoverable } from './resend';
import { type Filters, findMessages, findNamed } from './search';
import { listedState, StateBadge, statusNamed } from './states';

/** Until it is known, it takes up a badge's room, so that the rows do not move as they load. */
function NoStatus({ error }: { error?: Error }): VNode {
  return (
    <span class={error ? undefined : 'invisible'}>
      <Badge tone="plain">Unknown</Badge>
    </span>
  );
}

/** A polling endpoint has no deliveries, so only the trace tells whether it has the message. */
function Undelivered({ id }: { id: string }): VNode {
  const { client, app, features } = useSession();
  const path = `${app}/msg/${id}/trace?with_content=false`;
  async function loadState(): Promise<DeliveryState> {
    const states = features.ordering ? (await client.get<Trace>(path)).endpoints.map(({ state }) => state) : [];
    return (['pollable', 'unknown'] as const).find((state) => states.includes(state)) ?? 'not-sent';
  }
  const { value, error } = useRowLoad(path, loadState, AFTER_CHANGES);
  if (value === undefined) return <NoStatus error={error} />;
  return <StateBadge state={value} />;
}

const WORST_FIRST: readonly DeliveryState[] = ['failed', 'canceled', 'pending', 'success', 'skipped'];

function outcomeRefreshMs(deliveries: ListedDelivery[] | undefined, quietMs: number): number | undefined {
  const states = deliveries?.map(listedState);
  if (!states || states.includes('pending')) return REFRESH.usualMs;
  return states.some(isRecoverable) ? easingOff(quietMs) : undefined;
}

/** The status that was asked for, or else the worst, among a message's deliveries. Those to deleted endpoints count. */
function Outcome({ id, asked }: { id: string; asked?: DeliveryStatus }): VNode {
  const { client, app } = useSession();
  const path = `${app}/msg/${id}/endpoint`;
  const { value: deliveries, error } = useRowLoad(path, () => client.all<ListedDelivery>(path), outcomeRefreshMs);
  if (!deliveries) return <NoStatus error={error} />;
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

/** Turning a page or choosing another filter is no news. */
function useNews(list: string, content: string | undefined, onNews?: () => void): void {
  const last = useRef<{ list: string; content: string } | undefined>(undefined);
  useEffect(() => {
    if (content === undefined) return;
    if (last.current?.list === list && last.current.content !== content) onNews?.();
    last.current = { list, content };
  }, [list, content]);
}

interface MessageListProps {
  readonly filters: Filters;
  readonly empty: VNode;
  /** Called when a refresh brings a new message or status. */
  readonly onNews?: () => void;
}

export function MessageList({ filters, empty, onNews }: MessageListProps): VNode {
  const session = useSession();
  const key = JSON.stringify(filters);
  const named = useLoad(
    filters.search ?? '',
    () => findNamed(session, filters),
    (message, quietMs) => (message || !filters.search ? undefined : easingOff(quietMs)),
  );
  const pages = usePages(
    key,
    (iterator) => findMessages(session, filters, iterator),
    // A search that matches nothing reads the most, and is not worth repeating for what turned out to be an id.
    (page) => (named.value && page?.data.length === 0 ? undefined : REFRESH.usualMs),
  );
  const { older, newer } = session.route;
  const content = pages.value && JSON.stringify([pages.value.data, pages.value.hasNewer]);
  useNews(`${key} ${older} ${newer}`, content, onNews);

  const first = pages.isFirst && named.value ? [named.value] : [];
  const others = pages.value?.data.filter(({ id }) => id !== named.value?.id);
  // The message with that id does not wait for the search of event types, which can be slow.
  const isKnown = first.length > 0 || (others && (named.value !== undefined || named.error));
  const rows = { ...(named.error ? named : pages), value: isKnown ? [...first, ...(others ?? [])] : undefined };

  function nothing(): VNode {
    const way = session.route.newer ? 'Newer' : 'Older';
    if (!pages.value?.done) return <Empty icon="search" title="No match so far" text={`Choose ${way} to search on.`} />;
    if (pages.isFirst && !pages.newer) return empty;
    return <Empty icon="inbox" title={`No ${way.toLowerCase()} messages`} text="This is the end of the list." />;
  }

  return (
    <>
      <Arrivals pages={pages} what="messages" />
      <Loaded load={rows}>
        {(data) =>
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
