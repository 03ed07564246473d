import type { Endpoint } from '../endpoint/endpoint';
import { isDeleted } from '../endpoint/endpoint';
import type { Message, MessageFilter } from '../message';
import { isRetained } from '../message';
import type { Settings } from '../settings';
import { MINUTE, SECOND } from '../time';
import { statusCodeClassOf } from './attempt';
import type { Delivery } from './state';
import { isUnfinished, triesOf } from './state';

/** Whether a delivery may be replayed: for a resend, a bulk replay, `reconcile`, a redrive and `dlq replay` alike. */

export interface ReplayFilter extends MessageFilter {
  readonly state?: 'success' | 'failed' | 'canceled';
  /** Of the last attempt: 500 for every 5xx, and 0 for no response. */
  readonly statusCodeClass?: number;
}

export type ReplayRequest =
  | { readonly type: 'endpoint.bulk-replay'; readonly filter: ReplayFilter }
  | { readonly type: 'endpoint.recover' | 'endpoint.replay' | 'reconcile' }
  | { readonly type: 'dead-letter'; readonly generation: number }
  /** A job that SQS itself moved to the dead-letter queue. */
  | { readonly type: 'attempt'; readonly version: number };

export type ReplayObstacle =
  'endpoint_deleted' | 'payload_erased' | 'withdrawn' | 'past_retention' | 'endpoint_disabled';

/** Whether the delivery is in a state that the request is meant for. */
export function isWantedBy(request: ReplayRequest, delivery: Delivery): boolean {
  const { state, version, generation, attempts } = delivery;
  const hasEndedUndelivered = state === 'failed' || state === 'canceled';
  switch (request.type) {
    case 'endpoint.recover':
      return hasEndedUndelivered;
    case 'endpoint.replay':
      return version === 0 || (hasEndedUndelivered && attempts === 0);
    case 'endpoint.bulk-replay': {
      const codeClass = delivery.lastAttempt && statusCodeClassOf(delivery.lastAttempt);
      // Svix's clients see a skipped delivery as canceled.
      const shown = state === 'skipped' ? 'canceled' : state;
      const { state: wantedState = shown, statusCodeClass = codeClass } = request.filter;
      return !isUnfinished(delivery) && shown === wantedState && codeClass === statusCodeClass;
    }
    case 'reconcile':
      return version === 0;
    case 'dead-letter':
      // A delivery that was replayed since will leave a new dead letter if it fails again.
      if (generation !== request.generation) return false;
      // One that was parked again after its dead letter would leave no other, so this one must not be dropped.
      return state === 'failed' || (delivery.hasDeadLetter === true && isUnfinished(delivery));
    case 'attempt':
      return (state === 'waiting' || state === 'parked') && version === request.version;
  }
}

/** Its owner skipped it while its payload could not be read, so it reached no line, and the filter has not passed it. */
export function isUnfiltered({ reason, order }: Delivery, { subscription }: Endpoint): boolean {
  return subscription.filter !== undefined && reason === 'skipped_by_owner' && !order;
}

/** A replay's first attempt is about to be made or is under way, so another resend would only send it twice. */
export function isReplayPending(delivery: Delivery): boolean {
  const { generation, state } = delivery;
  return generation > 0 && triesOf(delivery) === 0 && (state === 'waiting' || state === 'sending');
}

/**
 * Nothing records the start of a first attempt, so one that has not ended is taken to be queued or under way for its
 * timeout and a minute. Later its job may be lost, and a resend must still work.
 */
export function isFirstAttemptPending(delivery: Delivery, policy: Settings, now: number): boolean {
  const { attempts, state, publishedAt } = delivery;
  const isDue = attempts === 0 && (state === 'waiting' || state === 'sending');
  return isDue && now < publishedAt + policy.requestTimeoutSeconds * SECOND + MINUTE;
}

/**
 * What rules out any replay of the message to the endpoint. An erased payload comes before retention, because a dead
 * letter that is sent back as too old would keep its copy of the payload for two more weeks.
 */
export function replayObstacle(
  { endpoint, message }: { readonly endpoint?: Endpoint; readonly message?: Message },
  settings: Settings,
  now: number,
): ReplayObstacle | undefined {
  if (!endpoint || isDeleted(endpoint)) return 'endpoint_deleted';
  if (message?.payload.kind === 'erased') return 'payload_erased';
  if (message?.withdrawnAt) return 'withdrawn';
  if (!message || !isRetained(message, settings, now)) return 'past_retention';
  return endpoint.health.mode.kind === 'disabled' ? 'endpoint_disabled' : undefined;
}
