// The races that real pods will not show on demand.
import { expect, test } from 'vitest';
import { request } from '../../../../test/support/lifecycle-fixtures.ts';
import { ready, reconciling, stalled } from '../../../schema/conditions.ts';
import { markRequestsUsed, pendingRequest } from '../lifecycle/origin.ts';
import { jobWordingAt } from '../model/job-fields.ts';
import { startRestore, startResume } from './launch.ts';
import type { Operation } from './operation.ts';
import { startSavepoint } from './savepoint.ts';
import { startSuspend } from './suspend.ts';

const jobTarget = ({ job, ...change }: any = {}): any => ({
  reference: 'flinkjob/a',
  wording: jobWordingAt('spec', 'suspend'),
  policy: {},
  revision: {},
  readiness: ready('JobRunning', ''),
  job: { id: 'id', state: 'Running', healthy: true, startTime: 'then', ...job },
  ...change,
});

const saved = (savepointGeneration: number, reason: string, policy: object) =>
  jobTarget({
    policy,
    savepoint: request(reason, { state: 'Succeeded', generation: savepointGeneration }),
    job: {
      savepointGeneration,
      savepointLocation: 's3://new',
      savepointHistory: [{ location: 's3://new', reason }],
    },
  });

test('neither a savepoint under way nor an earlier failure answers a request for one', () => {
  for (const state of ['InProgress', 'Failed']) {
    const savepoint = request('user requested', { state, generation: 1 });
    const asked = startSavepoint(jobTarget({ savepoint })) as Operation;
    const policy = asked.edit!;
    expect(policy).toEqual({ savepointGeneration: 2 });
    expect(asked.follow(jobTarget({ policy, savepoint })).type).toBe('waiting');
    expect(asked.follow(saved(1, 'user requested', policy)).type).not.toBe('done');
    expect(asked.follow(saved(2, 'user requested', policy))).toMatchObject({
      type: 'done',
      location: 's3://new',
    });
  }
});

test.each([
  [saved(1, 'scheduled', { savepointGeneration: 1 }), { type: 'overtaken' }],
  [jobTarget(), { type: 'failed', message: expect.stringContaining('GitOps') }],
  [
    jobTarget({ policy: { savepointGeneration: 1 } }),
    { type: 'failed', message: expect.stringContaining('savepointsDir') },
  ],
])('a savepoint that never begins is not waited for (%#)', (now, operationProgress) => {
  expect((startSavepoint(jobTarget()) as Operation).follow(now)).toEqual(operationProgress);
});

test('a suspension fails with its own savepoint, and not with the one before', () => {
  const failure = (triggerID: string) => ({
    savepoint: request('suspend', { state: 'Failed', triggerID }),
    policy: { isStopped: true },
    readiness: reconciling('SavepointFailed', ''),
  });
  const asked = startSuspend(jobTarget({ savepoint: failure('old').savepoint })) as Operation;
  expect(['old', 'new'].map((id) => asked.follow(jobTarget(failure(id))).type)).toEqual([
    'waiting',
    'failed',
  ]);
});

test("a restore is done only by its own launch, and gives the owner's request back", () => {
  const owners = { id: '1', from: 'Latest' };
  const used = (restart: any) => ({
    usedRequests: markRequestsUsed([], { restart } as any),
    restartId: restart.id,
  });
  const before = jobTarget({
    policy: { restart: owners },
    job: used(owners),
    readiness: stalled('JobLost', ''),
  });
  const asked = startRestore(before, { from: 'Empty' }, { nonce: 'n', isAgain: false }) as Operation;
  const policy = asked.edit!;
  expect(asked.cleanup).toEqual({ restart: owners });
  expect(asked.follow(jobTarget({ policy, job: used(owners) })).type).toBe('waiting');
  expect(asked.follow(jobTarget({ policy, job: { ...used(policy.restart), restartId: '2' } })).type).toBe(
    'failed',
  );
  const after = jobTarget({ policy, job: used(policy.restart) });
  expect(asked.follow(after).type).toBe('done');
  const again = (isAgain: boolean) => startRestore(after, { from: 'Empty' }, { nonce: 'm', isAgain }).type;
  expect([again(false), again(true)]).toEqual(['refused', 'request']);
});

test.each([
  [
    { policy: { isStopped: true, fromSavepoint: 's3://old' }, readiness: ready('JobSuspended', '') },
    /asks for s3:\/\/old/,
  ],
  [{ job: { state: 'Succeeded' }, readiness: ready('JobSucceeded', '') }, /Only a suspended job/],
])('resuming never rewinds (%#)', (change, message) => {
  expect(startResume(jobTarget(change), 'n')).toEqual({
    type: 'refused',
    message: expect.stringMatching(message),
  });
});

test("any number of resumes leaves the owner's request spent", () => {
  const owners = { restart: { id: 'a', from: 'Empty' } } as any;
  let usedRequests = markRequestsUsed([], owners);
  for (let night = 0; night < 200; night++) {
    const halted = jobTarget({
      cluster: {},
      policy: { ...owners, isStopped: true },
      job: { state: 'Cancelled', usedRequests },
      readiness: ready('JobCancelled', ''),
    });
    usedRequests = markRequestsUsed(usedRequests, (startResume(halted, `${night}`) as Operation).edit as any);
  }
  expect(pendingRequest(owners, { usedRequests })).toBeUndefined();
  expect(usedRequests).toHaveLength(51);
});

test('a resume launches no spec that was rolled back, and asks for no state of a job that never ran', () => {
  const halted = { cluster: {}, policy: { isStopped: true }, readiness: ready('JobCancelled', '') };
  const rolledBack = jobTarget({ ...halted, job: { state: 'Cancelled' }, revision: { rolledBack: {} } });
  expect(startResume(rolledBack, 'n')).toMatchObject({
    type: 'refused',
    message: expect.stringContaining('rolled back'),
  });
  const unborn = jobTarget({ ...halted, job: { id: undefined, state: undefined } });
  expect((startResume(unborn, 'n') as Operation).edit).toStrictEqual({ isStopped: undefined });
});

test('a suspension is not taken back once the job is stopping', () => {
  const asked = startSuspend(jobTarget()) as Operation;
  const stop = (state: string) => jobTarget({ savepoint: request('suspend', { state }) });
  const stages = [
    jobTarget(),
    stop('Failed'),
    stop('InProgress'),
    jobTarget({ job: { state: 'Suspended' } }),
  ];
  expect(stages.map((now) => asked.isTakenUp?.(now))).toEqual([false, false, true, true]);
});
