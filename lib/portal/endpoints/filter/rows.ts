import { type ExactJson, type ExactObject, parseExact, stringifyExact } from '../../../../lambdas/domain/json/exact';
import { ExactNumber } from '../../../../lambdas/domain/json/exact-number';
import { repeatedName } from '../../../../lambdas/domain/json/repeated-name';

/** The common filters as rows of field, operator and value. Everything else is edited as JSON. */

export const OPERATORS = {
  is: 'is',
  'anything-but': 'is not',
  '>': 'is more than',
  '>=': 'is at least',
  '<': 'is less than',
  '<=': 'is at most',
  prefix: 'starts with',
  suffix: 'ends with',
  'equals-ignore-case': 'is, in any case',
  wildcard: 'matches, with *',
  cidr: 'is in the network',
  exists: 'exists',
  missing: 'does not exist',
};

export const TYPES = { text: 'Text', number: 'Number', boolean: 'true or false', null: 'null' };

export type Operator = keyof typeof OPERATORS;
export type ValueType = keyof typeof TYPES;

export interface Row {
  readonly field: string;
  readonly operator: Operator;
  /** What the tenant chose. `typeOf` gives the one that counts. */
  readonly type: ValueType;
  readonly value: string;
}

export const BLANK_ROW: Row = { field: '', operator: 'is', type: 'text', value: '' };

const isBound = (operator: Operator): boolean => /^[<>]/.test(operator);
const single = (name: string, operand: ExactJson): ExactObject => new Map([[name, operand]]);

/** The types of value that an operator takes. */
export function typesFor(operator: Operator): readonly ValueType[] {
  if (operator === 'is') return ['text', 'number', 'boolean', 'null'];
  if (operator === 'anything-but') return ['text', 'number'];
  if (operator === 'exists' || operator === 'missing') return [];
  return [isBound(operator) ? 'number' : 'text'];
}

export function typeOf({ operator, type }: Row): ValueType | undefined {
  return typesFor(operator).includes(type) ? type : typesFor(operator)[0];
}

export function inWords(row: Row): string {
  const type = typeOf(row);
  const value = type === 'text' ? JSON.stringify(row.value) : type === 'null' ? 'null' : row.value;
  return `${row.field} ${OPERATORS[row.operator]} ${value}`.trim();
}

/** Says what the tenant must fix. */
class RowError extends Error {}

function operandOf(row: Row): ExactJson {
  const [type, text] = [typeOf(row), row.value.trim()];
  const refusal = (expected: string): Error => new RowError(`The value for ${row.field.trim()} must be ${expected}.`);
  if (type === 'null') return null;
  if (type === 'boolean' && text !== 'true' && text !== 'false') throw refusal('true or false');
  if (type === 'boolean') return text === 'true';
  if (type === 'text' && !/^.+$/.test(text)) throw refusal('filled in');
  if (type === 'text') return text;
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(text)) throw refusal('a number, such as 1000 or -2.5');
  return new ExactNumber(text);
}

function alternativeOf(row: Row): ExactJson {
  if (row.operator === 'is') return operandOf(row);
  return typeOf(row) ? single(row.operator, operandOf(row)) : single('exists', row.operator === 'exists');
}

/** A field's list holds alternatives, so bounds and exclusions, which must all hold, become one item of it. */
function listOf(field: string, rows: readonly Row[]): ExactJson[] {
  const bounds = ['>', '<'].flatMap((side) => rows.find(({ operator }) => operator.startsWith(side)) ?? []);
  if (bounds.length === rows.length)
    return [
      single(
        'numeric',
        bounds.flatMap((row) => [row.operator, operandOf(row)]),
      ),
    ];
  const exclusions = rows.filter(({ operator }) => operator === 'anything-but');
  if (exclusions.length === rows.length && new Set(rows.map(typeOf)).size === 1) {
    const operands = rows.map(operandOf);
    return [single('anything-but', operands.length > 1 ? operands : (operands[0] as ExactJson))];
  }
  if (bounds.length + exclusions.length === 0) return rows.map(alternativeOf);
  throw new RowError(
    `The conditions for ${field} cannot be combined. One field takes alternatives, a lower and an upper bound, or “is not” with one type of value.`,
  );
}

/** Empty if no row is filled in. Throws an error for the tenant if a row is wrong. */
export function patternOf(rows: readonly Row[]): string {
  const byField = new Map<string, Row[]>();
  for (const row of rows) {
    // An event type's page writes a list's field as `items[].sku`.
    const field = row.field.trim().replace(/^\$\.|\[\]/g, '');
    if (field === '' && row.value.trim() === '') continue;
    if (!/^.+$/.test(field)) throw new RowError('Each condition needs a field.');
    if (/\[[\d*]+\]/.test(field)) {
      throw new RowError(`Write ${field} without [ ]. A condition on a list matches if any of its items does.`);
    }
    byField.set(field, [...(byField.get(field) ?? []), row]);
  }
  const pattern = new Map([...byField].map(([field, own]) => [field, listOf(field, own)]));
  return pattern.size > 0 ? stringifyExact(pattern) : '';
}

/** `{"a": {"b": …}}` means the same as `{"a.b": …}`. */
function flattened(object: ExactObject, prefix = ''): [string, ExactJson][] {
  return [...object].flatMap(([name, member]): [string, ExactJson][] =>
    member instanceof Map && member.size > 0 ? flattened(member, `${prefix}${name}.`) : [[prefix + name, member]],
  );
}

function rowOf(field: string, operator: string, operand: ExactJson | undefined): Row {
  const known = Object.hasOwn(OPERATORS, operator) ? (operator as Operator) : 'is';
  const row = { ...BLANK_ROW, field, operator: known };
  if (operand instanceof ExactNumber) return { ...row, type: 'number', value: operand.text };
  if (typeof operand === 'boolean') return { ...row, type: 'boolean', value: String(operand) };
  return typeof operand === 'string' ? { ...row, value: operand } : { ...row, type: 'null' };
}

/** A guess, which `rowsOf` checks. */
function rowsFor(field: string, item: ExactJson): Row[] {
  if (!(item instanceof Map)) return [rowOf(field, 'is', item)];
  return [...item].flatMap(([name, operand]) => {
    if (name === 'exists') return [rowOf(field, operand ? 'exists' : 'missing', '')];
    const parts = [operand].flat();
    if (name !== 'numeric') return parts.map((part) => rowOf(field, name, part));
    return parts.flatMap((part, at) => (at % 2 === 0 ? [rowOf(field, String(part), parts[at + 1])] : []));
  });
}

/** Takes valid JSON. Nothing unless the rows give exactly this pattern back, so that they can never damage one. */
export function rowsOf(json: string): Row[] | undefined {
  const pattern = parseExact(json);
  if (!(pattern instanceof Map) || repeatedName(json)) return undefined;
  const fields = flattened(pattern);
  if (fields.some(([field]) => field.split('.').includes('$or'))) return undefined;
  const rows = fields.flatMap(([field, list]) => [list].flat().flatMap((item) => rowsFor(field, item)));
  const flat = `{${fields.map(([field, list]) => `${JSON.stringify(field)}:${stringifyExact(list)}`).join(',')}}`;
  try {
    return patternOf(rows) === flat ? rows : undefined;
  } catch (error) {
    if (error instanceof RowError) return undefined;
    throw error;
  }
}
