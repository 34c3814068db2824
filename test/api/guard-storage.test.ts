import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { type S3Server, startS3 } from '../../sandbox/s3.ts';
import { openStorage } from '../../src/guard/storage/open.ts';
import type { Storage } from '../../src/guard/storage/storage.ts';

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

const textAt = async (location: string, range?: { start: number; end: number }) =>
  (await storage.read(location, range))?.toString();

describe.each(['file', 's3'])('the contract, on %s', (kind) => {
  const spellings = () =>
    kind === 'file'
      ? ['file:', 'file://', ''].map((scheme) => `${scheme}${volume}/${name}`)
      : ['s3', 's3a', 's3p'].map((scheme) => `${scheme}://${s3.bucket}/${name}`);
  const at = (path = '') => `${spellings()[0]}/${path}`;

  test('reports what is not there as absent', async () => {
    expect(await storage.list(at())).toEqual([]);
    expect(await storage.size(at('none'))).toBeUndefined();
    expect(await storage.read(at('none'))).toBeUndefined();
    expect(await storage.read(at('none'), { start: 0, end: 4 })).toBeUndefined();
    expect(await storage.read(at('none'), { start: 0, end: 0 })).toBeUndefined();
    await expect(storage.removeTree(at())).resolves.toBeUndefined();
  });

  test('makes parents, replaces, and is the same under every spelling', async () => {
    await storage.write(at('a/b/file'), 'the first, longer text');
    await storage.write(at('a/b/file'), 'é');
    for (const root of spellings()) {
      expect(await textAt(`${root}/a//b/./file`)).toBe('é');
      expect(await storage.size(`${root}/a/b/file/`)).toBe(2);
      expect(await storage.list(`${root}/a/b/`)).toEqual(['file']);
    }
  });

  test('tells an empty file from a missing one', async () => {
    await storage.write(at('empty'), '');
    expect(await storage.size(at('empty'))).toBe(0);
    expect(await textAt(at('empty'))).toBe('');
    expect(await textAt(at('empty'), { start: 0, end: 8 })).toBe('');
  });

  test('reads ranges, cut off at the end of the file', async () => {
    await storage.write(at('digits'), '0123456789');
    const between = (start: number, end: number) => textAt(at('digits'), { start, end });
    expect(await between(2, 5)).toBe('234');
    expect(await between(8, 100)).toBe('89');
    expect(await between(3, 3)).toBe('');
    expect(await between(10, 12)).toBe('');
    expect(await between(50, 60)).toBe('');
    await expect(between(-1, 2)).rejects.toThrow('not a range');
  });

  test('lists one level, and does not confuse files with folders', async () => {
    for (const path of ['run/chk-1/_metadata', 'run/claim', 'run-2/other'])
      await storage.write(at(path), 'x');
    expect(await storage.list(at('run'))).toEqual(['chk-1', 'claim']);
    expect(await storage.size(at('run/chk-1'))).toBeUndefined();
    expect(await storage.read(at('run/chk-1'))).toBeUndefined();
    expect(await storage.list(at('run/claim'))).toEqual([]);
    expect(await storage.size(at('run/claim/_metadata'))).toBeUndefined();
  });

  test('takes names literally', async () => {
    const names = ['a b', 'a%20b', 'a+b', '100%', 'состояние-状態', 'a?b#c', 'a&b<c', '007'];
    for (const each of names) await storage.write(at(`${each}/${each}`), each);
    expect(await storage.list(at())).toEqual(names.toSorted());
    for (const each of names) {
      expect(await storage.list(at(each))).toEqual([each]);
      expect(await textAt(at(`${each}/${each}`))).toBe(each);
    }
  });

  test('never shows part of a write', async () => {
    const texts = ['a', 'b'].map((letter) => letter.repeat(200_000));
    await storage.write(at('file'), texts[0]!);
    for (let round = 1; round <= 20; round++) {
      const [, text, names] = await Promise.all([
        storage.write(at('file'), texts[round % 2]!),
        textAt(at('file')),
        storage.list(at()),
      ]);
      expect(texts.includes(text!)).toBe(true);
      expect(names).toEqual(['file']);
    }
  });

  test('lists and removes more than a page, and leaves neighbours alone', async () => {
    const names = Array.from({ length: 1050 }, (_, index) => `f${index}`);
    for (let from = 0; from < names.length; from += 50) {
      await Promise.all(
        names.slice(from, from + 50).map((each) => storage.write(at(`run/many/${each}`), '')),
      );
    }
    await storage.write(at('run-2/kept'), 'x');
    expect(await storage.list(at('run/many'))).toEqual(names.toSorted());
    await storage.removeTree(at('run'));
    expect(await storage.list(at())).toEqual(['run-2']);
    expect(await textAt(at('run-2/kept'))).toBe('x');
  });

  test('makes a directory twice, and it is empty', async () => {
    await Promise.all([storage.makeDirectory(at('a/b')), storage.makeDirectory(at('a/b/'))]);
    expect(await storage.list(at('a/b'))).toEqual([]);
    expect(await storage.list(at('a'))).toEqual(kind === 'file' ? ['b'] : []);
  });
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
