// Fills a value's defaults from its schema, and removes them again for comparison.
import { sameJson } from './json.ts';
import { isRecord } from './object.ts';
import type { Schema } from './builders.ts';

/** The schema of one member of an object or a map. A key such as `constructor` is only a key. */
export function memberSchema(schema: Schema, key: string): Schema | undefined {
  const { properties, additionalProperties } = schema;
  return properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
}

const defaultsBySchema = new WeakMap<Schema, [string, unknown][]>();

/** Each member's default, itself filled. Worked out once, so that a pass costs only the value's size. */
function defaultsOf(schema: Schema): [string, unknown][] {
  let defaults = defaultsBySchema.get(schema);
  if (!defaults) {
    defaults = Object.entries(schema.properties ?? {})
      .filter(([, member]) => member.default !== undefined)
      .map(([key, member]) => [key, withDefaults(member, member.default)]);
    defaultsBySchema.set(schema, defaults);
  }
  return defaults;
}

function fillItems(schema: Schema, items: unknown[]): unknown[] {
  let result = items;
  for (const [index, item] of items.entries()) {
    const filled = withDefaults(schema, item);
    if (filled === item) continue;
    if (result === items) result = [...items];
    result[index] = filled;
  }
  return result;
}

function fillMembers(schema: Schema, value: Record<string, unknown>): Record<string, unknown> {
  let result = value;
  for (const key in value) {
    const member = value[key];
    if (typeof member !== 'object') continue;
    const filled = member && withDefaults(memberSchema(schema, key) ?? {}, member);
    if (filled === member && member !== null) continue;
    if (result === value) result = { ...value };
    if (filled === null) delete result[key];
    else result[key] = filled;
  }
  if (!schema.properties) return result;
  for (const [key, fallback] of defaultsOf(schema)) {
    if (result[key] !== undefined) continue;
    if (result === value) result = { ...value };
    result[key] = fallback;
  }
  return result;
}

/**
 * Drops null members and fills defaults, as the API server does. Only what changes is copied: the result
 * shares the rest with `value` and with the schema's defaults, so it is read-only.
 */
export function withDefaults<T>(schema: Schema, value: T): T {
  if (Array.isArray(value)) return (schema.items ? fillItems(schema.items, value) : value) as T;
  if (!isRecord(value) || !(schema.properties || schema.additionalProperties)) return value;
  return fillMembers(schema, value) as T;
}

/** Whether leaving a member out would mean the same as this value, which is in normal form. */
function meansAbsent(schema: Schema, normal: unknown): boolean {
  if (schema.default !== undefined) return sameJson(normal, withoutDefaults(schema, schema.default));
  if (Array.isArray(normal)) return normal.length === 0;
  // Any other empty object may be a switch, like `ingress: {}` or `emptyDir: {}`.
  return schema.additionalProperties?.type === 'string' && sameJson(normal, {});
}

/**
 * A normal form for comparing and hashing specs: no nulls, defaults, empty lists or empty string maps.
 * A release that adds a field with a default therefore changes no hash.
 */
export function withoutDefaults<T>(schema: Schema, value: T): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutDefaults(schema.items ?? {}, item));
  if (!isRecord(value)) return value;
  const kept: [string, unknown][] = [];
  for (const [key, member] of Object.entries(value)) {
    if (member === null || member === undefined) continue;
    const field = memberSchema(schema, key) ?? {};
    const normal = withoutDefaults(field, member);
    if (!meansAbsent(field, normal) || schema.required?.includes(key)) kept.push([key, normal]);
  }
  return Object.fromEntries(kept);
}

/** Whether a member with this value means the same as no member. */
export function isAsIfAbsent(schema: Schema, value: unknown): boolean {
  return value === null || value === undefined || meansAbsent(schema, withoutDefaults(schema, value));
}
