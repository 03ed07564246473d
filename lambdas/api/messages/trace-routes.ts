import * as z from 'zod/mini';
import { maskedHeaders } from '../../domain/delivery/attempt';
import { dueBy, explain, stopOf } from '../../domain/delivery/waiting';
import { isMessageId } from '../../domain/ids';
import { LIMITS } from '../../domain/limits';
import { isRetained, type Message, retainedUntil } from '../../domain/message';
import { goesInOrder } from '../../domain/ordering/settings';
import { iso } from '../../domain/time';
import { readFront } from '../../ordering/lines';
import { completed, listingOf } from '../../store/core/listings';
import type { Store } from '../../store/core/store';
import { deliveriesOf, latestAttempts } from '../../store/history';
import { getReader } from '../../store/log/readers';
import { getMessage } from '../../store/messages';
import { cachedPauses } from '../../store/pauses';
import { reaches } from '../auth/access';
import { shownUrl } from '../endpoints/views';
import { notFound } from '../http/errors';
import { described, name, stringMap, timeOut } from '../http/fields';
import { type Call, operation } from '../http/operation';
import { contentQuery } from './filters';
import { findRecipient, type Recipient, recipientListing } from './recipients';
import { withoutDelivery } from './unrecorded';
import { attemptFields, attemptOut, MessageOut, messageOut, nextAttemptOf, RequestOut, requestOut } from './views';

/** Shared among the deliveries, so that the response stays within what Lambda returns. */
const MAX_ATTEMPTS = 400;

export const EndpointTrace = z.object({
  endpointId: z.string(),
  endpointUid: z.nullable(z.string()),
  url: described(z.nullable(z.string()), 'Masked. Null if the endpoint has been deleted.'),
  state: z.enum([
    'pending',
    'waiting',
    'parked',
    'blocked',
    'sending',
    'success',
    'failed',
    'canceled',
    'skipped',
    'not-sent',
    'pollable',
    'unknown',
  ]),
  reason: described(z.nullable(z.string()), 'Why it failed or was canceled, as a dead letter names it.'),
  explanation: z.string(),
  sequence: described(z.nullable(z.int()), 'Its webhook-sequence, at an ordered endpoint or a polling destination.'),
  behind: described(z.nullable(z.string()), 'While it is blocked: the id of the message that is first for its key.'),
  holdsKey: described(z.boolean(), 'It was given up, and its key waits until it is resent or skipped.'),
  windowEndsAt: z.nullable(timeOut),
  nextAttempt: z.nullable(timeOut),
  dueBy: described(
    z.nullable(timeOut),
    'The service acts on it by then, even if its job is lost. Null if it has ended, or waits for another message or for a person.',
  ),
  replays: z.int(),
  attemptCount: z.int(),
  attempts: described(
    z.array(z.object({ ...attemptFields, request: RequestOut, requestHeaders: stringMap })),
    'The latest ones, oldest first. Ask for one endpoint_id to see more of them.',
  ),
});

type EndpointTrace = z.output<typeof EndpointTrace>;

async function traceOf(
  store: Store,
  message: Message,
  { endpointId, endpoint, delivery, match }: Recipient,
  mostAttempts: number,
): Promise<EndpointTrace> {
  const attempts = delivery ? await latestAttempts(store, delivery, mostAttempts) : [];
  const { order, state } = delivery ?? {};
  const line = order && state !== 'success' && { appId: message.appId, endpointId, key: order.key };
  const { head } = line ? await readFront(store, line, endpoint) : {};
  const isInLog = endpoint && delivery?.version === 0 && goesInOrder(endpoint.policy.ordering, message);
  const reader = isInLog ? await getReader(store, endpoint) : undefined;
  const isLinedUp = reader && (message.sequence ?? 0) < reader.next;
  const unreadable = isLinedUp ? undefined : reader?.unreadable;
  const stop = stopOf(message, await cachedPauses(store));
  const situation = { health: endpoint?.health, head, unreadable, isLinedUp, stop, now: Date.now() };
  const standing = delivery
    ? {
        state: delivery.version === 0 ? ('pending' as const) : delivery.state,
        reason: delivery.reason ?? null,
        explanation: explain(delivery, situation),
        sequence: (isInLog ? message.sequence : order?.sequence) || null,
      }
    : withoutDelivery(message, { endpoint, match }, stop);
  return {
    endpointId,
    endpointUid: endpoint?.uid ?? null,
    url: endpoint ? shownUrl(endpoint) : null,
    ...standing,
    behind: [state === 'blocked' ? head?.entry : unreadable].find((one) => one?.msgId !== message.id)?.msgId ?? null,
    holdsKey: head?.status === 'held' && head.entry.msgId === message.id,
    windowEndsAt: iso(delivery?.windowEndsAt),
    nextAttempt: delivery && !stop ? nextAttemptOf(delivery) : null,
    dueBy: iso(delivery && dueBy(delivery, situation)),
    replays: delivery?.generation ?? 0,
    attemptCount: delivery?.attempts ?? 0,
    attempts: attempts.map((attempt) => ({
      ...attemptOut(message.id, { endpointId, attempt }),
      request: requestOut(attempt),
      requestHeaders: maskedHeaders(message, attempt),
    })),
  };
}

type TraceCall = Call & { readonly message: Message };

async function traceOne(call: TraceCall, idOrUid: string): Promise<EndpointTrace> {
  const recipient = await findRecipient(call, idOrUid);
  if (!recipient) throw notFound('endpoint');
  return traceOf(call.store, call.message, recipient, MAX_ATTEMPTS);
}

/** A batch at a time, because the endpoints of the largest application would not fit in memory together. */
async function traceAll(call: TraceCall): Promise<EndpointTrace[]> {
  const { store, message, budget } = call;
  await budget.draw();
  const deliveries = await deliveriesOf(store, message);
  const share = Math.ceil(MAX_ATTEMPTS / Math.max(1, deliveries.filter(({ attempts }) => attempts > 1).length));
  const recipients = recipientListing(
    call,
    listingOf(deliveries, ({ endpointId }) => endpointId),
  );
  const listing = completed(recipients, (recipient) => traceOf(store, message, recipient, share));
  const traces: EndpointTrace[] = [];
  for (let after: string | undefined; ; await budget.draw()) {
    const { entries, next } = await listing({ descending: false, after, limit: LIMITS.endpointsPerApplication });
    traces.push(...entries.map(({ item }) => item));
    if (next === undefined) return traces;
    after = next;
  }
}

export const TRACE_OPERATION = operation({
  id: 'message.trace',
  summary: 'Get the whole life of a message, endpoint by endpoint',
  method: 'GET',
  path: '/app/{app_id}/msg/{msg_id}/trace',
  access: 'read',
  query: { ...contentQuery, endpoint_id: z.optional(name) },
  response: z.object({
    appId: z.string(),
    message: MessageOut,
    payloadErased: z.boolean(),
    withdrawnAt: z.nullable(timeOut),
    retainedUntil: timeOut,
    endpoints: z.array(EndpointTrace),
  }),
  async run(call) {
    const { services, store, message, query } = call;
    const endpoints = query.endpoint_id ? [await traceOne(call, query.endpoint_id)] : await traceAll(call);
    return {
      appId: message.appId,
      message: await messageOut(services.payloads, message, query.with_content),
      payloadErased: message.payload.kind === 'erased',
      withdrawnAt: iso(message.withdrawnAt),
      retainedUntil: iso(retainedUntil(message, store.settings)),
      endpoints,
    };
  },
});

export const LOCATE_OPERATION = operation({
  id: 'message.locate',
  summary: 'Find the application that a message id belongs to',
  method: 'GET',
  path: '/msg/{message_id}',
  access: 'read',
  response: z.object({ id: z.string(), appId: z.string() }),
  async run({ store, principal, params: { message_id = '' } }) {
    const message = isMessageId(message_id) && (await getMessage(store, message_id));
    if (!message || !reaches(principal, message.appId) || !isRetained(message, store.settings, Date.now())) {
      throw notFound('message, or it is past its retention');
    }
    return { id: message.id, appId: message.appId };
  },
});
