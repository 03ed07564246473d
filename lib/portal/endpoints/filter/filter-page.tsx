import type { VNode } from 'preact';
import type { Preview } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { indented } from '../../messages/json-text';
import { useGo } from '../../route';
import { useSession } from '../../session';
import { ActionForm } from '../../ui/form';
import { useWayBack } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { PreviewForm } from '../preview-form';
import { loadSettings } from '../settings';
import { type Configured, SettingsPage } from '../settings-page';
import { draftOf, FilterFields, filterOf, filterText } from './filter-fields';
import { useFilterCheck } from './use-filter-check';

function Verdict({ outcome }: Preview): VNode {
  return outcome === 'filtered' ? (
    <Notice tone="warn">The filter leaves this message out.</Notice>
  ) : (
    <Notice tone="good">This message passes the filter.</Notice>
  );
}

/** With one kind of white space, so that equal filters are equal text. */
const comparable = (json: string | null): { filter: string | null } => ({ filter: json && indented(json) });

function FilterEditor({ path, endpoint, settings }: Configured): VNode {
  const { client } = useSession();
  const draft = useDraft({
    key: `${path}/filter`,
    title: 'Payload filter',
    initial: { filter: draftOf(settings.filter) },
    stored: comparable(settings.filter),
    texts: (value) => ({ Filter: filterText(value.filter) }),
  });
  const written = draft.value.filter;
  const check = useFilterCheck();
  const action = useAction();
  const go = useGo();
  const back = useWayBack('advanced', endpoint.id).to;

  const save: Work = async (writer) => {
    const filter = filterOf(written);
    await check(filter, endpoint);
    const stored = comparable((await loadSettings(client, path)).filter);
    await draft.merge.save(
      { typed: comparable(filter.text), stored, names: { filter: 'filter' }, always: ['filter'] },
      () => writer.send('PATCH', `${path}/settings`, { filter }),
    );
    toast('Saved the filter');
    go(back);
  };

  return (
    <>
      <ActionForm
        class="card"
        action={action}
        draft={draft}
        confirm="Save filter"
        onSubmit={save}
        onCancel={() => go(back)}
      >
        <FilterFields name="filter" draft={written} onChange={(filter) => draft.change({ filter })} />
      </ActionForm>
      <PreviewForm path={path} draft={written} fields={() => ({ filter: filterOf(written), code: null })}>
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
