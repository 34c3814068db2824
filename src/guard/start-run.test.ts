import { describe, expect, test } from 'vitest';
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
import { listRuns, recordFirstCheckpoint } from './runs.ts';

function setUp() {
  const place = storeForTest();
  const { store, storage, put } = place;
  async function start(launch = 1, change: Partial<GuardRequest> = {}): Promise<any> {
    const where = { archive: `${store}/ends`, savepoints: `${store}/savepoints` };
    const { result, run, deleteOldRuns } = await startRun(
      storage,
      guardRequestOf(store, launch, { ...where, ...change }),
      SIDECAR_HOOKS,
    );
    await deleteOldRuns?.();
    const checkpoint = (id: number) => put(`${run}/checkpoints/${jobIdOf(launch)}/chk-${id}/_metadata`);
    return { ...result, run, checkpoint };
  }
  return { ...place, start, runs: () => listRuns(storage, store) };
}

describe('the restore point', () => {
  test('survives a second loss before the first new checkpoint', async () => {
    const { start } = setUp();
    const first = await start();
    expect(first).toMatchObject({ type: 'cleared', restoreFrom: undefined });
    const state = first.checkpoint(3);
    const later = [await start(), await start(), await start(2)];
    expect(later.map(({ restoreFrom }) => restoreFrom)).toEqual([state, state, state]);
    expect(new Set([first, ...later].map(({ checkpoints }) => checkpoints)).size).toBe(4);
  });

  test('is the final savepoint of a stop that nobody saw end, and never a periodic one', async () => {
    const { start, store, put } = setUp();
    const stop = (launch: number) =>
      ({ origin: { type: 'First', since: launch, stoppingIn: `${store}/savepoints` } }) as const;
    const state = (await start()).checkpoint(3);
    put(`${store}/savepoints/savepoint-010101-a/_metadata`, metadataOf(4, 'Savepoint'));
    const second = await start(2, stop(1));
    expect(second.restoreFrom).toBe(state);
    second.checkpoint(5);
    const final = put(`${store}/savepoints/savepoint-020202-b/_metadata`, metadataOf(6, 'Suspend Savepoint'));
    expect((await start(3, stop(1))).restoreFrom).toBe(final);
  });

  test('is found where Flink made no folder for the job', async () => {
    const { start, put } = setUp();
    const state = put(`${(await start()).run}/checkpoints/chk-4/_metadata`);
    expect((await start(2)).restoreFrom).toBe(state);
  });

  test('is found in the store that an earlier launch used', async () => {
    const { start, store } = setUp();
    const state = (await start()).checkpoint(1);
    const moved = await start(2, {
      store: `${store}-new`,
      origin: { type: 'First', since: 1, stores: [store] },
    });
    expect(moved.restoreFrom).toBe(state);
  });

  test('must exist, or nothing is claimed', async () => {
    const { start, store, runs } = setUp();
    const result = await start(1, { origin: { type: 'First', path: `${store}/typo`, since: 1 } });
    expect(result).toMatchObject({ reason: 'StateMissing', message: expect.stringContaining('/typo') });
    expect(await runs()).toEqual([]);
  });

  test('is not replaced by older state when recorded checkpoints have gone', async () => {
    const { start, storage, remove } = setUp();
    (await start()).checkpoint(1);
    const { run, checkpoint } = await start();
    await recordFirstCheckpoint(storage, run, `${run}/checkpoints/${jobIdOf(1)}`);
    remove(checkpoint(2));
    expect(await start()).toMatchObject({ type: 'refused', reason: 'StateMissing' });
  });

  test('is not taken from a run that only claimed', async () => {
    const { start, remove } = setUp();
    const state = (await start()).checkpoint(1);
    remove(`${(await start()).run}/restore.json`);
    expect((await start()).restoreFrom).toBe(state);
  });

  test('is not guessed when the store cannot be listed', async () => {
    const { store, storage } = setUp();
    const broken = { ...storage, list: () => Promise.reject(new Error('timed out')) };
    expect(await startRun(broken, guardRequestOf(store, 1), SIDECAR_HOOKS)).toEqual({
      result: { type: 'refused', reason: 'StoreUnreachable', message: 'timed out' },
    });
  });
});

describe('pruning', () => {
  test('waits until a newer run has completed a checkpoint', async () => {
    const { start, runs, put, store, storage } = setUp();
    const first = await start();
    first.checkpoint(1);
    put(`${store}/ends/${jobIdOf(1)}`, archiveOf(jobIdOf(1), 'CANCELED'));
    await start(2);
    const third = await start(2);
    expect(await runs()).toHaveLength(3);
    third.checkpoint(2);
    const fourth = await start(2);
    expect(await runs()).toEqual([fourth.run, third.run]);
    expect(await storage.list(`${store}/ends`)).toEqual([]);
  });

  test("spares the run that holds the chosen state, and a history server's archive", async () => {
    const { start, runs, put, store, storage } = setUp();
    const archive = `${store}-history`;
    await start(1, { archive });
    const holder = await start(2, { archive });
    const path = holder.checkpoint(1);
    const last = await start(3, { archive });
    put(`${archive}/${jobIdOf(1)}`);
    const next = await start(4, { archive, origin: { type: 'Handover', path, since: 4 } });
    expect(await runs()).toEqual([next.run, last.run, holder.run]);
    expect(await storage.list(archive)).toEqual([jobIdOf(1)]);
  });

  test('does not follow a request to start empty', async () => {
    const { start, runs } = setUp();
    await start();
    (await start()).checkpoint(1);
    expect(await start(2, { origin: { type: 'Requested', since: 2 } })).toMatchObject({
      type: 'cleared',
      restoreFrom: undefined,
    });
    expect(await runs()).toHaveLength(3);
  });
});

test('highly available JobManagers share one run for each launch', async () => {
  const { start, runs } = setUp();
  const shared = { isHighlyAvailable: true };
  const standbys = await Promise.all([1, 1, 1].map((launch) => start(launch, shared)));
  const [run] = await runs();
  expect(standbys.map((each) => each.run)).toEqual([run, run, run]);
  const state = standbys[0].checkpoint(4);
  expect(await start(1, shared)).toMatchObject({ run, restoreFrom: state });
  expect((await start(2, shared)).restoreFrom).toBe(state);
  expect(await runs()).toHaveLength(2);
});

test.each([
  ['claim.json', '{"format":1,"ui', 'damaged'],
  ['claim.json', undefined, 'no claim.json'],
  ['restore.json', '', 'damaged'],
  ['restore.json', '[]', 'damaged'],
  ['restore.json', undefined, 'no restore.json'],
  ['restore.json', '{"format":2}', 'later Spillway'],
  ['first-checkpoint.json', '{"format":2}', 'later Spillway'],
])('%s holding %j stalls', async (file, text, words) => {
  const { start, put, remove, runs } = setUp();
  const { run, checkpoint } = await start();
  checkpoint(1);
  if (text === undefined) remove(`${run}/${file}`);
  else put(`${run}/${file}`, text);
  expect(await start()).toMatchObject({ reason: 'StateUnreadable', message: expect.stringContaining(words) });
  expect(await runs()).toEqual([run]);
});

// With no jobId the guard looks in the wrong folder, finds nothing, and takes the run to have made no state.
test('a claim that has lost its job id stalls', async () => {
  const { start, put } = setUp();
  const { run, checkpoint } = await start();
  checkpoint(1);
  put(`${run}/claim.json`, '{"format":1,"uid":"uid-1","launch":1,"used":[],"isWatched":true}');
  expect(await start()).toMatchObject({ type: 'refused', reason: 'StateUnreadable' });
});

// Users' stores hold these bytes. Add a fixture for a new format; never edit this one.
describe('format 1', () => {
  function stored() {
    const place = setUp();
    const { store, put } = place;
    const run = `${store}/runs/000003-000000041-0a1b2c3d`;
    put(
      `${run}/claim.json`,
      `{"format":1,"uid":"uid-1","launch":7,"jobId":"abcdef00abcdef00abcdef00abcdef00","used":["0123456789ab"],"archive":"${store}/ends","savepoints":"${store}/saved","isWatched":true}\n`,
    );
    put(`${run}/restore.json`, `{"format":1,"from":"${store}/before/_metadata"}\n`);
    put(`${store}/before/_metadata`);
    return { ...place, run };
  }

  test('gives the restore point, and the next run follows it in its epoch', async () => {
    const { start, store } = stored();
    expect(await start(8)).toMatchObject({
      restoreFrom: `${store}/before/_metadata`,
      run: expect.stringMatching(/\/runs\/000003-000000042-[0-9a-f]{8}$/),
    });
  });

  test.each([
    ['RUN/checkpoints/abcdef00abcdef00abcdef00abcdef00/chk-2/_metadata', metadataOf(2, 'Checkpoint')],
    ['STORE/saved/savepoint-abcdef-1/_metadata', metadataOf(2, 'Suspend Savepoint')],
  ])('leads to %s', async (file, content) => {
    const { start, store, run, put } = stored();
    const state = put(
      file.replace(/^RUN|^STORE/, (root) => (root === 'RUN' ? run : store)),
      content,
    );
    expect((await start(8)).restoreFrom).toBe(state);
  });

  test('names a checkpoint directory that the job chose', async () => {
    const { start, store, run, put } = stored();
    put(`${run}/first-checkpoint.json`, `{"format":1,"directory":"${store}/own"}\n`);
    const state = put(`${store}/own/chk-2/_metadata`);
    expect((await start(8)).restoreFrom).toBe(state);
  });

  test('tells which requests are used up, and where the end is recorded', async () => {
    const { start, store, put } = stored();
    const origin = { type: 'First', since: 1, request: '0123456789ab' };
    expect((await start(1, { uid: 'uid-2', origin })).reason).toBe('EarlierState');
    const jobId = 'abcdef00'.repeat(4);
    put(`${store}/ends/${jobId}`, archiveOf(jobId, 'CANCELED'));
    expect(await start(7)).toMatchObject({ type: 'ended', state: 'CANCELED' });
  });
});
