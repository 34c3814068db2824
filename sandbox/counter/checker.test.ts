import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkOutput, formatVerdict } from './checker.ts';

/** What the job writes for a range of numbers, carrying `totals` forward as its keyed state. */
function written(first: number, last: number, label = 'v1', totals = new Map<number, number>()): string[] {
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const number = first + index;
    const total = (totals.get(number % 8) ?? 0) + number;
    totals.set(number % 8, total);
    return `${number},${total},${label}`;
  });
}

describe('checkOutput', () => {
  it('passes an upgrade that kept its state', () => {
    const totals = new Map<number, number>();
    const verdict = checkOutput([...written(1, 40, 'v1', totals), ...written(41, 100, 'v2, hotfix', totals)]);
    expect(formatVerdict(verdict)).toBe('lost=0 duplicated=0 wrongTotals=0 records=100');
    expect(verdict.byLabel).toEqual({ v1: 40, 'v2, hotfix': 60 });
  });

  it('counts doubles when a restore is skipped', () => {
    const verdict = checkOutput([...written(1, 40), ...written(1, 25, 'v2')]);
    expect(verdict).toMatchObject({ lost: 0, duplicated: 25, wrongTotals: 0 });
  });

  it('counts wrong totals when only the source is restored', () => {
    const verdict = checkOutput([...written(1, 40), ...written(41, 70, 'v2')]);
    expect(verdict).toMatchObject({ lost: 0, duplicated: 0, wrongTotals: 30 });
  });

  it('counts a loss at the very start', () => {
    expect(checkOutput(written(1, 40).slice(10))).toMatchObject({ lost: 10, duplicated: 0, wrongTotals: 0 });
  });

  it('shows by its count that there was no output', () => {
    expect(checkOutput([])).toEqual({ records: 0, lost: 0, duplicated: 0, wrongTotals: 0, byLabel: {} });
  });

  it('is exact for totals above 2^53', () => {
    expect(checkOutput(['800000000,40000000400000000,v1']).wrongTotals).toBe(0);
    expect(checkOutput(['800000000,40000000400000001,v1']).wrongTotals).toBe(1);
  });

  it.each(['', '7', '7,7', '0,0,v1', '-1,1,v1', '1.5,1,v1', '1,,v1', '\0\0\0'])(
    'refuses the line %j',
    (line) => {
      expect(() => checkOutput(['1,1,v1', line])).toThrow(JSON.stringify(line));
    },
  );

  it('never lets a double make up for a loss, in any order', () => {
    const lines = written(1, 200);
    const last = lines.slice(-1);
    fc.assert(
      fc.property(fc.shuffledSubarray(lines.slice(0, -1)), fc.nat(199), (kept, wanted) => {
        const doubles = kept.slice(0, wanted);
        expect(checkOutput([...kept, ...last, ...doubles])).toMatchObject({
          lost: 199 - kept.length,
          duplicated: doubles.length,
          wrongTotals: 0,
        });
      }),
    );
  });
});
