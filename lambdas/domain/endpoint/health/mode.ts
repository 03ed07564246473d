import { type Endpoint, withTarget } from '../endpoint';
import { RAMP_START_RATE, restartBacklog, tickNow, waking } from './backlog';
import { ACTIVE, type DisableReason, type Health, isClosedByOwner, NEW_HEALTH, withLines } from './health';

/** Forgets past failures, and sends the deliveries that they parked or delayed: for enabling and for a new URL. */
export function startAfresh(health: Health, now: number): Health {
  const { epoch, mode, failures, backlog, lines, recoverSince, endingsIndexed, recoveredAt, giveUps } = health;
  const restarted = restartBacklog(backlog, now, RAMP_START_RATE);
  return {
    ...{ recoverSince, endingsIndexed, recoveredAt, giveUps },
    epoch: epoch + 1,
    freshSince: now,
    mode: mode.kind === 'circuit-open' ? ACTIVE : mode,
    pace: {},
    lines: { ...lines, ownProblemsUntil: undefined },
    backlog: failures || lines.ownProblemsUntil ? waking(restarted, now, true) : backlog && restarted,
  };
}

export function isBackingOff({ mode, failures, lines }: Health): boolean {
  return (mode.kind === 'active' || mode.kind === 'circuit-open') && Boolean(failures ?? lines.ownProblemsUntil);
}

/**
 * Cuts every backoff short, after a change that may have repaired the endpoint. Its failures still count, or a secret
 * that is rotated on a schedule would keep a dead endpoint from being disabled.
 */
export function retryNow(health: Health, now: number): Health {
  if (!isBackingOff(health)) return health;
  return { ...health, backlog: { ...waking(tickNow(health.backlog, now), now, true), probeAt: now } };
}

/** For maintenance: every delivery is parked, and the failures so far count toward no disabling. */
export function pause(health: Health, now: number): Health {
  if (health.mode.kind === 'disabled' || health.mode.kind === 'paused') return health;
  return { ...startAfresh(health, now), mode: { kind: 'paused', since: now }, backlog: undefined };
}

export function resume(health: Health, now: number): Health {
  if (health.mode.kind !== 'paused') return health;
  const backlog = waking(restartBacklog(undefined, now, RAMP_START_RATE), now, true);
  return { ...health, mode: ACTIVE, freshSince: now, backlog };
}

export function enable(health: Health, now: number): Health {
  if (health.mode.kind !== 'disabled') return health;
  // A review finds out which keys are still held.
  return withLines({ ...startAfresh(health, now), mode: ACTIVE }, { stuck: undefined });
}

/** The backlog's timer then ends every unfinished delivery. */
export function disable(health: Health, reason: DisableReason, now: number): Health {
  if (health.mode.kind === 'disabled' && reason !== 'deleted') return health;
  const { failures } = health;
  const disabled: Health = {
    ...startAfresh(health, now),
    mode: { kind: 'disabled', since: now, reason },
    failures: failures && { ...failures, outage: undefined, refusals: undefined },
    recoverSince: Math.min(health.recoverSince ?? now, failures?.oldestPublishedAt ?? now),
    backlog: { ...restartBacklog(health.backlog, now), wake: undefined, reopen: undefined },
  };
  return isClosedByOwner(disabled) ? withLines(disabled, { stuck: undefined }) : disabled;
}

type Remains = Pick<Endpoint, 'id' | 'appId' | 'createdAt' | 'policy' | 'health'> & Partial<Pick<Endpoint, 'target'>>;

/** What stays of a deleted endpoint until its deliveries have ended: ids and a timer. */
export function tombstone({ id, appId, createdAt, target, policy, health }: Remains, now: number): Endpoint {
  const left = {
    id,
    appId,
    description: '',
    metadata: {},
    subscription: {},
    // That it was ordered tells its timer to remove its lines.
    policy: { signatureScheme: policy.signatureScheme, ordering: policy.ordering && {} },
    encryptedSecrets: '',
    health: disable({ ...NEW_HEALTH, epoch: health.epoch, backlog: health.backlog }, 'deleted', now),
    createdAt,
    updatedAt: now,
  };
  // That it was polled tells its timer to remove its key and consumers.
  return withTarget(left, target?.kind === 'pollingEndpoint' ? target : { kind: 'http', url: '' });
}
