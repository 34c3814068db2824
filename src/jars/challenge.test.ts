import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseChallenges } from './challenge.ts';

test('gives back the schemes and parameters that a header was made of', () => {
  const word = fc.stringMatching(/^[a-z][a-z-]{0,6}$/);
  const challenges = fc.dictionary(word, fc.dictionary(word, fc.string()), { minKeys: 1 });
  const property = fc.property(challenges, fc.constantFrom(',', ', '), (written, comma) => {
    const header = Object.entries(written).map(([scheme, parameters]) => {
      const pairs = Object.entries(parameters).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
      return `${scheme.toUpperCase()} ${pairs.join(comma)}`;
    });
    const read = [...parseChallenges(header.join(comma))].map(([scheme, pairs]) => [
      scheme,
      Object.fromEntries(pairs),
    ]);
    expect(Object.fromEntries(read)).toEqual(written);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
