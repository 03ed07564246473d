import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { fieldError } from '../../api/errors';
import type { ResponseOf, Transformation } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
import { useResource } from '../../api/use-resource';
import { useGo } from '../../route';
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
import { type Variable, VariableFields, variablesOf } from './variable-fields';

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

function ScriptEditor({ path, endpoint, stored }: Configured & { stored: Transformation }): VNode {
  const storedNames = Object.keys(stored.variables ?? {});
  const [own, setOwn] = useState(stored.code ?? FIRST_SCRIPT);
  const [code, setCode] = useState(own);
  const [rows, setRows] = useState<readonly Variable[]>(storedNames.map((name) => ({ name, value: '' })));
  const [enabled, setEnabled] = useState(stored.enabled || !stored.code);
  const action = useAction();
  const go = useGo();
  const back = useWayBack('advanced', endpoint.id).to;

  function script(): object {
    if (code.trim() === '') throw fieldError('code', 'must not be empty');
    return { code, variables: variablesOf(rows, storedNames) };
  }

  function type(typed: string): void {
    setOwn(typed);
    setCode(typed);
  }

  const save: Work = async (writer) => {
    await writer.send('PATCH', `${path}/transformation`, { ...script(), enabled });
    toast('Saved the transformation');
    go(back);
  };

  return (
    <>
      <ActionForm class="card" action={action} confirm="Save transformation" onSubmit={save} onCancel={() => go(back)}>
        {isHttp(endpoint.url) && <ReadyScripts code={code} own={own} onChoose={setCode} />}
        <CodeInput
          label="Script"
          name="code"
          subject="The script"
          hint={CONTRACT[isHttp(endpoint.url) ? 'http' : 'other']}
          value={code}
          onInput={type}
        />
        <VariableFields rows={rows} stored={storedNames} isNewCode={code !== stored.code} onChange={setRows} />
        <Checkbox
          hint="Retries and resends use it too. A message on which it fails is not sent."
          checked={enabled}
          onChange={setEnabled}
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
