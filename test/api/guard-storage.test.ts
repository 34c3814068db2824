import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HeadObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { type S3Server, startS3 } from '../../sandbox/s3.ts';
import { startRun } from '../../src/guard/start-run.ts';
import { openStorage } from '../../src/guard/storage/open.ts';
import type { Storage } from '../../src/guard/storage/storage.ts';
import { metadataOf, guardRequestOf } from '../support/flink-files.ts';
import { storageContract } from '../support/storage-contract.ts';

let s3: S3Server;
let volume: string;
let storage: Storage;
let name: string;

beforeAll(async () => {
  volume = await mkdtemp(join(tmpdir(), 'spillway-storage-'));
  s3 = await startS3();
  storage = openStorage(s3.properties, {});
});

afterAll(async () => {
  await s3?.stop();
  await rm(volume, { recursive: true, force: true });
});

beforeEach(() => {
  name = randomBytes(4).toString('hex');
});

describe('the contract, on a volume', () => {
  storageContract(() => ({ storage, roots: ['file:', 'file://', ''].map((scheme) => scheme + volume) }), {
    makesDirectories: true,
  });
});

describe('the contract, on S3', () => {
  storageContract(() => ({
    storage,
    roots: ['s3', 's3a', 's3p'].map((scheme) => `${scheme}://${s3.bucket}`),
  }));
});

describe('on S3', () => {
  const at = (path = '') => `s3://${s3.bucket}/${name}/${path}`;
  const put = (key: string) =>
    s3.client.send(new PutObjectCommand({ Bucket: s3.bucket, Key: `${name}/${key}`, Body: Buffer.alloc(0) }));
  const everyCall = (store: Storage, location: string) => [
    () => store.list(location),
    () => store.size(location),
    () => store.read(location),
    () => store.removeTree(location),
  ];

  test('folder markers are folders, and go with them', async () => {
    for (const key of ['hadoop/', 'presto_$folder$', 'both_$folder$', 'both/file']) await put(key);
    expect(await storage.list(at())).toEqual(['both', 'hadoop', 'presto']);
    expect(await storage.list(at('hadoop'))).toEqual([]);
    expect(await storage.size(at('hadoop'))).toBeUndefined();
    for (const folder of ['both', 'hadoop', 'presto']) await storage.removeTree(at(folder));
    expect(await storage.list(at())).toEqual([]);
  });

  /** What Presto's plugin goes by, to tell a directory from a file. */
  const typeOf = async (folder: string) =>
    (await s3.client.send(new HeadObjectCommand({ Bucket: s3.bucket, Key: `${name}/${folder}/` })))
      .ContentType;

  test.each([false, true])(
    'the folder that a job starts from is a directory to Presto, with isSubmitted %s',
    async (isSubmitted) => {
      await storage.write(at('savepoint-1/_metadata'), metadataOf(1, 'Savepoint'));
      await storage.write(at('savepoint-1/data'), 'state');
      expect(await typeOf('savepoint-1')).not.toBe('application/x-directory');
      const origin = { type: 'Requested', since: 1, path: at('savepoint-1') } as const;
      const { result } = await startRun(storage, guardRequestOf(at('store'), 1, { origin, isSubmitted }));
      expect(result).toMatchObject({ type: 'cleared', restoreFrom: at('savepoint-1/_metadata') });
      expect(await typeOf('savepoint-1')).toBe('application/x-directory');
      expect(await storage.list(at('savepoint-1'))).toEqual(['_metadata', 'data']);
    },
  );

  test('a folder is marked even where all else goes through the bridge', async () => {
    await put('chk-1/_metadata');
    const bridge = { call: () => Promise.reject(new Error('no plugin can set a content type')) };
    await openStorage(s3.properties, { HADOOP_CONF_DIR: '/hadoop' }, { bridge }).makeDirectory(at('chk-1'));
    expect(await typeOf('chk-1')).toBe('application/x-directory');
  });

  test('the entropy key is dropped, as Flink drops it for _metadata', async () => {
    await put('chk-1/_metadata');
    const store = openStorage({ ...s3.properties, 's3.entropy.key': '_entropy_' }, {});
    expect(await store.list(at('_entropy_'))).toEqual(['chk-1']);
    expect(await store.size(at('_entropy_/chk-1/_metadata'))).toBe(0);
  });

  test('keys may come from the environment', async () => {
    await put('file');
    const { 's3.access-key': id, 's3.secret-key': secret, ...rest } = s3.properties;
    const store = openStorage(rest, { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: `${secret}\n` });
    expect(await store.list(at())).toEqual(['file']);
  });

  test('a missing bucket is not absence', async () => {
    for (const call of everyCall(storage, 's3://missing/x')) {
      await expect(call()).rejects.toThrow('the bucket does not exist');
    }
  });

  test('wrong keys are not absence, and are not repeated', async () => {
    expect((await fetch(`${s3.endpoint}/${s3.bucket}`)).status).toBe(403);
    const store = openStorage({ ...s3.properties, 's3.secret-key': 'mistaken' }, {});
    for (const call of [...everyCall(store, at('x')), () => store.write(at('x'), '')]) {
      await expect(call()).rejects.toThrow(
        /^Could not \w+ \S+: the secret key is wrong \(S3 answered 403 SignatureDoesNotMatch\)\.$/,
      );
    }
  });

  test('a whole bucket is never removed', async () => {
    await expect(storage.removeTree(`s3://${s3.bucket}/`)).rejects.toThrow('the root of its store');
  });
});
