import type { VNode } from 'preact';
import { AdvancedPage } from './endpoints/advanced/advanced-page';
import { EditAwsPage, NewAwsPage } from './endpoints/aws/aws-pages';
import { EndpointPage } from './endpoints/endpoint-page';
import { EndpointsPage } from './endpoints/endpoints-page';
import { FilterPage } from './endpoints/filter/filter-page';
import { EditEndpointPage, NewEndpointPage } from './endpoints/form-pages';
import { NewPollingPage } from './endpoints/polling/new-polling-page';
import { TransformationPage } from './endpoints/transformation/transformation-page';
import { CataloguePage } from './event-types/catalogue-page';
import { EventTypePage } from './event-types/event-type-page';
import { MessagePage } from './messages/message-page';
import { MessagesPage } from './messages/messages-page';
import { NotificationsPage } from './notifications-page';
import { NAME } from './route';
import { type Session, useSession } from './session';
import { Badge } from './ui/badge';
import { Frame } from './ui/frame';

const SECTIONS = {
  endpoints: 'Endpoints',
  messages: 'Messages',
  'event-types': 'Event types',
  notifications: 'Notifications',
};

type Section = keyof typeof SECTIONS;

function pageAt({ route, may, features }: Session): [Section, VNode] {
  const { page } = route;
  // A link may name an endpoint by its uid, and a message by its eventId.
  const id = NAME.test(route.id ?? '') ? route.id : undefined;
  if (page === 'new-endpoint' && may.configure) return ['endpoints', <NewEndpointPage />];
  if (page === 'edit-endpoint' && id && may.configure) return ['endpoints', <EditEndpointPage id={id} />];
  if (may.configure && features.awsDestinations) {
    if (page === 'new-aws') return ['endpoints', <NewAwsPage />];
    if (page === 'edit-aws' && id) return ['endpoints', <EditAwsPage id={id} />];
  }
  if (page === 'new-polling' && may.configure && features.ordering) return ['endpoints', <NewPollingPage />];
  if (page === 'filter' && id && may.configure) return ['endpoints', <FilterPage id={id} />];
  if (page === 'transformation' && id && may.transform && features.transformations) {
    return ['endpoints', <TransformationPage id={id} />];
  }
  if (page === 'advanced' && id) return ['endpoints', <AdvancedPage id={id} />];
  if (page === 'endpoint' && id) return ['endpoints', <EndpointPage id={id} />];
  if (page === 'message' && id) return ['messages', <MessagePage id={id} endpointId={route.endpoint} />];
  if (page === 'messages') return [page, <MessagesPage route={route} />];
  if (page === 'event-types') return [page, <CataloguePage />];
  if (page === 'event-type' && route.name) return ['event-types', <EventTypePage name={route.name} />];
  if (page === 'notifications') return [page, <NotificationsPage />];
  return ['endpoints', <EndpointsPage />];
}

export function Shell(): VNode {
  const session = useSession();
  const { application, features, may, route } = session;
  const mayChange = may.configure || may.send || may.rotateSecret || (may.transform && features.transformations);
  const { name } = application;
  const [section, page] = pageAt(session);
  const place = `${route.page} ${route.id} ${route.name}`;
  const besideBrand = (
    <>
      <bdi class="brand-name">{name}</bdi>
      {!mayChange && <Badge tone="plain">Read only</Badge>}
    </>
  );
  const title = `${SECTIONS[section]} · ${name}`;
  return (
    <Frame sections={SECTIONS} section={section} title={title} place={place} besideBrand={besideBrand}>
      {page}
    </Frame>
  );
}
