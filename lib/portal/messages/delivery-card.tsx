import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plain } from '../api/errors';
import type { Delivery, Trace } from '../api/shapes';
import { useAction } from '../api/use-action';
import type { Writer } from '../api/writer';
import { SkipButton } from '../endpoints/held-keys';
import { isPolled, nameOf } from '../endpoints/kinds';
import { href } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { counted, formatTime } from '../ui/format';
import { Failure } from '../ui/states';
import { AttemptRow } from './attempt-row';
import { resendShown } from './resend';
import { StateBadge } from './states';

const FIRST_SHOWN = 5;

function statusText({ endpointId, explanation, behind, nextAttempt, windowEndsAt }: Delivery): ComponentChildren {
  if (behind) {
    const [before, after] = plain(explanation).split(behind);
    return [before, <a href={href('message', { id: behind, endpoint: endpointId })}>{behind}</a>, after];
  }
  if (!nextAttempt) return plain(explanation);
  const end = windowEndsAt ? ` Retries end on ${formatTime(windowEndsAt, 'minute')}.` : '';
  return `${explanation} for ${formatTime(nextAttempt, 'second')}.${end}`;
}

interface DeliveryCardProps {
  readonly trace: Trace;
  readonly delivery: Delivery;
  /** The trace is for this endpoint alone, and so already has as many attempts as the API returns. */
  readonly isNarrowed: boolean;
}

export function DeliveryCard({
  trace: { message, payloadErased, withdrawnAt },
  delivery,
  isNarrowed,
}: DeliveryCardProps): VNode {
  const session = useSession();
  const { app, may, route } = session;
  const { endpointId, url, state, attempts, attemptCount } = delivery;
  const [showsAll, setShowsAll] = useState(false);
  const action = useAction();
  const isUnsent = state === 'not-sent';
  const shown = attempts.toReversed().slice(0, showsAll ? undefined : FIRST_SHOWN);

  function resend(writer: Writer): Promise<void> {
    return resendShown(session, writer, { msgId: message.id, endpointId, state });
  }

  return (
    <article class="card delivery">
      <div class="delivery-head">
        <div class="grow">
          <div class="inline wrap">
            <h2 class="clamp">
              {url ? (
                <a href={href('endpoint', { id: endpointId })}>{nameOf({ id: endpointId, url })}</a>
              ) : (
                'A deleted endpoint'
              )}
            </h2>
            <StateBadge state={state} />
          </div>
          <p class="muted" aria-live="polite">
            {statusText(delivery)}
          </p>
        </div>
        {may.send && url && !isPolled(url) && !payloadErased && !withdrawnAt && state !== 'blocked' && (
          <Button small icon={isUnsent ? 'send' : 'redo'} busy={action.busy} onClick={() => action.run(resend)}>
            {isUnsent ? 'Send now' : 'Resend'}
          </Button>
        )}
        {may.send && delivery.holdsKey && <SkipButton path={`${app}/endpoint/${endpointId}`} msgId={message.id} />}
      </div>
      <Failure error={action.error} />
      {shown.map((attempt, at) => (
        <AttemptRow key={attempt.id} attempt={attempt} startsOpen={at === 0 && (isNarrowed || state !== 'success')} />
      ))}
      {shown.length < attempts.length && (
        <div class="card-foot">
          <Button small onClick={() => setShowsAll(true)}>
            Show {counted(attempts.length - shown.length, 'earlier attempt')}
          </Button>
        </div>
      )}
      {shown.length === attempts.length && attempts.length < attemptCount && (
        <p class="card-foot hint">
          These are the latest of {counted(attemptCount, 'attempt')}.{' '}
          {!isNarrowed && <a href={href('message', { ...route, endpoint: endpointId })}>Show more of them</a>}
        </p>
      )}
    </article>
  );
}
