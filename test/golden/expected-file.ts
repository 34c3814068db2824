// Compares a result with its file in expected/. Vitest's own snapshots are not used, as `-u` would rewrite them.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Document, isCollection, Scalar, visit } from 'yaml';

/** A value that repeats is written once, with a YAML anchor, if its JSON is longer than this. */
const SHARED_LENGTH = 160;
const INLINE_LENGTH = 130;

/** Plain JSON with sorted keys, since Kubernetes gives the order of keys no meaning. */
export function canonical(value: any): any {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(canonical);
  const sorted: any = {};
  for (const key of Object.keys(value).sort())
    if (value[key] !== undefined) sorted[key] = canonical(value[key]);
  return sorted;
}

/** With `GOLDEN_OBJECTS=FOLDER`, what was hashed is kept there as `<hash>.json`, to compare two commits by. */
export function hash(value: unknown): string {
  const plain = canonical(value);
  const digest = createHash('sha256').update(JSON.stringify(plain)).digest('hex').slice(0, 12);
  const folder = process.env.GOLDEN_OBJECTS;
  if (folder) writeFileSync(`${folder}/${digest}.json`, JSON.stringify(plain, null, 1));
  return digest;
}

/** YAML in which short collections take one line, and long values that repeat are aliases. */
export function compactYaml(value: unknown): string {
  const seen = new Map<string, unknown>();
  const share = (each: any): unknown => {
    const json = JSON.stringify(each);
    if (seen.has(json)) return seen.get(json);
    let copy = each;
    if (Array.isArray(each)) copy = each.map(share);
    else if (typeof each === 'object' && each !== null)
      copy = Object.fromEntries(Object.entries(each).map(([key, member]) => [key, share(member)]));
    // The library makes aliases only of objects.
    else if (typeof each === 'string' && json.length > SHARED_LENGTH) copy = new String(each);
    if (json.length > SHARED_LENGTH) seen.set(json, copy);
    return copy;
  };
  const document = new Document(share(value));
  visit(document, (_, node) => {
    if (!isCollection(node)) return undefined;
    let length = 0;
    visit(node, (__, inner) => {
      if (inner instanceof Scalar)
        length += String(inner.value).includes('\n') ? Infinity : String(inner.value).length + 3;
      return length > INLINE_LENGTH ? visit.BREAK : undefined;
    });
    node.flow = length <= INLINE_LENGTH;
    return node.flow ? visit.SKIP : undefined;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** With `GOLDEN_ADD=1`, a file that does not exist yet is written. An existing file is never overwritten. */
export function expectFile(name: string, actual: string) {
  const file = new URL(`expected/${name}`, import.meta.url);
  if (process.env.GOLDEN_ADD && !existsSync(file)) writeFileSync(file, actual);
  const expected = readFileSync(file, 'utf8');
  if (actual === expected) return;
  // Vitest's diff of two whole files takes long, and buries the first difference.
  const [got, wanted] = [actual.split('\n'), expected.split('\n')];
  const line = [...got, undefined].findIndex((text, index) => text !== wanted[index]);
  const near = (lines: string[]) => lines.slice(Math.max(0, line - 8), line + 25).join('\n');
  const copy = `${process.env.TMPDIR ?? '/tmp'}/golden-${process.pid}-${name}`;
  writeFileSync(copy, actual);
  expect(near(got), `from line ${line + 1}; see all with: diff ${file.pathname} ${copy}`).toBe(near(wanted));
  expect.unreachable(`${name} differs; see: diff ${file.pathname} ${copy}`);
}
