import type { ComponentChildren, VNode } from 'preact';
import type { ResponseOf } from '../api/shapes';
import { useAction, type Work } from '../api/use-action';
import { useDraft } from '../api/use-draft';
import { href, useGo } from '../route';
import { useSession } from '../session';
import { ActionForm } from '../ui/form';
import { BackLink, PageHead } from '../ui/layout';
import { toast } from '../ui/toasts';
import { choiceText, chosenEventTypes, EventTypePicker, initialChoice } from './event-type-picker';
import { InitialFilterFields, initialFilterText, NO_FILTER, useInitialSettings } from './filter/initial-filter';

interface NewDestinationProps<Config> {
  readonly title: string;
  readonly text: string;
  readonly what: string;
  /** What only this type asks for. */
  readonly blank?: Config;
  readonly texts?: (config: Config) => Record<string, string>;
  /** Its `type` and `config`. */
  readonly fields: (config: Config) => object;
  readonly children?: (config: Config, onChange: (config: Config) => void) => ComponentChildren;
}

/** It asks only for what one request can create, so that no failure leaves half a destination. */
export function NewDestination<Config>(props: NewDestinationProps<Config>): VNode {
  const { title, text, what, blank, texts, fields, children } = props;
  const { app } = useSession();
  const draft = useDraft({
    key: `${app}/destination/new ${what}`,
    title,
    initial: { config: blank as Config, choice: initialChoice(null), filter: NO_FILTER },
    texts: (value) => ({
      ...texts?.(value.config),
      'Event types': choiceText(value.choice),
      Filter: initialFilterText(value.filter),
    }),
  });
  const { config, choice, filter } = draft.value;
  const initialSettings = useInitialSettings();
  const action = useAction(draft.writer);
  const go = useGo();
  const create: Work = async (writer) => {
    const own = { ...fields(config), eventTypes: chosenEventTypes(choice) };
    const body = { ...own, settings: await initialSettings(filter, own.eventTypes) };
    const { id } = await writer.send<ResponseOf<'destination.create'>>('POST', `${app}/destination`, body);
    toast(`Added the ${what}`);
    go(href('endpoint', { id }));
  };
  return (
    <>
      <BackLink page="endpoints" />
      <PageHead title={title} text={text} />
      <ActionForm
        class="card narrow"
        action={action}
        draft={draft}
        confirm={`Add ${what}`}
        onSubmit={create}
        onCancel={() => go(href('endpoints'))}
      >
        {children?.(config, (typed) => draft.change({ config: typed }))}
        <EventTypePicker choice={choice} onChange={(chosen) => draft.change({ choice: chosen })} />
        <InitialFilterFields value={filter} onChange={(typed) => draft.change({ filter: typed })} />
      </ActionForm>
    </>
  );
}
