import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EndpointSettings } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { useSession } from '../../session';
import { Button } from '../../ui/button';
import { ConfirmButton } from '../../ui/confirm-button';
import { Dialog } from '../../ui/dialog';
import { Input, Select } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { loadSettings } from '../settings';
import type { Configured } from '../settings-page';

const ON_GIVE_UP = [
  ['hold', 'Hold its key until I resend or skip it'],
  ['continue', 'Go on with the next one'],
] as const;

const NAMES = { ordered: 'ordering', orderBy: 'key', onGiveUp: 'choice for a failed message' };

function OrderingDialog({ path, settings, onClose }: Configured & { onClose: () => void }): VNode {
  const { client } = useSession();
  const draft = useDraft({
    key: `${path}/ordering`,
    title: 'Ordering',
    initial: { written: settings.orderBy ?? '', onGiveUp: settings.onGiveUp as string },
    stored: settings as Pick<EndpointSettings, 'ordered' | 'orderBy'> & { onGiveUp: string },
    texts: (value) => ({ Key: value.written }),
  });
  const { written, onGiveUp } = draft.value;
  const save: Work = async (writer) => {
    const typed = { ordered: true, orderBy: written.trim() || null, onGiveUp };
    const stored = await loadSettings(client, path);
    await draft.merge.save({ typed, stored, names: NAMES, always: ['ordered'] }, (changes) =>
      writer.send('PATCH', `${path}/settings`, changes),
    );
    toast('Saved the ordering');
  };
  return (
    <Dialog title="Deliver in order" draft={draft} confirm="Save ordering" onConfirm={save} onClose={onClose}>
      <p>
        {settings.ordered
          ? 'A new key applies to new messages, which can then pass those that are already waiting.'
          : 'The order starts with the next message. Those under way go on in any order.'}
      </p>
      <Input
        label="Key (optional)"
        name="orderBy"
        subject="The key"
        hint="A field of the payload. Without one, all messages stand in a single line."
        placeholder="account.id"
        value={written}
        onInput={(typed) => draft.change({ written: typed })}
      />
      <Select
        label="When a message fails for good"
        options={ON_GIVE_UP}
        value={onGiveUp}
        onChange={(chosen) => draft.change({ onGiveUp: chosen })}
      />
      {settings.ordered && settings.onGiveUp === 'hold' && onGiveUp === 'continue' && (
        <Notice tone="warn">Keys that are held now also go on, without their failed messages.</Notice>
      )}
    </Dialog>
  );
}

export function OrderingCard(props: Configured): VNode | null {
  const { may, features } = useSession();
  const { ordered, orderBy, onGiveUp } = props.settings;
  const [isEditing, setIsEditing] = useState(false);
  if (!features.ordering && !ordered) return null;
  const turnOff: Work = (writer) =>
    writer.send('PATCH', `${props.path}/settings`, { ordered: false }).then(() => toast('Turned ordering off'));

  const tools = may.configure && (
    <>
      <Button small icon={ordered ? undefined : 'plus'} onClick={() => setIsEditing(true)}>
        {ordered ? 'Edit ordering' : 'Add ordering'}
      </Button>
      {ordered && (
        <ConfirmButton text="Remove ordering" title="Stop delivering in order?" onConfirm={turnOff}>
          New messages go at once, and can pass those that are waiting. Held keys go on without their failed messages.
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Card title="Ordering" tools={tools} flush>
      <p class="card-body muted">
        Messages with the same key, such as an account, are sent one at a time, in the order in which they were
        published.
      </p>
      <div class="row ruled">
        {ordered ? (
          <div class="grow">
            <p class="strong">
              {orderBy ? (
                <>
                  In order for each <code>{orderBy}</code>
                </>
              ) : (
                'All messages are in one order'
              )}
            </p>
            <p class="muted">
              When a message fails for good,{' '}
              {onGiveUp === 'hold' ? 'the later ones wait until it is resent or skipped' : 'the next one goes'}.
            </p>
          </div>
        ) : (
          'It is off, so messages can arrive in any order.'
        )}
      </div>
      {isEditing && <OrderingDialog {...props} onClose={() => setIsEditing(false)} />}
    </Card>
  );
}
