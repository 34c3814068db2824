import { expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import { AWKWARD_PASSWORD, secretKey } from '../../../../test/support/flink-secrets.ts';
import { resolveSecretProperties } from './secret-properties.ts';

function read(name: string, bytes: string | Buffer) {
  const model = modelOf({
    image: { name },
    flinkPropertiesFrom: [secretKey('a.b', 'store', 'key')],
  });
  const secret = { data: { key: Buffer.from(bytes).toString('base64') } };
  return resolveSecretProperties(model, {
    children: [],
    propertySecrets: new Map([['store', secret]]),
  } as any);
}

test.each([
  ['flink:1.20.0', AWKWARD_PASSWORD, AWKWARD_PASSWORD],
  ['flink:1.20.0', 'word\n', 'word'],
  ['flink:1.20.0', ' two\nlines \r\n', ' two\nlines '],
  ['flink:1.18.1', `a "b" c: $d \\e\n`, `a "b" c: $d \\e`],
])('on %s, %j is read as %j', (image, stored, value) => {
  expect(read(image, stored)).toMatchObject({ properties: { 'a.b': value }, problems: [] });
});

test.each([
  ['flink:1.18.1', 'canary#1'],
  ['flink:1.18.1', 'canary\nb: c'],
  ['flink:1.18.1', ' canary'],
  ['flink:1.18.1', ''],
  // The tag may not be Flink's version, so the older file may be read.
  ['example/job:1.20', 'canary#1'],
  ['flink:1.20.0', Buffer.from([0x63, 0xff])],
])('on %s, %j is refused by name', (image, stored) => {
  const { properties, problems } = read(image, stored);
  expect(properties).toBeUndefined();
  expect(problems).toMatchObject([{ message: expect.stringContaining('for a.b, key key of Secret store') }]);
  expect(problems[0].message).not.toContain('canary');
});
