import { type DestinationEndpoint, type Endpoint, isDestination } from '../../domain/endpoint/endpoint';
import { refine } from '../../store/core/listings';
import { endpointListing } from '../../store/endpoints';
import { ENDPOINT_OPERATIONS } from '../endpoints/routes';
import { ROTATION_WITH_KEY } from '../endpoints/secret-routes';
import { notFound } from '../http/errors';
import { type Operation, operation, WithStatus } from '../http/operation';
import { orderedPageQuery, pageOf, paginate } from '../http/paging';
import { BATCH_SIZES } from '../http/read-budget';
import { uidAfterPut, uidFromPath, uidTaken } from '../http/uids';
import { changeDestination, createDestination } from './changes';
import { DestinationIn, DestinationPatch, DestinationPut } from './input';
import { AWS_SETUP_OPERATION } from './setup-route';
import { DestinationOut, destinationOut } from './views';

const ALL = '/app/{app_id}/destination';
const ONE = '/app/{app_id}/destination/{endpoint_id}';

/** What a PUT leaves out goes back to its default. */
const DEFAULTS = { eventTypes: null, channels: null, metadata: null };

/** For a row that a write returns. */
function asDestination(endpoint: Endpoint): DestinationEndpoint {
  if (isDestination(endpoint)) return endpoint;
  throw notFound('destination');
}

/** An endpoint's operation, under the path at which Svix's clients call it for a destination. */
function forDestinations<Name extends string>(
  operations: readonly Operation[],
  name: Name,
  summary: string,
): Operation<`destination.${Name}`> {
  const original = operations.find(({ id }) => id === `endpoint.${name}`) as Operation;
  return {
    ...original,
    id: `destination.${name}`,
    summary,
    path: original.path.replace('/endpoint/', '/destination/'),
    takes: 'destination',
  };
}

export const DESTINATION_OPERATIONS = [
  AWS_SETUP_OPERATION,

  operation({
    id: 'destination.list',
    summary: "List an application's destinations",
    method: 'GET',
    path: ALL,
    access: 'read',
    query: orderedPageQuery('descending'),
    response: pageOf(DestinationOut),
    run(call) {
      const { store, application, query } = call;
      const all = call.budget.bounded(endpointListing(store, application.id), BATCH_SIZES.query);
      const listing = refine(all, (one) => isDestination(one) && one);
      return paginate(`app destinations ${application.id}`, listing, query, (one) => destinationOut(call, one));
    },
  }),

  operation({
    id: 'destination.create',
    summary: 'Create a destination: an endpoint that is not reached by HTTP',
    method: 'POST',
    path: ALL,
    access: 'configure',
    body: DestinationIn,
    response: DestinationOut,
    statuses: [201],
    async run(call) {
      const { row, isNew } = await createDestination(call, call.body);
      if (!isNew) throw uidTaken('endpoint');
      return destinationOut(call, asDestination(row));
    },
  }),

  operation({
    id: 'destination.get',
    summary: 'Get a destination',
    method: 'GET',
    path: ONE,
    access: 'read',
    takes: 'destination',
    response: DestinationOut,
    run: async (call) => destinationOut(call, call.endpoint),
  }),

  operation({
    id: 'destination.update',
    summary: 'Replace a destination, keeping its secret and settings, or create it with the uid in the path',
    method: 'PUT',
    path: ONE,
    access: 'configure',
    takes: 'any',
    mayCreate: 'endpoint',
    body: DestinationPut,
    response: DestinationOut,
    statuses: [200, 201],
    async run(call) {
      const { params, body } = call;
      let { endpoint } = call;
      if (!endpoint) {
        const uid = uidFromPath('ep', params.endpoint_id, body.uid, ['body', 'uid']);
        const { row, isNew } = await createDestination(call, { ...body, uid });
        if (isNew) return new WithStatus(201, destinationOut(call, asDestination(row)));
        endpoint = row;
      }
      if (!isDestination(endpoint)) throw uidTaken('endpoint');
      const uid = uidAfterPut(endpoint, params.endpoint_id, body.uid) ?? null;
      const whole = { ...DEFAULTS, ...body, uid, status: body.status ?? 'enabled' };
      return destinationOut(call, asDestination(await changeDestination(call, endpoint, whole, 'replace')));
    },
  }),

  operation({
    id: 'destination.patch',
    summary: 'Change the given fields of a destination and of its config',
    method: 'PATCH',
    path: ONE,
    access: 'configure',
    takes: 'destination',
    body: DestinationPatch,
    response: DestinationOut,
    async run(call) {
      const changed = await changeDestination(call, call.endpoint, call.body, 'merge');
      return destinationOut(call, asDestination(changed));
    },
  }),

  forDestinations(ENDPOINT_OPERATIONS, 'delete', 'Delete a destination and cancel its unfinished deliveries'),
  forDestinations([ROTATION_WITH_KEY], 'rotate-secret', 'Give a destination a new signing secret'),
];
