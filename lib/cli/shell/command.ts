import type { Api } from '../deployment/api';
import type { Deployment } from '../deployment/deployment';
import type { ExitCode } from './exit';
import type { Host } from './host';
import type { Terminal } from './terminal';

export interface Switch {
  readonly help: string;
  readonly short?: string;
}

export interface ValueFlag<Value> extends Switch {
  /** The value's placeholder in the help, such as `FILE`. */
  readonly value: string;
  readonly isRequired?: true;
  /** The flag may be repeated, which is the same as separating its values with commas. */
  readonly isList?: true;
  /** What joins the repeated values in place of a comma, if they may hold commas themselves. */
  readonly separator?: string;
  read(text: string, flag: string): Value;
}

export function takesValue(flag: Switch): flag is ValueFlag<unknown> {
  return 'read' in flag;
}

export type Flags = Readonly<Record<string, Switch | ValueFlag<unknown>>>;

export type Values<Declared extends Flags> = {
  readonly [Name in keyof Declared]: Declared[Name] extends ValueFlag<infer Value>
    ? Value | (Declared[Name] extends { isRequired: true } ? never : undefined)
    : boolean | undefined;
};

export interface LocalSession {
  readonly host: Host;
  readonly terminal: Terminal;
}

export interface Session extends LocalSession {
  readonly deployment: Deployment;
  readonly api: Api;
}

type Argument<Name> = Name extends `<${string}>` ? string : string | undefined;

export interface Command<Declared extends Flags = Flags, Name extends string = string, Given = Session> {
  readonly summary: string;
  /** It needs no deployment, so it takes none of the flags that choose one. */
  readonly isLocal?: true;
  readonly details?: readonly string[];
  /** `<name>`, or `[name]` if it may be left out. */
  readonly argument?: Name;
  readonly flags?: Declared;
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands have no exit code of their own
  run(session: Given, flags: Values<Declared>, argument: Argument<Name>): Promise<ExitCode | void>;
}

/** Declares a command. Its parsing, validation and help all come from this declaration. */
export function command<Declared extends Flags = Record<never, never>, Name extends string = string>(
  declaration: Command<Declared, Name>,
): Command {
  return declaration as unknown as Command;
}

export function localCommand<Declared extends Flags = Record<never, never>, Name extends string = string>(
  declaration: Command<Declared, Name, LocalSession>,
): Command {
  return command({ ...declaration, isLocal: true });
}
