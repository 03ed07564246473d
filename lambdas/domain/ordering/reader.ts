import type { EndpointRef } from '../endpoint/endpoint';
import { LIMITS } from '../limits';
import type { MessageRef } from '../message';
import { MINUTE, NEVER, SECOND } from '../time';
import { entryNumberOf } from './log';

export interface ReaderRef extends EndpointRef {
  /** Where the range starts that goes in order. Each time that ordering is turned on, it gets a new reader. */
  readonly from: number;
}

/** How far an ordered endpoint's deliveries have been lined up from its application's log. */
export interface LogReader extends ReaderRef {
  /** The first sequence that is not yet in line. */
  readonly next: number;
  /** It has been asked for the messages before this sequence. */
  readonly wanted: number;
  /** Since when the oldest of those has waited for it. */
  readonly waitingSince?: number;
  /** The message at `next`, if its payload cannot be read. Its key is unknown, so nothing may pass it. */
  readonly unreadable?: MessageRef & { readonly expiresAt: number };
  /** Keeps two workers from each sending the job of a first attempt. */
  readonly lease?: { readonly id: string; readonly until: number };
  /** Set when a worker has stopped with work left. */
  readonly wakeAt?: number;
  /** Set after a worker has failed. A page is all or nothing, so while calls fail only a small one gets through. */
  readonly pageLimit?: number;
}

/** What a worker has done with a page. */
export interface Reading extends Pick<LogReader, 'next' | 'unreadable'> {
  /** When the last message that it looked at was logged. */
  readonly reachedAt?: number;
}

export const LARGEST_PAGE = 200;
const LEASE_MS = 15 * SECOND;
const BEHIND_AFTER_MS = 5 * MINUTE;
/** Has no factor in common with 100, so the messages of small batches take turns too. */
const STRIDE = 37;

/** Every 100th message wakes all readers, so that a rare event type finds its reader nearly up to date. */
export function wakesAllReaders(sequence: number): boolean {
  return (entryNumberOf(sequence) * STRIDE + (sequence % LIMITS.batchMessages)) % 100 === 0;
}

export function hasWork({ next, wanted }: LogReader): boolean {
  return next < wanted;
}

export function isBehind({ waitingSince = NEVER }: LogReader, now: number): boolean {
  return now >= waitingSince + BEHIND_AFTER_MS;
}

export function wanting(reader: LogReader, wanted: number, now: number): LogReader {
  const isNews = wanted > Math.max(reader.wanted, reader.next);
  return isNews ? { ...reader, wanted, waitingSince: reader.waitingSince ?? now } : reader;
}

/** If another worker is reading, that one does the work. The timer stands in for it, should it have died. */
export function takeLease(reader: LogReader, id: string, now: number): LogReader {
  const { lease, wakeAt, unreadable, pageLimit = LARGEST_PAGE } = reader;
  if (!hasWork(reader)) return wakeAt === undefined ? reader : { ...reader, wakeAt: undefined };
  if (unreadable && now < (wakeAt ?? 0)) return reader;
  const until = now + LEASE_MS;
  if (!lease) return { ...reader, lease: { id, until }, wakeAt: undefined };
  // The last worker failed. So may this one, until its job is in the fault queue, and then the timer goes on.
  if (lease.until <= now)
    return { ...reader, lease: { id, until }, wakeAt: wakeAt ?? until, pageLimit: Math.ceil(pageLimit / 4) };
  return wakeAt !== undefined && wakeAt >= lease.until ? reader : { ...reader, wakeAt: lease.until };
}

/** The tries at an unreadable payload back off, and one falls at the moment when the reader counts as behind. */
function retryAt(waitingSince: number, now: number): number {
  const at = now + Math.min(BEHIND_AFTER_MS, Math.max(2 * SECOND, now - waitingSince));
  return now < waitingSince + BEHIND_AFTER_MS ? Math.min(at, waitingSince + BEHIND_AFTER_MS) : at;
}

/** Takes in a page. Unless the worker `goesOn`, the timer does what is left. */
export function afterReading(before: LogReader, id: string, reading: Reading, goesOn: boolean, now: number): LogReader {
  const { reachedAt = 0 } = reading;
  const next = Math.max(before.next, reading.next);
  const unreadable = next === reading.next ? reading.unreadable : before.unreadable;
  const waitingSince = Math.max(before.waitingSince ?? now, reachedAt);
  const reader = { ...before, next, unreadable, waitingSince: next < before.wanted ? waitingSince : undefined };
  if (reader.lease?.id !== id) return reader;
  if (!hasWork(reader)) return { ...reader, lease: undefined, wakeAt: undefined, pageLimit: undefined };
  // After a failure each page has a job of its own, so that a job which gets somewhere never runs out of tries.
  if (goesOn && !unreadable && !reader.pageLimit) return { ...reader, lease: { id, until: now + LEASE_MS } };
  const doubled = 2 * (reader.pageLimit ?? LARGEST_PAGE);
  const wakeAt = unreadable ? retryAt(waitingSince, now) : now + 1;
  return { ...reader, lease: undefined, wakeAt, pageLimit: doubled < LARGEST_PAGE ? doubled : undefined };
}
