// Shows that the simulation in src/guard/fencing.test.ts can fail: it must catch the loss of each rule.
import { expect, test } from 'vitest';
import { bundleGuard, firstFailure, MUTANTS } from '../support/guard-mutants.ts';

test.for(MUTANTS)('fencing fails without the rule that %s', async ([, symptom, ...edit]) => {
  expect(await firstFailure(await bundleGuard(edit))).toMatch(symptom);
});
