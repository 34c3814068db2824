import fc from 'fast-check';
import { expect, it } from 'vitest';
import { embedded } from './embedded.ts';
import { parseQuantity } from './quantity.ts';

fc.configureGlobal({ seed: 1, numRuns: 1000 });

it.each([
  ['2', 2],
  [0.5, 0.5],
  [3n, 3],
  ['100m', 0.1],
  ['5n', 5e-9],
  ['5u', 5e-6],
  ['.5k', 500],
  ['+1.M', 1e6],
  ['-1G', -1e9],
  ['1.5Gi', 1_610_612_736],
  ['1E', 1e18],
  ['1Ei', 2 ** 60],
  ['1E3', 1000],
  ['12e-1', 1.2],
])('reads %s', (value, amount) => {
  expect(parseQuantity(value)).toBe(amount);
});

it.each(['', '.', 'Gi', '1K', '1gi', '1GB', '1 Gi', ' 1', '1\n', '1e', '1e3Mi', '0x10', null, true, {}])(
  'refuses %j',
  (value) => {
    expect(parseQuantity(value)).toBeUndefined();
  },
);

it('gives the very same number for every spelling of an amount', () => {
  const property = fc.property(fc.nat(1_000_000), (n) => {
    expect(parseQuantity(`${n}m`)).toBe(parseQuantity(n / 1000));
    expect(parseQuantity(`${n * 1024}Mi`)).toBe(parseQuantity(`${n}Gi`));
    expect(parseQuantity(`${n}000k`)).toBe(parseQuantity(`${n}e6`));
  });
  fc.assert(property);
});

it('reads exactly the strings that the CRD admits', () => {
  const pattern = new RegExp(embedded('Quantity', '').pattern!);
  const nearMiss = fc.string({ unit: fc.constantFrom(...'019.+-eEikKmMG '.split('')), maxLength: 5 });
  const text = fc.oneof(fc.stringMatching(pattern), nearMiss);
  fc.assert(fc.property(text, (each) => pattern.test(each) === (parseQuantity(each) !== undefined)));
});
