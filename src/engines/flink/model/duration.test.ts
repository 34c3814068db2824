import { expect, test } from 'vitest';
import { parseDuration } from './duration.ts';

test.each(
  Object.entries({
    '90s': 90_000,
    '1h30m': 5_400_000,
    '1.5h': 5_400_000,
    '+.5s': 500,
    '1m5ms': 60_005,
    '2000µs': 2,
    '0': 0,
  }),
)('%s is %i ms', (text, ms) => expect(parseDuration(text)).toBe(ms));

test.each(['', '90', '1d', '1 h', '1H', '-1s', '1h30', 's', '.s', '1e3s'])('%j is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});
