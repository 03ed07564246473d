import { stringifyWritten } from '../../../lambdas/domain/json/written';

export type Schema = Readonly<Record<string, unknown>>;

/** What is inside a value is worked out only when it is asked for, because a schema may refer to itself. */
type Inner = () => Shape;

export interface Property {
  readonly name: string;
  readonly shape: Inner;
  /** The alternatives that have it, unless all do. */
  readonly onlyIn?: readonly string[];
}

/** What a schema says of one value, with its references, `allOf`, `oneOf` and `anyOf` resolved. */
export interface Shape {
  readonly title?: string;
  readonly descriptions: readonly string[];
  readonly types: readonly string[];
  /** As JSON. */
  readonly values: readonly string[];
  /** One alternative allows more than the `values` of the others. */
  readonly hasOtherValues?: boolean;
  readonly required: readonly string[];
  readonly properties: readonly Property[];
  readonly items: readonly Inner[];
}

/** A schema may multiply through its references. */
const MAX_STEPS = 20_000;
const MAX_DEPTH = 100;
const UNKNOWN: Shape = { descriptions: [], types: [], values: [], required: [], properties: [], items: [] };

const asSchema = (value: unknown): Schema => (typeof value === 'object' && value !== null ? (value as Schema) : {});
const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());
const textsOf = (value: unknown): string[] => listOf(value).filter((one) => typeof one === 'string');
const union = (lists: readonly (readonly string[])[]): string[] => [...new Set(lists.flat())];

function common(lists: readonly (readonly string[])[]): string[] {
  const sets = lists.map((list) => new Set(list));
  return union(lists).filter((one) => sets.every((set) => set.has(one)));
}

/** An empty list sets no limit. Lists with nothing in common, such as `number` and `integer`, are all shown. */
function narrowed(lists: readonly (readonly string[])[]): string[] {
  const shared = common(lists.filter((list) => list.length > 0));
  return shared.length > 0 ? shared : union(lists);
}

function byName<T extends Property>(properties: readonly T[]): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const one of properties) groups.set(one.name, [...(groups.get(one.name) ?? []), one]);
  return [...groups];
}

function allOf(parts: readonly Shape[]): Shape {
  const items = parts.flatMap((part) => part.items);
  return {
    title: parts.find((part) => part.title)?.title,
    descriptions: parts.find((part) => part.descriptions.length > 0)?.descriptions ?? [],
    types: narrowed(parts.map((part) => part.types)),
    values: narrowed(parts.map((part) => part.values)),
    hasOtherValues: parts.every((part) => part.values.length === 0 || part.hasOtherValues),
    required: union(parts.map((part) => part.required)),
    properties: byName(parts.flatMap((part) => part.properties)).map(([name, same]) => ({
      name,
      shape: () => allOf(same.map(({ shape }) => shape())),
      onlyIn: same.every(({ onlyIn }) => onlyIn) ? same[0]?.onlyIn : undefined,
    })),
    items: items.length > 0 ? [() => allOf(items.map((shape) => shape()))] : [],
  };
}

/** An alternative without a title goes by a field that has a single value in it. */
function labelOf({ title, properties }: Shape, at: number): string {
  if (title) return title;
  for (const { name, shape } of properties) {
    const { values, hasOtherValues } = shape();
    if (values.length === 1 && !hasOtherValues) return `${name} = ${values[0]}`;
  }
  return `alternative ${at + 1}`;
}

function anyOf(branches: readonly Shape[]): Shape {
  const objects = branches.filter(({ types }) => types.length === 0 || types.includes('object'));
  const named = objects.length > 1 ? objects.map(labelOf) : [];
  // A label that several share tells none of them apart.
  const labels = named.map((label, at) =>
    named.indexOf(label) === named.lastIndexOf(label) ? label : labelOf(UNKNOWN, at),
  );
  const properties = objects.flatMap((branch, at) => branch.properties.map((one) => ({ ...one, label: labels[at] })));
  const items = branches.flatMap((branch) => branch.items);
  const isOpen = ({ types, values, hasOtherValues }: Shape): boolean =>
    values.length > 0 ? hasOtherValues === true : types.join() !== 'null';
  return {
    descriptions: union(branches.map((branch) => branch.descriptions)),
    types: union(branches.map((branch) => branch.types)),
    values: union(branches.map((branch) => branch.values)),
    hasOtherValues: branches.some(isOpen),
    required: common(objects.map((branch) => branch.required)),
    properties: byName(properties).map(([name, same]) => ({
      name,
      shape: () => anyOf(same.map(({ shape }) => shape())),
      onlyIn:
        same.length < objects.length || same.some(({ onlyIn }) => onlyIn)
          ? union(same.map(({ onlyIn, label }) => onlyIn ?? textsOf(label)))
          : undefined,
    })),
    items: items.length > 0 ? [() => anyOf(items.map((shape) => shape()))] : [],
  };
}

export function shapeOf(root: Schema): Shape {
  let steps = 0;

  function target(reference: unknown): unknown[] {
    if (typeof reference !== 'string' || !reference.startsWith('#')) return [];
    const keys = reference
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    return [keys.reduce((value: unknown, key) => asSchema(value)[key], root)];
  }

  function resolve(value: unknown, above: readonly Schema[]): Shape {
    if (++steps > MAX_STEPS) return UNKNOWN;
    const schema = asSchema(value);
    const own = {
      ...UNKNOWN,
      title: textsOf(schema.title)[0],
      descriptions: textsOf(schema.description),
      types: textsOf(schema.type),
      values: ('const' in schema ? [schema.const] : listOf(schema.enum)).map((one) => stringifyWritten(one)),
    };
    if (above.includes(schema) || above.length >= MAX_DEPTH) return own;
    const within = (inner: unknown): Shape => resolve(inner, [...above, schema]);
    const properties = Object.entries(asSchema(schema.properties)).map(([name, inner]) => ({
      name,
      shape: () => within(inner),
    }));
    const items = schema.items ? [() => within(schema.items)] : [];
    return allOf([
      { ...own, required: textsOf(schema.required), properties, items },
      ...[...target(schema.$ref), ...listOf(schema.allOf)].map(within),
      ...[schema.oneOf, schema.anyOf].filter(Array.isArray).map((branches) => anyOf(branches.map(within))),
    ]);
  }

  return resolve(root, []);
}
