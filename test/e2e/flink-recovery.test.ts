// The loss of a JobManager. Each test ends with every record exactly once, and one running job.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import {
  counterArgs,
  jobOf,
  setHighAvailability,
  setManualCheckpoints,
  setMode,
  startCounter,
} from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0']);
const RUNS = '/data/checkpoints/spillway/*/flinkcluster/counter/runs';

test.each([
  { mode: 'Application', ha: false, version: '2.1.0' },
  { mode: 'Detached', ha: false, version: '1.20.0' },
  { mode: 'Blocking', ha: false, version: '2.1.0' },
  { mode: 'Application', ha: true, version: '1.20.0' },
  { mode: 'Detached', ha: true, version: '2.1.0' },
  { mode: 'Blocking', ha: true, version: '1.20.0' },
] as any[])(
  '$mode on $version, HA $ha: the container is killed, then the pod is deleted',
  async ({ mode, ha, version }) => {
    const counter = await startCounter(testbed.kubeconfig, (spec) => {
      setMode(spec, mode);
      if (ha) setHighAvailability(spec);
      spec.image.name = `flink:${version}`;
    });
    const first = await counter.expectRunning('v1');
    await counter.killJobManager();
    await counter.restarted(first);
    const second = await counter.expectRunning('v1');
    // Long enough for the JobManager to shut down in good order, which a kill does not test.
    await counter.remove('Pod', 'counter-jobmanager-0', 5);
    await counter.restarted(second);
    expect(jobOf(await counter.expectRunning('v1')).restartCount).toBe(2);
  },
);

test.each(['Application', 'Detached'] as const)(
  '%s with incremental RocksDB: a second loss before the first new checkpoint, with a newer periodic savepoint',
  async (mode) => {
    const counter = await startCounter(testbed.kubeconfig, (spec) => {
      setMode(spec, mode);
      setManualCheckpoints(spec);
      Object.assign(spec.flinkProperties, {
        'state.backend.type': 'rocksdb',
        'execution.checkpointing.incremental': 'true',
      });
    });
    const checkpoint = async () => {
      const { id } = jobOf(await counter.reaches('JobRunning'));
      const { 'request-id': request } = await counter.post(`/jobs/${id}/checkpoints`);
      const done = async () =>
        (await counter.flink(`/jobs/${id}/checkpoints/${request}`)).operation?.checkpointId;
      return waitFor('the checkpoint', done);
    };
    await checkpoint();
    const newest = await checkpoint();
    await counter.expectExactlyOnce('v1');
    await counter.edit({ job: { savepointGeneration: 1 } });
    let resource = await counter.until(
      'FlinkCluster',
      'counter',
      (found) => jobOf(found).savepointGeneration === 1,
    );

    for (let loss = 1; loss <= 2; loss++) {
      await counter.killJobManager();
      await counter.restarted(resource);
      resource = await counter.reaches('JobRunning');
      expect(jobOf(resource).fromSavepoint).toMatch(new RegExp(`-000000001-.*/chk-${newest}$`));
    }
    const before = await counter.verdictAfter('v1');
    await checkpoint();
    await counter.expectExactlyOnce('v1', before.records + 100);

    // Once a later run has a checkpoint the earlier ones go, and it must not have needed their files.
    for (let loss = 3; loss <= 4; loss++) {
      await counter.killJobManager();
      await counter.restarted(resource);
      resource = await counter.reaches('JobRunning');
      await waitFor(
        'the first run to go',
        async () => !(await counter.onVolume(`ls ${RUNS}`)).includes('-000000001-'),
      );
    }
    const later = await counter.verdictAfter('v1');
    await checkpoint();
    await counter.expectExactlyOnce('v1', later.records + 100);
    expect(await counter.activeJobs()).toHaveLength(1);
  },
);

test('with the operator away, a job comes back by itself, and one that was stopped stays stopped', async () => {
  const counter = await startCounter(testbed.kubeconfig);
  const { id } = jobOf(await counter.expectRunning('v1'));
  const [before] = await counter.activeJobs();
  await testbed.stopOperator();
  await counter.killJobManager();
  const isBack = async () =>
    (await counter.activeJobs()).some((job) => job['start-time'] > before['start-time']);
  await waitFor('the job to be back', isBack, { timeoutMs: 300_000 });
  await counter.expectExactlyOnce('v1', (await counter.verdictAfter('v1')).records + 100);

  await counter.post(`/jobs/${id}/stop`, { targetDirectory: 'file:///data/by-hand' });
  await waitFor('its end to be archived', () =>
    counter.onVolume(`test -s ${RUNS}/../ends/${id} && echo yes`),
  );
  await counter.edit({ job: { cleanupPolicy: { afterJobSucceeds: 'KeepCluster' } } });
  await counter.killJobManager();
  await testbed.restartOperator();
  expect(jobOf(await counter.reaches('JobSucceeded')).restorePoint.path).toMatch(
    /^file:\/data\/by-hand\/savepoint-/,
  );
  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.expectRunning('v2');
});

test('a JobManager that is lost between its final savepoint and the news of it resumes from that savepoint', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setMode(spec, 'Detached');
    // Out of the guard's reach, so that only the savepoint itself can tell.
    spec.flinkProperties['jobmanager.archive.fs.dir'] = 'file:///tmp/archive';
  });
  await counter.expectRunning('v1');
  testbed.proxy.intercept(({ path }) =>
    path.endsWith('/stop') ? { type: 'before-reply', run: () => testbed.stopOperator('SIGKILL') } : undefined,
  );
  await counter.edit({ job: { args: counterArgs('v2') } });
  await waitFor('the job to stop', async () => (await counter.activeJobs()).length === 0);
  await counter.killJobManager();
  await testbed.restartOperator();
  expect(jobOf(await counter.expectRunning('v2')).fromSavepoint).toContain('/data/savepoints/savepoint-');
});

test('state that has gone missing stalls the job; naming it goes on, and does not rewind later upgrades', async () => {
  const counter = await startCounter(testbed.kubeconfig);
  await counter.expectRunning('v1');
  await waitFor("the guard's note", () => counter.onVolume(`ls ${RUNS}/*/first-checkpoint.json`));
  // The checkpoints are moved away while no pod runs.
  await counter.patch('FlinkCluster', 'counter', {
    metadata: { annotations: { 'spillway.dev/paused': 'true' } },
  });
  await counter.until('FlinkCluster', 'counter', (found) => conditionOf(found, 'Paused'));
  await counter.kubectl(['scale', 'statefulset', '-l', 'cluster=counter', '--replicas=0']);
  await counter.kubectl(['delete', 'pods', '-l', 'cluster=counter', '--timeout=120s']);
  await counter.onVolume(
    `mv $(dirname $(ls -v ${RUNS}/*/checkpoints/*/chk-*/_metadata | tail -n 1)) /data/moved`,
  );
  await counter.onVolume(`rm -rf ${RUNS}/*/checkpoints/*/chk-*`);
  await counter.patch('FlinkCluster', 'counter', { metadata: { annotations: null } });
  expect(conditionOf(await counter.reaches('StateMissing'), 'Stalled').message).toContain('spec.job.restart');

  await counter.edit({ job: { args: counterArgs('v2'), fromSavepoint: 'file:///data/moved' } });
  await counter.expectRunning('v2');
  await counter.edit({ job: { args: counterArgs('v3') } });
  await counter.expectRunning('v3');

  await counter.edit({
    job: { restart: { id: 'typo', from: 'Savepoint', savepoint: 'file:///data/nowhere' } },
  });
  await counter.reaches('StateMissing');
  await counter.edit({ job: { restart: { id: 'undo', from: 'Latest', savepoint: null } } });
  await counter.expectRunning('v3');
});

test('with no guard, a lost JobManager stalls instead of rewinding, and the remedy works', async () => {
  await testbed.restartOperator(['--poll-seconds', '1', '--guard-image', 'none']);
  const counter = await startCounter(testbed.kubeconfig);
  const { id } = jobOf(await counter.expectRunning('v1'));
  await counter.killJobManager();
  const folder = `/data/checkpoints/${id}`;
  expect(conditionOf(await counter.reaches('JobLost'), 'Stalled').message).toContain(folder);
  await counter.until(
    'Pod',
    'counter-jobmanager-0',
    ({ status }) => status.containerStatuses[0].state.waiting?.reason === 'CreateContainerConfigError',
  );

  const savepoint = await counter.onVolume(`dirname $(ls -v ${folder}/chk-*/_metadata | tail -n 1)`);
  await counter.edit({ job: { restart: { id: 'a', from: 'Savepoint', savepoint } } });
  expect(jobOf(await counter.expectRunning('v1')).restartId).toBe('a');
});

test('a standby takes over; an upgrade leaves no old job behind; deletion leaves no ConfigMap', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setHighAvailability(spec);
    spec.jobManager.replicas = 2;
  });
  const first = await counter.expectRunning('v1');
  const { data } = await counter.get('ConfigMap', 'counter-cluster-config-map');
  const pods = await counter.list('Pod', 'component=jobmanager');
  const leader = pods.find(({ status }) => JSON.stringify(data).includes(`@${status.podIP}:`));
  await counter.killJobManager(leader.metadata.name);
  await counter.restarted(first);
  expect((await counter.expectRunning('v1')).status.components.jobManager.ready).toBe('2/2');

  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.expectRunning('v2');
  await counter.kubectl(['delete', 'flinkcluster/counter']);
  await counter.events('counter', 'FinalSavepoint');
  expect(await counter.list('ConfigMap', 'configmap-type=high-availability')).toEqual([]);
});
