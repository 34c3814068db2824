// A syntax tree to the JSON value that kubectl would send, remembering where each member was written.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { FieldPath } from '../schema/finding.ts';
import { isRecord } from '../schema/object.ts';
import { UnreadableInput } from './diagnostic.ts';
import { MAX_ALIAS_BYTES, MAX_DEPTH, MIB } from './limits.ts';
import { readPlainScalar } from './scalars.ts';
import { TOO_DEEP } from './yaml-syntax.ts';

export interface DocumentValue {
  /** Aliases share their anchor's value, so this is read-only. */
  value: unknown;
  /** Where a field was written; for a missing one, the nearest field around it. */
  offsetOf(path: FieldPath): number;
  /** How the members of a map or list in `value` were typed, for those that kubectl sends otherwise. */
  typedIn: (parent: object) => ReadonlyMap<string | number, Typed> | undefined;
}

/** The text of a member's key and of its value. Each is set only if kubectl sends something else. */
export interface Typed {
  key?: string;
  value?: string;
}

type Warn = (offset: number, message: string) => void;

/** A value with the measures that it would have if its aliases were written out. */
interface Measured {
  value: unknown;
  bytes: number;
  depth: number;
  /** A scalar's text, if its value reads otherwise. */
  typed?: string;
}

const BYTES_PER_VALUE = 8;
const STANDARD_TAG = 'tag:yaml.org,2002:';
const TYPES_OF_TAG = new Map([
  ['int', ['number', 'bigint']],
  ['float', ['number', 'bigint']],
  ['bool', ['boolean']],
  ['null', ['object']],
]);

function readScalar(node: Scalar.Parsed): unknown {
  const text = node.source;
  const tag = node.tag?.replace(STANDARD_TAG, '');
  if (tag === 'binary') return Buffer.from(text, 'base64').toString();
  const types = TYPES_OF_TAG.get(tag ?? '');
  if (!types && (tag !== undefined || node.type !== 'PLAIN')) return text;

  const value = readPlainScalar(text);
  const isFraction = typeof value === 'number' && !Number.isInteger(value);
  if (types && (!types.includes(typeof value) || (tag === 'int' && isFraction))) {
    throw new UnreadableInput(`the value is no !!${tag}; remove the tag`, node.range[0]);
  }
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new UnreadableInput('JSON has no infinity and no NaN; put the value in quotes', node.range[0]);
  }
  return value;
}

function typedTextOf(node: Scalar.Parsed, value: unknown): string | undefined {
  // A value that starts with ! loses its first word, which YAML takes for a tag.
  if (node.tag?.startsWith('!')) return `${node.tag} ${node.source}`;
  return typeof value === 'string' || String(value) === node.source ? undefined : node.source;
}

/** kubectl writes a key that is a fraction with 32 bits, which hold six digits for certain. */
function typedKeyOf({ value, typed }: Measured): string | undefined {
  const isRounded =
    typeof value === 'number' &&
    !Number.isSafeInteger(value) &&
    !/^-?(?!0\.0000)[\d.]{1,7}$/.test(String(value));
  return typed ?? (isRounded ? String(value) : undefined);
}

class Reader {
  readonly typed = new WeakMap<object, Map<string | number, Typed>>();
  readonly offsets = new WeakMap<object, Map<string | number, number>>();
  /** An anchor is undefined while its own value is being read. */
  readonly #anchors = new Map<string, Measured | undefined>();
  readonly #warn: Warn;
  #aliasBytes = 0;

  constructor(warn: Warn) {
    this.#warn = warn;
  }

  read(node: ParsedNode | null): Measured {
    if (node === null) return { value: null, bytes: BYTES_PER_VALUE, depth: 0, typed: '' };
    if (isAlias(node)) return this.#readAlias(node);
    const { anchor } = node;
    if (anchor) this.#anchors.set(anchor, undefined);

    let measured: Measured;
    if (isScalar(node)) {
      const value = readScalar(node);
      measured = {
        value,
        bytes: BYTES_PER_VALUE + node.source.length,
        depth: 0,
        typed: typedTextOf(node, value),
      };
    } else {
      measured = isMap(node) ? this.#readMap(node) : this.#readList(node.items);
    }
    if (measured.depth > MAX_DEPTH) throw new UnreadableInput(TOO_DEEP, node.range[0]);
    if (anchor) this.#anchors.set(anchor, measured);
    return measured;
  }

  #readAlias({ source, range: [offset] }: Alias.Parsed): Measured {
    const measured = this.#anchors.get(source);
    if (!measured) {
      const message = this.#anchors.has(source)
        ? 'this alias is inside its own anchor; move it out'
        : 'this alias has no anchor earlier in the same document; add one, or put the value in quotes';
      throw new UnreadableInput(message, offset);
    }
    this.#aliasBytes += measured.bytes;
    if (this.#aliasBytes > MAX_ALIAS_BYTES) {
      throw new UnreadableInput(`aliases expand to over ${MAX_ALIAS_BYTES / MIB} MiB; use fewer`, offset);
    }
    return measured;
  }

  #readList(nodes: ParsedNode[]): Measured {
    const items = nodes.map((node) => this.read(node));
    const value = items.map((item) => item.value);
    this.offsets.set(value, new Map(nodes.map((node, index) => [index, node.range[0]])));
    const typed = new Map<number, Typed>();
    for (const [index, item] of items.entries())
      if (item.typed !== undefined) typed.set(index, { value: item.typed });
    if (typed.size > 0) this.typed.set(value, typed);
    return around(value, items);
  }

  #readMap(node: YAMLMap.Parsed): Measured {
    const members = new Map<string, unknown>();
    const offsets = new Map<string | number, number>();
    const typed = new Map<string, Typed>();
    const record = (name: string, how: Typed = {}): unknown =>
      (how.key ?? how.value) === undefined ? typed.delete(name) : typed.set(name, how);
    const written = new Set<string>();
    const parts: Measured[] = [];
    for (const pair of node.items) {
      const offset = pair.key.range[0];
      const [key, member] = [this.read(pair.key), this.read(pair.value)];
      parts.push(key, member);
      if (key.value === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const [name, value, source, how] of this.#mergedMembers(member.value, offset)) {
          // YAML says that the written key wins, but kubectl takes whichever comes last.
          if (written.delete(name)) {
            this.#warn(offset, `kubectl lets << replace ${JSON.stringify(name)} above it; put << first`);
          }
          members.set(name, value);
          offsets.set(name, source);
          record(name, how);
        }
        continue;
      }
      const name = this.#nameOf(key.value, pair.key);
      if (written.has(name)) {
        this.#warn(offset, `duplicate key ${JSON.stringify(name)}: only this last one counts; remove one`);
      }
      written.add(name);
      members.set(name, member.value);
      offsets.set(name, offset);
      record(name, { key: typedKeyOf(key), value: member.typed });
    }
    const value = Object.fromEntries(members);
    this.offsets.set(value, offsets);
    if (typed.size > 0) this.typed.set(value, typed);
    return around(value, parts);
  }

  /** In the order to set them: of several maps, the first wins. */
  *#mergedMembers(merged: unknown, offset: number): Generator<[string, unknown, number, Typed | undefined]> {
    for (const map of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isRecord(map)) throw new UnreadableInput('<< needs a map, or a list of maps', offset);
      const offsets = this.offsets.get(map);
      for (const [name, value] of Object.entries(map))
        yield [name, value, offsets?.get(name) ?? offset, this.typed.get(map)?.get(name)];
    }
  }

  #nameOf(key: unknown, node: ParsedNode): string {
    const [offset] = node.range;
    if (typeof key === 'string') return key;
    if (key === null) throw new UnreadableInput('a key is empty or null; put it in quotes', offset);
    if (typeof key === 'object') {
      const message = 'a key must be text; if this is a {{ template }}, render it first or put it in quotes';
      throw new UnreadableInput(message, offset);
    }
    return String(key as number | bigint | boolean);
  }
}

function around(value: unknown, parts: Measured[]): Measured {
  return {
    value,
    bytes: parts.reduce((sum, part) => sum + part.bytes, BYTES_PER_VALUE),
    depth: parts.reduce((deepest, part) => Math.max(deepest, part.depth), 0) + 1,
  };
}

export function readValue(root: ParsedNode | null, warn: Warn): DocumentValue {
  const reader = new Reader(warn);
  const { value } = reader.read(root);
  const { offsets, typed } = reader;
  const start = root?.range[0] ?? 0;
  return {
    value,
    typedIn: (parent) => typed.get(parent),
    offsetOf(path) {
      let [offset, current] = [start, value];
      for (const step of path) {
        const found = offsets.get(current as object)?.get(step);
        if (found === undefined) break;
        [offset, current] = [found, (current as Record<string | number, unknown>)[step]];
      }
      return offset;
    },
  };
}
