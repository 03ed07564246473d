import type { VNode } from 'preact';
import type { Endpoint } from '../api/shapes';
import { useLoad } from '../api/use-load';
import { href } from '../route';
import { useSession } from '../session';
import { BackLink, PageHead, useWayBack } from '../ui/layout';
import { Loaded } from '../ui/states';
import { EndpointForm } from './endpoint-form';
import { isAws, isHttp, KINDS, kindOf } from './kinds';
import { MissingEndpoint } from './missing-endpoint';
import { OtherKinds } from './other-kinds';
import { loadSettings } from './settings';

export function NewEndpointPage(): VNode {
  return (
    <>
      <BackLink page="endpoints" />
      <PageHead
        title="Add an endpoint"
        text="It receives the events that happen from now on. Its other settings follow once it is added."
      />
      <EndpointForm backTo={href('endpoints')} />
      <OtherKinds />
    </>
  );
}

function Address({ endpoint: { id, url } }: { endpoint: Endpoint }): VNode {
  const { features } = useSession();
  return (
    <div class="field">
      <span class="strong">{KINDS[kindOf(url)]}</span>
      <code>{url}</code>
      {features.awsDestinations && <a href={href('edit-aws', { id })}>Change the target or the role</a>}
    </div>
  );
}

export function EditEndpointPage({ id }: { id: string }): VNode {
  const { client, app } = useSession();
  const path = `${app}/endpoint/${id}`;
  const back = useWayBack('endpoint', id).to;
  const load = useLoad(path, () => Promise.all([client.get<Endpoint>(path), loadSettings(client, path)]));

  return (
    <>
      <BackLink page="endpoint" id={id} />
      <Loaded load={load} missing={<MissingEndpoint />}>
        {([endpoint, { oauth2 }]) => (
          <div class="stack narrow">
            <PageHead
              title="Edit endpoint"
              text={isHttp(endpoint.url) && 'A new URL also applies to the retries that are still to come.'}
            >
              <a class="button" href={href('advanced', { id })}>
                Advanced settings
              </a>
            </PageHead>
            <EndpointForm stored={{ ...endpoint, oauth2 }} backTo={back}>
              {isAws(endpoint.url) && <Address endpoint={endpoint} />}
            </EndpointForm>
          </div>
        )}
      </Loaded>
    </>
  );
}
