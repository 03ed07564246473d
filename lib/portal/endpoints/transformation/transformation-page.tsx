import type { VNode } from 'preact';
import { MASK } from '../../../../lambdas/domain/endpoint/url-mask';
import { fieldError } from '../../api/errors';
import type { ResponseOf, Transformation } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { useResource } from '../../api/use-resource';
import { useGo } from '../../route';
import { useSession } from '../../session';
import { Checkbox, CodeInput, Select } from '../../ui/fields';
import { ActionForm } from '../../ui/form';
import { useWayBack } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { isHttp } from '../kinds';
import { PreviewForm } from '../preview-form';
import { useTransformation } from '../settings';
import { type Configured, SettingsPage } from '../settings-page';
import { ScriptResult } from './script-result';
import { checkValues, storedVariable, type Variable, VariableFields, variablesOf } from './variable-fields';

const FIRST_SCRIPT = `function handler(webhook) {
  // Change webhook.payload here.
  return webhook;
}
`;

const CONTRACT = {
  http: 'JavaScript. The handler may change webhook.payload, headers, method and the path of url, or set cancel to skip the message.',
  other: 'JavaScript. The handler may change webhook.payload, or set webhook.cancel to skip the message.',
};

/** Choosing the first option brings back what the tenant last typed. */
function ReadyScripts({ code, own, onChoose }: { code: string; own: string; onChoose: (code: string) => void }): VNode {
  const scripts =
    useResource<ResponseOf<'transformation.list-templates'>>('/transformation-template').value?.data ?? [];
  return (
    <Select
      label="Start from"
      hint="A ready script posts each message to a chat. The endpoint's URL must be that chat's webhook."
      options={[['', 'Your own script'], ...scripts.map(({ name }) => [name, name] as const)]}
      value={scripts.find((script) => script.code === code)?.name ?? ''}
      onChange={(name) => onChoose(scripts.find((script) => script.name === name)?.code ?? own)}
    />
  );
}

const NAMES = { code: 'script', enabled: 'choice to run it', variables: 'variables' };

function comparable({ code, enabled, variables }: Transformation) {
  return { code, enabled, variables: Object.keys(variables ?? {}) };
}

function ScriptEditor({ path, endpoint, stored }: Configured & { stored: Transformation }): VNode {
  const { client } = useSession();
  const draft = useDraft({
    key: `${path}/transformation`,
    title: 'Transformation',
    initial: {
      own: stored.code ?? FIRST_SCRIPT,
      code: stored.code ?? FIRST_SCRIPT,
      rows: comparable(stored).variables.map(storedVariable) as readonly Variable[],
      enabled: stored.enabled || !stored.code,
    },
    stored: comparable(stored),
    texts: (value) => ({ Script: value.code, "Variables' names": value.rows.map(({ name }) => name).join(', ') }),
  });
  const { own, code, rows, enabled } = draft.value;
  const action = useAction();
  const go = useGo();
  const back = useWayBack('advanced', endpoint.id).to;

  function script(): { code: string; variables: Record<string, string> } {
    if (code.trim() === '') throw fieldError('code', 'must not be empty');
    return { code, variables: Object.fromEntries(variablesOf(rows)) };
  }

  /** A variable that someone has added since gets a row, because new code needs its value again. */
  function showAll(names: readonly string[], shown: readonly string[]): void {
    const added = names.filter((name) => !shown.includes(name));
    if (added.length === 0) return;
    draft.merge.addBase({ variables: [...shown, ...added] });
    draft.change({ rows: [...rows, ...added.map(storedVariable)] });
  }

  const save: Work = async (writer) => {
    const values = new Map(Object.entries(script().variables));
    checkValues(rows);
    const typed = { code, enabled, variables: [...values.keys()] };
    const entered = typed.variables.filter((name) => values.get(name) !== MASK);
    const now = comparable(await client.get<Transformation>(`${path}/transformation`));
    await draft.merge.save({ typed, stored: now, names: NAMES, always: now.code ? [] : ['code'] }, (changes) => {
      const names = [...(changes.variables ?? now.variables), ...entered];
      showAll(names, typed.variables);
      const isEdited = changes.variables || entered.length > 0;
      const variables = isEdited
        ? Object.fromEntries(names.map((name) => [name, values.get(name) ?? MASK]))
        : undefined;
      return writer.send('PATCH', `${path}/transformation`, { ...changes, variables });
    });
    toast('Saved the transformation');
    go(back);
  };

  return (
    <>
      <ActionForm
        class="card"
        action={action}
        draft={draft}
        confirm="Save transformation"
        onSubmit={save}
        onCancel={() => go(back)}
      >
        {isHttp(endpoint.url) && (
          <ReadyScripts code={code} own={own} onChoose={(chosen) => draft.change({ code: chosen })} />
        )}
        <CodeInput
          label="Script"
          name="code"
          subject="The script"
          hint={CONTRACT[isHttp(endpoint.url) ? 'http' : 'other']}
          value={code}
          onInput={(typed) => draft.change({ own: typed, code: typed })}
        />
        <VariableFields
          rows={rows}
          isNewCode={code !== stored.code}
          onChange={(next) => draft.change({ rows: next })}
        />
        <Checkbox
          hint="Retries and resends use it too. A message on which it fails is not sent."
          checked={enabled}
          onChange={(checked) => draft.change({ enabled: checked })}
        >
          Run it on each message
        </Checkbox>
      </ActionForm>
      <PreviewForm path={path} draft={[code, rows]} fields={() => ({ ...script(), filter: null })} asksEventType>
        {(preview) => <ScriptResult preview={preview} address={endpoint.url} />}
      </PreviewForm>
    </>
  );
}

function StoredScript(props: Configured): VNode {
  return (
    <Loaded load={useTransformation(props.path)}>
      {(stored) => stored && <ScriptEditor {...props} stored={stored} />}
    </Loaded>
  );
}

export function TransformationPage({ id }: { id: string }): VNode {
  return (
    <SettingsPage id={id} title="Transformation" back="advanced">
      {(configured) => <StoredScript {...configured} />}
    </SettingsPage>
  );
}
