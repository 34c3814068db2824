import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configMap } from '../../../test/support/fleet-manifests.ts';
import { editImage } from './image.ts';
import { applyOverriders } from './overriders.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

test('an edit of an image changes the one part, and keeps the others', () => {
  const parts = fc.record({
    Registry: fc.constantFrom('', 'localhost', 'registry:5000', 'a.example', '[::1]:5000'),
    Repository: fc.stringMatching(/^[a-z]{1,5}(\/[a-z]{1,3}([._-][a-z0-9]{1,3})?){0,2}$/),
    Tag: fc.oneof(fc.stringMatching(/^\w[\w.-]{0,8}$/), fc.constant(`sha256:${'ab'.repeat(32)}`)),
  });
  const imageOf = ({ Registry, Repository, Tag }: Record<string, string>) =>
    `${Registry && `${Registry}/`}${Repository}${Tag!.includes(':') ? '@' : ':'}${Tag}`;
  const property = fc.property(
    parts,
    parts,
    fc.constantFrom('Registry', 'Repository', 'Tag'),
    (old, next, component) => {
      const value = next[component];
      expect(editImage(imageOf(old), { component, operator: 'replace', value })).toBe(
        imageOf({ ...old, [component]: value }),
      );
    },
  );
  fc.assert(property);
});

const inField = (format: string, value: unknown) => ({
  fieldPath: '/data/file',
  [format]: [{ operator: 'add', subPath: '/b', value }],
});

test.each(['json', 'yaml'])('any text stays one value in a %s field', (format) => {
  const text = fc.oneof(
    fc.string(),
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('yes', '0644', 'a\nc: d', ' a\n', '*a', '1:30'),
  );
  const property = fc.property(text, (b) => {
    const object = configMap('a', { file: '{"a": 1}' });
    applyOverriders(object, { fieldOverrider: [inField(format, b)] });
    expect(parse(object.data.file, { version: '1.1' })).toEqual({ a: 1, b });
  });
  fc.assert(property);
});

test('a field with a repeated key is refused, and so is reading too much for one copy', () => {
  const edit = (object: any, format: string) => () =>
    applyOverriders(object, { fieldOverrider: [inField(format, 1)] });
  expect(edit(configMap('a', { file: 'a: {b: 1, "b": 2}' }), 'yaml')).toThrow('not one YAML document');
  const again = edit(configMap('a', { file: JSON.stringify({ a: 'a'.repeat(1_000_000) }) }), 'json');
  for (let i = 0; i < 4; i++) again();
  expect(again).toThrow('may read 4 MiB in all');
});
