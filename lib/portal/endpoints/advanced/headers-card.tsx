import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { fieldError } from '../../api/errors';
import type { ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { AFTER_CHANGES } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import { Input } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

interface HeaderDialogProps {
  readonly path: string;
  readonly names: readonly string[];
  /** The header that gets a new value. Empty for a new header. */
  readonly initialName: string;
  readonly onClose: () => void;
}

function HeaderDialog({ path, names, initialName, onClose }: HeaderDialogProps): VNode {
  const [written, setWritten] = useState(initialName);
  const [value, setValue] = useState('');
  // A name that is copied from a request brings its colon along.
  const name = written.trim().replace(/:$/, '');

  const save: Work = async (writer) => {
    if (!HEADER_NAME.test(name)) throw fieldError('name', 'must have no spaces, colons or letters outside ASCII');
    if (/[^\t -~]/.test(value.trim())) throw fieldError('value', 'must be printable ASCII on one line');
    await writer.send('PATCH', path, { headers: { [name]: value } });
    toast(`Saved the header ${name}`);
  };

  return (
    <Dialog
      title={initialName ? 'Change a header' : 'Add a header'}
      confirm="Save header"
      onConfirm={save}
      onClose={onClose}
    >
      <Input
        label="Name"
        name={HEADER_NAME.test(name) ? `headers.${name}` : 'name'}
        subject={HEADER_NAME.test(name) ? 'This header' : 'The name'}
        hint={names.includes(name.toLowerCase()) ? 'Saving replaces the value that this header has now.' : undefined}
        placeholder="Authorization"
        required
        value={written}
        onInput={setWritten}
      />
      <Input
        label="Value"
        name="value"
        hint="It is stored encrypted, and not shown here again."
        required
        value={value}
        onInput={setValue}
      />
    </Dialog>
  );
}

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
