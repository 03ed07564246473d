import * as z from 'zod/mini';
import { isId } from '../../domain/ids';
import { iso } from '../../domain/time';
import type { Store } from '../../store/core/store';
import { readEndpointIds } from '../../store/usage/endpoint-ids';
import { invalid, notFound } from '../http/errors';
import { described, name, time } from '../http/fields';
import { findEndpoint } from '../http/lookups';
import { operation } from '../http/operation';
import { decodeCursor, encodeCursor, pageQuery } from '../http/paging';
import { rangeOf } from '../messages/filters';
import { countPage } from './count';
import { DiagnosisPage } from './views';

/** An endpoint can have over 100 KB, and their ids must fit an iterator. */
const PASS_ENDPOINTS = 10;

/**
 * A pass goes through all the messages for a few endpoints. Its iterator names them, so an endpoint that is created or
 * deleted meanwhile is still counted whole or not at all.
 */
interface Pass {
  /** The endpoint ids after which this pass and the next one start. The first and the last pass lack one. */
  readonly from?: string;
  readonly rest?: string;
  /** The position of its last message. Absent until it has begun. */
  readonly after?: string;
  readonly ids: readonly string[];
}

function encodePass(list: string, { from, rest, after, ids }: Pass): string {
  return encodeCursor(list, { key: [from, rest, after, ...ids].join(), backward: false });
}

function decodePass(list: string, iterator: string): Pass {
  const key = decodeCursor(list, iterator)?.key;
  const [from, rest, after, ...ids] = key?.split(',') ?? [];
  if (!key || ids.length > PASS_ENDPOINTS || !ids.every((id) => isId('ep', id))) {
    throw invalid(['query', 'iterator'], 'is not one that this list gave out');
  }
  return { from: from || undefined, rest: rest || undefined, after: after || undefined, ids };
}

/** It includes the endpoints that have been deleted since `since`. */
async function passAfter(store: Store, appId: string, since: number, from?: string): Promise<Pass> {
  const { items, next } = await readEndpointIds(store, appId, since, from);
  const ids = items.slice(0, PASS_ENDPOINTS);
  return { from, rest: items.length > ids.length ? ids.at(-1) : next, ids };
}

async function passFor(store: Store, appId: string, idOrUid: string): Promise<Pass> {
  const endpoint = await findEndpoint(store, appId, idOrUid);
  if (!endpoint) throw notFound('endpoint');
  return { ids: [endpoint.id] };
}

export const DIAGNOSIS_OPERATIONS = [
  operation({
    id: 'application.diagnose',
    summary: "Count what became of an application's messages at each endpoint. The pages add up to the whole",
    method: 'GET',
    path: '/app/{app_id}/diagnosis',
    // It reads far more than it returns, so no token may call it.
    access: 'readAll',
    query: {
      since: z.optional(described(time, 'The earliest publish time. By default, all that is retained.')),
      until: z.optional(described(time, 'The latest publish time. Give the same one for every page.')),
      endpoint_id: z.optional(name),
      iterator: pageQuery.iterator,
    },
    response: DiagnosisPage,
    async run({ services, store, application: { id: appId }, query }) {
      const { since = 0, until = Number.POSITIVE_INFINITY, endpoint_id: only, iterator } = query;
      if (since > until) throw invalid(['query', 'since'], 'must not be later than until');
      const range = rangeOf({ after: since, before: until + 1 }, store.settings);
      const list = `diagnosis ${appId}`;
      let pass = iterator === undefined ? undefined : decodePass(list, iterator);
      if (!pass?.after)
        pass = await (only ? passFor(store, appId, only) : passAfter(store, appId, range.since, pass?.from));

      const isFirst = pass.from === undefined;
      const { messages, endpoints, next } =
        isFirst || pass.ids.length > 0
          ? await countPage(services, appId, pass.ids, range, pass.after)
          : { messages: [], endpoints: [], next: undefined };
      const following = next ? { ...pass, after: next } : pass.rest && { from: pass.rest, ids: [] };
      return {
        since: iso(range.since),
        messages: isFirst ? messages.length : 0,
        reached: iso(messages.at(-1)?.publishedAt),
        endpoints,
        done: !following,
        iterator: following ? encodePass(list, following) : null,
      };
    },
  }),
];
