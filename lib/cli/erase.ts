import type { HolderOut } from '../../lambdas/api/messages/holders-route';
import type { TaskOut } from '../../lambdas/api/tasks/routes';
import { SECOND } from '../../lambdas/domain/time';
import { tag as tagField } from '../../lambdas/publishing/fields';
import { chooseHolder, noSuchApplication, readHolders } from './dead-letters/holders';
import { path } from './deployment/api';
import { type Cleared, clearDeadLetters, clearSourceLetters, NOTHING_CLEARED, type Subject } from './erasure/queues';
import { listRemains } from './erasure/remains';
import { command, type Session, type ValueFlag } from './shell/command';
import { Failure, UsageError, verdict } from './shell/exit';
import { count, table, when } from './shell/format';
import { APP_FLAG, refuse } from './shell/values';
import { waitForTask } from './tasks';

const TAG_FLAG: ValueFlag<string> = {
  value: 'TAG',
  help: 'erase the messages that have this tag',
  read: (text, flag) => (tagField.safeParse(text).success ? text : refuse(flag, 'a tag: ASCII with no spaces', text)),
};

async function question({ api, deployment }: Session, { name, tag }: Subject, holder?: HolderOut): Promise<string> {
  const end = `in ${deployment.label}? This cannot be undone.`;
  if (!holder) return `No application has the uid ${name}. Erase the sources' dead letters that name it, ${end}`;
  if (holder.state !== 'live') return `Erase what is left of the deleted application ${holder.id}, ${end}`;
  const application = await api.get<{ name: string; createdAt: string }>(path`/app/${holder.id}`);
  const whose = `${JSON.stringify(application.name)} (${holder.id}, created ${when(application.createdAt)})`;
  const what = tag === undefined ? 'ALL messages' : `the messages tagged ${tag}`;
  return `Erase the payloads, responses and dead letters of ${what} of ${whose}, ${end}`;
}

async function eraseContent(session: Session, appId: string, tag?: string): Promise<TaskOut['data']> {
  const body = tag === undefined ? { all: true } : { tag };
  const started = await session.api.call<TaskOut>('POST', path`/app/${appId}/erasure`, body);
  session.terminal.note('It takes about three minutes or more, because it waits for attempts that are under way.');
  const { status, data } = await waitForTask(session, started);
  if (status === 'failed') throw new Failure(`The erasure has failed, so run this again: ${data.error}.`);
  return data;
}

/** The deletion has started a task, which removes the application's own row last. */
async function waitUntilGone({ api, host, terminal }: Session, appId: string): Promise<void> {
  terminal.note('The deletion is still erasing its rows. That takes three minutes or more.');
  do {
    await host.sleep(5 * SECOND);
    const task = await api.find<TaskOut>(path`/background-task/${appId.replace('app_', 'qtask_')}`);
    terminal.progress(task?.data.error ?? `${count(task?.data.affected ?? 0, 'message')} erased`);
  } while ((await readHolders(api, appId))[0]?.state === 'erasing');
}

/** The queues come last, because until the table is erased a dead letter can still be written with its payload. */
async function erase(
  session: Session,
  subject: Subject,
  holder?: HolderOut,
): Promise<{ task?: TaskOut['data']; deadLetters: Cleared; events: Cleared }> {
  try {
    const task = holder?.state === 'live' ? await eraseContent(session, holder.id, subject.tag) : undefined;
    if (holder?.state === 'erasing') await waitUntilGone(session, holder.id);
    if (!session.deployment.stack) return { task, deadLetters: NOTHING_CLEARED, events: NOTHING_CLEARED };
    const until = task?.until ? Date.parse(task.until) : undefined;
    const deadLetters = await clearDeadLetters(session, { ...subject, until });
    return { task, deadLetters, events: await clearSourceLetters(session, subject) };
  } catch (error) {
    session.terminal.note('The erasure is not complete. Run this command again: only it removes the dead letters.');
    throw error;
  }
}

export default command({
  summary: "Erase the payloads, responses and dead letters of an application's messages, and list what outlives that",
  details: [
    'It asks first, and takes three minutes or more. It covers what was published before it started.',
    'An erased message is never sent again, and its history stays.',
    'It is safe to interrupt, but run it again then: only the command removes dead letters.',
    'More: docs/reference/commands.md#what-erase-covers',
  ],
  flags: { app: APP_FLAG, tag: TAG_FLAG, all: { help: "erase all messages, and the sources' dead letters too" } },
  async run(session, { app: name, tag, all }) {
    const { terminal, deployment } = session;
    if ((tag !== undefined) === Boolean(all)) throw new UsageError('Give either --tag TAG or --all.');
    const holder = await chooseHolder(session, name, true);
    if (!holder && (!all || !deployment.stack?.sources.length)) noSuchApplication(name);
    const isDeleted = holder?.state !== 'live';
    if (isDeleted && !all) throw new UsageError('The application was deleted, with its tags. Use --all.');
    const subject = { name, appId: holder?.id, tag };
    await terminal.confirm(await question(session, subject, holder));

    const { task, deadLetters, events } = await erase(session, subject, holder);
    const [kept, missed] = [deadLetters.kept + events.kept, deadLetters.missed + events.missed];
    // A misspelt uid must not look like an erasure.
    if (!holder && events.removed + kept + missed === 0) noSuchApplication(name);
    if (holder?.state === 'gone' && holder.id === name)
      terminal.note('No application has this id now. An id that never existed looks the same, so check its spelling.');
    const remains = await listRemains(session, {
      isDeleted,
      hasTag: tag !== undefined,
      historyExpiresAt: task?.historyExpiresAt,
      doubtfulDeadLetters: deadLetters.doubtful,
      doubtfulEvents: events.doubtful,
    });
    const isIncomplete = missed > 0 || !deployment.stack;
    const result = {
      appId: holder?.id ?? null,
      isComplete: !isIncomplete && kept === 0,
      messages: task?.affected ?? 0,
      deadLetters: deadLetters.removed,
      sourceDeadLetters: events.removed,
      remains,
    };
    terminal.result(result, () => [
      task
        ? `Erased the payloads and responses of ${count(task.affected, 'message')}.`
        : `The table and the bucket hold no message of ${holder?.id ?? name}.`,
      deployment.stack
        ? `Removed ${count(deadLetters.removed, 'dead letter')}, and ${events.removed} of sources.`
        : 'A URL and a key do not reach the dead letters. Use --stack, --outputs-file or --dev.',
      ...(result.isComplete ? [] : ['The erasure is NOT complete: dead letters may be left. Run this again.']),
      '',
      'These copies outlive the erasure. DynamoDB can take a few days more to remove an expired row.',
      ...table(remains, { copy: (one) => one.copy, until: (one) => when(one.until), holds: (one) => one.holds }),
    ]);
    return verdict(kept > 0, isIncomplete);
  },
});
