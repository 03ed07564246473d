import type { VNode } from 'preact';
import type { DeliveryState, DeliveryStatus, ListedDelivery } from '../api/shapes';
import { REFRESH } from '../api/use-load';
import { Badge, type Tone } from '../ui/badge';

/** The only place that gives a delivery's state its word. One that can still change has a `refreshMs`. */
export const STATES: Record<DeliveryState, { tone: Tone; word: string; refreshMs?: number }> = {
  pending: { tone: 'warn', word: 'Pending', refreshMs: REFRESH.busyMs },
  sending: { tone: 'warn', word: 'Pending', refreshMs: REFRESH.busyMs },
  waiting: { tone: 'warn', word: 'Pending', refreshMs: REFRESH.usualMs },
  parked: { tone: 'warn', word: 'On hold', refreshMs: REFRESH.usualMs },
  blocked: { tone: 'warn', word: 'In line', refreshMs: REFRESH.usualMs },
  skipped: { tone: 'plain', word: 'Skipped' },
  success: { tone: 'good', word: 'Delivered' },
  failed: { tone: 'bad', word: 'Failed' },
  canceled: { tone: 'plain', word: 'Canceled' },
  pollable: { tone: 'info', word: 'Can be polled' },
  'not-sent': { tone: 'plain', word: 'Not sent' },
  unknown: { tone: 'plain', word: 'Unknown' },
};

/** Lists have Svix's coarser statuses, each with its number. What needs attention comes first. */
export const STATUSES: Record<DeliveryStatus, { state: DeliveryState; number: number }> = {
  fail: { state: 'failed', number: 2 },
  canceled: { state: 'canceled', number: 4 },
  pending: { state: 'pending', number: 1 },
  success: { state: 'success', number: 0 },
};

export const STATUS_NAMES = Object.keys(STATUSES) as DeliveryStatus[];

export function listedState({ statusText, skipped }: ListedDelivery): DeliveryState {
  return skipped ? 'skipped' : STATUSES[statusText].state;
}

/** For a filter by status. */
export function statusWord(status: DeliveryStatus): string {
  return status === 'canceled' ? 'Canceled or skipped' : STATES[STATUSES[status].state].word;
}

/** The status that a route names, if it is one. */
export function statusNamed(name: string | undefined): DeliveryStatus | undefined {
  return STATUS_NAMES.find((status) => status === name);
}

export function StateBadge({ state, share = '' }: { state: DeliveryState; share?: string }): VNode {
  const { tone, word } = STATES[state];
  return <Badge tone={tone}>{word + share}</Badge>;
}
