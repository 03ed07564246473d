import { inspect } from 'node:util';

/** A mistake in the settings. The user sees its message, and no stack trace. */
export class SettingError extends Error {}

/** Validates a value from `cdk.json`, or the text that follows `-c key=`. */
export type Rule<Value> = (given: unknown, name: string) => Value;

export function refuse(name: string, expected: string, given: unknown): never {
  throw new SettingError(`${name} must be ${expected}, but is ${inspect(given)}.`);
}

export function text(pattern: RegExp, expected: string): Rule<string> {
  return (given, name) =>
    typeof given === 'string' && pattern.test(given.trim()) ? given.trim() : refuse(name, expected, given);
}

export const hostName = text(/^([a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*$/i, 'a host name, such as webhooks.example.com');

export const entriesOf = (given: unknown): string[] =>
  (Array.isArray(given) ? given : String(given).split(','))
    .map((entry) => String(entry).trim())
    .filter((entry) => entry !== '');
