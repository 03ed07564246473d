import type { Settings } from '../../../lambdas/domain/settings';
import { chunks, forEachConcurrently, groups } from '../../../lambdas/runtime/concurrency';
import { LANES, Move } from '../importing/move';
import { Report } from '../importing/report';
import { readInput } from '../records/input';
import { command } from '../shell/command';
import { count } from '../shell/format';
import { checkFile } from './check-file';
import { copyCustomer } from './copy';
import { readRows } from './read';
import { ALL_COLUMNS, byName } from './row';
import type { Application } from './stored';

export default command({
  summary: 'Create applications and endpoints from a CSV or JSON Lines, with a row for each endpoint',
  details: [
    'It needs an admin key, and checks the whole file first. A file of - is standard input.',
    'Running it again finishes the work, and never changes an endpoint that has been enabled.',
    'The format: docs/reference/import-file.md',
    'The columns:',
    ...chunks(ALL_COLUMNS, 7).map((names, at, all) => `  ${names.join(', ')}${at < all.length - 1 ? ',' : ''}`),
  ],
  argument: '<file>',
  flags: {
    'dry-run': { help: 'check the file, compare it with the deployment, and change nothing' },
    disabled: { help: 'enable no endpoint; a run without this flag enables them' },
    update: {
      help: "write the file's values over endpoints that have never been enabled, and create any that is missing",
    },
  },
  async run({ host, terminal, api }, { 'dry-run': isDryRun = false, disabled = false, update = false }, file) {
    const { name, bytes } = await readInput(host, file);
    const rows = readRows(name, bytes);
    const { settings: stack } = await api.get<{ settings: Settings }>('/service');
    const customers = await checkFile(name, rows, stack);
    const endpoints = customers.flatMap((one) => one.endpoints);
    terminal.note(`${name} has ${count(customers.length, 'application')} and ${count(endpoints.length, 'endpoint')}.`);
    // Many secrets suit several schemes, so nothing else would show that the stack lacks the house format.
    for (const group of groups(endpoints, ({ row }) => row.signatureScheme as string)) {
      terminal.note(
        `${count(group.length, 'endpoint has', 'endpoints have')} the scheme ${group[0].row.signatureScheme}.`,
      );
    }

    const move = new Move(api.patient(), new Report(isDryRun, 'the file', ['applications', 'endpoints']), terminal);
    const options = { keepsDisabled: disabled, overwrites: update };
    const code = await move.run(async () => {
      const known = byName(await move.api.list<Application>('/app'));
      await forEachConcurrently(customers, (one) => copyCustomer(move, one, options, known.get(one.uid)), LANES);
    });
    if (disabled && !isDryRun)
      terminal.note('No endpoint was enabled. To enable them, run this again without --disabled.');
    return code;
  },
});
