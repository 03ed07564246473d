import type { ReceiptOut } from '../../lambdas/api/pauses/withdrawal-routes';
import type { TaskOut } from '../../lambdas/api/tasks/routes';
import { path } from './deployment/api';
import { SCOPE_FLAGS, scopeOf } from './pause';
import { command, type Session } from './shell/command';
import { csv } from './shell/csv';
import { EXIT, type ExitCode, UsageError } from './shell/exit';
import { type Cell, count, table, when } from './shell/format';
import { textFlag, timeFlag } from './shell/values';
import { followTask, showTask, WAIT_FLAGS, waitForTask } from './tasks';

const CELLS: Record<string, (receipt: ReceiptOut) => Cell> = {
  application: ({ appUid, appId }) => appUid ?? appId,
  endpoint: ({ endpointId }) => endpointId,
  url: ({ url }) => url,
  message: ({ msgId }) => msgId,
  eventId: ({ eventId }) => eventId,
  type: ({ eventType }) => eventType,
  received: ({ received }) => received,
  time: ({ at }) => when(at),
  detail: ({ detail }) => detail,
};

const CORRECTIONS = 'A correction needs a new eventId: one that was withdrawn stays taken.';

function conclusion({ data: { mode, affected } }: TaskOut, receipts: readonly ReceiptOut[]): string[] {
  const messages = count(affected, 'message');
  const distinct = (name: 'appId' | 'msgId'): number => new Set(receipts.map((receipt) => receipt[name])).size;
  const reached = `${count(distinct('appId'), 'application')} may have received ${distinct('msgId')} of them. Tell those customers.`;
  return [
    mode === 'dry-run' ? `This would withdraw ${messages}. Nothing was changed.` : `Withdrew ${messages}.`,
    ...(affected > 0 ? [receipts.length > 0 ? reached : 'Nobody has received any of them.', CORRECTIONS] : []),
  ];
}

async function report(session: Session, started: TaskOut, asCsv?: boolean): Promise<ExitCode> {
  const { api, terminal } = session;
  const task = await waitForTask(session, started);
  if (task.status === 'failed' || task.data.mode === 'clear') return showTask(session, task);
  const receipts = await api.list<ReceiptOut>(path`/withdrawal/${task.id}/receipts`);
  if (asCsv) terminal.note(...conclusion(task, receipts));
  terminal.result({ ...task, receipts }, () =>
    asCsv
      ? csv(receipts, CELLS)
      : [...(receipts.length > 0 ? [...table(receipts, CELLS), ''] : []), ...conclusion(task, receipts)],
  );
  return EXIT.done;
}

export default command({
  summary: 'Withdraw messages that should not have been published, and list who has already received them',
  details: [
    'Pause them first. This takes a little over a minute, because it waits for the attempts that are under way.',
    'Select them with --since and any of --type, --app, --tag or --all. Or give their ids: with --app, `eventId`s work too.',
    'A corrected message needs a new `eventId`.',
  ],
  argument: '[ids...]',
  flags: {
    ...SCOPE_FLAGS,
    tag: textFlag('TAG', 'only messages with this tag'),
    since: timeFlag('published at or after'),
    until: timeFlag('published at or before (default: now)'),
    'dry-run': { help: 'count them and list who has received them, and change nothing' },
    undo: { help: 'undo the withdrawal, so that a resend or a recovery can send them' },
    result: textFlag('TASK', 'print the result of an earlier cancel again'),
    csv: { help: 'print CSV, for a spreadsheet' },
    ...WAIT_FLAGS,
  },
  async run(session, flags, argument) {
    const { api } = session;
    const { type, app, all, tag, since, until, undo, result, 'dry-run': dryRun } = flags;
    const ids = argument?.split(/[\s,]+/).filter(Boolean);
    if (flags.csv && 'json' in flags && flags.json) throw new UsageError('Choose one of --csv and --json.');
    if (undo && dryRun) throw new UsageError('Choose one of --undo and --dry-run.');
    const isRange = [type, tag, since, until].some(Boolean) || all;
    if (result && (isRange || ids || app || undo || dryRun)) throw new UsageError('--result selects no messages.');
    if (result) return report(session, await api.get(path`/background-task/${result}`), flags.csv);
    if (ids && isRange) throw new UsageError('Ids go with --app only.');
    if (!ids && Boolean(type ?? app ?? tag) === all)
      throw new UsageError('Give --type, --app or --tag, or else --all or ids.');
    if (!ids && !since) throw new UsageError('--since TIME is required, unless you give ids.');

    const selection = { ...scopeOf(flags), tag, since, until, ids };
    const task = await (undo
      ? api.call<TaskOut>('POST', '/withdrawal/clear', selection)
      : api.call<TaskOut>('POST', '/withdrawal', { ...selection, dryRun }));
    return flags['no-wait'] ? followTask(session, task, true) : report(session, task, flags.csv);
  },
});
