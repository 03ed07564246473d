import type { VNode } from 'preact';
import type { Work } from '../../api/use-action';
import { indented } from '../../messages/json-text';
import { hrefInto } from '../../route';
import { useSession } from '../../session';
import { ConfirmButton } from '../../ui/confirm-button';
import { Icon } from '../../ui/icon';
import { Card } from '../../ui/layout';
import { TextBlock } from '../../ui/text-block';
import { toast } from '../../ui/toasts';
import type { Configured } from '../settings-page';
import { inWords, rowsOf } from './rows';

/** Rows on one field can be alternatives, which a plain list would hide. */
function describe(filter: string): string {
  const rows = rowsOf(filter);
  const isPlain = rows && new Set(rows.map(({ field }) => field)).size === rows.length;
  return isPlain ? rows.map(inWords).join('\nand ') : indented(filter);
}

export function FilterCard({ path, endpoint, settings: { filter } }: Configured): VNode {
  const { may } = useSession();
  const remove: Work = (writer) =>
    writer.send('PATCH', `${path}/settings`, { filter: null }).then(() => toast('Removed the filter'));
  const tools = may.configure && (
    <>
      <a class="button small" href={hrefInto('filter', { id: endpoint.id })}>
        {!filter && <Icon name="plus" />}
        {filter ? 'Edit filter' : 'Add filter'}
      </a>
      {filter && (
        <ConfirmButton text="Remove filter" title="Remove the filter?" onConfirm={remove}>
          From now on the endpoint gets every message of its event types.
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Card title="Payload filter" tools={tools} flush>
      <p class="card-body muted">Narrows the messages of the endpoint's event types by what is in their payload.</p>
      <div class="card-foot">{filter ? <TextBlock label="Filter" text={describe(filter)} /> : 'None is set.'}</div>
    </Card>
  );
}
