import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../lambdas/domain/time';
import { ORIGIN_HEADER } from '../../lambdas/runtime/names';
import { callApi } from '../../lib/testing/engine/api-client';
import { startCommandLine } from '../cli/harness';
import { ok, serviceForTest, startTenant } from '../support/e2e';
import { AwsError, startService } from '../support/service';
import { blocksIn, secretsOf, section } from './manual';

const { webAclArn } = JSON.parse(blocksIn(section('going-live', 'WAF'), 'json')[0]);
const message = { eventType: 'order.paid', payload: {} };
const authorization =
  'AWS4-HMAC-SHA256 Credential=AKID/20270301/us-east-1/execute-api/aws4_request, SignedHeaders=host, Signature=0';

/** A request to the gateway's own URL, by default with the admin key. */
const direct = (service, method, path, body = undefined, options = {}) =>
  callApi({ url: service.outputs.IamApiUrl, agent: new http.Agent() }, method, path, body, {
    key: service.apiKey,
    ...options,
  });
const statusWith = async (service, value) =>
  (await direct(service, 'GET', '/api/v1/app', undefined, { headers: { [ORIGIN_HEADER]: value } })).status;

function originSecretOf(service) {
  const { arn } = service.runtime.deployment
    .resources('AWS::SecretsManager::Secret')
    .find(({ name }) => name.includes('OriginSecret'));
  const { get, put } = secretsOf(service);
  return { current: async () => JSON.parse(await get(arn)).current, put: (text) => put(arn, text) };
}

describe('with a web ACL', async () => {
  const { service, json, via } = await startCommandLine({ webAclArn });

  test("a key works through CloudFront with every method and a query, and links and the portal are at CloudFront's URL", async () => {
    const tenant = await startTenant(service, (request) => (request.body.includes('refuse') ? 410 : 200));
    const [first, second] = [await tenant.publish({ text: 'x'.repeat(20_000) }), await tenant.publish()];
    await service.advance(SECOND);
    expect(tenant.accepted()).toEqual(new Set([first, second]));
    expect((await ok(service.api('GET', `${tenant.app}/msg?limit=1`))).data).toHaveLength(1);
    await ok(service.api('PUT', tenant.app, { name: 'Renamed' }));
    await tenant.patch({ description: 'Patched' });
    const { url } = await ok(service.api('POST', `/auth/app-portal-access/${tenant.appId}`, {}));
    expect(url.split('#')[0]).toBe(`${service.outputs.ApiUrl}/portal`);
    expect((await fetch(url)).status).toBe(200);

    await tenant.publish({ refuse: true });
    await service.advance(5 * MINUTE);
    const written = [JSON.stringify(await service.deadLetters()), JSON.stringify(await service.emails())];
    for (const text of written) expect(text).toContain(`${service.outputs.ApiUrl}/api/v1/`);
    const everything = [...written, JSON.stringify([service.logs, service.rows(), service.template])].join();
    expect(everything).not.toContain(service.outputs.IamApiUrl);
    expect(everything).not.toContain(await originSecretOf(service).current());
    await ok(service.api('DELETE', tenant.app));
  });

  test.each(['/api/v1/app', '/api/v1/health', '/portal', '/nowhere', '/iam/api/v1/app'])(
    'the gateway refuses %s, even with the admin key, and names the right URL',
    async (path) => {
      expect(await direct(service, 'GET', path)).toMatchObject({
        status: 403,
        body: { code: 'direct_access', detail: expect.stringContaining(service.outputs.ApiUrl) },
      });
    },
  );

  test("only the secret's value passes as CloudFront, and CloudFront replaces a caller's own header", async () => {
    const secret = await originSecretOf(service).current();
    for (const guess of ['', 'current', '{}', secret.slice(1), `${secret},x`, service.apiKey]) {
      expect(await statusWith(service, guess), guess).toBe(403);
    }
    expect(await statusWith(service, secret)).toBe(200);
    expect((await service.api('GET', '/app', undefined, { headers: { [ORIGIN_HEADER]: 'mine' } })).status).toBe(200);
    expect((await service.api('GET', '/app', undefined, { key: null })).status).toBe(401);
  });

  test('signed publishes work at IamApiUrl alone, a refused publish stores nothing, and console events work', async () => {
    const tenant = await startTenant(service);
    const [path, signed] = [`/api/v1${tenant.app}/msg`, { headers: { authorization } }];
    const responses = [
      await direct(service, 'POST', `/iam${path}`, message, signed),
      await direct(service, 'POST', `/iam${path}/batch`, { messages: [message] }, signed),
      await direct(service, 'POST', `/iam${path}/`, message, signed),
      await direct(service, 'POST', path, message),
      await service.request('POST', `/iam${path}`, message, signed),
    ];
    expect(responses.map(({ status }) => status)).toEqual([202, 202, 403, 403, 403]);
    const { body } = await service.invoke('api', { method: 'GET', path });
    expect(body.data).toHaveLength(2);
  });

  test("the command line finds ApiUrl among the stack's outputs, and doctor's message arrives through it", async () => {
    expect(await json('doctor', { env: via.aws })).toContainEqual(
      expect.objectContaining({ check: 'delivery', result: 'ok' }),
    );
  });
});

test('allowDirectAccess serves both URLs, and the log says who has yet to move', async () => {
  const service = await serviceForTest({ webAclArn, allowDirectAccess: 'true' });
  const tenant = await startTenant(service);
  const { id, key } = await ok(service.api('POST', '/api-key', { name: 'Orders', scope: 'publish' }));
  const options = { key, headers: { 'user-agent': 'orders/1' } };
  expect((await direct(service, 'POST', `/api/v1${tenant.app}/msg`, message, options)).status).toBe(202);
  await tenant.publish();
  await service.settle();
  expect(tenant.requests).toHaveLength(2);
  expect(service.logs.filter(({ event }) => event === 'direct_request')).toMatchObject([
    { refused: false, key_id: id, source_ip: '127.0.0.1', user_agent: 'orders/1' },
  ]);
  expect(JSON.stringify(service.logs)).not.toContain(key);
});

test('a rotation of the origin secret refuses no request, and ends the old value within 5 minutes', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'rotation-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const before = await startService({ settings: { webAclArn }, dataDir });
  const [previous, current] = [await originSecretOf(before).current(), '5c'.repeat(32)];
  await ok(before.api('GET', '/app'));
  await originSecretOf(before).put(JSON.stringify({ current, previous }));
  await before.advance(5 * SECOND);
  expect([await statusWith(before, current), (await before.api('GET', '/app')).status]).toEqual([200, 200]);
  await before.stop();

  const service = await serviceForTest({ webAclArn, originSecretVersion: 2 }, { dataDir });
  expect(await statusWith(service, previous)).toBe(200);
  await originSecretOf(service).put(JSON.stringify({ current, previous: '' }));
  await service.advance(5 * MINUTE, { stepMs: MINUTE });
  expect([await statusWith(service, previous), await statusWith(service, '')]).toEqual([403, 403]);
  expect((await service.api('GET', '/app')).status).toBe(200);
});

test('guesses read the secret once in 5 seconds, its outage stops no warm function, and a broken one opens nothing', async () => {
  const service = await serviceForTest({ webAclArn });
  let [reads, isDown] = [0, false];
  service.intercept((call, next) => {
    if (!call.input.SecretId?.includes('OriginSecret')) return next();
    reads++;
    if (isDown) throw new AwsError('AccessDeniedException', 'On purpose');
    return next();
  });
  for (let guess = 0; guess < 20; guess++) expect(await statusWith(service, `guess-${guess}`)).toBe(403);
  expect(reads).toBe(1);

  isDown = true;
  await service.advance(6 * MINUTE, { stepMs: MINUTE });
  expect([(await service.api('GET', '/app')).status, await statusWith(service, 'guess'), reads]).toEqual([200, 403, 2]);

  isDown = false;
  await originSecretOf(service).put('hunter2');
  await service.advance(MINUTE);
  expect([await statusWith(service, 'h'), await statusWith(service, 'hunter2')]).toEqual([500, 500]);
  expect(service.logs.at(-1)).toMatchObject({ event: 'fault', message: 'The origin secret is not a JSON object' });
  expect(JSON.stringify(service.logs)).not.toContain('hunter2');
});
