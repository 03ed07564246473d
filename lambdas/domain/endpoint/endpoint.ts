import type { Health } from './health/health';
import type { DeliveryPolicy } from './policy';
import type { Subscription } from './subscription';
import type { Destination, PollingTarget, PushTarget, Target } from './target';
import type { Widening } from './widening';

export interface EndpointRef {
  readonly appId: string;
  readonly endpointId: string;
}

/** The owner sets all of it but `health`. */
interface EndpointOf<Kind> {
  readonly id: string;
  readonly appId: string;
  readonly uid?: string;
  readonly description: string;
  readonly metadata: Readonly<Record<string, string>>;
  /** The `version` of Svix's older clients. It is kept, and means nothing to the service. */
  readonly svixVersion?: number;
  readonly subscription: Subscription;
  readonly widened?: Widening;
  /** `subscription` has not changed since. Without it, only `updatedAt` tells. */
  readonly subscribedAt?: number;
  readonly target: Kind;
  readonly policy: DeliveryPolicy;
  /** A script runs on its messages. The script is among its secrets. */
  readonly isTransformed?: boolean;
  /** `EndpointSecrets`, encrypted. */
  readonly encryptedSecrets: string;
  readonly health: Health;
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** The service sends to it, by HTTP or in AWS. Only such an endpoint has deliveries. */
export type PushEndpoint = EndpointOf<PushTarget>;
export type PollingDestination = EndpointOf<PollingTarget>;
export type Endpoint = PushEndpoint | PollingDestination;
export type DestinationEndpoint = Endpoint & { readonly target: Destination };

export function isPolled(endpoint: Endpoint): endpoint is PollingDestination {
  return endpoint.target.kind === 'pollingEndpoint';
}

export function isDestination(endpoint: Endpoint): endpoint is DestinationEndpoint {
  return endpoint.target.kind !== 'http';
}

export function subscribedSince({ subscribedAt, updatedAt }: Endpoint): number {
  return subscribedAt ?? updatedAt;
}

export function refOf({ appId, id }: Endpoint): EndpointRef {
  return { appId, endpointId: id };
}

export function isDeleted({ health }: Endpoint): boolean {
  return health.mode.kind === 'disabled' && health.mode.reason === 'deleted';
}

/** Returns the same endpoint if the health is the same, so that nothing is written. */
export function withHealth(endpoint: Endpoint, health: Health): Endpoint {
  return health === endpoint.health ? endpoint : { ...endpoint, health };
}

/** The kind of its target decides which type it is. */
export function withTarget(endpoint: Omit<Endpoint, 'target'>, target: Target): Endpoint {
  return { ...endpoint, target } as Endpoint;
}
