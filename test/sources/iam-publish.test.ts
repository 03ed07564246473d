import { createHash, createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ok, serviceForTest, startTenant } from '../support/e2e';

const page = readFileSync(join(__dirname, '../../docs/reference/publishers.md'), 'utf8');
const [, documented] = /```js\n(.+?)```/s.exec(page);
const SECRET = 'the-secret-of-the-role';

/** The signature that API Gateway would expect for a request as it was sent, by AWS's description of SigV4. */
function signatureOf({ url, method, headers, body }, secret) {
  const [, scope, names] = /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.get('authorization'));
  const sha256 = (text) => createHash('sha256').update(text).digest('hex');
  const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
  const lines = names.split(';').map((name) => `${name}:${name === 'host' ? url.host : headers.get(name)}\n`);
  const path = url.pathname.split('/').map(encodeURIComponent).join('/');
  const query = url.search.slice(1).split('&').sort().join('&');
  const canonical = [method, path, query, lines.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${secret}`);
  return hmac(key, ['AWS4-HMAC-SHA256', headers.get('x-amz-date'), scope, sha256(canonical)].join('\n')).toString(
    'hex',
  );
}

test("the documented lines let Svix's client publish with a role's credentials", async () => {
  const service = await serviceForTest();
  const tenant = await startTenant(service);
  await ok(service.api('PATCH', tenant.app, { uid: 'shop:eu@1' }));
  const variables = {
    API_URL: service.url,
    AWS_REGION: 'us-east-1',
    AWS_PROFILE: undefined,
    AWS_ACCESS_KEY_ID: 'ASIAROLE',
    AWS_SECRET_ACCESS_KEY: SECRET,
    AWS_SESSION_TOKEN: 'session-token',
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const sent = [];
  const watchedFetch = (url, init) => {
    sent.push({ ...init, url: new URL(url), headers: new Headers(init.headers) });
    return fetch(url, init);
  };
  const module = { exports: {} };
  const { code } = transformSync(documented, { format: 'cjs' });
  new Function('module', 'require', 'fetch', code)(module, createRequire(import.meta.url), watchedFetch);
  const { svix } = module.exports;

  const message = { eventType: 'order.paid', payload: { total: '7 €' } };
  const { id } = await svix.message.create('shop:eu@1', message, { withContent: false });
  await service.settle();
  expect([...tenant.accepted()]).toEqual([id]);

  const [request] = sent;
  const [, signature] = /\/us-east-1\/execute-api\/aws4_request, .*Signature=(\w+)$/.exec(
    request.headers.get('authorization'),
  );
  expect(request.url.search).not.toBe('');
  expect(request.headers.get('x-amz-security-token')).toBe('session-token');
  expect(signatureOf(request, SECRET)).toBe(signature);
  expect(signatureOf({ ...request, body: '{}' }, SECRET)).not.toBe(signature);
  await expect(svix.application.list()).rejects.toMatchObject({ code: 401 });
});
