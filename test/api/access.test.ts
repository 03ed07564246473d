import { beforeAll, describe, expect, test } from 'vitest';
import { useService } from './fixtures';
import { call, checkAgainstDocument, operationsOf, stock, waitForTurn } from './walk';

const api = useService();
const { service, ok, tenant, newKey, newToken, writesDuring } = api;

// Written out here, not taken from the code: a new operation fails the walk until it is put in one of these.
const OPEN = ['auth.whoami', 'service.openapi'];
const PUBLISH = ['message.create', 'message.create-batch', 'message.precheck', 'application.test-receiver'];
const PUBLISH_ALL = ['message.create-mixed-batch'];
const READ_SHARED = ['event-type.list', 'event-type.get', 'task.list', 'transformation.list-templates'];
const POLL = ['poller.poll', 'poller.list-consumers'];
const CONSUME = ['poller.consumer-poll', 'poller.consumer-seek', 'poller.delete-consumer'];
const READ = `${POLL.join(' ')} poller.get-key audit.list
  destination.list destination.get destination.get-aws-setup endpoint.list-held-keys
  application.get application.get-settings endpoint.list endpoint.get endpoint.get-headers
  endpoint.get-settings endpoint.get-health endpoint.get-stats endpoint.get-stats-series message.list message.get
  message.trace delivery.list-by-message delivery.list-by-endpoint attempt.list-by-endpoint attempt.list-by-message
  endpoint.get-delivery-time
  endpoint.get-latest-replay
  endpoint.get-attempt-stats attempt.get task.get message.locate message.list-by-status endpoint.get-ca`.split(/\s+/);
const CONFIGURE = `${CONSUME.join(' ')} poller.create-key poller.revoke-key
  destination.create destination.update destination.patch destination.delete
  application.patch-settings endpoint.create endpoint.update endpoint.patch endpoint.delete
  endpoint.update-headers endpoint.patch-headers endpoint.patch-settings endpoint.pause endpoint.resume
  application.patch-notification-emails endpoint.update-ca endpoint.delete-ca filter.check`.split(/\s+/);
const SEND = [
  'endpoint.skip',
  'endpoint.recover',
  'endpoint.replay-missing',
  'endpoint.send-example',
  'delivery.resend',
];
const READ_SECRET = ['endpoint.get-secret', 'endpoint.get-secret-rotation'];
const SECRETS = [...READ_SECRET, 'endpoint.rotate-secret', 'destination.rotate-secret'];
const TRANSFORM = ['endpoint.get-transformation', 'endpoint.patch-transformation', 'endpoint.preview'];
const MANAGE = [...CONFIGURE, ...TRANSFORM, ...SEND, ...SECRETS, 'endpoint.enable-and-recover'];
const ADMIN = `message.expunge-content message.bulk-expunge-content message.expunge-all-contents
  attempt.expunge-content endpoint.bulk-replay auth.app-portal-access auth.dashboard-access auth.expire-all
  application.erase-content`.split(/\s+/);
const READ_ALL = `application.list endpoint.list-troubled service.get statistics.aggregate-app-stats
  statistics.list-app-stats application.list-holders application.diagnose pause.list
  withdrawal.list-receipts`.split(/\s+/);
const ADMIN_ALL = `application.create application.update application.patch application.delete event-type.create
  event-type.update event-type.patch event-type.delete api-key.create api-key.list api-key.revoke
  api-key.revoke-all audit.list-service task.reconcile dead-letter.replay event-type.import-openapi encryption.get
  encryption.reencrypt pause.create pause.resume withdrawal.create withdrawal.clear`.split(/\s+/);
const LOGOUT = ['auth.logout'];

const READER = [OPEN, READ_SHARED, READ];
const OWN_ADMIN = [...READER, PUBLISH, MANAGE, ADMIN];
const EVERYTHING = [...OWN_ADMIN, PUBLISH_ALL, READ_ALL, ADMIN_ALL];

const key = (scope) => async (appId?) => (await newKey(scope, appId)).key;
const token = (fields) => async (appId) => (await newToken(appId, fields)).token;
const capable = (...capabilities) => token({ capabilities: ['ViewBase', ...capabilities] });

let document;
beforeAll(async () => {
  document = await ok('GET', '/openapi.json');
});

describe('every operation', () => {
  test.each([
    ['the admin key', 'all', async () => service.apiKey, EVERYTHING],
    ['an admin key', 'all', key('admin'), EVERYTHING],
    ['a read key', 'all', key('read'), [...READER, READ_ALL]],
    ['a publish key', 'all', key('publish'), [OPEN, PUBLISH, PUBLISH_ALL]],
    ['an admin key', 'own', key('admin'), OWN_ADMIN],
    ['a read key', 'own', key('read'), READER],
    ['a publish key', 'own', key('publish'), [OPEN, PUBLISH]],
    ['a token', 'own', token({}), [...READER, MANAGE, LOGOUT]],
    ['a read-only token', 'own', token({ readOnly: true }), [...READER, LOGOUT]],
    ['ViewEndpointSecret', 'own', capable('ViewEndpointSecret'), [...READER, READ_SECRET, LOGOUT]],
    ['ManageEndpointSecret', 'own', capable('ManageEndpointSecret'), [...READER, SECRETS, LOGOUT]],
    ['ManageTransformations', 'own', capable('ManageTransformations'), [...READER, TRANSFORM, LOGOUT]],
    ['CreateAttempts', 'own', capable('CreateAttempts'), [...READER, SEND, LOGOUT]],
    ['ManageEndpoint', 'own', capable('ManageEndpoint'), [...READER, CONFIGURE, TRANSFORM, SECRETS, LOGOUT]],
    ['a polling key', 'own', async (_, world) => world.pollingKey, [OPEN, POLL, CONSUME]],
    ['a polling key', 'another', async () => (await stock(api)).pollingKey, [OPEN]],
    ['an admin key', 'another', key('admin'), [OPEN, READ_SHARED]],
    ['a read key', 'another', key('read'), [OPEN, READ_SHARED]],
    ['a publish key', 'another', key('publish'), [OPEN]],
    ['a token', 'another', token({}), [OPEN, READ_SHARED, LOGOUT]],
    ['no key', 'all', async () => null, []],
    ['a wrong key', 'all', async () => 'x'.repeat(48), []],
    [
      'a key with its last digit changed',
      'all',
      async () => (await key('admin')()).replace(/.$/, (c) => (c === '0' ? '1' : '0')),
      [],
    ],
  ])('with %s (applications: %s)', async (_, reach, issue, groups) => {
    const world = await stock(api);
    const appId = { own: world.appId, another: reach === 'another' && (await tenant()).appId }[reach];
    const credential = await issue(appId, world);
    const allowed = groups.flat();
    const succeeded = [];
    for (const operation of operationsOf(document)) {
      await waitForTurn(service, operation.id);
      const { response, writes } = await writesDuring(() => call(service, world, operation, credential));
      checkAgainstDocument(document, operation, response);
      if (response.status < 300) succeeded.push(operation.id);
      else expect(allowed.length ? [403, 404] : [401], `${operation.id} ${response.text}`).toContain(response.status);
      if (!allowed.includes(operation.id)) expect(writes, operation.id).toBe(0);
      if (!allowed.includes('endpoint.get-secret')) expect(response.text).not.toContain(world.secret);
      if (!allowed.includes('message.expunge-content')) expect(response.text).not.toContain('MARKER-plain');
      expect(response.text).not.toContain('MARKER-secret');
      if (reach === 'another' && response.status < 300) expect(response.text).not.toContain(world.appId);
    }
    expect(succeeded.sort()).toEqual(allowed.sort());
  });

  test("with another application's ids under one's own path", async () => {
    const [victim, own] = [await stock(api), await stock(api)];
    const credential = await key('admin')(own.appId);
    for (const name of ['endpoint_id', 'msg_id', 'attempt_id']) {
      const world = {
        ...own,
        params: {
          ...own.params,
          destination_id: victim.params.destination_id,
          poller_id: victim.params.poller_id,
          ordered_id: victim.params.ordered_id,
          [name]: victim.params[name],
        },
      };
      for (const operation of operationsOf(document).filter(({ path }) => path.includes(`{${name}}`))) {
        expect((await call(service, world, operation, credential)).status, `${operation.id} ${name}`).toBe(404);
      }
    }
  });
});

test('changes and reads of a secret are logged with the id of the key, and nothing secret is stored or logged', async () => {
  const world = await stock(api);
  const admin = await newKey('admin');
  const from = service.logs.length;
  for (const operation of operationsOf(document)) await call(service, world, operation, admin.key);
  const audit = service.logs.slice(from).filter(({ event }) => event === 'audit');
  const changes = operationsOf(document).filter(
    ({ id, method }) => method !== 'GET' && ![...PUBLISH, ...PUBLISH_ALL].includes(id),
  );
  expect(audit.map(({ operation }) => operation).sort()).toEqual(
    [
      ...changes.map(({ id }) => id),
      'endpoint.get-secret',
      'endpoint.get-headers',
      'endpoint.get-transformation',
    ].sort(),
  );
  expect(new Set(audit.map(({ key_id }) => key_id))).toEqual(new Set([admin.id]));
  const everything = JSON.stringify([service.logs, service.rows()]);
  for (const secret of ['MARKER', world.secret, admin.key.slice(-48), service.apiKey]) {
    expect(everything.includes(secret), secret).toBe(false);
  }
});
