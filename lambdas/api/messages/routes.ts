import * as z from 'zod/mini';
import type { Message } from '../../domain/message';
import { refine } from '../../store/core/listings';
import { deliveriesByEndpoint } from '../../store/history';
import { deliveryListing, messageListing } from '../../store/history-listings';
import { statusListing } from '../../store/status-listing';
import { EndpointOut, endpointOut } from '../endpoints/views';
import { described } from '../http/fields';
import { operation } from '../http/operation';
import { pageOf, pageQuery, paginate } from '../http/paging';
import { BATCH_SIZES } from '../http/read-budget';
import {
  budgeted,
  contentQuery,
  deliveryQuery,
  deliveryStatus,
  messageQuery,
  passesMessageFilters,
  rangeOf,
} from './filters';
import { withUnrecorded } from './pending';
import { deletedEndpoint, recipientListing } from './recipients';
import { deliveryFields, deliveryOut, MessageOut, messageOut } from './views';

/** By the number of a status. */
const LISTED_STATES = ['success', 'pending', 'failed', 'pending', 'canceled'] as const;

export const MESSAGE_OPERATIONS = [
  operation({
    id: 'message.list',
    summary: "List an application's messages, newest first",
    method: 'GET',
    path: '/app/{app_id}/msg',
    access: 'read',
    query: messageQuery,
    response: pageOf(MessageOut),
    async run({ services, store, application, budget, query }) {
      const all = await budgeted(budget, messageListing(store, application.id, rangeOf(query, store.settings)), query);
      const wanted = refine(all, (message) => passesMessageFilters(message, query) && message);
      return paginate(`messages ${application.id}`, wanted, query, (message) =>
        messageOut(services.payloads, message, query.with_content),
      );
    },
  }),

  operation({
    id: 'message.list-by-status',
    summary: "List an application's messages that have a delivery with a status, to any endpoint, newest first",
    method: 'GET',
    path: '/app/{app_id}/msg-by-status',
    access: 'read',
    query: { ...messageQuery, status: deliveryStatus },
    response: pageOf(
      z.extend(MessageOut, {
        deliveries: described(
          z.array(z.object({ endpointId: z.string(), ...deliveryFields })),
          'Those with the status, to deleted endpoints too.',
        ),
      }),
    ),
    async run(call) {
      const { services, store, application, budget, query } = call;
      await budget.draw();
      const sought = {
        appId: application.id,
        range: rangeOf(query, store.settings),
        state: LISTED_STATES[query.status],
        isWanted: (message: Message) => passesMessageFilters(message, query),
      };
      const recorded = await statusListing(store, sought);
      const wanted = sought.state === 'pending' ? withUnrecorded(call, sought, recorded) : recorded;
      return paginate(`messages ${application.id}`, wanted, query, async ({ message, deliveries }) => ({
        ...(await messageOut(services.payloads, message, query.with_content)),
        deliveries: deliveries.map((delivery) => ({ endpointId: delivery.endpointId, ...deliveryOut(delivery) })),
      }));
    },
  }),

  operation({
    id: 'message.get',
    summary: 'Get a message',
    method: 'GET',
    path: '/app/{app_id}/msg/{msg_id}',
    access: 'read',
    query: contentQuery,
    response: MessageOut,
    run: ({ services, message, query }) => messageOut(services.payloads, message, query.with_content),
  }),

  operation({
    id: 'delivery.list-by-message',
    summary: 'List the endpoints that a message goes to, oldest first, each with its delivery',
    method: 'GET',
    path: '/app/{app_id}/msg/{msg_id}/endpoint',
    access: 'read',
    query: pageQuery,
    response: pageOf(z.extend(EndpointOut, { ...deliveryFields, deleted: z.boolean() })),
    run(call) {
      const { store, message, budget, query } = call;
      const recipients = recipientListing(call, deliveriesByEndpoint(store, message));
      const all = budget.bounded(recipients, BATCH_SIZES.recipients);
      const sent = refine(all, ({ endpoint, delivery }) => delivery && { endpoint, delivery });
      return paginate(
        `destinations ${message.id}`,
        sent,
        { ...query, order: 'ascending' },
        ({ endpoint, delivery }) => ({
          ...endpointOut(endpoint ?? deletedEndpoint(delivery)),
          deleted: !endpoint,
          ...deliveryOut(delivery),
        }),
      );
    },
  }),

  operation({
    id: 'delivery.list-by-endpoint',
    summary: 'List the messages that went to an endpoint, newest first, each with its delivery',
    method: 'GET',
    path: '/app/{app_id}/endpoint/{endpoint_id}/msg',
    access: 'read',
    takes: 'any',
    query: deliveryQuery,
    response: pageOf(z.extend(MessageOut, deliveryFields)),
    async run(call) {
      const { services, store, endpoint, budget, query } = call;
      const state = query.status === undefined ? undefined : LISTED_STATES[query.status];
      const range = rangeOf(query, store.settings);
      const isWanted = (message: Message): boolean => passesMessageFilters(message, query);
      const all = await budgeted(budget, deliveryListing(store, endpoint.id, range, state), query);
      const recorded = refine(all, ({ message, delivery }) => isWanted(message) && { message, deliveries: [delivery] });
      const sought = { appId: endpoint.appId, endpoint, range, isWanted };
      const found = state === 'pending' ? withUnrecorded(call, sought, recorded) : recorded;
      const wanted = refine(found, ({ message, deliveries: [delivery] }) => delivery && { message, delivery });
      return paginate(`deliveries ${endpoint.id}`, wanted, query, async ({ message, delivery }) => ({
        ...(await messageOut(services.payloads, message, query.with_content)),
        ...deliveryOut(delivery),
      }));
    },
  }),
];
