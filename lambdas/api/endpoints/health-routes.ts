import * as z from 'zod/mini';
import type { Application } from '../../domain/application';
import type { Endpoint } from '../../domain/endpoint/endpoint';
import { isDeleted, isPolled, refOf, withHealth } from '../../domain/endpoint/endpoint';
import type { DisableReason, Health } from '../../domain/endpoint/health/health';
import {
  DISABLING_RESPONSES,
  HEALTH_STATES,
  healthState,
  inMode,
  withLines,
} from '../../domain/endpoint/health/health';
import { pause, resume } from '../../domain/endpoint/health/mode';
import { delayedUntil, rateLimit } from '../../domain/endpoint/health/pace';
import { probedSince } from '../../domain/endpoint/health/probes';
import { graceUntil } from '../../domain/endpoint/health/refusals';
import { throttleRateOf } from '../../domain/endpoint/policy';
import { pausesFor } from '../../domain/pause';
import { iso } from '../../domain/time';
import { countHeldKeys, readerIfBehind } from '../../ordering/held-keys';
import { getApplication } from '../../store/applications';
import { countUnrecovered } from '../../store/backlog';
import { refine } from '../../store/core/listings';
import type { Store } from '../../store/core/store';
import { changeHealth, troubledListing } from '../../store/endpoints';
import { cachedPauses } from '../../store/pauses';
import { reaches } from '../auth/access';
import { conflict, notFound } from '../http/errors';
import { described, flagParameter, timeOut } from '../http/fields';
import type { Operation } from '../http/operation';
import { operation } from '../http/operation';
import { orderedPageQuery, pageOf, paginate } from '../http/paging';
import { ActivityOut, activityOut } from './activity';
import { shownUrl } from './views';

export const DISABLE_REASONS: Record<DisableReason, string> = {
  owner: 'Its owner disabled it',
  gone: 'It returned 410 Gone',
  requested: 'It returned the header webhook-delivery: disable',
  failing: 'It failed for too long without a success',
  deleted: 'It was deleted',
};

const StateOut = z.object({
  state: z.enum(HEALTH_STATES),
  failingSince: z.nullable(timeOut),
  lastError: z.nullable(z.string()),
  lastErrorAt: z.nullable(timeOut),
  nextProbeAt: z.nullable(timeOut),
  disabledReason: described(z.nullable(z.string()), 'owner, gone, requested or failing.'),
  disabledExplanation: z.nullable(z.string()),
  disabledAt: z.nullable(timeOut),
  recoverSince: described(z.nullable(timeOut), 'The publish time of the oldest message that waits for a recovery.'),
  rateLimit: described(z.nullable(z.number()), 'Requests a second now: the throttleRate, or less after a 429.'),
  pausedAt: described(z.nullable(timeOut), 'Set while its owner has paused it.'),
  pausedUntil: described(z.nullable(timeOut), 'Set while a Retry-After delays other deliveries too.'),
  refusalGraceUntil: described(z.nullable(timeOut), 'Set while refused deliveries are parked and probed.'),
  stuckSince: described(
    z.nullable(timeOut),
    'Set while an ordered endpoint has a held key, or a message unread for five minutes.',
  ),
  unreadMessageId: described(z.nullable(z.string()), 'A message whose payload cannot be read. Every key waits for it.'),
});

export const HealthOut = z.extend(StateOut, {
  awaitingRecovery: described(
    z.int(),
    'Failed and canceled deliveries that recover would replay, counted up to 10,000.',
  ),
  heldKeys: described(z.int(), 'Keys of an ordered endpoint that wait for a message which was given up, up to 1,000.'),
  senderPause: described(
    z.nullable(z.object({ since: timeOut, isOfAllTypes: z.boolean() })),
    'Set while the sender has paused messages that the endpoint subscribes to.',
  ),
});

export function refuseIfDisabled(endpoint: Endpoint): void {
  const disabled = inMode(endpoint.health, 'disabled');
  if (!disabled) return;
  const cause = `${DISABLE_REASONS[disabled.reason]} (${iso(disabled.since)})`;
  const advice = isPolled(endpoint) ? 'Enable it first' : 'Enable it first, or use enable-and-recover';
  throw conflict(`The endpoint is disabled. ${cause}. ${advice}`, 'endpoint_disabled');
}

export function stateOut(endpoint: Endpoint, application: Application | undefined): z.output<typeof StateOut> {
  const { health } = endpoint;
  const { failures, pace, backlog, lines } = health;
  const disabled = inMode(health, 'disabled');
  // A long failure streak is written only now and then, so it may lack the 410 that ended it.
  const gone =
    disabled?.reason === 'gone' ? { lastError: DISABLING_RESPONSES.gone, lastAt: disabled.since } : undefined;
  const { lastError = null, lastAt } = gone ?? failures ?? {};
  const now = Date.now();
  return {
    state: healthState(health),
    failingSince: iso(failures?.since ?? inMode(health, 'circuit-open')?.since),
    lastError,
    lastErrorAt: iso(lastAt),
    nextProbeAt: iso(probedSince(health, now) && (backlog?.probeAt ?? backlog?.nextAt)),
    disabledReason: disabled?.reason ?? null,
    disabledExplanation: disabled ? DISABLE_REASONS[disabled.reason] : null,
    disabledAt: iso(disabled?.since),
    recoverSince: iso(health.recoverSince),
    rateLimit: rateLimit(pace, throttleRateOf(endpoint, application), now) ?? null,
    pausedAt: iso(inMode(health, 'paused')?.since),
    pausedUntil: iso(delayedUntil(pace, now)),
    refusalGraceUntil: iso(graceUntil(health, now)),
    stuckSince: iso(lines.stuck?.since),
    unreadMessageId: lines.stuck?.unreadMsgId ?? null,
  };
}

async function healthOut(
  store: Store,
  endpoint: Endpoint,
  application: Application,
): Promise<z.output<typeof HealthOut>> {
  const { count, oldestPublishedAt } = await countUnrecovered(store, endpoint.id);
  const times = [endpoint.health.recoverSince, oldestPublishedAt].filter((at) => at !== undefined);
  const recoverSince = times.length > 0 ? iso(Math.min(...times)) : null;
  const [heldKeys, reader] = await Promise.all([countHeldKeys(store, endpoint), readerIfBehind(store, endpoint)]);
  // The row learns of these only at its next review.
  const { health } = endpoint;
  const found = {
    since: Date.now(),
    remindAt: 0,
    ...health.lines.stuck,
    heldKeys,
    unreadMsgId: reader?.unreadable?.msgId,
  };
  const current = withHealth(endpoint, withLines(health, { stuck: heldKeys > 0 || reader ? found : undefined }));
  const pauses = pausesFor(await cachedPauses(store), endpoint.appId, endpoint.subscription);
  const isOfAllTypes = pauses.some(({ eventTypes }) => eventTypes?.includes('*') ?? true);
  const senderPause = pauses[0] ? { since: iso(pauses[0].createdAt), isOfAllTypes } : null;
  return { ...stateOut(current, application), recoverSince, awaitingRecovery: count, heldKeys, senderPause };
}

function switchOperation(
  name: 'pause' | 'resume',
  summary: string,
  change: (health: Health, now: number) => Health,
): Operation<`endpoint.${typeof name}`, z.output<typeof HealthOut>> {
  return operation({
    id: `endpoint.${name}`,
    summary,
    method: 'POST',
    path: `/app/{app_id}/endpoint/{endpoint_id}/${name}`,
    access: 'configure',
    takes: 'push',
    response: HealthOut,
    async run({ store, endpoint, application }) {
      const changed = await changeHealth(store, refOf(endpoint), (health) => change(health, Date.now()));
      if (!changed || isDeleted(changed)) throw notFound('endpoint');
      refuseIfDisabled(changed);
      return healthOut(store, changed, application);
    },
  });
}

export const HEALTH_OPERATIONS = [
  switchOperation('pause', 'Park every delivery of an endpoint until it is resumed, as for maintenance', pause),
  switchOperation('resume', 'End a pause, and drain the parked deliveries', resume),

  operation({
    id: 'endpoint.get-health',
    summary: 'Get what the service has learnt about an endpoint',
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/health',
    access: 'read',
    takes: 'any',
    query: { with_activity: flagParameter(false) },
    response: z.extend(HealthOut, { activity: z.optional(ActivityOut) }),
    async run({ store, endpoint, application, query }) {
      const [health, activity] = await Promise.all([
        healthOut(store, endpoint, application),
        query.with_activity ? activityOut(store, endpoint) : undefined,
      ]);
      return { ...health, activity };
    },
  }),

  operation({
    id: 'endpoint.list-troubled',
    summary:
      'List the endpoints of all applications that are failing or stuck, or that the service disabled, latest first',
    method: 'GET',
    path: '/troubled-endpoints',
    access: 'readAll',
    query: orderedPageQuery('descending'),
    response: pageOf(
      z.extend(StateOut, {
        appId: z.string(),
        appUid: z.nullable(z.string()),
        appName: z.nullable(z.string()),
        endpointId: z.string(),
        endpointUid: z.nullable(z.string()),
        url: z.string(),
      }),
    ),
    run({ store, principal, query }) {
      const visible = refine(troubledListing(store), (endpoint) => reaches(principal, endpoint.appId) && endpoint);
      return paginate('troubled', visible, query, async (endpoint) => {
        const application = await getApplication(store, endpoint.appId);
        return {
          appId: endpoint.appId,
          appUid: application?.uid ?? null,
          appName: application?.name ?? null,
          endpointId: endpoint.id,
          endpointUid: endpoint.uid ?? null,
          url: shownUrl(endpoint),
          ...stateOut(endpoint, application),
        };
      });
    },
  }),
];
