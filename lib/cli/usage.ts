import type { TaskOut } from '../../lambdas/api/tasks/routes';
import type { ReportOut } from '../../lambdas/api/usage/routes';
import type { LineOut } from '../../lambdas/api/usage/views';
import { iso, SECOND } from '../../lambdas/domain/time';
import { path } from './deployment/api';
import { command, type Session, type ValueFlag } from './shell/command';
import { csv } from './shell/csv';
import { EXIT, Failure, UsageError } from './shell/exit';
import { count, table, when } from './shell/format';
import { listFlag, refuse, required } from './shell/values';

interface Month {
  readonly name: string;
  readonly since: string;
  readonly until: string;
}

const MONTH_FLAG: ValueFlag<Month> = {
  value: 'MONTH',
  help: 'a calendar month in UTC, such as 2030-01',
  read(name, flag) {
    const [, year, month] = /^(2\d{3})-(0[1-9]|1[0-2])$/.exec(name) ?? refuse(flag, 'a month such as 2030-01', name);
    const start = (monthsLater: number): string => iso(Date.UTC(Number(year), Number(month) - 1 + monthsLater));
    return { name, since: start(0), until: start(1) };
  },
};

async function waitFor({ api, host, terminal }: Session, taskId: string): Promise<void> {
  for (;;) {
    await host.sleep(SECOND);
    const { status, data } = await api.get<TaskOut>(path`/background-task/${taskId}`);
    if (status === 'failed') throw new Failure(`The count failed. ${data.error}.`);
    if (status === 'finished') return;
    terminal.progress(`${count(data.examined, 'application')} counted`);
  }
}

export default command({
  summary: "Show each application's messages and deliveries in a month",
  details: [
    'A delivery is one message to one endpoint, whatever its result and however many attempts it took.',
    'It includes deleted applications, and needs an admin or read key for all applications.',
    'A month is in UTC, and is final 25 hours after its end. For a month that has no numbers, the command fails.',
    'Unless the numbers are final and exact, it says why, `complete` is false in CSV and JSON, and it exits with 4.',
    "In CSV, a uid or name that a spreadsheet could run as a formula gets a ' before it.",
  ],
  flags: {
    month: required(MONTH_FLAG),
    app: listFlag('APPS', 'only these applications, by id or uid (default: all that have usage)'),
    csv: { help: 'print CSV, for a spreadsheet' },
  },
  async run(session, flags) {
    const { api, terminal } = session;
    const { name: month, since, until } = flags.month;
    if (flags.csv && 'json' in flags && flags.json) throw new UsageError('Choose one of --csv and --json.');
    const report = await api.call<ReportOut>('POST', '/stats/usage/app', { since, until, appIds: flags.app });
    const { id, complete, gaps, unresolvedAppIds } = report;
    if (unresolvedAppIds.length > 0) throw new Failure(`There is no application ${unresolvedAppIds.join(', ')}.`);
    await waitFor(session, id);

    const applications = (await api.list<LineOut>(path`/stats/usage/app/${id}`)).map((line) => {
      const { appId, appUid, appName, deleted, messages, messageDestinations } = line;
      return { id: appId, uid: appUid, name: appName, deleted, messages, deliveries: messageDestinations };
    });
    const sum = (what: 'messages' | 'deliveries'): number => applications.reduce((all, one) => all + one[what], 0);
    const total = { messages: sum('messages'), deliveries: sum('deliveries') };
    terminal.result({ month, since, until, complete, gaps, total, applications }, () => {
      if (flags.csv) {
        return csv(applications, {
          month: () => month,
          id: ({ id }) => id,
          uid: ({ uid }) => uid,
          name: ({ name }) => name,
          deleted: ({ deleted }) => String(deleted),
          messages: ({ messages }) => messages,
          deliveries: ({ deliveries }) => deliveries,
          complete: () => String(complete),
        });
      }
      const lines = table(applications, {
        id: ({ id }) => id,
        uid: ({ uid }) => uid,
        messages: ({ messages }) => messages,
        deliveries: ({ deliveries }) => deliveries,
        name: ({ name }) => name ?? '(deleted)',
      });
      const amounts = `${count(total.messages, 'message')} and ${count(total.deliveries, 'delivery', 'deliveries')}`;
      return [...lines, '', `${month}${complete ? '' : ', partial'}: ${amounts}.`];
    });
    terminal.note(...gaps.map((gap) => `${when(gap.since)} to ${when(gap.until)}: ${gap.detail}.`));
    return complete ? EXIT.done : EXIT.incomplete;
  },
});
