import { expect, test } from 'vitest';
import { ago, answered, GUARD, NOW, request, observed } from '../../../../test/support/lifecycle-fixtures.ts';
import { trackJob } from './track.ts';

const ON_TRIAL = { stableRevision: 'good-0' };

function track(
  stored: object,
  {
    report = answered({}, { job: undefined }),
    launcher = { type: 'idle' },
    revision = ON_TRIAL,
    ...signals
  }: any,
) {
  const usual = { canLaunch: true, heals: false, restartsItself: false, statisticsCacheMs: 3000 };
  return trackJob(observed({ ...stored, revision, report, launcher }), { ...usual, ...signals }).record;
}
const exited = (mayHaveRun: boolean) => ({ launcher: { type: 'exited', mayHaveRun } });
const seenAs = (state: string) => ({ report: answered({ state }) });
const pending = { state: 'Pending', guard: GUARD };

test.each([
  ['a job waits for its cluster', { state: 'Pending' }, { canLaunch: false }, 'Pending'],
  ['and for its guard', pending, {}, 'Pending'],
  ['which may refuse', pending, { guardResult: { type: 'refused' } }, 'Pending'],
  ['or clear it', pending, { guardResult: { type: 'cleared', checkpoints: 's3://run' } }, 'Deploying'],
  ['main() ends with no job', { state: 'Deploying' }, exited(false), 'DeployFailed'],
  ['main() may have run on a lost JobManager', { state: 'Deploying' }, exited(true), 'Lost'],
  ['a forgotten job is lost, not finished', {}, {}, 'Lost'],
  ['silence proves nothing', {}, { report: { type: 'unreachable' } }, 'Running'],
  ['high availability gets time', { missingSince: ago(29) }, { heals: true }, 'Running'],
  ['but not for ever', { missingSince: ago(30) }, { heals: true }, 'Lost'],
  ['a lost job turns up', { state: 'Lost' }, seenAs('RUNNING'), 'Running'],
  ['SUSPENDED is no end', { completionTime: ago(9) }, seenAs('SUSPENDED'), 'Running'],
  ['an end waits out cached statistics', { completionTime: ago(3) }, seenAs('FAILED'), 'Running'],
  ['and is then recorded', { completionTime: ago(5) }, seenAs('FAILED'), 'Failed'],
  ['for good', { state: 'Failed', restorePoint: { type: 'Unknown' } }, seenAs('RUNNING'), 'Failed'],
])('%s', (_, job, signals, state) => {
  expect(track({ job }, signals).job.state).toBe(state);
});

test.each([
  [{ runningSince: ago(9) }, {}, undefined],
  [{ runningSince: ago(10) }, {}, true],
  [{ runningSince: ago(10) }, { report: answered({}, { isSteady: false }) }, undefined],
  [{}, { revision: {} }, true],
  [{ healthy: true }, { report: answered({ startMs: NOW }) }, undefined],
])(
  'health takes ten steady seconds, or a checkpoint of the last good revision (%#)',
  (job, signals, healthy) => {
    expect(
      track({ job: { healthy: undefined, ...job } }, { report: answered(), ...signals }).job.healthy,
    ).toBe(healthy);
  },
);

test.each([
  ['update', { type: 'done', location: 's3://sp' }, 'Updating', 'Succeeded'],
  ['scheduled', { type: 'done', location: 's3://sp' }, 'Running', 'Succeeded'],
  ['update', { type: 'failed', cause: 'disk full' }, 'Running', 'Failed'],
  ['update', { type: 'unknown' }, 'Running', 'InProgress'],
])('a savepoint for %s that is %j leaves the job %s', (reason, trigger, state, outcome) => {
  const { job, savepoint } = track({ savepoint: request(reason) }, { report: answered({}, { trigger }) });
  expect([job.state, savepoint?.state]).toEqual([state, outcome]);
});

test('where the first checkpoint went is remembered', () => {
  expect(track({}, { report: answered() }).job.origin?.witness).toEqual({
    launch: 1,
    directory: 's3://state/id',
  });
});

const refused = { ...GUARD, refusal: { reason: 'StoreUnreachable', message: 'no route' } };
const cleared = { type: 'cleared', checkpoints: 's3://run' };

test.each([
  ['the guard clears the launch', {}, { guardResult: cleared }, undefined],
  [
    'it clears a later JobManager of that launch',
    { checkpoints: 's3://run' },
    { guardResult: cleared },
    undefined,
  ],
  ['it finds that the job has ended', {}, { guardResult: { type: 'ended', state: 'FINISHED' } }, undefined],
  ['Flink has started', {}, { isPastGuard: true, report: { type: 'unreachable' } }, undefined],
  ['the guard is being asked again', {}, { report: { type: 'unreachable' } }, 'StoreUnreachable'],
  [
    'it refuses for another reason',
    {},
    { guardResult: { type: 'refused', reason: 'StateMissing' } },
    'StateMissing',
  ],
])('a refusal lasts only until the next word: %s', (_, guard, signals, reason) => {
  const { job } = track({ job: { state: 'Deploying', guard: { ...refused, ...guard } } }, signals);
  expect(job.guard?.refusal?.reason).toBe(reason);
});
