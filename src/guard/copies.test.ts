// What one copy of a job makes of the runs that other copies have left.
import { expect, test } from 'vitest';
import {
  archiveOf,
  jobIdOf,
  metadataOf,
  guardRequestOf,
  SIDECAR_HOOKS,
} from '../../test/support/flink-files.ts';
import { storeForTest } from '../../test/support/store.ts';
import { startRun } from './start-run.ts';
import type { GuardRequest } from './protocol.ts';
import { listRuns, nameOf, recordStop } from './runs.ts';

function setUp() {
  const place = storeForTest();
  const { store, storage, put } = place;
  /** A run of the copy that has this epoch, which has stopped again by the time that it returns. */
  async function start(epoch: number, change: Partial<GuardRequest> = {}): Promise<any> {
    const jobId = jobIdOf(epoch);
    const request = guardRequestOf(store, 1, {
      uid: `copy-${epoch}`,
      jobId,
      epoch,
      lineage: 'job',
      leaseMs: 5000,
      archive: `${store}/ends`,
      savepoints: `${store}/savepoints`,
      ...change,
    });
    const lease = new AbortController();
    const { result, run } = await startRun(storage, request, { ...SIDECAR_HOOKS, stop: lease.signal });
    lease.abort();
    if (run) await recordStop(storage, run);
    return {
      ...result,
      run,
      checkpoint: (id: number) => put(`${run}/checkpoints/${jobId}/chk-${id}/_metadata`),
    };
  }
  return { ...place, start, runs: () => listRuns(storage, store) };
}

const heir = (more: object = {}) =>
  ({ origin: { type: 'First', since: 1, inherited: { hasRun: true }, ...more } }) as const;

test('a copy resumes from the newest state of the one before, and says how old that is', async () => {
  const { start } = setUp();
  const state = (await start(1)).checkpoint(7);
  const second = await start(2, heir());
  expect(second).toMatchObject({
    restoreFrom: state,
    facts: { run: nameOf(second.run), stateTime: expect.stringMatching(/^20/) },
  });
  expect(second.run).toMatch(/000002-000000002-/);
});

test('a copy with a lower epoch claims nothing, and reports the highest', async () => {
  const { start, runs } = setUp();
  await start(4);
  expect(await start(2)).toMatchObject({ reason: 'Superseded', epoch: 4, isOwn: false });
  expect(await runs()).toHaveLength(1);
});

test.each([{ hasRun: true }, { run: '000001-000000009-00000000' }])(
  'a store without %j is another store',
  async (inherited) => {
    const { start, runs } = setUp();
    expect(await start(2, heir({ inherited }))).toMatchObject({ reason: 'StoreDiffers' });
    expect(await runs()).toEqual([]);
  },
);

test("another job's runs, and those of a copy that may run on unfenced, are not taken over", async () => {
  const { start, runs } = setUp();
  const state = (await start(1, { leaseMs: undefined })).checkpoint(1);
  expect(await start(2, heir())).toMatchObject({ reason: 'EarlierState' });
  expect(await start(2, { ...heir(), lineage: 'other', stopped: [1] })).toMatchObject({
    reason: 'EarlierState',
  });
  expect(await runs()).toHaveLength(1);
  expect((await start(2, { ...heir(), stopped: [1] })).restoreFrom).toBe(state);
});

test('a savepoint that was handed over gives way to whatever ran after it', async () => {
  const { start, store, put } = setUp();
  (await start(1)).checkpoint(1);
  const path = put(`${store}/elsewhere/_metadata`, metadataOf(2, 'Suspend Savepoint'));
  const handed = { origin: { type: 'Handover', path, since: 1, sinceEpoch: 2, inherited: {} } } as const;
  const second = await start(2, handed);
  expect(second.restoreFrom).toBe(path);
  const state = second.checkpoint(3);
  expect((await start(3, handed)).restoreFrom).toBe(state);
  // Nor does the first copy go back to it, at an upgrade that it began long ago.
  const upgrade = {
    uid: 'copy-1',
    launch: 2,
    origin: { type: 'Handover', path, since: 2, sinceEpoch: 1 },
  } as const;
  expect((await start(4, upgrade)).restoreFrom).toBe(state);
});

test('the final savepoint of a copy that was lost as it stopped beats its last checkpoint', async () => {
  const { start, store, put } = setUp();
  (await start(1)).checkpoint(3);
  const final = put(`${store}/savepoints/savepoint-010101-a/_metadata`, metadataOf(4, 'Suspend Savepoint'));
  expect((await start(2, { ...heir(), isRecovery: true })).restoreFrom).toBe(final);
});

test('a request in the manifest is acted on by the first copy to run, and by no other', async () => {
  const { start, store, put } = setUp();
  (await start(1)).checkpoint(1);
  const path = put(`${store}/chosen/_metadata`);
  const asked = { ...heir({ request: 'r', path }), used: ['r'] };
  const second = await start(2, asked);
  expect(second.restoreFrom).toBe(path);
  const state = second.checkpoint(5);
  expect((await start(3, asked)).restoreFrom).toBe(state);
});

test.each([
  ['FINISHED', true, 'ended'],
  ['CANCELED', true, 'ended'],
  ['CANCELED', false, 'cleared'],
  ['FAILED', true, 'cleared'],
])('after a copy that ended %s, with isRecovery %s, the next is %s', async (state, isRecovery, type) => {
  const { start, store, put } = setUp();
  (await start(1)).checkpoint(1);
  put(`${store}/ends/${jobIdOf(1)}`, archiveOf(jobIdOf(1), state));
  expect((await start(2, { ...heir(), isRecovery })).type).toBe(type);
});

test.each([0, 10, 3000, -1])(
  'metadata that is cut at byte %i is not passed over for the checkpoint before',
  async (end) => {
    const { start, put } = setUp();
    const first = await start(1);
    first.checkpoint(1);
    put(first.checkpoint(2), metadataOf(2, 'Checkpoint').subarray(0, end));
    expect(await start(2, heir())).toMatchObject({
      reason: 'StateUnreadable',
      message: expect.stringContaining('chk-2/_metadata'),
    });
  },
);

test('the stored form of a fenced run is read', async () => {
  const { start, store, put } = setUp();
  const run = `${store}/runs/000001-000000001-0a1b2c3d`;
  put(
    `${run}/claim.json`,
    '{"format":1,"uid":"a","launch":1,"jobId":"j","used":[],"isWatched":true,"lineage":"job","leaseMs":120000}\n',
  );
  put(`${run}/restore.json`, '{"format":1}\n');
  put(`${run}/stopped.json`, '{"format":1}\n');
  const state = put(`${run}/checkpoints/j/chk-2/_metadata`);
  expect((await start(2, heir())).restoreFrom).toBe(state);
});

test('under another address, only the very run shows that a store is the same', async () => {
  const { start } = setUp();
  await start(1);
  const { run } = await start(1);
  const from = (name: string) => heir({ inherited: { store: 's3://another', run: name } });
  expect(await start(2, from('000001-000000001-00000000'))).toMatchObject({ reason: 'StoreDiffers' });
  expect((await start(2, from(nameOf(run)))).type).toBe('cleared');
});
