import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { OUTPUTS } from '../../../lib/infra/output-names';
import { RULES } from '../../../lib/infra/setting-rules';
import { interfacesOf, type Member, membersOf } from './declarations';
import { capitalized, code, described, table, withLinks, wrap } from './markdown';

const INFRA = join(__dirname, '../../../lib/infra');
const read = (file: string) => readFileSync(join(INFRA, file), 'utf8');

const FILES = readdirSync(INFRA, { recursive: true, encoding: 'utf8' }).sort();
const sourceOf = (name: string) =>
  FILES.filter((file) => basename(file) === name)
    .map(read)
    .join('\n');

const PROPS_SOURCE = sourceOf('props.ts');
const INTERFACES = interfacesOf(PROPS_SOURCE);
const OWN = ['WebhookSenderProps', ...INTERFACES.find(({ name }) => name === 'WebhookSenderProps').parents];
const PROPS = OWN.flatMap((name) => membersOf(PROPS_SOURCE, name));

const SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 };

/** A setting's name is its prop's, with the unit added if the prop is a `Duration`. */
const isPropOf = (key: string, { name }: Member) => [name, `${name}Seconds`, `${name}Days`].includes(key);

const descriptionOf = (member: Partial<Member>, what: string) =>
  withLinks(described(member.description, what, 'Give it a doc comment in lib/infra'));

/** `@default value`, `@default - words`, or both. */
function defaultText(tag: string): string {
  const [value, ...words] = tag.replace(/^none$/, '- none').split(/(?:^| )- /);
  return withLinks([value && code(value), words.join(' - ')].filter(Boolean).join(': '));
}

/** A prop's default as the setting is written. */
export function settingDefault(key: string, tag: string): string {
  const [, unit, amount] = /^Duration\.(\w+)\((\d+)\)$/.exec(tag) ?? [];
  if (!unit) {
    const hyphenated = (_: string, name: string) => name.toLowerCase().replaceAll('_', '-');
    return defaultText(tag.replace(/^'(.*)'$/, '$1').replace(/^RemovalPolicy\.(\w+)/, hyphenated));
  }
  const value = (Number(amount) * SECONDS[unit]) / (key.endsWith('Days') ? SECONDS.days : 1);
  return (
    code(String(value)) + (value === Number(amount) ? '' : ` (${amount} ${amount === '1' ? unit.slice(0, -1) : unit})`)
  );
}

/** What a rule allows is what it tells the user who gives it something else. */
function allowedBy(key: string): string | undefined {
  try {
    RULES[key]([true, {}], key);
  } catch ({ message }) {
    const [, each, allowed] = /^(Each of )?\S+ must be (.*?)(?:, but is .*|\.)$/s.exec(message) ?? [];
    if (allowed === 'one of true, false') return '`true` or `false`';
    const text = allowed
      ?.replace(/(?<=one of .*)[\w-]+/g, code)
      .replace(/(?<= (?:from|to) )\d{4,}/g, (n) => Number(n).toLocaleString('en'));
    return each ? `a list, or text with commas. Each entry is ${text}` : text;
  }
}

/** A setting that has no prop, or differs from it, has a doc comment on its rule or in an interface `...Settings`. */
const OWN_COMMENTS = [
  ...membersOf(read('setting-rules.ts'), 'RULES'),
  ...interfacesOf(sourceOf('settings.ts'))
    .filter(({ name }) => name.endsWith('Settings'))
    .flatMap(({ name }) => membersOf(sourceOf('settings.ts'), name)),
].filter(({ description }) => description);

export const SETTINGS = Object.keys(RULES).map((key) => {
  const prop = PROPS.find((one) => isPropOf(key, one));
  const own = OWN_COMMENTS.find(({ name }) => name === key);
  return { key, prop, description: (own ?? prop)?.description, default: own?.default ?? prop?.default };
});

export function settingSection(setting: (typeof SETTINGS)[number]): string {
  const { key, prop } = setting;
  const description = descriptionOf(setting, `The setting ${key}`);
  const allowed = allowedBy(key);
  const differs = prop && prop.description !== setting.description;
  const ofProp = differs ? `. ${descriptionOf(prop, `The prop ${prop.name}`)}` : '';
  const facts = [
    `Default: ${setting.default ? settingDefault(key, setting.default) : 'none'}`,
    allowed && `Allowed: ${allowed}`,
    prop ? `Prop: ${code(`${prop.name}: ${prop.type}`)}${ofProp}` : 'It has no prop',
  ];
  const list = facts.filter(Boolean).map((fact) => wrap(`- ${fact}`, '  '));
  return [`### ${key}`, wrap(description), list.join('\n')].join('\n\n');
}

export function propTable(props: Member[]): string {
  const rows = props.map((prop) => [
    code(prop.name),
    code(prop.type),
    descriptionOf(prop, `The prop ${prop.name}`),
    prop.default ? defaultText(prop.default) : '',
  ]);
  return table(['Prop', 'Type', 'Meaning', 'Default'], rows);
}

export function settingParts() {
  const members = membersOf(read('webhook-sender.ts'), 'WebhookSender').map((member) => [
    code(member.name + (/^\(.+\)$/.test(member.type) ? member.type.replace(/: [^,)]+/g, '') : '')),
    descriptionOf(member, `The member ${member.name} of WebhookSender`),
  ]);
  const types = INTERFACES.filter(({ name }) => !OWN.includes(name));
  return {
    index: wrap(SETTINGS.map(({ key }) => `[${code(key)}](#${key.toLowerCase()})`).join(', ')),
    settings: SETTINGS.map(settingSection).join('\n\n'),
    props: propTable(PROPS.filter((prop) => !SETTINGS.some((setting) => setting.prop === prop))),
    types: types.map(({ name }) => `### ${name}\n\n${propTable(membersOf(PROPS_SOURCE, name))}`).join('\n\n'),
    members: table(['Member', 'What it is'], members),
    outputs: table(
      ['Output', 'What it is'],
      Object.entries(OUTPUTS).map(([name, text]) => [code(name), capitalized(text)]),
    ),
  };
}
