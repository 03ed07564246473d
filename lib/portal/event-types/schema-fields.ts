import { type Schema, type Shape, shapeOf } from './schema-shape';

export interface SchemaField extends Pick<Shape, 'descriptions' | 'values' | 'hasOtherValues'> {
  /** Such as `items[].price`. */
  readonly path: string;
  readonly type: string;
  readonly isRequired: boolean;
  readonly onlyIn?: readonly string[];
}

export const MAX_FIELDS = 200;

/** The fields of a JSON Schema, depth first. A field is required only if every alternative requires it. */
export function fieldsOf(root: Schema): SchemaField[] {
  const fields = new Map<string, SchemaField>();

  function visit({ properties, required, items }: Shape, prefix: string): void {
    for (const { name, shape, onlyIn } of properties) {
      if (fields.size >= MAX_FIELDS) return;
      const path = prefix ? `${prefix}.${name}` : name;
      const inner = shape();
      const { types, descriptions, values, hasOtherValues } = inner;
      const isRequired = required.includes(name);
      fields.set(path, { path, type: types.join(' or '), isRequired, onlyIn, descriptions, values, hasOtherValues });
      visit(inner, path);
    }
    for (const shape of items) visit(shape(), `${prefix}[]`);
  }

  visit(shapeOf(root), '');
  return [...fields.values()];
}
