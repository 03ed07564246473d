import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditEntry, FieldChange, Page } from '../api/shapes';
import { REFRESH, useLoad } from '../api/use-load';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { counted, Time } from '../ui/format';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';
import { fieldName, unsetWord, valueWords } from './change-words';

const FIRST_ENTRIES = 3;
const MORE_ENTRIES = 20;

const OF_ENDPOINT = { created: 'Added', updated: 'Changed', deleted: 'Deleted' };
const OF_KEY = { created: 'Key created', updated: 'Key changed', deleted: 'Key revoked' };
const WHO: Readonly<Record<string, string>> = {
  token: ' in the portal',
  operator: ' by us',
  service: ' automatically',
};

function Value({ field, text }: { field: string; text: string | null }): VNode {
  return text ? <code>{valueWords(field, text)}</code> : <span>{unsetWord(field)}</span>;
}

function Difference({ field, old, new: now, encrypted, truncated }: FieldChange): VNode {
  if (encrypted) return <p class="hint">{fieldName(field)}: changed. The values are not kept.</p>;
  return (
    <p class="hint">
      {fieldName(field)}: from <Value field={field} text={old} /> to <Value field={field} text={now} />
      {truncated && ' (shortened)'}
    </p>
  );
}

function EntryRow({ timestamp, objectType, action, actor, changes, omittedChanges }: AuditEntry): VNode {
  return (
    <li class="row">
      <div class="grow">
        <p>
          {(objectType === 'key' ? OF_KEY : OF_ENDPOINT)[action]}
          {WHO[actor.type]} on <Time at={timestamp} />
        </p>
        {action === 'updated' && changes.map((change) => <Difference key={change.field} {...change} />)}
        {action === 'updated' && omittedChanges > 0 && <p class="hint">And {counted(omittedChanges, 'other field')}</p>}
      </div>
    </li>
  );
}

export function ChangesCard({ endpointId }: { endpointId: string }): VNode {
  const { client, app } = useSession();
  const [wanted, setWanted] = useState(FIRST_ENTRIES);
  const path = `${app}/audit?endpoint_id=${endpointId}`;

  /** A page can be short without being the last. */
  async function loadEntries(): Promise<Page<AuditEntry>> {
    let page = await client.get<Page<AuditEntry>>(`${path}&limit=${Math.min(wanted, 250)}`);
    let { data } = page;
    while (!page.done && data.length < wanted) {
      page = await client.get(`${path}&limit=${Math.min(wanted - data.length, 250)}&iterator=${page.iterator}`);
      data = [...data, ...page.data];
    }
    return { ...page, data };
  }

  const load = useLoad(`${path} ${wanted}`, loadEntries, () => REFRESH.slowMs);
  return (
    <Card title="Changes" flush>
      <Loaded load={load}>
        {({ data, done }) => (
          <>
            {data.length === 0 ? (
              <p class="card-body muted">No changes are on record.</p>
            ) : (
              <ul class="rows">
                {data.map((entry) => (
                  <EntryRow key={entry.id} {...entry} />
                ))}
              </ul>
            )}
            {!done && (
              <div class="card-foot">
                <Button small onClick={() => setWanted(wanted + MORE_ENTRIES)}>
                  Show earlier changes
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
