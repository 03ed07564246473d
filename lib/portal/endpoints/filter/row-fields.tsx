import type { VNode } from 'preact';
import { FieldRows } from '../../ui/field-rows';
import { Input, Select } from '../../ui/fields';
import { BLANK_ROW, OPERATORS, type Operator, type Row, TYPES, typeOf, typesFor, type ValueType } from './rows';

/** An event pattern sees only values, so to it a field that holds an object does not exist. */
function ExistsHint({ field, operator }: Row): VNode {
  const name = field.trim() || 'customer';
  return (
    <p class="hint whole-row">
      If <code>{name}</code> is an object, this matches {operator === 'exists' ? 'no' : 'every'} message. Name a field
      inside it, such as <code>{name}.id</code>.
    </p>
  );
}

function Condition({ row, edit }: { row: Row; edit: (change: Partial<Row>) => void }): VNode {
  const [types, type] = [typesFor(row.operator), typeOf(row)];
  return (
    <>
      <Input label="Field" placeholder="customer.country" value={row.field} onInput={(field) => edit({ field })} />
      <Select
        label="Operator"
        options={Object.entries(OPERATORS)}
        value={row.operator}
        onChange={(operator) => edit({ operator: operator as Operator })}
      />
      {types.length > 1 && (
        <Select
          label="Type"
          options={types.map((one) => [one, TYPES[one]])}
          value={type as ValueType}
          onChange={(chosen) => edit({ type: chosen as ValueType })}
        />
      )}
      {type && type !== 'null' && <Input label="Value" value={row.value} onInput={(value) => edit({ value })} />}
      {!type && <ExistsHint {...row} />}
    </>
  );
}

export function RowFields(props: { rows: readonly Row[]; onChange: (rows: readonly Row[]) => void }): VNode {
  return (
    <>
      <FieldRows {...props} what="condition" blank={BLANK_ROW}>
        {(row, edit) => <Condition row={row} edit={edit} />}
      </FieldRows>
      <p class="hint">
        Every field must match. Conditions on the same field are alternatives, but two bounds make a range, and every
        “is not” applies. The text 7 does not match the number 7.
      </p>
    </>
  );
}
