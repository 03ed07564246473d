import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, onTestFinished, vi } from 'vitest';
import { main } from '../../lib/cli/main';
import { startService } from '../support/service';
import { startFakeAws } from './fake-aws';
import { captureOutput } from './output';

const BUNDLE = join(__dirname, '../../dist/bin/webhook-sender.js');

const words = (line) => (Array.isArray(line) ? line : line.split(' ').filter(Boolean));

/** One service for a test file, and a fake AWS account on loopback that the SDK uses by default. */
export async function startCommandLine(settings = {}, options = {}) {
  const service = await startService({ settings, ...options });
  const aws = await startFakeAws(service);
  const cwd = mkdtempSync(join(tmpdir(), 'command-line-'));
  const write = (name, content) => {
    writeFileSync(
      join(cwd, name),
      typeof content === 'object' && !Buffer.isBuffer(content) ? JSON.stringify(content) : content,
    );
    return join(cwd, name);
  };
  const awsEnv = {
    AWS_ENDPOINT_URL: aws.url,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_REGION: undefined,
    AWS_PROFILE: undefined,
    AWS_ACCESS_KEY_ID: 'FROM-VARIABLES',
    AWS_SECRET_ACCESS_KEY: 'none',
    AWS_CONFIG_FILE: write('aws-config', '[default]\nregion = us-east-1\n[profile on-call]\nregion = eu-west-1\n'),
    AWS_SHARED_CREDENTIALS_FILE: write(
      'aws-keys',
      '[on-call]\naws_access_key_id = FROM-PROFILE\naws_secret_access_key = none\n',
    ),
  };
  for (const [name, value] of Object.entries(awsEnv)) vi.stubEnv(name, value);
  const dev = { WEBHOOK_SENDER_OUTPUTS_FILE: write('dev.json', { WebhookSender: service.outputs }) };
  afterEach(() => void aws.reset());
  afterAll(async () => {
    await Promise.all([service.stop(), aws.close()]);
    rmSync(cwd, { recursive: true });
    vi.unstubAllEnvs();
  });

  /** Runs a command in this process, so that its sleeps move the simulated clock. `answer` is typed at the prompt. */
  async function run(
    line,
    { env = dev, stdin = '', answer = undefined, signal = new AbortController().signal, cwd: at = cwd } = {},
  ) {
    const { output, ...streams } = captureOutput();
    const input = Object.assign(Readable.from([Buffer.from(answer ?? stdin)]), { isTTY: answer !== undefined });
    const sleep = (ms) => service.advance(ms).then(() => signal.throwIfAborted());
    const code = await main(words(line), {
      stdin: input,
      ...streams,
      env,
      cwd: at,
      signal,
      sleep,
    });
    return { code, ...output };
  }

  return {
    service,
    aws,
    cwd,
    write,
    run,
    /** The variables that choose each kind of target. */
    via: { dev, aws: {}, url: { WEBHOOK_SENDER_URL: service.url, WEBHOOK_SENDER_KEY: service.apiKey } },
    async json(line, options = {}) {
      const { out, err, code } = await run([...words(line), '--json'], options);
      if (!out) throw new Error(`Exit code ${code}: ${err}`);
      return JSON.parse(out);
    },
    /** The built command as a process of its own. */
    spawn(line, { env = dev, cwd: at = cwd } = {}) {
      const child = spawn(process.execPath, [BUNDLE, ...words(line)], { cwd: at, env: { ...awsEnv, ...env } });
      onTestFinished(() => void child.kill('SIGKILL'));
      const read = (stream) => text(stream).catch(() => '');
      const ended = Promise.all([once(child, 'exit'), read(child.stdout), read(child.stderr)]);
      return { child, ended: ended.then(([[code], out, err]) => ({ code, out, err })) };
    },
    /** Intercepts the command's own calls to the emulators, for the rest of the test. */
    intercept(interceptor) {
      const { interceptors } = service.runtime.gateway;
      const own = (call, next) => (call.invocation ? next() : interceptor(call, next));
      interceptors.push(own);
      const remove = () => void (interceptors.includes(own) && interceptors.splice(interceptors.indexOf(own), 1));
      onTestFinished(remove);
      return remove;
    },
  };
}
