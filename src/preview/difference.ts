// Diffs two specs. Real values are compared and masked ones shown, so a changed secret is listed but never seen.
import { formatPath, type FieldPath } from '../schema/finding.ts';
import { sameJson } from '../schema/json.ts';
import { isRecord } from '../schema/object.ts';

export interface Difference {
  path: string;
  /** Absent if the field is new. For a text of several lines, only the lines that go. */
  before?: unknown;
  /** Absent if it is removed. For a text of several lines, only the lines that come. */
  after?: unknown;
}

/** A value, and the same with its secrets hidden. */
interface Side {
  real: unknown;
  shown: unknown;
}

const NOTHING: Side = { real: undefined, shown: undefined };

function memberOf({ real, shown }: Side, key: string | number): Side {
  if (typeof real !== 'object' || real === null || !Object.hasOwn(real, key)) return NOTHING;
  const pick = (holder: unknown): unknown => (holder as Record<string | number, unknown>)[key];
  return { real: pick(real), shown: pick(shown) };
}

/** Keys for a list's items, so that one which is inserted in the middle does not seem to change all that follow. */
function labelsOf(items: unknown[]): string[] | undefined {
  const labels = items.map((item) => (isRecord(item) ? (item.name ?? item.id ?? item.mountPath) : undefined));
  const areKeys = labels.every((label) => typeof label === 'string' || typeof label === 'number');
  return areKeys && new Set(labels).size === labels.length ? labels.map(String) : undefined;
}

function betweenLists(before: Side, after: Side, path: FieldPath): Difference[] | undefined {
  const [was, is] = [before.real, after.real] as [unknown[], unknown[]];
  if (![...was, ...is].every(isRecord)) return undefined;
  const [old, next] = [labelsOf(was), labelsOf(is)];
  const pairs =
    old && next
      ? [...new Set([...next, ...old])].map((label) => [old.indexOf(label), next.indexOf(label)] as const)
      : (was.length > is.length ? was : is).map((_, index) => [index, index] as const);
  const found = pairs.flatMap(([from, to]) =>
    differences(memberOf(before, from), memberOf(after, to), [...path, to < 0 ? from : to]),
  );
  // If no item differs, only the order has changed, and the whole list is shown.
  return found.length > 0 ? found : undefined;
}

function linesOnlyIn(side: Side, other: Side): string | undefined {
  const [real = [], shown = [], others] = [side.real, side.shown, other.real].map((text) =>
    String(text).split('\n'),
  );
  const known = new Set(others);
  const lines = shown.filter((_, index) => real[index] && !known.has(real[index]));
  return lines.length > 0 ? `${lines.join('\n')}\n` : undefined;
}

export function differences(before: Side, after: Side, path: FieldPath = []): Difference[] {
  const [was, is] = [before.real, after.real];
  if (sameJson(was, is)) return [];
  if (isRecord(was) && isRecord(is))
    return [...new Set([...Object.keys(was), ...Object.keys(is)])]
      .sort()
      .flatMap((key) => differences(memberOf(before, key), memberOf(after, key), [...path, key]));
  const whole = { path: formatPath(path), before: before.shown, after: after.shown };
  if (Array.isArray(was) && Array.isArray(is)) return betweenLists(before, after, path) ?? [whole];
  if (typeof was !== 'string' || typeof is !== 'string' || !`${was}${is}`.includes('\n')) return [whole];
  const [gone, come] = [linesOnlyIn(before, after), linesOnlyIn(after, before)];
  return [gone || come ? { ...whole, before: gone, after: come } : whole];
}
