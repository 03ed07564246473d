import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { withoutDeployOnly } from '../infra/dev-request';
import { isResourceSetting } from '../infra/resources/rules';
import { isSettingKey, likelySetting, SettingError, unknownSetting } from '../infra/setting-rules';
import { DEV_DEFAULTS } from './defaults';
import type { Wire } from './wire';

/** One of the CDK's JSON files, which is empty if it does not exist. */
export function readCdkJson(path: string): Wire {
  if (!existsSync(path)) return {};
  try {
    return Object(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    throw new SettingError(`${path} cannot be read: ${(error as Error).message}`);
  }
}

/** In the CDK's order of precedence. cdk.context.json holds the look-ups of earlier deploys. */
export function savedContext(cwd: string): Record<string, unknown> {
  return {
    ...readCdkJson(join(homedir(), '.cdk.json')).context,
    ...readCdkJson(join(cwd, 'cdk.context.json')),
    ...readCdkJson(join(cwd, 'cdk.json')).context,
  };
}

/** Ignores keys that do not look like our settings, because cdk.json may belong to the user's own CDK app. */
function fromCdkJson(path: string): [string, unknown][] {
  return Object.entries(readCdkJson(path).context ?? {}).filter(([key]) => likelySetting(key));
}

export function parseFlag(pair: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (key === undefined || value === undefined) {
    throw new SettingError(`-c takes key=value, but got ${JSON.stringify(pair)}.`);
  }
  return [key, value];
}

function fromFlag(pair: string): [string, string] {
  const [key, value] = parseFlag(pair);
  if (!isSettingKey(key)) throw unknownSetting(key);
  return [key, value];
}

/** Of a team's existing resources, only those of sources have stand-ins on this machine. */
export function withoutAwsResources(settings: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => key === 'sources' || !isResourceSetting(key)));
}

/** `-c` overrides `cdk.json`, which overrides the defaults of `dev`. */
export function devContext(flags: string[], cdkJsonPath = 'cdk.json'): Record<string, unknown> {
  const given = Object.fromEntries([...fromCdkJson(cdkJsonPath), ...flags.map(fromFlag)]);
  return { ...DEV_DEFAULTS, ...withoutAwsResources(withoutDeployOnly(given)) };
}
