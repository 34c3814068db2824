import { expect, test } from 'vitest';
import { observationOf, parsedCluster } from '../../../test/support/flink-cluster.ts';
import { storedCluster } from '../../../test/support/manifests.ts';
import { observeLaunch } from '../../engines/flink/cluster/observe-pods.ts';
import { referenceTo } from '../../runtime/children/ownership.ts';
import { adoption } from './adopt.ts';

const SPEC = { job: { jarFile: '/job.jar', savepointsDir: 'file:///savepoints' } };

test.each([
  ['before', '2026-01-01T09:00:00Z', { type: 'Savepoint', path: 'file:///savepoints/1' }],
  ['after', '2026-01-01T10:01:00Z', { type: 'Unknown' }],
])("a failed job that last started %s an upgrade's savepoint", (_, startTime, restorePoint) => {
  const cluster = parsedCluster(SPEC, {
    state: 'Running',
    components: { job: { state: 'Failed', startTime, savepointLocation: 'file:///savepoints/1' } },
    savepoint: {
      triggerID: 'a',
      state: 'Succeeded',
      triggerReason: 'update',
      triggerTime: '2026-01-01T10:00:00Z',
    },
  });
  expect(adoption.readForeign(cluster, [], 0, 1).state.job?.restorePoint).toMatchObject(restorePoint);
});

test.each([
  [4, true],
  [5, false],
])('a spec of generation %i, where the migration checked 4, is running: %s', (generation, isCurrent) => {
  const cluster = parsedCluster({}, { state: 'Running' });
  const metadata = {
    ...cluster.metadata,
    generation,
    annotations: { 'spillway.dev/checked-generation': '4' },
  };
  expect(adoption.readForeign({ ...cluster, metadata }, [], 0, 1).isCurrent).toBe(isCurrent);
});

test.each([
  [0, 'Succeeded'],
  [163, 'Failed'],
  [137, 'Lost'],
])("a job whose JobManager, a Kubernetes Job of Spotify's, exits with %i is %s", (exitCode, state) => {
  const revision = { currentRevision: 'wc-adopted-1', launchId: 'a', adopted: 'a' };
  const job = { state: 'Running', checkpointing: true } as const;
  const cluster = storedCluster(
    { job: { mode: 'Application', className: 'Main' } },
    { revision, components: { job } },
  );
  const labels = { component: 'jobmanager' };
  const jobManager = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: 'wc-jobmanager',
      uid: 'job',
      labels: { ...labels, 'spillway.dev/launch': 'a' },
      ownerReferences: [referenceTo(cluster)],
    },
    spec: { template: {} },
  };
  const pod = {
    kind: 'Pod',
    metadata: { name: 'wc-jobmanager-x', labels, ownerReferences: [referenceTo(jobManager)] },
    spec: { containers: [{ name: 'jobmanager' }] },
    status: {
      containerStatuses: [{ name: 'jobmanager', restartCount: 0, state: { terminated: { exitCode } } }],
    },
  };
  expect(observeLaunch({ job }, observationOf(cluster, [jobManager, pod])).record.job.state).toBe(state);
});
