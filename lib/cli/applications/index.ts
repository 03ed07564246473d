import { path } from '../deployment/api';
import { listAllEndpoints } from '../deployment/endpoints';
import { applyPatches, clearFlag, patchOf } from '../shell/changes';
import { command, type Session } from '../shell/command';
import { count, facts, table, when } from '../shell/format';
import { listFlag, numberFlag, switchFlag, textFlag } from '../shell/values';
import exportFile from './export';
import importFile from './import';
import type { Application } from './stored';

const FIELD_FLAGS = {
  uid: textFlag('UID', 'your own id for it'),
  contacts: listFlag('ADDRESSES', 'who gets an email when an endpoint fails'),
  'rate-limit': numberFlag('N', 'requests per second to each of its endpoints'),
} as const;

async function print({ api, terminal }: Session, application: Application): Promise<void> {
  const settings = await api.get<{ notificationEmails: string[]; allowOrdering: boolean }>(
    path`/app/${application.id}/settings`,
  );
  terminal.result({ ...application, ...settings }, () =>
    facts({
      Id: application.id,
      Uid: application.uid,
      Name: application.name,
      Contacts: settings.notificationEmails.join(', ') || 'none',
      'Rate limit': application.throttleRate,
      'Ordering and polling': settings.allowOrdering ? 'allowed' : undefined,
      Created: when(application.createdAt),
    }),
  );
}

const list = command({
  summary: 'List applications',
  async run({ api, terminal }) {
    const all = await api.list<Application>('/app');
    terminal.result(all, () =>
      table(all, {
        id: ({ id }) => id,
        uid: ({ uid }) => uid,
        created: ({ createdAt }) => when(createdAt),
        name: ({ name }) => name,
      }),
    );
  },
});

const show = command({
  summary: 'Show an application and its contacts',
  argument: '<app>',
  run: async (session, _, app) => print(session, await session.api.get(path`/app/${app}`)),
});

const create = command({
  summary: 'Create an application',
  argument: '<name>',
  flags: FIELD_FLAGS,
  async run(session, { uid, contacts, 'rate-limit': throttleRate }, name) {
    const { api, terminal } = session;
    const created = await api.call<Application>('POST', '/app', { name, uid, throttleRate });
    if (contacts) {
      await api.call('PATCH', path`/app/${created.id}/settings`, { notificationEmails: contacts }).catch((error) => {
        terminal.note(`${created.id} was created, but without contacts. Add them with applications update.`);
        throw error;
      });
    }
    await print(session, created);
  },
});

const update = command({
  summary: 'Change an application',
  argument: '<app>',
  flags: {
    name: textFlag('NAME', 'its name'),
    ...FIELD_FLAGS,
    'allow-ordering': switchFlag('allow ordered endpoints and polling'),
    clear: clearFlag(Object.keys(FIELD_FLAGS)),
  },
  async run(session, flags, app) {
    const fields = patchOf(flags, { name: 'name', uid: 'uid', throttleRate: 'rate-limit' });
    const settings = patchOf(flags, { notificationEmails: 'contacts', allowOrdering: 'allow-ordering' });
    await print(session, await applyPatches(session, (id) => path`/app/${id}`, app, { fields, settings }));
  },
});

const remove = command({
  summary: 'Delete an application, and erase its endpoints, messages and keys',
  details: ['It asks first.'],
  argument: '<app>',
  async run({ api, terminal }, _, app) {
    const { id, name } = await api.get<Application>(path`/app/${app}`);
    const endpoints = count((await listAllEndpoints(api, id)).length, 'endpoint');
    await terminal.confirm(
      `Delete "${name}" (${id}) with its ${endpoints} and all its messages? This cannot be undone.`,
    );
    await api.call('DELETE', path`/app/${id}`);
    terminal.result({ id, deleted: true }, () => [`Deleted ${id}. A background task erases its data.`]);
  },
});

const portal = command({
  summary: "Print a link to an application's portal, valid for an hour",
  argument: '<app>',
  flags: { 'read-only': { help: 'the link can change nothing' } },
  async run({ api, terminal }, { 'read-only': readOnly }, app) {
    const access = await api.call<{ url: string }>('POST', path`/auth/app-portal-access/${app}`, { readOnly });
    terminal.result(access, () => [access.url]);
  },
});

export default {
  commands: { list, show, create, update, delete: remove, portal, import: importFile, export: exportFile },
};
