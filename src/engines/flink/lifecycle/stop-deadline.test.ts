// An upgrade whose savepoint does not come, through the whole lifecycle.
import { describe, expect, test } from 'vitest';
import {
  ago,
  answered,
  desired,
  GUARD,
  launchTarget,
  NOW,
  observed,
  request,
  snapshots,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { observeJob } from '../client/observe.ts';
import { planJob } from './lifecycle.ts';
import { chooseJobAction } from './plan.ts';
import { recordEnd } from './restore-point.ts';

const FORMAT = { version: '1.20', backend: 'rocksdb', code: 'old' };
const editTo = (format: object = {}, more: object = {}) => ({
  isChanged: true,
  running: launchTarget('old', { stateFormat: FORMAT }),
  wanted: launchTarget('new', { stateFormat: { ...FORMAT, ...format }, guard: GUARD }),
  ...more,
});
const checkpointFrom = (seconds: number) => ({
  id: 5,
  path: 's3://state/id/chk-5',
  timeMs: NOW - seconds * 1000,
});

/** The stop was asked for this long ago, just after a checkpoint. */
const stuck = (seconds: number, checkpoints: object = {}, savepoint: object = {}) => ({
  revision: { pendingSince: ago(seconds), stoppingSince: ago(seconds) },
  savepoint: request('update', { triggerTime: ago(seconds), attempt: 1, ...savepoint }),
  report: answered({}, { snapshots: snapshots({ checkpoint: checkpointFrom(seconds + 5), ...checkpoints }) }),
});
const failed = (seconds: number, failedAgo: number, checkpoints: object = {}, lasted = 1) =>
  stuck(
    seconds,
    { checkpoint: checkpointFrom(2), ...checkpoints },
    {
      state: 'Failed',
      message: 'expired',
      triggerTime: ago(failedAgo + lasted),
      requestTime: ago(failedAgo),
    },
  );

function outcome(seen: object, wanted: object) {
  const before = observed(seen);
  const { record, blockedBy, revision } = planJob(before, desired(wanted));
  if (revision.launchId !== 'id') return 'cut off';
  if (record?.job.cancelledFor) return 'cancel';
  if (record?.savepoint?.triggerID !== before.record.savepoint?.triggerID) return 'savepoint';
  return blockedBy ? `${blockedBy.reason}: ${blockedBy.message}` : 'runs on';
}

const OPTED_OUT = { policy: { upgradeFrom: 'checkpoint' } };
const UNALIGNED = { isUnaligned: true };
const RESTARTING = { state: 'RESTARTING', tasksRunning: false };

describe('a savepoint that is under way', () => {
  test.each([
    [
      'is awaited',
      stuck(299),
      editTo(),
      /^Stopping.*From 2030-01-01T00:00:01Z on.*since 2029-12-31T23:55:01Z\)$/,
    ],
    ['is given up at the deadline', stuck(300), editTo(), /^cancel/],
    ["or at the user's", stuck(20), editTo({}, { policy: { savepointDeadlineSeconds: 20 } }), /^cancel/],
    ['or never', stuck(9999), editTo({}, { policy: { savepointDeadlineSeconds: 0 } }), /^Stopping/],
    ['is given up by an owner who opts out', stuck(1), editTo({}, OPTED_OUT), /^cancel/],
    ['whatever the hazard', stuck(1, UNALIGNED), editTo({ code: 'new' }, OPTED_OUT), /^cancel/],
    ['but not with its state', stuck(1, { keptOnCancel: false }), editTo({}, OPTED_OUT), /^StateUnknown/],
    [
      "nor if it is the user's",
      stuck(1, {}, { triggerReason: 'user requested' }),
      editTo({}, OPTED_OUT),
      /^Stopping/,
    ],
    ['is given up if periodic', stuck(300, {}, { triggerReason: 'scheduled' }), editTo(), /^cancel/],
    [
      'gets a minute if it is a second try',
      stuck(400, {}, { attempt: 2, triggerTime: ago(59) }),
      editTo(),
      /^Stopping/,
    ],
    ['gets all its time if it began late', stuck(9999, {}, { triggerTime: ago(299) }), editTo(), /^Stopping/],
    [
      'is awaited for a suspension',
      stuck(9999, {}, { triggerReason: 'suspend' }),
      { halt: 'suspend' },
      /^Stopping/,
    ],
    ['but not for a move', stuck(300, {}, { triggerReason: 'move' }), { halt: 'move' }, /^cancel/],
    ['outlives an edit that is undone', stuck(59), {}, /^Stopping: The edit is undone/],
    ['by a minute', stuck(60, UNALIGNED), {}, /^cancel/],
  ])('%s', (_, seen, wanted, expected) => expect(outcome(seen, wanted)).toMatch(expected));

  test.each([
    [299, /^WaitingForJob/],
    [300, /^cut off/],
  ])('for %i s, on a JobManager that has gone silent', (seconds, expected) => {
    const revision = { ...stuck(seconds).revision, silentSince: ago(60) };
    const seen = { ...stuck(seconds), revision, job: { guard: GUARD }, report: { type: 'unreachable' } };
    expect(outcome(seen, editTo())).toMatch(expected);
  });

  test('is reported in the same words at every pass', () => {
    const seen = stuck(10);
    expect(outcome({ ...seen, now: NOW + 100_000 }, editTo())).toBe(outcome(seen, editTo()));
  });
});

test.each([
  ['are not retained', { keptOnCancel: false }, editTo()],
  ['takes no checkpoints', { isPeriodic: false, checkpoint: undefined }, editTo()],
  ['no checkpoint since', { checkpoint: checkpointFrom(601) }, editTo()],
  ['maxStateAgeToRestoreSeconds', {}, editTo({}, { policy: { maxStateAgeMs: 320_000 } })],
  ['unaligned', UNALIGNED, editTo({ code: 'new' })],
  ['at-least-once', { isAtLeastOnce: true }, editTo()],
  ['from rocksdb to hashmap', {}, editTo({ backend: 'hashmap' })],
  ['from 1.20 to 2.1', {}, editTo({ version: '2.1' })],
])('an overdue savepoint is not given up: %s', (words, checkpoints, wanted) => {
  expect(outcome(stuck(300, checkpoints), wanted)).toMatch(new RegExp(`^SavepointOverdue: .*${words}`));
});

test.each([
  ['unaligned checkpoints of the same code', UNALIGNED, editTo()],
  ['aligned checkpoints of other code', {}, editTo({ code: 'new' })],
  ['an hourly checkpoint', { checkpoint: checkpointFrom(3600), intervalMs: 3_600_000 }, editTo()],
])('%s will do', (_, checkpoints, wanted) => expect(outcome(stuck(300, checkpoints), wanted)).toBe('cancel'));

describe('a savepoint that keeps failing', () => {
  const restarting = (seen: any) => ({ ...seen, report: { ...seen.report, job: answered(RESTARTING).job } });
  const newCode = editTo({ code: 'new' });
  test.each([
    ['is tried again', failed(100, 10), editTo(), /^savepoint/],
    ['until the deadline', failed(300, 1), editTo(), /^cancel/],
    ['and beyond it, if no checkpoint will do', failed(300, 10, UNALIGNED), newCode, /^savepoint/],
    ['with its cause', failed(300, 1, UNALIGNED), newCode, /^SavepointOverdue.*expired/],
    [
      'is tried in a mended directory',
      failed(300, 1),
      editTo({}, { savepointDirectories: ['s3://b'] }),
      /^savepoint/,
    ],
    [
      'lets a checkpoint through',
      failed(100, 20, { checkpoint: checkpointFrom(99) }, 60),
      editTo(),
      /^SavepointFailed/,
    ],
    ['and is then tried again', failed(100, 20, {}, 60), editTo(), /^savepoint/],
    ['is not tried once the edit is undone', failed(100, 20), {}, /^runs on/],
    ['is no crash', restarting(failed(100, 5)), editTo(), /^WaitingForJob/],
    ['unless the tasks stay down', restarting(failed(100, 30)), editTo(), /^cancel/],
    ['which excuses no hazard', restarting(failed(100, 30, UNALIGNED)), newCode, /^SavepointOverdue/],
  ])('%s', (_, seen, wanted, expected) => expect(outcome(seen, wanted)).toMatch(expected));
});

test('the time that a check took does not count against the job', () => {
  const seen = { revision: { pendingSince: ago(9999) }, report: answered(RESTARTING) };
  expect(outcome(seen, editTo())).toMatch(/^WaitingForJob/);
});

describe('a cancel that races the savepoint', () => {
  const racing = (savepoint: object = {}) =>
    observed({ ...stuck(300, {}, savepoint), job: { cancelledFor: 'update' } });
  const final = { id: 6, path: 's3://saved/final', timeMs: NOW - 300_000 };

  test('is sent although the savepoint is under way', () => {
    expect(chooseJobAction(racing().record, answered({}, { trigger: { type: 'running' } }))).toBe('cancel');
  });

  test.each([
    ['wins', {}, undefined, 's3://state/id/chk-5'],
    ['loses', {}, { ...final, stoppedJob: true }, final.path],
    ['loses, though the request failed', { state: 'Failed' }, { ...final, stoppedJob: true }, final.path],
    ['loses, on a Flink that does not mark it', { state: 'Failed' }, final, final.path],
    ['wins, after a periodic one', { state: 'Failed' }, { ...final, timeMs: 0 }, 's3://state/id/chk-5'],
  ])('and %s', (_, asked, savepoint, path) => {
    const { job } = recordEnd(racing(asked).record, 'CANCELED', snapshots({ savepoint }), NOW);
    expect([job.state, job.restorePoint?.path]).toEqual(['Updating', path]);
  });

  test('is seen through even if Flink never ends the request', async () => {
    const rest: any = {
      trigger: async () => ({ type: 'running' }),
      jobs: async () => [answered({ state: 'CANCELED' }).job],
      snapshots: async () => snapshots(),
    };
    const report = await observeJob(rest, racing().record, { launch: 1, anyJob: false, stopping: false });
    expect(report).toMatchObject({ snapshots: snapshots() });
  });
});

test.each([
  ['a new Flink', stuck(400), editTo({ version: '2.1' })],
  ['new code', stuck(400), editTo({ code: 'new' })],
  ['no deadline', failed(400, 5), editTo({}, { policy: { savepointDeadlineSeconds: 0 } })],
])('one failed poll gives up no savepoint for %s, unless the owner opts out', (_, before, wanted) => {
  const seen = { ...before, job: { guard: GUARD }, report: { type: 'unreachable' } };
  expect(outcome(seen, wanted)).toMatch(/^WaitingForJob: .*takeSavepointOnUpdate to false/);
  expect(outcome(seen, { ...wanted, policy: { upgradeFrom: 'checkpoint' } })).toMatch(/^cut off/);
});

test('past the deadline, pods are replaced only after a minute in which every poll has failed', () => {
  const wanted = desired(editTo());
  const pass = (revision: object, seconds: number, report: object) =>
    planJob(
      { ...observed({ ...stuck(400), job: { guard: GUARD }, revision, report }), now: NOW + seconds * 1000 },
      wanted,
    ).revision;
  const silent = { type: 'unreachable' };
  const first = pass(stuck(400).revision, 0, silent);
  expect(first).toMatchObject({ launchId: 'id', silentSince: ago(0) });
  expect(pass(first, 59, silent).launchId).toBe('id');
  expect(pass(first, 60, silent).launchId).not.toBe('id');

  const heard = pass(first, 30, stuck(400, { isAtLeastOnce: true }).report);
  expect(pass(heard, 60, silent).launchId).toBe('id');
});

test('with no deadline, a job that is slow to restore after a failed stop is not cancelled', () => {
  const seen = { ...failed(400, 60), report: answered({ tasksRunning: false }) };
  expect(outcome(seen, editTo({}, { policy: { savepointDeadlineSeconds: 0 } }))).toMatch(
    /^WaitingForJob: .*savepoint again/,
  );
});
