// Reports the fields of a manifest that Spillway accepts from another operator but does not act on.
import { isAsIfAbsent, memberSchema } from './defaults.ts';
import type { FieldPath, Finding } from './finding.ts';
import { sameJson } from './json.ts';
import { isRecord } from './object.ts';
import type { Schema } from './builders.ts';

const markedBySchema = new WeakMap<Schema, boolean>();

/** Embedded Kubernetes types are most of a spec and carry no marks, so they are never walked. */
function holdsMarks(schema: Schema): boolean {
  let marked = markedBySchema.get(schema);
  if (marked === undefined) {
    const parts = [schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})];
    marked = schema.support !== undefined || parts.some((part) => part && holdsMarks(part));
    markedBySchema.set(schema, marked);
  }
  return marked;
}

/** The fields of `value` that ask for something which the schema marks as ignored or refused. */
export function findUnsupported(schema: Schema, value: unknown, path: FieldPath = []): Finding[] {
  if (!holdsMarks(schema)) return [];
  const { support } = schema;
  if (!support) return findInParts(schema, value, path);
  if (isAsIfAbsent(schema, value) || support.except?.some((allowed) => sameJson(allowed, value))) return [];
  // One finding covers the whole field, but an ignored field must not hide a refused part.
  const refusedParts =
    support.level === 'ignored'
      ? findInParts(schema, value, path).filter(({ severity }) => severity === 'refused')
      : [];
  return [{ severity: support.level, path, message: support.note }, ...refusedParts];
}

function findInParts(schema: Schema, value: unknown, path: FieldPath): Finding[] {
  if (Array.isArray(value)) {
    const { items } = schema;
    return items ? value.flatMap((item, index) => findUnsupported(items, item, [...path, index])) : [];
  }
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    const field = memberSchema(schema, key);
    return field ? findUnsupported(field, member, [...path, key]) : [];
  });
}
