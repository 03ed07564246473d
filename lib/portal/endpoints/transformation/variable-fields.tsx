import type { VNode } from 'preact';
import { MASK } from '../../../../lambdas/domain/endpoint/url-mask';
import { fieldError } from '../../api/errors';
import { FieldRows } from '../../ui/field-rows';
import { Input } from '../../ui/fields';

export interface Variable {
  readonly name: string;
  readonly value: string;
  /** The name under which this row's value is stored. */
  readonly storedAs?: string;
}

export function storedVariable(name: string): Variable {
  return { name, value: '', storedAs: name };
}

/** A script may publish one variable and guard another, so a stored value never follows a new name. */
const keepsValue = ({ name, storedAs }: Variable): boolean => name.trim() === storedAs?.trim();

/** A variable that is left empty is given as the mask, which stands for its stored value. */
export function variablesOf(rows: readonly Variable[]): Map<string, string> {
  const variables = new Map<string, string>();
  for (const row of rows) {
    const [name, value] = [keepsValue(row) ? (row.storedAs as string) : row.name.trim(), row.value.trim()];
    if (!name && !value && !row.storedAs) continue;
    if (!name) throw new Error('Each variable needs a name.');
    if (variables.has(name)) throw new Error(`There are two variables named ${name}.`);
    variables.set(name, value || MASK);
  }
  return variables;
}

export function checkValues(rows: readonly Variable[]): void {
  const empty = rows.find((row) => row.name.trim() && !row.value.trim() && !keepsValue(row));
  if (!empty) return;
  const cause = empty.storedAs ? 'must be entered again under its new name' : 'needs a value';
  throw fieldError(`variables.${empty.name.trim()}`, cause);
}

interface VariableFieldsProps {
  readonly rows: readonly Variable[];
  readonly isNewCode: boolean;
  readonly onChange: (rows: readonly Variable[]) => void;
}

export function VariableFields({ isNewCode, ...list }: VariableFieldsProps): VNode {
  const ofStored = (row: Variable): string => (isNewCode || !keepsValue(row) ? 'Enter it again' : 'Unchanged');
  return (
    <fieldset class="field">
      <legend>Variables (optional)</legend>
      <p class="hint">
        For secrets, which the script reads as <code>webhook.env.NAME</code>. They are not shown again, and must be
        entered again whenever the script or their name changes.
      </p>
      <FieldRows<Variable> {...list} what="variable" blank={{ name: '', value: '' }}>
        {(row, edit) => (
          <>
            <Input label="Name" placeholder="API_KEY" value={row.name} onInput={(typed) => edit({ name: typed })} />
            <Input
              label="Value"
              name={`variables.${row.name.trim()}`}
              subject="This variable"
              placeholder={row.storedAs && ofStored(row)}
              value={row.value}
              onInput={(typed) => edit({ value: typed })}
            />
          </>
        )}
      </FieldRows>
    </fieldset>
  );
}
