import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseProperties } from './properties.ts';

fc.configureGlobal({ seed: 1, numRuns: 500 });

const read = (text: string) => parseProperties(text, 'f').map(({ key, value }) => [key, value]);

it.each([
  ['a=b', 'a', 'b'],
  ['  a : b ', 'a', 'b '],
  ['a b', 'a', 'b'],
  ['a = = b', 'a', '= b'],
  ['a', 'a', ''],
  ['=b', '', 'b'],
  ['a="b" # c', 'a', '"b" # c'],
  ['a\\ b\\=c=d', 'a b=c', 'd'],
  ['a=\\t\\u00e9\\q\\\\u', 'a', '\téq\\u'],
  ['a=b,\\\r\n   #c', 'a', 'b,#c'],
  ['a=b\\\\\n', 'a', 'b\\'],
  ['a=b\\', 'a', 'b'],
  ['a=\\u00\\\n  41', 'a', 'A'],
  ['# \\u, and no continuation \\\na=b', 'a', 'b'],
  ['a=1\r! note\ra=2', 'a', '2'],
])('reads %j', (text, key, value) => expect(read(text)).toEqual([[key, value]]));

it.each(['\\u', '\\u12', '\\u12g4', 'C:\\users'])('refuses %j, and names its line', (value) => {
  expect(() => read(`# note\r\n\r\na=b\r\nc=\\\r\n${value}`)).toThrow(
    'f:4: \\u needs four hexadecimal digits',
  );
});

const awkward = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...' \t\f\r\n\\=:#!u0'.split('')),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
});
const blank = fc.constantFrom('', ' ', '\t\f ');
const newline = fc.constantFrom('\n', '\r', '\r\n');

/** One of the many ways to write this text: escaped or not, and folded anywhere but at its start. */
function written(text: string) {
  const units = text.split('').map((unit, index) => {
    const hex = `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const named = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\f': '\\f' }[unit];
    const plain = named ?? (' \\=:#!'.includes(unit) ? `\\${unit}` : unit);
    const fold = fc.tuple(newline, blank).map(([end, indent]) => (index > 0 ? `\\${end}${indent}` : ''));
    return fc.tuple(fc.oneof(fc.constant(''), fold), fc.constantFrom(plain, hex));
  });
  return fc.tuple(...units).map((parts) => parts.flat().join(''));
}

it('reads back any entries, however they are spaced, escaped, folded and commented', () => {
  const entries = fc.uniqueArray(fc.tuple(awkward.filter(Boolean), awkward), { selector: ([key]) => key });
  const line = ([key, value]: [string, string]) =>
    fc.tuple(
      fc.constantFrom('', '# a=b\\\n', ' ! \\u\r\n', ' \n'),
      blank,
      written(key),
      fc.constantFrom('=', ':', ' ', ' = ', '\t:\t'),
      written(value),
      newline,
    );
  const files = entries.chain((pairs) => fc.tuple(fc.constant(pairs), fc.tuple(...pairs.map(line))));
  fc.assert(
    fc.property(files, ([pairs, lines]) => {
      expect(read(lines.flat().join(''))).toEqual(pairs);
    }),
  );
});

it('reads any text alike with each kind of line end, or refuses it for a \\u', () => {
  const result = (text: string) => {
    try {
      return parseProperties(text, 'f');
    } catch (error) {
      expect(text).toContain('u');
      expect(String(error)).toMatch(/f:\d+: \\u needs/);
      return String(error);
    }
  };
  const property = fc.property(fc.array(awkward), newline, (parts, end) => {
    const lines = parts.map((part) => part.replace(/[\r\n]/g, ''));
    expect(result(lines.join(end))).toEqual(result(lines.join('\n')));
  });
  fc.assert(property);
});
