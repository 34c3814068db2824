import { expect, test } from 'vitest';
import { parsedCluster } from '../../../test/support/flink-cluster.ts';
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
  expect(adoption.readForeign(cluster, [], 0).state.job?.restorePoint).toMatchObject(restorePoint);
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
  expect(adoption.readForeign({ ...cluster, metadata }, [], 0).isCurrent).toBe(isCurrent);
});
