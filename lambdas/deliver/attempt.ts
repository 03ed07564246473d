import type { Attempt, SentRequest } from '../domain/delivery/attempt';
import { attemptNonce, describedHeaders, verdictOf } from '../domain/delivery/attempt';
import { judgeFailure } from '../domain/delivery/failure';
import { retryAfterMs } from '../domain/delivery/retry';
import { type Delivery, isUnfinished } from '../domain/delivery/state';
import { withHealth } from '../domain/endpoint/endpoint';
import type { Health } from '../domain/endpoint/health/health';
import type { Result } from '../domain/endpoint/health/inputs';
import { policyOf } from '../domain/endpoint/policy';
import type { EndpointSecrets } from '../domain/endpoint/secrets';
import { addressOf } from '../domain/endpoint/target';
import type { Message } from '../domain/message';
import { iso, SECOND } from '../domain/time';
import type { Changes } from '../domain/transformation/changes';
import { log } from '../runtime/log';
import { recordAttempt } from '../store/attempt-results';
import { applyEvent, moveFor } from '../store/deliveries';
import { withChanges } from './transformation/outbound';
import type { Due, Worker } from './worker';

interface Ready extends Due {
  readonly secrets: EndpointSecrets;
  readonly body: Buffer;
  readonly changes?: Changes;
}

/** An attempt's result, and what it was made with. */
export interface Outcome {
  readonly due: Due;
  readonly result: Result;
  readonly asksToDisable: boolean;
}

function requestWith({ method = 'POST', payload, shownPath: path }: Partial<Changes> = {}): SentRequest {
  return { method, isBodyChanged: payload !== undefined, isPathChanged: path !== undefined, path };
}

/** Makes one attempt. There is none if an at-most-once delivery has been claimed by another worker. */
export async function attemptDelivery(
  { store, transports, random }: Worker,
  ready: Ready,
): Promise<Outcome | undefined> {
  const { endpoint, message, secrets, body, changes } = ready;
  const policy = policyOf(endpoint, store.settings);
  const atMostOnce = policy.retryOn === 'never';
  const delivery = atMostOnce ? await applyEvent(store, ready.delivery, { type: 'claimed' }, endpoint) : ready.delivery;
  if (!delivery) return undefined;

  const number = delivery.attempts + 1;
  const at = Date.now();
  const timeoutMs = policy.requestTimeoutSeconds * SECOND;
  const outbound = {
    endpoint,
    secrets,
    message,
    body,
    number,
    order: delivery.order,
    generation: delivery.generation,
    at,
    timeoutMs,
    atMostOnce,
    svixHeaders: policy.svixHeaders,
  };
  const sent = await transports[endpoint.target.kind].send(changes ? withChanges(outbound, changes) : outbound);
  const { retryAfter, connected, isUnsent, directives = [], ...response } = sent;
  const { signatureScheme, signature, alsoSignStandard } = endpoint.policy;
  const now = Date.now();
  const attempt: Attempt = {
    number,
    at,
    nonce: attemptNonce(number, random),
    url: addressOf(endpoint.target),
    request: isUnsent ? 'none' : requestWith(changes),
    latencyMs: now - at,
    sequence: delivery.order?.sequence || undefined,
    manual: delivery.generation > 0,
    signatureScheme,
    customHeaders: signature && describedHeaders(signature, message, response.signedAt ?? at),
    alsoSignedStandard: alsoSignStandard,
    ...response,
  };

  const verdict = verdictOf(attempt, policy.retryOn, directives);
  const outcome = { due: ready, asksToDisable: directives.includes('disable') };
  const attempted = { delivery, eventType: message.eventType, epoch: endpoint.health.epoch, attempt };
  if (verdict === 'delivered') return { ...outcome, result: { ...attempted, verdict } };
  const failure = { attempt, verdict, connected, retryAfterMs: retryAfterMs(retryAfter, now, policy) };
  return { ...outcome, result: { ...attempted, ...judgeFailure(failure, delivery, endpoint, policy) } };
}

/** Logs the attempt and writes the delivery. `dispatch/deliveries.ts` sends the retry's job, or the dead letter. */
export async function recordOutcome(
  { store }: Worker,
  { due: { endpoint, message }, result }: Outcome,
  health: Health = endpoint.health,
): Promise<void> {
  const { delivery } = result;
  let isLogged = false;
  await recordAttempt(store, delivery, result.attempt, (current, attempt) => {
    const event =
      result.verdict === 'delivered'
        ? ({ type: 'succeeded', attempt } as const)
        : ({ type: 'attempt-failed', failure: { ...result, attempt } } as const);
    // A failure moves the delivery only if nothing else has.
    const isStale = event.type === 'attempt-failed' && current.version !== delivery.version;
    const move = isStale ? undefined : moveFor(store, current, event, withHealth(endpoint, health));
    if (!isLogged) logAttempt(message, attempt, move?.after ?? current);
    isLogged = true;
    return move;
  });
}

function logAttempt(message: Message, attempt: Attempt, delivery: Delivery): void {
  const failed = delivery.state === 'success' ? undefined : delivery;
  log('attempt', {
    msg_id: message.id,
    event_id: message.eventId ?? null,
    app_id: delivery.appId,
    endpoint_id: delivery.endpointId,
    attempt: attempt.number,
    status_code: attempt.statusCode || null,
    latency_ms: attempt.latencyMs,
    since_publish_ms: attempt.at + attempt.latencyMs - message.publishedAt,
    outcome: failed ? (isUnfinished(failed) ? 'retry' : 'failed') : 'delivered',
    // A parked delivery has no time of its own: it goes when its endpoint recovers.
    next_retry_at: iso(failed?.state === 'waiting' ? failed.wakeAt : undefined),
    error: attempt.errorCode,
    reason: failed?.reason,
  });
}
