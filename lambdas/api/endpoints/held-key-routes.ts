import * as z from 'zod/mini';
import { END_REASONS } from '../../domain/delivery/state';
import type { Endpoint } from '../../domain/endpoint/endpoint';
import { payloadWork } from '../../domain/filter/work';
import { isMessageId } from '../../domain/ids';
import { LIMITS } from '../../domain/limits';
import { isRetained } from '../../domain/message';
import { keyTextOf, orderKeyOf } from '../../domain/ordering/settings';
import { iso } from '../../domain/time';
import { type Obstacle, obstacleListing, skip } from '../../ordering/held-keys';
import { completed } from '../../store/core/listings';
import { getMessage } from '../../store/messages';
import { conflict } from '../http/errors';
import { described, timeOut } from '../http/fields';
import { type Call, operation } from '../http/operation';
import { pageOf, pageQuery, paginate } from '../http/paging';
import { BATCH_SIZES } from '../http/read-budget';
import { AttemptSummaryOut, attemptSummaryOut } from './activity';

export const HeldKeyOut = z.object({
  key: described(z.nullable(z.string()), 'From the payload, cut to 256 characters. Null if that has none, or is gone.'),
  msgId: described(z.string(), 'The message that holds the key. Resend it, or skip it.'),
  eventType: z.nullable(z.string()),
  timestamp: timeOut,
  sequence: z.int(),
  reason: described(z.string(), 'Why it was not delivered, as a dead letter names it.'),
  explanation: z.string(),
  lastAttempt: described(z.nullable(AttemptSummaryOut), 'Null if it has had none.'),
  canResend: described(z.boolean(), 'False if the payload is erased, unreadable or past its retention.'),
});

async function heldKeyOut(
  { services: { store, payloads }, budget }: Call,
  { id, policy }: Endpoint,
  { reason, lastAttempt, ...entry }: Obstacle,
): Promise<z.output<typeof HeldKeyOut>> {
  const stored = await getMessage(store, entry.msgId);
  const message = stored?.publishedAt === entry.publishedAt && isRetained(stored, store.settings, Date.now()) && stored;
  const orderBy = policy.ordering?.orderBy;
  const isReadable = message && reason !== 'unreadable';
  const hasKey = isReadable && orderBy !== undefined;
  if (hasKey && message.payload.kind === 'object') await budget.spend(payloadWork(0, true));
  // It may have been given up for just that.
  const payload = hasKey && (await payloads.load(message).catch(() => undefined));
  if (payload) await budget.spend(payloadWork(payload.length, false));
  const key = payload ? keyTextOf(payload, orderBy) : undefined;
  return {
    // The hashes differ if `orderBy` has changed since.
    key: key !== undefined && orderKeyOf(id, key) === entry.key ? key.slice(0, LIMITS.nameLength) : null,
    msgId: entry.msgId,
    eventType: message ? message.eventType : null,
    timestamp: iso(entry.publishedAt),
    sequence: entry.sequence,
    reason,
    explanation: END_REASONS[reason],
    lastAttempt: lastAttempt ? attemptSummaryOut({ ...lastAttempt, msgId: entry.msgId }) : null,
    canResend: isReadable && message.payload.kind !== 'erased',
  };
}

export const HELD_KEY_OPERATIONS = [
  operation({
    id: 'endpoint.list-held-keys',
    summary: 'List the keys of an ordered endpoint that wait for a message which was given up',
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/held',
    access: 'read',
    takes: 'any',
    query: pageQuery,
    response: pageOf(HeldKeyOut),
    run(call) {
      const { store, endpoint, budget, query } = call;
      const held = completed(obstacleListing(store, endpoint), (one) => heldKeyOut(call, endpoint, one));
      const listing = budget.bounded(held, BATCH_SIZES.heldKeys);
      return paginate(`held ${endpoint.id}`, listing, { ...query, order: 'ascending' }, (out) => out);
    },
  }),

  // The path names the message and not the key, so that a second click cannot skip the next message too.
  operation({
    id: 'endpoint.skip',
    summary: 'Skip the message that holds a key, so that the later ones go',
    method: 'POST',
    path: '/app/{app_id}/endpoint/{endpoint_id}/held/{message_id}/skip',
    access: 'send',
    takes: 'push',
    async run({ store, endpoint, params: { message_id = '' } }) {
      if (isMessageId(message_id) && (await skip(store, endpoint, message_id))) return;
      throw conflict('The message holds no key. It may have been resent or skipped already', 'not_held');
    },
  }),
];
