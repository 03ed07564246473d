import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Preview } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
import { useGo } from '../../route';
import { ActionForm } from '../../ui/form';
import { useWayBack } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { PreviewForm } from '../preview-form';
import { type Configured, SettingsPage } from '../settings-page';
import { draftOf, FilterFields, filterOf } from './filter-fields';

function Verdict({ outcome }: Preview): VNode {
  return outcome === 'filtered' ? (
    <Notice tone="warn">The filter leaves this message out.</Notice>
  ) : (
    <Notice tone="good">This message passes the filter.</Notice>
  );
}

function FilterEditor({ path, endpoint, settings: { filter } }: Configured): VNode {
  const [draft, setDraft] = useState(() => draftOf(filter));
  const action = useAction();
  const go = useGo();
  const back = useWayBack('advanced', endpoint.id).to;

  const save: Work = async (writer) => {
    await writer.send('PATCH', `${path}/settings`, { filter: filterOf(draft) });
    toast('Saved the filter');
    go(back);
  };

  return (
    <>
      <ActionForm class="card" action={action} confirm="Save filter" onSubmit={save} onCancel={() => go(back)}>
        <FilterFields name="filter" draft={draft} onChange={setDraft} />
      </ActionForm>
      <PreviewForm path={path} draft={draft} fields={() => ({ filter: filterOf(draft), code: null })}>
        {(preview) => <Verdict {...preview} />}
      </PreviewForm>
    </>
  );
}

export function FilterPage({ id }: { id: string }): VNode {
  return (
    <SettingsPage id={id} title="Payload filter" back="advanced">
      {(configured) => <FilterEditor {...configured} />}
    </SettingsPage>
  );
}
