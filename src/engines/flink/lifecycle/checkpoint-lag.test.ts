import { expect, test } from 'vitest';
import { ago, answered, NOW } from '../../../../test/support/lifecycle-fixtures.ts';
import { awaitsCheckpoint, describeLag, trackCheckpointLag } from './checkpoint-lag.ts';

const EXPIRED = 'Checkpoint expired before completing.';
const FAILED = `The last one failed with: ${EXPIRED}`;
const origin = { type: 'First', since: 1 } as const;
const witnessed = { ...origin, witness: { launch: 1, directory: 's3://state' } };
const lastEnded = (seconds: number, durationMs = 0) => ({
  newestMs: NOW - seconds * 1000 - durationMs,
  durationMs,
});

/** A job that has run for an hour, with a checkpoint due every 10 s. */
function lag({ job, listed, stats, ...reading }: any) {
  return trackCheckpointLag(
    { origin, startTime: ago(3600), tasksStartTime: ago(3600), ...job },
    answered({ clockMs: NOW, steadyMs: 3_600_000, ...listed }).job,
    { intervalMs: 10_000, stats: { restores: 0, ...stats }, ...reading },
    { launch: 1, now: NOW },
  );
}

test.each([
  ['three intervals and a minute have not passed', { stats: lastEnded(90) }],
  ['one failure among recent successes', { stats: { ...lastEnded(20), failure: EXPIRED } }],
  ['its checkpoints take long', { stats: lastEnded(900, 300_000) }],
  ['one is under way, and has not timed out', { stats: { ...lastEnded(500), inProgress: true } }],
  ['so is its first', { stats: { inProgress: true } }],
  ['a long savepoint has just ended', { stats: { ...lastEnded(500), savepointEndMs: NOW - 5000 } }],
  ['its interval or pause is long', { intervalMs: 3_600_000 }],
  ['it is a batch job, or takes them only on request', { intervalMs: Infinity }],
  ['it may be working off a backlog', { mayPause: true }],
  [
    'its tasks started late, after a long restore',
    { job: { tasksStartTime: ago(20) }, stats: { failures: 40 } },
  ],
  [
    'the first under a new JobManager is aborted',
    { job: { origin: witnessed, tasksStartTime: ago(20) }, stats: { failure: EXPIRED } },
  ],
  ['its tasks do not run yet', { listed: { tasksRunning: false } }],
  ['a rescale has reset the statistics', { listed: { steadyMs: 5000 } }],
  ["the JobManager's clock is behind", { listed: { clockMs: NOW - 600_000 }, stats: lastEnded(605) }],
])('checkpoints are not overdue when %s', (_, scene) => {
  expect(lag(scene)).toBeUndefined();
});

test.each([
  [
    'they have stopped',
    { stats: lastEnded(91) },
    { since: ago(91), cause: expect.stringContaining('no cause') },
  ],
  ['they fail', { stats: { ...lastEnded(91), failure: EXPIRED } }, { since: ago(91), cause: FAILED }],
  [
    'a retry is under way',
    { stats: { ...lastEnded(700), failure: EXPIRED, inProgress: true } },
    { cause: FAILED },
  ],
  [
    'savepoints succeed meanwhile',
    { stats: { ...lastEnded(700), failure: EXPIRED, savepointEndMs: NOW } },
    { cause: FAILED },
  ],
  [
    'they fail during a backlog',
    { mayPause: true, stats: { ...lastEnded(91), failure: EXPIRED } },
    { cause: FAILED },
  ],
  ['there has never been one', {}, { since: ago(3600), isFirst: true }],
  [
    'the first has failed',
    { job: { tasksStartTime: ago(5) }, stats: { failure: EXPIRED } },
    { since: ago(5), isFirst: true, cause: FAILED },
  ],
  [
    'none can begin, and the job restarts each time',
    { listed: { steadyMs: 3000 }, stats: { failures: 9 }, failure: 'java.io.IOException: no bucket' },
    { cause: 'The job last failed with: java.io.IOException: no bucket' },
  ],
  [
    'finished tasks rule them out',
    { listed: { hasFinishedTasks: true }, stats: lastEnded(91) },
    { cause: expect.stringContaining('checkpoints-after-tasks-finish') },
  ],
  [
    'an earlier release launched it',
    { job: { tasksStartTime: undefined, startTime: ago(99) } },
    { since: ago(99) },
  ],
])('checkpoints are overdue when %s', (_, scene, expected) => {
  expect(lag(scene)).toMatchObject(expected);
});

const stored = {
  since: ago(200),
  cause: 'The last one failed with: Checkpoint 17 of task 0a1f was declined',
};
const lagging = { origin: witnessed, checkpointLag: stored };

test.each([
  ['a new JobManager that knows of no failure', { job: { ...lagging, tasksStartTime: ago(1) } }],
  ['tasks that restart', { job: lagging, listed: { tasksRunning: false }, stats: lastEnded(200) }],
  ['a new try', { job: lagging, stats: { ...lastEnded(200), inProgress: true } }],
  [
    'the same failure with other numbers',
    { job: lagging, stats: { ...lastEnded(200), failure: 'Checkpoint 18 of task 77be was declined' } },
  ],
])('a lag stands unchanged through %s', (_, scene) => {
  expect(lag(scene)).toBe(stored);
});

test('a lag takes a new cause, outlasts a missing reading, and ends with a checkpoint', () => {
  expect(lag({ job: lagging, stats: { ...lastEnded(200), failure: EXPIRED } })).toEqual({
    ...stored,
    cause: FAILED,
  });
  expect(trackCheckpointLag(lagging, answered().job, undefined, { launch: 1, now: NOW })).toBe(stored);
  expect(lag({ job: lagging, stats: lastEnded(2) })).toBeUndefined();
  expect(describeLag({ since: 'T', isFirst: true, cause: 'Why' })).toBe(
    'no checkpoint has completed since its tasks started at T. Why',
  );
});

test.each([
  [{ origin, checkpointSeconds: 60 }, true],
  [{ origin, checkpointSeconds: 61 }, false],
  [{ origin, checkpointSeconds: 3600, checkpointLag: stored }, true],
  [{ origin }, false],
  [{ origin: witnessed, checkpointSeconds: 60 }, false],
])('a first checkpoint is waited for only if it is near, or failing (%#)', (job, isAwaited) => {
  expect(awaitsCheckpoint(job, 1, 60)).toBe(isAwaited);
});
