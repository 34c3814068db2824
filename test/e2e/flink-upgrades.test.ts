// Upgrades that cannot start, and upgrades that get no savepoint.
import { expect, test } from 'vitest';
import { pauseImageName } from '../../sandbox/inside/protocol.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  makeSession,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { serve } from '../support/jars.ts';
import { setLoadJob } from '../support/load-job.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0'], ['--jar-hosts', '*,127.0.0.1']);

const SINCE = /\(waiting since \d{4}-.*Z\)$/;
const MISTYPED = { name: 'flink:1.20.99' };
const SOUND = { name: 'flink:1.20.0' };

const messageOf = (resource: any): string => conditionOf(resource, 'Ready').message;

/** Waits until the present spec is stalled with this in its message. */
const stallsWith = (counter: Counter, words: string, kind = 'FlinkCluster') =>
  counter.until(
    kind,
    'counter',
    (found) =>
      found.status.observedGeneration === found.metadata.generation &&
      conditionOf(found, 'Stalled')?.message.includes(words),
    120_000,
  );

/** Returns the job's record once another launch has been decided. */
async function relaunched(counter: Counter, before: any) {
  const isNew = (found: any) => jobOf(found).id !== jobOf(before).id;
  return jobOf(await counter.until(before.kind, 'counter', isNew, 120_000));
}

test('a bad image, a missing Secret and a missing savepoint leave the job running, and a crash loop is rolled back', async () => {
  const counter = await startCounter(testbed.kubeconfig, ({ job }) => delete job.savepointsDir);
  const first = await counter.expectRunning('v1');
  const pods = await counter.podIdentities();

  await counter.edit({
    image: MISTYPED,
    envVars: [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } }],
    // It has no shell.
    taskManager: { sidecars: [{ name: 'idle', image: pauseImageName }] },
    job: { args: counterArgs('v2') },
  });
  expect(messageOf(await stallsWith(counter, 'spec.envVars[0]: Secret login does not exist'))).toMatch(SINCE);
  await counter.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { a: 'b' },
  });
  await stallsWith(counter, 'spec.image.name: image flink:1.20.99 cannot be pulled');
  await counter.edit({ image: SOUND });
  await stallsWith(counter, 'spec.envVars[0]: Secret login has no key token');
  expect(jobOf(await counter.expectRunning('v1', 'ReferenceMissing')).id).toBe(jobOf(first).id);
  expect(await counter.podIdentities()).toEqual(pods);
  const checks = await counter.list('Pod', 'spillway.dev/errand=preflight');
  expect(checks.flatMap(({ status }) => status.containerStatuses).filter((each) => each.containerID)).toEqual(
    [],
  );

  await counter.patch('Secret', 'login', { stringData: { token: 'secret' } });
  const second = await counter.expectRunning('v2');
  expect(jobOf(second).fromSavepoint).toContain(
    `/data/checkpoints/spillway/${counter.name}/flinkcluster/counter/savepoints/savepoint-`,
  );

  const podsOfSecond = await counter.podIdentities();
  await counter.edit({ job: { args: counterArgs('v3'), fromSavepoint: 'file:///data/later' } });
  await stallsWith(counter, 'spec.job.fromSavepoint: file:///data/later has no _metadata');
  await counter.expectRunning('v2', 'StateMissing');
  expect(await counter.podIdentities()).toEqual(podsOfSecond);
  // Only the job's final state can be restored with nothing doubled.
  await counter.post(`/jobs/${jobOf(second).id}/stop`, { targetDirectory: 'file:///data/by-hand' });
  await waitFor('the savepoint', () => counter.onVolume('ls /data/by-hand/*/_metadata'));
  await counter.onVolume('cp -a /data/by-hand/* /data/copy && mv /data/copy /data/later');
  await counter.expectRunning('v3');

  // No check can see this one coming, so it is rolled back, and long before its deadline.
  await counter.edit({
    taskManager: { initContainers: [{ name: 'broken', image: SOUND.name, command: ['false'] }] },
    job: { args: counterArgs('v4'), rollbackAfterSeconds: 3600 },
  });
  expect(messageOf(await counter.expectRunning('v3', 'RolledBack'))).toContain('container broken exited');
}, 600_000);

test('under back pressure, an upgrade is unstuck by takeSavepointOnUpdate, and by its deadline', async () => {
  const argsFor = (label: string) => counterArgs(label, '--rate', '100000', '--delay-ms', '20');
  const counter = await startCounter(testbed.kubeconfig, async (spec) => {
    await setLoadJob(spec);
    Object.assign(spec.job, { args: argsFor('v1'), savepointDeadlineSeconds: 10 });
    // Checkpoints overtake the backlog, and savepoints cannot.
    spec.flinkProperties['execution.checkpointing.unaligned.enabled'] = 'true';
  });
  const first = await counter.expectRunning('v1');

  await counter.edit({ job: { args: argsFor('v2') } });
  const overdue = await stallsWith(counter, 'its checkpoints are unaligned');
  expect(messageOf(overdue)).toMatch(SINCE);
  expect(overdue.status.savepoint).toMatchObject({ state: 'InProgress', attempt: 1 });
  await counter.edit({ job: { takeSavepointOnUpdate: false } });
  expect((await relaunched(counter, first)).fromSavepoint).toMatch(/chk-\d+$/);
  const second = await counter.expectRunning('v2');

  await counter.edit({ job: { takeSavepointOnUpdate: null }, taskManager: { podAnnotations: { a: 'b' } } });
  await counter.until('FlinkCluster', 'counter', (found) =>
    /^Waiting for the savepoint of .* \(waiting since/.test(messageOf(found)),
  );
  expect((await relaunched(counter, second)).fromSavepoint).toMatch(/chk-\d+$/);
  await counter.expectRunning('v2');
}, 600_000);

test('a FlinkJob outlasts a bad image, a missing savepoint and session pods that cannot start', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    makeSession(spec);
    delete spec.flinkProperties['execution.checkpointing.savepoint-dir'];
  });
  const { origin } = await serve((_, response) => response.end(COUNTER_JAR));
  await counter.create(flinkJob('counter', { jarUri: `${origin}/counter.jar`, args: counterArgs('v1') }));
  const editJob = (spec: object) => counter.patch('FlinkJob', 'counter', { spec });
  const first = await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  const pods = await counter.podIdentities();

  await counter.edit({ image: MISTYPED });
  await stallsWith(counter, 'spec.image.name: image flink:1.20.99 cannot be pulled');
  await editJob({ restart: { id: '1', from: 'Savepoint', savepoint: 'file:///data/nowhere' } });
  await stallsWith(counter, 'spec.restart.savepoint: file:///data/nowhere has no _metadata', 'FlinkJob');
  await editJob({ restart: null });
  expect(jobOf(await counter.expectRunning('v1', 'JobRunning', 'FlinkJob')).id).toBe(jobOf(first).id);
  expect(await counter.podIdentities()).toEqual(pods);

  await counter.edit({
    image: SOUND,
    flinkProperties: { 'env.java.opts.jobmanager': '-javaagent:/nowhere.jar' },
  });
  expect(messageOf(await counter.reaches('RolledBack'))).toContain('keeps crashing');
  await relaunched(counter, first);
  const resumed = await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  expect(jobOf(resumed).fromSavepoint).toContain('/flinkjob/counter/savepoints/savepoint-');
}, 600_000);

test('a native application runs on while an image and a volume of its new pods are missing', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    spec.nativeJobClusterJob = {
      jarFile: '/opt/flink/usrlib/counter.jar',
      jobManagerServiceAccount: 'flink',
    };
    delete spec.taskManager.replicas;
    delete spec.job.savepointsDir;
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
  });
  await counter.expectRunning('v1');
  const pods = await counter.podIdentities();
  await counter.edit({
    image: MISTYPED,
    flinkProperties: { 'kubernetes.secrets': 'login:/login' },
    job: { args: counterArgs('v2') },
  });
  await stallsWith(counter, 'Secret login does not exist');
  await counter.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' } });
  await counter.expectRunning('v1', 'ImageUnavailable');
  expect(await counter.podIdentities()).toEqual(pods);
  await counter.edit({ image: SOUND });
  await counter.expectRunning('v2');
});
