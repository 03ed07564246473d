import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { COMMAND, eventually, startDev, workingDirectory } from '../dev/dev-process';
import { blocksIn, page, section } from '../infra/manual';

const ROOT = join(__dirname, '../..');
const DEV = 'npx webhook-sender dev ';
const [START, SET_UP] = blocksIn(section('publishing', 'Set up your shell'), 'sh');

/** `.ci/run` requires them, so that nothing is skipped there. */
export const LACKS_TOOLS =
  process.env.REQUIRE_JQ !== '1' && spawnSync('sh', ['-c', 'command -v jq && command -v openssl']).status !== 0;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A project with the package installed. Its `npx` downloads nothing, and its `curl` reports each status. */
function newProject() {
  const cwd = workingDirectory();
  for (const folder of ['bin', 'node_modules']) mkdirSync(join(cwd, folder));
  symlinkSync(ROOT, join(cwd, 'node_modules/cdk-webhook-sender'));
  for (const name of ['aws-cdk-lib', 'svix']) {
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  writeFileSync(join(cwd, 'bin/npx'), `#!/bin/sh\nshift\nexec node "${COMMAND}" "$@"\n`, { mode: 0o755 });
  writeFileSync(join(cwd, '.curlrc'), 'write-out = "%{stderr}<status %{http_code}>"\n');
  return cwd;
}

/** One shell, which stops at the first command that fails. What it starts in the background ends with the test. */
function openTerminal(cwd) {
  const env = { PATH: `${cwd}/bin:${process.env.PATH}`, CURL_HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' };
  const child = spawn('bash', ['--norc', '-e', '-o', 'pipefail'], { cwd, env, detached: true });
  const terminal = { output: '', type };
  child.stdout.setEncoding('utf8').on('data', (more) => (terminal.output += more));
  child.stdin.write('exec 2>&1\n');
  onTestFinished(() => void spawnSync('bash', ['-c', `kill -9 -- -${child.pid}`]));

  /** Returns what the commands printed. `refusals` are the statuses, other than 2xx, that their calls must get. */
  async function type(commands, refusals = []) {
    const from = terminal.output.length;
    const printed = () => terminal.output.slice(from);
    child.stdin.write(`{ ${commands}\n} </dev/null\necho '<done>'\n`);
    await eventually(() => expect(printed().includes('<done>') || child.exitCode !== null).toBe(true));
    expect(child.exitCode, `${commands}\n${printed()}`).toBeNull();
    const statuses = [...printed().matchAll(/<status ([^2]\d\d)>/g)].map(([, status]) => Number(status));
    expect(statuses, `${commands}\n${printed()}`).toEqual(refusals);
    return printed().replace(/<status \d+>|<done>/g, '');
  }
  return terminal;
}

/** Starts a guide as its reader would: saves its files, starts its `dev`, and sets up a second terminal. */
export async function openGuide(name) {
  const cwd = newProject();
  const text = page(name).replace(/(?<=127\.0\.0\.1:|listen\()3000/g, `${await freePort()}`);
  for (const [, file, content] of text.matchAll(/Save this[\w ]* as `(\S+)`:\n\n```\w+\n(.+?)```/gs)) {
    writeFileSync(join(cwd, file), content);
  }
  const blocks = blocksIn(text, 'sh').filter((block) => block !== SET_UP);
  const start = blocks[0].startsWith(DEV) ? blocks.shift() : START;
  const flags = start.replace(DEV, '').replace('--outputs-file dev.json', '');
  const dev = await startDev(cwd, ...[...flags.matchAll(/'(.+?)'|\S+/g)].map(([word, quoted]) => quoted ?? word));
  await eventually(() => expect(dev.output).toContain('Ready.'));
  writeFileSync(join(cwd, 'dev.json'), JSON.stringify({ WebhookSender: dev.outputs }));
  const terminal = openTerminal(cwd);
  await terminal.type(SET_UP);
  onTestFinished(() => expect(blocks, 'commands that the test did not run').toEqual([]));

  return {
    cwd,
    text,
    dev,
    terminal,
    /** Takes the next block of commands, without running it. */
    take: () => blocks.shift(),
    /** Runs the next block, and returns what it printed. */
    next: (refusals = []) => terminal.type(blocks.shift(), refusals),
    /** Runs the next block until `check` passes: a change to an endpoint can take a second, and a test is quicker. */
    repeatUntil(check) {
      const block = blocks.shift();
      return eventually(async () => check(await terminal.type(block)));
    },
    devPrints: (words) => eventually(() => expect(dev.output).toMatch(words)),
    terminalPrints: (words) => eventually(() => expect(terminal.output).toMatch(words)),
  };
}
