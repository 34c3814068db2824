import { describe, expect, test } from 'vitest';
import { archiveOf, jobIdOf, guardRequestOf, SIDECAR_HOOKS } from '../../test/support/flink-files.ts';
import { storeForTest } from '../../test/support/store.ts';
import { startRun } from './start-run.ts';
import type { GuardRequest } from './protocol.ts';

const ZEROS = '0'.repeat(32);
const CHOSEN = 'c'.repeat(32);
const RANDOM = 'fd72014d4c864993a2e5a9287b4a9c5d';
const nested = (cluster: string, application: string, job: string) =>
  `${cluster}/applications/${application}/jobs/${job}`;

function setUp(folder: string, change: Partial<GuardRequest> = {}) {
  const { root, store, storage, put } = storeForTest('spillway/ns/flinkcluster/job');
  const archive = `file://${root}/${folder}`;
  async function start(launch: number) {
    const request = guardRequestOf(store, launch, { archive, ...change });
    const { result, run, deleteOldRuns } = await startRun(storage, request, SIDECAR_HOOKS);
    await deleteOldRuns?.();
    return { result, checkpoint: () => put(`${run}/checkpoints/${jobIdOf(launch)}/chk-1/_metadata`) };
  }
  const end = (file: string, state: string) => put(`${archive}/${file}`, archiveOf(file.slice(-32), state));
  return { start, end, put, archive, storage };
}

const OWN = 'spillway/ns/flinkcluster/job/ends';
const SESSION = 'spillway/ns/flinkcluster/session/ends';
const [first, second] = [jobIdOf(1), jobIdOf(2)];

describe('a finished job stays finished', () => {
  test.each([
    { folder: OWN, file: first },
    { folder: OWN, file: nested(ZEROS, first, first) },
    { folder: OWN, file: nested(CHOSEN, RANDOM, first) },
    { folder: SESSION, file: nested(ZEROS, first, first) },
    { folder: 'history', file: nested(ZEROS, first, first) },
    { folder: 'history', file: nested(CHOSEN, first, first), clusterId: CHOSEN },
  ])('by $file in $folder', async ({ folder, file, clusterId }) => {
    const { start, end } = setUp(folder, { clusterId });
    await start(1);
    end(second, 'FINISHED');
    end(nested(ZEROS, second, second), 'FINISHED');
    expect((await start(1)).result).toMatchObject({ type: 'cleared' });
    end(file, 'FINISHED');
    expect((await start(1)).result).toEqual({ type: 'ended', state: 'FINISHED' });
  });
});

test("a shared archive is never listed, since it may hold every job's", async () => {
  const { start, storage, archive } = setUp('history');
  const list = storage.list.bind(storage);
  const listed: string[] = [];
  storage.list = (directory) => (listed.push(directory), list(directory));
  await start(1);
  await start(1);
  expect(listed).not.toEqual([]);
  expect(listed.filter((directory) => directory.startsWith(archive))).toEqual([]);
});

test.each([
  { folder: OWN, left: [second] },
  { folder: SESSION, left: [second] },
  { folder: 'history', left: [first, second] },
])("an old run takes its application's folder with it, if $folder is ours", async ({ folder, left }) => {
  const { start, end, put, archive, storage } = setUp(folder);
  for (const launch of [1, 2]) {
    const id = jobIdOf(launch);
    (await start(launch)).checkpoint();
    end(nested(ZEROS, id, id), 'CANCELED');
    put(`${archive}/${ZEROS}/applications/${id}/application-summary`, '{}');
  }
  await start(3);
  expect(await storage.list(`${archive}/${ZEROS}/applications`)).toEqual(left);
});

test('of an application that several launches share, only the old job goes', async () => {
  const { start, end, archive, storage } = setUp(OWN);
  for (const launch of [1, 2]) {
    (await start(launch)).checkpoint();
    end(nested(CHOSEN, CHOSEN, jobIdOf(launch)), 'CANCELED');
  }
  await start(3);
  expect(await storage.list(`${archive}/${CHOSEN}/applications/${CHOSEN}/jobs`)).toEqual([second]);
});
