import * as z from 'zod/mini';
import { describeResponse, succeeded } from '../../domain/delivery/attempt';
import type { Endpoint } from '../../domain/endpoint/endpoint';
import type { MessageAttempt } from '../../domain/endpoint/health/activity';
import { hasRecentSuccess, isUntried, scriptFailureOf } from '../../domain/endpoint/health/activity';
import { LIMITS } from '../../domain/limits';
import { iso } from '../../domain/time';
import { countUnfinished, readActivity } from '../../store/activity';
import type { Store } from '../../store/core/store';
import { described, timeOut } from '../http/fields';

export const AttemptSummaryOut = z.object({
  msgId: z.string(),
  attemptNumber: z.int(),
  timestamp: timeOut,
  error: described(z.nullable(z.string()), "Null for a success. It is worded as a health's lastError."),
});

export function attemptSummaryOut(attempt: MessageAttempt): z.output<typeof AttemptSummaryOut> {
  const error = succeeded(attempt) ? null : describeResponse(attempt);
  return { msgId: attempt.msgId, attemptNumber: attempt.number, timestamp: iso(attempt.at), error };
}

export const ActivityOut = z.object({
  waiting: described(z.int(), 'Deliveries that are parked or have a retry scheduled, counted up to 1,000.'),
  backlog: described(z.int(), 'Those of them that are parked, or wait behind an earlier message of their key.'),
  recentSuccess: described(
    z.nullable(z.boolean()),
    'Whether its latest attempt succeeded, no later delivery failed, and it is not untried. Null with no deliveries.',
  ),
  untried: described(z.boolean(), 'It has had no attempt since it was enabled, resumed or given a new URL.'),
  lastAttempt: z.nullable(AttemptSummaryOut),
  scriptFailure: described(
    z.nullable(AttemptSummaryOut),
    'The latest failure of its script in its latest 50 deliveries, until the endpoint is edited and tried again.',
  ),
});

export async function activityOut(store: Store, endpoint: Endpoint): Promise<z.output<typeof ActivityOut>> {
  const [counts, activity] = await Promise.all([
    countUnfinished(store, endpoint.id, LIMITS.waitingCounted),
    readActivity(store, endpoint.id),
  ]);
  const scriptFailure = scriptFailureOf(endpoint, activity);
  return {
    ...counts,
    recentSuccess: hasRecentSuccess(endpoint.health, activity) ?? null,
    untried: isUntried(endpoint.health, activity),
    lastAttempt: activity.lastAttempt ? attemptSummaryOut(activity.lastAttempt) : null,
    scriptFailure: scriptFailure ? attemptSummaryOut(scriptFailure) : null,
  };
}
