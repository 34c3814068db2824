import { expect, test } from 'vitest';
import { NOW, request, observed, snapshots } from '../../../../test/support/lifecycle-fixtures.ts';
import { recordEnd, recordEndFromStore } from './restore-point.ts';

const saved = (stoppedJob: boolean) => ({ savepoint: { id: 6, path: 's3://sp', timeMs: NOW, stoppedJob } });
const stopping = (reason: string, state = 'InProgress') => ({ savepoint: request(reason, { state }) });
const CHECKPOINT = 'Checkpoint s3://state/id/chk-5';

test.each([
  ['FINISHED', 'by itself', {}, {}, 'Succeeded', 'Finished'],
  ['FINISHED', 'for an update', stopping('update'), saved(true), 'Updating', 'Savepoint s3://sp'],
  [
    'FINISHED',
    'on a Flink that marks no stop',
    stopping('suspend'),
    saved(false),
    'Suspended',
    'Savepoint s3://sp',
  ],
  [
    'FAILED',
    'after its stop was saved',
    stopping('update', 'Failed'),
    saved(true),
    'Updating',
    'Savepoint s3://sp',
  ],
  ['FAILED', 'before its stop was saved', stopping('update'), saved(false), 'Failed', CHECKPOINT],
  ['FAILED', 'after a periodic savepoint', {}, saved(false), 'Failed', CHECKPOINT],
  [
    'FAILED',
    'with checkpoints off',
    {},
    { ...saved(false), checkpoint: undefined, isPeriodic: false },
    'Failed',
    'Savepoint s3://sp',
  ],
  ['FAILED', 'with nothing retained', {}, { keptOnFailure: false }, 'Failed', 'Unknown'],
  [
    'FAILED',
    'before any checkpoint',
    { job: { fromSavepoint: 's3://a' } },
    { checkpoint: undefined },
    'Failed',
    'Unchanged s3://a',
  ],
  ['CANCELED', 'for an update', { job: { cancelledFor: 'update' } }, {}, 'Updating', CHECKPOINT],
  [
    'CANCELED',
    'just after a failover',
    {},
    { checkpoint: undefined, restored: 's3://chk-900' },
    'Cancelled',
    'Checkpoint s3://chk-900',
  ],
  [
    'FINISHED',
    'as a later JobManager tells a stop',
    stopping('update'),
    { checkpoint: undefined },
    'Updating',
    'Unknown',
  ],
  ['CANCELED', 'by someone else', {}, { keptOnCancel: false }, 'Cancelled', 'Unknown'],
])('%s %s', (ending, _, seen, statistics, state, point) => {
  const { job, savepoint } = recordEnd(observed(seen).record, ending, snapshots(statistics), NOW);
  expect([job.state, `${job.restorePoint?.type} ${job.restorePoint?.path ?? ''}`.trim()]).toEqual([
    state,
    point,
  ]);
  expect(savepoint?.state).not.toBe('InProgress');
});

test('a savepoint that completed just before the job ended is a success', () => {
  const { record } = observed(stopping('user requested'));
  expect(recordEnd(record, 'FINISHED', snapshots(saved(false)), NOW)).toMatchObject({
    savepoint: { state: 'Succeeded' },
    job: { state: 'Succeeded', savepointLocation: 's3://sp' },
  });
  expect(recordEnd(record, 'FINISHED', snapshots(), NOW).savepoint?.state).toBe('Failed');
});

test.each<[any, string, string]>([
  [{ state: 'FINISHED', savepoint: 's3://sp' }, 'Updating', 'Savepoint'],
  [{ state: 'FINISHED' }, 'Succeeded', 'Finished'],
  [{ state: 'FAILED' }, 'Failed', 'Unknown'],
])("the guard's word %j settles it", (ending, state, type) => {
  expect(recordEndFromStore(observed(stopping('update')).record, ending, NOW).job).toMatchObject({
    state,
    restorePoint: { type },
  });
});
