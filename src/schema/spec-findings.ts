// Shorthands for findings whose path starts inside the spec.
import type { FieldPath, Finding } from './finding.ts';

const inSpec =
  (severity: Finding['severity']) =>
  (path: FieldPath, message: string): Finding => ({ severity, path: ['spec', ...path], message });

export const invalid = inSpec('invalid');
export const refusal = inSpec('refused');
export const unused = inSpec('ignored');
export const warning = inSpec('warning');

/** The entries whose key an earlier entry has too. */
export function repeated<T>(entries: T[], keyOf: (entry: T) => string | number | undefined): T[] {
  const seen = new Set<string | number>();
  return entries.filter((entry) => {
    const key = keyOf(entry);
    return key !== undefined && seen.size === seen.add(key).size;
  });
}
