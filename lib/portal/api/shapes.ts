/** Names for the API's responses. Each is the type of the schema that its operation declares. */

import type { ResponseOf } from '../../../lambdas/api/operations';

export type { ResponseOf };

type ItemOf<List extends { data: readonly unknown[] }> = List['data'][number];

export type Page<Item> = Omit<ResponseOf<'message.list'>, 'data'> & { readonly data: readonly Item[] };

export type Identity = ResponseOf<'auth.whoami'>;
export type Application = NonNullable<Identity['application']>;
/** What the operator allows. */
export type Features = NonNullable<Identity['features']>;
export type ApplicationSettings = ResponseOf<'application.get-settings'>;
export type EventType = ResponseOf<'event-type.get'>;

export type Endpoint = ResponseOf<'endpoint.get'>;
/** The filter is kept as JSON text, with its numbers as they were written. */
export type EndpointSettings = Omit<ResponseOf<'endpoint.get-settings'>, 'filter'> & { readonly filter: string | null };
export type OAuth2Client = NonNullable<EndpointSettings['oauth2']>;
export type Transformation = ResponseOf<'endpoint.get-transformation'>;
export type Destination = ResponseOf<'destination.get'>;
export type Consumer = ItemOf<ResponseOf<'poller.list-consumers'>>;
/** Only the response that creates a key has the key. */
export type PollingKey = ResponseOf<'poller.get-key'> & Partial<ResponseOf<'poller.create-key'>>;
export type Secret = ResponseOf<'endpoint.get-secret'>;
/** The payload is kept as JSON text, as it would be sent. */
export type Preview = ResponseOf<'endpoint.preview'> & { readonly request: { readonly payload: string } | null };
export type AuditEntry = ItemOf<ResponseOf<'audit.list'>>;
export type FieldChange = AuditEntry['changes'][number];
export type HeldKey = ItemOf<ResponseOf<'endpoint.list-held-keys'>>;
export type SecretInUse = ResponseOf<'endpoint.get-secret-rotation'>['secrets'][number];
export type Authority = ResponseOf<'endpoint.get-ca'>['authorities'][number];
/** The portal always asks for the activity. */
export type Health = Required<ResponseOf<'endpoint.get-health'>>;
export type Series = ResponseOf<'endpoint.get-stats-series'>;
export type Bucket = ItemOf<Series>;
export type Task = ResponseOf<'task.get'>;

export type Trace = ResponseOf<'message.trace'>;
export type Delivery = Trace['endpoints'][number];
export type DeliveryState = Delivery['state'];
export type Attempt = Delivery['attempts'][number];

/** Svix has no status for a skipped delivery, so that is `canceled` with a flag. */
export type ListedDelivery = Pick<ItemOf<ResponseOf<'delivery.list-by-endpoint'>>, 'statusText' | 'skipped'>;
export type DeliveryStatus = ListedDelivery['statusText'];
/** It comes with its delivery in the list of one endpoint's messages. */
export type Message = Trace['message'] & Partial<ListedDelivery>;
