import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { DAY } from '../../../lambdas/domain/time';
import { sentence } from '../api/errors';
import type { EndpointSettings, Health, ResponseOf, Task } from '../api/shapes';
import { announceChange, easingOff, REFRESH } from '../api/use-load';
import { useResource } from '../api/use-resource';
import type { Tone } from '../ui/badge';
import { Button } from '../ui/button';
import { counted, formatTime, Time } from '../ui/format';
import { Notice } from '../ui/states';
import { holdsKeys, unrecoveredText } from './health';

type Words = [tone: Tone, title: string, text: string];

function Unrecovered({ health, settings }: { health: Health; settings: EndpointSettings }): VNode | null {
  if (health.awaitingRecovery === 0 || health.state === 'disabled') return null;
  return (
    <Notice tone="plain" title={unrecoveredText(health)}>
      Failed and canceled messages are not sent again by themselves
      {holdsKeys(settings) && ', unless a disabling stopped them'}. The oldest is from{' '}
      <Time at={health.recoverSince as string} />.
    </Notice>
  );
}

/** The sender can start other kinds of replay, which keep a recovery from starting. */
function isRecovery({ data }: Task): boolean {
  return data.type === 'endpoint.recover';
}

function progress(task: Task, health: Health): Words {
  const queued = `${counted(task.data.affected, 'message')} queued so far.`;
  const left = health.awaitingRecovery > 0 ? ` ${unrecoveredText(health)}.` : '';
  const text = `${queued}${left} It waits while the endpoint is down or paused. You can leave this page.`;
  return ['info', isRecovery(task) ? 'Recovering' : 'Replaying messages', text];
}

function outcome({ status, updatedAt, data: { affected, error } }: Task, health: Health): Words {
  const messages = counted(affected, 'message');
  if (status === 'failed') {
    return [
      'bad',
      `The recovery stopped on ${formatTime(updatedAt, 'minute')}`,
      sentence(error ?? 'It could not go on'),
    ];
  }
  if (affected === 0) return ['info', 'Nothing to recover', 'No message from that time was failed or canceled.'];
  // A task has finished once it has released its deliveries, whatever became of them.
  if (health.state !== 'healthy' && health.state !== 'paused') {
    const now = health.state === 'circuit-open' ? 'failing' : health.state;
    return ['warn', `The recovery has ended, and the endpoint is ${now}`, `It took up ${messages}.`];
  }
  const isComplete = health.awaitingRecovery === 0 && health.activity.waiting === 0;
  return [isComplete ? 'good' : 'info', `${messages} queued again`, 'The list below shows what became of each.'];
}

/** The endpoint's latest replay, whoever started it. `started` is this page's, and stands in until the API names it. */
function useLatestReplay(path: string, started?: Task): Task | undefined {
  const { value } = useResource<ResponseOf<'endpoint.get-latest-replay'>>(`${path}/latest-replay`, (latest, quietMs) =>
    latest?.task?.status === 'running' ? easingOff(quietMs, REFRESH.busyMs, REFRESH.usualMs) : easingOff(quietMs),
  );
  const task = value?.task;
  return task && !(started && started.createdAt > task.createdAt) ? task : started;
}

interface RecoveryNoticesProps {
  readonly path: string;
  readonly health: Health;
  readonly settings: EndpointSettings;
  /** The last recovery that was started on this page. */
  readonly started?: Task;
}

export function RecoveryNotices({ path, health, settings, started }: RecoveryNoticesProps): VNode {
  const task = useLatestReplay(path, started);
  const isRunning = task?.status === 'running';
  const [watchedId, setWatchedId] = useState<string>();
  const [dismissedId, setDismissedId] = useState<string>();
  const region = useRef<HTMLDivElement>(null);

  // Takes the focus, because the banner whose button had it is about to disappear.
  useEffect(() => started && region.current?.focus(), [started]);
  useEffect(() => {
    if (isRunning) setWatchedId(task.id);
    else if (watchedId) announceChange();
  }, [task?.id, isRunning]);
  // A later failure makes "Nothing to recover" untrue.
  const unrecovered = useRef(health.awaitingRecovery);
  useEffect(() => {
    const foundNothing = task?.status === 'finished' && task.data.affected === 0;
    if (foundNothing && health.awaitingRecovery > unrecovered.current) setDismissedId(task.id);
    unrecovered.current = health.awaitingRecovery;
  }, [health.awaitingRecovery]);

  function words(): Words | undefined {
    if (isRunning) return progress(task, health);
    if (!task || !isRecovery(task) || task.id === dismissedId) return undefined;
    // A tenant who left the page still has to learn that it stopped.
    const leftWork =
      task.status === 'failed' && health.awaitingRecovery > 0 && Date.now() < Date.parse(task.updatedAt) + DAY;
    return leftWork || [watchedId, started?.id].includes(task.id) ? outcome(task, health) : undefined;
  }

  const [tone, title, text] = words() ?? [];
  const dismiss = !isRunning && (
    <Button small onClick={() => setDismissedId(task?.id)}>
      Dismiss
    </Button>
  );
  return (
    <>
      {tone && (
        <div ref={region} tabIndex={-1}>
          <Notice tone={tone} title={title} actions={dismiss}>
            {text}
          </Notice>
        </div>
      )}
      {!isRunning && <Unrecovered health={health} settings={settings} />}
    </>
  );
}
