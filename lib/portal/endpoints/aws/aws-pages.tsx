import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Destination } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { useResource } from '../../api/use-resource';
import { href, useGo } from '../../route';
import { useSession } from '../../session';
import { ActionForm } from '../../ui/form';
import { BackLink, PageHead } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { isStoppedByVariables } from '../credential-fields';
import { KINDS, kindOf } from '../kinds';
import { MissingEndpoint } from '../missing-endpoint';
import { NewDestination } from '../new-destination';
import { VariablesNotice } from '../transformation/variables-notice';
import { destinationOf, type TargetDraft, TargetFields } from './target-fields';

const BLANK: TargetDraft = { target: '', roleArn: '', detailType: '' };
const NAMES = { target: 'target', roleArn: 'role', detailType: 'detail type' };

function textsOf({ target, roleArn, detailType }: TargetDraft): Record<string, string> {
  return { Target: target, 'Role ARN': roleArn, 'Detail type': detailType };
}

function targetOf({ address, config }: Destination): TargetDraft {
  return { target: address, roleArn: config.roleArn ?? '', detailType: config.detailType ?? '' };
}

export function NewAwsPage(): VNode {
  return (
    <NewDestination
      title="Add an AWS destination"
      text="We send the events that happen from now on into your AWS account."
      what="destination"
      blank={BLANK}
      texts={textsOf}
      fields={destinationOf}
    >
      {(value, onChange) => <TargetFields value={value} onChange={onChange} />}
    </NewDestination>
  );
}

function TargetForm({ id, path, stored }: { id: string; path: string; stored: Destination }): VNode {
  const { client, app } = useSession();
  const initial = targetOf(stored);
  const key = `${app}/endpoint/${id}/target`;
  const draft = useDraft({ key, title: 'Target and role', initial, stored: initial, texts: textsOf });
  const [hasVariables, setHasVariables] = useState(false);
  const action = useAction();
  const go = useGo();
  const back = href('endpoint', { id });
  const save: Work = async (writer) => {
    const kind = kindOf(stored.address);
    if (destinationOf(draft.value).type !== kind) {
      throw new Error(`The target must stay an ${KINDS[kind]}. Add another destination for this one.`);
    }
    const now = targetOf(await client.get<Destination>(path));
    const send = (changes: Partial<TargetDraft>): Promise<unknown> =>
      writer.send('PATCH', path, destinationOf({ ...now, ...changes }));
    await draft.merge.save({ typed: draft.value, stored: now, names: NAMES }, send).catch((refusal: Error) => {
      setHasVariables(isStoppedByVariables(refusal));
      throw isStoppedByVariables(refusal) ? new Error('Nothing was saved.') : refusal;
    });
    toast('Saved the destination');
    go(back);
  };
  return (
    <ActionForm
      class="card narrow"
      action={action}
      draft={draft}
      confirm="Save changes"
      onSubmit={save}
      onCancel={() => go(back)}
    >
      <TargetFields value={draft.value} onChange={draft.change} />
      {hasVariables && <VariablesNotice id={id} />}
    </ActionForm>
  );
}

export function EditAwsPage({ id }: { id: string }): VNode {
  const path = `${useSession().app}/destination/${id}`;
  return (
    <>
      <BackLink page="endpoint" id={id} />
      <Loaded load={useResource<Destination>(path)} missing={<MissingEndpoint />}>
        {(stored) => (
          <>
            <PageHead title="Target and role" text="A change also applies to the retries that are still to come." />
            <TargetForm id={id} path={path} stored={stored} />
          </>
        )}
      </Loaded>
    </>
  );
}
