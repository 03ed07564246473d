import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { main } from '../../../lib/cli/main';
import { capitalized, code, described, table, withLinks, wrap } from './markdown';

/** The reference is made from what `--help` prints, so the two cannot differ. */
async function helpOf(words: string[]): Promise<string> {
  let text = '';
  const stream = { write: (more: string) => (text += more) };
  const host = { stdout: stream, stderr: stream, env: {}, signal: new AbortController().signal };
  if ((await main([...words, '--help'], host)) === 0) return text;
  // A command with a bundle of its own, such as `dev`, is reached only through the program.
  const program = join(__dirname, '../../../dist/bin/webhook-sender.js');
  return execFileSync(process.execPath, [program, ...words, '--help'], { encoding: 'utf8' });
}

/** Outside code spans, marks flags, variables and whatever Markdown would swallow as code. */
function fromHelp(text: string): string {
  const literal = /`[^`]*`|(?<![\w#-])--[a-z][\w-]*|\b[A-Z]+(?:_[A-Z]+)+\b|[\w.,]*\*|<\w+>/g;
  return withLinks(text.replace(literal, (word) => (word.startsWith('`') ? word : code(word))));
}

/** The indented rows of two columns. A text that is too long for its row may go on in the next. */
const rowsOf = (block: string) =>
  block
    .replace(/\n {7,}/g, ' ')
    .split('\n')
    .filter((line) => line.startsWith('  '))
    .map((line) => line.trim().split(/ {2,}/));

function flagTable(command: string, block: string): string {
  const rows = rowsOf(block).map(([flag, help]) => [
    code(flag),
    capitalized(fromHelp(described(help, `The flag ${flag} of ${command}`, 'Give it a `help`'))),
  ]);
  return table(['Flag', 'Meaning'], rows);
}

const isCommon = (block: string) => block.startsWith('For every command:');

export function commandSection(name: string, help: string): string {
  const [usage, about = '', ...blocks] = help.trim().split('\n\n');
  const [summary, ...details] = about.replace(/\n +/g, ' ').split('\n');
  const rest = blocks.filter((block) => !isCommon(block) && !block.startsWith('Exit codes:'));
  return [
    `\`\`\`text\n${usage.replace('Usage: ', '')}\n\`\`\``,
    wrap(fromHelp(described(summary, `The command ${name}`, 'Give it a `summary`'))),
    details.map((line) => wrap(`- ${fromHelp(line)}`, '  ')).join('\n'),
    ...rest.map((block) =>
      /^ {2}-/m.test(block) ? flagTable(name, block) : wrap(fromHelp(block.replace(/\s+/g, ' '))),
    ),
    help.includes('--stack NAME') ? '' : 'It needs no deployment, and takes none of the flags that choose one.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

const membersOf = (help: string) => rowsOf(help).filter(([name]) => /^\w/.test(name));

function memberTable(words: string[], help: string): string {
  const rows = membersOf(help).map(([name, summary]) => [
    `[${code(name)}](#${[...words, name].join('-')})`,
    fromHelp(described(summary, `The command ${[...words, name].join(' ')}`, 'Give it a `summary`')),
  ]);
  return table(['Command', 'What it does'], rows);
}

async function sectionsUnder(parent: string[], parentHelp: string): Promise<string[]> {
  const sections = [];
  for (const [member] of membersOf(parentHelp)) {
    const words = [...parent, member];
    const help = await helpOf(words);
    sections.push(`${'#'.repeat(words.length + 1)} ${words.join(' ')}`);
    if (help.includes('<command>')) sections.push(memberTable(words, help), ...(await sectionsUnder(words, help)));
    else sections.push(commandSection(words.join(' '), help));
  }
  return sections;
}

export async function commandParts() {
  const help = await helpOf([]);
  return {
    index: memberTable([], help),
    'common-flags': flagTable('every command', (await helpOf(['status'])).split('\n\n').find(isCommon)),
    commands: (await sectionsUnder([], help)).join('\n\n'),
  };
}
