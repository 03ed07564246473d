import { archiving } from '../../../lambdas/api/event-types/merge';
import { path } from '../deployment/api';
import { readInput } from '../records/input';
import { command } from '../shell/command';
import { UsageError, verdict } from '../shell/exit';
import { readWebhooks } from './read';
import { isChange, reportLines } from './report';
import { send } from './send';

export default command({
  summary: "Import an OpenAPI file's webhooks as event types, and print what changed",
  details: [
    'The file is YAML or JSON, or - for standard input. A mistake anywhere in it changes nothing.',
    'It needs an admin key for all applications, also with --check.',
  ],
  argument: '<file>',
  flags: {
    check: { help: 'change nothing, and exit with 3 if a push would' },
    'remove-versions': { help: "remove the versions that the file's webhooks do not have" },
    'archive-others': { help: 'archive the event types that are not in the file' },
  },
  async run(session, flags, file) {
    const { api, host, terminal } = session;
    const { check: isCheck = false, 'remove-versions': removeVersions = false, 'archive-others': archives } = flags;
    const { name, bytes } = await readInput(host, file);
    const webhooks = new Map((await readWebhooks(name, bytes)).map((one) => [one.entry.name, one]));
    if (archives && webhooks.size === 0) {
      throw new UsageError(`${name} has no webhooks, so --archive-others would archive every event type.`);
    }

    // Every part is checked before the first is saved. This is also the report: a retried save would find no changes.
    const entries = [...webhooks.values()].map(({ entry }) => entry);
    const planned = await send(session, entries, { dryRun: true, removeVersions });
    const active = await api.list<{ name: string }>('/event-type');
    const others = active.map((one) => one.name).filter((one) => !webhooks.has(one));
    const results = [
      ...planned.map((one) => ({ ...one, renamedFrom: webhooks.get(one.name)?.renamedFrom })),
      ...(archives ? others.map(archiving) : []),
    ];

    if (!isCheck) {
      const changed = planned.filter(isChange).flatMap((one) => webhooks.get(one.name)?.entry ?? []);
      try {
        await send(session, changed, { dryRun: false, removeVersions });
        for (const other of archives ? others : []) await api.call('DELETE', path`/event-type/${other}`);
      } catch (error) {
        terminal.note('Some event types may have been changed. Push again to do the rest.');
        throw error;
      }
    }
    const report = { isCheck, results, notInFile: archives ? [] : others };
    terminal.result(report, () => reportLines(report));
    return verdict(isCheck && results.some(isChange), false);
  },
});
