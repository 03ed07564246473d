import type { MessageRef } from '../../message';
import type { Backlog } from './backlog-state';

export type DisableReason = 'owner' | 'gone' | 'requested' | 'failing' | 'deleted';

/** What the receiver returned, for the reasons that are its own wish. */
export const DISABLING_RESPONSES: Partial<Record<DisableReason, string>> = {
  gone: 'HTTP 410',
  requested: 'the header webhook-delivery: disable',
};

export interface Disabled {
  readonly kind: 'disabled';
  readonly since: number;
  readonly reason: DisableReason;
}

export interface Circuit {
  readonly kind: 'circuit-open';
  readonly since: number;
  readonly probes: number;
  readonly lastProbe?: MessageRef;
  /** Where the rotation of probes stands in the backlog. */
  readonly cursor?: MessageRef;
  /** The token bucket for trial requests: first attempts that go although the circuit is open. */
  readonly trialsUsedUntil?: number;
}

/** Whether, and how, the service sends to the endpoint. */
export type Mode =
  { readonly kind: 'active' } | Circuit | { readonly kind: 'paused'; readonly since: number } | Disabled;

/** What the failures that are worth a retry have in common. They open the circuit breaker. */
export interface Outage {
  readonly since: number;
  /** The ends of the ids of the different messages, until the circuit opens. */
  readonly messages: readonly string[];
  /** Hashes of their event types. */
  readonly types: readonly string[];
  /** The latest were unreachable or throttled. */
  readonly isDown: boolean;
}

export interface Refusals {
  readonly since: number;
  /** The one or two that were given up, until a third starts the grace. */
  readonly messages: readonly (MessageRef & { readonly at: number })[];
  readonly graceUntil?: number;
}

/** The failure streak: all that is known of the attempts since the last success. */
export interface Failures {
  readonly since: number;
  readonly lastAt: number;
  /** A lower bound: writes are coalesced once it is high enough to disable the endpoint. */
  readonly attempts: number;
  readonly lastError: string;
  readonly retrying: boolean;
  readonly oldestPublishedAt: number;
  readonly first?: MessageRef;
  /** When a second message failed. */
  readonly severalAt?: number;
  readonly neverConnected?: boolean;
  readonly warnedAt?: number;
  /** Set while the disabling waits for the result of a last attempt. */
  readonly recheckAt?: number;
  /** The operator's pause has stopped an attempt since the last failure, so the receiver may be working again. */
  readonly isUntested?: boolean;
  readonly outage?: Outage;
  readonly refusals?: Refusals;
}

/** How fast the receiver takes requests. All of it wears off with time, which takes no writes. */
export interface Pace {
  /** The rate that a 429 set. */
  readonly slowdown?: { readonly at: number; readonly rate: number };
  /** A Retry-After delays retries until then, and first attempts of the hashed event types, or of all without a list. */
  readonly delayedUntil?: number;
  readonly delayedTypes?: readonly string[];
  /** Until then its jobs are in its application's slow group. */
  readonly slowUntil?: number;
}

/** Deliveries that were given up, gathered for an email. */
export interface GiveUps {
  readonly unreported: number;
  /** Of the unreported ones. */
  readonly oldestPublishedAt?: number;
  readonly lastMsgId: string;
  readonly lastCause: string;
  readonly reportAt: number;
  readonly reported?: { readonly at: number; readonly count: number; readonly heldKeys?: number };
}

/** What keeps an ordered endpoint's messages from moving. */
export interface Findings {
  readonly heldKeys: number;
  /** Its reader is five minutes behind. */
  readonly isBehind?: boolean;
  /** The message that its reader cannot read. */
  readonly unreadMsgId?: string;
  /** The next time at which one of these messages passes its retention, of those that the owner has not been warned of. */
  readonly lossAt?: number;
}

export interface Stuck extends Findings {
  readonly since: number;
  readonly remindAt: number;
  /** The owner has been warned of every loss until then. */
  readonly warnedUntil?: number;
  /** The latest email, and the loss that it warned of. */
  readonly reminder?: { readonly at: number; readonly lossAt?: number };
}

/** A walk through the held keys, a page at each run of the endpoint's timer. */
export interface Review {
  /** When the next page is due. It also identifies that page. */
  readonly at: number;
  /** The index lags, so a walk that starts before this time is followed by another. */
  readonly watchUntil: number;
  readonly progress?: Findings & { readonly startedAt: number; readonly cursor: string };
}

/** Only an ordered endpoint has any of this. */
export interface Lines {
  readonly stuck?: Stuck;
  readonly review?: Review;
  /** A replay began then to line up older messages, which new ones must not pass. */
  readonly liningUpSince?: number;
  /** It was enabled together with a recovery. What the disabling ended waits for that, and so for its trial. */
  readonly awaitsRecovery?: boolean;
  /** Until then, a head may be backing off for a problem of its own. */
  readonly ownProblemsUntil?: number;
}

/** What the service has learnt about an endpoint. A function that changes nothing returns the same object. */
export interface Health {
  /** Rises with enabling, disabling, pausing and a new URL. The result of an attempt from an earlier epoch is ignored. */
  readonly epoch: number;
  /** When it last started afresh or was resumed. Earlier attempts do not show whether it works now. */
  readonly freshSince?: number;
  readonly mode: Mode;
  readonly failures?: Failures;
  readonly pace: Pace;
  readonly backlog?: Backlog;
  readonly lines: Lines;
  /** A recent success. It is written only when there are failures to tell apart, so there may have been later ones. */
  readonly acceptedAt?: number;
  /** Until then, a delivery may be waiting whose own problem is that it is unreachable or throttled. */
  readonly ownDownUntil?: number;
  /** The end of a failure streak that the owner was warned of. */
  readonly recoveredAt?: number;
  /** The publish time of the oldest message that a disabling made it miss. It stays until a recovery has covered it. */
  readonly recoverSince?: number;
  /** The `waiting` index has all of its failed and canceled deliveries. It lacks those that release 0.1 ended. */
  readonly endingsIndexed?: boolean;
  readonly giveUps?: GiveUps;
}

export const ACTIVE: Mode = { kind: 'active' };
export const NEW_HEALTH: Health = { epoch: 0, mode: ACTIVE, pace: {}, lines: {}, endingsIndexed: true };

/** The mode, if it is of this kind. */
export function inMode<Kind extends Mode['kind']>({ mode }: Health, kind: Kind): (Mode & { kind: Kind }) | undefined {
  return mode.kind === kind ? (mode as Mode & { kind: Kind }) : undefined;
}

/** Its owner has disabled or deleted it, and needs no telling. */
export function isClosedByOwner({ mode }: Health): boolean {
  return mode.kind === 'disabled' && (mode.reason === 'owner' || mode.reason === 'deleted');
}

export function disabledByService(health: Health): Disabled | undefined {
  return isClosedByOwner(health) ? undefined : inMode(health, 'disabled');
}

export function withLines(health: Health, change: Lines): Health {
  return { ...health, lines: { ...health.lines, ...change } };
}

export const HEALTH_STATES = ['healthy', 'failing', 'stuck', 'circuit-open', 'paused', 'disabled'] as const;

export function healthState({ mode, lines, failures }: Health): (typeof HEALTH_STATES)[number] {
  if (mode.kind !== 'active') return mode.kind;
  if (lines.stuck) return 'stuck';
  return failures ? 'failing' : 'healthy';
}

/** Fewer failed attempts in a row are everyday noise, and not worth an index write. */
const TROUBLED_AT_ATTEMPTS = 3;

/** Set if the operator should know of the endpoint. */
export function troubledSince(health: Health): number | undefined {
  const { mode, failures, lines } = health;
  if (mode.kind === 'disabled') return disabledByService(health)?.since;
  if (failures && failures.attempts >= TROUBLED_AT_ATTEMPTS) return failures.since;
  return inMode(health, 'circuit-open')?.since ?? lines.stuck?.since;
}
