// JSON that keeps 64-bit integers exact, with equality and digests that ignore key order.
import { hash } from 'node:crypto';
import { isInteger, parse, stringify } from 'lossless-json';
import { isRecord } from './object.ts';

const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/** Like `JSON.parse`, but an integer beyond 2^53 becomes a bigint. */
export function parseJson(text: string): unknown {
  // The exact parser is several times slower, so it runs only where it could matter.
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  try {
    return parse(text, null, (digits) =>
      isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits),
    );
  } catch (error) {
    // The exact parser recurses. One object that is nested thousands deep must not keep a whole list from being
    // read.
    if (error instanceof RangeError) return JSON.parse(text);
    throw error;
  }
}

/** Like `JSON.stringify`, but writes a bigint as a number. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    return stringify(value, null, indent) ?? 'null';
  }
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isRecord(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
  let text = '';
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) text += `${JSON.stringify(key)}:${canonical(value[key])},`;
  }
  return `{${text}}`;
}

/** Equality of JSON values: key order and undefined members make no difference. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!sameJson(a[key], Object.hasOwn(b, key) ? b[key] : undefined)) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** Hex digits that are equal for values that `sameJson` calls equal. */
export function digest(value: unknown, length: number): string {
  return hash('sha256', canonical(value)).slice(0, length);
}
