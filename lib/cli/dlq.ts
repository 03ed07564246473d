import { isArn } from '../../lambdas/domain/aws/arn';
import { groups } from '../../lambdas/runtime/concurrency';
import { type DlqMessage, fullDeadLetter, readDlqMessage } from './dead-letters/dead-letter';
import { FILTER_FLAGS, matcher } from './dead-letters/filter';
import { DeadLetterQueue } from './dead-letters/queue';
import { type Replayed, replayDeadLetters, replayFromTable, reportReplay } from './dead-letters/replay';
import { command, type Session } from './shell/command';
import { Failure, UsageError, verdict } from './shell/exit';
import { brief, count, table, when } from './shell/format';
import { writingTo } from './shell/output-file';
import { numberFlag, textFlag } from './shell/values';

const NO_MATCH = 'No dead letter matches.';

function withQueue<Result>(
  session: Session,
  work: (queue: DeadLetterQueue<DlqMessage>) => Promise<Result>,
): Promise<Result> {
  if (!session.deployment.stack) {
    throw new Failure(
      'The dead-letter queue is in SQS, and a URL and a key reach only the API. Use --stack, --outputs-file or --dev.',
      'These work without the queue: trace, dlq replay --message, endpoints recover.',
    );
  }
  const url = session.deployment.stack.outputs.DeadLetterQueueUrl;
  return DeadLetterQueue.use(session, { url, read: readDlqMessage }, work);
}

function overview(deadLetters: readonly DlqMessage[]): string[] {
  const kinds = groups(deadLetters, ({ endpointId, reason }) => `${endpointId} ${reason}`);
  return table(
    kinds.sort((a, b) => b.length - a.length),
    {
      count: ({ length }) => length,
      application: ([{ appUid, appId }]) => appUid ?? appId,
      endpoint: ([{ endpointId }]) => endpointId,
      reason: ([{ reason }]) => reason,
      url: ([{ url }]) => url && (isArn(url) ? url : brief(url)),
    },
  );
}

function listing(newestFirst: readonly DlqMessage[], limit: number): string[] {
  if (newestFirst.length === 0) return [NO_MATCH];
  const more = newestFirst.length - limit;
  return [
    ...overview(newestFirst),
    '',
    ...table(newestFirst.slice(0, limit), {
      'given up': ({ failedAt }) => when(failedAt),
      message: ({ msgId }) => msgId,
      endpoint: ({ endpointId }) => endpointId,
      'event type': ({ eventType }) => eventType,
      summary: ({ summary }) => brief(summary, 120),
    }),
    ...(more > 0 ? [`${more} more. Raise --limit, or add a filter.`] : []),
  ];
}

async function confirmOn(
  { terminal, deployment }: Session,
  verb: string,
  deadLetters: readonly DlqMessage[],
): Promise<void> {
  terminal.note(...overview(deadLetters));
  await terminal.confirm(`${verb} ${count(deadLetters.length, 'dead letter')} of ${deployment.label}?`);
}

const list = command({
  summary: 'Count the dead letters by endpoint and reason, and list the newest',
  details: [
    'Every `dlq` command hides the dead letters from other readers while it works:',
    '  docs/reference/commands.md#reading-a-dead-letter-queue',
  ],
  flags: { ...FILTER_FLAGS, limit: numberFlag('N', 'how many to list (default: 50, or with --json all)') },
  async run(session, flags) {
    const isWanted = await matcher(session, flags);
    const { deadLetters, missed } = await withQueue(session, async (queue) => {
      return { deadLetters: (await queue.read(isWanted)).reverse(), missed: queue.missed };
    });
    const shown = deadLetters.slice(0, flags.limit).map(({ job: _job, publishedAt: _at, ...deadLetter }) => deadLetter);
    session.terminal.result(shown, () => listing(deadLetters, flags.limit ?? 50));
    return verdict(false, missed > 0);
  },
});

const show = command({
  summary: 'Print whole dead letters: payload, headers, history and last response',
  details: ['The id is a message id, an `eventId`, or the SQS id of a DLQ message.'],
  argument: '[id]',
  flags: FILTER_FLAGS,
  async run(session, flags, id) {
    if (!id && !flags.message) throw new UsageError('Name a message. For many dead letters, use dlq export.');
    const passes = await matcher(session, flags);
    const isWanted = (deadLetter: DlqMessage): boolean =>
      passes(deadLetter) && (!id || [deadLetter.msgId, deadLetter.eventId, deadLetter.sqsId].includes(id));
    const fullDeadLetters: object[] = [];
    const missed = await withQueue(session, async (queue) => {
      await queue.read(isWanted, (deadLetter, message) => fullDeadLetters.push(fullDeadLetter(deadLetter, message)));
      return queue.missed;
    });
    if (fullDeadLetters.length === 0) throw new Failure(NO_MATCH);
    session.terminal.result(fullDeadLetters, () =>
      fullDeadLetters.flatMap((deadLetter) => JSON.stringify(deadLetter, undefined, 2).split('\n')),
    );
    return verdict(false, missed > 0);
  },
});

const replay = command({
  summary: "Send dead letters' deliveries again, at each endpoint's pace",
  details: [
    'It asks first, unless you give --message. It is safe to interrupt and to run again.',
    'A dead letter is removed once its replay is stored. It is also removed, and nothing is sent, if its delivery has',
    '  since succeeded or been replayed, as after `endpoints recover`.',
    'A dead letter stays if its endpoint is disabled or deleted, its message is past retention, or its payload is erased.',
    '--message also works without the dead letter: after it has expired (14 days), or with only a URL and a key.',
  ],
  flags: FILTER_FLAGS,
  async run(session, flags) {
    const { message } = flags;
    if (message && !session.deployment.stack) {
      const results = await replayFromTable(session, message, flags);
      session.terminal.note('A URL and a key do not reach the dead-letter queue, so no dead letter was removed.');
      return reportReplay(session, results, 0);
    }
    const isWanted = await matcher(session, flags);
    const results: Replayed[] = [];
    const missed = await withQueue(session, async (queue) => {
      const deadLetters = await queue.read(isWanted);
      if (!message && deadLetters.length > 0) await confirmOn(session, 'Replay', deadLetters);
      await replayDeadLetters(session, queue, deadLetters, results);
      return queue.missed;
    }).catch((error) => {
      if (results.length > 0) reportReplay(session, results, 0);
      throw error;
    });
    // The dead letter may have expired: the table keeps a message for longer.
    if (message && results.length === 0)
      return reportReplay(session, await replayFromTable(session, message, flags), 0);
    return reportReplay(session, results, missed);
  },
});

const exportAll = command({
  summary: 'Write whole dead letters as JSON Lines, and leave them in the queue',
  flags: { ...FILTER_FLAGS, out: textFlag('FILE', 'write to this file in place of standard output') },
  async run(session, flags) {
    const isWanted = await matcher(session, flags);
    const { exported, missed } = await writingTo(session, flags.out, (write) =>
      withQueue(session, async (queue) => {
        const deadLetters = await queue.read(isWanted, (deadLetter, message) =>
          write(JSON.stringify(fullDeadLetter(deadLetter, message))),
        );
        return { exported: deadLetters.length, missed: queue.missed };
      }),
    );
    session.terminal.note(`Exported ${count(exported, 'dead letter')}.`);
    return verdict(false, missed > 0);
  },
});

const discard = command({
  summary: 'Remove dead letters without sending anything',
  details: ['It asks first. Their deliveries stay failed, and `endpoints recover` can still replay them.'],
  flags: FILTER_FLAGS,
  async run(session, flags) {
    const isWanted = await matcher(session, flags, { destroys: true });
    return withQueue(session, async (queue) => {
      const deadLetters = await queue.read(isWanted);
      if (deadLetters.length > 0) await confirmOn(session, 'Discard', deadLetters);
      const kept = await queue.discard(deadLetters);
      const removed = deadLetters.length - kept;
      session.terminal.result({ removed, kept }, () => [
        `Removed ${count(removed, 'dead letter')}.${kept > 0 ? ` SQS kept ${kept}; run this again.` : ''}`,
      ]);
      return verdict(kept > 0, queue.missed > 0);
    });
  },
});

export default { commands: { list, show, replay, export: exportAll, discard } };
