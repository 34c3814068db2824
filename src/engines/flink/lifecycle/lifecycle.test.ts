import { describe, expect, test } from 'vitest';
import {
  ago,
  answered,
  launchTarget,
  NOW,
  observed,
  desired,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { planFirstLaunch, planJob } from './lifecycle.ts';
import { markRequestsUsed } from './origin.ts';

const plan = (seen: object, wanted: object = {}) => planJob(observed(seen), desired(wanted));
const edit = { wanted: launchTarget('new'), isChanged: true };
const stopped = (state: string) => ({
  state,
  finalSavepoint: true,
  restorePoint: { type: 'Savepoint', path: 's3://final' },
});
const failed = {
  state: 'Failed',
  healthy: undefined,
  failureReasons: ['it threw'],
  restorePoint: { type: 'Checkpoint', path: 's3://chk' },
};
const badJar = launchTarget('new', { blockedBy: { type: 'Stalled', reason: 'JarNotFound', message: '' } });

test('a first launch records its id and uses up fromSavepoint', () => {
  expect(planFirstLaunch(desired({ policy: { fromSavepoint: 's3://seed' } }), NOW).record?.job).toMatchObject(
    {
      id: 'id-old-1',
      state: 'Pending',
      fromSavepoint: 's3://seed',
      usedRequests: [expect.any(String)],
    },
  );
});

test.each([{ halt: 'suspend' }, { wanted: undefined }, { wanted: badJar }])(
  'nothing is launched with %j',
  (change) => {
    expect(planFirstLaunch(desired(change), NOW).record).toBeUndefined();
  },
);

describe('an upgrade', () => {
  test('stops with a savepoint, then launches from it, whatever fromSavepoint still says', () => {
    const wanted = { ...edit, policy: { fromSavepoint: 's3://seed' } };
    const job = { usedRequests: markRequestsUsed([], wanted.policy as any) };
    expect(plan({ job }, wanted)).toMatchObject({
      revision: { currentRevision: 'old-1', nextRevision: 'new-2' },
      record: { savepoint: { triggerReason: 'update', triggerID: expect.stringMatching(/^[0-9a-f]{32}$/) } },
    });
    expect(plan({ job: { ...job, ...stopped('Updating') } }, wanted).record?.job).toMatchObject({
      id: 'id-new-2',
      fromSavepoint: 's3://final',
    });
  });

  test('that cannot be launched keeps its request from the recovery of the old job', () => {
    const policy = { restart: { id: 'a', from: 'Empty' } };
    const lost = { job: { state: 'Lost', restorePoint: { type: 'Checkpoint', path: 's3://chk' } } };
    expect(plan(lost, { ...edit, wanted: badJar, policy }).record?.job).toMatchObject({
      id: 'id-old-2',
      fromSavepoint: 's3://chk',
      usedRequests: undefined,
    });
  });

  test('leaves the job running until the new jar has been fetched', () => {
    const { record, blockedBy } = plan({}, { ...edit, wanted: badJar });
    expect([record, blockedBy?.reason]).toEqual([observed().record, 'JarNotFound']);
  });

  test.each([undefined, badJar])(
    'brings back what ran if the spec turns bad after the stop (%#)',
    (wanted) => {
      expect(plan({ job: stopped('Updating') }, { ...edit, wanted }).record?.job).toMatchObject({
        id: 'id-old-2',
        fromSavepoint: 's3://final',
      });
    },
  );
});

describe('a rollback', () => {
  const trial = (seconds: number, more: object = {}) => ({
    currentRevision: 'new-2',
    stableRevision: 'old-1',
    trialSince: ago(seconds),
    ...more,
  });
  const onTrial = (policy: object = {}) => ({
    wanted: launchTarget('new'),
    running: launchTarget('new'),
    stable: launchTarget('old'),
    policy,
  });
  const unborn = { state: 'Pending', healthy: undefined, fromSavepoint: 's3://final' };

  test.each([
    [599, undefined, 'new-2'],
    [600, undefined, 'old-3'],
    [30, 30, 'old-3'],
    [9999, 0, 'new-2'],
  ])('after %i s with a deadline of %s leaves %s', (seconds, rollbackAfterSeconds, revision) => {
    const jobPlan = plan(
      { job: unborn, revision: trial(seconds), report: { type: 'down' } },
      onTrial({ rollbackAfterSeconds }),
    );
    expect([jobPlan.revision.currentRevision, jobPlan.record?.job.fromSavepoint]).toEqual([
      revision,
      's3://final',
    ]);
  });

  test('keeps a checkpoint that the new revision completed', () => {
    expect(plan({ job: { ...unborn, ...failed }, revision: trial(1) }, onTrial())).toMatchObject({
      revision: { currentRevision: 'old-3', rolledBack: { revision: 'new-2', cause: 'it threw' } },
      record: { job: { fromSavepoint: 's3://chk' } },
    });
  });

  test('spares a job whose tasks have just come up', () => {
    const seen = { job: { healthy: undefined }, revision: trial(9999), report: answered() };
    expect(plan(seen, onTrial()).revision.rolledBack).toBeUndefined();
  });

  test('holds until the spec changes again', () => {
    const rolledBack = { revision: 'new-2', cause: 'it threw' };
    const revision = { currentRevision: 'old-3', rolledBack };
    expect(plan({ revision }, edit).revision).toMatchObject({ nextRevision: 'old-3', rolledBack });
    expect(plan({ revision }, { ...edit, wanted: launchTarget('fixed') }).revision.nextRevision).toBe(
      'fixed-4',
    );
    expect(plan({ revision }).revision.rolledBack).toBeUndefined();
  });
});

test.each([
  [false, 0, 9999, 'id'],
  [true, 0, 9, 'id'],
  [true, 0, 10, 'id-old-2'],
  [true, 2, 39, 'id'],
  [true, 50, 300, 'id-old-2'],
])(
  'with restartsOnFailure %s and %i failures before, a job that failed %i s ago becomes %s',
  (restartsOnFailure, failures, seconds, id) => {
    const seen = { job: { ...failed, failures }, revision: { pendingSince: ago(seconds) } };
    expect(plan(seen, { policy: { restartsOnFailure } }).record?.job.id).toBe(id);
  },
);

test('a suspended job stays stopped through an edit, and resumes from its savepoint', () => {
  expect(plan({}, { halt: 'suspend' }).record?.savepoint?.triggerReason).toBe('suspend');
  const job = stopped('Suspended');
  expect(plan({ job }, { ...edit, halt: 'suspend' })).toMatchObject({ isHalted: true, record: { job } });
  expect(plan({ job }).record?.job).toMatchObject({ id: 'id-old-2', fromSavepoint: 's3://final' });
});

test.each(['Succeeded', 'Cancelled'])('a job that has %s is not restarted', (state) => {
  const jobPlan = plan({ job: stopped(state) }, { policy: { restartsOnFailure: true } });
  expect(jobPlan.revision.nextRevision).toBe('old-1');
});

describe('a revision on trial that has completed no checkpoint', () => {
  const onTrial = (seconds: number, job: object) =>
    plan(
      { job, revision: { stableRevision: 'good-0', trialSince: ago(seconds) } },
      { stable: launchTarget('good') },
    ).revision;
  const checkpointLag = { since: ago(500), isFirst: true, cause: 'It expired' };
  const witnessed = { type: 'First', since: 1, witness: { launch: 1, directory: 's3://state' } };

  test.each([
    [{ checkpointSeconds: 300 }, 'good-0'],
    [{ checkpointSeconds: 3600, checkpointLag }, 'good-0'],
    [{ checkpointSeconds: 301 }, 'old-1'],
    [{}, 'old-1'],
    [{ checkpointSeconds: 300, origin: witnessed }, 'old-1'],
  ])('becomes the stable one only if none is due soon (%#)', (job, stableRevision) => {
    expect(onTrial(30, job)).toMatchObject({ stableRevision, rolledBack: undefined });
  });

  test('is not rolled back for one poll that fails', () => {
    const seen = {
      job: { checkpointSeconds: 300 },
      revision: { stableRevision: 'good-0', trialSince: ago(600) },
      report: { type: 'unreachable', cause: 'ETIMEDOUT' },
    };
    expect(plan(seen, { stable: launchTarget('good') }).revision.rolledBack).toBeUndefined();
  });

  test('is rolled back at its deadline if they are overdue, but not if the first is only slow', () => {
    expect(onTrial(600, { checkpointLag }).rolledBack?.cause).toContain('It expired');
    expect(onTrial(600, { checkpointSeconds: 10 }).rolledBack).toBeUndefined();
  });
});
