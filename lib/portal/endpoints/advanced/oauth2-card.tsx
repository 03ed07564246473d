import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { maskUrl } from '../../../../lambdas/domain/endpoint/url-mask';
import type { Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { useSession } from '../../session';
import { Button } from '../../ui/button';
import { ConfirmButton } from '../../ui/confirm-button';
import { Dialog } from '../../ui/dialog';
import { Card } from '../../ui/layout';
import { toast } from '../../ui/toasts';
import { loadSettings } from '../settings';
import type { Configured } from '../settings-page';
import { type OAuth2Draft, OAuth2Fields, oauth2Body, oauth2Draft } from './oauth2-fields';

const NAMES = {
  tokenUrl: 'token URL',
  clientId: 'client ID',
  clientSecret: 'client secret',
  scope: 'scopes',
  audience: 'audience',
  resource: 'resource',
  clientAuthentication: 'place of the ID and secret',
};

function textsOf({ tokenUrl, clientId, scope, audience, resource }: OAuth2Draft): Record<string, string> {
  return {
    'Token URL': maskUrl(tokenUrl),
    'Client ID': clientId,
    Scopes: scope,
    Audience: audience,
    Resource: resource,
  };
}

function OAuth2Dialog({ path, settings: { oauth2 }, onClose }: Configured & { onClose: () => void }): VNode {
  const { client } = useSession();
  const initial = oauth2Draft(oauth2);
  const draft = useDraft({ key: `${path}/oauth2`, title: 'OAuth2', initial, stored: initial, texts: textsOf });
  const typed = draft.value;
  const isSameClient = typed.tokenUrl === oauth2?.tokenUrl && typed.clientId === oauth2.clientId;

  const save: Work = async (writer) => {
    const now = (await loadSettings(client, path)).oauth2;
    const stored = oauth2Draft(now);
    // A secret goes only to the client that it was typed for.
    const always = typed.clientSecret || !now ? (['tokenUrl', 'clientId'] as const) : [];
    await draft.merge.save({ typed, stored, names: NAMES, always }, (changes) =>
      writer.send('PATCH', `${path}/settings`, { oauth2: oauth2Body(now ? { ...stored, ...changes } : typed) }),
    );
    toast('Saved OAuth2');
  };

  return (
    <Dialog title="OAuth2 client credentials" draft={draft} confirm="Save OAuth2" onConfirm={save} onClose={onClose}>
      <p>Saving does not try them. Send a test afterwards.</p>
      <OAuth2Fields value={typed} keepsSecret={isSameClient} onChange={draft.change} />
    </Dialog>
  );
}

export function OAuth2Card(props: Configured): VNode {
  const { may } = useSession();
  const { oauth2 } = props.settings;
  const [isEditing, setIsEditing] = useState(false);
  const remove: Work = (writer) =>
    writer.send('PATCH', `${props.path}/settings`, { oauth2: null }).then(() => toast('Removed OAuth2'));

  const tools = may.configure && (
    <>
      <Button small icon={oauth2 ? undefined : 'plus'} onClick={() => setIsEditing(true)}>
        {oauth2 ? 'Edit OAuth2' : 'Add OAuth2'}
      </Button>
      {oauth2 && (
        <ConfirmButton text="Remove OAuth2" title="Remove OAuth2?" onConfirm={remove}>
          Requests go without a token from now on, and the client secret cannot be restored.
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Card title="OAuth2" tools={tools} flush>
      <p class="card-body muted">We get a token from your authorization server, and send it with each request.</p>
      <div class="row ruled">
        {oauth2 ? (
          <div class="grow">
            <p class="strong">{oauth2.tokenUrl}</p>
            <p class="muted">
              Client {oauth2.clientId}
              {oauth2.scope && ` · Scopes ${oauth2.scope}`}
              {oauth2.audience && ` · Audience ${oauth2.audience}`}
              {oauth2.resource && ` · Resource ${oauth2.resource}`}
            </p>
          </div>
        ) : (
          'It is not set up.'
        )}
      </div>
      {isEditing && <OAuth2Dialog {...props} onClose={() => setIsEditing(false)} />}
    </Card>
  );
}
