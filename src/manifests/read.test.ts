import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textsOf } from '../../test/support/samples.ts';
import { type Diagnostic, formatPosition } from './diagnostic.ts';
import { parseManifests } from './read.ts';

function read(text: string) {
  const found: Diagnostic[] = [];
  const manifests = [...parseManifests({ file: 'f', text }, (diagnostic) => found.push(diagnostic))];
  return {
    manifests,
    objects: manifests.map(({ object }) => object),
    lines: found.map(({ place, level, message }) => `${formatPosition(place)}: ${level}: ${message}`),
  };
}

test.each<[string, string, unknown[]]>([
  ['empty documents', '---\n# c\n---\na: 1\n--- # c\nnull\n---\nb: 2\n---', [{ a: 1 }, { b: 2 }]],
  ['CRLF', 'a: |\r\n  x\r\n  y\r\n---\r\nb: 2\r\n', [{ a: 'x\ny\n' }, { b: 2 }]],
  ['a BOM left by cat', 'a: 1\n---\n\uFEFFb: 2\n', [{ a: 1 }, { b: 2 }]],
  ['concatenated JSON', ' {"a":"}\\""}\n{\n\t"b": [2]\n}{"c":3}', [{ a: '}"' }, { b: [2] }, { c: 3 }]],
  ['large integers', '{"a":9007199254740993}', [{ a: 9007199254740993n }]],
  ['merges', 'a: &a {x: 1, z: 1}\nb: {<<: *a, z: 2}', [{ a: { x: 1, z: 1 }, b: { x: 1, z: 2 } }]],
  ['nested lists', 'kind: List\nitems: [{a: 1}, {kind: List, items: [{b: 2}]}]', [{ a: 1 }, { b: 2 }]],
  [
    'a typed list',
    'apiVersion: v1\nkind: PodList\nitems: [{a: 1}]',
    [{ apiVersion: 'v1', kind: 'Pod', a: 1 }],
  ],
  ['a kind that only sounds like a list', 'kind: AllowList', [{ kind: 'AllowList' }]],
])('reads %s', (_, text, objects) => {
  expect(read(text)).toMatchObject({ objects, lines: [] });
});

test('__proto__ is a key like any other', () => {
  expect(JSON.stringify(read('__proto__: {a: 1}').objects)).toBe('[{"__proto__":{"a":1}}]');
});

describe('places', () => {
  const text =
    'a: 1\r\n---\r\nbase: &b\r\n  x: 1\r\nkind: List\r\nitems:\r\n- list:\r\n  - 1\r\n  - <<: *b\r\n';
  test.each([
    [['list'], 'f:7:3'],
    [['list', 0], 'f:8:5'],
    [['list', 1, 'x'], 'f:4:3'],
    [['list', 0, 'missing', 'too'], 'f:8:5'],
  ])('%j is at %s', (path, place) => {
    expect(formatPosition(read(text).manifests[1]!.positionOf(path))).toBe(place);
  });

  test('in JSON', () => {
    expect(formatPosition(read('{}\n {"a":\n {"b": 1}}').manifests[1]!.positionOf(['a', 'b']))).toBe('f:3:3');
  });
});

test.each([
  ['a: 1\nb: 2\na: 3', 'f:3:1: warning: duplicate key "a"', { a: 3 }],
  ['a: 1\n<<: {a: 2}', 'f:2:1: warning: kubectl lets << replace "a"', { a: 2 }],
  ['{"a": 1,}', 'warning: starts like JSON but is YAML', { a: 1 }],
])('warns about %j', (text, line, object) => {
  expect(read(text)).toMatchObject({ objects: [object], lines: [expect.stringContaining(line)] });
});

const doubling = (line: (index: number) => string, length: number) =>
  [
    'a0: &a0 [x]',
    ...Array.from({ length }, (_, index) => `a${index + 1}: &a${index + 1} ${line(index)}`),
  ].join('\n');

test.each([
  ['a tab', 'a:\n\tb: hunter2', 'f:2:1: error: not valid YAML: a tab is used as indentation'],
  ['an open quote', 'a: "hunter2\nb: 1\nc: 2', 'f:1:4: error: not valid YAML: this quote is never closed'],
  ['a bad block header', 'a: |hunter2\n  x', 'f:1:5: error: not valid YAML'],
  [
    'a Markdown fence',
    '```yaml\na: hunter2\n```',
    'f:1:1: error: not valid YAML: this line is a Markdown fence',
  ],
  ['a // comment', '// hunter2\n{"a": 1}', 'comments start with #'],
  [
    'a no-break space',
    'a:\u00a0hunter2\nb: 1',
    'f:1:1: error: not valid YAML: this line has a no-break space',
  ],
  ['a template', 'a: {{ hunter2 }}', 'f:1:5: error: a key must be text; if this is a {{ template }}'],
  ['an unknown alias', 'a: *hunter2', 'f:1:4: error: this alias has no anchor'],
  ['a cycle', 'a: &a [*a]', 'inside its own anchor'],
  ['a bare list', '- a: 1', 'f:1:1: error: not a Kubernetes object'],
  ['items that are no list', 'kind: List\nitems: {}', 'f:2:1: error: List: items: must be a list'],
  ['a dropped document', 'a: 1\n...\nb: 2', 'kubectl would drop or refuse this document'],
  ['text after ---', 'a: 1\n--- hunter2', 'f:2:1: error: kubectl would drop or refuse this document'],
  ['infinity', 'a: .inf', 'JSON has no infinity'],
  ['deep brackets', `a: ${'['.repeat(100_000)}`, 'nested more than 100 levels'],
  ['deep aliases', doubling((index) => `[*a${index}]`, 200), 'nested more than 100 levels'],
  [
    'multiplying aliases',
    doubling((index) => `[*a${index}, *a${index}]`, 60),
    'aliases expand to over 8 MiB',
  ],
])('reports %s without quoting it, and reads on', (_, text, line) => {
  const { objects, lines } = read(`${text}\n---\nnext: 1`);
  expect(lines).toEqual([expect.stringContaining(line)]);
  expect(lines.join()).not.toContain('hunter2');
  expect(objects).toEqual([{ next: 1 }]);
});

test('a broken JSON value hides no other', () => {
  expect(read('{"a":1}\n{"b":2 "c":3}\n{"d":4}')).toMatchObject({
    objects: [{ a: 1 }, { d: 4 }],
    lines: [expect.stringContaining('f:2:8: error: not valid JSON')],
  });
});

test('any text gives objects, or messages that have a place in it', () => {
  const pieces = [
    ...':-?[]{},"\'\\#|>\t\r%é'.split(''),
    'a',
    'a: ',
    '- ',
    '\n',
    '\n  ',
    '&a ',
    '*a',
    '<<: ',
    '!!int ',
    '---\n',
    'kind: List\nitems:',
  ];
  const property = fc.property(textsOf(pieces, 12), (text) => {
    for (const line of read(text).lines) expect(line).toMatch(/^f:[1-9]\d*:[1-9]\d*: (error|warning): \S/);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('documents whose lines end in CR alone are refused, since kubectl would drop all but the first', () => {
  expect(read('a: 1\r---\rb: 2\r').lines).toEqual([expect.stringMatching(/^f:2:1: error: .* LF or CRLF/)]);
});
