// Every place in a manifest where a user can write text, read from the schema so that none is forgotten.
import { memberSchema } from '../../src/schema/defaults.ts';
import { embedded, embeddedNameOf, isQuantitySchema } from '../../src/schema/embedded.ts';
import type { FieldPath } from '../../src/schema/finding.ts';
import type { Schema } from '../../src/schema/builders.ts';

export interface TextField {
  path: FieldPath;
  /** The path, with `*` for indexes and keys. */
  field: string;
  /** The last step of the path is the text, and not its value. */
  isKey: boolean;
  /** Inside one of Kubernetes' own types. */
  isEmbedded: boolean;
  /** What the manifest has there. */
  written: string;
}

export const NEW_KEY = 'k';

/** A `Pod` requires nothing, since it is merged with another. On its own it must be a whole template. */
export function withWholeTemplates(schema: Schema): Schema {
  const name = embeddedNameOf(schema);
  if (name === 'Pod') return embedded('PodTemplateSpec', '');
  if (name || !schema.properties) return schema;
  const members = Object.entries(schema.properties).map(([key, member]) => [key, withWholeTemplates(member)]);
  return { ...schema, properties: Object.fromEntries(members) };
}

/** The smallest value that fits a schema. */
export function sampleOf(schema: Schema): any {
  if (schema.enum) return schema.enum.find(Boolean);
  if (schema.type === 'array') return [];
  if (schema.type === 'boolean') return false;
  if (schema.type === 'string')
    return ['x', '/x', 'v1'].find((each) => RegExp(schema.pattern ?? '').test(each));
  if (schema.type !== 'object') return Math.max(1, schema.minimum ?? 1);
  const needed = [
    ...(schema.required ?? []),
    ...(embeddedNameOf(schema) === 'Container' ? ['name', 'image'] : []),
  ];
  return Object.fromEntries(needed.map((key) => [key, sampleOf(schema.properties![key]!)]));
}

/**
 * The text fields that `spec` can have, with one more entry for each list and map. A Kubernetes type is entered
 * once for each `seen`.
 */
export function findTextFields(specSchema: Schema, spec: object, seen = new Set<unknown>()): TextField[] {
  const places: TextField[] = [];
  function walk(schema: Schema, value: any, at: Omit<TextField, 'isKey' | 'written'>) {
    const { items, properties, additionalProperties: values } = schema;
    if (properties && embeddedNameOf(schema) && seen.size === seen.add(properties).size) return;
    const isEmbedded = at.isEmbedded || embeddedNameOf(schema) !== undefined;
    const below = (step: string | number, name = '*') => ({
      path: [...at.path, step],
      field: `${at.field}.${name}`,
      isEmbedded,
    });
    if (items) for (let i = 0; i <= (value?.length ?? 0); i++) walk(items, value?.[i], below(i));
    else if (properties)
      for (const [key, member] of Object.entries(properties)) walk(member, value?.[key], below(key, key));
    else if (values)
      for (const key of [...Object.keys(value ?? {}), NEW_KEY]) {
        places.push({ ...below(key, '<key>'), isKey: true, written: key });
        walk(values, value?.[key], below(key));
      }
    else if ((schema.type ?? 'string') === 'string' && !schema.enum && !isQuantitySchema(schema))
      places.push({ ...at, isKey: false, written: typeof value === 'string' ? value : '' });
  }
  walk(specSchema, spec, { path: ['spec'], field: 'spec', isEmbedded: false });
  return places;
}

/** A copy of `value` in which what is at `path` has been through `change`. What leads there is made up if need be. */
function changed(
  schema: Schema,
  value: any,
  [step, ...rest]: FieldPath,
  change: (old: any, schema: Schema) => unknown,
): any {
  const present = value ?? sampleOf(schema);
  if (step === undefined) return change(present, schema);
  const inner = typeof step === 'number' ? schema.items : memberSchema(schema, step);
  const member = changed(inner!, present[step], rest, change);
  return typeof step === 'number'
    ? Object.assign([...present], { [step]: member })
    : { ...present, [step]: member };
}

export function withText(schema: Schema, manifest: object, { path, isKey }: TextField, text: string): any {
  if (!isKey) return changed(schema, manifest, path, () => text);
  return changed(schema, manifest, path.slice(0, -1), (map, { additionalProperties }) => {
    const { [path.at(-1)!]: value = sampleOf(additionalProperties!), ...others } = map;
    return { ...others, [text]: value };
  });
}
