import { isRecord } from '../src/schema/object.ts';

/** Applies a JSON merge patch to a copy of `base`. */
export function merged<T>(base: T, patch: unknown): T {
  if (!isRecord(base) || !isRecord(patch)) return patch as T;
  const entries = Object.keys({ ...base, ...patch }).map((key) => [
    key,
    key in patch ? merged(base[key], patch[key]) : base[key],
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== null)) as T;
}
