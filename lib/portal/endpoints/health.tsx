import type { VNode } from 'preact';
import { LIMITS } from '../../../lambdas/domain/limits';
import type { EndpointSettings, Health } from '../api/shapes';
import { Badge, type Tone } from '../ui/badge';
import { counted } from '../ui/format';
import { isPolled } from './kinds';

/** The API stops counting there. */
const MOST_UNRECOVERED = 10_000;
const MOST_HELD_KEYS = 1000;

export function healthPath(endpointPath: string): string {
  return `${endpointPath}/health?with_activity=true`;
}

export function isOnHold({ state, activity }: Health): boolean {
  return state === 'circuit-open' && activity.waiting > 0;
}

/** Such an endpoint starts again by itself what its disabling ended. */
export function holdsKeys({ ordered, onGiveUp }: EndpointSettings): boolean {
  return ordered && onGiveUp === 'hold';
}

function deliveries(count: number, most: number): string {
  return count >= most ? `${most.toLocaleString()} or more deliveries` : counted(count, 'delivery', 'deliveries');
}

export function waitingText({ activity: { waiting } }: Health): string {
  return `${deliveries(waiting, LIMITS.waitingCounted)} ${waiting === 1 ? 'is' : 'are'} waiting`;
}

/** Only its rate limit keeps the backlog waiting. Every other cause has words of its own. */
export function isRateLimited(health: Health): boolean {
  const { state, rateLimit, pausedUntil, refusalGraceUntil, senderPause, activity } = health;
  const isSending = (state === 'healthy' || state === 'failing') && !pausedUntil && !refusalGraceUntil && !senderPause;
  return isSending && rateLimit !== null && activity.backlog > 0;
}

export function backlogText({ activity: { backlog } }: Health): string {
  return `${deliveries(backlog, LIMITS.waitingCounted)} ${backlog === 1 ? 'is' : 'are'} waiting`;
}

export function unrecoveredText({ awaitingRecovery: count }: Health): string {
  return `${deliveries(count, MOST_UNRECOVERED)} ${count === 1 ? 'waits' : 'wait'} for a recovery`;
}

export function heldKeysText({ heldKeys: count }: Health): string {
  return `${count >= MOST_HELD_KEYS ? `${count.toLocaleString()} or more keys` : counted(count, 'key')} held`;
}

function summary(health: Health, address: string): [Tone, string] {
  const { state, pausedUntil, activity } = health;
  if (state === 'disabled') return ['bad', 'Disabled'];
  if (health.senderPause)
    return ['warn', health.senderPause.isOfAllTypes ? 'Paused by the sender' : 'Partly paused by the sender'];
  if (isPolled(address)) return ['plain', 'Enabled'];
  if (state === 'paused') return ['warn', 'Paused'];
  if (isOnHold(health)) return ['warn', 'Failing, on hold'];
  if (health.unreadMessageId) return ['warn', 'Stuck'];
  if (health.heldKeys > 0) return ['warn', `Stuck, ${heldKeysText(health)}`];
  if (state === 'stuck') return ['warn', 'Stuck'];
  if (pausedUntil) return ['warn', 'Asked us to wait'];
  if (state !== 'healthy') return ['warn', 'Failing'];
  if (activity.scriptFailure) return ['warn', 'Script failed'];
  if (isRateLimited(health)) return ['warn', 'Rate-limited'];
  // To the API, healthy means that no failure is known. Only a success shows that the endpoint works.
  if (activity.recentSuccess) return ['good', 'Healthy'];
  if (activity.recentSuccess === null) return ['plain', 'No deliveries yet'];
  if (activity.untried) return ['plain', 'Not tried yet'];
  return activity.lastAttempt?.error ? ['warn', 'Last attempt failed'] : ['plain', 'Enabled'];
}

export function HealthBadge({ health, address }: { health: Health; address: string }): VNode {
  const [tone, text] = summary(health, address);
  return <Badge tone={tone}>{text}</Badge>;
}
