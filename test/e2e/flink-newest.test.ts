// The newest Flink that Spillway says it is tested on.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { NEWEST_TESTED } from '../../src/engines/flink/model/version.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  makeSession,
  setHighAvailability,
  setMode,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { serve } from '../support/jars.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const VERSION = `${NEWEST_TESTED.major}.${NEWEST_TESTED.minor}.0`;
const IMAGE = `flink:${VERSION}`;
const testbed = useTestbed(['flink:1.20.0', IMAGE], ['--jar-hosts', '*,127.0.0.1']);

const ENDS = '/data/checkpoints/spillway/*/flinkcluster/counter/ends';
const archiveOf = (id: string) => `*/applications/${id}/jobs/${id}`;

/** Gives the job an end some twenty seconds away, which the operator misses, and then kills its JobManager. */
async function expectToStayFinished(counter: Counter, kind: string, archives = ENDS) {
  const before = await counter.get(kind, 'counter');
  const limit = (await counter.verdictAfter('', 0)).records + 2500;
  const args = counterArgs('last', '--limit', String(limit));
  await counter.patch(kind, 'counter', { spec: kind === 'FlinkJob' ? { args } : { job: { args } } });
  const isLast = (found: any) => jobOf(found).id !== jobOf(before).id && jobOf(found).state === 'Running';
  const { id } = jobOf(await counter.until(kind, 'counter', isLast, 300_000));
  await testbed.stopOperator();
  await waitFor('the archive', () => counter.onVolume(`ls ${archives}/${archiveOf(id)}`), {
    timeoutMs: 120_000,
  });
  await counter.killJobManager();
  await testbed.restartOperator();
  await counter.reachesAs(kind, 'counter', 'JobSucceeded');
  expect((await counter.expectExactlyOnce('last')).records).toBe(limit);
}

test('an Application job comes from 1.20, outlives its JobManager, is upgraded, and stays finished', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    // As for a history server, where the guard cannot search and must know the archive's whole path.
    spec.flinkProperties['jobmanager.archive.fs.dir'] = 'file:///data/history';
  });
  await counter.expectRunning('v1');
  await counter.edit({ image: { name: IMAGE }, job: { args: counterArgs('v2') } });
  const second = await counter.expectRunning('v2');
  expect((await counter.flink('/config'))['flink-version']).toBe(VERSION);

  await counter.killJobManager();
  await counter.restarted(second);
  await counter.expectRunning('v2');
  await expectToStayFinished(counter, 'FlinkCluster', '/data/history');
});

test('a FlinkJob outlives its JobManager, is upgraded, and stays finished', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    makeSession(spec);
    spec.image.name = IMAGE;
  });
  const { origin } = await serve((_, response) => response.end(COUNTER_JAR));
  await counter.create(flinkJob('counter', { jarUri: `${origin}/counter.jar`, args: counterArgs('v1') }));
  const first = await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  await counter.killJobManager();
  await counter.restarted(first);
  await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  await expectToStayFinished(counter, 'FlinkJob');
});

test('a Detached job is upgraded, and stays finished', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setMode(spec, 'Detached');
    spec.image.name = IMAGE;
  });
  await counter.expectRunning('v1');
  await expectToStayFinished(counter, 'FlinkCluster');
});

test('a native application with high availability is recovered by Flink, and upgraded', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setHighAvailability(spec);
    spec.image.name = IMAGE;
    spec.nativeJobClusterJob = {
      jarFile: '/opt/flink/usrlib/counter.jar',
      jobManagerServiceAccount: 'flink',
    };
    delete spec.taskManager.replicas;
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
  });
  const first = await counter.expectRunning('v1');
  await counter.kubectl(['delete', 'pods', '-l', 'component=jobmanager', '--grace-period=1']);
  await counter.restarted(first);
  expect(jobOf(await counter.expectRunning('v1')).id).toBe(jobOf(first).id);
  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.expectRunning('v2');
});
