import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { SECOND } from '../../lambdas/domain/time';
import { Client } from './api/client';
import type { Identity } from './api/shapes';
import { REFRESH, useLoad } from './api/use-load';
import { BRAND_NAME } from './brand/brand';
import { type Route, useRoute, useTheme } from './route';
import { rightsOf, SessionContext } from './session';
import { Shell } from './shell';
import { Button } from './ui/button';
import type { IconName } from './ui/icon';
import { Empty } from './ui/states';
import { UnsavedDrafts } from './unsaved-drafts';

function Splash(props: { icon: IconName; title: string; text: string; action?: VNode }): VNode {
  useEffect(() => {
    document.title = BRAND_NAME;
  }, []);
  return (
    <main class="splash">
      <Empty {...props} heading="h1" />
    </main>
  );
}

const NEW_LINK = 'Open the portal again from the site that sent you here, to get a new link.';

function Opened({ token, route }: { token: string; route: Route }): VNode {
  const [expired, setExpired] = useState(false);
  const client = useMemo(() => new Client(token, () => setExpired(true)), [token]);
  if (expired) {
    const text = `For your security, a link works for a limited time. ${NEW_LINK}`;
    return <Splash icon="clock" title="This link has expired" text={text} action={<UnsavedDrafts client={client} />} />;
  }
  return <Identified client={client} route={route} onExpired={() => setExpired(true)} />;
}

/** The end is by the browser's own clock, which may be wrong by hours. */
async function identify(client: Client): Promise<Identity & { endsAt: number }> {
  const askedAt = Date.now();
  const identity = await client.get<Identity>('/auth/whoami');
  return { ...identity, endsAt: askedAt + (identity.expiresInMs ?? Number.POSITIVE_INFINITY) };
}

function Identified({ client, route, onExpired }: { client: Client; route: Route; onExpired: () => void }): VNode {
  // Polled, because a link can be ended before its time.
  const { value, error, reload } = useLoad(
    'identity',
    () => identify(client),
    () => REFRESH.slowMs,
  );
  // This needs no network. One long timer would not do, as it stands still while the computer sleeps.
  useEffect(() => {
    const timer = setInterval(() => value && Date.now() >= value.endsAt && onExpired(), SECOND);
    return () => clearInterval(timer);
  }, [value]);
  if (!value && error) {
    const action = <Button onClick={reload}>Try again</Button>;
    return <Splash icon="alert" title="The portal could not be loaded" text={error.message} action={action} />;
  }
  if (!value) {
    return (
      <main class="splash" aria-busy="true">
        <span class="spinner" role="status" aria-label="Loading" />
      </main>
    );
  }
  const { application, features } = value;
  if (!application || !features) return <Splash icon="link" title="This is not a portal link" text={NEW_LINK} />;
  const session = { client, app: `/app/${application.id}`, application, features, may: rightsOf(value), route };
  return (
    <SessionContext.Provider value={session}>
      <Shell />
    </SessionContext.Provider>
  );
}

export function Portal(): VNode {
  const route = useRoute();
  useTheme(route);
  // A link pasted from a sentence may bring a full stop or a bracket along.
  const token = /\w+/.exec(route.token ?? '')?.[0];
  if (!token) return <Splash icon="link" title="This link is incomplete" text={NEW_LINK} />;
  return <Opened key={token} token={token} route={route} />;
}
