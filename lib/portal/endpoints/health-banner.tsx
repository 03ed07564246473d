import type { VNode } from 'preact';
import type { EndpointSettings, Health, Task } from '../api/shapes';
import { useAction, type Work } from '../api/use-action';
import { describeLastError } from '../messages/failure-words';
import { hrefInto } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { counted, formatTime, roughDuration } from '../ui/format';
import { Failure, Notice } from '../ui/states';
import { toast } from '../ui/toasts';
import { backlogText, holdsKeys, isOnHold, isRateLimited, unrecoveredText, waitingText } from './health';

const DISABLED_BECAUSE: Record<string, string> = {
  owner: 'It was turned off',
  gone: 'It returned 410 Gone, so we stopped sending to it',
  requested: 'It returned the header webhook-delivery: disable, so we stopped sending to it',
  failing: 'It kept failing, so we stopped sending to it',
};

function when(at: string | null): string {
  return formatTime(at as string, 'minute');
}

/** The health notes a failure only now and then, and the index is a moment behind, so either can know the later one. */
function lastError({ lastError, lastErrorAt, activity: { lastAttempt } }: Health): string {
  const isLater = lastAttempt && lastErrorAt && lastAttempt.timestamp > lastErrorAt;
  const error = (isLater && lastAttempt.error) || lastError;
  return error ? ` ${describeLastError(error)}` : '';
}

interface BannerProps {
  readonly path: string;
  readonly endpointId: string;
  readonly health: Health;
  readonly settings: EndpointSettings;
  /** The requests a second that the endpoint or its application is set to. */
  readonly throttleRate: number | null;
  readonly onRecover: (task: Task) => void;
}

function DisabledBanner({ path, health, settings, onRecover }: BannerProps): VNode {
  const { may } = useSession();
  const action = useAction();
  const recover: Work = async (writer) => onRecover(await writer.send('POST', `${path}/enable-and-recover`));
  const enable: Work = (writer) =>
    writer.send('PATCH', path, { disabled: false }).then(() => toast('Enabled the endpoint'));
  // The reason then names the response.
  const wasAsked = health.disabledReason === 'gone' || health.disabledReason === 'requested';
  const actions = may.configure && (
    <>
      {may.send && (
        <Button kind="primary" busy={action.busy} onClick={() => action.run(recover)}>
          Enable and recover
        </Button>
      )}
      <Button onClick={action.busy ? undefined : () => action.run(enable)}>
        {may.send ? 'Enable only' : 'Enable'}
      </Button>
    </>
  );
  return (
    <>
      <Notice tone="bad" title="This endpoint is disabled" actions={actions}>
        {DISABLED_BECAUSE[health.disabledReason ?? 'owner']} on {when(health.disabledAt)}.
        {!wasAsked && lastError(health)} {health.awaitingRecovery > 0 && `${unrecoveredText(health)}. `}
        {holdsKeys(settings)
          ? 'Once it is ready, enabling sends what the disabling stopped, in order. Recovering also resends what had failed before.'
          : `Once it is ready, recovering sends everything that it has missed since ${when(health.recoverSince)}.`}
      </Notice>
      <Failure error={action.error} />
    </>
  );
}

function PausedBanner({ path, health }: BannerProps): VNode {
  const { may } = useSession();
  const action = useAction();
  const resume: Work = (writer) => writer.send('POST', `${path}/resume`).then(() => toast('Resumed the endpoint'));
  const actions = may.configure && (
    <Button kind="primary" busy={action.busy} onClick={() => action.run(resume)}>
      Resume
    </Button>
  );
  return (
    <>
      <Notice tone="warn" title="This endpoint is paused" actions={actions}>
        Since {when(health.pausedAt)} its messages are kept, to be sent when it is resumed.
        {health.activity.waiting > 0 && ` ${waitingText(health)}.`}
      </Notice>
      <Failure error={action.error} />
    </>
  );
}

function FailingBanner({ health }: BannerProps): VNode {
  const failures = `Requests have failed since ${when(health.failingSince)}.${lastError(health)}`;
  if (!isOnHold(health)) {
    return (
      <Notice tone="warn" title="This endpoint is failing">
        {failures} Open a message below to read its attempts.
      </Notice>
    );
  }
  return (
    <Notice tone="warn" title="Deliveries are on hold">
      {failures} {waitingText(health)}. We try one message at a time
      {health.nextProbeAt && `, next on ${when(health.nextProbeAt)}`}, and send the rest as soon as one gets through.
    </Notice>
  );
}

function StuckBanner({ health: { stuckSince, unreadMessageId } }: BannerProps): VNode {
  return (
    <Notice tone="warn" title="This endpoint is stuck">
      {stuckSince && `It has been stuck since ${when(stuckSince)}. `}
      {unreadMessageId
        ? 'We cannot read one of its messages, and every key waits for it. We keep trying. To go on without it, skip it below.'
        : 'Some messages wait behind one that was not delivered. Resend or skip that one below.'}
    </Notice>
  );
}

/** A 429 also counts as a failure, so this stands beside the other banners. */
function SlowdownBanner({ health: { pausedUntil, rateLimit }, throttleRate }: BannerProps): VNode | null {
  const isSlowed = rateLimit !== null && rateLimit !== throttleRate;
  if (!pausedUntil && !isSlowed) return null;
  return (
    <Notice tone="info" title="The endpoint asked us to slow down">
      {pausedUntil
        ? `Retries, and new messages of the types that it turned away, wait until ${formatTime(pausedUntil, 'second')}.`
        : `For now it gets at most ${counted(Math.ceil(rateLimit as number), 'request')} a second. The rate grows back by itself.`}
    </Notice>
  );
}

function BacklogBanner({ health, settings }: BannerProps): VNode | null {
  // Its lines then wait for their heads, and not for the limit.
  if (!isRateLimited(health) || (settings.ordered && health.state === 'failing')) return null;
  const rate = health.rateLimit as number;
  return (
    <Notice tone="info" title="Deliveries wait for the rate limit">
      {backlogText(health)}. At {counted(Math.ceil(rate), 'request')} a second, sending takes at least{' '}
      {roughDuration(Math.ceil(health.activity.backlog / rate))}.
    </Notice>
  );
}

function ScriptBanner({ endpointId, health: { activity } }: BannerProps): VNode | null {
  if (!activity.scriptFailure) return null;
  const { msgId, timestamp } = activity.scriptFailure;
  const actions = (
    <a class="button" href={hrefInto('message', { id: msgId, endpoint: endpointId })}>
      See the error
    </a>
  );
  return (
    <Notice tone="warn" title="The transformation's script failed" actions={actions}>
      It last failed on {when(timestamp)}. Such a message is not sent and not retried, so recover it once the script is
      fixed.
    </Notice>
  );
}

function UntriedBanner({ health: { activity } }: BannerProps): VNode | null {
  const { untried, lastAttempt, scriptFailure } = activity;
  if (!untried || !lastAttempt?.error || scriptFailure) return null;
  return (
    <Notice tone="info" title="We do not know yet whether this endpoint works">
      Nothing has been sent since it was enabled, resumed or given a new URL. The attempt before that, on{' '}
      {when(lastAttempt.timestamp)}, failed. {describeLastError(lastAttempt.error)}
    </Notice>
  );
}

export function SenderPauseBanner({ health: { senderPause, state } }: Pick<BannerProps, 'health'>): VNode | null {
  if (!senderPause || state === 'disabled') return null;
  return (
    <Notice
      tone="info"
      title={`The sender has paused ${senderPause.isOfAllTypes ? 'all messages' : 'some event types'}`}
    >
      Since {when(senderPause.since)} they are kept, and they go on by themselves when the sender resumes them. You need
      not do anything.
    </Notice>
  );
}

export function HealthBanner(props: BannerProps): VNode {
  const { state, stuckSince, failingSince } = props.health;
  if (state === 'disabled') return <DisabledBanner {...props} />;
  if (state === 'paused') return <PausedBanner {...props} />;
  return (
    <>
      <SlowdownBanner {...props} />
      {(state === 'stuck' ? failingSince : state !== 'healthy') && <FailingBanner {...props} />}
      {(state === 'stuck' || stuckSince) && <StuckBanner {...props} />}
      <ScriptBanner {...props} />
      <UntriedBanner {...props} />
      <BacklogBanner {...props} />
    </>
  );
}
