import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { DEV_KEY, type DevRequest } from '../../infra/dev-request';
import { savedContext } from '../context';
import { ACCOUNT, REGION } from '../defaults';
import { AppError } from './app-error';
import { type AppStack, readAssembly, SYNTH_CONTEXT } from './assembly';

const CREDENTIALS =
  /^AWS_(ACCESS_KEY|SECRET_|SESSION_|SECURITY_|(DEFAULT_)?PROFILE|ROLE_|WEB_IDENTITY|CONTAINER_|BEARER_)/;
const SHOWN_LINES = 30;

function environment(cwd: string, outdir: string, contextFile: string): NodeJS.ProcessEnv {
  const nowhere = join(outdir, 'none');
  return {
    CDK_DEFAULT_ACCOUNT: ACCOUNT,
    CDK_DEFAULT_REGION: REGION,
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !CREDENTIALS.test(name))),
    PATH: [resolve(cwd, 'node_modules/.bin'), process.env.PATH].join(delimiter),
    AWS_CONFIG_FILE: nowhere,
    AWS_SHARED_CREDENTIALS_FILE: nowhere,
    AWS_EC2_METADATA_DISABLED: 'true',
    npm_config_update_notifier: 'false',
    // Validation would take most of the time. `cdk synth` and `cdk deploy` still run it.
    CDK_VALIDATION: 'false',
    CDK_OUTDIR: outdir,
    // A file, because saved look-ups can be too large for a variable.
    CONTEXT_OVERFLOW_LOCATION_ENV: contextFile,
  };
}

/** The start of an error says the most, and the frames of other people's code the least. */
function gist(output: string): string[] {
  const lines = output.split(/\r?\n/).filter((line) => line.trim() && !/^\s+at .*(node_modules|node:)/.test(line));
  // Node quotes the line that threw, which in the CDK is a whole minified file.
  return lines.filter((line) => line.length <= 1000).slice(0, SHOWN_LINES);
}

/** Runs a CDK app as the CDK's CLI would, which is what makes look-ups. Without it they return placeholders. */
export function runApp(
  command: string,
  cwd: string,
  context: Record<string, unknown>,
  settings: Omit<DevRequest, 'outdir'>,
): AppStack[] {
  const outdir = mkdtempSync(join(tmpdir(), 'webhook-sender-'));
  try {
    const contextFile = join(outdir, 'context.json');
    const request: DevRequest = { ...settings, outdir };
    writeFileSync(
      contextFile,
      JSON.stringify({ ...savedContext(cwd), ...context, ...SYNTH_CONTEXT, [DEV_KEY]: request }),
    );
    const { status, signal, error, stdout, stderr } = spawnSync(command, {
      cwd,
      shell: true,
      env: environment(cwd, outdir, contextFile),
      stdio: ['ignore', 'pipe', 'pipe'],
      encoding: 'utf8',
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    if (error) throw new AppError(error.message);
    if (status !== 0) {
      const end = signal ? `It was stopped by ${signal}.` : `It exited with ${status}.`;
      throw new AppError([end, ...gist(`${stderr}\n${stdout}`)].join('\n'));
    }
    return readAssembly(outdir);
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
