import * as z from 'zod/mini';
import type { DestinationEndpoint } from '../../domain/endpoint/endpoint';
import { healthState } from '../../domain/endpoint/health/health';
import { addressOf } from '../../domain/endpoint/target';
import { iso } from '../../domain/time';
import { stateOut } from '../endpoints/health-routes';
import { described, stringList, stringMap, timeOut } from '../http/fields';
import { destinationType } from './input';
import { DESTINATION_TYPES } from './types';
import type { DestinationCall } from './types/type';

export const DestinationOut = z.object({
  id: described(z.string(), 'An endpoint id: every path under /endpoint/{id} takes it.'),
  uid: z.nullable(z.string()),
  type: destinationType,
  config: z.record(z.string(), z.nullable(z.string())),
  address: described(z.string(), 'In AWS its ARN, as history, dead letters and emails name it. Or the URL to poll.'),
  status: z.enum(['enabled', 'paused', 'disabled', 'retrying']),
  failureReason: z.nullable(z.string()),
  nextRetryAt: described(z.nullable(timeOut), 'The next probe, while its deliveries are parked.'),
  eventTypes: described(stringList, 'Empty for all.'),
  channels: described(stringList, 'Empty for all.'),
  metadata: stringMap,
  batchSize: z.literal(1),
  maxWaitSecs: z.literal(0),
  currentIterator: described(z.string(), "Always empty. Svix's clients need the field."),
  createdAt: timeOut,
  updatedAt: timeOut,
});
type DestinationOut = z.output<typeof DestinationOut>;

const STATUSES: Record<ReturnType<typeof healthState>, DestinationOut['status']> = {
  healthy: 'enabled',
  failing: 'retrying',
  stuck: 'retrying',
  'circuit-open': 'retrying',
  paused: 'paused',
  disabled: 'disabled',
};

export function destinationOut(call: DestinationCall, endpoint: DestinationEndpoint): DestinationOut {
  const { id, uid = null, target, metadata, subscription, health } = endpoint;
  const { lastError, nextProbeAt } = stateOut(endpoint, call.application);
  return {
    id,
    uid,
    type: target.kind,
    config: DESTINATION_TYPES[target.kind].show(call, target),
    address: DESTINATION_TYPES[target.kind].address?.(call, endpoint) ?? addressOf(target),
    status: STATUSES[healthState(health)],
    failureReason: lastError,
    nextRetryAt: nextProbeAt,
    eventTypes: subscription.eventTypes ?? [],
    channels: subscription.channels ?? [],
    metadata,
    batchSize: 1,
    maxWaitSecs: 0,
    currentIterator: '',
    createdAt: iso(endpoint.createdAt),
    updatedAt: iso(endpoint.updatedAt),
  };
}
