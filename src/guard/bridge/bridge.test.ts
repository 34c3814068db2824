import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openStorage } from '../storage/open.ts';
import { CLASS_FILE, SOURCE_SHA256 } from './class-file.ts';
import { reasonOf } from './failures.ts';
import { needsBridge } from './needs-bridge.ts';
import { bridgeProperties } from './settings.ts';

test('the committed class is of the present source, and Java 8 can load it', () => {
  const source = readFileSync(new URL('StoreBridge.java', import.meta.url));
  expect(SOURCE_SHA256, 'run `make generate`').toBe(createHash('sha256').update(source).digest('hex'));
  expect(Buffer.from(CLASS_FILE, 'base64').readUInt16BE(6)).toBe(52);
});

test.each([
  'fs.s3a.aws.credentials.provider',
  's3.assumed.role.arn',
  's3.assume-role.arn',
  's3a.encryption.algorithm',
  'fs.s3a.bucket.my.state.server-side-encryption.key',
  'presto.s3.credentials-provider',
  'presto.s3.iam-role',
  's3.sse.enabled',
  's3.kms-key-id',
  'presto.s3.encryption-materials-provider',
  's3.security.credential.provider.path',
  'HADOOP_CONF_DIR',
])('S3 with %s takes the bridge', (name) => {
  expect(['s3', 's3a', 's3p', 'file'].map((scheme) => needsBridge(scheme, [name]))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test('plain S3 stays in Node, and every other scheme takes the bridge', () => {
  const plain = ['s3.endpoint', 's3.access-key', 's3.path.style.access', 's3.entropy.key', 'AWS_ROLE_ARN'];
  expect(needsBridge('s3', plain)).toBe(false);
  expect(['gs', 'abfss', 'wasb', 'hdfs', 'oss', 'cosn'].every((scheme) => needsBridge(scheme, []))).toBe(
    true,
  );
});

test("the bridge's own settings beat every spelling of the user's", () => {
  const own = {
    'gs.performance.cache.enable': 'true',
    'azure.write.request.size': '104857600',
    's3.fast.upload.buffer': 'bytebuffer',
    'io.tmp.dirs': '/scratch',
  };
  const properties = bridgeProperties({ ...own, 'gs.project.id': 'kept' }, 'hdfs://service:8020/state');
  expect(Object.keys(own).filter((key) => key in properties)).toEqual([]);
  expect(properties).toMatchObject({
    'gs.project.id': 'kept',
    'fs.gs.performance.cache.enable': 'false',
    'flink.hadoop.dfs.client.failover.observer.auto-msync-period.service': '0',
  });
});

test.each([
  ['a key from the properties', 'bad key hunter2hunter2', 'bad key ***'],
  ['a signed URL', 'GET https://a.test/c?sv=1&x=abc failed', 'GET https://a.test/c?*** failed'],
  ['a key from a file', `key ${'aB3/'.repeat(10)}== is bad`, 'key *** is bad'],
  ['an access key id', 'AKIAIOSFODNN7EXAMPLE is unknown', '*** is unknown'],
  [
    'what differs between tries',
    'Denied (Code: 403; Request ID: 17AB; S3 Extended Request ID: x=)',
    'Denied (Code: 403)',
  ],
])('a reason leaves out %s', (_, message, shown) => {
  const causes = [
    'java.io.IOException: outer',
    `com.example.StoreException: ${message}`,
    'java.io.EOFException',
  ];
  expect(reasonOf(causes, [{ 'fs.azure.account.key.a.test': 'hunter2hunter2' }])).toBe(
    `StoreException: ${shown}`,
  );
});

test('rights that do not cover the bucket itself still prove an absence, and an outage does not', async () => {
  const answering = (failure: string) => {
    const call = async (_: string, [location]: unknown[]) => {
      if (location === 'gs://bucket/') throw new Error(failure);
      return undefined;
    };
    return openStorage({}, {}, { bridge: { call } });
  };
  expect(await answering('403 Forbidden').list('gs://bucket/x')).toEqual([]);
  await expect(answering('503 Unavailable').list('gs://bucket/x')).rejects.toThrow('503');
});

test('a listing that an entry vanished from is not an empty directory', async () => {
  const listings = [undefined, [Buffer.from('claim.json')]];
  const directory = ['true', '0', '0'].map((field) => Buffer.from(field));
  const call = async (verb: string) => (verb === 'list' ? listings.shift() : directory);
  const storage = openStorage({}, {}, { bridge: { call } });
  expect(await storage.list('cosn://bucket/run')).toEqual(['claim.json']);
  await expect(storage.list('cosn://bucket/run')).rejects.toThrow('will not list it');
});
