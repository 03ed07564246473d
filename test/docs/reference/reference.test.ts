import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../lambdas/domain/settings';
import { command } from '../../../lib/cli/shell/command';
import { commandHelp } from '../../../lib/cli/shell/help';
import { commandSection } from './commands';
import { membersOf } from './declarations';
import { limitParts } from './limits';
import { generate, PAGES, withParts } from './pages';
import { propTable, SETTINGS, settingDefault, settingSection } from './settings';

test.each(PAGES)('docs/reference/%s.md is current', async (name) => {
  const { written, current } = await generate(name);
  expect(written, 'The page differs from the code. Run: npm run docs').toBe(current);
});

test('the defaults that the props document are those that the service uses', () => {
  const used = Object.entries(DEFAULT_SETTINGS).filter(([, value]) => !Array.isArray(value));
  const documented = (key) => settingDefault(key, SETTINGS.find((one) => one.key === key).default).split('`')[1];
  expect(used.map(([key]) => [key, documented(key)])).toEqual(used.map(([key, value]) => [key, String(value)]));
});

const SOURCE = `export interface Props {
  /**
   * One line,
   * and the next.
   * @default - none
   */
  readonly first?: string;
  readonly second: 'a' | 'b';
  private readonly third: number;
}`;

test("a member gets its own doc comment, and never its neighbour's", () => {
  expect(membersOf(SOURCE, 'Props')).toEqual([
    { name: 'first', type: 'string', description: 'One line, and the next.', default: '- none' },
    { name: 'second', type: "'a' | 'b'" },
  ]);
});

const sectionOf = (declaration) => commandSection('new', commandHelp('new', command(declaration), {}).join('\n'));

test.each([
  ['The command new', () => sectionOf({ summary: '' })],
  ['The flag --all of new', () => sectionOf({ summary: 'Do it', flags: { all: { help: '' } } })],
  ['The setting new', () => settingSection({ key: 'new' })],
  ['The prop second', () => propTable(membersOf(SOURCE, 'Props'))],
  ['The limit newBytes', () => limitParts({ newBytes: 1 })],
])('%s is refused without a description', (what, render) => {
  expect(render).toThrow(new RegExp(`^${what} has no description\\..*npm run docs$`));
});

test('only the text between the markers is replaced, and a page that lost them is refused', () => {
  const page = (part) => `Before\n<!-- generated: a -->\n\n${part}\n\n<!-- end: a -->\nAfter`;
  expect(withParts(page('old'), { a: '$& new' })).toBe(page('$& new'));
  expect(() => withParts(page('old'), { b: 'new' })).toThrow('<!-- generated: b -->');
});
