import { succeeded, wasSent } from './delivery/attempt';
import { type Delivery, type DeliveryRef, deliveryRef } from './delivery/state';
import { possibleRecipients, type Subscriber } from './endpoint/subscription';
import { LIMITS } from './limits';
import type { Message } from './message';
import { covers, type Pause, pauseOf, type Scope, TAKES_HOLD_MS } from './pause';
import { SECOND, type TimeRange } from './time';

/** The messages that a withdrawal is for. With `msgIds` it is those alone. */
export interface Selection extends Scope {
  readonly tag?: string;
  readonly msgIds?: readonly string[];
}

export interface WithdrawalWork extends TimeRange {
  readonly type: 'message.withdraw';
  readonly selection: Selection;
  /** `dry-run` changes nothing, and `clear` takes the marks away again. */
  readonly mode: 'withdraw' | 'dry-run' | 'clear';
}

/**
 * A withdrawal goes through its messages in rounds. A round marks those that it finds unmarked, and the next one, once no
 * attempt can be under way, notes who has received them and ends their deliveries. It is over when a later round leaves none.
 */
export interface WithdrawalProgress {
  readonly round: number;
  /** This round has met a message whose attempts may still be under way. */
  readonly isUnsettled?: boolean;
  /** The applications that the round is working on, each with its cursor. */
  readonly open: Readonly<Record<string, string>>;
  /** The last application that it has opened, until there is none left. */
  readonly lastAppId?: string;
  readonly hasOpenedAll?: boolean;
}

/** Outlasts the longest attempt, and with it the lag of the index. */
export const BETWEEN_ROUNDS_MS = (LIMITS.timeoutSeconds + 5) * SECOND;

export function selects({ selection, since, until }: WithdrawalWork, message: Message): boolean {
  const { tag, msgIds } = selection;
  if (msgIds) return msgIds.includes(message.id);
  const isInRange = since <= message.publishedAt && message.publishedAt <= until;
  return isInRange && covers(selection, message) && (tag === undefined || message.tags?.includes(tag) === true);
}

/** A withdrawn message that has reached an endpoint, or may have. */
export interface Receipt extends DeliveryRef {
  readonly isCertain: boolean;
  /** Of the last attempt. */
  readonly at?: number;
  readonly detail: string;
}

/** A request that failed may still have been acted on, as after a timeout. */
export function receiptOf(delivery: Delivery): Receipt | undefined {
  const { appId, endpointId, msgId, publishedAt, lastAttempt, state, reason } = delivery;
  const ref = { appId, endpointId, msgId, publishedAt };
  if (delivery.attempts === 1 && lastAttempt && wasSent(lastAttempt) === false) return undefined;
  if (lastAttempt) {
    const { at, errorCode, statusCode } = lastAttempt;
    return {
      ...ref,
      isCertain: succeeded(lastAttempt),
      at,
      detail: errorCode ? `${errorCode} error` : `HTTP ${statusCode}`,
    };
  }
  const isUnknown = state === 'sending' || reason === 'outcome_unknown' || delivery.attempts > 0;
  return isUnknown ? { ...ref, isCertain: false, detail: 'The result of its attempt is not known' } : undefined;
}

/** Nothing records who has polled a message. Only a pause from before its publishing rules that out. */
export function pollerReceipts(message: Message, pollers: readonly Subscriber[], pauses: readonly Pause[]): Receipt[] {
  const pausedAt = pauseOf(pauses, message)?.createdAt;
  if (message.sequence === undefined || (pausedAt && pausedAt + TAKES_HOLD_MS < message.publishedAt)) return [];
  return possibleRecipients(pollers, message).map(({ id }) => ({
    ...deliveryRef(message, id),
    isCertain: false,
    detail: 'It could be polled',
  }));
}
