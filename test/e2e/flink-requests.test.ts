// Savepoints and cancellation on request, and deletion.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, jobOf, setMode, startCounter, type Counter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0']);
const CONTROL = 'flinkclusters.flinkoperator.k8s.io/user-control';

async function control(counter: Counter, request: string) {
  await counter.patch('FlinkCluster', 'counter', { metadata: { annotations: { [CONTROL]: request } } });
  return counter.until(
    'FlinkCluster',
    'counter',
    ({ metadata, status }) => !metadata.annotations[CONTROL] && !status.control.details,
  );
}

test('savepoints come by annotation, generation and schedule; the history spares what is needed; cancelling keeps state', async () => {
  const counter = await startCounter(
    testbed.kubeconfig,
    ({ job }) => (job.cleanupPolicy = { afterJobCancelled: 'DeleteCluster' }),
  );
  await counter.expectRunning('v1');
  const generation = (count: number) =>
    counter.until('FlinkCluster', 'counter', (found) => jobOf(found).savepointGeneration >= count);
  expect((await control(counter, 'savepoint')).status).toMatchObject({
    control: { name: 'savepoint', state: 'Succeeded' },
    savepoint: { triggerReason: 'user requested' },
  });
  await counter.edit({ job: { savepointGeneration: 5 } });
  expect(jobOf(await generation(5)).savepointHistory).toHaveLength(2);

  const cancelled = await control(counter, 'job-cancel');
  expect(jobOf(cancelled)).toMatchObject({ state: 'Cancelled', finalSavepoint: true });
  await counter.until('FlinkCluster', 'counter', ({ status }) => status.state === 'Stopped');
  expect((await control(counter, 'savepoint')).status.control).toMatchObject({
    state: 'Failed',
    message: 'the job is not running',
  });

  await counter.edit({
    job: { restart: { id: '1', from: 'Latest' }, autoSavepointSeconds: 2, savepointHistoryLimit: 1 },
  });
  await counter.expectRunning('v1');
  await generation(9);
  await counter.edit({ job: { autoSavepointSeconds: null } });
  await counter.reaches('JobRunning');
  const isTidy = (found: any) =>
    found.status.savepoint.state === 'Succeeded' && jobOf(found).savepointHistory.length === 2;
  const { savepointLocation } = jobOf(await counter.until('FlinkCluster', 'counter', isTidy));
  const kept = [jobOf(cancelled).savepointLocation, savepointLocation].map((path) =>
    path.replace('file:', ''),
  );
  expect((await counter.onVolume('ls -d /data/savepoints/*')).split('\n')).toEqual(
    kept.sort((a, b) => (a < b ? -1 : 1)),
  );

  await counter.edit({ job: { cancelRequested: true } });
  expect(jobOf(await counter.reaches('JobCancelled')).finalSavepoint).toBe(true);
  await counter.expectExactlyOnce('v1');
});

test('a savepoint that completes just before the job ends is a success', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setMode(spec, 'Detached');
    spec.job.args = counterArgs('v1', '--limit', '2500');
  });
  await counter.reaches('JobRunning');
  testbed.proxy.intercept(({ method, path }) =>
    method === 'POST' && path.endsWith('/savepoints')
      ? { type: 'before-reply', run: () => testbed.stopOperator('SIGKILL') }
      : undefined,
  );
  await counter.edit({ job: { savepointGeneration: 1 } });
  await waitFor('the job to finish', async () => (await counter.activeJobs()).length === 0);
  await testbed.restartOperator();
  expect((await counter.reaches('JobSucceeded')).status).toMatchObject({
    savepoint: { state: 'Succeeded' },
    components: { job: { savepointGeneration: 1, restorePoint: { type: 'Finished' } } },
  });
  expect((await counter.expectExactlyOnce('v1', 2500)).records).toBe(2500);
});

test('a foreground deletion takes a final savepoint, which a new resource resumes; so does a namespace deletion', async () => {
  const counter = await startCounter(testbed.kubeconfig);
  const { apiVersion, kind, spec } = await counter.expectRunning('v1');
  await counter.kubectl(['delete', 'flinkcluster/counter', '--cascade=foreground']);
  const { message } = (await counter.events('counter', 'FinalSavepoint')).find(
    ({ reason }) => reason === 'FinalSavepoint',
  );

  const job = { ...spec.job, args: counterArgs('v2'), restart: { id: 'always', from: 'Latest' } };
  await counter.create({ apiVersion, kind, metadata: { name: 'counter' }, spec: { ...spec, job } });
  expect(message).toContain(jobOf(await counter.expectRunning('v2')).fromSavepoint);

  const since = testbed.log().length;
  await counter.kubectl(['delete', 'namespace', counter.name, '--wait=false']);
  await counter.gone('FlinkCluster', 'counter');
  await waitFor('the last word', () =>
    testbed
      .log()
      .slice(since)
      .some(({ reason }) => reason === 'FinalSavepoint'),
  );
});
