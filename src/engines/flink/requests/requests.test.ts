// The races that real pods will not show on demand.
import { expect, test } from 'vitest';
import { request } from '../../../../test/support/situations.ts';
import { ready, reconciling, stalled } from '../../../schema/conditions.ts';
import { requestIn, usedAfter } from '../job/origin.ts';
import { openRestore, openResume } from './launch.ts';
import type { Request } from './request.ts';
import { openSavepoint } from './savepoint.ts';
import { openSuspend } from './suspend.ts';

const subject = ({ job, ...change }: any = {}): any => ({
  reference: 'flinkjob/a',
  path: 'spec',
  haltField: 'suspend',
  spec: {},
  revision: {},
  readiness: ready('JobRunning', ''),
  job: { id: 'id', state: 'Running', healthy: true, startTime: 'then', ...job },
  ...change,
});

const saved = (savepointGeneration: number, reason: string, spec: object) =>
  subject({
    spec,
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
    const asked = openSavepoint(subject({ savepoint })) as Request;
    const spec = asked.edit!;
    expect(spec).toEqual({ savepointGeneration: 2 });
    expect(asked.follow(subject({ spec, savepoint })).type).toBe('waiting');
    expect(asked.follow(saved(1, 'user requested', spec)).type).not.toBe('done');
    expect(asked.follow(saved(2, 'user requested', spec))).toMatchObject({
      type: 'done',
      location: 's3://new',
    });
  }
});

test.each([
  [saved(1, 'scheduled', { savepointGeneration: 1 }), { type: 'overtaken' }],
  [subject(), { type: 'failed', message: expect.stringContaining('GitOps') }],
  [
    subject({ spec: { savepointGeneration: 1 } }),
    { type: 'failed', message: expect.stringContaining('savepointsDir') },
  ],
])('a savepoint that never begins is not waited for (%#)', (now, sign) => {
  expect((openSavepoint(subject()) as Request).follow(now)).toEqual(sign);
});

test('a suspension fails with its own savepoint, and not with the one before', () => {
  const failure = (triggerID: string) => ({
    savepoint: request('suspend', { state: 'Failed', triggerID }),
    spec: { suspend: true },
    readiness: reconciling('SavepointFailed', ''),
  });
  const asked = openSuspend(subject({ savepoint: failure('old').savepoint })) as Request;
  expect(['old', 'new'].map((id) => asked.follow(subject(failure(id))).type)).toEqual(['waiting', 'failed']);
});

test("a restore is done only by its own launch, and gives the owner's request back", () => {
  const owners = { id: '1', from: 'Latest' };
  const used = (restart: any) => ({ usedRequests: usedAfter([], { restart } as any), restartId: restart.id });
  const before = subject({ spec: { restart: owners }, job: used(owners), readiness: stalled('JobLost', '') });
  const asked = openRestore(before, { from: 'Empty' }, { nonce: 'n', isAgain: false }) as Request;
  const spec = asked.edit!;
  expect(asked.tidying).toEqual({ restart: owners });
  expect(asked.follow(subject({ spec, job: used(owners) })).type).toBe('waiting');
  expect(asked.follow(subject({ spec, job: { ...used(spec.restart), restartId: '2' } })).type).toBe('failed');
  const after = subject({ spec, job: used(spec.restart) });
  expect(asked.follow(after).type).toBe('done');
  const again = (isAgain: boolean) => openRestore(after, { from: 'Empty' }, { nonce: 'm', isAgain }).type;
  expect([again(false), again(true)]).toEqual(['refused', 'request']);
});

test.each([
  [
    { spec: { suspend: true, fromSavepoint: 's3://old' }, readiness: ready('JobSuspended', '') },
    /asks for s3:\/\/old/,
  ],
  [{ job: { state: 'Succeeded' }, readiness: ready('JobSucceeded', '') }, /Only a suspended job/],
])('resuming never rewinds (%#)', (change, message) => {
  expect(openResume(subject(change), 'n')).toEqual({
    type: 'refused',
    message: expect.stringMatching(message),
  });
});

test("any number of resumes leaves the owner's request spent", () => {
  const owners = { restart: { id: 'a', from: 'Empty' } } as any;
  let usedRequests = usedAfter([], owners);
  for (let night = 0; night < 200; night++) {
    const halted = subject({
      cluster: {},
      spec: { ...owners, suspend: true },
      job: { state: 'Cancelled', usedRequests },
      readiness: ready('JobCancelled', ''),
    });
    usedRequests = usedAfter(usedRequests, (openResume(halted, `${night}`) as Request).edit as any);
  }
  expect(requestIn(owners, { usedRequests })).toBeUndefined();
  expect(usedRequests).toHaveLength(51);
});

test('a resume launches no spec that was rolled back, and asks for no state of a job that never ran', () => {
  const halted = { cluster: {}, spec: { suspend: true }, readiness: ready('JobCancelled', '') };
  const rolledBack = subject({ ...halted, job: { state: 'Cancelled' }, revision: { rolledBack: {} } });
  expect(openResume(rolledBack, 'n')).toMatchObject({
    type: 'refused',
    message: expect.stringContaining('rolled back'),
  });
  const unborn = subject({ ...halted, job: { id: undefined, state: undefined } });
  expect((openResume(unborn, 'n') as Request).edit).toStrictEqual({ suspend: undefined });
});

test('a suspension is not taken back once the job is stopping', () => {
  const asked = openSuspend(subject()) as Request;
  const stop = (state: string) => subject({ savepoint: request('suspend', { state }) });
  const stages = [subject(), stop('Failed'), stop('InProgress'), subject({ job: { state: 'Suspended' } })];
  expect(stages.map((now) => asked.isTakenUp?.(now))).toEqual([false, false, true, true]);
});
