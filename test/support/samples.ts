import fc from 'fast-check';

/** The same values in every run, for an oracle that is too slow to ask one at a time. */
export const samples = <T>(values: fc.Arbitrary<T>, numRuns: number): T[] => [
  ...new Set(fc.sample(values, { seed: 1, numRuns })),
];

/** Texts that are made of these pieces. */
export const textsOf = (pieces: string[], maxLength = 10) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));
