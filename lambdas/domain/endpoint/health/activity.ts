import { type Attempt, succeeded } from '../../delivery/attempt';
import type { Delivery } from '../../delivery/state';
import type { Endpoint } from '../endpoint';
import type { Health } from './health';

/** Health records no plain success and no script's error, and it forgets. An endpoint's history says the rest. */

export interface MessageAttempt extends Attempt {
  readonly msgId: string;
}

export interface Activity {
  readonly hasDeliveries: boolean;
  /** Of its latest deliveries that succeeded or failed, the newest failed. That takes no attempt. */
  readonly isLastGivenUp: boolean;
  readonly lastAttempt?: MessageAttempt;
  /** The newest few among its latest deliveries. */
  readonly failed: readonly Delivery[];
}

/** No attempt is known since it was enabled, resumed or given a new URL. */
export function isUntried({ mode, freshSince = 0, failures, acceptedAt }: Health, { lastAttempt }: Activity): boolean {
  return mode.kind === 'active' && !failures && !acceptedAt && (lastAttempt?.at ?? 0) < freshSince;
}

/** Whether its latest attempt shows that it works as it is now. Nothing if it has no deliveries. */
export function hasRecentSuccess(health: Health, activity: Activity): boolean | undefined {
  const { hasDeliveries, isLastGivenUp, lastAttempt } = activity;
  if (!hasDeliveries) return undefined;
  if (!lastAttempt || isLastGivenUp || isUntried(health, activity)) return false;
  // The success that ended a failure streak is in the health before it is in the index.
  return succeeded(lastAttempt) || (health.acceptedAt ?? 0) > lastAttempt.at;
}

/** A script may fail for only some messages, so a later success clears its failure only after an edit. */
export function scriptFailureOf(endpoint: Endpoint, { failed, lastAttempt }: Activity): MessageAttempt | undefined {
  const [latest] = failed
    .flatMap(({ reason, msgId, lastAttempt: made }) => (reason === 'script_failed' && made ? [{ ...made, msgId }] : []))
    .sort((a, b) => b.at - a.at);
  if (!latest || !endpoint.isTransformed) return undefined;
  const isRepaired = latest.at < endpoint.updatedAt && (lastAttempt?.at ?? 0) >= endpoint.updatedAt;
  return isRepaired ? undefined : latest;
}
