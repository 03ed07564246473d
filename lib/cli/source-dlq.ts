import type { Message } from '@aws-sdk/client-sqs';
import { REFUSALS } from '../../lambdas/domain/source';
import { groups } from '../../lambdas/runtime/concurrency';
import type { SourceQueues } from '../infra/output-names';
import { chooseHolder, eventOwners } from './dead-letters/holders';
import { DeadLetterQueue } from './dead-letters/queue';
import { fullSourceLetter, RAW_REASONS, readSourceLetter, type SourceLetter } from './dead-letters/source-letter';
import { Replay } from './dead-letters/source-replay';
import { stackOf } from './deployment/deployment';
import { command, type Session, type Values } from './shell/command';
import { type ExitCode, Failure, UsageError, verdict } from './shell/exit';
import { brief, count, table, when } from './shell/format';
import { choiceFlag, numberFlag, textFlag, timeFlag } from './shell/values';

const NO_MATCH = 'No dead letter matches.';

const FLAGS = {
  source: textFlag('ID', "only this source's"),
  app: textFlag('APP', "only this application's, by id or uid, also if it was deleted"),
  reason: choiceFlag('REASON', 'only this reason', [...REFUSALS, ...RAW_REASONS]),
  since: timeFlag('failed at or after'),
  until: timeFlag('failed at or before'),
  from: textFlag('URL', 'read this queue, which a renamed or removed source left behind, as the DLQ of --source'),
} as const;

type Filter = Values<typeof FLAGS> & { readonly id?: string };

function chosenSources({ deployment }: Session, { source, from }: Filter): SourceQueues[] {
  const { sources } = stackOf(deployment);
  if (sources.length === 0) throw new Failure('This deployment has no sources.');
  const chosen = sources.filter(({ name }) => (source ?? name) === name);
  if (chosen.length === 0 || (from && chosen.length > 1)) {
    throw new UsageError(`Choose a source with --source: ${sources.map(({ name }) => name).join(', ')}`);
  }
  if (from && sources.some(({ queueUrl, givenQueueUrl }) => from === queueUrl || from === givenQueueUrl)) {
    throw new UsageError('--from names a queue that a source is reading.');
  }
  return chosen.map((queues) => ({ ...queues, deadLetterQueueUrl: from ?? queues.deadLetterQueueUrl }));
}

interface Found {
  readonly queue: DeadLetterQueue<SourceLetter>;
  readonly letters: SourceLetter[];
  readonly source: SourceQueues;
}

interface Visitor {
  readonly verb?: 'Replay' | 'Discard';
  /** Sees each matching message whole. */
  onLetter?(letter: SourceLetter, message: Message): void;
  /** Acts on a source's matching dead letters, while they are hidden from other readers. */
  onSource?(found: Found): Promise<void>;
}

async function visit(
  session: Session,
  filter: Filter,
  { onLetter, onSource, verb }: Visitor,
): Promise<{ letters: SourceLetter[]; isIncomplete: boolean }> {
  const { id, app, reason, since, until } = filter;
  if (since && until && since > until) throw new UsageError('--since is later than --until.');
  const sources = chosenSources(session, filter);
  const holder = app ? await chooseHolder(session, app, verb === 'Discard') : undefined;
  const ownerOf = eventOwners(session.api);
  // A name that no application has had can only be compared as it is written.
  const isOfApp = async (letter: SourceLetter): Promise<boolean> =>
    holder ? (await ownerOf(letter)).appId === holder.id : letter.application === app;
  async function isSafe(letter: SourceLetter): Promise<boolean> {
    if (verb !== 'Replay' || id || !(await ownerOf(letter)).isPassedOn) return true;
    const cause = `its uid ${letter.application} has passed to another application`;
    session.terminal.note(`Left ${letter.sqsId}: ${cause}. To give it to that one, replay it by its id.`);
    return false;
  }
  const isWanted = async (letter: SourceLetter): Promise<boolean> =>
    (!id || letter.sqsId === id) &&
    (!reason || letter.reason === reason) &&
    (!since || letter.failedAt >= since) &&
    (!until || letter.failedAt <= until) &&
    (!app || (await isOfApp(letter))) &&
    isSafe(letter);
  const found: SourceLetter[][] = [];
  let isIncomplete = false;
  for (const source of sources) {
    const read = (message: Message): SourceLetter => readSourceLetter(source, message);
    await DeadLetterQueue.use(session, { url: source.deadLetterQueueUrl, read }, async (queue) => {
      const letters = await queue.read(isWanted, onLetter);
      if (letters.length > 0) await onSource?.({ queue, letters, source });
      found.push(letters);
      isIncomplete ||= queue.missed > 0;
    });
  }
  return { letters: found.flat(), isIncomplete };
}

function overview(letters: readonly SourceLetter[]): string[] {
  return table(
    groups(letters, ({ source, reason }) => `${source} ${reason}`).sort((a, b) => b.length - a.length),
    { count: ({ length }) => length, source: ([{ source }]) => source, reason: ([{ reason }]) => reason },
  );
}

/** Asks for each source, and then removes its dead letters through `act`, which returns how many it removed. */
async function empty(
  session: Session,
  filter: Filter,
  verb: 'Replay' | 'Discard',
  act: (found: Found) => Promise<number>,
  onLetter?: Visitor['onLetter'],
): Promise<ExitCode> {
  const { terminal, deployment } = session;
  let removed = 0;
  async function onSource(found: Found): Promise<void> {
    terminal.note(...overview(found.letters));
    await terminal.confirm(`${verb} ${count(found.letters.length, 'event')} of ${deployment.label}?`);
    removed += await act(found);
  }
  const { letters, isIncomplete } = await visit(session, filter, { onLetter, onSource, verb });
  const kept = letters.length - removed;
  terminal.result({ removed, kept }, () => [
    `${verb}ed ${count(removed, 'event')}.${kept > 0 ? ` ${kept} stayed; run this again.` : ''}`,
  ]);
  return verdict(kept > 0, isIncomplete);
}

const list = command({
  summary: 'Count the events that were not stored by source and reason, and list the newest',
  flags: { ...FLAGS, limit: numberFlag('N', 'how many to list (default: 50, or with --json all)') },
  async run(session, flags) {
    const { letters, isIncomplete } = await visit(session, flags, {});
    letters.sort((a, b) => b.failedAt.localeCompare(a.failedAt));
    const { limit = 50 } = flags;
    const rows = table(letters.slice(0, limit), {
      failed: ({ failedAt }) => when(failedAt),
      id: ({ sqsId }) => sqsId,
      source: ({ source }) => source,
      summary: ({ summary }) => brief(summary, 120),
    });
    if (letters.length > limit) rows.push(`${letters.length - limit} more. Raise --limit, or add a filter.`);
    session.terminal.result(letters.slice(0, flags.limit), () =>
      letters.length === 0 ? [NO_MATCH] : [...overview(letters), '', ...rows],
    );
    return verdict(false, isIncomplete);
  },
});

const show = command({
  summary: 'Print dead letters with their events, as JSON Lines',
  argument: '[id]',
  flags: FLAGS,
  async run(session, flags, id) {
    const onLetter: Visitor['onLetter'] = (letter, message) =>
      session.terminal.print([JSON.stringify(fullSourceLetter(letter, message))]);
    const { letters, isIncomplete } = await visit(session, { ...flags, id }, { onLetter });
    if (letters.length === 0) throw new Failure(NO_MATCH);
    return verdict(false, isIncomplete);
  },
});

const replay = command({
  summary: "Move dead letters back to their source's queue",
  details: [
    'An event that still cannot be stored returns as a new dead letter.',
    "If an event's uid has since passed to another application, the event stays unless you give its dead letter's id.",
  ],
  argument: '[id]',
  flags: FLAGS,
  run(session, flags, id) {
    const move = new Replay();
    const act = ({ queue, letters, source }: Found): Promise<number> =>
      move.run(session, queue, letters, source.queueUrl);
    return empty(session, { ...flags, id }, 'Replay', act, move.hold);
  },
});

const discard = command({
  summary: 'Remove dead letters. Their events are stored nowhere else',
  argument: '[id]',
  flags: FLAGS,
  run: (session, flags, id) =>
    empty(
      session,
      { ...flags, id },
      'Discard',
      async ({ queue, letters }) => letters.length - (await queue.discard(letters)),
    ),
});

export default { commands: { list, show, replay, discard } };
