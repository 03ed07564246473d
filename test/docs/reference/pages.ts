import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiParts } from './api';
import { commandParts } from './commands';
import { limitParts } from './limits';
import { settingParts } from './settings';

const PARTS = { commands: commandParts, settings: settingParts, api: apiParts, limits: limitParts };

export const PAGES = Object.keys(PARTS);

/** Replaces the text between each part's markers, and keeps the rest of the page. */
export function withParts(page: string, parts: Record<string, string>): string {
  return Object.entries(parts).reduce((text, [name, part]) => {
    const [start, end] = [`<!-- generated: ${name} -->`, `<!-- end: ${name} -->`];
    const [from, to] = [text.indexOf(start), text.indexOf(end)];
    if (from < 0 || to < from) throw new Error(`The page needs the lines ${start} and ${end}.`);
    return `${text.slice(0, from)}${start}\n\n${part}\n\n${text.slice(to)}`;
  }, page);
}

/** A page of the reference as it is, and as the code says that it should be. */
export async function generate(name: string) {
  const path = join(__dirname, `../../../docs/reference/${name}.md`);
  const written = readFileSync(path, 'utf8');
  return { path, written, current: withParts(written, await PARTS[name]()) };
}
