// How one JobManager takes over from another that is still alive, with no hub.
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { jobIdOf, guardRequestOf, SIDECAR_HOOKS } from '../../test/support/flink-files.ts';
import { storeForTest } from '../../test/support/store.ts';
import { startRun } from './start-run.ts';
import { holdLease } from './lease.ts';
import { listRuns, recordStop } from './runs.ts';

const LEASE_MS = 3000;

function setUp() {
  const place = storeForTest();
  const { store, storage, put } = place;
  /** A JobManager that runs until its guard gives up the lease, and completes a checkpoint even then. */
  async function start(launch: number, change: any = {}) {
    const request = guardRequestOf(store, launch, { leaseMs: LEASE_MS, ...change });
    const lease = new AbortController();
    onTestFinished(() => lease.abort());
    const pod = { claimed: '', isKilled: false, last: undefined as string | undefined };
    const { result, run, deleteOldRuns } = await startRun(storage, request, {
      ...SIDECAR_HOOKS,
      stop: lease.signal,
      onClaiming: (claimed) => (pod.claimed = claimed),
      setDeadline(deadline) {
        if (deadline > 0) return;
        pod.isKilled = true;
        pod.last = run && put(`${run}/checkpoints/${request.jobId}/chk-127/_metadata`);
        if (!request.isHighlyAvailable) void recordStop(storage, pod.claimed);
      },
    });
    await deleteOldRuns?.();
    return Object.assign(pod, { result: result as any, run });
  }
  return { ...place, start, runs: () => listRuns(storage, store) };
}

test.each([{}, { isSubmitted: true }, { isHighlyAvailable: true }])(
  'with %j, the next launch starts from the last checkpoint that the old JobManager completed',
  async (mode) => {
    const { start } = setUp();
    const old = await start(1, mode);
    const { result } = await start(2, mode);
    expect(result.restoreFrom).toMatch(/chk-127/);
    expect(result.restoreFrom).toBe(old.last);
  },
);

test("a submitted job's JobManagers of one launch stop each other, and leave one run with state", async () => {
  const { start, runs } = setUp();
  const mode = { isSubmitted: true };
  const pods = [await start(1, mode), await start(1, mode), await start(1, mode)];
  expect(pods.map(({ isKilled }) => isKilled)).toEqual([true, true, false]);
  expect(pods.map(({ result }) => result.restoreFrom)).toEqual([undefined, undefined, undefined]);
  expect(await runs()).toEqual([pods[2]!.claimed, pods[0]!.run]);
  expect((await start(2, mode)).result.restoreFrom).toBe(pods[0]!.last);
});

test('a standby holds the lease on the run that it shares', async () => {
  const { start, runs } = setUp();
  const mode = { isHighlyAvailable: true };
  const pods = [await start(1, mode), await start(1, mode)];
  expect(await runs()).toHaveLength(1);
  await start(2, mode);
  expect(pods.map(({ isKilled }) => isKilled)).toEqual([true, true]);
});

test("a session's JobManager outlasts the one before, and deletes its claim", async () => {
  const { start, runs } = setUp();
  const old = await start(1, { isSession: true });
  const next = await start(1, { isSession: true });
  expect([old.isKilled, next.result.type]).toEqual([true, 'cleared']);
  expect(await runs()).toEqual([next.claimed]);
});

test('a job that has changed its checkpoint directory stops the JobManager in the old one', async () => {
  const { root, store, start } = setUp();
  const old = await start(1);
  const origin = { type: 'First', since: 1, stores: [store] };
  const { result } = await start(2, { store: `${root}/other`, origin, formerLeaseStores: [store] });
  expect(result.restoreFrom).toMatch(/chk-127/);
  expect(result.restoreFrom).toBe(old.last);
});

test("a FlinkJob that has left a silent session cluster stops that cluster's JobManager", async () => {
  const { root, store, storage, start } = setUp();
  const session = await start(1, { isSession: true, uid: 'session', store: `${root}/session` });
  const { result } = await startRun(
    storage,
    guardRequestOf(store, 2, { formerLeaseStores: [`${root}/session`] }),
  );
  expect([result.type, session.isKilled]).toEqual(['cleared', true]);
});

test('a job that leaves a store does not stop another resource that has taken it', async () => {
  const { root, store, start } = setUp();
  await start(1);
  const other = await start(1, { uid: 'other', origin: { type: 'Requested', since: 1, request: 'a' } });
  const before = await listRuns(storeForTest().storage, store);
  await start(2, { store: `${root}/other`, formerLeaseStores: [store] });
  expect(before[0]).toBe(other.claimed);
  expect(await listRuns(storeForTest().storage, store)).toEqual(before);
});

test('a job does not take its store back from another resource, unless it is asked to', async () => {
  const { start, runs } = setUp();
  const { run } = await start(1, { isSubmitted: true });
  const other = await start(1, { uid: 'other', origin: { type: 'Latest', since: 1, request: 'a' } });
  const witness = { launch: 1, directory: `${run}/checkpoints/${jobIdOf(1)}` };
  const { result } = await start(2, { isSubmitted: true, origin: { type: 'First', since: 1, witness } });
  expect(result).toMatchObject({ reason: 'Superseded', isOwn: false });
  expect(await runs()).toHaveLength(2);
  const asked = await start(3, { origin: { type: 'Latest', since: 3, request: 'b' } });
  expect([asked.result.type, asked.result.restoreFrom]).toEqual(['cleared', other.last]);
});

test('a job that was stopped does not resume over another resource that has taken its store since', async () => {
  const { store, start, remove } = setUp();
  const { run } = await start(1);
  const other = await start(1, { uid: 'other', origin: { type: 'Latest', since: 1, request: 'a' } });
  remove(run!);
  const { result } = await start(2, { origin: { type: 'Handover', since: 2, store } });
  expect([result.reason, other.isKilled]).toEqual(['Superseded', false]);
});

test('a standby whose state has gone is refused, and does not start empty', async () => {
  const { root, start, put, remove } = setUp();
  const path = put(`${root}/saved/_metadata`);
  const mode = { isHighlyAvailable: true, origin: { type: 'Requested', since: 1, path } };
  await start(1, mode);
  remove(path);
  expect((await start(1, mode)).result.reason).toBe('StateMissing');
});

test('a checkpoint that an unfenced JobManager has since replaced gives way to its successor', async () => {
  const { store, storage, put, remove } = setUp();
  const { run } = await startRun(storage, guardRequestOf(store, 1));
  const folder = `${run}/checkpoints/${jobIdOf(1)}`;
  const chosen = put(`${folder}/chk-92/_metadata`);
  expect((await startRun(storage, guardRequestOf(store, 2))).result).toMatchObject({ restoreFrom: chosen });
  remove(`${folder}/chk-92`);
  const successor = put(`${folder}/chk-127/_metadata`);
  const from = async (origin: any) =>
    (await startRun(storage, guardRequestOf(store, origin.since, { origin }))).result;
  expect(await from({ type: 'Requested', path: chosen, since: 3 })).toMatchObject({ reason: 'StateMissing' });
  expect(await from({ type: 'Latest', request: 'a', since: 4 })).toMatchObject({ restoreFrom: successor });
});

test.each([
  [{ leaseMs: 60_000 }, true, 4320],
  [{ leaseMs: 60_000 }, false, 8640],
  [{ leaseMs: 30_000, canFailOver: true }, true, 17_280],
])('a lease of %j, with the store answering: %s, costs %i listings a day', async (terms, isUp, expected) => {
  const DAY_MS = 86_400_000;
  const run = 's3://job/runs/000000-000000001-00000000';
  const stop = new AbortController();
  let [now, listings] = [0, 0];
  const storage: any = {
    async list() {
      listings++;
      if (!isUp) throw new Error('down');
      return [run.split('/').at(-1)];
    },
  };
  async function sleep(ms: number) {
    await new Promise(setImmediate);
    now += ms;
    if (now >= DAY_MS) stop.abort();
  }
  const clock = { now: () => now, sleep };
  holdLease(storage, { ...terms, store: 's3://job', run, clock, setDeadline() {} }, stop.signal);
  await waitFor('the day to pass', () => stop.signal.aborted);
  expect(listings).toBe(expected);
});
