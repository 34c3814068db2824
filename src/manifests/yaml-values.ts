// A syntax tree to the JSON value that kubectl would send, remembering where each member was written.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { FieldPath } from '../api/finding.ts';
import { isRecord } from '../api/object.ts';
import { UnreadableInput } from './diagnostic.ts';
import { MAX_ALIAS_BYTES, MAX_DEPTH, MIB } from './limits.ts';
import { readPlainScalar } from './scalars.ts';
import { TOO_DEEP } from './yaml-syntax.ts';

export interface DocumentValue {
  /** Aliases share their anchor's value, so this is read-only. */
  value: unknown;
  /** Where a field was written; for a missing one, the nearest field around it. */
  offsetOf(path: FieldPath): number;
}

type Warn = (offset: number, message: string) => void;

/** A value with the measures that it would have if its aliases were written out. */
interface Measured {
  value: unknown;
  bytes: number;
  depth: number;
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

class Reader {
  readonly offsets = new WeakMap<object, Map<string | number, number>>();
  /** An anchor is undefined while its own value is being read. */
  readonly #anchors = new Map<string, Measured | undefined>();
  readonly #warn: Warn;
  #aliasBytes = 0;

  constructor(warn: Warn) {
    this.#warn = warn;
  }

  read(node: ParsedNode | null): Measured {
    if (node === null) return { value: null, bytes: BYTES_PER_VALUE, depth: 0 };
    if (isAlias(node)) return this.#readAlias(node);
    const { anchor } = node;
    if (anchor && !/^[\w-]+$/.test(anchor)) {
      throw new UnreadableInput("an anchor's name may hold only letters, digits, - and _", node.range[0]);
    }
    if (anchor) this.#anchors.set(anchor, undefined);

    let measured: Measured;
    if (isScalar(node)) {
      measured = { value: readScalar(node), bytes: BYTES_PER_VALUE + node.source.length, depth: 0 };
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
    return around(value, items);
  }

  #readMap(node: YAMLMap.Parsed): Measured {
    const members = new Map<string, unknown>();
    const offsets = new Map<string | number, number>();
    const written = new Set<string>();
    const parts: Measured[] = [];
    for (const pair of node.items) {
      const offset = pair.key.range[0];
      const [key, member] = [this.read(pair.key), this.read(pair.value)];
      parts.push(key, member);
      if (key.value === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const [name, value, source] of this.#mergedMembers(member.value, offset)) {
          // YAML says that the written key wins, but kubectl takes whichever comes last.
          if (written.delete(name)) {
            this.#warn(offset, `kubectl lets << replace ${JSON.stringify(name)} above it; put << first`);
          }
          members.set(name, value);
          offsets.set(name, source);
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
    }
    const value = Object.fromEntries(members);
    this.offsets.set(value, offsets);
    return around(value, parts);
  }

  /** In the order to set them: of several maps, the first wins. */
  *#mergedMembers(merged: unknown, offset: number): Generator<[string, unknown, number]> {
    for (const map of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isRecord(map)) throw new UnreadableInput('<< needs a map, or a list of maps', offset);
      const offsets = this.offsets.get(map);
      for (const [name, value] of Object.entries(map)) yield [name, value, offsets?.get(name) ?? offset];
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
    const name = String(key as number | bigint | boolean);
    if (isScalar(node) && node.source !== name) {
      this.#warn(offset, `kubectl reads the key ${node.source} as ${name}; put it in quotes`);
    }
    return name;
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
  const { offsets } = reader;
  const start = root?.range[0] ?? 0;
  return {
    value,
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
