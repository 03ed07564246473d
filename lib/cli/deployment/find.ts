import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DEFAULT_STACK_NAME } from '../../infra/output-names';
import type { LocalSession, Values } from '../shell/command';
import { Failure, UsageError } from '../shell/exit';
import { textFlag } from '../shell/values';
import { Api, baseUrl } from './api';
import { awsConfig, emulatorConfig } from './aws';
import type { Deployment } from './deployment';
import { pickOutputs, type RawOutputs, readAdminKey, readJsonFile, readOutputsFile, readStackOutputs } from './outputs';
import { findDevFile } from './running-dev';
import { versionWatcher } from './version';

export const TARGET_FLAGS = {
  stack: textFlag('NAME', `the stack (WEBHOOK_SENDER_STACK; default: that of cdk.json, or ${DEFAULT_STACK_NAME})`),
  profile: textFlag('NAME', 'the AWS profile'),
  region: textFlag('NAME', 'the AWS region'),
  construct: textFlag('ID', 'which sender, if the stack has several'),
  url: textFlag('URL', 'use this API, and make no AWS calls (WEBHOOK_SENDER_URL)'),
  key: textFlag('KEY', "an API key (WEBHOOK_SENDER_KEY keeps it out of the shell's history)"),
  'outputs-file': textFlag('FILE', 'the outputs file of cdk deploy or dev (WEBHOOK_SENDER_OUTPUTS_FILE)'),
  dev: { help: 'use the dev that runs in this directory, which is the default while one does' },
  aws: { help: 'use AWS even though dev runs here' },
} as const;

type Target = Values<typeof TARGET_FLAGS>;

const CONFLICTS = {
  url: ['stack', 'profile', 'region', 'construct', 'outputs-file', 'dev', 'aws'],
  dev: ['profile', 'region', 'outputs-file', 'aws'],
  aws: ['outputs-file'],
} as const;

const readUrl = (written: string): string => baseUrl(written, "The API's URL");

function defaultStackName(cwd: string): string {
  const file = join(cwd, 'cdk.json');
  return (existsSync(file) && readJsonFile(file).context?.stackName) || DEFAULT_STACK_NAME;
}

export async function findDeployment(flags: Target, { host, terminal }: LocalSession): Promise<Deployment> {
  for (const [name, others] of Object.entries(CONFLICTS)) {
    const other = flags[name as keyof Target] && others.find((one) => flags[one]);
    if (other) throw new UsageError(`--${name} and --${other} name different deployments. Give one of them.`);
  }
  const variable = (name: string): string | undefined => host.env[`WEBHOOK_SENDER_${name}`]?.trim() || undefined;
  const caller = { ...host, onResponse: versionWatcher(terminal) };

  const url = flags.url ?? (CONFLICTS.url.some((name) => flags[name]) ? undefined : variable('URL'));
  if (url) {
    const key = flags.key ?? variable('KEY');
    if (!key) throw new UsageError('A URL needs a key: set WEBHOOK_SENDER_KEY, or give --key.');
    return { label: `the API at ${readUrl(url)}`, api: new Api(readUrl(url), async () => key, caller) };
  }

  // When WEBHOOK_SENDER_URL is set, WEBHOOK_SENDER_KEY belongs to that URL and must not be sent to a stack.
  const key = flags.key ?? (variable('URL') ? undefined : variable('KEY'));
  const stackName = flags.stack ?? (flags.dev ? undefined : variable('STACK'));
  const [name, raw] = await findOutputs(flags, stackName, variable('OUTPUTS_FILE'), host.cwd);
  const picked = pickOutputs(name, raw, flags.construct);
  const [, , , region = '', account] = picked.outputs.AdminKeySecretArn.split(':');
  const apiUrl = readUrl(picked.outputs.ApiUrl);

  const { SqsEndpoint: emulatorUrl, ApiKey: devKey = '' } = raw;
  if (emulatorUrl) {
    const stack = { name, ...picked, aws: { ...emulatorConfig(emulatorUrl, region), region }, emulatorUrl };
    return { label: `dev at ${apiUrl}`, api: new Api(apiUrl, async () => flags.key ?? devKey, caller), stack };
  }
  const stack = { name, ...picked, aws: { ...awsConfig(flags.profile, region), region } };
  const api = new Api(apiUrl, async () => key ?? readAdminKey(stack), caller);
  return { label: `the stack ${name} (account ${account}, ${region})`, api, stack };
}

async function findOutputs(
  flags: Target,
  stackName: string | undefined,
  fileVariable: string | undefined,
  cwd: string,
): Promise<[string, RawOutputs]> {
  const file = flags['outputs-file'] ?? (flags.dev || flags.aws ? undefined : fileVariable);
  if (file) return readOutputsFile(resolve(cwd, file), stackName);

  const devFile = flags.aws || flags.profile || flags.region ? undefined : findDevFile(cwd);
  const dev = devFile && readOutputsFile(devFile, flags.dev ? stackName : undefined);
  // A command copied from one of dev's emails names dev's stack. It must not reach a deployed stack of the same name.
  if (dev && dev[0] === (stackName ?? dev[0])) return dev;
  if (flags.dev) throw new Failure(`dev is not running in ${cwd}. Start it with npm start or webhook-sender dev.`);

  const name = stackName ?? defaultStackName(cwd);
  return [name, await readStackOutputs(name, awsConfig(flags.profile, flags.region))];
}
