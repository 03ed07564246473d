import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Endpoint } from '../api/shapes';
import { useLoad } from '../api/use-load';
import { isPolled, nameOf } from '../endpoints/kinds';
import { go, href, type Route } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { Input, Select } from '../ui/fields';
import { Form } from '../ui/form';
import { Icon } from '../ui/icon';
import { Card, PageHead } from '../ui/layout';
import { Empty } from '../ui/states';
import { currentVisit } from '../visits';
import { MessageList } from './message-list';
import type { Filters } from './search';
import { STATUS_NAMES, statusWord } from './states';

interface SearchFormProps {
  readonly filters: Filters;
  readonly endpoints: readonly Endpoint[];
  readonly onRepeat: () => void;
}

function SearchForm({ filters, endpoints, onRepeat }: SearchFormProps): VNode {
  const [draft, setDraft] = useState(filters);
  useLayoutEffect(() => setDraft(filters), [JSON.stringify(filters)]);
  const { search = '', endpoint = '', status = '', tag = '', from = '', to = '' } = draft;
  const inUse = [filters.endpoint, filters.status, filters.tag, filters.from, filters.to].filter(Boolean).length;
  const [showsFilters, setShowsFilters] = useState(inUse > 0);
  const edit = (name: keyof Filters) => (value: string) => setDraft({ ...draft, [name]: value });

  function apply(change?: Filters): void {
    const next = { ...draft, ...change };
    if (href('messages', next) === location.hash) onRepeat();
    go('messages', next);
  }

  return (
    <Form class="filters" onSubmit={apply}>
      <div class="inline">
        <input
          type="search"
          aria-label="Search messages"
          placeholder="Message ID, event ID or event type"
          autocapitalize="none"
          value={search}
          onInput={(event) => edit('search')(event.currentTarget.value)}
        />
        <Button kind="primary" submit>
          Search
        </Button>
      </div>
      <details open={showsFilters} onToggle={(event) => setShowsFilters(event.currentTarget.open)}>
        <summary>
          <Icon name="forward" />
          Filters{inUse > 0 && ` (${inUse})`}
        </summary>
        <div class="filter-fields">
          <Select
            label="Endpoint"
            options={[['', 'All endpoints'], ...endpoints.map((one) => [one.id, nameOf(one)] as const)]}
            value={endpoint}
            onChange={(id) => apply({ endpoint: id })}
          />
          <Select
            label="Status"
            options={[['', 'Any status'], ...STATUS_NAMES.map((name) => [name, statusWord(name)] as const)]}
            value={status}
            onChange={(name) => apply({ status: name })}
          />
          <Input label="Tag" value={tag} onInput={edit('tag')} />
          <Input label="From" type="datetime-local" value={from} onInput={edit('from')} />
          <Input label="To" type="datetime-local" value={to} onInput={edit('to')} />
        </div>
      </details>
    </Form>
  );
}

export function MessagesPage({ route: { search, endpoint, status, tag, from, to } }: { route: Route }): VNode {
  const { client, app } = useSession();
  const { value: endpoints = [] } = useLoad('endpoints', () =>
    client.all<Endpoint>(`${app}/endpoint`, { with_destinations: 'true' }),
  );
  const isOfPolled = endpoints.some(({ id, url }) => id === endpoint && isPolled(url));
  const filters = { search, endpoint, status, tag, from, to };
  // The same search again starts the list afresh.
  const [repeats, setRepeats] = useState(0);
  function repeat(): void {
    currentVisit().listTop = undefined;
    setRepeats(repeats + 1);
  }
  const clear = (
    <a class="button" href={href('messages')}>
      Clear the search
    </a>
  );
  const fetched = 'Your own program fetches its messages. Open a message to see whether it can be polled.';
  const undelivered = <Empty icon="inbox" title="A polling endpoint has no deliveries" text={fetched} action={clear} />;
  const advice = 'Search for a whole ID, an event type such as order.paid, or its first part, such as order.';
  const empty = Object.values(filters).some(Boolean) ? (
    <Empty icon="search" title="No message matches" text={advice} action={clear} />
  ) : (
    <Empty icon="inbox" title="No messages yet" text="Each event appears here, with what became of it." />
  );
  return (
    <>
      <PageHead title="Messages" text="Your events, and what became of each." />
      <Card flush>
        <SearchForm filters={filters} endpoints={endpoints} onRepeat={repeat} />
        <MessageList key={repeats} filters={filters} empty={isOfPolled ? undelivered : empty} />
      </Card>
    </>
  );
}
