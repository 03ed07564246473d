import { expect, test } from 'vitest';
import { fieldsOf, MAX_FIELDS } from '../../lib/portal/event-types/schema-fields';

const summary = (schema) => fieldsOf(schema).map(({ path, isRequired }) => path + (isRequired ? '!' : ''));

test('a field of every part is listed, and one that only an alternative needs is not required', () => {
  const having = (name) => ({ required: [name], properties: { [name]: true } });
  expect(summary({ allOf: [having('id')], oneOf: [having('card'), having('iban')] })).toEqual(['id!', 'card', 'iban']);
});

test('a schema that refers to itself, to nothing or to ever more ends', () => {
  const properties = { parent: { $ref: '#' }, gone: { $ref: '#/nowhere/at/all' }, far: { $ref: 'other.json' } };
  expect(summary({ properties })).toEqual(['parent', 'gone', 'far']);
  const level = (n) => ({ properties: { a: { $ref: `#/levels/${n + 1}` }, b: { $ref: `#/levels/${n + 1}` } } });
  expect(fieldsOf({ ...level(-1), levels: Array.from({ length: 60 }, (_, n) => level(n)) })).toHaveLength(MAX_FIELDS);
});

const byPath = (schema) => Object.fromEntries(fieldsOf(schema).map((field) => [field.path, field]));
const variant = (kind, properties, more = {}) => ({
  type: 'object',
  required: ['kind', ...Object.keys(properties)],
  properties: { kind: { const: kind }, ...properties },
  ...more,
});

test.each(['oneOf', 'anyOf'])('a field has the types, values and descriptions of every branch of %s', (keyword) => {
  const card = variant('card', { ref: { type: 'integer', description: 'Of the card' }, last4: {} }, { title: 'Card' });
  const bank = variant('bank', { ref: { type: 'string', description: 'Of the bank' }, iban: {} });
  expect(byPath({ $defs: { card }, [keyword]: [{ $ref: '#/$defs/card' }, bank, { type: 'null' }] })).toMatchObject({
    kind: { values: ['"card"', '"bank"'], hasOtherValues: false, isRequired: true, onlyIn: undefined },
    ref: { type: 'integer or string', descriptions: ['Of the card', 'Of the bank'], isRequired: true },
    last4: { onlyIn: ['Card'], isRequired: false },
    iban: { onlyIn: ['kind = "bank"'], isRequired: false },
  });
});

test('branches are merged at every depth, and in arrays', () => {
  const holding = (kind, name) => variant(kind, { rows: { items: variant(kind, { [name]: {} }) } });
  expect(byPath({ oneOf: [holding('a', 'x'), holding('b', 'y')] })).toMatchObject({
    'rows[].kind': { values: ['"a"', '"b"'] },
    'rows[].x': { onlyIn: ['kind = "a"'] },
    'rows[].y': { onlyIn: ['kind = "b"'] },
  });
});

test('the parts of an allOf add to and narrow each other', () => {
  const base = { properties: { state: { description: 'Now', enum: [1, 2, 3] }, user: { properties: { id: {} } } } };
  const more = { properties: { state: { type: 'integer', enum: [2, 3, 4] }, user: { required: ['id'] } } };
  expect(byPath({ allOf: [base, more] })).toMatchObject({
    state: { type: 'integer', descriptions: ['Now'], values: ['2', '3'] },
    'user.id': { isRequired: true },
  });
});

test('values are not the only ones if a branch takes any', () => {
  const or = (type) => ({ anyOf: [{ enum: ['a'] }, { type }] });
  expect(byPath({ properties: { open: or('string'), nullable: or('null') } })).toMatchObject({
    open: { values: ['"a"'], hasOtherValues: true },
    nullable: { values: ['"a"'], hasOtherValues: false },
  });
});

test('references that multiply or go on and on, with no field, end too', () => {
  const next = (n) => ({ $ref: `#/levels/${n + 1}` });
  const chain = (level) => ({ ...next(-1), levels: Array.from({ length: 600 }, (_, n) => level(n)) });
  expect(fieldsOf(chain(next))).toEqual([]);
  expect(fieldsOf(chain((n) => ({ oneOf: [next(n), next(n)], items: next(n) })))).toEqual([]);
});
