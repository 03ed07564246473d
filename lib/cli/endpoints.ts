import type { z } from 'zod/mini';
import type { HealthOut } from '../../lambdas/api/endpoints/health-routes';
import type { SettingsOut } from '../../lambdas/api/endpoints/settings';
import type { EndpointOut } from '../../lambdas/api/endpoints/views';
import { toJson } from '../../lambdas/api/http/raw-json';
import { maskUrl } from '../../lambdas/domain/endpoint/url-mask';
import { ON_GIVE_UP } from '../../lambdas/domain/ordering/settings';
import { RETRY_ON } from '../../lambdas/domain/settings';
import { forEachConcurrently } from '../../lambdas/runtime/concurrency';
import { SIGNATURE_SCHEMES } from '../../lambdas/signatures';
import { path } from './deployment/api';
import { listAllEndpoints } from './deployment/endpoints';
import { HELD_KEY_COMMANDS } from './endpoint-held-keys';
import { RECOVERY_COMMANDS } from './endpoint-recovery';
import { SECRET_COMMANDS } from './endpoint-secrets';
import { FILTER_FLAG, getSettings, readOAuth2, SIGNATURE_FLAG } from './endpoint-settings';
import { applyPatches, clearFlag, patchOf } from './shell/changes';
import { type Command, command, type Session } from './shell/command';
import { brief, count, duration, facts, table, when } from './shell/format';
import { APP_FLAG, choiceFlag, listFlag, numberFlag, switchFlag, textFlag } from './shell/values';

type Endpoint = z.output<typeof EndpointOut>;
type Health = z.output<typeof HealthOut>;

const FIELD_FLAGS = {
  uid: textFlag('UID', 'your own id for it'),
  description: textFlag('TEXT', 'what it is for'),
  'event-types': listFlag('TYPES', 'only these event types, such as order.paid,refund.*'),
  channels: listFlag('CHANNELS', 'only messages in one of these channels'),
  'rate-limit': numberFlag('N', 'requests per second'),
} as const;
const FIELDS = {
  uid: 'uid',
  description: 'description',
  eventTypes: 'event-types',
  channels: 'channels',
  throttleRate: 'rate-limit',
} as const;

const SETTING_FLAGS = {
  'retry-on': choiceFlag('WHAT', 'which failures are retried', RETRY_ON),
  'retry-window': numberFlag('SECONDS', 'how long a delivery is retried'),
  timeout: numberFlag('SECONDS', 'the timeout of one attempt'),
  'signature-scheme': choiceFlag('SCHEME', 'how its requests are signed', SIGNATURE_SCHEMES),
  signature: SIGNATURE_FLAG,
  'also-sign-standard': switchFlag('also send the Standard Webhooks signature'),
  'svix-headers': switchFlag('also send svix-id, svix-timestamp and svix-signature'),
  filter: FILTER_FLAG,
  oauth2: textFlag('FILE', 'JSON with tokenUrl, clientId, clientSecret and so on; - reads standard input'),
  ordered: switchFlag("send each key's messages in order"),
  'order-by': textFlag('PATH', 'the key in a payload, such as account.id'),
  'on-give-up': choiceFlag('WHAT', 'whether a message that is given up holds its key', ON_GIVE_UP),
} as const;
const SETTINGS = {
  retryOn: 'retry-on',
  retryWindowSeconds: 'retry-window',
  timeoutSeconds: 'timeout',
  signatureScheme: 'signature-scheme',
  signature: 'signature',
  alsoSignStandard: 'also-sign-standard',
  svixHeaders: 'svix-headers',
  filter: 'filter',
  oauth2: 'oauth2',
  ordered: 'ordered',
  orderBy: 'order-by',
  onGiveUp: 'on-give-up',
} as const;

const ONE = { argument: '<endpoint>', flags: { app: APP_FLAG } } as const;

async function print({ api, terminal }: Session, app: string, endpoint: Endpoint): Promise<void> {
  const route = path`/app/${app}/endpoint/${endpoint.id}`;
  const [health, settings] = await Promise.all([
    api.get<Health>(`${route}/health`),
    getSettings<z.output<typeof SettingsOut>>(api, route),
  ]);
  terminal.result({ ...endpoint, health, settings }, () =>
    facts({
      Id: endpoint.id,
      Uid: endpoint.uid,
      URL: endpoint.url,
      Description: endpoint.description,
      'Event types': endpoint.eventTypes?.join(', ') ?? 'all',
      Channels: endpoint.channels?.join(', '),
      Filter: settings.filter,
      'Rate limit': health.rateLimit && `${health.rateLimit} a second`,
      Signature: [
        settings.signatureScheme,
        settings.alsoSignStandard && 'and standard',
        settings.svixHeaders && 'with svix-* headers too',
      ]
        .filter(Boolean)
        .join(', '),
      Format: settings.signature && JSON.stringify(settings.signature),
      OAuth2: settings.oauth2 && `${settings.oauth2.clientId} at ${settings.oauth2.tokenUrl}`,
      Retries: `${settings.retryOn}, within ${duration(settings.retryWindowSeconds)}`,
      Timeout: duration(settings.timeoutSeconds),
      Ordered: settings.ordered ? `by ${settings.orderBy ?? 'one key'}; on a give-up, ${settings.onGiveUp}` : undefined,
      State: health.state,
      'Stuck since': when(health.stuckSince),
      Unreadable: health.unreadMessageId && `${health.unreadMessageId}, for which every key waits; see endpoints held`,
      'Held keys': health.heldKeys > 0 ? `${health.heldKeys}; see endpoints held` : undefined,
      Disabled: health.disabledAt && `${when(health.disabledAt)}. ${health.disabledExplanation}.`,
      'Failing since': when(health.failingSince),
      'Last error': health.lastError && `${when(health.lastErrorAt)}. ${health.lastError}`,
      'Next probe': when(health.nextProbeAt),
      'Paused since': when(health.pausedAt),
      'Retry-After until': when(health.pausedUntil),
      'Refusals held until': when(health.refusalGraceUntil),
      'To recover':
        health.awaitingRecovery > 0
          ? `${count(health.awaitingRecovery, 'delivery', 'deliveries')}, published since ${when(health.recoverSince)}`
          : undefined,
    }),
  );
  if (health.awaitingRecovery === 0) return;
  const recover = health.state === 'disabled' ? 'enable-and-recover' : 'recover';
  terminal.note(`To send them: webhook-sender endpoints ${recover} ${endpoint.id} --app ${app}`);
}

const list = command({
  summary: "List an application's endpoints and destinations with their health",
  details: ['The table masks URLs. With an admin key, --json and `endpoints show` give them in full.'],
  flags: { app: APP_FLAG },
  async run({ api, terminal }, { app }) {
    const all = await listAllEndpoints<Endpoint & { health?: Health }>(api, app);
    const addHealth = async (endpoint: (typeof all)[number]): Promise<void> => {
      endpoint.health = await api.get(path`/app/${app}/endpoint/${endpoint.id}/health`);
    };
    await forEachConcurrently(all, addHealth, 8);
    terminal.result(all, () =>
      table(all, {
        id: ({ id }) => id,
        uid: ({ uid }) => uid,
        state: ({ health }) => health?.state,
        'to recover': ({ health }) => health?.awaitingRecovery,
        'event types': ({ eventTypes }) => brief(eventTypes?.join(',') ?? 'all', 40),
        url: ({ url }) => maskUrl(url),
      }),
    );
  },
});

const show = command({
  ...ONE,
  summary: 'Show an endpoint, its settings and its health',
  details: [
    'It counts the deliveries that wait for a recovery, and says why an endpoint is stuck.',
    '--json prints the filter as a string, so that its numbers stay exact.',
  ],
  run: async (session, { app }, id) => print(session, app, await session.api.get(path`/app/${app}/endpoint/${id}`)),
});

const create = command({
  summary: 'Create an endpoint',
  argument: '<url>',
  flags: { app: APP_FLAG, ...FIELD_FLAGS, ...SETTING_FLAGS },
  async run(session, flags, url) {
    const { app } = flags;
    const settings = patchOf({ ...flags, oauth2: await readOAuth2(session.host, flags.oauth2) }, SETTINGS);
    const body = Buffer.from(toJson({ url, ...patchOf(flags, FIELDS), settings }));
    const created = await session.api.call<Endpoint>('POST', path`/app/${app}/endpoint`, body);
    await print(session, app, created);
    session.terminal.note(`For its signing secret: webhook-sender endpoints secret ${created.id} --app ${app}`);
  },
});

const update = command({
  summary: 'Change an endpoint',
  argument: '<endpoint>',
  flags: {
    app: APP_FLAG,
    'new-url': textFlag('URL', 'where its webhooks go'),
    ...FIELD_FLAGS,
    ...SETTING_FLAGS,
    clear: clearFlag(Object.keys({ ...FIELD_FLAGS, ...SETTING_FLAGS })),
  },
  async run(session, flags, name) {
    const routeOf = (id: string): string => path`/app/${flags.app}/endpoint/${id}`;
    const settings = patchOf({ ...flags, oauth2: await readOAuth2(session.host, flags.oauth2) }, SETTINGS);
    const patches = { fields: patchOf(flags, { ...FIELDS, url: 'new-url' }), settings };
    await print(session, flags.app, await applyPatches(session, routeOf, name, patches));
  },
});

const enable = command({
  ...ONE,
  summary: 'Enable an endpoint for new messages',
  details: [
    'To send what it missed too, use `endpoints enable-and-recover`.',
    'An ordered endpoint with `onGiveUp: hold` needs no recovery: it gets what it missed, in order.',
  ],
  async run(session, { app }, id) {
    await print(session, app, await session.api.call('PATCH', path`/app/${app}/endpoint/${id}`, { disabled: false }));
  },
});

function pauseSwitch(call: 'pause' | 'resume', summary: string): Command {
  return command({
    ...ONE,
    summary,
    async run(session, { app }, id) {
      const route = path`/app/${app}/endpoint/${id}`;
      await session.api.call('POST', `${route}/${call}`);
      await print(session, app, await session.api.get(route));
    },
  });
}

const pause = pauseSwitch('pause', 'Stop sending to an endpoint, as for maintenance, and keep its deliveries');
const resume = pauseSwitch('resume', 'End a pause, and send the deliveries that waited');

/** Asks for confirmation. The returned route has the id, not the uid, so it names the endpoint that was confirmed. */
async function confirmed(
  { api, terminal }: Session,
  verb: string,
  app: string,
  name: string,
): Promise<[string, string]> {
  const { id, url } = await api.get<Endpoint>(path`/app/${app}/endpoint/${name}`);
  await terminal.confirm(`${verb} ${id} (${maskUrl(url)}), and cancel its unfinished deliveries?`);
  return [path`/app/${app}/endpoint/${id}`, id];
}

const disable = command({
  ...ONE,
  summary: 'Disable an endpoint, and cancel its unfinished deliveries',
  details: ['It asks first. To keep the deliveries, use `endpoints pause`.'],
  async run(session, { app }, name) {
    const [route] = await confirmed(session, 'Disable', app, name);
    await print(session, app, await session.api.call('PATCH', route, { disabled: true }));
  },
});

const remove = command({
  ...ONE,
  summary: 'Delete an endpoint, and cancel its unfinished deliveries',
  details: ['It asks first.'],
  async run(session, { app }, name) {
    const [route, id] = await confirmed(session, 'Delete', app, name);
    await session.api.call('DELETE', route);
    session.terminal.result({ id, deleted: true }, () => [`Deleted ${id}.`]);
  },
});

export default {
  commands: {
    list,
    show,
    create,
    update,
    ...SECRET_COMMANDS,
    pause,
    resume,
    enable,
    disable,
    delete: remove,
    ...RECOVERY_COMMANDS,
    ...HELD_KEY_COMMANDS,
  },
};
