import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

export const ROOT = join(__dirname, '../..');
export const GUIDE = readFileSync(join(ROOT, 'docs/terraform.md'), 'utf8');

export const examples = (language) =>
  [...GUIDE.matchAll(RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, code]) => code);

export const newFolder = () => mkdtempSync(join(inject('scratch'), 'package-'));

export function projectWith(context) {
  const cwd = newFolder();
  writeFileSync(join(cwd, 'cdk.json'), JSON.stringify({ context }));
  return cwd;
}

/** With an empty home and none of AWS's variables, so there are no credentials to find. */
export function runOffline(cwd, command, args, env = {}) {
  const offline = { AWS_EC2_METADATA_DISABLED: 'true', CDK_DISABLE_CLI_TELEMETRY: 'true' };
  return spawnSync(command, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: newFolder(), ...offline, ...env },
    encoding: 'utf8',
  });
}

export const COMMAND = join(ROOT, 'dist/bin/webhook-sender.js');

export function runPackage(cwd, ...flags) {
  const result = runOffline(cwd, process.execPath, [COMMAND, 'package', '--out', 'webhooks', ...flags]);
  return { ...result, folder: join(cwd, 'webhooks') };
}

export function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name)).toString('base64')]));
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** The path in the package of a function's zip. */
export const zipOf = ({ Properties }) => Properties.Code.S3Key['Fn::Join'][1][1];
