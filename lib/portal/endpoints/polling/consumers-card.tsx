import type { VNode } from 'preact';
import type { Consumer, ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { REFRESH } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Badge } from '../../ui/badge';
import { ConfirmButton } from '../../ui/confirm-button';
import { roughDuration, Time } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';

function ConsumerRow({ path, id, oldestUnreadAt, secondsBehind, movedAt }: Consumer & { path: string }): VNode {
  const { may } = useSession();
  const remove: Work = (writer) =>
    writer.send('DELETE', `${path}/${encodeURIComponent(id)}`).then(() => toast(`Removed the consumer ${id}`));
  return (
    <li class="row wrapping">
      <div class="grow">
        <p class="strong">{id}</p>
        <p class="hint">
          Its position last moved on <Time at={movedAt} />.
        </p>
      </div>
      {oldestUnreadAt ? (
        <Badge tone="warn">{roughDuration(secondsBehind)} behind</Badge>
      ) : (
        <Badge tone="good">Up to date</Badge>
      )}
      {may.configure && (
        <ConfirmButton
          text="Remove"
          label={`Remove ${id}`}
          title="Remove this consumer?"
          confirm="Remove consumer"
          onConfirm={remove}
        >
          We forget the position of <code>{id}</code>. If it polls again without an iterator, it starts from the
          beginning.
        </ConfirmButton>
      )}
    </li>
  );
}

export function ConsumersCard({ id }: { id: string }): VNode {
  const path = `${useSession().app}/poller/${id}/consumer`;
  const text = 'One appears when it first polls under a name. A program that keeps its own position is not listed.';
  return (
    <Card title="Consumers" flush>
      <Loaded load={useResource<ResponseOf<'poller.list-consumers'>>(path, () => REFRESH.usualMs)}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty icon="inbox" title="No consumers yet" text={text} />
          ) : (
            <>
              <ul class="rows">
                {data.map((consumer) => (
                  <ConsumerRow key={consumer.id} path={path} {...consumer} />
                ))}
              </ul>
              <p class="card-foot hint">
                A consumer is behind by the age of the oldest event after its position, even one that this endpoint does
                not subscribe to.
              </p>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
