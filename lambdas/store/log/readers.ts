import type { Endpoint } from '../../domain/endpoint/endpoint';
import type { LogReader, ReaderRef } from '../../domain/ordering/reader';
import { sortable } from '../../domain/time';
import { forEachConcurrently } from '../../runtime/concurrency';
import { objectOf } from '../core/codec';
import { changeDocument, type DocumentKind, getDocument } from '../core/documents';
import type { Key } from '../core/rows';
import type { Store } from '../core/store';

export const READER_PREFIX = 'READER#';

/** Not in the application's partition, which a thousand busy readers would throttle. */
function readerKey({ endpointId, from }: Omit<ReaderRef, 'appId'>): Key {
  return { pk: `reader#${endpointId}`, sk: READER_PREFIX + sortable(from) };
}

export const LOG_READERS: DocumentKind<LogReader> = {
  codec: objectOf<LogReader>({
    appId: 'appId',
    endpointId: 'endpointId',
    from: 'from',
    next: 'next',
    wanted: 'wanted',
    waitingSince: 'since',
    unreadable: {
      name: 'unreadable',
      codec: objectOf({ msgId: 'msgId', publishedAt: 'publishedAt', expiresAt: 'expiresAt' }),
    },
    lease: { name: 'lease', codec: objectOf({ id: 'id', until: 'until' }) },
    wakeAt: 'wakeAt',
    pageLimit: 'pageLimit',
  }),
  keyOf: readerKey,
  wakeAt: ({ wakeAt }) => wakeAt,
};

function fresh({ appId, endpointId, from }: ReaderRef): LogReader {
  return { appId, endpointId, from, next: from, wanted: from };
}

/** The endpoint's latest reader, if it has ever been ordered. */
export async function getReader(
  store: Store,
  { appId, id: endpointId, policy }: Endpoint,
): Promise<LogReader | undefined> {
  const from = policy.ordering?.from;
  if (from === undefined) return undefined;
  return (await getDocument(store, LOG_READERS, readerKey({ endpointId, from }))) ?? fresh({ appId, endpointId, from });
}

/** `dispatch` sends the job of a new `wakeAt`. */
export async function changeReader(
  store: Store,
  ref: ReaderRef,
  change: (current: LogReader) => LogReader,
): Promise<LogReader> {
  const changed = await changeDocument(store, LOG_READERS, readerKey(ref), (current) => change(current ?? fresh(ref)));
  return changed as LogReader;
}

export async function removeReaders({ table }: Store, endpointId: string): Promise<void> {
  // One by one, because only `tasks` may write in batches.
  const rows = await table.query({ partition: readerKey({ endpointId, from: 0 }).pk });
  await forEachConcurrently(rows, (row) => table.delete(row));
}
