import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { POSTGRES, startPostgres } from './postgres';
import { SECRET, signed } from './webhooks';

const PAGE = readFileSync(join(__dirname, '../../docs/reference/receivers.md'), 'utf8');
const codeUnder = (heading) => /```\w+\n(.*?)```/s.exec(PAGE.slice(PAGE.indexOf(`\n${heading}\n`)))[1];

/** Runs the page's code as it is, but on a free port of loopback. */
async function startDocumentedReceiver(env) {
  const onLoopback = "app.listen(0, '127.0.0.1', function () { console.log(this.address().port); })";
  const code = codeUnder('## Node').replace('app.listen(3000)', onLoopback);
  expect(code).toContain(onLoopback);
  const child = spawn(process.execPath, ['--input-type=module', '--eval', code], { cwd: __dirname, env });
  onTestFinished(() => void child.kill());
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const exited = once(child, 'close').then(() => Promise.reject(new Error(`The receiver exited:\n${log}`)));
  const whileAlive = (promise) => Promise.race([promise, exited]);
  const [port] = await whileAlive(once(child.stdout, 'data'));
  const url = `http://127.0.0.1:${Number(port)}/webhooks`;
  return {
    nextLogLine: () => whileAlive(once(child.stderr, 'data')),
    post({ headers, ...request }) {
      const response = fetch(url, { ...request, headers: { ...headers, 'content-type': 'application/json' } });
      return whileAlive(response.then(({ status }) => status).catch(() => exited));
    },
  };
}

test.skipIf(!POSTGRES && process.env.REQUIRE_POSTGRES !== '1')(
  'the Node receiver of the manual drops duplicates and forgeries, and outlives a restart of PostgreSQL',
  async () => {
    const database = startPostgres();
    database.query(codeUnder('## The inbox'));
    const { post, nextLogLine } = await startDocumentedReceiver({ WEBHOOK_SECRET: SECRET, DATABASE_URL: database.url });
    expect([await post(signed({ id: 'msg_1' })), await post(signed({ id: 'msg_1' }))]).toEqual([202, 202]);
    expect(await post({ ...signed({ id: 'msg_forged' }), body: '{}' })).toBe(401);

    // The idle connection must be the first to learn of the shutdown: a query would catch the error itself.
    const noticed = nextLogLine();
    database.stop();
    await noticed;
    expect(await post(signed({ id: 'msg_2' }))).toBe(500);
    database.start();
    expect(await post(signed({ id: 'msg_2' }))).toBe(202);
    expect(database.query('SELECT id FROM inbox ORDER BY id')).toBe('msg_1\nmsg_2');
  },
);
