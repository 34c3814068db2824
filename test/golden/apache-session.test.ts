// A session FlinkDeployment and its FlinkSessionJobs, with the whole operator on a stopped clock.
//
// Modules that first load under its fake timers must not reach other files. Options that differ get it a worker of its own.
// @vitest-environment-options {"ownWorker":"session"}
import crypto from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { JobManager } from '../../sandbox/faults/job-manager.ts';
import { fetchJar } from '../../src/jars/fetch.ts';
import { JarProblem } from '../../src/jars/problem.ts';
import { conditionOf } from '../support/conditions.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { flinkSessionJob } from '../support/flink-session-job.ts';
import { mergePatch } from './api-server.ts';
import { Lifecycle } from './lifecycle.ts';

// Each operator that fetches a jar removes its folder as the process exits.
process.setMaxListeners(20);

const BLOCK_ON = 'kubernetes.operator.session.deletion.block-on';
const NO_STORE = { 'execution.checkpointing': {} };

const inData = (manifest: any) => mergePatch(manifest, { metadata: { namespace: 'data' } });
const sessionWith = (flinkConfiguration: object = {}) =>
  inData(flinkDeployment('session', { job: null, flinkConfiguration }));
const jobWith = (job: object = {}, spec: object = {}) =>
  inData(flinkSessionJob('orders', { job: { args: ['v1'], ...job }, ...spec }));
const [SESSION, JOB] = [sessionWith(), jobWith()];

const read = (life: Lifecycle, { kind, metadata }: any) => life.server.get(kind, metadata.name);
const readyOf = (life: Lifecycle, manifest: any) => conditionOf(read(life, manifest), 'Ready');
const jobManagerOf = (life: Lifecycle) => life.server.get('Pod', 'session-0');

/** Moves the clock, and then lets one poll pass. */
const skip = (life: Lifecycle, seconds: number) =>
  life.step('later', 12, () => vi.setSystemTime(Date.now() + seconds * 1000));

/** Starts both, goes on with the story, and returns what Flink did with jobs. */
async function run(session: any, job: any, story: (life: Lifecycle) => Promise<void>) {
  const record = await Lifecycle.record(
    'flink',
    async (life) => {
      // Each download needs a file of its own.
      vi.mocked(crypto.randomUUID).mockReset();
      await life.create(session, 5);
      if (job) await life.create(job, 20);
      await story(life);
    },
    ['apache-flink'],
  );
  return record
    .match(/(?<=Flink: job )(?!seen).*/g)
    ?.map((line) => line.replace(/s3:\S*(savepoint|chk)-\d+\S*/, '$1'));
}

/** Answers in Flink's place for as long as `answer` gives anything. */
function intercept(answer: (path: string) => any) {
  // oxlint-disable-next-line typescript/unbound-method
  const real = JobManager.prototype.answer;
  return vi.spyOn(JobManager.prototype, 'answer').mockImplementation(function (this: JobManager, ...request) {
    return answer(request[1]) ?? real.apply(this, request);
  });
}

const withoutCheckpoints = () =>
  intercept((path) =>
    path.includes('/checkpoints') ? { code: 404, body: { errors: ['not enabled'] } } : undefined,
  );

test.each([
  ['savepoint', {}, ['stopped with savepoint', 'v1 started from savepoint']],
  ['last-state', {}, ['cancelled', 'v1 started from chk']],
  ['stateless', {}, ['cancelled', 'v1 started from chk']],
  ['stateless', NO_STORE, ['cancelled', 'v1 started from nothing']],
])(
  'a %s job on a cluster with %j is stopped for an edit of that, and comes back',
  async (upgradeMode, keys, expected) => {
    const journal = await run(sessionWith(keys), jobWith({ upgradeMode }), async (life) => {
      if (keys === NO_STORE) withoutCheckpoints();
      const { uid } = jobManagerOf(life).metadata;
      await life.edit(SESSION, { spec: { image: 'flink:1.20.1' } }, 40);
      expect(jobManagerOf(life).metadata.uid).not.toBe(uid);
      expect(readyOf(life, JOB).reason).toBe('JobRunning');
    });
    expect(journal).toEqual(['v1 started from nothing', ...expected]);
  },
);

test('a stateless job with no store comes back after its JobManager is lost', async () => {
  const journal = await run(sessionWith(NO_STORE), JOB, async (life) => {
    await life.delete(jobManagerOf(life), 30);
    expect(readyOf(life, JOB).reason).toBe('JobRunning');
  });
  expect(journal).toEqual(['v1 started from nothing', 'v1 started from nothing']);
});

test('a submission that fails is tried again, and a restartNonce is an upgrade', async () => {
  const journal = await run(SESSION, undefined, async (life) => {
    const failing = intercept((path) =>
      path.endsWith('/run') ? { code: 400, body: { errors: ['no Kafka'] } } : undefined,
    );
    await life.create(jobWith({ upgradeMode: 'savepoint' }), 10);
    expect(read(life, JOB).status.error).toContain('no Kafka');
    const fetches = vi.mocked(fetchJar).mock.calls.length;
    await life.step('it fails again', 30);
    expect(vi.mocked(fetchJar).mock.calls.length).toBeGreaterThan(fetches);
    failing.mockRestore();
    await skip(life, 120);
    await life.edit(JOB, { spec: { restartNonce: 1 } }, 20);
  });
  expect(journal).toEqual(['v1 started from nothing', 'stopped with savepoint', 'v1 started from savepoint']);
});

test('an edit does not stop the job while its jar cannot be fetched again', async () => {
  const journal = await run(SESSION, JOB, async (life) => {
    vi.mocked(fetchJar).mockRejectedValue(new JarProblem('JarNotFound', 'It has gone.'));
    await life.edit(JOB, { spec: { job: { args: ['v2'] } } }, 15);
    expect(readyOf(life, JOB).reason).toBe('JarNotFound');
  });
  expect(journal).toEqual(['v1 started from nothing']);
});

test("a job's own directories are used in place of its cluster's", () => {
  const flinkConfiguration = { 'state.checkpoints.dir': 's3://own/a', 'state.savepoints.dir': 's3://own/b' };
  return run(SESSION, jobWith({ upgradeMode: 'savepoint' }, { flinkConfiguration }), async (life) => {
    await life.edit(JOB, { spec: { job: { args: ['v2'] } } }, 20);
    expect(read(life, JOB).status.spillway.job).toMatchObject({
      fromSavepoint: expect.stringContaining('s3://own/b/'),
      guard: {
        store: 's3://own/a/spillway/data/flinksessionjob/orders',
        leaseStore: expect.stringContaining('s3://state/checkpoints/'),
      },
    });
  });
});

describe('a deleted cluster', () => {
  test('waits for its FlinkSessionJobs beyond any deadline, and still recovers them', async () => {
    const journal = await run(SESSION, jobWith({ upgradeMode: 'savepoint' }), async (life) => {
      await life.delete(SESSION, 3);
      await skip(life, 3600);
      expect(readyOf(life, SESSION)).toMatchObject({
        reason: 'DeletionBlocked',
        message: expect.stringContaining('orders'),
      });
      await life.delete(jobManagerOf(life), 40);
      expect(readyOf(life, JOB).reason).toBe('JobRunning');
      await life.delete(JOB, 25);
      expect([read(life, JOB), read(life, SESSION)]).toEqual([undefined, undefined]);
    });
    expect(journal?.at(-1)).toBe('stopped with savepoint');
  });

  test('waits for a job that nothing manages, until it is told not to', () =>
    run(SESSION, undefined, async (life) => {
      const other = { jid: 'f'.repeat(32), name: 'other', state: 'RUNNING', tasks: { total: 1, running: 1 } };
      intercept((path) => (path === '/jobs/overview' ? { code: 200, body: { jobs: [other] } } : undefined));
      await life.delete(SESSION, 20);
      expect(readyOf(life, SESSION).message).toContain(other.jid);
      await life.edit(
        SESSION,
        { spec: { flinkConfiguration: { [`${BLOCK_ON}-unmanaged-jobs`]: false } } },
        3,
      );
      expect(read(life, SESSION)).toBeUndefined();
    }));

  test('goes at the deadline if its JobManager does not answer', () =>
    run(SESSION, undefined, async (life) => {
      intercept(() => ({ code: 503, body: {} }));
      await life.delete(SESSION, 3);
      await skip(life, 570);
      expect(readyOf(life, SESSION).message).toContain('does not answer');
      await skip(life, 20);
      expect(read(life, SESSION)).toBeUndefined();
    }));

  test("goes at once if its JobManager's Deployment has, and its job can then be deleted", () =>
    run(SESSION, JOB, async (life) => {
      await life.delete(SESSION, 3);
      await life.delete(life.server.get('Deployment', 'session'), 20);
      expect(read(life, SESSION)).toBeUndefined();
      expect(readyOf(life, JOB).reason).toBe('ClusterNotFound');
      await life.delete(JOB, 3);
      expect(read(life, JOB)).toBeUndefined();
    }));

  test('waits for nothing if it is told so, and its job returns once it is made again', async () => {
    const session = sessionWith({ [`${BLOCK_ON}-session-jobs`]: false });
    const journal = await run(session, jobWith({ upgradeMode: 'last-state' }), async (life) => {
      await life.delete(session, 20);
      expect(read(life, session)).toBeUndefined();
      await life.create(session, 40);
      expect(readyOf(life, JOB).reason).toBe('JobRunning');
    });
    expect(journal).toHaveLength(2);
  });
});
