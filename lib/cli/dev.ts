import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { chooseStack } from '../dev/app/choose-stack';
import { APPLICATION, startDemo } from '../dev/demo';
import { DevError } from '../dev/dev-error';
import { inletCommand } from '../dev/inlet-command';
import { inletsOf } from '../dev/inlets';
import { LoopbackServer } from '../dev/loopback-server';
import { type Runtime, startRuntime } from '../dev/runtime';
import { print } from '../dev/terminal';
import { SettingError } from '../infra/setting-rules';
import { claimDevFile } from './deployment/running-dev';
import { flagLines } from './shell/help';

const DEFAULT_PORT = '8071';

/** This file is two folders below it, both as source and in a bundle. */
const PACKAGE_ROOT = join(__dirname, '../..');

const OPTIONS = {
  port: {
    type: 'string',
    default: DEFAULT_PORT,
    value: 'N',
    help: `the API's port; 0 picks a free one (default ${DEFAULT_PORT})`,
  },
  'aws-port': { type: 'string', default: '0', value: 'N', help: "the emulators' port (default: a free one)" },
  app: { type: 'string', value: 'COMMAND', help: 'the CDK app (default: that of cdk.json)' },
  construct: { type: 'string', value: 'PATH', help: 'which WebhookSender, if the app has several' },
  'no-app': { type: 'boolean', help: 'run the default stack, and not the CDK app' },
  context: {
    type: 'string',
    short: 'c',
    multiple: true,
    value: 'KEY=VALUE',
    help: 'a setting, which overrides the props, or context for the app; may be repeated',
  },
  'data-dir': { type: 'string', value: 'DIR', help: 'keep data and unfinished work there between runs' },
  'no-demo': { type: 'boolean', help: 'leave out the demo application' },
  'outputs-file': { type: 'string', value: 'FILE', help: 'write the URLs and the key there once the service is ready' },
  help: { type: 'boolean', short: 'h', help: 'print this' },
} as const;

const USAGE = [
  'Usage: webhook-sender dev [flags]',
  '',
  "Run the stack's own functions on this machine, against emulators on loopback.",
  'If the CDK app in this directory has a WebhookSender, it runs that one, with its props and sources.',
  'While it runs, the other commands use it in place of AWS.',
  '',
  ...flagLines(OPTIONS),
].join('\n');

export async function run(args: string[]): Promise<number> {
  try {
    await serve(args);
    return 0;
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    const isUsage = code?.startsWith('ERR_PARSE_ARGS') || error instanceof SettingError;
    if (!isUsage && !syscall && !(error instanceof DevError)) throw error;
    console.error(message);
    return isUsage ? 2 : 1;
  }
}

async function serve(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  if (values.help) return console.log(USAGE);
  const [port, awsPort] = [readPort('--port', values.port), readPort('--aws-port', values['aws-port'])];
  if (values['no-app'] && values.app !== undefined) throw new SettingError('Give only one of --app and --no-app.');
  const outputsFile = values['outputs-file'];
  // A script that waits for the file must not find the one from the previous start.
  if (outputsFile) rmSync(outputsFile, { force: true });

  const { construct, context = [] } = values;
  const app = values['no-app'] ? false : values.app;
  const stack = await chooseStack({ cwd: process.cwd(), app, construct, context }, PACKAGE_ROOT, print);
  const runtime = await startRuntime(stack, { port, awsPort, dataDir: values['data-dir'] });
  let receiver: LoopbackServer | undefined;
  try {
    const interrupted = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    let isReady = false;
    showActivity(runtime, () => isReady);
    receiver = values['no-demo'] ? undefined : await LoopbackServer.listen();
    const demo = receiver ? await tryDemo(runtime, receiver) : [];
    const { ApiUrl, IamApiUrl, ApiKey, MailStoreUrl, SqsEndpoint } = runtime.outputs;
    print(
      '',
      `API        ${ApiUrl}`,
      ...(IamApiUrl ? [`IAM API    ${IamApiUrl}`] : []),
      `Admin key  ${ApiKey}`,
      `Email      ${MailStoreUrl}`,
      `Emulators  ${SqsEndpoint}`,
    );
    print(...demo, ...sourceCommands(runtime), '');
    print(announce({ [stack.stackName]: runtime.outputs }), '');
    print('Ready. Ctrl-C stops it.');
    isReady = true;
    if (outputsFile) writeOutputs(outputsFile, { [stack.stackName]: runtime.outputs });
    await interrupted;
  } finally {
    await Promise.all([runtime.stop(), receiver?.close()]);
  }
  // Exit explicitly: an interrupted function may still be waiting for a receiver.
  process.exit(0);
}

function readPort(flag: string, written: string): number {
  if (/^\d+$/.test(written) && Number(written) <= 65_535) return Number(written);
  throw new SettingError(`${flag} must be a number from 0 to 65535, but is ${JSON.stringify(written)}.`);
}

/** Any credentials do, and these keep the developer's own out of it. */
function sourceCommands({ deployment, outputs, tables }: Runtime): string[] {
  const aws = `AWS_ACCESS_KEY_ID=dev AWS_SECRET_ACCESS_KEY=dev aws --endpoint-url ${outputs.SqsEndpoint} --region ${deployment.region}`;
  return inletsOf(deployment).flatMap((inlet) => [
    '',
    inlet.source.kind === 'table' && !tables.has(inlet.address)
      ? `The table of the source ${inlet.source.name} is imported. Create it here with create-table, then add its keys to this item:`
      : `Send an event to the source ${inlet.source.name}:`,
    '',
    `${aws} ${inletCommand(inlet, APPLICATION)}`,
  ]);
}

/** If the settings forbid an endpoint on loopback, the service starts without the demo. */
async function tryDemo({ outputs }: Runtime, receiver: LoopbackServer): Promise<string[]> {
  try {
    return ['', ...(await startDemo(outputs, receiver))];
  } catch (error) {
    if (error instanceof DevError) return ['', `There is no demo, because ${error.message}`];
    throw error;
  }
}

function showActivity({ events }: Runtime, isReady: () => boolean): void {
  events.on('log', ({ text }) => {
    // Hide the audit lines from the demo's set-up.
    if (isReady() || !text.startsWith('{"event":"audit"')) print(text);
  });
  events.on('notice', (text) => print(text));
  events.on('email', ({ destination, subject }) => print(`Email to ${destination.to.join(', ')}: ${subject}`));
}

/** Lets other commands find this dev. In a read-only directory they cannot, but the service still starts. */
function announce(outputs: object): string {
  try {
    writeOutputs(claimDevFile(process.cwd()), outputs);
    return 'In this directory the other commands now use it, such as: npx webhook-sender status';
  } catch (error) {
    return `The other commands need --outputs-file to use it, because of ${(error as Error).message}`;
  }
}

/** Writes the file atomically. It holds the admin key, so only its owner may read it. */
function writeOutputs(path: string, outputs: object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.draft`, `${JSON.stringify(outputs, undefined, 2)}\n`, { mode: 0o600 });
  renameSync(`${path}.draft`, path);
}
