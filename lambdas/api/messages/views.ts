import * as z from 'zod/mini';
import { isArn } from '../../domain/aws/arn';
import { type Attempt, attemptId, succeeded, wasSent } from '../../domain/delivery/attempt';
import { type Delivery, isUnfinished } from '../../domain/delivery/state';
import type { Message } from '../../domain/message';
import { iso } from '../../domain/time';
import type { EndpointAttempt } from '../../store/history';
import type { Payloads } from '../../store/payloads';
import { described, stringList, stringMap, timeOut } from '../http/fields';
import { RawJson } from '../http/raw-json';

export const messageSummaryFields = {
  id: described(z.string(), 'The webhook-id that receivers see.'),
  eventType: z.string(),
  eventId: z.nullable(z.string()),
  channels: z.nullable(stringList),
  tags: z.nullable(stringList),
  timestamp: timeOut,
};

export const MessageOut = z.object({
  ...messageSummaryFields,
  payload: described(
    z.unknown(),
    'As published; {} without with_content, {"expired": true} once erased, and for a token {"withdrawn": true} once withdrawn.',
  ),
});
export type MessageOut = z.output<typeof MessageOut>;

export function messageSummary(message: Message): Omit<MessageOut, 'payload'> {
  const { id, eventType, eventId = null, channels = null, tags = null } = message;
  return { id, eventType, eventId, channels, tags, timestamp: iso(message.publishedAt) };
}

export async function messageOut(payloads: Payloads, message: Message, withContent: boolean): Promise<MessageOut> {
  if (!withContent) return { ...messageSummary(message), payload: {} };
  const bytes = await payloads.load(message);
  const standIn = message.payload.kind === 'erased' ? { expired: true } : { withdrawn: true };
  return { ...messageSummary(message), payload: bytes ? new RawJson(bytes.toString()) : standIn };
}

/** By Svix's numbers. Every unfinished delivery is `pending`, so none is ever `sending`. */
export const STATUSES = ['success', 'pending', 'fail', 'sending', 'canceled'] as const;
const StatusText = z.enum(['success', 'pending', 'fail', 'canceled']);
type StatusText = z.output<typeof StatusText>;

const statusFields = {
  status: described(z.int(), '0 success, 1 pending, 2 fail, 4 canceled.'),
  statusText: StatusText,
};

function status(statusText: StatusText): { status: number; statusText: StatusText } {
  return { status: STATUSES.indexOf(statusText), statusText };
}

export const deliveryFields = {
  ...statusFields,
  nextAttempt: z.nullable(timeOut),
  skipped: z.optional(
    described(z.literal(true), "Set if it is canceled by the endpoint's own choice, such as its script's."),
  ),
};

/** A parked delivery has no time: it goes when its endpoint can take it. */
export function nextAttemptOf({ state, wakeAt }: Delivery): string | null {
  return state === 'waiting' ? iso(wakeAt) : null;
}

export function deliveryOut(delivery: Delivery): z.output<z.ZodMiniObject<typeof deliveryFields>> {
  const ended = delivery.state === 'success' ? 'success' : delivery.state === 'failed' ? 'fail' : 'canceled';
  const skipped = delivery.state === 'skipped' || undefined;
  return { ...status(isUnfinished(delivery) ? 'pending' : ended), nextAttempt: nextAttemptOf(delivery), skipped };
}

export const attemptFields = {
  id: z.string(),
  msgId: z.string(),
  endpointId: z.string(),
  url: described(
    z.string(),
    "The endpoint's at the time, masked for every caller. The trace shows what a script changed.",
  ),
  timestamp: timeOut,
  ...statusFields,
  responseStatusCode: described(z.int(), '0 if there was no response.'),
  responseDurationMs: z.int(),
  response: described(z.string(), 'The start of the body, or what went wrong; EXPUNGED once erased.'),
  responseTruncated: described(
    z.nullable(z.boolean()),
    'Whether response is only the start. Null without the response, and for an attempt of release 0.1.',
  ),
  responseHeaders: described(
    stringMap,
    'WWW-Authenticate, Location, Retry-After, webhook-delivery and a request id, in lower case.',
  ),
  triggerType: described(z.int(), '0 scheduled, 1 part of a replay.'),
  attemptNumber: z.int(),
  errorCode: described(
    z.nullable(z.string()),
    'Why there was no response: timeout, dns, connect, tls, script and so on.',
  ),
};

export const RequestOut = described(
  z.object({
    sent: described(z.nullable(z.boolean()), 'False if the attempt ended first, as with no token or connection.'),
    method: described(z.nullable(z.string()), 'Null for a destination in AWS.'),
    url: described(z.nullable(z.string()), "Masked. A script's path is null once the response is erased."),
    bodyChanged: described(z.nullable(z.boolean()), 'Whether a script changed the payload.'),
  }),
  'Null stands for what was not sent, and for what releases 0.1 and 0.2 did not record.',
);

export function requestOut(attempt: Attempt): z.output<typeof RequestOut> {
  const { request, url } = attempt;
  const sent = wasSent(attempt) ?? null;
  if (!request || request === 'none') return { sent, method: null, url: null, bodyChanged: null };
  const { method, isPathChanged, path, isBodyChanged } = request;
  return {
    sent,
    method: isArn(url) ? null : method,
    url: isPathChanged ? (path ? new URL(url).origin + path : null) : url,
    bodyChanged: isBodyChanged,
  };
}

export const AttemptOut = z.object({ ...attemptFields, msg: z.optional(MessageOut) });

export function attemptOut(
  msgId: string,
  { endpointId, attempt }: EndpointAttempt,
  withContent = true,
): z.output<typeof AttemptOut> {
  return {
    id: attemptId(endpointId, attempt),
    msgId,
    endpointId,
    url: attempt.url,
    timestamp: iso(attempt.at),
    ...status(succeeded(attempt) ? 'success' : 'fail'),
    responseStatusCode: attempt.statusCode,
    responseDurationMs: Math.round(attempt.latencyMs),
    response: withContent ? (attempt.response ?? 'EXPUNGED') : '',
    responseTruncated: withContent ? (attempt.responseTruncated ?? null) : null,
    responseHeaders: withContent ? (attempt.responseHeaders ?? {}) : {},
    triggerType: attempt.manual ? 1 : 0,
    attemptNumber: attempt.number,
    errorCode: attempt.errorCode ?? null,
  };
}
