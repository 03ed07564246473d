import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { AFTER_CHANGES } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import { Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { HeaderDialog } from './header-dialog';

export function HeadersCard({ path: endpointPath }: { path: string }): VNode {
  const { may } = useSession();
  const path = `${endpointPath}/headers`;
  // A token is given the names alone.
  const load = useResource<ResponseOf<'endpoint.get-headers'>>(path, AFTER_CHANGES);
  const [edited, setEdited] = useState<string>();
  const [removed, setRemoved] = useState<string>();

  const remove: Work = async (writer) => {
    await writer.send('PATCH', path, { deleteHeaders: [removed] });
    toast(`Removed the header ${removed}`);
  };

  const add = may.configure && (
    <Button small icon="plus" onClick={() => setEdited('')}>
      Add header
    </Button>
  );
  return (
    <Card title="Custom headers" tools={add} flush>
      <p class="card-body muted">We send these with every request, for example to pass your server's authentication.</p>
      <Loaded load={load}>
        {({ sensitive: names }) => (
          <ul class="rows ruled">
            {names.map((name) => (
              <li key={name} class="row">
                <code class="grow">
                  {name}: <span aria-hidden="true">••••••</span>
                </code>
                {may.configure && (
                  <>
                    <Button small label={`Change ${name}`} onClick={() => setEdited(name)}>
                      Change
                    </Button>
                    <Button small label={`Remove ${name}`} onClick={() => setRemoved(name)}>
                      Remove
                    </Button>
                  </>
                )}
              </li>
            ))}
            {names.length === 0 && <li class="row">None are set.</li>}
          </ul>
        )}
      </Loaded>
      {edited !== undefined && (
        <HeaderDialog
          path={path}
          names={load.value?.sensitive ?? []}
          initialName={edited}
          onClose={() => setEdited(undefined)}
        />
      )}
      {removed && (
        <Dialog
          title="Remove this header?"
          confirm="Remove header"
          danger
          onConfirm={remove}
          onClose={() => setRemoved(undefined)}
        >
          <p>
            Requests go without <code>{removed}</code> from now on, and its value cannot be restored.
          </p>
        </Dialog>
      )}
    </Card>
  );
}
