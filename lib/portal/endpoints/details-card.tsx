import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Endpoint, EndpointSettings, Health } from '../api/shapes';
import type { Work } from '../api/use-action';
import { dropDrafts } from '../api/use-draft';
import { href, hrefInto, useGo } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { counted, duration, Time } from '../ui/format';
import { Card, Chips, Facts } from '../ui/layout';
import { toast } from '../ui/toasts';
import { AdvancedFacts } from './advanced/facts';
import { AwsFacts } from './aws/aws-facts';
import { holdsKeys } from './health';
import { isAws, isPolled, KINDS, kindOf, nameOf } from './kinds';

function retries({ retryOn, retryWindowSeconds }: EndpointSettings): string {
  if (retryOn === 'never') return 'None';
  return `${retryOn === 'all' ? 'Any failure' : 'Temporary failures'}, for up to ${duration(retryWindowSeconds)}`;
}

const EFFECTS = {
  delivered: {
    disable:
      'It gets no webhooks until you enable it, and waiting deliveries are canceled. You can recover what it has missed for as long as the messages are kept.',
    remove: 'It gets no more webhooks, and waiting deliveries are canceled.',
  },
  ordered: {
    disable:
      'It gets no webhooks until you enable it. It then gets what it has missed, in order, for as long as the messages are kept.',
    remove: 'It gets no more webhooks, and waiting deliveries are canceled.',
  },
  polled: {
    disable:
      'It cannot be polled until you enable it. Polling then goes on where it stopped, for as long as the messages are kept.',
    remove: "Its key stops working, and its consumers' positions are lost.",
  },
};

interface DetailsProps {
  readonly path: string;
  readonly endpoint: Endpoint;
  readonly health: Health;
  readonly settings: EndpointSettings;
}

export function DetailsCard({ path, endpoint, health, settings }: DetailsProps): VNode {
  const { application, may } = useSession();
  const go = useGo();
  const hasDeliveries = !isPolled(endpoint.url);
  const effects = EFFECTS[hasDeliveries ? (holdsKeys(settings) ? 'ordered' : 'delivered') : 'polled'];
  const rate = hasDeliveries && (endpoint.throttleRate ?? application.throttleRate);
  const [dialog, setDialog] = useState<'pause' | 'disable' | 'delete'>();
  const close = (): void => setDialog(undefined);

  const pause: Work = (writer) => writer.send('POST', `${path}/pause`).then(() => toast('Paused the endpoint'));
  const remove: Work = async (writer) => {
    await writer.send('DELETE', path);
    dropDrafts(path);
    toast('Deleted the endpoint');
    go(href('endpoints'));
  };

  return (
    <Card title="Details" flush>
      <dl class="facts card-body">
        {hasDeliveries && <Facts facts={{ [KINDS[kindOf(endpoint.url)]]: nameOf(endpoint) }} />}
        {isAws(endpoint.url) && <AwsFacts id={endpoint.id} />}
        {endpoint.description && <dt>Description</dt>}
        {endpoint.description && <dd>{endpoint.description}</dd>}
        <dt>Event types</dt>
        {endpoint.eventTypes ? <Chips names={endpoint.eventTypes} /> : <dd>All events</dd>}
        {endpoint.channels && <dt>Channels</dt>}
        {endpoint.channels && <Chips names={endpoint.channels} />}
        <AdvancedFacts path={path} settings={settings} />
        {rate && <dt>Rate limit</dt>}
        {rate && (
          <dd>
            {counted(rate, 'request')} a second{!endpoint.throttleRate && ", your account's default"}
          </dd>
        )}
        {hasDeliveries && <Facts facts={{ Retries: retries(settings), Timeout: duration(settings.timeoutSeconds) }} />}
        <dt>Added</dt>
        <dd>
          <Time at={endpoint.createdAt} format="date" />
        </dd>
        <dt>Endpoint ID</dt>
        <dd>
          <code>{endpoint.id}</code>
        </dd>
      </dl>
      <p class="card-foot">
        <a href={hrefInto('advanced', { id: endpoint.id })}>Advanced settings</a>
      </p>
      {may.configure && (
        <div class="card-foot inline">
          {hasDeliveries && (
            <Button small onClick={endpoint.disabled || health.pausedAt ? undefined : () => setDialog('pause')}>
              Pause
            </Button>
          )}
          <Button small onClick={endpoint.disabled ? undefined : () => setDialog('disable')}>
            Disable
          </Button>
          <Button small onClick={() => setDialog('delete')}>
            Delete
          </Button>
        </div>
      )}
      {dialog === 'pause' && (
        <Dialog title="Pause this endpoint?" confirm="Pause endpoint" onConfirm={pause} onClose={close}>
          <p>
            It gets no webhooks until you resume it. Its messages wait, for as long as they are kept, and are sent then.
          </p>
        </Dialog>
      )}
      {dialog === 'disable' && (
        <Dialog
          title="Disable this endpoint?"
          confirm="Disable endpoint"
          onConfirm={(writer) => writer.send('PATCH', path, { disabled: true })}
          onClose={close}
        >
          <p>{effects.disable}</p>
        </Dialog>
      )}
      {dialog === 'delete' && (
        <Dialog title="Delete this endpoint?" confirm="Delete endpoint" danger onConfirm={remove} onClose={close}>
          <p>
            <strong class="clamp">{nameOf(endpoint)}</strong> {effects.remove} This cannot be undone.
          </p>
        </Dialog>
      )}
    </Card>
  );
}
