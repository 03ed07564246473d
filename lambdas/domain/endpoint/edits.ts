import { changedNames } from '../audit/diff';
import { holdsKeys, isOrdered } from '../ordering/settings';
import { MINUTE } from '../time';
import { type Endpoint, subscribedSince, withHealth } from './endpoint';
import { type Health, inMode, withLines } from './health/health';
import { enable } from './health/mode';
import { startReview } from './health/stuck';
import { wideningAfter } from './widening';

/** The recovery starts a review when it ends. This one stands in for it, should the request crash first. */
const RECOVERY_MS = 2 * MINUTE;

/** Adds what follows from an owner's change: a new subscription is noted, and held keys that may now go are reviewed. */
export function afterEdit(before: Endpoint, edited: Endpoint, now: number): Endpoint {
  const isSame = changedNames({ ...before.subscription }, { ...edited.subscription }).length === 0;
  const subscribedAt = isSame ? subscribedSince(before) : now;
  const after = { ...edited, subscribedAt, widened: wideningAfter(before, edited.subscription, now) };
  const { ordering } = after.policy;
  if (ordering?.from === undefined) return after;
  if (inMode(before.health, 'disabled') && !inMode(after.health, 'disabled')) {
    // What the disabling ended starts again, so it no longer waits for a recovery.
    const { recoverSince, endingsIndexed } = after.health;
    const health: Health = {
      ...after.health,
      recoverSince: holdsKeys(ordering) && endingsIndexed ? undefined : recoverSince,
    };
    return withHealth(after, startReview(withLines(health, { awaitsRecovery: undefined }), now));
  }
  const freesKeys = holdsKeys(before.policy.ordering) && !holdsKeys(ordering);
  return freesKeys ? withHealth(after, startReview(after.health, now)) : after;
}

export function enableForRecovery(endpoint: Endpoint, now: number): Endpoint {
  const health = enable(endpoint.health, now);
  if (health === endpoint.health || !holdsKeys(endpoint.policy.ordering)) return withHealth(endpoint, health);
  return withHealth(endpoint, startReview(withLines(health, { awaitsRecovery: true }), now, now + RECOVERY_MS));
}

/** Makes new messages wait for the replay, unless held keys keep the order anyway. */
export function beforeLineUp(endpoint: Endpoint, isRecovery: boolean, now: number): Endpoint {
  const { ordering } = endpoint.policy;
  if (!isOrdered(ordering) || (isRecovery && holdsKeys(ordering))) return endpoint;
  return withHealth(endpoint, withLines(endpoint.health, { liningUpSince: now }));
}

/** If its trial has stopped a recovery, what the disabling ended stays held, and the review reports that. */
export function afterLineUp(health: Health, outcome: 'done' | 'stopped', now: number): Health {
  const { liningUpSince, awaitsRecovery } = health.lines;
  if (!awaitsRecovery) return liningUpSince ? withLines(health, { liningUpSince: undefined }) : health;
  return startReview(
    withLines(health, { liningUpSince: undefined, awaitsRecovery: outcome === 'stopped' || undefined }),
    now,
  );
}
