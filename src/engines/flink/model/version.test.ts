import fc from 'fast-check';
import { expect, test } from 'vitest';
import { detectVersion, isAtLeast } from './version.ts';

test.each([
  ['flink:1.20.0', '1.8.1', '1.8 stated'],
  ['flink:1.18.1-scala_2.12-java11', undefined, '1.18 stated'],
  ['example.com:5000/apache/flink:2.1@sha256:abc', undefined, '2.1 stated'],
  ['example/job:7-flink1.17', undefined, '1.17 stated'],
  ['example/job:1.9.3', undefined, '1.9 guessed'],
  ['example/job:1.2.3', undefined, '1.20 unknown'],
  ['example.com:5000/flink', undefined, '1.20 unknown'],
  ['flink:latest', undefined, '1.20 unknown'],
])('%s with flinkVersion %s is %s', (name, flinkVersion, expected) => {
  const { major, minor, source } = detectVersion(flinkVersion, name);
  expect(`${major}.${minor} ${source}`).toBe(expected);
});

test.each([
  [1, 9, false],
  [1, 15, true],
  [2, 0, true],
])('%i.%i is at least 1.15: %s', (major, minor, expected) => {
  expect(isAtLeast({ major, minor }, 1, 15)).toBe(expected);
});

test("a release is found in the official image's tag, whatever surrounds it", () => {
  const release = fc.oneof(
    fc.tuple(fc.constant(1), fc.integer({ min: 7, max: 20 })),
    fc.tuple(fc.constant(2), fc.nat(30)),
  );
  const registry = fc.constantFrom('', 'apache/', 'registry:5000/v1.9/', '10.0.0.1/');
  const suffix = fc.constantFrom(
    '',
    '.0',
    '.12-scala_2.12-java11',
    '-SNAPSHOT',
    `@sha256:${'12'.repeat(32)}`,
  );
  const property = fc.property(registry, release, suffix, (start, [major, minor], end) => {
    expect(detectVersion(undefined, `${start}flink:${major}.${minor}${end}`)).toEqual({
      major,
      minor,
      source: 'stated',
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
