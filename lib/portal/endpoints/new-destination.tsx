import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ResponseOf } from '../api/shapes';
import { useAction, type Work } from '../api/use-action';
import { href, useGo } from '../route';
import { useSession } from '../session';
import { ActionForm } from '../ui/form';
import { BackLink, PageHead } from '../ui/layout';
import { toast } from '../ui/toasts';
import { chosenEventTypes, EventTypePicker, initialChoice } from './event-type-picker';
import { useInitialFilter } from './filter/initial-filter';

interface NewDestinationProps {
  readonly title: string;
  readonly text: string;
  readonly what: string;
  /** Its `type` and `config`. */
  readonly fields: () => object;
  readonly children?: ComponentChildren;
}

/** It asks only for what one request can create, so that no failure leaves half a destination. */
export function NewDestination({ title, text, what, fields, children }: NewDestinationProps): VNode {
  const { app } = useSession();
  const [choice, setChoice] = useState(initialChoice(null));
  const filter = useInitialFilter();
  const action = useAction();
  const go = useGo();
  const create: Work = async (writer) => {
    const body = { ...fields(), eventTypes: chosenEventTypes(choice), settings: filter.settings() };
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
        confirm={`Add ${what}`}
        onSubmit={create}
        onCancel={() => go(href('endpoints'))}
      >
        {children}
        <EventTypePicker choice={choice} onChange={setChoice} />
        {filter.fields}
      </ActionForm>
    </>
  );
}
