// A slice of test/e2e/faults.test.ts, with a fixed seed.
import { faultSuite } from '../support/fault-suite.ts';

faultSuite({
  seed: '1',
  points: 1,
  repeats: 1,
  only: {
    engines: ['a crash after each write', 'a mixture of faults', 'edits'],
    hub: ['a crash after each write', 'a lost reply to each write'],
  },
});
