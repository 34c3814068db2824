import { expect, test } from 'vitest';
import { launchTarget, GUARD, NOW, observed, desired } from '../../../../test/support/lifecycle-fixtures.ts';
import { planFirstLaunch, planJob } from './lifecycle.ts';
import { requestIdsOf } from './origin.ts';
import { reportTenure } from './handover.ts';

const guarded = launchTarget('old', {
  guard: GUARD,
  lease: { seconds: 30 },
  canFailOver: true,
  startsItself: true,
});
const tenure = (handoverState?: object, change: object = {}) => ({
  role: 'Run',
  epoch: 2,
  lineage: 'job',
  legacy: handoverState,
  ...change,
});
const inherit = (handoverState: object, change: object = {}) =>
  planFirstLaunch(
    desired({ wanted: guarded, tenure: tenure({ epoch: 1, hasRun: true, ...handoverState }), ...change }),
    NOW,
  );
const STOPPED = { isHandedOver: true, state: { path: 's3://saved/1' } };
const fenced = { guard: GUARD, tenure: { epoch: 1, lineage: 'job', leaseSeconds: 30 } };
const placed = (change: object) => desired({ wanted: guarded, running: guarded, ...change });

test('a copy starts from what was handed over, and not from a request that another has acted on', () => {
  const policy = { fromSavepoint: 's3://long-ago' };
  const used = [requestIdsOf(policy as any).fromSavepoint];
  expect(inherit({ ...STOPPED, used }, { policy }).record?.job.origin).toMatchObject({
    type: 'Handover',
    path: 's3://saved/1',
  });
  expect(inherit(STOPPED, { policy }).record?.job.origin).toMatchObject({
    type: 'Requested',
    path: 's3://long-ago',
  });
  expect(inherit({ used }, { policy, wanted: launchTarget('old') })).toMatchObject({
    blockedBy: { reason: 'StateUnknown' },
  });
});

test('a job that was cancelled arrives cancelled, and a restart resumes it from its state', () => {
  const handoverState = { ...STOPPED, isCancelled: true };
  const { record, revision } = inherit(handoverState);
  const seen = observed({ record, revision, report: { type: 'down' } });
  const given = { tenure: tenure({ epoch: 1, ...handoverState }) };
  expect(planJob(seen, placed(given)).record?.job.state).toBe('Cancelled');
  const restarted = planJob(seen, placed({ ...given, policy: { restart: { id: 'a', from: 'Latest' } } }));
  expect(restarted.record?.job).toMatchObject({ state: 'Deploying', origin: { path: 's3://saved/1' } });
});

test('a new epoch restarts nothing', () => {
  const seen = observed({ job: fenced });
  expect(planJob(seen, placed({ tenure: tenure({ epoch: 4 }, { epoch: 5 }) })).record).toEqual(seen.record);
});

test('failover in the policy restarts a job, unless it was launched with no lease or before a hub had it', () => {
  const planned = (job: object) =>
    planJob(observed({ job }), placed({ tenure: tenure() })).record?.savepoint?.state;
  const leased = { ...GUARD, leaseSeconds: 60 };
  expect(planned({ guard: leased, tenure: { epoch: 1, lineage: 'job' } })).toBe('InProgress');
  expect(planned({ guard: GUARD, tenure: { epoch: 1, lineage: 'job' } })).toBeUndefined();
  expect(planned({ guard: leased })).toBeUndefined();
});

test('a superseded copy stays down until its epoch is the highest', () => {
  const refusal = { reason: 'Superseded', message: 'No', epoch: 2 };
  const job = {
    ...fenced,
    guard: { ...GUARD, refusal },
    state: 'Suspended',
    restorePoint: { type: 'Unknown' },
  };
  const at = (epoch: number) =>
    planJob(observed({ job, report: { type: 'down' } }), placed({ tenure: tenure(undefined, { epoch }) }));
  expect(at(2).blockedBy?.reason).toBe('Superseded');
  expect(at(3).record?.job).toMatchObject({ state: 'Deploying', tenure: { epoch: 3 } });
});

test('with no hub, a superseded job stays down through edits, until a restart is requested', () => {
  const guard = { ...GUARD, refusal: { reason: 'Superseded', message: 'No', epoch: 0 } };
  const job = { guard, state: 'Suspended', restorePoint: { type: 'Unknown' } };
  const given = (change: object) => planJob(observed({ job, report: { type: 'down' } }), placed(change));
  expect(given({}).blockedBy).toMatchObject({
    reason: 'Superseded',
    message: expect.stringContaining('spec.restart'),
  });
  expect(given({ isChanged: true }).blockedBy?.reason).toBe('Superseded');
  const { record } = given({ policy: { restart: { id: 'a', from: 'Latest' } } });
  expect(record?.job).toMatchObject({ state: 'Deploying', origin: { type: 'Latest', since: 2 } });
});

test('a copy that is retired takes no savepoint, though it is being deleted', () => {
  const { record } = planJob(
    observed({ job: fenced }),
    placed({ halt: 'deletion', tenure: tenure(undefined, { role: 'Retire' }) }),
  );
  expect([record?.job.state, record?.savepoint]).toEqual(['Suspended', undefined]);
});

test.each([
  ['Flink told of its end', { guard: { ...GUARD, leaseSeconds: 60 }, completionTime: 'then' }, [1]],
  ['its pods have only gone', { guard: { ...GUARD, leaseSeconds: 60 } }, undefined],
  ['its pods have gone, and it had no lease', { guard: GUARD }, [1]],
])('what the next copy is told has stopped, if %s', (_, change, stopped) => {
  const job = {
    state: 'Suspended',
    restorePoint: { type: 'Unknown' },
    tenure: { epoch: 1, lineage: 'job' },
    ...change,
  };
  const { revision, record } = observed({ job });
  const given = placed({ tenure: tenure(undefined, { role: 'Leave', epoch: 1 }) });
  const copy: any = { isVacant: true, readiness: {}, now: NOW };
  const report = reportTenure({ revision, record, isHalted: true }, given, copy);
  expect([report?.phase, report?.legacy?.stopped]).toEqual(['Stopped', stopped]);
});
