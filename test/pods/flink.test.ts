// The main promise, on real pods and real Flink.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { useFlinkJobs } from '../support/counter-flink-job.ts';
import { COUNTER_JAR, counterArgs, jobOf, startCounter } from '../support/counter.ts';
import { rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0'], ['--jar-hosts', '*,127.0.0.1']);
const { registry, startJob } = useFlinkJobs(testbed);

test('a running job outlives a bad spec, scaling and an operator restart, and is upgraded to 2.x exactly once', async () => {
  const counter = await startCounter(testbed.kubeconfig);
  await counter.kubectl(['wait', '--for=condition=Ready', 'flinkcluster/counter', '--timeout=300s']);
  await counter.expectExactlyOnce('v1');
  const first = (await counter.reaches('JobRunning')).status;
  const pods = await counter.podIdentities();

  await counter.edit({ taskManager: { extraPorts: [{ containerPort: 6122 }] } });
  expect(conditionOf(await counter.reaches('InvalidSpec'), 'Stalled').message).toContain('extraPorts[0]');
  await counter.edit({ taskManager: { extraPorts: null, replicas: 2 } });
  expect((await counter.reaches('JobRunning')).status.components.taskManager.ready).toBe('2/2');
  expect(await counter.podIdentities()).toEqual(expect.arrayContaining(pods));

  await counter.events('counter', 'Scaling');
  await testbed.restartOperator();
  const since = testbed.proxy.requests.length;
  const polls = () =>
    testbed.proxy.requests.slice(since).filter(({ path }) => path.endsWith('/jobs/overview'));
  await waitFor('five polls of the job', () => polls().length >= 5);
  expect(testbed.proxy.requests.slice(since).filter(({ method }) => method !== 'GET')).toEqual([]);
  expect((await counter.flink('/jobs/overview')).jobs).toMatchObject([
    { jid: first.components.job.id, state: 'RUNNING' },
  ]);

  await counter.edit({
    image: { name: 'flink:2.1.0' },
    taskManager: { replicas: 1 },
    job: { args: counterArgs('v2') },
  });
  const { status } = await counter.reaches('JobRunning');
  const { job } = status.components;
  expect(job.fromSavepoint).toMatch(/^file:\/data\/savepoints\/savepoint-/);
  expect((await counter.flink('/config'))['flink-version']).toBe('2.1.0');
  expect((await counter.flink('/jobs/overview')).jobs).toMatchObject([{ jid: job.id, state: 'RUNNING' }]);
  await counter.expectExactlyOnce('v2');
  expect(await counter.onVolume('ls /data/savepoints | wc -l')).toBe('1');
  const reasons = (await counter.events('counter', 'Updating')).map(({ reason }) => reason);
  expect(reasons).toEqual(expect.arrayContaining(['SavepointTriggered', 'SavepointCreated', 'JobRunning']));
});

test('a job outlives its JobManager, and its resource; the checker fails when the restore is skipped', async () => {
  const counter = await startCounter(testbed.kubeconfig);
  const first = await counter.expectRunning('v1');
  await counter.killJobManager();
  await counter.restarted(first);
  const { apiVersion, kind, spec, status } = await counter.expectRunning('v1');
  expect(status.components.job).toMatchObject({
    restartCount: 1,
    fromSavepoint: expect.stringMatching(/chk-\d+$/),
  });

  await counter.kubectl(['delete', 'flinkcluster/counter']);
  const events = await counter.events('counter', 'FinalSavepoint');
  expect(events.find(({ reason }) => reason === 'FinalSavepoint').message).toContain(
    'file:/data/savepoints/savepoint-',
  );
  await counter.kubectl(['delete', 'pods', '-l', 'cluster=counter', '--grace-period=0', '--force']);
  await counter.create({ apiVersion, kind, metadata: { name: 'counter' }, spec });
  await counter.reaches('EarlierState');
  await counter.expectExactlyOnce('v1');

  await counter.edit({ job: { args: counterArgs('v2'), restart: { id: '1', from: 'Empty' } } });
  expect((await counter.verdictAfter('v2')).duplicated).toBeGreaterThan(0);
});

test('a FlinkJob runs its jar from a registry on a session cluster, and is upgraded to another exactly once', async () => {
  const counter = await startJob();
  expect((await counter.expectJob('v1')).status.runningJarDigest).toBe(counter.digest);

  const digest = await registry.push(`${counter.name}:2`, rebuilt(COUNTER_JAR, 'two'));
  await counter.editJob({ jarRef: counter.jarRef.replace(/1$/, '2'), args: counterArgs('v2') });
  const upgraded = await counter.expectJob('v2');
  expect(upgraded.status.runningJarDigest).toBe(digest);
  expect(jobOf(upgraded).fromSavepoint).toMatch(/^file:\/+data\/savepoints\/savepoint-/);
});
