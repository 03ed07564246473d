import { type Command, type Flags, type Switch, takesValue } from './command';
import { columns } from './format';

const EXIT_CODES =
  'Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 needs attention, 4 could not see everything, 130 interrupted.';

export function flagLines(flags: Readonly<Record<string, Switch & { readonly value?: string }>>): string[] {
  const rows = Object.entries(flags).map(([name, flag]) => [
    `${flag.short ? `-${flag.short}, ` : ''}--${name}${flag.value ? ` ${flag.value}` : ''}`,
    flag.help,
  ]);
  return columns(rows, '  ');
}

export function commandHelp(
  name: string,
  { summary, details, argument, flags = {} }: Command,
  common: Flags,
): string[] {
  const needed = Object.entries(flags).map(
    ([key, flag]) => takesValue(flag) && flag.isRequired && `--${key} ${flag.value}`,
  );
  const own = flagLines(flags);
  return [
    ['Usage: webhook-sender', name, argument, ...needed, '[flags]'].filter(Boolean).join(' '),
    '',
    `${summary}.`,
    ...(details ?? []),
    ...(own.length > 0 ? ['', ...own] : []),
    '',
    'For every command:',
    ...flagLines(common),
    '',
    EXIT_CODES,
  ];
}

export function groupHelp(prefix: string, members: Readonly<Record<string, { readonly summary: string }>>): string[] {
  const rows = Object.entries(members).map(([name, { summary }]) => [name, summary]);
  const version = prefix.includes(' ') ? [] : [`       ${prefix} --version`];
  return [`Usage: ${prefix} <command> [--help]`, ...version, '', ...columns(rows, '  ')];
}
