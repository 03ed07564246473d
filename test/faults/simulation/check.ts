import { Webhook } from 'standardwebhooks';
import { type Delivery, isOwed as isRecoverable, isUnfinished } from '../../../lambdas/domain/delivery/state';
import { MINUTE } from '../../../lambdas/domain/time';
import type { ReceivedRequest } from '../../../lib/testing/engine/receiver';
import { busiestSecond } from '../../scenarios/measures';
import { type Faults, MOST_SKEW_MS } from './faults';
import { unexcusedWaitMs } from './lateness';
import { checkStopped, covers } from './on-call';
import { checkNeverBackwards, heldKeys, isOrdered, type Lines } from './order';
import { type Pair as BarePair, refOf, subscription } from './pairs';
import { KINDS } from './receivers';
import { scripted } from './scripts';
import { type KnownEndpoint, nameOf, type World } from './world';

/** One time that an endpoint was disabled, as the table showed it. */
export interface Disabling {
  readonly endpointId: string;
  readonly reason: string;
  readonly at: number;
  until: number;
}

export interface Evidence {
  readonly world: World;
  /** Absent in a run without any. */
  readonly faults?: Faults;
  readonly disablings: readonly Disabling[];
  readonly releases: ReadonlyMap<string, number[]>;
  readonly lines: Lines;
  rowOf(pair: BarePair): Delivery | undefined;
  /** Since the first of `world.messages`. */
  readonly since: number;
  /** Every receiver is fixed and every endpoint recovered, so no ending but success will do. */
  readonly isRecovered: boolean;
}

interface Pair extends BarePair {
  readonly requests: readonly ReceivedRequest[];
  readonly row?: Delivery;
  readonly deadLetters: readonly { generation?: number }[];
  readonly isKeyHeld: boolean;
}

const isAccepted = ({ status }: ReceivedRequest) => status < 300;

/** A request that a kept connection drops goes again at once on a new one, as the same attempt. */
const attemptOf = ({ invocation, headers }) => `${invocation.id} ${headers['webhook-id']}`;
const countAttempts = (requests) => new Set(requests.map(attemptOf)).size;

/** How far two clocks may have been apart around that time. */
function skewAt({ faults }: Evidence, at: number) {
  const isSkewed = faults?.skews.some(({ since, until }) => since - MINUTE <= at && at <= until + MINUTE);
  return isSkewed ? 2 * MOST_SKEW_MS : 0;
}

function indexBy<Item>(items: readonly Item[], keyOf: (item: Item) => string) {
  const index = new Map<string, Item[]>();
  for (const item of items) index.set(keyOf(item), [...(index.get(keyOf(item)) ?? []), item]);
  return (key: string) => index.get(key) ?? [];
}

function mayBeCanceled({ message, endpoint, row }: Pair, evidence: Evidence) {
  if (row.reason === 'payload_erased') return message.erasedAt !== undefined;
  if (row.reason === 'withdrawn') return message.withdrawal !== undefined;
  if (row.reason === 'endpoint_deleted') return endpoint.isDeleted;
  const skewMs = skewAt(evidence, message.publishedAt);
  return evidence.disablings.some(
    ({ endpointId, reason, at, until }) =>
      endpointId === endpoint.id &&
      until + skewMs >= message.publishedAt &&
      (reason === 'owner' || at < message.publishedAt),
  );
}

function* checkEnding(pair: Pair, evidence: Evidence) {
  const { message, endpoint, requests, row, deadLetters } = pair;
  const hasArrived = requests.some(isAccepted);
  const { isOwed } = subscription(pair);
  // When even its last receive fails, SQS itself moves a job to the dead-letter queue.
  if (isOwed && !row && deadLetters.length === 0)
    yield hasArrived ? 'unrecorded: it arrived' : 'lost: it has no delivery';
  const { isCanceled, hitsBug } = scripted(message, endpoint);
  const isWaived = message.erasedAt !== undefined || row?.reason === 'skipped_by_owner' || isCanceled;
  if (isOwed && evidence.isRecovered && !hasArrived && !isWaived) yield 'lost: not replayable';
  // A worker that crashes after its request leaves no record of it.
  const isKnown = row?.state === 'success' || (hasArrived && !evidence.faults);
  if (isKnown && message.withdrawal?.receipts.has(message.id + endpoint.id) === false)
    yield 'untold: it was withdrawn, and has no receipt';
  if (!row) return;
  if (message.withdrawal && isRecoverable(row)) yield `not withdrawn: still ${row.state} as ${row.reason}`;
  const waitsForOwner = row.state === 'blocked' && pair.isKeyHeld && !evidence.isRecovered;
  if (isUnfinished(row) && !waitsForOwner) yield `stranded: still ${row.state}`;
  if (row.state === 'success' && !hasArrived) yield 'lost: recorded as a success that the receiver never gave';
  if (row.state === 'canceled' && !mayBeCanceled(pair, evidence)) yield `lost: canceled as ${row.reason} without cause`;
  if (row.reason === 'script_canceled' && !isCanceled) yield 'lost: skipped, though no script cancels it';
  if (row.reason === 'script_failed' && !hitsBug) yield 'blamed: failed by a script that works';
  // An attempt ends before its request if its script throws, or if it gets no token.
  const mayLackRequests = hitsBug || endpoint.tokenServer?.failedAt.some((at) => at >= evidence.since);
  if (row.attempts > requests.length && !mayLackRequests)
    yield `attempts: ${row.attempts} used on ${requests.length} requests`;

  if (!evidence.faults && row.attempts < countAttempts(requests)) yield `attempts: ${row.attempts} recorded of more`;

  const own = deadLetters.filter(({ generation }) => generation === row.generation);
  if (row.state === 'failed' && own.length === 0 && !endpoint.isDeleted)
    yield `no dead letter: failed as ${row.reason}`;
  if (evidence.faults) return;
  // One for a streak of refusals, and another if it is then given up for another cause.
  if (own.length > (row.hasDeadLetter && row.reason !== 'rejected' ? 2 : 1)) yield 'duplicate: two dead letters';
  if (row.reason === 'internal' || row.reason === 'outcome_unknown') yield `fault: failed as ${row.reason}`;
}

function* checkLateness({ message, endpoint, requests, row }: Pair, evidence: Evidence) {
  const [first] = requests;
  if (evidence.faults || !first || KINDS[endpoint.kind].fields?.throttleRate) return;
  // A message that matched only later goes when someone replays it.
  if (!subscription({ message, endpoint }).isOwed || scripted(message, endpoint).hitsBug) return;
  const publishedAt = Math.max(message.publishedAt, evidence.lines.movedAt(row?.order?.key, first.at));
  const waitMs = unexcusedWaitMs({ ...message, publishedAt }, first.at, endpoint, {
    stops: evidence.world.pauses.filter((pause) => covers(pause, message)).map(({ widest }) => widest),
    releases: evidence.releases.get(endpoint.id) ?? [],
    disablings: evidence.disablings.filter(({ endpointId }) => endpointId === endpoint.id),
  });
  if (waitMs > MINUTE) yield `late: its first attempt waited ${waitMs} ms without cause`;
}

function* checkCopies({ message, endpoint, requests, row }: Pair, { faults }: Evidence) {
  // An enabling also starts a new generation, but must not repeat an at-most-once request.
  const replays = Math.min(row?.generation ?? 0, endpoint.replays.length);
  if (KINDS[endpoint.kind].settings?.retryOn === 'never' && requests.length > replays + 1) {
    yield `duplicate: ${requests.length} requests to an at-most-once endpoint, with ${replays} replays`;
  }
  if (faults || message.resentTo.has(endpoint)) return;
  const first = requests.find(isAccepted);
  const later = first ? requests.slice(requests.indexOf(first) + 1) : [];
  // A replay cannot know of an attempt that is still under way.
  const isExcused = ({ invocation }) => replays > 0 && invocation.startedAt <= first.invocation.endedAt;
  if (!later.every(isExcused)) yield 'duplicate: sent again after a success';
}

function* checkRequest(request: ReceivedRequest, pair: Pair, evidence: Evidence) {
  const { message, endpoint } = pair;
  const { headers, body, path, at } = request;
  // What a function read before a change was acknowledged, it may still act on.
  const readAt = request.invocation?.startedAt;
  const signedAt = new Date(1000 * Number(headers['webhook-timestamp']));
  const { isAllowed, wasSubscribed } = subscription(pair);
  if (!isAllowed) yield 'stray: the endpoint is not subscribed';
  const isInOrder = isOrdered(endpoint) && message.ackedAt && !endpoint.replays.some((replay) => replay.at <= at);
  if (isInOrder && !evidence.faults && wasSubscribed === false) yield 'stray: the endpoint subscribed only later';
  const expected = scripted(message, endpoint);
  // A source's message can reach a new endpoint before its script or its OAuth2 client is set.
  const isSetUp = message.audience.has(endpoint);
  if (body.toString() !== expected.body && (isSetUp || body.toString() !== message.body))
    yield 'altered: other bytes than were published, or than its script returns';
  if (expected.isCanceled) yield 'stray: its script cancels it';
  if (isSetUp && endpoint.tokenServer?.hasIssued(request) === false) yield 'token: not one of its own token server';
  if (headers['webhook-signature'] !== new Webhook(endpoint.secret).sign(message.id, signedAt, body)) yield 'signature';
  // A request whose sender has crashed no longer holds the clock, and may be read later than it was sent.
  if (at - signedAt.getTime() >= (request.invocation ? 1000 + skewAt(evidence, at) : 300_000))
    yield 'signature: its timestamp is old';
  if (readAt > message.erasedAt) yield 'erased: sent after its erasure';
  yield* checkStopped(evidence.world, message, evidence.faults ? readAt : at, at);
  if (endpoint.closures.some(({ since, until }) => readAt > since && at < until))
    yield 'stray: the endpoint was closed';
  if (endpoint.pauses.some(({ since, until }) => readAt > since && at < until)) yield 'stray: the endpoint was paused';
  const replacement = endpoint.paths[endpoint.paths.findIndex((one) => one.path === path) + 1];
  if (readAt > replacement?.since) yield 'stray: sent to an old URL';
}

function* checkEndpoint(endpoint: KnownEndpoint, requests: ReceivedRequest[], evidence: Evidence) {
  const { world, faults } = evidence;
  const { fields, settings } = KINDS[endpoint.kind];
  // A slow claim comes between an at-most-once delivery's slot and its request.
  const limit = faults && settings ? undefined : fields?.throttleRate;
  // Slots are times, so the limit is only as exact as the clocks.
  const timed = requests.filter(({ invocation, at }) => invocation && skewAt(evidence, at) === 0);
  const busiest = busiestSecond([...new Map(timed.map((request) => [attemptOf(request), request])).values()]);
  if (busiest > Math.ceil(1.2 * limit)) yield `rate: ${busiest} attempts in one second`;

  const disablings = evidence.disablings.filter(
    ({ endpointId, reason }) => endpointId === endpoint.id && (reason === 'failing' || reason === 'gone'),
  );
  if (endpoint.kind === 'steady' && disablings.length > 0) yield 'blamed: disabled though it never failed';
  const news = world.service.runtime.ses.emails.filter(
    ({ body, destination }) => body.text.includes(endpoint.id) && destination.to[0].startsWith('on-call'),
  );
  const emails = news.filter(({ subject }) => subject.includes('was disabled'));
  // One summary stands for all that the email budget held back before it.
  const summary = news.findLast(({ subject }) => subject.includes('Summary'));
  const summarized = summary ? disablings.filter(({ at }) => at < 1000 * (summary.at + 1)) : [];
  if (emails.length + summarized.length < disablings.length || (!faults && emails.length > disablings.length)) {
    yield `email: ${emails.length} for ${disablings.length} disablings`;
  }
}

/** Holds the guarantees against what the receivers saw. Each violation starts with its kind. */
export function check(evidence: Evidence) {
  const { world, faults, since, rowOf } = evidence;
  const { service, messages, endpoints } = world;
  const keyOf = ({ msgId, publishedAt, endpointId }) => [msgId, new Date(publishedAt).getTime(), endpointId].join();
  const queued = service.queue('deadLetter').peek();
  const deadLettersOf = indexBy(
    [...queued.map(({ body }) => JSON.parse(body)), ...(faults?.purgedDeadLetters ?? [])],
    keyOf,
  );

  const violations: string[] = [];
  const figures = {
    deliveries: 0,
    requests: 0,
    success: 0,
    failed: 0,
    canceled: 0,
    skipped: 0,
    repeated: 0,
    ordered: 0,
    withdrawn: 0,
  };
  const held = heldKeys(service);
  for (const endpoint of endpoints) {
    const name = nameOf(endpoint);
    const all = endpoint.receiver.requests.filter(({ at }) => at >= since);
    const requestsOf = indexBy(all, ({ headers }) => headers['webhook-id']);
    const own = messages.filter(({ appId }) => appId === endpoint.appId);
    const ids = new Set(own.map(({ id }) => id));
    const found = [...checkEndpoint(endpoint, all, evidence)];
    if (all.some(({ headers }) => !ids.has(headers['webhook-id'])))
      found.push('stray: not a message of its application');
    const owed = own.filter((message) => subscription({ message, endpoint }).isOwed);
    if (isOrdered(endpoint)) found.push(...evidence.lines.check(endpoint, owed, since));
    if (isOrdered(endpoint) && !faults) found.push(...checkNeverBackwards(endpoint, owed, since));
    violations.push(...found.map((violation) => `${violation}; ${name}`));
    figures.requests += all.length;

    for (const message of own) {
      const row = rowOf({ message, endpoint });
      const pair = {
        message,
        endpoint,
        requests: requestsOf(message.id),
        row,
        deadLetters: deadLettersOf(keyOf(refOf({ message, endpoint }))),
        isKeyHeld: held.has(row?.order?.key),
      };
      const broken = [...checkEnding(pair, evidence), ...checkCopies(pair, evidence), ...checkLateness(pair, evidence)];
      for (const request of pair.requests) broken.push(...checkRequest(request, pair, evidence));
      violations.push(...broken.map((violation) => `${violation}; ${message.id} to ${name}`));
      if (!pair.row) continue;
      figures.deliveries++;
      if (pair.row.order) figures.ordered++;
      if (pair.row.reason === 'withdrawn') figures.withdrawn++;
      if (!isUnfinished(pair.row)) figures[pair.row.state]++;
      if (pair.requests.filter(isAccepted).length > 1) figures.repeated++;
    }
  }
  for (const { body } of service.queue('fault').peek())
    violations.push(`fault: the fault queue has ${body.slice(0, 200)}`);
  if (!faults && service.logs.some(({ level }) => level === 'ERROR')) violations.push('fault: an error was logged');
  return { violations, figures };
}
