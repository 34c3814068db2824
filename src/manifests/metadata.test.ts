import { expect, test } from 'vitest';
import { describeFinding } from '../schema/finding.ts';
import { checkMetadata } from './metadata.ts';

test.each<[unknown, string]>([
  [undefined, 'metadata.name: required field name is missing'],
  [{ name: 'My_Job' }, 'metadata.name: must be at most 253 lower-case'],
  [{ generateName: 'job-' }, 'metadata.generateName: works with kubectl create'],
  [{ name: 'a', namespace: 'a.b' }, 'metadata.namespace: must be at most 63'],
  [{ name: 'a', labels: { 'a/b/c': 'x' } }, 'the key must be'],
  [{ name: 'a', labels: { team: 'two words' } }, 'metadata.labels.team: the value must be'],
  [{ name: 'a', annotations: { a: 'x'.repeat(256 * 1024) } }, 'at most 256 KiB'],
])('case %#', (metadata, message) => {
  expect(checkMetadata(metadata).map(describeFinding)).toEqual([expect.stringContaining(message)]);
});

test('accepts dots in names, empty label values, and capitals in the prefix of an annotation', () => {
  const metadata = { name: 'a.b', labels: { 'example.com/A_b': '' }, annotations: { 'Example.com/a': '?' } };
  expect(checkMetadata(metadata)).toEqual([]);
});
