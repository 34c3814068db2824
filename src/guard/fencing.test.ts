import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bundleGuard, firstFailure, GUARD_DIRECTORY, MUTANTS } from '../../test/support/guard-mutants.ts';

test(
  'through delays, crashes, partitions and clock drift, no run commits after a later one has chosen its restore point',
  { timeout: 600_000 },
  async () => {
    expect(await firstFailure(await bundleGuard())).toBeUndefined();
  },
);

// test/e2e/guard-mutants.test.ts runs the mutants, which is slow. This only tells an editor that one has gone stale.
test.for(MUTANTS)('the source still has the text of the rule that %s', ([, , file, text]) => {
  expect(readFileSync(`${GUARD_DIRECTORY}/${file}`, 'utf8')).toMatch(text);
});
