import type { Delivery } from '../domain/delivery/state';
import { isOwed, isUnfinished } from '../domain/delivery/state';
import type { Section, SectionRange } from '../domain/endpoint/health/backlog';
import { sectionOf } from '../domain/endpoint/health/backlog';
import type { MessageRef } from '../domain/message';
import { fromSortable, sortable } from '../domain/time';
import { position } from './core/shards';
import { LAST_KEY } from './core/table';

/**
 * A delivery's sort key in the `waiting` index is a prefix and its position by publish time. A position starts with a
 * digit, so the bare prefixes `P` and `W` sort before the longer ones.
 */

type Bounds = { from: string; to: string };

const PARKED: Record<Section, string> = { tried: 'P', untried: 'PN', refused: 'PR', own: 'PZ' };
const BLOCKED = 'Q';
const WAITING = { usual: 'W', own: 'WZ' };
/** Failed and canceled deliveries that a recovery would replay. */
const ENDED = 'E';
const POSITION_LENGTH = 19;

function spanning(first: string, last: string): Bounds {
  return { from: `${first}0`, to: `${last}9${LAST_KEY}` };
}

export const UNFINISHED_KEYS = spanning(PARKED.tried, WAITING.own);

/** Among the unfinished, these sort after the parked and the blocked. */
export function isScheduledKey(key: string): boolean {
  return key.startsWith(WAITING.usual);
}

export function parkedKeys([first, last]: SectionRange): Bounds {
  return spanning(PARKED[first], PARKED[last]);
}

export function parkedKey(section: Section, { publishedAt, msgId }: MessageRef): string {
  return PARKED[section] + position(publishedAt, msgId);
}

export function waitingKeys(withOwnProblems: boolean): Bounds {
  return spanning(WAITING.usual, withOwnProblems ? WAITING.own : WAITING.usual);
}

export function endedKeys(since: number): Bounds {
  return { ...spanning(ENDED, ENDED), from: ENDED + sortable(since) };
}

/** The index projects nothing, so the key of an ended delivery also says what a count needs to know. */
export function readEndedKey(key: string): { publishedAt: number; isFailed: boolean; expiresAt: number } {
  const rest = key.slice(ENDED.length + POSITION_LENGTH);
  const publishedAt = fromSortable(key.slice(ENDED.length));
  return { publishedAt, isFailed: rest.startsWith('f'), expiresAt: fromSortable(rest.slice(1)) };
}

/** Nothing for a delivery that is in no need of another attempt. */
export function waitingKey(delivery: Delivery): string | undefined {
  const { state, publishedAt, msgId } = delivery;
  const byTime = position(publishedAt, msgId);
  if (state === 'parked') return parkedKey(sectionOf(delivery), delivery);
  if (state === 'blocked') return BLOCKED + byTime;
  if (isUnfinished(delivery)) return (delivery.ownProblem ? WAITING.own : WAITING.usual) + byTime;
  if (!isOwed(delivery)) return undefined;
  return ENDED + byTime + (state === 'failed' ? 'f' : 'c') + sortable(delivery.expiresAt);
}
