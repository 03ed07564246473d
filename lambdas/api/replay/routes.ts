import * as z from 'zod/mini';
import { isFirstAttemptPending, isReplayPending, replayObstacle } from '../../domain/delivery/replay';
import type { Delivery } from '../../domain/delivery/state';
import { deliveryRef, END_REASONS, unwritten } from '../../domain/delivery/state';
import { enableForRecovery } from '../../domain/endpoint/edits';
import { type Endpoint, isDeleted, isPolled, refOf } from '../../domain/endpoint/endpoint';
import { unrecoveredSince } from '../../domain/endpoint/health/endings';
import { Matcher } from '../../domain/endpoint/matcher';
import { policyOf } from '../../domain/endpoint/policy';
import { examplesOf } from '../../domain/event-type';
import { testMessageId } from '../../domain/ids';
import { stringifyWritten } from '../../domain/json/written';
import { LIMITS } from '../../domain/limits';
import type { Message } from '../../domain/message';
import { entryOf } from '../../domain/ordering/next-in-line';
import { goesInOrder, isUnread } from '../../domain/ordering/settings';
import { readOrder } from '../../ordering/keys';
import { optionsOf } from '../../ordering/matching';
import { AGAIN, retrying } from '../../runtime/retry';
import { countUnrecovered } from '../../store/backlog';
import type { Store } from '../../store/core/store';
import { applyEvent, getDelivery } from '../../store/deliveries';
import { changeEndpoint } from '../../store/endpoints';
import { hasEntry } from '../../store/line-entries';
import { getReader } from '../../store/log/readers';
import { publishMessage } from '../../store/messages';
import { recordIfLate } from '../../store/usage/late';
import { refuseIfDisabled } from '../endpoints/health-routes';
import { visibleEventType } from '../event-types/routes';
import { ApiError, conflict, invalid, notFound } from '../http/errors';
import { atMostBytes, described, eventTypePattern, listOf, name, tag, time } from '../http/fields';
import { type Call, type Named, operation } from '../http/operation';
import type { Services } from '../http/services';
import { statusCodeClass } from '../messages/filters';
import { publish } from '../messages/publish-routes';
import { inferrer } from '../messages/recipients';
import { MessageOut, messageOut } from '../messages/views';
import { RangeIn, readRange, TaskOut } from '../tasks/routes';
import { startReplay } from './start';

const sinceUnrecovered = z.nullish(
  described(time, 'The earliest publish time. By default, that of the oldest message that is not yet recovered.'),
);

/** By Svix's number for a status. */
const ENDED_STATES = { 0: 'success', 2: 'failed', 4: 'canceled' } as const;

const BulkReplayIn = z.extend(RangeIn, {
  eventTypes: z.nullish(
    listOf(eventTypePattern, LIMITS.eventTypesPerEndpoint).check(z.minLength(1), atMostBytes(LIMITS.eventTypesBytes)),
  ),
  channel: z.nullish(name),
  tag: z.nullish(tag),
  status: z.nullish(
    z.literal([0, 2, 4], 'must be 0 (success), 2 (fail) or 4 (canceled): a pending delivery is still being sent'),
  ),
  statusCodeClass: z.nullish(described(statusCodeClass, 'Of the last attempt.')),
});

async function defaultSince(store: Store, endpoint: Endpoint): Promise<number> {
  const { oldestPublishedAt } = await countUnrecovered(store, endpoint.id, { limit: 100 });
  return unrecoveredSince(endpoint.health, oldestPublishedAt, store.settings, Date.now());
}

async function examplePayload(call: Call, eventType: string, index: number): Promise<unknown> {
  const entry = await visibleEventType(call, eventType);
  const examples = entry ? examplesOf(entry) : [];
  if (index < examples.length) return examples[index];
  if (index === 0) return eventType === 'svix.ping' ? { success: true } : { type: eventType, test: true };
  throw invalid(['body', 'exampleIndex'], `is past the event type's ${examples.length} examples, counted from 0`);
}

/** Refuses to take a message past the earlier ones of its key. True if its first attempt is on its way already. */
async function isInLine(
  { store, payloads }: Services,
  endpoint: Endpoint,
  message: Message,
  delivery: Delivery,
): Promise<boolean> {
  if (delivery.state === 'blocked') {
    throw conflict('The message waits for an earlier one of its key, and goes when that is delivered', 'blocked');
  }
  const { ordering } = endpoint.policy;
  if (delivery.version > 0 || !goesInOrder(ordering, message)) return false;
  if (!isUnread(ordering, message, (await getReader(store, endpoint))?.next)) {
    return hasEntry(store, entryOf(delivery, await readOrder(payloads, endpoint, message)));
  }
  // A reader is not woken for what it does not subscribe to.
  if (!(await new Matcher(payloads, message).isFor(endpoint, optionsOf(message)))) return false;
  throw conflict('The message is on its way into the order of its key. Try again in a moment', 'blocked');
}

/** Whether an attempt is about to be made or is under way, so that a resend would only send the message twice. */
async function isOnItsWay(call: Call & Pick<Named, 'endpoint' | 'message'>, delivery: Delivery): Promise<boolean> {
  const { services, store, endpoint, message } = call;
  if (isReplayPending(delivery) || (await isInLine(services, endpoint, message, delivery))) return true;
  if (!isFirstAttemptPending(delivery, policyOf(endpoint, store.settings), Date.now())) return false;
  // A message that was not for the endpoint has no row either.
  return delivery.version > 0 || (await inferrer(call)({ endpointId: endpoint.id, endpoint })).delivery !== undefined;
}

export const REPLAY_OPERATIONS = [
  operation({
    id: 'delivery.resend',
    summary: 'Send a message to an endpoint again, at once and with a new retry window',
    method: 'POST',
    path: '/app/{app_id}/msg/{msg_id}/endpoint/{endpoint_id}/resend',
    access: 'send',
    takes: 'push',
    response: z.object({
      alreadyPending: z.optional(
        described(z.literal(true), 'Set if nothing was added, because an attempt is queued or under way.'),
      ),
    }),
    statuses: [202],
    async run(call) {
      const { store, message, endpoint } = call;
      refuseIfDisabled(endpoint);
      // The pipeline has already refused a deleted endpoint and a message past its retention.
      const obstacle = replayObstacle({ endpoint, message }, store.settings, Date.now());
      if (obstacle === 'payload_erased') throw conflict('The payload has been erased', obstacle);
      if (obstacle === 'withdrawn') throw conflict(END_REASONS.withdrawn, obstacle);
      let generation: number | undefined;
      return retrying(`The delivery of ${message.id} to ${endpoint.id}`, async () => {
        const delivery =
          (await getDelivery(store, deliveryRef(message, endpoint.id))) ?? unwritten(message, endpoint.id);
        generation ??= delivery.generation;
        // A replay that began after this request does what it asks for. It may be our own write, whose response was lost.
        if (delivery.generation > generation) return {};
        if (await isOnItsWay(call, delivery)) return { alreadyPending: true as const };
        if (delivery.version === 0) await recordIfLate(store, [delivery]);
        // `dispatch/deliveries.ts` sends its job.
        return (await applyEvent(store, delivery, { type: 'resent' }, endpoint)) ? {} : AGAIN;
      });
    },
  }),

  operation({
    id: 'endpoint.recover',
    summary: "Replay an endpoint's failed and canceled deliveries",
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/recover',
    access: 'send',
    takes: 'push',
    body: z.extend(RangeIn, { since: sinceUnrecovered }),
    response: TaskOut,
    statuses: [202],
    async run(call) {
      const { store, endpoint, body } = call;
      refuseIfDisabled(endpoint);
      const since = body.since ?? Math.min(await defaultSince(store, endpoint), body.until ?? Date.now());
      const range = readRange({ ...body, since });
      return startReplay(call, endpoint, { type: 'endpoint.recover', ...refOf(endpoint), ...range });
    },
  }),

  operation({
    id: 'endpoint.replay-missing',
    summary: 'Send an endpoint the matching messages that it never got',
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/replay-missing',
    access: 'send',
    takes: 'push',
    body: RangeIn,
    response: TaskOut,
    statuses: [202],
    async run(call) {
      const { endpoint, body } = call;
      refuseIfDisabled(endpoint);
      return startReplay(call, endpoint, { type: 'endpoint.replay', ...refOf(endpoint), ...readRange(body) });
    },
  }),

  operation({
    id: 'endpoint.bulk-replay',
    summary: "Replay an endpoint's deliveries that have ended, successful ones too",
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/bulk-replay',
    // A tenant could otherwise have its whole history sent again and again.
    access: 'admin',
    takes: 'push',
    body: BulkReplayIn,
    response: TaskOut,
    statuses: [202],
    async run(call) {
      const { endpoint, body } = call;
      refuseIfDisabled(endpoint);
      const filter = {
        eventTypes: body.eventTypes ?? undefined,
        channel: body.channel ?? undefined,
        tag: body.tag ?? undefined,
        state: body.status == null ? undefined : ENDED_STATES[body.status],
        statusCodeClass: body.statusCodeClass ?? undefined,
      };
      return startReplay(call, endpoint, {
        type: 'endpoint.bulk-replay',
        ...refOf(endpoint),
        ...readRange(body),
        filter,
      });
    },
  }),

  operation({
    id: 'endpoint.enable-and-recover',
    summary: 'Enable an endpoint and replay its failed and canceled deliveries',
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/enable-and-recover',
    access: 'manage',
    takes: 'push',
    body: z.strictObject({ since: sinceUnrecovered }),
    response: TaskOut,
    statuses: [202],
    async run(call) {
      const { store, endpoint, body } = call;
      // Refuses a bad time before anything is changed.
      if (body.since != null) readRange({ since: body.since });
      const ref = refOf(endpoint);
      const enabled = await changeEndpoint(store, ref, (current) =>
        isDeleted(current) ? current : enableForRecovery(current, Date.now()),
      );
      if (!enabled || isDeleted(enabled)) throw notFound('endpoint');
      // Until the enabling, deliveries were still being ended, and could move both ends of the range.
      const range = { since: body.since ?? (await defaultSince(store, enabled)), until: Date.now() };
      return startReplay(call, enabled, { type: 'endpoint.recover', ...ref, ...range }, { isEnabling: true });
    },
  }),

  operation({
    id: 'endpoint.send-example',
    summary: "Send this endpoint alone a test message: the event type's example, or a small stand-in",
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/send-example',
    access: 'send',
    takes: 'any',
    body: z.strictObject({ eventType: name, exampleIndex: z.nullish(z.int().check(z.minimum(0))) }),
    response: MessageOut,
    async run(call) {
      const { services, store, application, endpoint, body } = call;
      refuseIfDisabled(endpoint);
      const input = {
        id: testMessageId(endpoint.appId, call.idFor('ep')),
        appId: endpoint.appId,
        onlyEndpointId: endpoint.id,
        eventType: body.eventType,
        payload: Buffer.from(stringifyWritten(await examplePayload(call, body.eventType, body.exampleIndex ?? 0))),
      };
      // A poller reads only the log. Any other endpoint's test message stays out of it, and so waits for no order.
      const [result] = isPolled(endpoint)
        ? await publish(call, application, [input])
        : [await publishMessage(store, services.payloads, input)];
      if (!result || result instanceof ApiError) throw result;
      return messageOut(services.payloads, result.message, true);
    },
  }),
];
