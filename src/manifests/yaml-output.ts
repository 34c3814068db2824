// YAML that every reader takes the same way, kubectl included: no anchors, no tags, no folded lines, and
// quotes around any string that some dialect could read as something else.
import { isRecord } from '../schema/object.ts';
import { readPlainScalar } from './scalars.ts';

/** Starts with a letter, a slash or a flag's dashes, so no dialect sees a number, a date or an indicator. */
const PLAIN = /^(--?)?(?![eE][-+]?\d+$)[A-Za-z/][ -~]*$/;
const ENDS_PLAIN = /: | #|[: ]$/;
/** Characters that YAML forbids or takes for line breaks, and that JSON leaves unescaped. */
const SPECIAL = /[\x7f-\x9f\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;
/** Readers look no further than 1024 characters for a key's colon. */
const MAX_INLINE_KEY = 1000;

function quote(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // Going through UTF-8 replaces half a surrogate pair, whose escape kubectl refuses.
  return JSON.stringify(Buffer.from(text).toString()).replace(SPECIAL, escape);
}

function inline(text: string): string {
  return PLAIN.test(text) && !ENDS_PLAIN.test(text) && readPlainScalar(text) === text ? text : quote(text);
}

/** Config files and scripts are printed as they are, unless they start or end with blank space. */
function fitsBlock(text: string): boolean {
  return text.includes('\n') && !/^\s|[^\n -~]/.test(text) && /\S\n?$/.test(text.slice(-2));
}

function scalar(value: unknown, indent: string): string {
  if (typeof value === 'bigint') return String(value);
  // YAML 1.1 takes 1e-7 for text unless it has a point.
  if (typeof value === 'number') return JSON.stringify(value).replace(/^(-?\d+)e/, '$1.0e');
  if (typeof value !== 'string') return JSON.stringify(value ?? null);
  if (!fitsBlock(value)) return inline(value);
  const lines = value.replace(/\n$/, '').split('\n');
  return [value.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && indent + line)].join('\n');
}

function membersOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value).filter(([, member]) => member !== undefined) : [];
}

/** The first line is not indented, since it may follow a dash. */
function node(value: unknown, indent: string): string {
  const deeper = `${indent}  `;
  if (Array.isArray(value) && value.length > 0) {
    return value.map((item) => `- ${node(item, deeper)}`).join(`\n${indent}`);
  }
  const lines = membersOf(value).map(([name, member]) => {
    const key = inline(name);
    const isNested = Array.isArray(member) ? member.length > 0 : membersOf(member).length > 0;
    const head = key.length > MAX_INLINE_KEY ? `? ${key}\n${indent}` : key;
    return `${head}:${isNested ? `\n${deeper}` : ' '}${node(member, deeper)}`;
  });
  return lines.length > 0 ? lines.join(`\n${indent}`) : scalar(value, indent);
}

export function toYaml(objects: readonly object[]): string {
  return objects.map((object) => `${node(object, '')}\n`).join('---\n');
}
