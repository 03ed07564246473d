import { posix } from 'node:path';

const WIDTH = 130;

export function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

/** Breaks lines between words, and never before one that Markdown would take for the start of a list or a heading. */
export function wrap(text: string, indent = ''): string {
  const [first, ...words] = text.split(/ (?![-+*#>]|\d+[.)])/);
  const lines = [first];
  for (const word of words) {
    if (lines.at(-1).length + word.length >= WIDTH) lines.push(indent + word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines.join('\n');
}

export const code = (text: string) => `\`${text}\``;

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The source names a page by its path in the package, such as docs/runbook.md#restore. */
export function withLinks(text: string): string {
  return text.replace(
    /docs\/([\w/-]+\.md(?:#[\w-]+)?)/g,
    (_, page) => `[${page}](${posix.relative('reference', page)})`,
  );
}

/** Everything that the reference lists must be explained where it is declared. */
export function described(text: string | undefined, what: string, remedy: string): string {
  if (!/\w/.test(text ?? '')) throw new Error(`${what} has no description. ${remedy}, then run: npm run docs`);
  return text;
}
