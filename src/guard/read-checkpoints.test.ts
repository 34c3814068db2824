import { expect, test } from 'vitest';
import { archiveOf, jobIdOf, metadataOf, stoppedIn } from '../../test/support/flink-files.ts';
import { storeForTest } from '../../test/support/store.ts';
import { finalSavepoint, newestCheckpoint, readArchivedJob } from './read-checkpoints.ts';
import { UnreadableRecord } from './runs.ts';

const id = jobIdOf(1);

test('the newest checkpoint is the highest number that has metadata', async () => {
  const { store, storage, put } = storeForTest();
  expect(await newestCheckpoint(storage, store)).toBeUndefined();
  for (const file of ['chk-9/_metadata', 'chk-10/_metadata', 'chk-11/data', 'chk-12.bak/_metadata'])
    put(`${store}/${file}`);
  expect(await newestCheckpoint(storage, store)).toEqual({ id: 10, path: `${store}/chk-10` });
});

test("the final savepoint is this job's newest complete stop, never a periodic one", async () => {
  const { store, storage, put } = storeForTest();
  put(`${store}/savepoint-010101-a/_metadata`, metadataOf(9, 'Savepoint'));
  put(`${store}/savepoint-020202-b/_metadata`, metadataOf(8, 'Suspend Savepoint'));
  put(`${store}/savepoint-010101-c/data`);
  expect(await finalSavepoint(storage, store, id)).toBeUndefined();
  put(`${store}/savepoint-010101-d/_metadata`, metadataOf(7, 'Terminate Savepoint'));
  put(`${store}/savepoint-010101-e/_metadata`, metadataOf(6, 'Suspend Savepoint'));
  expect(await finalSavepoint(storage, store, id)).toEqual({
    id: 7,
    path: `${store}/savepoint-010101-d`,
    stoppedJob: true,
  });
});

test('metadata from before Flink 1.16 does not say whether the job stopped', async () => {
  const { store, storage, put } = storeForTest();
  put(`${store}/savepoint-010101-a/_metadata`, metadataOf(3, 'Savepoint', 3));
  expect(await finalSavepoint(storage, store, id)).toMatchObject({ id: 3, stoppedJob: undefined });
});

test.each(['', 'short', 'long enough, but not what Flink writes'])(
  'savepoint metadata %j is damage',
  async (text) => {
    const { store, storage, put } = storeForTest();
    put(`${store}/savepoint-010101-a/_metadata`, text);
    await expect(finalSavepoint(storage, store, id)).rejects.toThrow(UnreadableRecord);
  },
);

test.each([
  ['FAILED', { completed: null, savepoint: null }, { hadCheckpoints: false }],
  ['CANCELED', { completed: { id: 1 } }, { hadCheckpoints: true }],
  ['FINISHED', stoppedIn('sp'), { hadCheckpoints: false, savepoint: 'sp' }],
  [
    'FINISHED',
    { savepoint: { checkpoint_type: 'SAVEPOINT', external_path: 'sp' } },
    { hadCheckpoints: false },
  ],
])('reads the end of a %s job with %j', async (state, latest, expected) => {
  const { store, storage, put } = storeForTest();
  expect(await readArchivedJob(storage, store, id)).toBeUndefined();
  put(`${store}/${id}`, archiveOf(id, state, latest));
  expect(await readArchivedJob(storage, store, id)).toEqual({ state, ...expected });
});

test.each(['', '{"archive":[', '{}', archiveOf(jobIdOf(2), 'FAILED')])(
  'end record %# is damage, not absence',
  async (text) => {
    const { store, storage, put } = storeForTest();
    put(`${store}/${id}`, text);
    await expect(readArchivedJob(storage, store, id)).rejects.toThrow(UnreadableRecord);
  },
);
