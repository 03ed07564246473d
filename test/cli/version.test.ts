import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../lambdas/domain/version';
import { LoopbackServer } from '../../lib/dev/loopback-server';
import { ok } from '../support/tenants';
import { startCommandLine } from './harness';

const { service, run, json, via, spawn } = await startCommandLine();
const read = (file) => readFileSync(join(__dirname, '../..', file), 'utf8');

test("the package, its lockfile and the code have the version of the changelog's first section", () => {
  const [, newest] = /^## (.+)/m.exec(read('CHANGELOG.md'));
  const packaged = ['package.json', 'package-lock.json'].map((file) => JSON.parse(read(file)).version);
  expect([VERSION, ...packaged]).toEqual([newest, newest, newest]);
});

test('each section of the changelog has what cannot be undone, then what callers must change, then what is new', () => {
  const sections = read('CHANGELOG.md').split(/^## /m).slice(1, -1);
  expect(sections.length).toBeGreaterThan(1);
  for (const section of sections) {
    const headings = [...section.matchAll(/^### (.+)/gm)].map(([, heading]) => heading);
    expect(headings.slice(0, 3)).toEqual(['What cannot be undone', 'What you must change', 'New']);
  }
});

test('--version, /service, status and doctor show it', async () => {
  expect(await spawn('--version').ended).toEqual({ code: 0, out: `${VERSION}\n`, err: '' });
  expect(await ok(service.api('GET', '/service'))).toMatchObject({ version: VERSION });
  const { out, err } = await run('status');
  expect(out).toContain(`Version: ${VERSION}\n`);
  expect(err).toMatch(/^Using [^\n]+\n$/);
  expect(await json('doctor')).toContainEqual({
    check: 'version',
    result: 'ok',
    detail: expect.stringContaining(VERSION),
  });
});

test("the built command prints no notice of the SDK's", async () => {
  const { code, err } = await spawn('dlq list').ended;
  expect([code, err]).toEqual([0, expect.stringMatching(/^Using [^\n]+\n$/)]);
});

/** An API that gives every call the same response. */
async function stackThatReturns(status, body, headers = {}) {
  const server = await LoopbackServer.listen();
  onTestFinished(() => server.close());
  server.respond = () => ({
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  return { env: { ...via.url, WEBHOOK_SENDER_URL: server.url } };
}

test.each([
  ['0.4.0', 200, { data: [], done: true }, { 'webhook-sender-version': '0.4.0' }],
  ['0.2 or older', 200, { data: [], done: true }, {}],
  ['0.2 or older', 404, { code: 'unsupported', detail: 'It is not supported' }, {}],
])('a command says once that the stack runs %s, after a %i', async (name, ...response) => {
  const { err } = await run('status', await stackThatReturns(...response));
  expect(err.match(/^This command .*?\. /gm)).toEqual([
    `This command is version ${VERSION}, but the stack runs ${name}. `,
  ]);
});

test("a gateway's own error says nothing of the version", async () => {
  const { err } = await run('applications list', await stackThatReturns(403, { message: 'Forbidden' }));
  expect(err).toContain('Forbidden');
  expect(err).not.toContain('This command');
});
