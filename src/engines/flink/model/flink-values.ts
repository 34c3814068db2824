// Flink's notations for a property that is a list, a map, or a list of maps. Each parser returns undefined for a
// value that Flink would reject.
import { parse } from 'yaml';
import { isRecord } from '../../../schema/object.ts';

type FlinkMap = Record<string, string>;

/** An item may be in single or double quotes, in which that quote is doubled. */
function split(text: string, separator: ';' | ',' | ':'): string[] | undefined {
  const item = new RegExp(
    `\\s*(?:'((?:[^']|'')*)'\\s*|"((?:[^"]|"")*)"\\s*|([^\\s'"${separator}][^${separator}]*)|)(?:${separator}|$)`,
    'y',
  );
  const items: string[] = [];
  for (const trimmed = text.trim(); item.lastIndex < trimmed.length;) {
    const match = item.exec(trimmed);
    if (!match) return undefined;
    const [, single, double, bare = ''] = match;
    items.push(single?.replaceAll("''", "'") ?? double?.replaceAll('""', '"') ?? bare.trim());
  }
  return items;
}

/** From 1.19 Flink also reads YAML's own `[a, b]` and `{a: b}`. */
function parseYaml(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parse(text, { schema: 'failsafe', logLevel: 'error' }) : undefined;
  } catch {
    return undefined;
  }
}

function toMap(value: unknown): FlinkMap | undefined {
  return isRecord(value) && Object.values(value).every((each) => typeof each === 'string')
    ? (value as FlinkMap)
    : undefined;
}

const ifAll = <T>(items: (T | undefined)[] | undefined): T[] | undefined =>
  items?.every((item) => item !== undefined) ? items : undefined;

/** `a;b` */
export function parseFlinkList(text = ''): string[] | undefined {
  const yaml = parseYaml(text);
  return Array.isArray(yaml) ? yaml.map(String) : split(text, ';');
}

/** `a:1,b:2` */
export function parseFlinkMap(text = ''): FlinkMap | undefined {
  const pairs = split(text, ',')?.map((entry) => split(entry, ':'));
  const isValid = pairs?.every((pair) => pair?.length === 2);
  return toMap(parseYaml(text)) ?? (isValid ? Object.fromEntries(pairs as string[][]) : undefined);
}

/** `a:1,b:2;a:3,b:4` */
export function parseFlinkMaps(text = ''): FlinkMap[] | undefined {
  const yaml = parseYaml(text);
  return ifAll(Array.isArray(yaml) ? yaml.map(toMap) : split(text, ';')?.map((each) => parseFlinkMap(each)));
}

/** The properties whose keys start with the prefix, less that prefix. */
export function entriesUnder(properties: FlinkMap, prefix: string): [string, string][] {
  return Object.entries(properties).flatMap(([key, value]) =>
    key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
  );
}

/** Flink reads a map from its own key, or else from a key for each entry. Undefined if there is neither. */
export function readFlinkMap(properties: FlinkMap, key: string): FlinkMap | undefined {
  if (properties[key]) return parseFlinkMap(properties[key]);
  const entries = entriesUnder(properties, `${key}.`);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
