import type { Backlog, Flow, Reopen, Sample, Wake } from '../domain/endpoint/health/backlog-state';
import type {
  Circuit,
  Disabled,
  Failures,
  GiveUps,
  Health,
  Lines,
  Mode,
  Outage,
  Pace,
  Refusals,
  Review,
  Stuck,
} from '../domain/endpoint/health/health';
import { ACTIVE } from '../domain/endpoint/health/health';
import type { MessageRef } from '../domain/message';
import { arrayOf, type Codec, objectOf } from './core/codec';
import { failuresOfOldRefusals } from './older-formats';

/** Every release stores health under the same names, so their functions can run side by side during a deploy. */

type Json = Record<string, unknown>;

const REF = { msgId: 'msgId', publishedAt: 'publishedAt' };
const MESSAGE_REF = objectOf<MessageRef>(REF);

const DISABLED = objectOf<Omit<Disabled, 'kind'>>({ since: 'at', reason: 'reason' });

const CIRCUIT = objectOf<Omit<Circuit, 'kind'>>({
  since: 'openedAt',
  probes: 'probes',
  lastProbe: { name: 'lastProbe', codec: MESSAGE_REF },
  cursor: { name: 'rotation', codec: MESSAGE_REF },
  trialsUsedUntil: 'passes',
});

const MODE: Codec<Mode> = {
  encode(mode) {
    if (mode.kind === 'disabled') return { disabled: DISABLED.encode(mode) };
    if (mode.kind === 'paused') return { pausedAt: mode.since };
    return mode.kind === 'circuit-open' ? { circuit: CIRCUIT.encode(mode) } : {};
  },
  decode(stored) {
    const { disabled, pausedAt, circuit } = stored as Json;
    if (disabled) return { kind: 'disabled', ...DISABLED.decode(disabled) };
    if (pausedAt) return { kind: 'paused', since: pausedAt as number };
    return circuit ? { kind: 'circuit-open', ...CIRCUIT.decode(circuit) } : ACTIVE;
  },
};

const FAILING = objectOf<Omit<Failures, 'outage' | 'refusals'>>({
  since: 'since',
  lastAt: 'lastAt',
  attempts: 'attempts',
  lastError: 'lastError',
  retrying: 'retrying',
  oldestPublishedAt: 'oldestPublishedAt',
  first: { name: 'first', codec: MESSAGE_REF },
  severalAt: 'severalAt',
  neverConnected: 'neverConnected',
  warnedAt: 'warnedAt',
  recheckAt: 'recheckAt',
  isUntested: 'untested',
});

const RUN = objectOf<Pick<Outage, 'since' | 'messages'>>({ since: 'since', messages: 'messages' });
const OUTAGE = objectOf<Omit<Outage, 'messages'>>({ since: 'since', types: 'types', isDown: 'down' });

const REFUSALS = objectOf<Refusals>({
  since: 'since',
  messages: { name: 'messages', codec: arrayOf(objectOf<Refusals['messages'][number]>({ ...REF, at: 'at' })) },
  graceUntil: 'graceUntil',
});

const FAILURES: Codec<Failures | undefined> = {
  encode(failures) {
    const { outage, refusals } = failures as Failures;
    return {
      failing: FAILING.encode(failures as Failures),
      ...(outage?.messages.length && { run: RUN.encode(outage) }),
      ...(outage?.types.length && { outage: OUTAGE.encode(outage) }),
      ...(refusals && { refusals: REFUSALS.encode(refusals) }),
    };
  },
  decode(stored) {
    const { failing, run, outage, refusals: refused } = stored as Json;
    const refusals = refused ? REFUSALS.decode(refused) : undefined;
    if (!failing) return refusals && failuresOfOldRefusals(refusals);
    const unknown = { messages: [], types: [], isDown: false };
    const parts: Outage = Object.assign(unknown, RUN.decode(run ?? {}), OUTAGE.decode(outage ?? {}));
    return { ...FAILING.decode(failing), outage: run || outage ? parts : undefined, refusals };
  },
};

const PACE = objectOf<Pace>({
  slowdown: { name: 'slowdown', codec: objectOf({ at: 'at', rate: 'rate' }) },
  delayedUntil: 'pausedUntil',
  delayedTypes: 'pausedTypes',
  slowUntil: 'slowUntil',
});

/** The names are short because a row can hold dozens of samples, and each tick writes it. */
const SAMPLE = objectOf<Sample>({ msgId: 'm', publishedAt: 'p', attempts: 'n', at: 't', weight: 'w' });

const FLOW = objectOf<Flow>({
  at: 'at',
  spanMs: 'spanMs',
  finished: 'finished',
  worked: 'worked',
  fastestMs: 'fastestMs',
  failingTypes: 'failingTypes',
  samples: { name: 'samples', codec: arrayOf(SAMPLE) },
});

const REOPEN = objectOf<Reopen>({
  at: 'at',
  graceUntil: 'graceUntil',
  messages: { name: 'messages', codec: arrayOf(MESSAGE_REF) },
});

const BACKLOG = objectOf<Backlog>({
  nextAt: 'nextAt',
  watchUntil: 'watchUntil',
  probeAt: 'probeAt',
  pace: 'pace',
  drainedUntil: 'releasedUntil',
  fullUntil: 'fullUntil',
  flow: { name: 'flow', codec: FLOW },
  wake: { name: 'wake', codec: objectOf<Wake>({ ownProblems: 'own', cursor: 'cursor' }) },
  reopen: { name: 'reopen', codec: REOPEN },
});

const GIVE_UPS = objectOf<GiveUps>({
  unreported: 'unreported',
  oldestPublishedAt: 'oldestPublishedAt',
  lastMsgId: 'lastMsgId',
  lastCause: 'lastCause',
  reportAt: 'reportAt',
  reported: { name: 'reported', codec: objectOf({ at: 'at', count: 'count', heldKeys: 'heldKeys' }) },
});

const FINDINGS = { heldKeys: 'heldKeys', isBehind: 'behind', unreadMsgId: 'unread', lossAt: 'lossAt' };

const STUCK = objectOf<Stuck>({
  ...FINDINGS,
  since: 'since',
  remindAt: 'remindAt',
  warnedUntil: 'warnedUntil',
  reminder: { name: 'reminder', codec: objectOf({ at: 'at', lossAt: 'lossAt' }) },
});

const REVIEW = objectOf<Review>({
  at: 'at',
  watchUntil: 'watchUntil',
  progress: { name: 'progress', codec: objectOf({ ...FINDINGS, startedAt: 'startedAt', cursor: 'cursor' }) },
});

const LINES = objectOf<Lines>({
  stuck: { name: 'stuck', codec: STUCK },
  review: { name: 'review', codec: REVIEW },
  liningUpSince: 'liningUpSince',
  awaitsRecovery: 'awaitsRecovery',
  ownProblemsUntil: 'ownHeadsUntil',
});

export const HEALTH_CODEC = objectOf<Health>({
  epoch: 'epoch',
  freshSince: 'freshSince',
  mode: { codec: MODE },
  failures: { codec: FAILURES as Codec<Failures> },
  pace: { codec: PACE },
  backlog: { name: 'backlog', codec: BACKLOG },
  lines: { codec: LINES },
  acceptedAt: 'acceptedAt',
  ownDownUntil: 'ownDownUntil',
  recoveredAt: 'recoveredAt',
  recoverSince: 'recoverSince',
  endingsIndexed: 'indexed',
  giveUps: { name: 'giveUps', codec: GIVE_UPS },
});
