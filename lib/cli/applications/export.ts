import { forEachConcurrently } from '../../../lambdas/runtime/concurrency';
import { type Api, path, Refusal } from '../deployment/api';
import { LANES } from '../importing/move';
import { command } from '../shell/command';
import { UsageError } from '../shell/exit';
import { count } from '../shell/format';
import { writingTo } from '../shell/output-file';
import { textFlag } from '../shell/values';
import { CREDENTIAL, OWNER, withoutCredentials } from './credentials';
import { isPolling, type Row } from './row';
import { type Application, listEndpoints, readApplication, readStored, type Stored } from './stored';
import { csvLines, jsonLines } from './write';

/** An endpoint that still waits for a credential gets the row that it was imported from. */
function rowOf({ row, held, waitsFor }: Stored): Row {
  // The API has only the public half of an ed25519 key.
  const keepsSecret = row.signatureScheme !== 'ed25519' && !waitsFor.includes('secret') && !isPolling(row);
  const lacking = waitsFor.filter((one) => CREDENTIAL.test(one));
  const disabled = lacking.length > 0 ? waitsFor.includes(OWNER) || null : row.disabled;
  return withoutCredentials({ ...row, disabled }, [...held, ...lacking], keepsSecret);
}

/** What is deleted during the export is left out. */
function unlessDeleted(error: unknown): undefined {
  if (error instanceof Refusal && error.status === 404) return undefined;
  throw error;
}

async function rowsOf(api: Api, application: Application, withSecrets: boolean, onRead: () => void): Promise<Row[]> {
  const own = await readApplication(api, application);
  const rows: Row[] = [];
  for (const endpoint of await listEndpoints(api, application.id)) {
    const stored = await readStored(api, application.id, endpoint, withSecrets).catch(unlessDeleted);
    if (stored) rows.push({ ...own, ...rowOf(stored) });
    onRead();
  }
  return rows.length > 0 ? rows : [own];
}

export default command({
  summary: 'Write every application and endpoint in the form that `applications import` reads',
  details: [
    "It never writes a URL's secret, custom headers, OAuth2, a client key or a script's variables.",
    'The column `lacks` names the credentials that were left out of a row. Such a row is imported disabled.',
    'It needs an admin key. What else is left out: docs/reference/import-file.md#the-export',
  ],
  flags: {
    out: textFlag('FILE', 'a file that only you can read, in place of standard output'),
    csv: { help: 'CSV in place of JSON Lines, as when FILE ends in .csv' },
    secrets: { help: 'include the signing secrets; needs --out' },
    app: textFlag('APP', 'only this application'),
  },
  async run(session, { out, csv = false, secrets = false, app }) {
    const { terminal } = session;
    if (secrets && !out) {
      throw new UsageError(
        '--secrets needs --out FILE, which keeps the file from other users. For a pipe, give --out -.',
      );
    }
    const applications = app
      ? [await session.api.get<Application>(path`/app/${app}`)]
      : await session.api.list<Application>('/app');
    const api = session.api.patient();
    const rows: Row[] = [];
    let seen = 0;
    const onRead = (): void => terminal.progress(count(++seen, 'endpoint'));
    await writingTo(session, out, async (write) => {
      const read = async (one: Application): Promise<void> =>
        void rows.push(...((await rowsOf(api, one, secrets, onRead).catch(unlessDeleted)) ?? []));
      await forEachConcurrently(applications, read, LANES);
      const key = (row: Row): string => `${row.application} ${row.endpoint}`;
      rows.sort((a, b) => (key(a) < key(b) ? -1 : 1));
      for (const line of (csv || /\.csv$/i.test(out ?? '') ? csvLines : jsonLines)(rows)) write(line);
    });
    const endpoints = count(rows.filter(({ endpoint }) => endpoint).length, 'endpoint');
    const lacking = rows.filter(({ lacks }) => lacks).length;
    terminal.note(
      `Exported ${count(new Set(rows.map((row) => row.application)).size, 'application')} and ${endpoints}.`,
    );
    if (lacking > 0) {
      const advice = secrets ? '' : ' For the signing secrets, add --secrets.';
      terminal.note(
        `${count(lacking, 'row lacks', 'rows lack')} a credential, and would be imported disabled.${advice}`,
      );
    }
  },
});
