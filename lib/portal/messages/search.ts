import { LIMITS } from '../../../lambdas/domain/limits';
import { isMissing } from '../api/errors';
import type { Message, Page } from '../api/shapes';
import { PAGE_ITEMS } from '../api/use-pages';
import { NAME, queryString } from '../route';
import type { Session } from '../session';
import { STATUSES, statusNamed } from './states';

export interface Filters {
  /** A message id, an event id, an event type or the first parts of one. */
  readonly search?: string;
  readonly endpoint?: string;
  readonly status?: string;
  readonly tag?: string;
  /** In the reader's zone, as a date field gives them. */
  readonly from?: string;
  readonly to?: string;
}

const MESSAGE_ID = /^msg_[0-9a-z]{25}$/;

const NOTHING: Page<Message> = { data: [], done: true, iterator: null, prevIterator: null };

/** The date fields have minute precision. `plusMs` lets `to` include its whole last minute. */
function instant(local: string | undefined, plusMs = 0): string | undefined {
  return new Date(Date.parse(local ?? '') + plusMs).toJSON() ?? undefined;
}

/** People paste an id with the quotes that it had in a log. */
function searchText({ search = '' }: Filters): string {
  return search.replace(/^[\s"']+|[\s"',]+$/g, '');
}

function isName(text: string): boolean {
  return text.length <= LIMITS.nameLength && NAME.test(text);
}

/** The message whose id or event id was searched for, whatever the other filters say. */
export async function findNamed({ client, app }: Session, filters: Filters): Promise<Message | null> {
  const id = searchText(filters);
  if (!isName(id)) return null;
  try {
    return await client.get<Message>(`${app}/msg/${encodeURIComponent(id)}?with_content=false`);
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}

/** Takes the search for an event type, which may have the same name as an event id. */
export async function findMessages(session: Session, filters: Filters, iterator?: string): Promise<Page<Message>> {
  const stem = searchText(filters).replace(/\.?\*?$/, '');
  if ((stem && !isName(stem)) || MESSAGE_ID.test(stem)) return NOTHING;

  const { endpoint, tag, from, to } = filters;
  const status = statusNamed(filters.status);
  const query = queryString({
    limit: PAGE_ITEMS,
    iterator,
    with_content: 'false',
    event_types: stem && [stem, `${stem}.*`].filter((pattern) => pattern.length <= LIMITS.nameLength).join(),
    status: status && STATUSES[status].number,
    tag: tag?.trim(),
    after: instant(from),
    before: instant(to, 60_000),
  });
  const list = endpoint ? `endpoint/${encodeURIComponent(endpoint)}/msg` : status ? 'msg-by-status' : 'msg';
  return session.client.get(`${session.app}/${list}?${query}`);
}
