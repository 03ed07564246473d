import { DAY, iso } from '../../../lambdas/domain/time';
import type { AuditEntry } from '../audit';
import { type Api, path } from '../deployment/api';
import { command, type Session } from '../shell/command';
import { Failure, UsageError, verdict } from '../shell/exit';
import { when } from '../shell/format';
import { APP_FLAG, required, textFlag, timeFlag } from '../shell/values';
import { readAccounts } from './accounts';
import { countRefused } from './refused';
import { findRepairs } from './repairs';
import { type Diagnosis, reportLines } from './report';

interface Question {
  readonly app: string;
  readonly since: string;
  readonly until: string;
  readonly endpoint?: string;
}

/** A tenant can edit in a loop. */
const MOST_CHANGES = 200;
/** The most that SQS keeps a message. */
const DEAD_LETTER_DAYS = 14;

/** Up to now, whatever the range: a later change explains why today's subscription is not that of the time. */
async function readChanges(api: Api, appId: string, { since, endpoint }: Question): Promise<AuditEntry[]> {
  const newest: AuditEntry[] = [];
  for await (const page of api.pages<AuditEntry>(path`/app/${appId}/audit`, { since, endpoint_id: endpoint })) {
    if (newest.push(...page) > MOST_CHANGES) break;
  }
  return newest;
}

/** A producer may still use a uid that the application no longer has. */
function formerUids(changes: readonly AuditEntry[]): string[] {
  const own = changes.filter(({ objectType }) => objectType === 'application').flatMap((entry) => entry.changes);
  return own.flatMap(({ field, old }) => (field === 'uid' && old) || []);
}

async function diagnose(session: Session, question: Question): Promise<Diagnosis> {
  const { api, terminal, deployment } = session;
  const { app, since, until } = question;
  const application = await api.find<{ id: string; uid?: string }>(path`/app/${app}`);
  const { id: appId = null, uid } = application ?? {};
  const accounts = appId
    ? await readAccounts(api, appId, question, (text) => terminal.progress(text))
    : { since, messages: 0, endpoints: [] };
  const newest = appId ? await readChanges(api, appId, question) : [];
  const changes = newest.slice(0, MOST_CHANGES).reverse();
  const names = [app, appId, uid, ...formerUids(changes)].filter((name) => typeof name === 'string');
  const { refused, gaps } = await countRefused(session, names, question);
  if (!appId && refused.every(({ application }) => application === null))
    throw new Failure(`No application has the id or uid ${app}.`, ...gaps);

  if (accounts.since > since) gaps.push(`Messages from before ${when(accounts.since)} are past their retention.`);
  if (deployment.stack?.sources.length && since < iso(Date.now() - DEAD_LETTER_DAYS * DAY))
    gaps.push(`A source keeps what it refused for only ${DEAD_LETTER_DAYS} days.`);
  if (newest.length > MOST_CHANGES)
    gaps.push(
      `These are the latest ${MOST_CHANGES} changes. For all: webhook-sender audit --app ${appId} --since ${since}`,
    );
  const repairs = findRepairs(appId ?? app, accounts.endpoints, changes, refused);
  const { messages, endpoints } = accounts;
  return {
    appId,
    since: [accounts.since, until].sort()[0] ?? since,
    until,
    messages,
    endpoints,
    refused,
    changes,
    gaps,
    repairs,
  };
}

export default command({
  summary: "Account for each of an application's messages at each endpoint, and say how to repair what is missing",
  details: [
    'It changes nothing, and needs an admin or read key for all applications.',
    'It also lists the events that a source refused, and the changes to the application since --since.',
    'It exits with 3 if a delivery has failed or there is something to repair.',
    'How to read the report: docs/reference/commands.md#outcomes-of-diagnose',
  ],
  flags: {
    app: APP_FLAG,
    since: required(timeFlag('published at or after')),
    until: timeFlag('published at or before'),
    endpoint: textFlag('ENDPOINT', 'only this endpoint'),
  },
  async run(session, { until = iso(Date.now()), ...flags }) {
    if (flags.since > until) throw new UsageError('--since is later than --until, which is now by default.');
    const diagnosis = await diagnose(session, { ...flags, until });
    session.terminal.result(diagnosis, () => reportLines(diagnosis));
    const { repairs, endpoints, gaps } = diagnosis;
    const needsAttention =
      repairs.some(({ optional }) => !optional) || endpoints.some(({ counts }) => counts.failed > 0);
    return verdict(needsAttention, gaps.length > 0);
  },
});
