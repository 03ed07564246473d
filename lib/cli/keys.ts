import { time } from '../../lambdas/api/http/fields';
import { KEY_SCOPES } from '../../lambdas/domain/api-key';
import { DAY, HOUR, iso } from '../../lambdas/domain/time';
import { path } from './deployment/api';
import { command, type Session, type ValueFlag } from './shell/command';
import { UsageError } from './shell/exit';
import { count, facts, table, when } from './shell/format';
import { choiceFlag, refuse, required, textFlag, timeFlag } from './shell/values';

interface Key {
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly appId: string | null;
  readonly createdAt: string;
  readonly createdBy: string | null;
  readonly expiresAt: string | null;
}

interface Revoked {
  readonly count: number;
  readonly data: readonly Key[];
  readonly done: boolean;
}

function keyTable(keys: readonly Key[]): string[] {
  return table(keys, {
    id: ({ id }) => id,
    scope: ({ scope }) => scope,
    application: ({ appId }) => appId ?? 'all',
    created: ({ createdAt }) => when(createdAt),
    by: ({ createdBy }) => createdBy,
    expires: ({ expiresAt }) => when(expiresAt) ?? 'never',
    name: ({ name }) => name,
  });
}

const expiryFlag: ValueFlag<string> = {
  value: 'TIME',
  help: 'when it stops working: in 12h or 90d, or at 2030-01-31T09:00:00Z',
  read(text, flag) {
    const [, amount, unit] = /^(\d{1,5}) ?([hd])$/.exec(text) ?? [];
    const at = amount ? Date.now() + Number(amount) * (unit === 'h' ? HOUR : DAY) : time.safeParse(text).data;
    return iso(at ?? refuse(flag, 'hours or days such as 90d, or a time such as 2030-01-31T09:00:00Z', text));
  },
};

const list = command({
  summary: 'List API keys, with who created each and when it expires',
  async run({ api, terminal }) {
    const keys = await api.list<Key>('/api-key');
    terminal.result(keys, () => keyTable(keys));
  },
});

const create = command({
  summary: 'Create an API key and print it; it is shown only once',
  argument: '<name>',
  flags: {
    scope: required(choiceFlag('SCOPE', 'what it may do', KEY_SCOPES)),
    app: textFlag('APP', 'the one application that it may reach'),
    expires: expiryFlag,
  },
  async run({ api, terminal }, { scope, app, expires }, name) {
    const body = { name, scope, appId: app, expiresAt: expires };
    const created = await api.call<Key & { key: string }>('POST', '/api-key', body);
    terminal.result(created, () =>
      facts({
        Id: created.id,
        Scope: scope,
        Application: created.appId ?? 'all',
        Expires: when(created.expiresAt),
        Key: created.key,
      }),
    );
    terminal.note('Save the key now. It is never shown again.');
  },
});

function revokedLines({ count: all, data }: Omit<Revoked, 'done'>): string[] {
  return [...keyTable(data), ...(all > data.length ? [`And ${all - data.length} more.`] : [])];
}

async function revokeAll({ api, terminal }: Session, id: string, since?: string, dryRun?: boolean): Promise<void> {
  const route = path`/api-key/${id}/revoke-all`;
  const planned = await api.call<Revoked>('POST', route, { since, dryRun: true });
  if (id === 'admin') terminal.note('This does not end the admin key itself. Replace it in Secrets Manager first.');
  if (dryRun)
    return terminal.result(planned, () => [`Would revoke ${count(planned.count, 'key')}:`, ...revokedLines(planned)]);
  terminal.note(...revokedLines(planned));
  await terminal.confirm(`Revoke ${count(planned.count, 'key')}, and the portal links that they created?`);
  let all: Revoked = { count: 0, data: [], done: false };
  while (!all.done) {
    const part = await api.call<Revoked>('POST', route, { since });
    all = { count: all.count + part.count, data: [...all.data, ...part.data], done: part.done };
  }
  terminal.result(all, () => [`Revoked ${count(all.count, 'key')}. Publishing with them stops within 30 seconds.`]);
}

const revoke = command({
  summary: 'Revoke an API key or a portal token',
  details: ['It asks first. The portal links that a key created end with it.'],
  argument: '<id>',
  flags: {
    'all-created': { help: 'for a leak: also every key that it created, directly or through others' },
    since: timeFlag('with --all-created, spare the keys that it created before'),
    'dry-run': { help: 'with --all-created, only list the keys' },
  },
  async run(session, { 'all-created': allCreated, since, 'dry-run': dryRun }, id) {
    if (allCreated) return revokeAll(session, id, since, dryRun);
    if (since || dryRun) throw new UsageError('--since and --dry-run need --all-created.');
    const { api, terminal } = session;
    const route = path`/api-key/${id}`;
    const key = (await api.list<Key>('/api-key')).find((one) => one.id === id);
    await terminal.confirm(
      `Revoke ${key ? `the ${key.scope} key "${key.name}"` : id}? Whatever uses it stops working, as do the portal links that it created.`,
    );
    await api.call('DELETE', route);
    terminal.result({ id, revoked: true }, () => [`Revoked ${id}. Publishing with it stops within 30 seconds.`]);
  },
});

export default { commands: { list, create, revoke } };
