// Java's .properties syntax, as `Properties.load` reads it.

interface Property {
  key: string;
  value: string;
  /** The line on which the entry starts, from 1. */
  line: number;
  /** The entry has a malformed `\u`. Java would refuse the whole file, and this parser reads it as `u`. */
  hasBrokenEscape: boolean;
}

export const BROKEN_ESCAPE = String.raw`\u needs four hexadecimal digits after it; for a backslash, write \\`;
const CONTROLS: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' };

function continues(line: string): boolean {
  let backslashes = 0;
  while (line[line.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

function propertyIn(text: string, line: number): Property {
  let hasBrokenEscape = false;
  const unescape = (part: string): string =>
    part.replace(/\\(u[\da-fA-F]{4}|.)/gs, (_, escaped: string) => {
      hasBrokenEscape ||= escaped === 'u';
      if (escaped.length > 1) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
      return CONTROLS[escaped] ?? escaped;
    });
  let end = 0;
  while (end < text.length && !'=: \t\f'.includes(text.charAt(end))) end += text[end] === '\\' ? 2 : 1;
  const key = unescape(text.slice(0, end));
  const value = unescape(text.slice(end).replace(/^[ \t\f]*[=:]?[ \t\f]*/, ''));
  return { key, value, line, hasBrokenEscape };
}

/** Every entry in order, repeated keys included. */
export function scanProperties(text: string): Property[] {
  const properties: Property[] = [];
  let joined = '';
  let first = 0;
  // The extra line ends an entry that the last line continues.
  for (const [index, natural] of [...text.split(/\r\n|\r|\n/), ''].entries()) {
    const line = natural.replace(/^[ \t\f]+/, '');
    if (joined === '') {
      if (/^([#!]|$)/.test(line)) continue;
      first = index + 1;
    }
    if (continues(line)) joined += line.slice(0, -1);
    else {
      properties.push(propertyIn(joined + line, first));
      joined = '';
    }
  }
  return properties;
}

const escapeCode = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

function escape(text: string, special: RegExp): string {
  return text.replace(special, '\\$&').replace(/[^ -~]/g, escapeCode);
}

/** A Java `.properties` file, in key order. It is ASCII, so it reads the same in any encoding. */
export function formatProperties(properties: Record<string, string>): string {
  return Object.keys(properties)
    .sort()
    .map((key) => `${escape(key, /[\\=:#! ]/g)}=${escape(properties[key] ?? '', /\\|^ /g)}\n`)
    .join('');
}
