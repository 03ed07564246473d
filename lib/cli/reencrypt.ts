import type { ReencryptOut, VersionsOut } from '../../lambdas/api/encryption/routes';
import { BACKUP_DAYS } from '../../lambdas/domain/erasure';
import { DAY, iso, MINUTE, SECOND } from '../../lambdas/domain/time';
import { KEYS_MAX_AGE_MS } from '../../lambdas/store/core/cipher';
import { command, type Session } from './shell/command';
import { Failure, verdict } from './shell/exit';
import { count, duration, table, when } from './shell/format';

/** Outlasts the functions' copies of the secret, a request that has encrypted with one, and the lag of an index. */
const SETTLE_MS = KEYS_MAX_AGE_MS + MINUTE;
/** The longest life of an OAuth2 token or an idempotency record. Those are left to expire. */
const SHORT_LIVED_MS = DAY;

type Totals = Omit<ReencryptOut, 'iterator'>;

function checkVersions({ currentVersion, otherVersions }: VersionsOut): void {
  if (otherVersions.length === 0) {
    throw new Failure(
      `The encryption secret has only version ${currentVersion}. Keep that, add a new one and make it current:`,
      '  {"current": "2", "1": "<as before>", "2": "<the output of openssl rand -hex 32>"}',
    );
  }
  // Going on would end with a date on which to remove the new key.
  const newer = otherVersions.find((version) => Number(version) > Number(currentVersion));
  if (newer) throw new Failure(`The encryption secret has a version ${newer}, but "current" is ${currentVersion}.`);
}

async function reencryptAll({ api, terminal }: Session, currentVersion: string): Promise<Totals> {
  const totals: Totals = { currentVersion, examined: 0, reencrypted: 0, unreadable: [] };
  const patient = api.patient();
  let iterator: string | null = null;
  do {
    const page: ReencryptOut = await patient.call('POST', '/encryption/reencrypt', { iterator });
    if (page.currentVersion !== currentVersion)
      throw new Failure(`The current version has changed to ${page.currentVersion}. Run this again.`);
    totals.examined += page.examined;
    totals.reencrypted += page.reencrypted;
    totals.unreadable.push(...page.unreadable);
    terminal.progress(`${count(totals.examined, 'endpoint')} examined, ${totals.reencrypted} re-encrypted`);
    ({ iterator } = page);
  } while (iterator);
  return totals;
}

function unreadableLines({ unreadable }: Totals): string[] {
  return [
    `The secrets of ${count(unreadable.length, 'endpoint')} cannot be decrypted, so keep every version for now:`,
    ...table(
      unreadable,
      { application: (one) => one.appId, endpoint: (one) => one.endpointId, version: (one) => one.keyVersion },
      '  ',
    ),
    'Put that version back into the secret as it was, or delete these endpoints. Then run this again.',
  ];
}

export default command({
  summary: 'Encrypt every stored secret with the current key, and say when the old key can be removed',
  details: [
    'First add a version to the key: docs/runbook.md#rotate-the-encryption-key',
    'It waits two minutes, until every function writes with that version. It ends with the date, 35 days later,',
    '  from which no row or point-in-time backup needs the older versions.',
    'No endpoint or signing secret changes, and no operational event is sent. An OAuth2 endpoint may get a new token.',
    'It needs only an admin key, and is safe to interrupt and to run again.',
    "If an endpoint's secrets cannot be decrypted, it names the endpoint, gives no date and exits with 3.",
  ],
  async run(session) {
    const { api, host, terminal } = session;
    const versions = await api.get<VersionsOut>('/encryption');
    checkVersions(versions);
    const { currentVersion, otherVersions } = versions;
    terminal.note(
      `Waiting ${duration(SETTLE_MS / SECOND)}, until every function writes with version ${currentVersion}.`,
    );
    await host.sleep(SETTLE_MS);
    const totals = await reencryptAll(session, currentVersion);

    const isWhole = totals.unreadable.length === 0;
    const [rowsNeedUntil, backupsNeedUntil] = [SHORT_LIVED_MS, BACKUP_DAYS * DAY].map((ms) =>
      isWhole ? iso(Date.now() + ms) : null,
    );
    const old = `version${otherVersions.length > 1 ? 's' : ''} ${otherVersions.join(', ')}`;
    terminal.result({ ...totals, otherVersions, rowsNeedUntil, backupsNeedUntil }, () => [
      `Re-encrypted ${totals.reencrypted} of ${count(totals.examined, 'endpoint')} with version ${currentVersion}.`,
      ...(isWhole
        ? [
            `OAuth2 tokens and idempotency records can need ${old} until ${when(rowsNeedUntil)}.`,
            'Backups of your own, and tables that you have restored or replaced, need it for as long as you keep them.',
            `From ${when(backupsNeedUntil)} no row or point-in-time backup needs ${old}. Remove it then.`,
          ]
        : unreadableLines(totals)),
    ]);
    return verdict(!isWhole, false);
  },
});
