import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { sameJson } from '../schema/json.ts';
import { parseManifests } from './read.ts';
import { toYaml } from './yaml-output.ts';

test('quotes what could be misread, keeps files readable, and repeats a shared value', () => {
  const shared = { a: [] };
  const object = {
    text: ['yes', '0o644', '1:30', '--flag'],
    big: 2n ** 60n,
    file: 'a\n\nb\n',
    p: shared,
    q: shared,
  };
  expect(toYaml([object, { gone: undefined, none: null }])).toBe(`text:
  - "yes"
  - "0o644"
  - "1:30"
  - --flag
big: 1152921504606846976
file: |
  a

  b
p:
  a: []
q:
  a: []
---
none: null
`);
});

const pieces = 'a|y|no|0|1_0|0o7|.5|e3|-|---|...|: |:| #|<<|~| |\n|\t|\r|\x85|\u2028|\uFEFF|"|\'|\\|*|&|é|😀';
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...pieces.split('|')), maxLength: 5 }),
  fc.string({ unit: 'binary' }),
  fc.constant('k'.repeat(1100)),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, text, fc.boolean(), fc.integer(), fc.double({ min: 1e-9, max: 1e9, noNaN: true })),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(text, tie('value'), { maxKeys: 3 }),
  ),
}));

test('reads back the same, as kubectl and as YAML 1.1 and 1.2', () => {
  fc.assert(
    fc.property(value, (value) => {
      const yaml = toYaml([{ value }]);
      const [manifest] = parseManifests({ file: 'f', text: yaml }, ({ message }) => expect.fail(message));
      const readings = [manifest?.object, parse(yaml, { version: '1.1' }), parse(yaml, { version: '1.2' })];
      for (const reading of readings) expect(sameJson(reading, { value }), yaml).toBe(true);
    }),
    { numRuns: 1000 },
  );
});
