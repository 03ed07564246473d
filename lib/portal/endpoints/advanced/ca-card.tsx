import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Authority, ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { AFTER_CHANGES } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Badge } from '../../ui/badge';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import { Input } from '../../ui/fields';
import { Time } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';

type Trusted = ResponseOf<'endpoint.get-ca'>;

function comparable({ authorities }: Trusted): { ca: string } {
  return { ca: authorities.map(({ subject, fingerprint }) => `${subject}\nSHA-256 ${fingerprint}`).join('\n') };
}

function CaDialog({ path, trusted, onClose }: { path: string; trusted: Trusted; onClose: () => void }): VNode {
  const { client } = useSession();
  const draft = useDraft({
    key: path,
    title: 'Private CA',
    initial: { ca: '' },
    stored: comparable(trusted),
    texts: (value) => ({ 'CA certificates': value.ca.includes('PRIVATE KEY') ? undefined : value.ca }),
  });
  const typed = draft.value;
  const save: Work = async (writer) => {
    const stored = comparable(await client.get<Trusted>(path));
    await draft.merge.save({ typed, stored, names: { ca: 'private CA' } }, () => writer.send('PUT', path, typed));
    toast('Saved the private CA');
  };
  return (
    <Dialog title="Trust a private CA" draft={draft} confirm="Save CA" onConfirm={save} onClose={onClose}>
      <p>Only a server certificate that it has issued is then accepted, and none from a public authority.</p>
      <Input
        label="CA certificates"
        name="ca"
        subject="The text"
        hint="One or more, in PEM. Do not paste a private key."
        placeholder="-----BEGIN CERTIFICATE-----"
        rows={8}
        required
        value={typed.ca}
        onInput={(ca) => draft.change({ ca })}
      />
    </Dialog>
  );
}

function AuthorityRow({ subject, fingerprint, expiresAt }: Authority): VNode {
  return (
    <li class="row">
      <div class="grow">
        <p class="strong">{subject.replaceAll('\n', ', ')}</p>
        <p class="hint">
          Valid until <Time at={expiresAt} format="date" />
        </p>
        <code class="muted">SHA-256 {fingerprint}</code>
      </div>
      {Date.parse(expiresAt) < Date.now() && <Badge tone="bad">Expired</Badge>}
    </li>
  );
}

export function CaCard({ path: endpointPath }: { path: string }): VNode {
  const { may } = useSession();
  const path = `${endpointPath}/ca`;
  const load = useResource<Trusted>(path, AFTER_CHANGES);
  const [dialog, setDialog] = useState<'set' | 'remove'>();
  const close = (): void => setDialog(undefined);
  const isSet = Boolean(load.value?.authorities.length);
  const remove: Work = (writer) => writer.send('DELETE', path).then(() => toast('Removed the private CA'));

  const tools = may.configure && load.value && (
    <>
      <Button small icon={isSet ? undefined : 'plus'} onClick={() => setDialog('set')}>
        {isSet ? 'Replace CA' : 'Add CA'}
      </Button>
      {isSet && (
        <Button small onClick={() => setDialog('remove')}>
          Remove CA
        </Button>
      )}
    </>
  );
  return (
    <Card title="Private CA" tools={tools} flush>
      <p class="card-body muted">For a server whose TLS certificate is from your own certificate authority (CA).</p>
      <Loaded load={load}>
        {({ authorities }) => (
          <ul class="rows ruled">
            {authorities.map((authority) => (
              <AuthorityRow key={authority.fingerprint} {...authority} />
            ))}
            {!isSet && <li class="row">None is set, so the public authorities are trusted.</li>}
          </ul>
        )}
      </Loaded>
      {dialog === 'set' && load.value && <CaDialog path={path} trusted={load.value} onClose={close} />}
      {dialog === 'remove' && (
        <Dialog title="Remove the private CA?" confirm="Remove CA" danger onConfirm={remove} onClose={close}>
          <p>Requests then fail unless your server's certificate is from a public authority.</p>
        </Dialog>
      )}
    </Card>
  );
}
