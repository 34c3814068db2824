// What a plan says of a running job from its spec and status alone, as on a hub.
import { expect, test } from 'vitest';
import { storedCluster } from '../../../test/support/manifests.ts';
import { flinkJob } from '../../../test/support/session-job.ts';
import { merged } from '../../../test/support/spark.ts';
import { summarize } from '../../contracts/preview.ts';
import { flinkClusterForecaster } from './cluster/forecast.ts';
import { revisionNameOf as clusterRevisionOf } from './cluster/revision.ts';
import { flinkJobForecaster } from './session-job/forecast.ts';
import { programOf, revisionNameOf } from './session-job/program.ts';

const job = { id: 'id', state: 'Running', healthy: true, jarDigest: 'sha256:a' };
const launched = (name: string) => ({
  currentRevision: `${name}-1`,
  nextRevision: `${name}-1`,
  launchId: 'id',
});

test.each([
  [{ job: { args: ['new'] } }, /^savepoint, then restart$/],
  [{ job: { cancelRequested: true } }, /^savepoint, then stop$/],
  [{ taskManager: { replicas: 5 } }, /^scale to 5 TaskManagers; no restart$/],
  [{ job: { args: ['new'], savepointsDir: 'file:///tmp' } }, /^savepoint, then restart$/],
  [{ job: null }, /^refused: .*cannot change between/],
])('a FlinkCluster with %j', (spec, summary) => {
  const cluster = storedCluster({
    job: { mode: 'Application', className: 'a.B', savepointsDir: 's3://saved' },
  });
  const revision = launched(clusterRevisionOf(cluster, cluster.spec));
  const before = { ...cluster, status: { revision, components: { job } } };
  expect(summarize(flinkClusterForecaster.estimate({ before, after: merged(before, { spec }) }))).toMatch(
    summary,
  );
});

test.each([
  [{ args: ['new'] }, 'savepoint, then restart'],
  [{ jarRef: 'example.com/a:2' }, 'savepoint, then restart'],
  [{ suspend: true }, 'savepoint, then suspend'],
  [{ savepointInterval: '1h' }, 'no restart'],
])('a FlinkJob with %j', (spec, summary) => {
  const jarRef = 'example.com/a:1';
  const manifest: any = flinkJob('a', { jarRef, allowNonRestoredState: false });
  const revision = launched(revisionNameOf(manifest, programOf(manifest, job.jarDigest)));
  const session = { name: 'counter', savepointsDir: 's3://saved' };
  const before = { ...manifest, status: { revision, job, session, runningJarRef: jarRef } };
  expect(summarize(flinkJobForecaster.estimate({ before, after: merged(before, { spec }) }))).toBe(summary);
});
