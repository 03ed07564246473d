import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isMissing } from '../../api/errors';
import type { PollingKey, ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { REFRESH, useLoad } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Button, CopyButton } from '../../ui/button';
import { ConfirmButton } from '../../ui/confirm-button';
import { Dialog } from '../../ui/dialog';
import { Time } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Loaded, Notice } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { toast } from '../../ui/toasts';
import { pollingExample } from './example';

const DIALOGS = {
  create: {
    title: 'Create the polling key',
    confirm: 'Create key',
    text: "It reaches this endpoint's messages and consumers, and nothing else.",
  },
  replace: {
    title: 'Replace the polling key?',
    confirm: 'Replace key',
    text: 'The old key stops working, with no overlap.',
  },
};

function Copyable({ text, what }: { text: string; what: string }): VNode {
  return (
    <div class="inline">
      <code class="secret grow">{text}</code>
      <CopyButton text={text} what={what} />
    </div>
  );
}

function KeySection({ path, stored }: { path: string; stored: PollingKey | null }): VNode {
  const { may } = useSession();
  const [created, setCreated] = useState<PollingKey>();
  const [dialog, setDialog] = useState<keyof typeof DIALOGS>();
  // Someone else may have replaced or revoked it since.
  const shown = stored && stored.createdAt === created?.createdAt && created.key;
  const create: Work = async (writer) => setCreated(await writer.send<PollingKey>('POST', path));
  const revoke: Work = (writer) => writer.send('DELETE', path).then(() => toast('Revoked the key'));
  return (
    <>
      <h3>Key</h3>
      {shown && <Notice tone="warn">Copy the key now. It is not shown again.</Notice>}
      {shown && <Copyable text={shown} what="key" />}
      <p class="muted">
        {stored ? (
          <>
            Created on <Time at={stored.createdAt} />.
          </>
        ) : (
          'It has no key.'
        )}
      </p>
      <div class="inline wrap">
        {may.configure && (
          <Button small kind={stored ? undefined : 'primary'} onClick={() => setDialog(stored ? 'replace' : 'create')}>
            {DIALOGS[stored ? 'replace' : 'create'].confirm}
          </Button>
        )}
        {may.configure && stored && (
          <ConfirmButton text="Revoke key" title="Revoke the polling key?" onConfirm={revoke}>
            It stops working. The consumers keep their positions.
          </ConfirmButton>
        )}
      </div>
      {dialog && (
        <Dialog
          title={DIALOGS[dialog].title}
          confirm={DIALOGS[dialog].confirm}
          onConfirm={create}
          onClose={() => setDialog(undefined)}
        >
          <p>{DIALOGS[dialog].text} The new key is shown only once.</p>
        </Dialog>
      )}
    </>
  );
}

function Example({ address }: { address: string }): VNode {
  const text = pollingExample(address);
  return (
    <>
      <div class="inline">
        <h3 class="grow">Example</h3>
        <CopyButton text={text} what="example" />
      </div>
      <p class="muted">
        Set <code>POLLING_KEY</code> to the key first.
      </p>
      <TextBlock label="Example requests" text={text} />
    </>
  );
}

export function PollingCard({ id }: { id: string }): VNode {
  const { client, app } = useSession();
  const path = `${app}/poller/${id}/key`;
  const destination = useResource<ResponseOf<'destination.get'>>(`${app}/destination/${id}`);
  const loadKey = (): Promise<PollingKey | null> =>
    client.get<PollingKey>(path).catch((error) => (isMissing(error) ? null : Promise.reject(error)));
  const key = useLoad(path, loadKey, () => REFRESH.usualMs);
  return (
    <Card title="Polling">
      <div class="stack tight">
        <p class="muted">
          Send GET requests here, with the key as a bearer token. Add <code>/consumer/NAME</code> to the URL, and we
          keep the position under that name.
        </p>
        <p class="muted">
          The position moves only when you send a response's <code>iterator</code> back, as a query parameter of the
          next request. Until then you get the same messages again, so a lost response skips nothing.
        </p>
        <h3>URL</h3>
        <Loaded load={destination}>{({ address }) => <Copyable text={address} what="URL" />}</Loaded>
        <Loaded load={key}>{(stored) => <KeySection path={path} stored={stored} />}</Loaded>
        {destination.value && <Example address={destination.value.address} />}
      </div>
    </Card>
  );
}
