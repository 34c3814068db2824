// What the API server's strict validation says about a value, with remedies. Messages describe a value's
// type but never quote it, since any string in a manifest may be a secret.
import { memberSchema } from './defaults.ts';
import { isQuantitySchema } from './embedded.ts';
import { invalidAt, type FieldPath, type Finding } from './finding.ts';
import { toJson } from './json.ts';
import { isRecord } from './object.ts';
import type { Schema } from './builders.ts';
import { closest } from './spelling.ts';
import { explainUnknownField, type Level } from './unknown-field.ts';

type Type = NonNullable<Schema['type']>;

const NOUNS: Record<Type | 'null', string> = {
  object: 'a map',
  array: 'a list',
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'a boolean',
  null: 'empty',
};
const RANGES: Record<'int32' | 'int64', [bigint, bigint]> = {
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
};
const DATE_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;
const NOT_A_QUANTITY = 'must be a quantity, such as 2, 0.5, 500m, 600M or 4Gi';

function typeOf(value: unknown): Type | 'null' {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'array';
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'integer';
  return typeof value as Type;
}

function remedyForType(schema: Schema, value: unknown): string | undefined {
  const actual = typeOf(value);
  if (actual === 'null') return 'give it a value or remove it';
  switch (schema.type) {
    case 'string':
      if (actual === 'boolean') return 'put it in quotes (YAML also reads yes, no, on and off as booleans)';
      if (actual === 'number') return 'put it in quotes (without them, 1.20 is read as 1.2)';
      if (actual === 'object') return 'put it in quotes if it holds ": ", or write nested keys with dots';
      return actual === 'integer' ? 'put it in quotes' : undefined;
    case 'array':
      return 'start each item with "- "';
    case 'object':
      return actual === 'array' ? 'remove the leading "- "' : 'write it as "key: value" lines';
    case 'boolean':
      return 'write true or false, without quotes';
    default:
      return typeof value === 'string' ? 'write digits alone, without quotes or a unit' : undefined;
  }
}

function checkType(schema: Schema, value: unknown): string | undefined {
  const actual = typeOf(value);
  if (isQuantitySchema(schema)) {
    return ['string', 'integer', 'number'].includes(actual) ? undefined : NOT_A_QUANTITY;
  }
  if (schema['x-kubernetes-int-or-string']) {
    if (actual === 'string' || actual === 'integer') return undefined;
    return `must be a whole number or a string, but is ${NOUNS[actual]}`;
  }
  const { type = actual } = schema;
  if (type === actual || (type === 'number' && actual === 'integer')) return undefined;
  if (type === 'integer' && actual === 'number') return 'must be a whole number, but has a fraction';
  const remedy = remedyForType(schema, value);
  const problem = `must be ${NOUNS[type]}, but is ${NOUNS[actual === 'integer' ? 'number' : actual]}`;
  return remedy ? `${problem}; ${remedy}` : problem;
}

function checkText(schema: Schema, value: string): string | undefined {
  if (schema.enum && !schema.enum.includes(value)) {
    const choices = schema.enum.filter((choice) => choice !== '');
    const meant = closest(value, choices);
    return `must be one of ${choices.join(', ')}${meant ? `; did you mean ${meant}?` : ''}`;
  }
  const { minLength = 0, pattern, format } = schema;
  if (minLength > 0 && Array.from(value).length < minLength) {
    return minLength === 1 ? 'must not be empty' : `must be at least ${minLength} characters long`;
  }
  if (pattern !== undefined && !new RegExp(pattern).test(value)) {
    return isQuantitySchema(schema) ? NOT_A_QUANTITY : `must match ${pattern}`;
  }
  if (format === 'date-time' && (!DATE_TIME.test(value) || Number.isNaN(Date.parse(value)))) {
    return 'must be a time such as 2025-01-31T12:00:00Z';
  }
  return undefined;
}

function checkNumber(schema: Schema, value: number | bigint): string | undefined {
  const isWhole = schema.type === 'integer' || schema['x-kubernetes-int-or-string'];
  const [lowest, highest] = isWhole ? RANGES[schema.format === 'int32' ? 'int32' : 'int64'] : [];
  const { minimum = lowest, maximum = highest } = schema;
  if (minimum !== undefined && value < minimum) return `must be at least ${minimum}`;
  if (maximum !== undefined && value > maximum) return `must be at most ${maximum}`;
  return undefined;
}

function checkValue(schema: Schema, value: unknown): string | undefined {
  const wrongType = checkType(schema, value);
  if (wrongType) return wrongType;
  if (typeof value === 'string') return checkText(schema, value);
  return typeof value === 'number' || typeof value === 'bigint' ? checkNumber(schema, value) : undefined;
}

function* findRepeats(schema: Schema, items: unknown[], path: FieldPath): Generator<Finding> {
  const keys = schema['x-kubernetes-list-map-keys'];
  if (!keys && schema['x-kubernetes-list-type'] !== 'set') return;
  const firstIndex = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const identity = toJson(keys && isRecord(item) ? keys.map((key) => item[key]) : item);
    const first = firstIndex.get(identity);
    const repeated = keys ? `the ${keys.join(' and ')} of item` : 'item';
    if (first === undefined) firstIndex.set(identity, index);
    else yield invalidAt([...path, index], `repeats ${repeated} ${first}; remove one of them`);
  }
}

function* findMissing({ schema, path }: Level, value: Record<string, unknown>): Generator<Finding> {
  for (const key of schema.required ?? []) {
    const member = value[key] ?? memberSchema(schema, key)?.default;
    if (member === undefined) yield invalidAt([...path, key], `required field ${key} is missing; add it`);
  }
}

function* walk(level: Level, value: unknown, namesOnly: boolean): Generator<Finding> {
  const { schema, path } = level;
  const problem = checkValue(schema, value);
  if (problem) {
    if (!namesOnly) yield invalidAt(path, problem);
  } else if (Array.isArray(value) && schema.items) {
    for (const [index, item] of value.entries()) {
      yield* walk({ ...level, schema: schema.items, path: [...path, index] }, item, namesOnly);
    }
    if (!namesOnly) yield* findRepeats(schema, value, path);
  } else if (isRecord(value)) {
    for (const [key, member] of Object.entries(value)) {
      const field = memberSchema(schema, key);
      // The API server drops a null member before it looks at types.
      if (field && member !== null && member !== undefined) {
        yield* walk({ schema: field, path: [...path, key], parent: level }, member, namesOnly);
      } else if (!field && !schema['x-kubernetes-preserve-unknown-fields']) {
        yield invalidAt([...path, key], explainUnknownField(key, level));
      }
    }
    if (!namesOnly) yield* findMissing(level, value);
  }
}

/** Every way in which `value` does not fit `schema`. `path` is where the value sits in its manifest. */
export function checkStructure(schema: Schema, value: unknown, path: FieldPath = []): Finding[] {
  return [...walk({ schema, path }, value, false)];
}

/** Unknown fields alone: all that the API server checks in a part that it then discards, such as status. */
export function findUnknownFields(schema: Schema, value: unknown, path: FieldPath = []): Finding[] {
  return [...walk({ schema, path }, value, true)];
}
