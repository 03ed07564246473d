import type { MessageOut } from '../../lambdas/api/messages/views';
import { LIMITS } from '../../lambdas/domain/limits';
import { type Api, path } from './deployment/api';
import { listAllEndpoints } from './deployment/endpoints';
import { command } from './shell/command';
import { UsageError } from './shell/exit';
import { table, when } from './shell/format';
import { APP_FLAG, choiceFlag, listFlag, numberFlag, refuse, textFlag, timeFlag } from './shell/values';

const DEFAULT_LIMIT = 50;

/** The API's number for each status of a delivery. A skipped one is canceled, with a mark. */
const STATUSES = { success: 0, pending: 1, failed: 2, canceled: 4, skipped: 4 } as const;
type Status = keyof typeof STATUSES;

type Query = Record<string, string | undefined>;
type Endpoint = { id: string; uid: string | null };

/** A message, and in a search of endpoints its delivery to one of them. */
interface Row extends Omit<MessageOut, 'payload'> {
  readonly status?: number;
  readonly skipped?: true;
  readonly endpointId?: string;
  readonly endpointUid?: string | null;
}

/** What the API lists. By status, a message comes with its deliveries. */
type Listed = MessageOut & { readonly deliveries?: readonly { endpointId: string; status: number }[] };

async function newest(api: Api, route: string, { only, ...query }: Query, limit: number): Promise<Row[]> {
  const rows: Row[] = [];
  const pageQuery = { ...query, with_content: 'false', limit: String(Math.min(limit, LIMITS.pageItems)) };
  for await (const page of api.pages<Listed>(route, pageQuery)) {
    // Without its content, the API gives every payload as {}.
    for (const { payload: _, deliveries = [{}], ...message } of page) {
      const own: Row[] = deliveries.map((delivery) => ({ ...message, ...delivery }));
      rows.push(...own.filter(({ skipped }) => only !== 'skipped' || skipped));
    }
    if (rows.length >= limit) break;
  }
  return rows.slice(0, limit);
}

async function newestAt(api: Api, app: string, endpoint: string, query: Query, limit: number): Promise<Row[]> {
  const { id, uid } = await api.get<Endpoint>(path`/app/${app}/endpoint/${endpoint}`);
  const rows = await newest(api, path`/app/${app}/endpoint/${id}/msg`, query, limit);
  return rows.map((row) => ({ ...row, endpointId: id, endpointUid: uid }));
}

async function newestByStatus(api: Api, app: string, query: Query, limit: number): Promise<Row[]> {
  const rows = await newest(api, path`/app/${app}/msg-by-status`, query, limit);
  const endpoints = rows.length > 0 ? await listAllEndpoints<Endpoint>(api, app) : [];
  const uids = new Map<string | undefined, string | null>(endpoints.map(({ id, uid }) => [id, uid]));
  return rows.map((row) => ({ ...row, endpointUid: uids.get(row.endpointId) ?? null }));
}

function lines(rows: readonly Row[], areDeliveries: boolean): string[] {
  return table(rows, {
    id: ({ id }) => id,
    published: ({ timestamp }) => when(timestamp),
    type: ({ eventType }) => eventType,
    ...(areDeliveries && {
      endpoint: ({ endpointUid, endpointId }: Row) => endpointUid ?? endpointId,
      status: ({ status, skipped }: Row) =>
        skipped ? 'skipped' : Object.entries(STATUSES).find(([, number]) => number === status)?.[0],
    }),
    eventId: ({ eventId }) => eventId,
    tags: ({ tags }) => tags?.join(',') || undefined,
  });
}

const list = command({
  summary: "Find an application's messages, newest first",
  details: [
    'It prints no payloads. Pass an id to `trace` for the rest.',
    'With --status or --endpoint, a row is a delivery: one message to one endpoint.',
    '--status alone also finds deliveries to deleted endpoints. `canceled` includes the skipped ones.',
    '--json gives the status as the API does, where `failed` is `fail`.',
  ],
  flags: {
    app: APP_FLAG,
    type: listFlag('TYPES', 'only these event types; order.* matches every type that starts with "order."'),
    tag: textFlag('TAG', 'only messages with this tag'),
    channel: textFlag('CHANNEL', 'only messages in this channel'),
    status: choiceFlag('STATUS', 'only deliveries with this status', Object.keys(STATUSES) as Status[]),
    endpoint: textFlag('ENDPOINT', 'only deliveries to this endpoint'),
    since: timeFlag('published from this time on'),
    until: timeFlag('published before this time'),
    limit: numberFlag('N', `list at most this many (default: ${DEFAULT_LIMIT})`),
  },
  async run({ api, terminal }, { app, type, tag, channel, status, endpoint, since, until, limit = DEFAULT_LIMIT }) {
    if (limit === 0) refuse('--limit', 'at least 1', '0');
    if (since && until && since > until) throw new UsageError('--since is later than --until.');
    const query = { event_types: type?.join(','), tag, channel, after: since, before: until };
    const withStatus = { ...query, status: status && String(STATUSES[status]), only: status };
    const areDeliveries = status !== undefined || endpoint !== undefined;
    // One row past the limit shows whether there are more.
    let found: Row[];
    if (endpoint) found = await newestAt(api, app, endpoint, withStatus, limit + 1);
    else if (status) found = await newestByStatus(api, app, withStatus, limit + 1);
    else found = await newest(api, path`/app/${app}/msg`, query, limit + 1);

    const rows = found.slice(0, limit);
    terminal.result(rows, () => lines(rows, areDeliveries));
    if (found.length > limit) terminal.note(`These are the newest ${limit}. For more, raise --limit or give --until.`);
  },
});

export default { commands: { list } };
