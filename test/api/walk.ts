import { expect } from 'vitest';
import * as z from 'zod';
import { MINUTE } from '../../lambdas/domain/time';
import { prepareCustomer } from '../destinations/fixtures';
import { createAuthority } from '../support/certificates';

let stocked = 0;

/** One of everything that a path can name. `MARKER` is in every value that must stay secret. */
export async function stock({ service, ok, tenant }) {
  const made = await tenant(undefined, { headers: { 'x-plain': 'MARKER-plain', 'x-api-key': 'MARKER-secret' } });
  const { app, endpoint, receiver } = made;
  const url = receiver.url.replace('://', '://user:MARKER-secret@');
  await ok('PATCH', endpoint, { url });
  const message = await made.publish();
  await ok('PATCH', `${app}/settings`, { allowOrdering: true });
  const ordered = await ok('POST', `${app}/endpoint`, {
    url: (await service.receiver(() => 400)).url,
    eventTypes: ['held'],
  });
  await ok('PATCH', `${app}/endpoint/${ordered.id}/settings`, { ordered: true });
  const held = await ok('POST', `${app}/msg`, { eventType: 'held', payload: {} });
  const since = new Date(service.now() - MINUTE).toISOString();
  const usage = { since, until: '2100-01-01T00:00:00Z', appIds: [made.appId] };
  const report = await ok('POST', '/stats/usage/app', usage);
  const dryRun = { application: made.appId, since, dryRun: true };
  const withdrawal = await ok('POST', '/withdrawal', dryRun);
  await service.advance(3000);
  const name = `walk.${++stocked}`;
  await ok('POST', '/event-type', { name, description: '' });
  const { input: queue } = await prepareCustomer(service, 'sqs', { appId: made.appId });
  const poller = await ok('POST', `${app}/destination`, { type: 'pollingEndpoint' });
  const { key: pollingKey } = await ok('POST', `${app}/poller/${poller.id}/key`);
  await ok('GET', `${app}/poller/${poller.id}/consumer/walk`);
  const params = {
    poller_id: poller.id,
    consumer_id: 'walk',
    destination_id: (await ok('POST', `${app}/destination`, { ...queue, eventTypes: ['none'] })).id,
    ordered_id: ordered.id,
    held_id: held.id,
    app_id: made.appId,
    endpoint_id: made.endpointId,
    msg_id: message.id,
    message_id: message.id,
    attempt_id: (await ok('GET', `${app}/attempt/msg/${message.id}`)).data[0].id,
    task_id: (await ok('POST', `${endpoint}/recover`, { since })).id,
    report_id: report.id,
    withdrawal_id: withdrawal.id,
    key_id: (await ok('POST', '/api-key', { name: 'Spare', scope: 'read' })).id,
    event_type_name: name,
    id_or_uid: made.appId,
  };
  const example = { eventType: 'a', payload: {} };
  const bodies = {
    'application.create': { name: 'New' },
    'application.update': { name: 'Renamed' },
    'endpoint.create': { url },
    'endpoint.update': { url },
    'poller.consumer-seek': { after: since },
    'destination.create': queue,
    'destination.update': queue,
    'endpoint.update-headers': { headers: {} },
    'endpoint.update-ca': { ca: createAuthority('Walk').cert },
    'endpoint.recover': { since },
    'endpoint.replay-missing': { since },
    'endpoint.bulk-replay': { since, tag: 'none' },
    'endpoint.preview': { msgId: message.id },
    'filter.check': { filter: { n: [1] } },
    'message.precheck': { eventType: 'a' },
    'message.bulk-expunge-content': { ids: ['absent'] },
    'endpoint.enable-and-recover': { since },
    'endpoint.send-example': { eventType: 'a' },
    'message.create': example,
    'message.create-batch': { messages: [example] },
    'message.create-mixed-batch': { messages: [{ ...example, application: made.appId, eventId: 'mixed' }] },
    'event-type.create': { name: `${name}.new`, description: '' },
    'event-type.update': { description: '' },
    'event-type.import-openapi': { spec: { webhooks: { [`${name}.imported`]: { post: {} } } } },
    'api-key.create': { name: 'New', scope: 'read' },
    'application.erase-content': { tag: 'none' },
    'api-key.revoke-all': { dryRun: true },
    'dead-letter.replay': { letters: [] },
    'pause.create': { eventTypes: ['none'] },
    'pause.resume': { all: true },
    'withdrawal.create': dryRun,
    'withdrawal.clear': { ids: [message.id] },
    'task.reconcile': { since },
    'statistics.aggregate-app-stats': usage,
  };
  return { ...made, params, bodies, pollingKey, secret: (await ok('GET', `${endpoint}/secret`)).key };
}

/** What takes something away comes after all that needs it. */
function turnOf({ id, method, path }) {
  if (id === 'auth.logout') return 2000;
  if (id === 'message.expunge-all-contents') return 2;
  return method === 'DELETE' ? 1000 - path.length : Number(method !== 'GET');
}

/** All the operations that need a key, as the served document lists them. */
export function operationsOf(document) {
  return Object.entries(document.paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, spec]) => ({
        id: spec.operationId,
        method: method.toUpperCase(),
        path,
        spec,
      })),
    )
    .filter(({ spec }) => spec.security === undefined)
    .sort((a, b) => turnOf(a) - turnOf(b));
}

/** An endpoint runs one bulk replay at a time. */
export async function waitForTurn(service, id) {
  if (/^endpoint\..*(recover|replay)/.test(id)) await service.advance(MINUTE / 4, { stepMs: 3000 });
}

/** The paths of a destination, of a poller, and of an ordered endpoint's held key, have parameters of the same names as others. */
export const fill = (path, params) =>
  path
    .replace('/destination/{endpoint_id}', '/destination/{destination_id}')
    .replace('/withdrawal/{task_id}', '/withdrawal/{withdrawal_id}')
    .replace('/poller/{endpoint_id}', '/poller/{poller_id}')
    .replace('{endpoint_id}/held/{message_id}', '{ordered_id}/held/{held_id}')
    .replace(/\{(\w+)\}/g, (_, name) => params[name]);

export function call(service, { params, bodies }, { id, method, path, spec }, key) {
  const query = id === 'message.list-by-status' ? '?status=0' : '';
  return service.request(method, fill(path, params) + query, spec.requestBody && (bodies[id] ?? {}), { key });
}

const validators = new WeakMap<object, z.ZodType>();

/** Building a validator costs far more than the request that it checks. */
function validatorOf(schema): z.ZodType {
  if (!validators.has(schema)) validators.set(schema, z.fromJSONSchema(schema));
  return validators.get(schema);
}

export function checkAgainstDocument(document, { id, spec }, { status, body, text }) {
  const documented = status < 300 ? spec.responses[status] : spec.responses.default;
  expect(documented, `${id} documents ${status}`).toBeDefined();
  const schema = status < 300 ? documented.content?.['application/json'].schema : document.components.schemas.Error;
  if (schema) expect(validatorOf(schema).safeParse(body).error, id).toBeUndefined();
  else expect(text).toBe('');
}
