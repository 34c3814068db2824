import fc from 'fast-check';
import { expect, it } from 'vitest';
import { satisfies } from './drift.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

it.each<[string, unknown, unknown]>([
  ['a default that the server added', { ports: [{ port: 80, protocol: 'TCP' }] }, { ports: [{ port: 80 }] }],
  ['zero values that it left out', {}, { a: 0, b: '', c: false, d: [], e: { f: {} } }],
  ['a field that we leave open', { a: 1, b: 2 }, { a: undefined, b: null }],
  ['respelt memory', { limits: { memory: '1Gi' } }, { limits: { memory: '1024Mi' } }],
  ['respelt CPU', [{ requests: { cpu: '500m' } }], [{ requests: { cpu: 0.5 } }]],
  ['an equal integer above 2^53', { n: 2n ** 53n + 1n }, { n: 2n ** 53n + 1n }],
])('allows for %s', (_, live, wanted) => {
  expect(satisfies(live, wanted)).toBe(true);
});

it.each<[string, unknown, unknown]>([
  ['a missing field', {}, { a: { b: 1 } }],
  ['a value where we want zero', { replicas: 3 }, { replicas: 0 }],
  ['an added item', ['a', 'b'], ['a']],
  ['items in another order', ['b', 'a'], ['a', 'b']],
  ['another type', { a: 'text' }, { a: { b: 1 } }],
  ['another quantity', { limits: { memory: '1G' } }, { limits: { memory: '1Gi' } }],
  ['different text where a quantity belongs', { target: { type: 'Value' } }, { target: { type: 'Other' } }],
  ['text that only looks like a quantity', { value: '1Gi' }, { value: '1024Mi' }],
  ['the next integer above 2^53', { n: 2n ** 53n }, { n: 2n ** 53n + 1n }],
])('notices %s', (_, live, wanted) => {
  expect(satisfies(live, wanted)).toBe(false);
});

it('is satisfied by a copy, with or without more fields', () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.jsonValue(), (wanted, extra) =>
    satisfies({ added: extra, ...structuredClone(wanted) }, wanted),
  );
  fc.assert(property);
});

it('notices a change of one value at any depth', () => {
  const path = fc.array(fc.oneof(fc.constant(0), fc.string()));
  const values = fc.uniqueArray(fc.oneof(fc.integer(), fc.boolean()), { minLength: 2, maxLength: 2 });
  const bury = (steps: (string | number)[], value: unknown) =>
    steps.reduce((inner, step) => (step === 0 ? [inner] : { [step]: inner }), value);
  fc.assert(fc.property(path, values, (steps, [a, b]) => !satisfies(bury(steps, a), bury(steps, b))));
});
