import { expect, test } from 'vitest';
import { s3Settings } from './s3-settings.ts';
import type { S3Scheme } from './schemes.ts';

const settings = (properties: Record<string, string>, scheme: S3Scheme = 's3', env = {}) =>
  s3Settings({ scheme, bucket: 'b' }, properties, env);

test.each(['s3.', 's3a.', 'fs.s3a.', 'presto.s3.', 'fs.s3a.bucket.b.'])(
  'reads %s* in both styles',
  (prefix) => {
    for (const mark of ['.', '-']) {
      const properties = {
        [`${prefix}endpoint`]: 'store:9000',
        [`${prefix}${mark === '.' ? 'connection.' : ''}ssl.enabled`]: 'false',
        [`${prefix}endpoint.region`]: 'here',
        [`${prefix}path${mark}style${mark}access`]: 'TRUE',
        [`${prefix}access${mark}key`]: 'id',
        [`${prefix}secret${mark}key`]: 'secret',
        [`${prefix}session${mark}token`]: 'token',
      };
      expect(settings(properties, 's3', { AWS_ACCESS_KEY_ID: 'no', AWS_SECRET_ACCESS_KEY: 'no' })).toEqual({
        endpoint: 'http://store:9000/',
        region: 'here',
        forcePathStyle: true,
        credentials: { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'token' },
      });
    }
  },
);

test("a plugin's own scheme ignores the other plugin's properties", () => {
  expect(settings({ 'presto.s3.endpoint': 'presto' }, 's3a').endpoint).toBeUndefined();
  expect(settings({ 'fs.s3a.endpoint': 'hadoop' }, 's3p').endpoint).toBeUndefined();
  expect(settings({ 's3.endpoint': 'all', 's3.bucket.b.endpoint': 'own' }, 's3a').endpoint).toBe(
    'https://own/',
  );
});

test('the region comes from an AWS endpoint, then the environment', () => {
  const regionOf = (endpoint: string) =>
    settings({ 's3.endpoint': endpoint }, 's3', { AWS_REGION: 'env' }).region;
  expect(regionOf('s3.us-gov-west-1.amazonaws.com')).toBe('us-gov-west-1');
  expect(regionOf('https://s3-eu-west-1.amazonaws.com')).toBe('eu-west-1');
  expect(regionOf('store')).toBe('env');
  expect(settings({})).toEqual({ region: 'us-east-1', forcePathStyle: false });
});

test('an endpoint that is no HTTP URL is refused', () => {
  expect(() => settings({ 's3.endpoint': 'ftp://store' })).toThrow('neither a host nor an HTTP URL');
});
