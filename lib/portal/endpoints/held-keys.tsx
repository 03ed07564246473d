import type { VNode } from 'preact';
import { plain } from '../api/errors';
import type { Health, HeldKey, Page } from '../api/shapes';
import { useAction, type Work } from '../api/use-action';
import { REFRESH } from '../api/use-load';
import { PAGE_ITEMS } from '../api/use-pages';
import { useResource } from '../api/use-resource';
import { describeLastError } from '../messages/failure-words';
import { resendShown } from '../messages/resend';
import { hrefInto } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { Time } from '../ui/format';
import { Card } from '../ui/layout';
import { Failure, Loaded } from '../ui/states';
import { toast } from '../ui/toasts';

export function SkipButton({ path, msgId, label }: { path: string; msgId: string; label?: string }): VNode {
  const skip: Work = (writer) =>
    writer.send('POST', `${path}/held/${msgId}/skip`).then(() => toast('Skipped the message'));
  return (
    <ConfirmButton text="Skip" label={label} title="Skip this message?" confirm="Skip message" onConfirm={skip}>
      The messages that wait for it then go without <code>{msgId}</code>, and a recovery leaves it out.
    </ConfirmButton>
  );
}

interface HeldKeysProps {
  readonly path: string;
  readonly endpointId: string;
  readonly health: Health;
}

function HeldKeyRow({ path, endpointId, health, held }: HeldKeysProps & { held: HeldKey }): VNode {
  const session = useSession();
  const { may } = session;
  const { key, msgId, eventType, timestamp, reason, explanation, lastAttempt, canResend } = held;
  const isUnreadable = reason === 'unreadable';
  const keyless = isUnreadable ? 'Every key' : 'No key, or one that is no longer known';
  const action = useAction();
  const resend: Work = (writer) => resendShown(session, writer, { msgId, endpointId, state: 'failed' });
  return (
    <li class="row wrapping">
      <div class="grow">
        <p class="strong clamp">{key === null ? keyless : <bdi>{key}</bdi>}</p>
        <p class="muted">
          {eventType ? <a href={hrefInto('message', { id: msgId, endpoint: endpointId })}>{eventType}</a> : 'A message'}{' '}
          from <Time at={timestamp} />. {plain(explanation)}{' '}
          {!canResend && !isUnreadable && 'Its payload is gone, so it can only be skipped.'}
        </p>
        {lastAttempt?.error && (
          <p class="hint">
            Attempt {lastAttempt.attemptNumber} was on <Time at={lastAttempt.timestamp} format="second" />.{' '}
            {describeLastError(lastAttempt.error)}
          </p>
        )}
        <Failure error={action.error} />
      </div>
      {may.send && (
        <div class="inline">
          {canResend && health.state !== 'disabled' && (
            <Button
              small
              icon="redo"
              label={`Resend ${key ?? msgId}`}
              busy={action.busy}
              onClick={() => action.run(resend)}
            >
              Resend
            </Button>
          )}
          <SkipButton path={path} msgId={msgId} label={`Skip ${key ?? msgId}`} />
        </div>
      )}
    </li>
  );
}

export function HeldKeysCard(props: HeldKeysProps): VNode {
  const load = useResource<Page<HeldKey>>(`${props.path}/held?limit=${PAGE_ITEMS}`, () => REFRESH.usualMs);
  return (
    <Card title="Held keys" flush>
      <p class="card-body muted">
        {props.health.heldKeys > 0 &&
          "A message of each of these keys was not delivered. The key's later messages wait until it is resent or skipped. "}
        {props.health.unreadMessageId && 'While a message cannot be read, its key is unknown, so every key waits.'}
      </p>
      <Loaded load={load}>
        {({ data, done }) => (
          <ul class="rows ruled">
            {data.map((held) => (
              <HeldKeyRow key={held.msgId} {...props} held={held} />
            ))}
            {!done && <li class="row hint">More appear here as you free these. A recovery resends them all.</li>}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
