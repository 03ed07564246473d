import { STOPS, type Stop } from '../../domain/delivery/waiting';
import { type Endpoint, isPolled, subscribedSince } from '../../domain/endpoint/endpoint';
import type { Message } from '../../domain/message';
import type { Recipient } from './recipients';

/** What a trace says where no delivery is recorded. Today's subscription explains only what was published under it. */

type Match = NonNullable<Recipient['match']>;

interface Standing {
  readonly state: 'not-sent' | 'pollable' | 'unknown' | 'parked' | 'canceled';
  readonly reason: string | null;
  readonly explanation: string;
  readonly sequence: number | null;
}

const CHANGED = 'The event types, channels or filter have changed since it was published';

function mayHaveDiffered(message: Message, endpoint: Endpoint, match: Match): boolean {
  const isBySubscription = match !== 'created-later' && !message.onlyEndpointId;
  return isBySubscription && subscribedSince(endpoint) > message.publishedAt;
}

function whyNotSent(message: Message, match: Match, isChanged: boolean): string {
  if (message.withdrawnAt && (match === 'match' || match === 'payload-erased')) return STOPS.withdrawn;
  if (isChanged) return `No delivery is recorded. ${CHANGED}, so the reason is not known`;
  const explanations: Record<Match, string> = {
    'test-for-another': 'This is a test message for another endpoint',
    'created-later': 'The endpoint was created after the message was published',
    'other-event-type': `The endpoint does not subscribe to ${message.eventType}`,
    'other-channel': "The message is in none of the endpoint's channels",
    'filtered-out': "The endpoint's filter left it out",
    'payload-erased': "No delivery is recorded. The payload is erased, so the endpoint's filter cannot be checked",
    'depends-on-payload': "No delivery is recorded. Ask for this endpoint_id alone to check the endpoint's filter",
    match: 'No delivery is recorded. The endpoint has been changed since, and may not have subscribed at the time',
  };
  return explanations[match];
}

/** Nothing records who has polled a message, and each poll goes by the subscription of its moment. */
function atPoller(message: Message, match: Match, isChanged: boolean, stop: Stop | undefined): Partial<Standing> {
  const sequence = message.sequence ?? null;
  if (match === 'match' && stop === 'withdrawn') return { state: 'canceled', reason: stop, explanation: STOPS[stop] };
  if (match === 'match' && stop) return { state: 'parked', explanation: STOPS[stop], sequence };
  if (match === 'match' && sequence === null) {
    const explanation =
      "It can be polled once it is in the application's log. If that takes more than a minute, run reconcile";
    return { state: 'pollable', explanation };
  }
  if (match === 'depends-on-payload') return { state: 'unknown' };
  if (isChanged) {
    const today = match === 'match' ? 'A poll that reaches it now returns it' : 'A poll now leaves it out';
    const explanation = `${CHANGED}, so it is not known whether it was polled. ${today}`;
    return { state: 'unknown', explanation, sequence: match === 'match' ? sequence : null };
  }
  if (match === 'payload-erased') return { state: 'unknown' };
  const explanation = "It can be polled. The destination's consumers show how far each has read";
  return match === 'match' ? { state: 'pollable', explanation, sequence } : {};
}

export function withoutDelivery(
  message: Message,
  { endpoint, match = 'match' }: Pick<Recipient, 'endpoint' | 'match'>,
  stop: Stop | undefined,
): Standing {
  const isChanged = endpoint !== undefined && mayHaveDiffered(message, endpoint, match);
  return {
    state: 'not-sent',
    reason: null,
    explanation: whyNotSent(message, match, isChanged),
    sequence: null,
    ...(endpoint && isPolled(endpoint) && atPoller(message, match, isChanged, stop)),
  };
}
