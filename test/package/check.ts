// Installs the package as a user would, into empty projects outside the checkout. It needs the npm registry.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { LoopbackServer } from '../../lib/dev/loopback-server';
import { runAwsCommand } from '../dev/user-project';
import { readSample } from '../stored/contents';
import { sdkClients } from '../support/sdk-clients';
import { checkInstall } from './install';
import { checkPackageCommand } from './package-command';
import { compile, env, examplesIn, install, ROOT, run } from './project';
import { checkKit, checkKitWithoutCdk } from './test-kit';

const RECEIVER = `
import { createReceiver, memoryStore } from 'cdk-webhook-sender/receiver';
// @ts-expect-error: with no types, a missing option would pass
export const incomplete = () => createReceiver({ store: memoryStore() });
const receiver = createReceiver({ secret: 'whsec_${'A'.repeat(32)}', store: memoryStore(), handle: ({ id }) => void id.length });
receiver.fetch(new Request('http://127.0.0.1/', { method: 'POST', body: '{}' })).then(({ status }) => {
  console.log(status);
  return receiver.close();
});
`;

function checkWithoutCdk(project) {
  for (const name of ['aws-cdk-lib', 'esbuild'])
    assert(!existsSync(join(project, 'node_modules', name)), `${name} was installed`);
  compile(project, { 'receiver.mts': RECEIVER, 'receiver.cts': RECEIVER });
  for (const file of ['out/receiver.mjs', 'out/receiver.cjs']) assert.match(run(project, 'node', file), /^40[01]/);

  for (const args of [['dev'], ['package', '--out', 'webhooks']]) {
    const options = { cwd: project, env, encoding: 'utf8' } as const;
    const { status, stderr } = spawnSync('npx', ['--no', 'webhook-sender', ...args], options);
    assert.equal(status, 1);
    assert.match(stderr, /npm install .*aws-cdk-lib constructs/);
  }
}

function checkReadme(project) {
  const blocks = examplesIn('README.md');
  const stack = blocks.find((code) => code.includes('new WebhookSender'));
  compile(project, {
    ...Object.fromEntries(blocks.map((code, at) => [`readme-${at}.mts`, code])),
    'stack.mts': stack,
    'stack.cts': stack,
  });

  for (const file of ['out/stack.mjs', 'out/stack.cjs']) {
    const assembly = join(project, `${file}.assembly`);
    run(project, 'env', `CDK_OUTDIR=${assembly}`, 'node', file);
    const { Resources } = JSON.parse(readFileSync(join(assembly, 'Shop.template.json'), 'utf8'));
    const functions = Object.values(Resources).filter(({ Properties }) => Properties?.Runtime === 'nodejs24.x');
    assert.equal(functions.length, 6);
    for (const { Properties } of functions) {
      assert(existsSync(join(assembly, `asset.${Properties.Code.S3Key.replace('.zip', '')}`, 'index.js')));
    }
  }
}

/** Runs dev until it has delivered the webhook that `publish` causes, and returns what it printed. */
async function runDev(project, publish: (lines: string[]) => void, ...flags): Promise<string[]> {
  const args = ['--no', 'webhook-sender', 'dev', '--port', '0', '--outputs-file', 'outputs.json', ...flags];
  const dev = spawn('npx', args, { cwd: project, env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
  const stop = () => process.kill(-dev.pid, 'SIGINT');
  const timeout = setTimeout(stop, 120_000);
  const closed = once(dev, 'close');
  const lines = [];
  let isDelivered = false;
  for await (const line of createInterface(dev.stdout)) {
    lines.push(line);
    if (line.startsWith('Ready')) publish(lines);
    if (!isDelivered && lines.some((each) => each.startsWith('Ready')) && line.includes('"outcome":"delivered"')) {
      isDelivered = true;
      stop();
    }
  }
  clearTimeout(timeout);
  await closed;
  assert(isDelivered, `dev delivered no webhook:\n${lines.join('\n')}`);
  return lines;
}

function publishToDemo(project, lines) {
  const command = lines.find((line) => line.startsWith('curl '));
  run(project, 'sh', '-c', command);
}

/** The first release kept its data with a dynalite that was installed, and not bundled. */
async function checkReleasedData(project) {
  const receiver = await LoopbackServer.listen();
  mkdirSync(join(project, 'data'));
  writeFileSync(join(project, 'data/journal.jsonl'), readSample('0.1', 'data-dir/journal.jsonl', receiver.url));
  const { key } = JSON.parse(readSample('0.1', 'facts.json'));
  let shop;
  const readAndPublish = (lines) => {
    const [, url] = lines.find((line) => line.startsWith('API ')).split(/ +/);
    shop = run(project, 'curl', '-s', `${url}/api/v1/app/shop`, '-H', `Authorization: Bearer ${key}`);
    publishToDemo(project, lines);
  };
  await runDev(project, readAndPublish, '--data-dir', 'data').finally(() => receiver.close());
  assert.equal(JSON.parse(shop).name, 'Shop');
}

async function checkDevInOwnApp(project) {
  copyFileSync(join(ROOT, 'test/dev/apps/shop.cjs'), join(project, 'app.cjs'));
  writeFileSync(join(project, 'cdk.json'), '{"app": "node app.cjs"}');
  const lines = await runDev(project, (printed) => {
    const [, endpoint, command] = / aws --endpoint-url (\S+) --region \S+ (events .+)/.exec(printed.join('\n'));
    void runAwsCommand(sdkClients(endpoint), command);
  });
  assert(lines.some((line) => line.startsWith('Running Shop/Webhooks,')));
}

async function main() {
  const scratch = mkdtempSync(join(tmpdir(), 'webhook-sender-package-'));
  try {
    const tarball = run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', scratch).trim().split('\n').at(-1);
    for (const [route, source] of Object.entries({
      tarball: join(scratch, tarball),
      git: `git+${pathToFileURL(ROOT)}`,
    })) {
      const project = join(scratch, route);
      mkdirSync(project);
      writeFileSync(join(project, 'package.json'), '{"private": true}');
      const scripts = checkInstall(project, route, source);
      console.log(`Installing from ${route} ran ${scripts.join(', ') || 'no script'}.`);
      install(project, '@types/node');
      checkWithoutCdk(project);
      checkKitWithoutCdk(project);
      install(project, 'aws-cdk-lib', 'constructs', 'svix', '@aws-sdk/client-dynamodb');
      checkReadme(project);
      await runDev(project, (lines) => publishToDemo(project, lines));
      await checkReleasedData(project);
      await checkDevInOwnApp(project);
      checkKit(project);
      console.log(`The package works from ${route === 'git' ? 'a git URL' : 'a tarball'}.`);
    }
    checkPackageCommand(join(scratch, 'empty'), join(scratch, tarball));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

void main();
