// One definition of a kind gives its TypeScript type, its CRD, its defaults and its support marks.
// Nodes are already structural OpenAPI, so offline checks read exactly what the API server reads.

/** Why a field is not simply supported. A field with no mark is supported. */
export interface Support {
  level: 'ignored' | 'refused';
  /** What happens instead, and the alternative. */
  note: string;
  /** Values that ask for nothing we lack, and so are not reported. */
  except?: readonly unknown[];
}

/** The syntax that a string, or a map of strings, must have because of what it becomes, such as an object's name. */
export type StringFormat = 'name' | 'image' | 'domain' | 'operand' | 'labels' | 'annotations' | 'files';

export interface Schema {
  type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  description?: string;
  default?: unknown;
  format?: string;
  enum?: readonly string[];
  pattern?: string;
  minLength?: number;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: readonly string[];
  additionalProperties?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: readonly string[];
  /** `support`, `form` and `limit` are Spillway's own, and are left out of the CRD. */
  support?: Support;
  form?: StringFormat;
  /** The highest value, or the most items or lines, in place of the general limit. State it in docs/limits.md. */
  limit?: number;
}

declare const valueType: unique symbol;

/** A schema that knows its value's type, and whether the value is always there once defaults are filled. */
export interface Field<T, Present extends boolean = false> extends Schema {
  isRequired?: boolean;
  readonly [valueType]?: [T, Present];
}

export type Infer<F> = F extends { readonly [valueType]?: [infer T, boolean] } ? T : never;

type Fields = Record<string, Field<unknown, boolean>>;
type PresentKeys<F extends Fields> = {
  [K in keyof F]: F[K] extends Field<unknown, true> ? K : never;
}[keyof F];
type Shape<F extends Fields> = { [K in PresentKeys<F>]: Infer<F[K]> } & {
  [K in Exclude<keyof F, PresentKeys<F>>]?: Infer<F[K]>;
};

export function text(description: string, rules: Schema = {}): Field<string> {
  return { type: 'string', description, ...rules };
}

export function choice<const T extends string>(description: string, values: readonly T[]): Field<T> {
  return { type: 'string', description, enum: values };
}

/** A status field with known values. The CRD has no enum, since other operators and later releases may store others. */
export function openChoice<const T extends string>(values: readonly T[]): Field<T> {
  return { type: 'string', description: `One of ${values.join(', ')}.` };
}

export function integer(description: string, rules: Schema = {}): Field<number> {
  return { type: 'integer', format: 'int32', description, ...rules };
}

export function flag(description: string): Field<boolean> {
  return { type: 'boolean', description };
}

export function textMap(description: string, rules: Schema = {}): Field<Record<string, string>> {
  return { type: 'object', description, additionalProperties: { type: 'string' }, ...rules };
}

export function textList(description: string, itemRules: Schema = {}): Field<string[]> {
  return { type: 'array', description, items: { type: 'string', ...itemRules } };
}

export function list<T>(description: string, items: Field<T>, rules: Schema = {}): Field<T[]> {
  return { type: 'array', description, items, ...rules };
}

export function object<F extends Fields>(description: string, fields: F): Field<Shape<F>> {
  const properties: Record<string, Schema> = {};
  const names: string[] = [];
  for (const [name, { isRequired, ...schema }] of Object.entries(fields)) {
    properties[name] = schema;
    if (isRequired) names.push(name);
  }
  return { type: 'object', description, properties, ...(names.length > 0 && { required: names }) };
}

export function required<T>(field: Field<T>): Field<T, true> {
  return { ...(field as Schema), isRequired: true };
}

/** For an object, pass `{}`: its own fields' defaults then fill it. */
export function defaulted<T>(field: Field<T>, value: NoInfer<Partial<T>>): Field<T, true> {
  return { ...(field as Schema), default: value };
}

export function ignored<F extends Schema>(field: F, note: string, except?: readonly unknown[]): F {
  return { ...field, support: { level: 'ignored', note, except } };
}

export function refused<F extends Schema>(field: F, note: string, except?: readonly unknown[]): F {
  return { ...field, support: { level: 'refused', note, except } };
}
