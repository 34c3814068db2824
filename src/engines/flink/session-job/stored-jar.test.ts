import { randomBytes } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { storeForTest } from '../../../../test/support/store.ts';
import { serveStoredJar } from '../../../guard/jar-reader.ts';
import { PART_BYTES } from '../../../jars/kept-jars.ts';
import { readParts } from './stored-jar.ts';

async function read(storage: any, location: string, key = 'key') {
  const server = await serveStoredJar(storage, location, 'key', { port: 0, host: '127.0.0.1' });
  onTestFinished(() => void server.close());
  const parts = readParts(location, async (part) => {
    const reply = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${key}/${part}`);
    return { statusCode: reply.status, text: await reply.text() };
  });
  return buffer(parts);
}

test.each([10, PART_BYTES, PART_BYTES + 1])('a jar of %i bytes arrives whole', async (size) => {
  const { store, storage, put } = storeForTest();
  const jar = randomBytes(size);
  expect((await read(storage, put(`${store}/job.jar`, jar))).equals(jar)).toBe(true);
});

test('a jar that is missing, or in a store that cannot be read, is reported as that', async () => {
  const { store, storage } = storeForTest();
  await expect(read(storage, `${store}/job.jar`)).rejects.toMatchObject({ reason: 'JarNotFound' });
  await expect(read(storage, 'gs://bucket/job.jar')).rejects.toMatchObject({
    reason: 'JarUnreachable',
    message: expect.stringContaining('Could not read gs://bucket/job.jar'),
  });
});

test('the reader gives nothing for another key', async () => {
  const { store, storage, put } = storeForTest();
  await expect(read(storage, put(`${store}/job.jar`), 'other')).rejects.toMatchObject({
    reason: 'JarUnreachable',
  });
});
