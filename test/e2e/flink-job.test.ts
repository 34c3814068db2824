// FlinkJobs, from a real registry, on real session clusters.
import { expect, test } from 'vitest';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { COUNTER_JAR, counterArgs, jobOf, setHighAvailability } from '../support/counter.ts';
import { useFlinkJobs } from '../support/counter-flink-job.ts';
import { serve } from '../support/jars.ts';
import { flinkJob, rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(
  ['flink:1.20.0', 'flink:2.1.0'],
  ['--jar-check-seconds', '2', '--jar-hosts', '*,127.0.0.1'],
);
const { registry, startJob } = useFlinkJobs(testbed);

test('a job is upgraded, suspended and resumed, and outlives its JobManager with the jar that it had', async () => {
  const counter = await startJob(undefined, {
    name: 'Shown name',
    parallelism: 2,
    args: { output: '/data/output', label: 'v1', rate: 100 },
  });
  const first = await counter.expectJob('v1');
  expect(first.status).toMatchObject({
    jobStatus: 'RUNNING',
    lifeCycleStatus: 'HEALTHY',
    jobId: first.status.job.id,
    jarId: expect.stringMatching(/\.jar$/),
    runningJarRef: counter.jarRef,
    runningJarDigest: counter.digest,
  });
  expect(await counter.activeJobs()).toMatchObject([{ name: 'Shown name' }]);

  const digest = await registry.push(`${counter.name}:2`, rebuilt(COUNTER_JAR, 'two'));
  await counter.editJob({
    jarRef: counter.jarRef.replace(/1$/, '2'),
    args: counterArgs('v2'),
    parallelism: 1,
  });
  const second = await counter.expectJob('v2');
  expect(second.status).toMatchObject({
    runningJarDigest: digest,
    restoredCount: 1,
    lastSavepointPath: jobOf(second).fromSavepoint,
  });
  expect(second.status.lastRestoredSavepointDate).toBe(second.status.lastSavepointDate);
  expect((await counter.flink('/jars')).files).toHaveLength(1);

  await counter.editJob({ suspend: true });
  const { status } = await counter.jobReaches('JobSuspended');
  expect(status).toMatchObject({
    jobStatus: 'SUSPENDED',
    lifeCycleStatus: 'GRACEFULLY_PAUSED',
    pauseSavepointTriggerId: status.savepoint.triggerID,
  });
  expect(await counter.activeJobs()).toEqual([]);
  await counter.editJob({ suspend: false });
  const resumed = await counter.expectJob('v2');

  await testbed.restartOperator(['--poll-seconds', '1', '--jar-check-seconds', '0']);
  const moved = await registry.push(`${counter.name}:2`, rebuilt(COUNTER_JAR, 'moved'));
  await counter.killJobManager();
  await counter.restarted(resumed);
  const recovered = await counter.expectJob('v2');
  expect(recovered.status.runningJarDigest).toBe(digest);
  expect(jobOf(recovered).fromSavepoint).toMatch(/flinkjob\/counter\/runs\/.*chk-\d+$/);

  await testbed.restartOperator();
  await counter.until('FlinkJob', 'counter', (found) => found.status.runningJarDigest === moved);
  await counter.expectJob('v2');
});

test('on 2.x: a bad jar never stops the job, a main() that throws is rolled back, and crashes submit once', async () => {
  const counter = await startJob(({ image }) => (image.name = 'flink:2.1.0'));
  const first = await counter.expectJob('v1');
  await counter.editJob({ jarRef: counter.jarRef.replace(/1$/, 'missing') });
  const stuck = await counter.expectJob('v1', 'JarNotFound');
  expect(stuck.status).toMatchObject({ jobId: first.status.jobId, lifeCycleStatus: 'UPGRADE_FAILED' });

  // The old jar is still recovered while the new one is missing.
  await counter.killJobManager();
  await counter.restarted(first);
  await counter.expectJob('v1', 'JarNotFound');

  await counter.editJob({ jarRef: counter.jarRef, entryClass: 'no.Such' });
  expect((await counter.expectJob('v1', 'RolledBack')).status.error).toContain('no.Such');
  await counter.editJob({ entryClass: null, args: counterArgs('v2', '--fail-in-main') });
  expect((await counter.expectJob('v1', 'RolledBack')).status.error).toContain('fail-in-main');

  const count = async () => [
    (await counter.flink('/jobs/overview')).jobs.length,
    Number(await counter.onVolume('ls /data/savepoints | wc -l')),
  ];
  const [jobs, savepoints] = await count();
  const kills = await testbed.crashingAtEachWrite(async () => {
    await counter.editJob({ args: counterArgs('v3') });
    await counter.jobReaches('JobRunning');
  });
  expect(kills).toBeGreaterThan(8);
  await counter.expectJob('v3');
  expect(await count()).toEqual([jobs + 1, savepoints! + 1]);
});

test('a job runs on when its host is no longer allowed, and is upgraded only once that is listed', async () => {
  const web = await serve((_, response) => response.end(COUNTER_JAR));
  const counter = await startJob(undefined, {
    jarRef: undefined,
    jarPullSecret: undefined,
    jarUri: `${web.origin}/job.jar`,
  });
  const { jobId } = (await counter.expectJob('v1')).status;
  const asked = web.requests.length;

  await testbed.restartOperator(['--poll-seconds', '1', '--jar-hosts', '*']);
  await counter.until('FlinkJob', 'counter', (found) =>
    conditionOf(found, 'SpecWarnings')?.message.includes(`add ${web.host} to`),
  );
  expect((await counter.expectJob('v1')).status.jobId).toBe(jobId);
  await counter.editJob({ args: counterArgs('v2') });
  expect((await counter.expectJob('v1', 'JarHostRefused')).status.jobId).toBe(jobId);
  expect(web.requests).toHaveLength(asked);

  await testbed.restartOperator();
  await counter.expectJob('v2');
});

test('two jobs share a cluster; periodic savepoints are pruned; a job made again stalls, then resumes', async () => {
  const counter = await startJob(undefined, {
    savepointInterval: '3s',
    savepointHistoryLimit: 2,
    savepointsDir: 'file:///data/own',
  });
  const expected = `Basic ${btoa('me:hunter22')}`;
  const web = await serve(({ headers }, response) =>
    headers.authorization === expected ? response.end(COUNTER_JAR) : response.writeHead(401).end(),
  );
  const login = { jarURIBasicAuthUsername: 'me', jarURIBasicAuthPassword: 'hunter22' };
  await counter.create(
    flinkJob('other', {
      jarUri: `${web.origin}/job.jar?sig=hunter22`,
      ...login,
      args: ['--output', '/data/other'],
    }),
  );
  const other = await counter.reachesAs('FlinkJob', 'other', 'JobRunning');
  expect(other.status.runningJarURI).toBe(`${web.origin}/job.jar`);
  const location = { kubeconfig: testbed.kubeconfig, namespace: counter.name, directory: '/data/other' };
  expect(await settledVerdict(location, ({ records }) => records > 100)).toMatchObject({
    lost: 0,
    duplicated: 0,
  });
  await counter.kubectl(['delete', 'flinkjob/other']);
  const said = [other.status, await counter.events('other', 'FinalSavepoint'), testbed.log()];
  expect(JSON.stringify(said)).not.toContain('hunter22');

  await counter.until('FlinkJob', 'counter', (found) => jobOf(found).savepointGeneration >= 5);
  await counter.editJob({ savepointInterval: null });
  const isTidy = (found: any) =>
    found.status.savepoint.state === 'Succeeded' && jobOf(found).savepointHistory.length === 2;
  await counter.jobReaches('JobRunning');
  const { savepointHistory } = jobOf(await counter.until('FlinkJob', 'counter', isTidy));
  const kept = savepointHistory.map(({ location }) => location.replace('file:', ''));
  expect((await counter.onVolume('ls -d /data/own/*')).split('\n')).toEqual(
    kept.sort((a, b) => (a < b ? -1 : 1)),
  );

  await counter.kubectl(['delete', 'flinkjob/counter', '--cascade=foreground']);
  expect(await counter.activeJobs()).toEqual([]);
  expect((await counter.flink('/jars')).files).toEqual([]);
  await counter.create({ ...counter.manifest, spec: { ...counter.manifest.spec, args: counterArgs('v2') } });
  expect(conditionOf(await counter.jobReaches('EarlierState'), 'Stalled').message).toContain('from: Latest');
  await counter.editJob({ restart: { id: '1', from: 'Latest' } });
  expect(jobOf(await counter.expectJob('v2')).fromSavepoint).toContain('/data/own/savepoint-');
});

test('a job that finished, on a JobManager that was lost before the operator saw it, does not run again', async () => {
  const counter = await startJob(undefined, { args: counterArgs('v1', '--limit', '1500') });
  await counter.until('FlinkJob', 'counter', (found) => found.status?.job?.state === 'Running', 300_000);
  await testbed.stopOperator();
  await counter.expectExactlyOnce('v1', 1500);
  await waitFor('the archive', () =>
    counter.onVolume('ls /data/checkpoints/spillway/*/flinkcluster/counter/ends/*'),
  );
  await counter.killJobManager();
  await testbed.restartOperator();
  await counter.jobReaches('JobSucceeded');
  expect((await counter.flink('/jobs/overview')).jobs).toEqual([]);
});

test('with high availability Flink brings the job back, and it is not submitted again', async () => {
  const counter = await startJob((spec) => {
    setHighAvailability(spec);
    spec.jobManager.replicas = 2;
  });
  const first = await counter.expectJob('v1');
  await counter.kubectl(['delete', 'pods', '-l', 'component=jobmanager', '--grace-period=1']);
  await counter.restarted(first);
  expect((await counter.expectJob('v1')).status.jobId).toBe(first.status.jobId);
  await counter.editJob({ args: counterArgs('v2') });
  await counter.expectJob('v2');
});

test('a job runs on a native session, outlives an edit of it, and gets its final savepoint as the namespace goes', async () => {
  const counter = await startJob((spec) => {
    spec.nativeSessionClusterJob = { flinkClusterSA: 'flink' };
    delete spec.taskManager.replicas;
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
  });
  const first = await counter.expectJob('v1');
  await counter.edit({ flinkProperties: { 'x.edited': 'yes' } });
  await counter.restarted(first);
  expect(jobOf(await counter.expectJob('v1')).fromSavepoint).toContain('/data/savepoints/savepoint-');
  expect((await counter.reaches('ClusterReady')).status.components.taskManager.ready).toBe('1/1');

  await counter.kubectl(['delete', 'namespace', counter.name, '--wait=false']);
  await counter.gone('FlinkJob', 'counter');
  const farewell = await waitFor('the last word', () =>
    testbed.log().find(({ reason }) => /FinalSavepoint|Abandoned/.test(String(reason))),
  );
  expect(farewell).toMatchObject({
    reason: 'FinalSavepoint',
    msg: expect.stringContaining('/data/savepoints/savepoint-'),
  });
});
