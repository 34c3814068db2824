import { expect, test } from 'vitest';
import { openStorage } from './open.ts';
import { isReadable, parseLocation, withoutEntropy } from './schemes.ts';

test.each([
  ['file:///data/a%20b c/', { scheme: 'file', path: '/data/a%20b c' }],
  ['/data/a:b\\c/../d', { scheme: 'file', path: '/data/a:b/d' }],
  ['s3p://bucket', { scheme: 's3p', bucket: 'bucket', path: '/' }],
  ['s3a://bucket//a?b#c', { scheme: 's3a', bucket: 'bucket', path: '/a?b#c' }],
])('reads %s', (location, place) => {
  expect(parseLocation(location)).toEqual(place);
  expect(isReadable(location)).toBe(true);
});

test.each(['', 'data/x', 'file://data/x', 'gs://b/x', 's3:/x', 's3a://id:hush@b/x', 'abfs://id:hush@b/x'])(
  'refuses "%s", without repeating it',
  async (location) => {
    expect(isReadable(location)).toBe(false);
    await expect(async () => parseLocation(location)).rejects.toThrow(/^(?!.*hush).*\.$/);
  },
);

test('an unknown scheme is not absence', async () => {
  await expect(openStorage({}, {}).list('gs://b/x')).rejects.toThrow('not "gs" ones');
});

test('the entropy key is dropped once, from the path of an S3 location', () => {
  const properties = { 's3.entropy.key': '_e_' };
  expect(withoutEntropy('s3://b_e_/_e_/x/_e_', properties)).toBe('s3://b_e_/x/_e_');
  expect(withoutEntropy('file:/_e_/x', properties)).toBe('file:/_e_/x');
});
