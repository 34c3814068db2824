import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkpointIn } from './checkpoint.ts';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const EVERY_10_S = { interval: 10_000, min_pause: 0 };
const completed = (secondsAgo: number, more = {}) => ({
  id: 7,
  trigger_timestamp: NOW - secondsAgo * 1000,
  ...more,
});

test.each([
  [
    'a recent one',
    { completed: completed(4) },
    EVERY_10_S,
    { state: 'Completed', id: 7, ageSeconds: 4, time: '2026-01-01T11:59:56Z' },
  ],
  ['three intervals and a minute old', { completed: completed(90) }, EVERY_10_S, { state: 'Completed' }],
  ['older', { completed: completed(91) }, EVERY_10_S, { state: 'Overdue' }],
  [
    'one that was slow to take',
    { completed: completed(400, { end_to_end_duration: 300_000 }) },
    EVERY_10_S,
    { state: 'Completed' },
  ],
  [
    'a long pause between them',
    { completed: completed(400) },
    { interval: 10_000, min_pause: 300_000 },
    { state: 'Completed' },
  ],
  ['a clock that is ahead', { completed: completed(-30) }, EVERY_10_S, { ageSeconds: 0 }],
  ['none yet', { completed: null, failed: null }, EVERY_10_S, { state: 'None', message: undefined }],
  ['no interval', { completed: null }, { interval: 2 ** 63 }, { state: 'Disabled' }],
  [
    'no interval, but one by hand',
    { completed: completed(9999) },
    { interval: 2 ** 63 },
    { state: 'Completed' },
  ],
  [
    'a later failure',
    { completed: completed(4), failed: { id: 8, failure_message: 'Expired.' } },
    EVERY_10_S,
    { message: 'Checkpoint 8 failed: Expired.' },
  ],
  ['an earlier failure', { completed: completed(4), failed: { id: 6 } }, EVERY_10_S, { message: undefined }],
  [
    'a failed savepoint',
    { completed: completed(4), failed: { id: 8, is_savepoint: true } },
    EVERY_10_S,
    { message: undefined },
  ],
  [
    'state in memory',
    { completed: completed(4, { external_path: '<checkpoint-not-externally-addressable>' }) },
    EVERY_10_S,
    { path: undefined },
  ],
  ['not Flink', undefined, EVERY_10_S, { state: 'Unknown' }],
])('%s', (_, latest, config, expected) => {
  expect(checkpointIn({ latest }, config, NOW)).toMatchObject(expected);
});

test('no answer gives a negative age', () => {
  const entry = fc.record({
    id: fc.jsonValue(),
    trigger_timestamp: fc.integer(),
    external_path: fc.jsonValue(),
  });
  fc.assert(
    fc.property(entry, fc.jsonValue(), (last, config) => {
      expect(
        checkpointIn({ latest: { completed: last } }, config, NOW).ageSeconds ?? 0,
      ).toBeGreaterThanOrEqual(0);
    }),
  );
});
