// The bridge against emulators of the other stores, as plain processes on loopback.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startAzurite } from '../../sandbox/emulators/azurite.ts';
import type { Emulator } from '../../sandbox/emulators/emulator.ts';
import { startGcs } from '../../sandbox/emulators/gcs.ts';
import { startHdfs } from '../../sandbox/emulators/hdfs.ts';
import { finalSavepoint, newestCheckpoint, requireWhole } from '../../src/guard/read-checkpoints.ts';
import type { Storage } from '../../src/guard/storage/storage.ts';
import { type BridgeContainer, startBridgeFor } from '../support/bridge.ts';
import { metadataOf } from '../support/flink-files.ts';
import { storageContract } from '../support/storage-contract.ts';

function useStore(start: () => Promise<Emulator>, extra: Record<string, string> = {}) {
  let container: BridgeContainer;
  const store = {
    emulator: undefined as unknown as Emulator,
    storage: undefined as unknown as Storage,
    async otherClient(properties: Record<string, string> = {}, env = {}) {
      const other = await startBridgeFor(store.emulator, properties, env);
      onTestFinished(() => other.container.stop());
      return other.storage;
    },
  };
  beforeAll(async () => {
    store.emulator = await start();
    ({ container, storage: store.storage } = await startBridgeFor(store.emulator, extra));
  });
  afterAll(async () => {
    await container?.stop();
    await store.emulator?.stop();
  });

  storageContract(() => ({ storage: store.storage, roots: [store.emulator.root] }), { files: 100 });

  test("sees another client's claim and deletion at once", async () => {
    const runs = `${store.emulator.root}/shared/runs`;
    const other = await store.otherClient();
    await other.write(`${runs}/1/claim.json`, '1');
    expect(await store.storage.list(runs)).toEqual(['1']);
    expect(await store.storage.size(`${runs}/1/claim.json`)).toBe(1);
    await other.write(`${runs}/2/claim.json`, '2');
    await other.removeTree(`${runs}/1`);
    expect(await store.storage.list(runs)).toEqual(['2']);
    expect(await store.storage.size(`${runs}/1/claim.json`)).toBeUndefined();
  });
  return store;
}

async function expectNoAbsence(storage: Storage, location: string, reason: string | RegExp) {
  await expect(storage.list(location)).rejects.toThrow(reason);
  await expect(storage.size(location)).rejects.toThrow(reason);
  await expect(storage.read(location)).rejects.toThrow(reason);
  await expect(storage.removeTree(location)).rejects.toThrow(reason);
}

/** As a JobManager that is killed while it writes checkpoint 8 may leave them. */
async function cutOffCheckpoints(storage: Storage, root: string) {
  await storage.write(`${root}/job/chk-7/_metadata`, metadataOf(7, 'Checkpoint'));
  await storage.write(`${root}/job/chk-8/_metadata`, '');
  return `${root}/job`;
}

describe('gs', () => {
  const store = useStore(startGcs, { 'gs.performance.cache.enable': 'true' });

  test('a missing bucket is not absence', async () => {
    await expectNoAbsence(store.storage, 'gs://missing/x', 'the bucket does not exist');
    await expect(store.storage.write('gs://missing/x', 'x')).rejects.toThrow('the bucket does not exist');
  });

  test('a missing key file is not absence', async () => {
    const storage = await store.otherClient(
      { 'gs.auth.service.account.enable': 'true', 'gs.auth.null.enable': 'false' },
      { GOOGLE_APPLICATION_CREDENTIALS: '/no/such/key.json' },
    );
    await expect(storage.size(`${store.emulator.root}/x`)).rejects.toThrow('/no/such/key.json');
  });
});

describe('wasb', () => {
  const store = useStore(startAzurite);

  test('a missing container is not absence', async () => {
    const location = `${store.emulator.root.replace(/\w+@/, 'missing@')}/x`;
    await expectNoAbsence(store.storage, location, 'the container does not exist');
  });

  test('a wrong key is not absence, and is not repeated', async () => {
    const [name] = Object.keys(store.emulator.properties);
    const key = Buffer.from('a key that is mistaken').toString('base64');
    const storage = await store.otherClient({ [name!]: key });
    const message = await storage.list(`${store.emulator.root}/x`).then(String, String);
    expect(message).toMatch(/^Error: Could not list .*authenticate/);
    expect(message).not.toContain(key);
  });

  test('the abfs plugin starts, and what Azurite cannot answer is not absence', async () => {
    const storage = await store.otherClient({ 'fs.azure.always.use.https': 'false' });
    await expect(storage.list(`${store.emulator.root.replace('wasb', 'abfs')}/x`)).rejects.toThrow(
      '"Bad Request", 400',
    );
  });

  test('an empty _metadata is a snapshot that never completed', async () => {
    const { storage, emulator } = store;
    expect(await newestCheckpoint(storage, await cutOffCheckpoints(storage, emulator.root))).toMatchObject({
      id: 7,
    });
    await storage.write(`${emulator.root}/savepoints/savepoint-abcdef-1/_metadata`, '');
    expect(await finalSavepoint(storage, `${emulator.root}/savepoints`, 'abcdef00')).toBeUndefined();
  });
});

describe('hdfs', () => {
  const store = useStore(startHdfs);

  test('an empty _metadata is damage, since Flink renames a whole one into place', async () => {
    const { storage, emulator } = store;
    const newest = await newestCheckpoint(storage, await cutOffCheckpoints(storage, emulator.root));
    await expect(requireWhole(storage, newest!.path)).rejects.toThrow('chk-8/_metadata is damaged');
  });

  test('a path with no scheme is on the default file system', async () => {
    const storage = await store.otherClient({ 'fs.default-scheme': `${store.emulator.root}/` });
    await storage.write('/default/record', 'x');
    expect(await store.storage.list(`${store.emulator.root}/default`)).toEqual(['record']);
  });
});
