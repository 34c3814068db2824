import fc from 'fast-check';
import { expect, it } from 'vitest';
import { digest, parseJson, sameJson, toJson } from './json.ts';

fc.configureGlobal({ seed: 1, numRuns: 500 });

const BIG = 2n ** 53n + 1n;
const unsafeInteger = fc.oneof(
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 64n }),
  fc.bigInt({ min: -(2n ** 63n), max: -(2n ** 53n) }),
);

/** Values of the given leaves, as `parseJson` returns them. */
function valuesOf(leaf: fc.Arbitrary<unknown>, key: fc.Arbitrary<string>) {
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
}

const AWKWARD_KEYS = ['__proto__', 'constructor', 'toJSON', 'isLosslessNumber'];
const anyValue = valuesOf(
  fc.oneof(
    unsafeInteger,
    fc.maxSafeInteger(),
    fc.string({ unit: 'binary' }),
    fc.constantFrom(null, true, 0.25),
  ),
  fc.oneof(fc.string(), fc.constantFrom(...AWKWARD_KEYS)),
);

it('round-trips any value, indented or not', () => {
  const property = fc.property(anyValue, fc.constantFrom(undefined, 2), (value, indent) => {
    expect(parseJson(toJson([value], indent))).toEqual([value]);
  });
  fc.assert(property);
});

it('makes a bigint only of an integer that a number cannot hold', () => {
  const text = '[9007199254740991, 9007199254740992, -9007199254740993, 1234567890123456.5, 1e21]';
  expect(parseJson(text)).toEqual([2 ** 53 - 1, 2n ** 53n, -BIG, 1234567890123456.5, 1e21]);
  expect(parseJson(`{"id":"at:${BIG}","quoted":"\\":${BIG},"}`)).toEqual({
    id: `at:${BIG}`,
    quoted: `":${BIG},`,
  });
});

it.each(AWKWARD_KEYS)('keeps a key called %s beside a large integer', (key) => {
  const text = `{"map":{"${key}":"x"},"n":${BIG}}`;
  expect(toJson(parseJson(text))).toBe(text);
});

it.each([`[${BIG}`, `{"a":0${BIG}}`, `{${BIG}:1}`, `[1,{"a":1,${BIG}:1}]`])('refuses %s', (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

it('treats undefined as JSON.stringify does', () => {
  expect(toJson({ a: undefined, b: [undefined], n: BIG })).toBe(`{"b":[null],"n":${BIG}}`);
});

it('ignores key order and undefined members, and nothing else', () => {
  const value = { a: 1, b: [BIG, { c: null }] };
  const same = { b: [BIG, { c: null, d: undefined }], a: 1 };
  expect([sameJson(value, same), sameJson(same, value)]).toEqual([true, true]);
  expect(digest(same, 16)).toBe(digest(value, 16));
  for (const other of [
    { ...value, a: '1' },
    { a: 1, b: [BIG, {}] },
    { a: 1, b: [BIG + 1n, { c: null }] },
    [],
  ]) {
    expect([sameJson(value, other), sameJson(other, value)]).toEqual([false, false]);
    expect(digest(other, 16)).not.toBe(digest(value, 16));
  }
});

it('gives equal digests exactly to the values that it calls the same', () => {
  // So few values that equal pairs are common.
  const small = valuesOf(fc.constantFrom(0, '0', null), fc.constantFrom('a', '__proto__'));
  const property = fc.property(small, small, (a, b) => sameJson(a, b) === (digest(a, 32) === digest(b, 32)));
  fc.assert(property, { numRuns: 20_000 });
});

// Digests are stored in clusters, so a new way of computing them would rewrite every child.
it('keeps its digests from one release to the next', () => {
  expect(digest({ b: [1, 'x'], a: BIG }, 16)).toBe('70bcadb2f11f99eb');
});

it('reads a list though one of its items is nested too deep for the exact parser', () => {
  const items = parseJson(`[${BIG},${'['.repeat(9000)}${']'.repeat(9000)},"last"]`) as unknown[];
  expect(items[2]).toBe('last');
});
