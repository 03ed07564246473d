import { Webhook } from 'svix';
import { expect, test } from 'vitest';
import { startImports } from './fixture';
import { SVIX_KEY } from './mock-svix';

const { service, ok, prepare, stateOf } = await startImports();

const summary = ({ problems }) =>
  problems.map(({ app, endpoint, eventType, code }) => [endpoint ?? app ?? eventType, code]);

test.each([false, true])(
  'an account moves over, and its publisher and receiver stay as they are (hosted: %s)',
  async (hosted) => {
    const { svix, proxy, run } = await prepare({ hosted });
    const prefix = hosted ? 'hosted' : 'open';
    const schemas = { 1: { type: 'object', properties: { total: { type: 'number' } } } };
    const flags = hosted ? { featureFlags: ['beta', 'eu'], groupName: 'Orders' } : { featureFlag: 'beta' };
    svix.addEventType({ name: `${prefix}.paid`, description: 'Paid', schemas, ...flags });
    svix.addEventType({ name: `${prefix}.old`, archived: true });
    svix.addEventType({ name: `${prefix}.aging`, deprecated: true });
    for (const uid of ['a', 'b', 'c', 'd']) svix.addEndpoint(svix.addApp({ uid }), { throttleRate: 0 });
    const app = svix.addApp({ name: 'Acme', metadata: { plan: 'gold' }, throttleRate: 50 });
    const verified = [];
    const receiver = await service.receiver(({ body, headers }) => {
      const picked = ['svix-id', 'svix-timestamp', 'svix-signature'].map((name) => [name, headers[name]]);
      new Webhook(endpoint.key).verify(body, Object.fromEntries(picked));
      verified.push(body.toString());
      return 204;
    });
    svix.addEndpoint(app, { uid: 'off', url: receiver.url, disabled: true });
    svix.addEndpoint(app, { uid: 'refunds', url: receiver.url, eventTypes: ['order.refunded'] });
    const fields = {
      url: receiver.url,
      description: 'ERP',
      eventTypes: ['order.paid'],
      channels: ['eu'],
      throttleRate: 9,
    };
    const endpoint = svix.addEndpoint(app, { ...fields, metadata: { team: 'a' }, headers: { 'X-Team': 'a' } });

    const { code, report } = await run(['--json']);
    expect(report).toMatchObject({ complete: true, problems: [], keptDisabled: 0, knownOnlyByUid: 6 });
    expect([code, report.eventTypes.created, report.applications.created, report.endpoints.created]).toEqual([
      0, 3, 5, 7,
    ]);
    expect(await ok('GET', `/event-type/${prefix}.paid`)).toMatchObject({ description: 'Paid', schemas, ...flags });
    expect(await ok('GET', `/event-type/${prefix}.old`)).toMatchObject({ archived: true });
    expect(await ok('GET', `/event-type/${prefix}.aging`)).toMatchObject({ deprecated: true });
    expect(await ok('GET', `/app/${app.id}`)).toMatchObject({
      name: 'Acme',
      metadata: { plan: 'gold' },
      throttleRate: 50,
    });
    expect(await stateOf(app.id, endpoint.id)).toMatchObject({ ...fields, metadata: { team: 'a' }, retryOn: 'all' });
    expect(JSON.stringify(proxy.requests)).not.toContain(SVIX_KEY);
    expect(JSON.stringify(svix.requests)).not.toContain(service.apiKey);

    const rawPayload = '{ "total": 42.50, "name": "Zoë" }';
    const asJavaSendsIt = {
      eventType: 'order.paid',
      channels: ['eu'],
      payload: {},
      transformationsParams: { rawPayload },
    };
    await ok('POST', `/app/${app.id}/msg`, asJavaSendsIt);
    await service.settle();
    expect(verified).toEqual([rawPayload]);
    expect(receiver.requests[0].headers['x-team']).toBe('a');

    expect(await run(['--json'])).toMatchObject({ code: 0, writes: [], report: { endpoints: { unchanged: 7 } } });
  },
);

async function awkwardAccount(prefix: string) {
  const prepared = await prepare({ hosted: true });
  const { svix } = prepared;
  svix.addEventType({ name: `${prefix}.big`, schemas: { 1: { description: 'x'.repeat(140_000) } } });
  svix.addEventType({ name: 'has space' });
  const app = svix.addApp({ uid: 'shop', destinations: [{ id: 'dst_1' }], integrations: [{ id: 'integ_1' }] });
  const endpoints = {
    asymmetric: { key: `whpk_${Buffer.alloc(32, 1).toString('base64')}` },
    'bad-filter': { eventTypes: ['order.paid', 'has space'] },
    'bad-header': { headers: { 'X-City': 'Zürich', 'X-Team': 'a' } },
    'bad-shape': { channels: 'eu' },
    fine: { url: 'https://example.com/hook', transformation: { enabled: false, code: 'function handler() {}' } },
    hidden: { headers: { Authorization: 'Bearer hunter2' } },
    private: { url: 'https://user:hunter2@10.0.0.1/hook?token=hunter2' },
    'short-secret': { key: 'whsec_aHVudGVyMg==' },
    transformed: { transformation: { enabled: true, code: 'function handler() {}' } },
  };
  for (const [uid, fields] of Object.entries(endpoints)) {
    svix.addEndpoint(app, { uid, url: 'https://example.com/hook', ...fields });
  }
  svix.account.operationalEndpoints.push({ id: 'ep_operational' });
  const expected = [
    [undefined, 'unsupported'],
    ...[
      ['has space', 'refused'],
      [`${prefix}.big`, 'schemas'],
    ].sort(),
    ['shop', 'unsupported'],
    ['shop', 'unsupported'],
    ['asymmetric', 'secret'],
    ['bad-filter', 'refused'],
    ['bad-header', 'headers'],
    ['bad-shape', 'refused'],
    ['hidden', 'headers'],
    ['private', 'refused'],
    ['short-secret', 'secret'],
    ['transformed', 'transformation'],
  ];
  return { ...prepared, expected };
}

test('what cannot be copied is listed, is not live, and does not stop the rest', async () => {
  const { run, expected } = await awkwardAccount('real');
  const { code, report, out } = await run(['--json']);
  expect(summary(report)).toEqual(expected);
  expect([code, report.keptDisabled, report.endpoints.failed]).toEqual([3, 5, 3]);
  expect(out).not.toMatch(/hunter2|aHVudGVyMg/);
  const { data } = await ok('GET', '/app/shop/endpoint');
  expect(data.filter(({ disabled }) => !disabled).map(({ uid }) => uid)).toEqual(['fine']);
  expect(await ok('GET', '/event-type/real.big')).toMatchObject({ schemas: null });

  const again = await run();
  expect(again.out).toMatch(/endpoints +0 +0 +6 +3\n/);
  expect(again.out).toContain('5 endpoints are enabled in Svix, but kept disabled here.');
  expect(again.out).toContain('  endpoint hidden of shop: Svix hides the value of Authorization.');
  expect(again.writes.map(({ body }) => JSON.parse(body).uid)).toEqual(['private']);
});

test('a dry run finds the same problems, and writes nothing', async () => {
  const { run, expected } = await awkwardAccount('dry');
  const { code, report, writes } = await run(['--dry-run', '--json']);
  expect(summary(report)).toEqual(expected);
  expect([code, report.dryRun, report.keptDisabled, writes]).toEqual([3, true, 5, []]);
});

test("a dry run judges a URL by the stack's own settings", async () => {
  const { svix, run } = await prepare();
  svix.addEndpoint(svix.addApp({ uid: 'local' }), { url: 'http://127.0.0.1:3000/hook' });
  const { code, report } = await run(['--dry-run', '--json']);
  expect([code, report.problems]).toEqual([0, []]);
});

test("Svix's ids and uids reach no other object on either side, and its text stays text", async () => {
  const { svix, run } = await prepare();
  const reserved = svix.addApp({ uid: 'operator' });
  const dotted = svix.addEndpoint(reserved, { uid: '..' });
  const { key } = svix.addEndpoint(svix.addApp({ id: 'app/1?x#', uid: 'slash' }), { id: '../ep', uid: 'one' });
  svix.addApp({ id: '..', uid: 'dots' });
  svix.addApp({ id: 'app_\u001b[2J\n' });

  const { code, out } = await run();
  expect(code).toBe(3);
  expect(out).toContain('application dots: Its id cannot be put in a path.');
  expect(out).toContain('application app_\\u001b[2J\\u000a: It has no id or uid that is allowed');
  expect(out).toMatch(new RegExp(`application operator: .* Callers must use ${reserved.id}`));
  expect((await ok('GET', '/app/operator/endpoint')).data).toEqual([]);
  expect(await stateOf(reserved.id, dotted.id)).toMatchObject({ disabled: false });
  expect(await stateOf('slash', 'one')).toMatchObject({ key });
});

test.each(['/', '/api/v1', '/api/v1/'])('--from may end in %s', async (end) => {
  const { svix, run } = await prepare();
  svix.addApp();
  expect((await run(['--json'], { from: svix.url + end })).report.applications.created).toBe(1);
});

test('a bad --from or key is refused before any request', async () => {
  const { svix, proxy, run } = await prepare();
  const cases = [
    // The mock itself, by an address that does not count as loopback.
    [{ from: svix.url.replace('127.0.0.1', '[::ffff:127.0.0.1]') }, '--from must start with https://'],
    [{ from: proxy.url }, "this deployment's own API"],
    [{ env: { SVIX_AUTH_TOKEN: ' ' } }, 'Set SVIX_AUTH_TOKEN'],
    [{ env: { SVIX_AUTH_TOKEN: `Bearer ${SVIX_KEY}` } }, 'SVIX_AUTH_TOKEN holds a space'],
  ] as const;
  for (const [options, message] of cases) {
    expect(await run([], options)).toMatchObject({ code: 2, err: expect.stringContaining(message) });
  }
  expect([...svix.requests, ...proxy.requests]).toEqual([]);
});

test('progress is shown while the import runs', async () => {
  const { svix, run } = await prepare();
  svix.addEndpoint(svix.addApp());
  svix.intercept = async ({ path }, next) => {
    if (path.endsWith('/secret')) await service.advance(1000);
    return next();
  };
  expect((await run()).err).toContain('0 event types, 1 application, 1 endpoint; 0 problems');
});
