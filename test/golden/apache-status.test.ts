// The status of Apache's kinds and their snapshots, with the whole operator on a stopped clock.
//
// Modules that first load under its fake timers must not reach other files. Options that differ get it a worker of its own.
// @vitest-environment-options {"ownWorker":true}
import { describe, expect, test, vi } from 'vitest';
import { JobManager } from '../../sandbox/faults/job-manager.ts';
import { conditionOf } from '../support/conditions.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { flinkSessionJob } from '../support/flink-session-job.ts';
import { flinkStateSnapshot } from '../support/flink-state-snapshot.ts';
import { mergePatch } from './api-server.ts';
import { Lifecycle } from './lifecycle.ts';

const SNAPSHOT = 'FlinkStateSnapshot';
const DIRECTORY = { 'execution.checkpointing.savepoint-dir': 's3://state/savepoints' };

const LAUNCH = ['UPGRADING UPGRADING DEPLOYING RECONCILING', 'DEPLOYED DEPLOYED DEPLOYING RECONCILING'];
const STABLE = 'STABLE DEPLOYED READY RUNNING';
const PROVING = 'DEPLOYED DEPLOYED READY RUNNING';
const STOPPING = 'UPGRADING UPGRADING READY RUNNING';

const inData = (manifest: any) => mergePatch(manifest, { metadata: { namespace: 'data' } });
const deployment = (flinkConfiguration: object = {}, spec: object = {}) =>
  inData(flinkDeployment('wc', { flinkConfiguration: { ...DIRECTORY, ...flinkConfiguration }, ...spec }));
const snapshot = (name: string, spec?: object) => inData(flinkStateSnapshot(name, 'wc', spec));
const run = (story: (life: Lifecycle) => Promise<void>) => Lifecycle.record('flink', story, ['apache-flink']);

const read = (life: Lifecycle, { kind, metadata }: any) => life.server.get(kind, metadata.name);
const specsIn = ({ reconciliationStatus: { lastReconciledSpec, lastStableSpec } }: any) =>
  [lastReconciledSpec, lastStableSpec].map((text) => text && JSON.parse(text).spec);

/** Gives what other software has been able to read since it was last called, one line for each change. */
function watch(life: Lifecycle, { kind }: any): () => string[] {
  const update = vi.spyOn(life.server, 'update');
  return () => {
    const stored = update.mock.results
      .map(({ value }) => value)
      .filter((each) => each.kind === kind && each.status?.observedGeneration === each.metadata.generation);
    update.mockClear();
    const lines = stored.map(({ status }) =>
      [
        status.lifecycleState,
        status.reconciliationStatus.state,
        status.jobManagerDeploymentStatus,
        status.jobStatus?.state,
      ]
        .filter(Boolean)
        .join(' '),
    );
    return lines.filter((line, index) => line !== lines[index - 1]);
  };
}

describe('status', () => {
  test('follows a launch, an upgrade and a suspension, and a settled job causes no write', () =>
    run(async (life) => {
      const job = deployment();
      const changes = watch(life, job);
      await life.create(job, 20);
      expect(changes()).toEqual([...LAUNCH, STABLE]);
      const { status, spec } = read(life, job);
      expect(conditionOf({ status }, 'Running')).toMatchObject({ status: 'True', reason: 'Running' });
      expect(status.taskManager).toEqual({ replicas: 2, labelSelector: 'component=taskmanager,app=wc' });
      expect(status.clusterInfo).toMatchObject({ 'total-cpu': '3', 'total-memory': String(6 * 2 ** 30) });
      const running = mergePatch(spec, { job: { state: 'running', upgradeMode: 'stateless' } });
      expect(specsIn(status)).toEqual([running, running]);
      const { version } = life.server;
      await life.step('nothing', 50);
      expect(life.server.version).toBe(version);

      await life.edit(job, { spec: { job: { args: ['v2'] } } }, 30);
      expect(changes()).toEqual([STOPPING, ...LAUNCH, PROVING, STABLE]);
      await life.edit(job, { spec: { job: { state: 'suspended' } } }, 15);
      expect(changes()).toEqual([
        STOPPING,
        'SUSPENDED DEPLOYED READY FINISHED',
        'SUSPENDED DEPLOYED MISSING FINISHED',
      ]);
      const suspended = read(life, job).status;
      expect(suspended.jobStatus.upgradeSavepointPath).toBe(suspended.spillway.job.restorePoint.path);
      expect(specsIn(suspended)[0].job).toMatchObject({
        args: ['v2'],
        state: 'suspended',
        upgradeMode: 'savepoint',
      });
      await life.edit(job, { spec: { job: { state: 'running' } } }, 25);
      expect(changes()).toEqual([...LAUNCH, STABLE]);
    }));

  test('keeps the last good spec through an invalid edit and a rollback', () =>
    run(async (life) => {
      const job = deployment({
        'kubernetes.operator.deployment': { 'rollback.enabled': true, 'readiness.timeout': '20 s' },
      });
      await life.create(job, 20);
      const good = read(life, job).status;
      await life.edit(job, { spec: { jobManager: { replicas: 2 } } }, 3);
      const refused = read(life, job).status;
      expect(refused).toMatchObject({
        lifecycleState: 'STABLE',
        reconciliationStatus: good.reconciliationStatus,
      });
      expect(JSON.parse(refused.error)).toMatchObject({ type: 'InvalidSpec' });

      const submit = Reflect.get(JobManager.prototype, 'submit');
      vi.spyOn(JobManager.prototype, 'submit').mockImplementation(function (this: JobManager, submission) {
        return submission.programArgsList?.includes('bad')
          ? { code: 400, body: {} }
          : submit.call(this, submission);
      });
      const changes = watch(life, job);
      await life.edit(job, { spec: { jobManager: { replicas: null }, job: { args: ['bad'] } } }, 70);
      expect(changes().slice(-3)).toEqual([
        'ROLLING_BACK ROLLING_BACK DEPLOYING RECONCILING',
        'ROLLED_BACK ROLLED_BACK DEPLOYING RECONCILING',
        'ROLLED_BACK ROLLED_BACK READY RUNNING',
      ]);
      const [failed, stable] = specsIn(read(life, job).status);
      expect([failed.job.args, stable.job.args, stable.job.upgradeMode]).toEqual([
        ['bad'],
        undefined,
        'savepoint',
      ]);
    }));

  test('says ERROR of a JobManager that cannot start, and holds no secret', () =>
    run(async (life) => {
      const job = deployment(
        { s3: { 'secret-key': 'hunter2-hunter2' } },
        { image: 'flink:absent', job: { upgradeMode: 'savepoint', args: ['--password', 'sesame-sesame'] } },
      );
      await life.create(job, 6);
      const { status } = read(life, job);
      expect(status.jobManagerDeploymentStatus).toBe('ERROR');
      expect(status.error).toMatch(/cannot be pulled.*ImagePullBackOff/);
      expect(specsIn(status)[0].flinkConfiguration.s3).toEqual({ 'secret-key': '***' });
      expect(JSON.stringify(status)).not.toMatch(/hunter2|sesame/);
    }));

  test('of a job that is created suspended shows no launch', () =>
    run(async (life) => {
      const job = deployment({}, { job: { state: 'suspended' } });
      await life.create(job, 3);
      const { status } = read(life, job);
      expect([status.lifecycleState, ...specsIn(status)]).toEqual(['CREATED', undefined, undefined]);
    }));

  test('of a session cluster and its job, which can be saved', () =>
    run(async (life) => {
      const session = deployment({}, { job: null });
      const job = inData(
        flinkSessionJob('orders', {
          deploymentName: 'wc',
          job: { upgradeMode: 'savepoint', jarURI: 'https://example.com/job.jar?own=sesame' },
        }),
      );
      await life.create(session, 5);
      expect(read(life, session).status).toMatchObject({
        lifecycleState: 'STABLE',
        jobManagerDeploymentStatus: 'READY',
      });
      expect(conditionOf(read(life, session), 'Running')).toMatchObject({
        status: 'True',
        reason: 'JobManagerReady',
      });
      const changes = watch(life, job);
      await life.create(job, 25);
      expect(changes()).toEqual(['UPGRADING UPGRADING RECONCILING', 'STABLE DEPLOYED RUNNING']);
      expect(JSON.stringify(read(life, job).status)).not.toContain('sesame');
      const saved = snapshot('saved', { jobReference: { kind: job.kind, name: 'orders' } });
      await life.create(saved, 3);
      expect(read(life, saved).status.path).toMatch(/^s3:\/\/state\/savepoints\/savepoint-/);
      await life.edit(job, { spec: { job: { args: ['v2'] } } }, 25);
      expect(life.server.all(SNAPSHOT).map(({ metadata }) => metadata.name)).toEqual([
        expect.stringMatching(/^orders-savepoint-upgrade-\d{13}$/),
        'saved',
      ]);
    }));
});

describe('a snapshot', () => {
  test('waits for its job, is retried as often as it says, and is abandoned once the job is suspended', () =>
    run(async (life) => {
      const job = deployment();
      const early = snapshot('early');
      await life.create(early, 1);
      expect(conditionOf(read(life, early), 'Stalled').reason).toBe('JobNotFound');
      await life.delete(early, 1);
      await life.create(job, 20);

      const failing = snapshot('failing', { savepoint: { path: 'file:///tmp/gone' }, backoffLimit: 1 });
      await life.create(failing, 9);
      expect(read(life, failing).status).toMatchObject({ state: 'TRIGGER_PENDING', failures: 1 });
      await life.step('wait', 3);
      expect(read(life, failing).status).toMatchObject({
        state: 'FAILED',
        failures: 2,
        error: expect.stringContaining('spec.savepoint.path'),
      });

      await life.edit(job, { spec: { job: { state: 'suspended' } } }, 10);
      const late = snapshot('late');
      await life.create(late, 1);
      expect(read(life, late).metadata.labels).toEqual({
        'snapshot.type': 'SAVEPOINT',
        'snapshot.trigger-type': 'MANUAL',
        'snapshot.state': 'ABANDONED',
        'job-reference.kind': 'FlinkDeployment',
        'job-reference.name': 'wc',
      });
    }));

  test('counts a refusal as a try, and follows a trigger id that Flink has chosen', async () => {
    const story = await run(async (life) => {
      await life.create(deployment(), 20);
      const answer = Reflect.get(JobManager.prototype, 'answer');
      let requests = 0;
      vi.spyOn(JobManager.prototype, 'answer').mockImplementation(function (
        this: JobManager,
        method,
        path,
        body = '',
      ) {
        if (method === 'POST' && requests++ === 0) return { code: 500, body: { errors: ['It is busy'] } };
        return answer.call(this, method, path, body.replace(/(?<="triggerId":")\w+/, 'f'.repeat(32)));
      });
      await life.create(snapshot('saved'), 15);
      expect(read(life, snapshot('saved')).status).toMatchObject({ state: 'COMPLETED', failures: 1 });
    });
    expect(story.match(/Flink: job took/g)).toHaveLength(1);
  });

  test.each([
    [3, 's3://state/chk-7'],
    [Infinity, undefined],
  ])('of a checkpoint that statistics show after %d s has the path %s', (lagSeconds, path) =>
    run(async (life) => {
      await life.create(deployment(), 20);
      const answer = Reflect.get(JobManager.prototype, 'answer');
      const shownAt = Date.now() + lagSeconds * 1000;
      vi.spyOn(JobManager.prototype, 'answer').mockImplementation(function (this: JobManager, ...request) {
        if (/checkpoints\/\w{32}$/.test(request[1]))
          return { code: 200, body: { status: { id: 'COMPLETED' }, operation: { checkpointId: 7 } } };
        if (!request[1].endsWith('/details/7')) return answer.apply(this, request);
        return Date.now() < shownAt
          ? { code: 404, body: { errors: ['Could not find checkpointing statistics for checkpoint 7.'] } }
          : { code: 200, body: { external_path: 's3://state/chk-7' } };
      });
      const checkpoint = snapshot('checkpoint', { checkpoint: {} });
      await life.create(checkpoint, 17);
      const { status } = read(life, checkpoint);
      expect([status.state, status.path]).toEqual(['COMPLETED', path]);
    }),
  );

  test('deletes its files, unless a job needs them or none can delete them', async () => {
    const story = await run(async (life) => {
      const job = deployment();
      await life.create(job, 20);
      const recorded = (name: string) =>
        snapshot(name, { savepoint: { alreadyExists: true, path: `s3://state/${name}` } });
      const createAndDelete = async (object: any, seconds = 3) => {
        await life.create(object, 2);
        await life.delete(object, seconds);
        expect(read(life, object)).toBeUndefined();
      };
      await createAndDelete(recorded('unused'));
      await createAndDelete(
        mergePatch(recorded('kept'), { spec: { savepoint: { disposeOnDelete: false } } }),
      );

      const other = deployment(
        {},
        { job: { state: 'suspended', initialSavepointPath: 's3://state/named/_metadata' } },
      );
      await life.create(mergePatch(other, { metadata: { name: 'other' } }), 1);
      await createAndDelete(recorded('named'));

      const answer = Reflect.get(JobManager.prototype, 'answer');
      const silence = vi.spyOn(JobManager.prototype, 'answer').mockImplementation(function (
        this: JobManager,
        ...request
      ) {
        return request[1].includes('disposal') ? { code: 503, body: {} } : answer.apply(this, request);
      });
      await createAndDelete(recorded('unanswered'), 602);
      silence.mockRestore();

      await life.delete(job, 15);
      await createAndDelete(recorded('orphan'));
    });
    expect(story.match(/(?<=Flink: deleted ).*/g)).toEqual(['s3://state/unused']);
    expect(story.match(/(?<=Event )\w+(?= Warning SavepointKept)/g)).toEqual([
      'named',
      'unanswered',
      'orphan',
    ]);
  });

  test('keeps files that a job names in other words, a checkpoint, and all that its CRD takes along', async () => {
    const story = await run(async (life) => {
      await life.create(deployment(), 20);
      const other = deployment(
        { 'execution.savepoint.path': 's3://state/configured' },
        { job: { state: 'suspended', initialSavepointPath: 's3a://state/aliased' } },
      );
      await life.create(mergePatch(other, { metadata: { name: 'other' } }), 1);
      const createAndDelete = async (name: string) => {
        const object = snapshot(name, { savepoint: { alreadyExists: true, path: `s3://state/${name}` } });
        await life.create(object, 2);
        await life.delete(object, 3);
        expect(read(life, object)).toBeUndefined();
      };
      for (const name of ['configured', 'aliased', 'chk-7']) await createAndDelete(name);

      const answer = life.server.answer.bind(life.server);
      const served = {
        name: 'flinkstatesnapshots',
        kind: SNAPSHOT,
        categories: ['spillway'],
        verbs: ['create'],
      };
      vi.spyOn(life.server, 'answer').mockImplementation((...request) =>
        request[1] === '/apis/flink.apache.org/v1beta1'
          ? { code: 200, body: { resources: [served] } }
          : answer(...request),
      );
      await createAndDelete('unused');
      served.verbs = ['delete', 'deletecollection', 'get', 'list', 'watch'];
      await createAndDelete('uninstalled');
    });
    expect(story.match(/(?<=Flink: deleted ).*/g)).toEqual(['s3://state/unused']);
  });

  test("of Apache's operator is taken over with its job, and keeps its state", async () => {
    const story = await run(async (life) => {
      const status = {
        state: 'COMPLETED',
        path: 's3://state/theirs',
        failures: 0,
        resultTimestamp: '2029-12-31T10:05:52.441225848Z',
      };
      const finalizers = ['flinkstatesnapshots.flink.apache.org/finalizer'];
      const theirs = mergePatch(snapshot('theirs'), { metadata: { finalizers }, status });
      const job = deployment();
      await life.create({ ...job, status: { lifecycleState: 'CREATED' } }, 1);
      await life.create(theirs, 20);
      expect(read(life, theirs)).toMatchObject({ metadata: { finalizers } });
      expect(read(life, theirs).status).toEqual(status);

      await life.step('the job becomes ours', 30, () => life.server.patch(read(life, job), { status: null }));
      expect(read(life, theirs)).toMatchObject({
        metadata: { finalizers: ['spillway.dev/orderly-stop'] },
        status,
      });
      await life.delete(theirs, 3);
    });
    expect(story.match(/(?<=Flink: deleted ).*/g)).toEqual(['s3://state/theirs']);
  });

  test.each([
    [{}, ['manual', 'periodic', 'periodic'], 0],
    [{ 'savepoint.dispose-on-delete': true }, ['manual', 'periodic', 'periodic'], 2],
    [{ 'savepoint.cleanup.enabled': false }, ['manual', 'periodic', 'periodic', 'periodic', 'periodic'], 0],
    [{ 'snapshot.resource.enabled': false }, [], 0],
  ])("records each of the operator's own savepoints, with %j", async (keys, types, deletions) => {
    const story = await run(async (life) => {
      const operator = { 'periodic.savepoint.interval': '30 s', 'savepoint.history.max.count': 2, ...keys };
      const job = deployment({ 'kubernetes.operator': operator });
      await life.create(job, 20);
      await life.edit(job, { spec: { job: { savepointTriggerNonce: 7 } } }, 140);
      const snapshots = life.server.all(SNAPSHOT);
      expect(snapshots.map(({ metadata }) => metadata.name.split('-')[2])).toEqual(types);
      const { lastSavepoint, savepointHistory } = read(life, job).status.jobStatus.savepointInfo;
      expect(snapshots.at(-1)?.status.path ?? savepointHistory.at(-1).location).toBe(lastSavepoint.location);
    });
    expect(story.match(/Flink: deleted /g) ?? []).toHaveLength(deletions);
  });
});
