import { parseArgs } from 'node:util';
import { type Command, type Flags, takesValue, type Values } from './command';
import { UsageError } from './exit';

function tokensOf(args: string[], flags: Flags): NonNullable<ReturnType<typeof parseArgs>['tokens']> {
  const options = Object.entries(flags).map(([name, flag]) => [
    name,
    { type: takesValue(flag) ? 'string' : 'boolean', ...(flag.short && { short: flag.short }) },
  ]);
  return parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true }).tokens;
}

/** Takes out the first word, which may come after some of the flags. */
export function takeWord(args: string[], flags: Flags): [string | undefined, string[]] {
  const word = tokensOf(args, flags).find((token) => token.kind === 'positional');
  return word ? [word.value, args.toSpliced(word.index, 1)] : [undefined, args];
}

/** An empty or repeated value is refused: ignoring a filter would make a replay or a discard match too much. */
export function readArguments<Common extends Flags>(
  args: string[],
  command: Command,
  common: Common,
): { flags: Values<Common> & Values<Flags>; argument?: string } {
  const declared: Flags = { ...common, ...command.flags };
  const texts = new Map<string, string>();
  const words: string[] = [];
  for (const token of tokensOf(args, declared)) {
    if (token.kind === 'positional') words.push(token.value.trim());
    if (token.kind !== 'option') continue;
    const { name, rawName, value, inlineValue } = token;
    const flag = Object.hasOwn(declared, name) ? declared[name] : undefined;
    if (!flag) throw new UsageError(`There is no flag ${rawName} for this command.`);
    if (!takesValue(flag)) {
      if (value !== undefined) throw new UsageError(`${rawName} takes no value.`);
    } else if (!value?.trim() || (!inlineValue && /^-./.test(value))) {
      throw new UsageError(`${rawName} needs a value: ${rawName} ${flag.value}`);
    } else if (texts.has(name) && !flag.isList) throw new UsageError(`${rawName} is given twice.`);
    const separator = (takesValue(flag) && flag.separator) || ',';
    texts.set(name, [texts.get(name), value?.trim()].filter(Boolean).join(separator));
  }

  // An argument such as `[ids...]` is all the words.
  const given = command.argument?.includes('...') && words.length > 0 ? [words.join(' ').trim()] : words;
  const [argument, surplus] = command.argument ? given : [undefined, ...words];
  if (surplus !== undefined) throw new UsageError(`${JSON.stringify(surplus)} is one argument too many.`);
  if (argument === '' || (argument === undefined && command.argument?.startsWith('<'))) {
    throw new UsageError(`${command.argument} is missing.`);
  }
  const values = Object.entries(declared).map(([name, flag]) => {
    const text = texts.get(name);
    if (!takesValue(flag)) return [name, text !== undefined];
    if (text === undefined && flag.isRequired) throw new UsageError(`--${name} ${flag.value} is required.`);
    return [name, text === undefined ? undefined : flag.read(text, `--${name}`)];
  });
  return { flags: Object.fromEntries(values), argument };
}
