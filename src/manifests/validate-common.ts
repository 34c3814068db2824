// What every spec goes through before its kind's own rules, offline and in the operator alike.
import { memberSchema } from '../schema/defaults.ts';
import { isQuantitySchema } from '../schema/embedded.ts';
import { invalidAt, type Finding } from '../schema/finding.ts';
import { isRecord } from '../schema/object.ts';
import { parseQuantity } from '../schema/quantity.ts';
import type { Schema } from '../schema/builders.ts';
import { checkFormat } from './string-formats.ts';
import * as limits from './limits.ts';
import { formatCount } from './limits.ts';

const UNTYPED: Schema = {};

const tooMany = (count: number, what: string, limit: number): string =>
  `has ${formatCount(count)} ${what}, and the limit is ${formatCount(limit)}; use fewer`;

function excessOfList({ limit, items }: Schema, { length }: unknown[]): string | undefined {
  const most = limit ?? (items?.type === 'object' ? limits.MAX_LIST_OF_MAPS : limits.MAX_LIST_OF_TEXTS);
  return length > most ? tooMany(length, 'items', most) : undefined;
}

function excessOfMap(keys: string[]): string | undefined {
  if (keys.length > limits.MAX_MAP_ENTRIES) return tooMany(keys.length, 'entries', limits.MAX_MAP_ENTRIES);
  return keys.some(({ length }) => length > limits.MAX_KEY_LENGTH)
    ? `has a key of more than ${formatCount(limits.MAX_KEY_LENGTH)} characters; shorten it`
    : undefined;
}

function excessOf(schema: Schema, value: unknown): string | undefined {
  if (Array.isArray(value)) return excessOfList(schema, value);
  if (isRecord(value)) return excessOfMap(Object.keys(value));
  if (isQuantitySchema(schema) && Math.abs(parseQuantity(value) ?? 0) > limits.MAX_QUANTITY)
    return 'is above 8Ei, the most that Kubernetes can count; lower it';
  const { limit } = schema;
  if (limit === undefined) return undefined;
  if (typeof value !== 'string')
    return Number(value) > limit ? `is above the limit of ${formatCount(limit)}; lower it` : undefined;
  const { length } = value.trim().split(/[\r\n]+/);
  return length > limit ? tooMany(length, 'lines', limit) : undefined;
}

/** One walk, which ends at the first limit that is passed. */
class SpecWalker {
  readonly malformed: Finding[] = [];
  readonly #path: (string | number)[] = ['spec'];
  #values = 0;

  /**
   * Only a field that is acted on has its format checked. A map's values are files or properties, which hold
   * anything.
   */
  visit(schema: Schema, value: unknown, hasForm: boolean): Finding | undefined {
    const path = this.#path;
    if (++this.#values > limits.MAX_SPEC_VALUES)
      return invalidAt(['spec'], `has more than ${formatCount(limits.MAX_SPEC_VALUES)} values; split it up`);
    if (path.length > limits.MAX_DEPTH)
      return invalidAt(path.slice(0, 8), `is nested more than ${limits.MAX_DEPTH} levels deep; flatten it`);
    const problem = excessOf(schema, value);
    if (problem) return invalidAt([...path], problem);

    const isRead = hasForm && !schema.support;
    if (isRead && value && (typeof value === 'string' ? schema !== UNTYPED : schema.additionalProperties))
      for (const finding of checkFormat(schema, value, path))
        this.malformed.push({ ...finding, path: [...finding.path] });
    if (typeof value !== 'object' || value === null) return undefined;

    const isList = Array.isArray(value);
    for (const [step, member] of isList ? value.entries() : Object.entries(value)) {
      const field = (isList ? schema.items : memberSchema(schema, step as string)) ?? UNTYPED;
      path.push(step);
      const found = this.visit(field, member, isRead && schema.additionalProperties?.type !== 'string');
      if (found) return found;
      path.pop();
    }
    return undefined;
  }
}

/** The first limit that a spec is beyond. */
export function findExceededLimit(schema: Schema, spec: unknown): Finding | undefined {
  return new SpecWalker().visit(schema, spec, false);
}

/** One mistake in what many nodes or containers share is found once for each of them. */
export function limitFindings(findings: Finding[]): Finding[] {
  if (findings.length <= limits.MAX_FINDINGS) return findings;
  return (['invalid', 'refused', 'ignored', 'warning'] as const).flatMap((severity) => {
    const alike = findings.filter((finding) => finding.severity === severity);
    const more = alike.length - limits.MAX_FINDINGS;
    const rest = { severity, path: ['spec'], message: `${formatCount(more)} more findings are not shown` };
    return more > 0 ? [...alike.slice(0, limits.MAX_FINDINGS), rest] : alike;
  });
}

/** The findings of the schema's limits and string formats, and of `rules`, which never see a spec beyond a limit. */
export function validateCommon(schema: Schema, spec: unknown, rules: () => Iterable<Finding>): Finding[] {
  const walker = new SpecWalker();
  const found = walker.visit(schema, spec, true);
  return found ? [found] : limitFindings([...walker.malformed, ...rules()]);
}
