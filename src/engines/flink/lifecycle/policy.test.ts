// The exceptions that a policy makes to the lifecycle's usual steps.
import { expect, test } from 'vitest';
import {
  ago,
  answered,
  desired,
  GUARD,
  launchTarget,
  observed,
  snapshots,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { planJob } from './lifecycle.ts';

const DOWN = { type: 'down' };
const edited = (policy: object, change = {}) =>
  desired({ policy, wanted: launchTarget('new', change), isChanged: true });

function stepOf({ record, blockedBy, revision }: any): string {
  if (blockedBy) return blockedBy.reason;
  if (revision.launchId !== 'id') return `launch from ${record.job.origin.path}`;
  if (record.job.restorePoint) return record.job.restorePoint.type;
  if (record.job.cancelledFor) return 'cancel';
  return record.savepoint ? `savepoint${record.savepoint.drain ? ', drained' : ''}` : 'nothing';
}

test.each([
  [60_000, 'cancel'],
  [1000, 'savepoint'],
])('with checkpoints allowed to be %d ms old, one of 5 s makes an upgrade %s', (maxCheckpointAgeMs, step) => {
  expect(stepOf(planJob(observed(), edited({ upgradeFrom: 'checkpoint', maxCheckpointAgeMs })))).toBe(step);
});

test.each([
  ['takes none', { isPeriodic: false, checkpoint: undefined }, {}],
  ['would delete it with a cancel', { keptOnCancel: false }, {}],
  ['gets another backend', {}, { stateFormat: { backend: 'rocksdb' } }],
])('an upgrade from a checkpoint takes a savepoint, if the job %s', (_, facts, change) => {
  const seen = observed({ report: answered({}, { snapshots: snapshots(facts) }) });
  const wish = edited({ upgradeFrom: 'checkpoint', maxCheckpointAgeMs: Infinity }, change);
  expect(stepOf(planJob(seen, wish))).toBe('savepoint');
});

test.each([
  ['savepoint', 'StateUnknown'],
  ['empty', 'cancel'],
])('an unhealthy job whose checkpoints are not retained, upgraded from %s: %s', (upgradeFrom, step) => {
  const report = answered({}, { snapshots: snapshots({ keptOnCancel: false }) });
  const policy = { upgradeFrom, healthCheck: { restarts: 3, windowMs: 60_000 } };
  const seen = observed({ report, job: { unhealthy: 'it restarts' } });
  expect(stepOf(planJob(seen, desired({ policy })))).toBe(step);
});

test.each([
  [false, answered({ tasksRunning: false }), 'cancel'],
  [true, answered({ tasksRunning: false }), 'WaitingForJob'],
  [false, DOWN, 'launch from undefined'],
  [true, DOWN, 'WaitingForJob'],
])('needsSavepoint %s, and a job that can take none (%#): %s', (needsSavepoint, report, step) => {
  const seen = observed({ report, job: { guard: GUARD }, revision: { stoppingSince: ago(100) } });
  expect(stepOf(planJob(seen, edited({ upgradeFrom: 'savepoint', needsSavepoint }, { guard: GUARD })))).toBe(
    step,
  );
});

test.each([
  ['deletion', 'drain', 'savepoint, drained'],
  ['suspend', 'drain', 'savepoint'],
  ['deletion', 'cancel', 'cancel'],
])('a %s with onDeletion %s: %s', (halt, onDeletion, step) => {
  expect(stepOf(planJob(observed(), desired({ halt, policy: { onDeletion } })))).toBe(step);
});

test.each([
  ['savepoint', 'JobLost'],
  ['empty', 'launch from undefined'],
])('a lost job with no guard, upgraded from %s: %s', (upgradeFrom, step) => {
  expect(
    stepOf(planJob(observed({ report: DOWN, job: { state: 'Lost' } }), desired({ policy: { upgradeFrom } }))),
  ).toBe(step);
});

test("a job with no guard and no JobManager is replaced only once Flink's pointer has been read", () => {
  const wish = edited({ upgradeFrom: 'checkpoint' });
  expect(stepOf(planJob(observed({ report: DOWN }), wish))).toBe('WaitingForJob');
  const plan = planJob(observed({ report: DOWN, hasHaPointer: true }), wish);
  expect(stepOf(plan)).toBe('HighAvailability');
  expect(stepOf(planJob(observed({ report: DOWN, job: plan.record!.job }), wish))).toBe('Stopping');
});

const HISTORY = [
  { location: 's3://saved/own', time: ago(900), reason: 'user requested' },
  { location: 's3://saved/old', time: ago(800), reason: 'scheduled' },
  { location: 's3://saved/newest', time: ago(700), reason: 'scheduled' },
];

test.each([
  [{ savepointHistoryLimit: 2, keptSavepoints: 'user requested' }, 'old newest'],
  [{ savepointMaxAgeMs: 1000, keptSavepoints: 'user requested' }, 'own old(deleted) newest'],
  [{ savepointMaxAgeMs: 1000, keptSavepoints: 'all' }, 'own newest'],
  [{ savepointMaxAgeMs: 1000, fromSavepoint: 's3://saved/old', fromSavepointId: '' }, 'own old newest'],
])('the history under %j becomes: %s', (policy, expected) => {
  const wish = desired({ policy: { savepointHistoryLimit: 10, ...policy }, wanted: undefined });
  const { savepointHistory = [] } = planJob(observed({ job: { savepointHistory: HISTORY } }), wish).record!
    .job;
  const names = savepointHistory.map(
    ({ location, disposalId }) => location.slice(11) + (disposalId === '' ? '(deleted)' : ''),
  );
  expect(names.join(' ')).toBe(expected);
});

test.each([
  [700_000, undefined],
  [500_000, 'scheduled'],
])('a job that has run for 600 s, with checkpoints asked for every %d ms: %s', (everyMs, reason) => {
  const policy = { checkpointSchedule: (lastMs: number) => lastMs + everyMs };
  expect(planJob(observed(), desired({ policy })).record!.job.triggeredCheckpoint?.triggerReason).toBe(
    reason,
  );
});

test.each([
  ['few restarts', { taskRestarts: { since: ago(30), before: 10 } }, 13, 'nothing'],
  ['many restarts', { taskRestarts: { since: ago(30), before: 10 } }, 14, 'cancel'],
  ['many restarts, over many windows', { taskRestarts: { since: ago(600), before: 10 } }, 14, 'nothing'],
  ['many restarts before the first look', {}, 100, 'nothing'],
  ['checkpoints that are late', { checkpointLag: { since: ago(100), cause: '' } }, 0, 'nothing'],
  ['checkpoints that are too late', { checkpointLag: { since: ago(300), cause: '' } }, 0, 'cancel'],
])('the health check, for %s: %s', (_, job, restarts, step) => {
  const healthCheck = { restarts: 3, windowMs: 60_000, checkpointWindowMs: () => 200_000 };
  const report = answered({}, { restarts });
  expect(stepOf(planJob(observed({ job, report }), desired({ policy: { healthCheck } })))).toBe(step);
});

test.each([
  [false, 'JobLost'],
  [true, 'launch from s3://saved/first'],
])('a lost job that takes no checkpoints, with restartsOnLoss %s: %s', (restartsOnLoss, step) => {
  const job = { state: 'Lost', checkpointing: false, fromSavepoint: 's3://saved/first' };
  expect(stepOf(planJob(observed({ report: DOWN, job }), desired({ policy: { restartsOnLoss } })))).toBe(
    step,
  );
});
