import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { readState, writeStatus } from './write.ts';

describe('status', () => {
  const revision = { launchId: 'id', currentRevision: 'a-1', nextRevision: 'a-1' };

  test.each([
    [{}, 'CREATED', undefined],
    [{ revision, job: { state: 'Deploying' } }, 'DEPLOYED', 'RECONCILING'],
    [{ revision: { ...revision, stableRevision: 'a-1' }, job: { state: 'Running' } }, 'STABLE', 'RUNNING'],
    [{ revision: { ...revision, nextRevision: 'b-2' }, job: { state: 'Running' } }, 'UPGRADING', 'RUNNING'],
    [{ revision, job: { state: 'Suspended' } }, 'SUSPENDED', 'FINISHED'],
    [{ revision, job: { state: 'Failed' } }, 'FAILED', 'FAILED'],
  ] as any[])(
    '%j is %s, with a job that is %s, and is read back whole',
    (state, lifecycleState, jobState) => {
      const status = writeStatus(state, undefined);
      expect([status.lifecycleState, status.jobStatus?.state]).toEqual([lifecycleState, jobState]);
      expect(readState({ ...flinkDeployment('orders'), status })).toEqual(state);
    },
  );
});
