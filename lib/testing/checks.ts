import { inspect } from 'node:util';
import { isResourceSetting } from '../infra/resources/rules';
import { isSettingKey, RULES, unknownSetting } from '../infra/setting-rules';
import type { ServiceOptions, TimeSpan } from './types';

/** The service's keys hold a time in nine digits of base 36, which last until the year 5188. */
const LATEST_START = Date.UTC(5000, 0);

export function refuse(name: string, expected: string, given: unknown): never {
  throw new TypeError(`${name} must be ${expected}, but is ${inspect(given, { depth: 0 })}.`);
}

/** A misspelt option would otherwise be ignored, and the test would pass for the wrong reason. */
export function checkKeys(owner: string, given: unknown, known: string[]): void {
  const isPlain = typeof given === 'object' && given !== null && !Array.isArray(given) && !('node' in given);
  if (!isPlain) refuse(`The options of ${owner}`, `an object with any of ${known.join(', ')}`, given);
  const key = Object.keys(given).find((each) => !known.includes(each));
  if (key === undefined) return;
  const hint = isSettingKey(key) ? 'Put it in settings.' : `It has ${known.join(', ')}.`;
  throw new TypeError(`${owner} has no option ${inspect(key)}. ${hint}`);
}

export function checkFunction(name: string, given: unknown, example: string): void {
  if (typeof given !== 'function') refuse(name, `a function, such as ${example}`, given);
}

export function milliseconds(name: string, span: TimeSpan): number {
  const ms = typeof span === 'object' ? span?.toMilliseconds?.() : span;
  if (!Number.isFinite(ms) || ms < 0) refuse(name, 'milliseconds from 0 up, such as 3 * DAY, or a Duration', span);
  return Math.round(ms);
}

export function startTime(startAt: Date | number = Date.now()): number {
  const time = typeof startAt === 'string' ? Number.NaN : Math.round(Number(startAt));
  return time >= 0 && time < LATEST_START ? time : refuse('startAt', 'a Date or epoch milliseconds', startAt);
}

/** Returns the settings that have a value. */
export function checkOptions(options: ServiceOptions): Record<string, unknown> {
  checkKeys('startService', options, ['app', 'construct', 'context', 'settings', 'startAt', 'seed']);
  if (options.app !== undefined) checkFunction('app', options.app, "(app) => new ShopStack(app, 'Shop')");
  for (const key of ['construct', 'context'] as const) {
    if (options[key] !== undefined && !options.app) throw new TypeError(`${key} needs the option app.`);
  }
  const settings = Object.entries(options.settings ?? {}).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    settings.map(([key, value]) => {
      if (!isSettingKey(key)) throw unknownSetting(key);
      if (options.app && isResourceSetting(key)) {
        throw new TypeError(`The setting ${key} is only for the default stack. With app, set it in the app's code.`);
      }
      return [key, RULES[key](value, key)];
    }),
  );
}
