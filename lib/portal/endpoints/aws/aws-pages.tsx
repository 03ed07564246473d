import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Destination } from '../../api/shapes';
import { useAction, type Work } from '../../api/use-action';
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
import { destinationOf, TargetFields } from './target-fields';

export function NewAwsPage(): VNode {
  const [draft, setDraft] = useState({ target: '', roleArn: '', detailType: '' });
  return (
    <NewDestination
      title="Add an AWS destination"
      text="We send the events that happen from now on into your AWS account."
      what="destination"
      fields={() => destinationOf(draft)}
    >
      <TargetFields value={draft} onChange={setDraft} />
    </NewDestination>
  );
}

function TargetForm({
  id,
  path,
  stored: { address, config },
}: {
  id: string;
  path: string;
  stored: Destination;
}): VNode {
  const [draft, setDraft] = useState({
    target: address,
    roleArn: config.roleArn ?? '',
    detailType: config.detailType ?? '',
  });
  const [hasVariables, setHasVariables] = useState(false);
  const action = useAction();
  const go = useGo();
  const back = href('endpoint', { id });
  const save: Work = async (writer) => {
    const destination = destinationOf(draft);
    if (destination.type !== kindOf(address)) {
      throw new Error(`The target must stay an ${KINDS[kindOf(address)]}. Add another destination for this one.`);
    }
    await writer.send('PATCH', path, destination).catch((refusal: Error) => {
      setHasVariables(isStoppedByVariables(refusal));
      throw isStoppedByVariables(refusal) ? new Error('Nothing was saved.') : refusal;
    });
    toast('Saved the destination');
    go(back);
  };
  return (
    <ActionForm class="card narrow" action={action} confirm="Save changes" onSubmit={save} onCancel={() => go(back)}>
      <TargetFields value={draft} onChange={setDraft} />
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
