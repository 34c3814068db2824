import { expect, test } from 'vitest';
import {
  ago,
  answered,
  launchTarget,
  GUARD,
  request,
  observed,
  snapshots,
  desired,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { planStop } from './stop.ts';

function outcome(seen: object, wanted: object, purpose: object) {
  const step = planStop(observed(seen), desired(wanted), {
    reason: 'update',
    next: launchTarget('new'),
    ...purpose,
  });
  if (step.type !== 'record') return step.type === 'wait' ? step.readiness.reason : 'over';
  return step.record.job.cancelledFor ? 'cancel' : `savepoint in ${step.record.savepoint?.directory}`;
}

const SAVES = 'savepoint in s3://saved';
const directories = (...savepointDirectories: string[]) => ({ savepointDirectories });
const optedOut = { policy: { upgradeFrom: 'checkpoint' } };
const failedSavepoint = (reason: string, seconds: number) => ({
  savepoint: request(reason, { state: 'Failed', requestTime: ago(seconds) }),
});
const crashing = (seconds: number, change: object = {}) => ({
  report: answered({ state: 'RESTARTING', tasksRunning: false }, { snapshots: snapshots(change) }),
  revision: { pendingSince: ago(seconds) },
});
const REPLACED = { id: 7, timeMs: Date.parse(ago(3)), discardedPath: 's3://state/chk-7' };
const lost = { report: { type: 'down' }, job: { guard: GUARD } };
const guarded = { next: launchTarget('new', { guard: GUARD }) };

test.each([
  ['a healthy job', {}, {}, {}, SAVES],
  ['no directory', {}, directories(), {}, 'NoSavepointDirectory'],
  ['a directory that goes with the pods', {}, directories('/tmp'), {}, 'NoSavepointDirectory'],
  ['a second directory that lasts', {}, directories('/tmp', 's3://saved'), {}, SAVES],
  ['a deletion with no directory', {}, directories(), { reason: 'deletion' }, 'cancel'],
  ['a savepoint under way', { savepoint: request('scheduled') }, {}, {}, 'Stopping'],
  ['a savepoint that just failed', failedSavepoint('update', 1), {}, {}, 'SavepointFailed'],
  ['one that failed a while ago', failedSavepoint('update', 10), {}, {}, SAVES],
  ['a mended directory', failedSavepoint('update', 1), directories('s3://b'), {}, 'savepoint in s3://b'],
  ['a deletion whose savepoint failed', failedSavepoint('deletion', 1), {}, { reason: 'deletion' }, 'cancel'],
  ['an owner who opts out', {}, optedOut, {}, 'cancel'],
  ['a suspension, which is no update', {}, optedOut, { reason: 'suspend' }, SAVES],
  ['state that the user has given up', {}, directories(), { state: 'discarded' }, 'cancel'],
  ['a job that may recover', crashing(59), {}, {}, 'WaitingForJob'],
  ['a job that has not', crashing(60), {}, {}, 'cancel'],
  ['a checkpoint that a cancel would delete', crashing(60, { keptOnCancel: false }), {}, {}, 'StateUnknown'],
  ['a checkpoint that the next has just replaced', crashing(60, { checkpoint: REPLACED }), {}, {}, 'cancel'],
  ['a checkpoint that is too old', crashing(60), { policy: { maxStateAgeMs: 1000 } }, {}, 'StateTooOld'],
  ['no JobManager, and a guard', lost, {}, guarded, 'over'],
  ['no JobManager, and no guard to come', lost, {}, {}, 'WaitingForJob'],
  [
    "a session's JobManager, which may bring it back",
    { ...lost, ownsJobManager: false },
    {},
    guarded,
    'WaitingForJob',
  ],
  [
    'a submission under way',
    { job: { state: 'Deploying' }, launcher: { type: 'active' } },
    {},
    {},
    'WaitingForJob',
  ],
  ['a job that was never submitted', { job: { state: 'Pending' } }, {}, {}, 'over'],
])('%s', (_, seen, wanted, purpose, expected) => {
  expect(outcome(seen, wanted, purpose)).toBe(expected);
});
