import { type Attempt, attemptNonce, SCRIPT_ERROR } from '../../domain/delivery/attempt';
import { isUrgent } from '../../domain/delivery/state';
import { addressOf } from '../../domain/endpoint/target';
import { SECOND } from '../../domain/time';
import { recordAttempt } from '../../store/attempt-results';
import { moveFor } from '../../store/deliveries';
import { type Due, settle, type Worker } from '../worker';

/** What becomes of a delivery that its script keeps from a request. None of it reaches the endpoint's circuit breaker. */

/** Spread out, so that slow scripts do not meet in one batch again. */
const POSTPONED_MS = { least: SECOND, most: 5 * SECOND };

/** Uses no attempt. It goes through the table, because Lambda cuts a chain of jobs that queue each other. */
export function postpone(worker: Worker, due: Due): Promise<undefined> {
  const { least, most } = POSTPONED_MS;
  const until = Date.now() + Math.floor(least + worker.random() * (most - least));
  return settle(worker, due, { type: 'postponed', until, isUrgent: isUrgent(due.delivery, due.message) });
}

/** The error is kept as an attempt with no response, which is where history, dead letters and Svix's clients look. */
export async function fail({ store, random }: Worker, { delivery, endpoint }: Due, error: string): Promise<undefined> {
  const number = delivery.attempts + 1;
  const made: Attempt = {
    number,
    at: Date.now(),
    nonce: attemptNonce(number, random),
    url: addressOf(endpoint.target),
    request: 'none',
    latencyMs: 0,
    statusCode: 0,
    errorCode: SCRIPT_ERROR,
    response: error,
    responseTruncated: false,
    manual: delivery.generation > 0,
    signatureScheme: endpoint.policy.signatureScheme,
    secretHeaders: [],
  };
  await recordAttempt(store, delivery, made, (current, attempt) =>
    current.version === delivery.version
      ? moveFor(store, current, { type: 'script-failed', attempt }, endpoint)
      : undefined,
  );
}
