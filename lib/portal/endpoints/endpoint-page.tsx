import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Endpoint, EndpointSettings, Health, Task } from '../api/shapes';
import { REFRESH, useLoad } from '../api/use-load';
import { hrefInto } from '../route';
import { useSession } from '../session';
import { Button } from '../ui/button';
import { BackLink, PageHead } from '../ui/layout';
import { Loaded } from '../ui/states';
import { ActivityCard } from './activity-card';
import { ChangesCard } from './changes-card';
import { DeliveriesCard } from './deliveries-card';
import { DeliveryTimeCard } from './delivery-time-card';
import { DetailsCard } from './details-card';
import { HealthBadge, healthPath } from './health';
import { HealthBanner, SenderPauseBanner } from './health-banner';
import { HeldKeysCard } from './held-keys';
import { isPolled, nameOf } from './kinds';
import { MissingEndpoint } from './missing-endpoint';
import { ConsumersCard } from './polling/consumers-card';
import { DisabledPolling } from './polling/disabled-polling';
import { PollingCard } from './polling/polling-card';
import { RecoverDialog } from './recovery';
import { RecoveryNotices } from './recovery-notices';
import { SecretCard } from './secret-card';
import { loadSettings } from './settings';
import { TestDialog } from './test-dialog';

type Overview = [Endpoint, Health, EndpointSettings];

function EndpointView({ path, overview: [endpoint, health, settings] }: { path: string; overview: Overview }): VNode {
  const { may, application } = useSession();
  const [dialog, setDialog] = useState<'test' | 'recover'>();
  const [recovery, setRecovery] = useState<Task>();
  const [news, setNews] = useState(0);
  const close = (): void => setDialog(undefined);
  const isDisabled = health.state === 'disabled';
  const hasDeliveries = !isPolled(endpoint.url);
  const throttleRate = endpoint.throttleRate ?? application.throttleRate;
  return (
    <>
      <PageHead
        title={nameOf(endpoint)}
        text={endpoint.description}
        badge={<HealthBadge health={health} address={endpoint.url} />}
      >
        {may.send && !isDisabled && (
          <Button icon="send" onClick={() => setDialog('test')}>
            Send test
          </Button>
        )}
        {may.send && hasDeliveries && !isDisabled && (
          <Button icon="redo" onClick={() => setDialog('recover')}>
            Recover failed
          </Button>
        )}
        {may.configure && (
          <a class="button" href={hrefInto('edit-endpoint', { id: endpoint.id })}>
            Edit
          </a>
        )}
      </PageHead>
      {hasDeliveries ? (
        <HealthBanner
          path={path}
          endpointId={endpoint.id}
          health={health}
          settings={settings}
          throttleRate={throttleRate}
          onRecover={setRecovery}
        />
      ) : (
        isDisabled && <DisabledPolling path={path} />
      )}
      <SenderPauseBanner health={health} />
      {hasDeliveries && <RecoveryNotices path={path} health={health} settings={settings} started={recovery} />}
      <div class="columns">
        <div class="stack">
          {(health.heldKeys > 0 || health.unreadMessageId) && (
            <HeldKeysCard path={path} endpointId={endpoint.id} health={health} />
          )}
          {hasDeliveries ? (
            <>
              <ActivityCard path={path} health={health} news={news} />
              <DeliveryTimeCard path={path} />
              <DeliveriesCard endpointId={endpoint.id} onNews={() => setNews(news + 1)} />
            </>
          ) : (
            <>
              <PollingCard id={endpoint.id} />
              <ConsumersCard id={endpoint.id} />
            </>
          )}
        </div>
        <div class="stack">
          {may.readSecret && <SecretCard path={path} settings={settings} address={endpoint.url} />}
          <DetailsCard path={path} endpoint={endpoint} health={health} settings={settings} />
          <ChangesCard endpointId={endpoint.id} />
        </div>
      </div>
      {dialog === 'test' && <TestDialog path={path} endpoint={endpoint} onClose={close} />}
      {dialog === 'recover' && <RecoverDialog path={path} health={health} onRecover={setRecovery} onClose={close} />}
    </>
  );
}

export function EndpointPage({ id }: { id: string }): VNode {
  const { client, app } = useSession();
  const path = `${app}/endpoint/${id}`;
  const load = useLoad(
    path,
    (): Promise<Overview> =>
      Promise.all([client.get<Endpoint>(path), client.get<Health>(healthPath(path)), loadSettings(client, path)]),
    () => REFRESH.usualMs,
  );
  return (
    <>
      <BackLink page="endpoints" />
      <Loaded load={load} missing={<MissingEndpoint />}>
        {(overview) => <EndpointView path={path} overview={overview} />}
      </Loaded>
    </>
  );
}
