import { expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import {
  ago,
  desired,
  GUARD,
  launchTarget,
  observed,
  request,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { markRequestsUsed, nextOrigin, pendingRequest } from './origin.ts';
import { storageOf } from './savepoints.ts';

function originOrBlocker(...given: Parameters<typeof nextOrigin>) {
  const result = nextOrigin(...given);
  return result.type === 'found' ? result.origin : result.blockedBy;
}

const empty = { restart: { id: 'a', from: 'Empty' } };

test.each<[any, object, object | undefined]>([
  [{ fromSavepoint: 'sp' }, {}, { type: 'Requested', path: 'sp' }],
  [{ fromSavepoint: 'sp' }, { fromSavepoint: 'sp' }, undefined],
  [{ fromSavepoint: '' }, { fromSavepoint: 'sp' }, undefined],
  [{ ...empty, fromSavepoint: 'sp' }, {}, { type: 'Requested' }],
  [empty, empty, undefined],
  [{ restart: { id: 'b', from: 'Savepoint', savepoint: 'x' } }, empty, { type: 'Requested', path: 'x' }],
  [{ restart: { id: 'a', from: 'Latest' } }, {}, { type: 'Latest' }],
])('%j after %j requests %j', (policy, earlier, expected) => {
  const found = pendingRequest(policy, { usedRequests: markRequestsUsed([], earlier as any) });
  expect(found && { ...found, request: undefined }).toEqual(expected);
});

test('going back to an older manifest replays nothing', () => {
  const [older, newer]: any[] = [empty, { restart: { id: 'b', from: 'Latest' } }];
  expect(
    pendingRequest(older, { usedRequests: markRequestsUsed(markRequestsUsed([], older), newer) }),
  ).toBeUndefined();
});

const at = (type: string, path?: string, more: object = {}) => ({
  restorePoint: { type, path, time: ago(100) },
  ...more,
});
const handover = (path: string) => ({ type: 'Handover', path, since: 2 });
const stall = (reason: string) => ({
  type: 'Stalled',
  reason,
  message: expect.stringContaining('spec.restart'),
});
const lost = {
  state: 'Lost',
  fromSavepoint: 's3://start',
  savepointLocation: 's3://periodic',
  savepointTime: ago(5),
};
const young = { policy: { maxStateAgeMs: 50_000 } };

test.each([
  [
    'a final savepoint never ages',
    at('Savepoint', 's3://a', { finalSavepoint: true }),
    young,
    handover('s3://a'),
  ],
  ['a checkpoint is handed over', at('Checkpoint', 's3://a'), {}, handover('s3://a')],
  ['unless it is too old', at('Checkpoint', 's3://a'), young, stall('StateTooOld')],
  ['or goes with the pods', at('Checkpoint', '/tmp/a'), {}, stall('StateUnreachable')],
  ['unknown state stalls', at('Unknown'), {}, stall('StateUnknown')],
  ['a lost job does not use a periodic savepoint', lost, {}, stall('JobLost')],
  ['unless it takes no checkpoints', { ...lost, checkpointing: false }, {}, handover('s3://periodic')],
  [
    'a request ends the stall',
    lost,
    { policy: empty },
    { type: 'Requested', since: 2, request: expect.any(String) },
  ],
  [
    'a launch that never ran hands on its start',
    { ...lost, state: 'DeployFailed' },
    {},
    handover('s3://start'),
  ],
])('with no guard, %s', (_, job, wanted, expected) => {
  expect(originOrBlocker(observed({ job }), desired(wanted), launchTarget('new'))).toEqual(expected);
});

test('a job that ran on gs with no guard hands its state to its first guard, even if it is lost', () => {
  const storage = storageOf(modelOf({}));
  const next = launchTarget('new', { ...storage, guard: { store: 'gs://b/spillway' } });
  const wanted = desired({ running: launchTarget('old', storage) });
  const stopped = at('Savepoint', 'gs://b/saved', { finalSavepoint: true });
  expect(originOrBlocker(observed({ job: stopped }), wanted, next)).toEqual(handover('gs://b/saved'));
  const origin = { type: 'First', since: 1, witness: { launch: 1, directory: 'gs://b/job' } };
  expect(originOrBlocker(observed({ job: { ...lost, origin } }), wanted, next)).toEqual(origin);
});

test("a lost job's next guard is told of the old store, and of a stop that was under way", () => {
  const seen = observed({
    job: { ...lost, guard: GUARD },
    savepoint: request('update', { state: 'Failed' }),
  });
  expect(originOrBlocker(seen, desired(), launchTarget('new', { guard: { store: 's3://moved' } }))).toEqual({
    type: 'First',
    since: 1,
    stores: [GUARD.store],
    stoppingIn: 's3://saved',
  });
});

test.each([
  [
    'the final savepoint',
    'Requested',
    { finalSavepoint: true, savepointLocation: 's3://final' },
    's3://final',
  ],
  ['no periodic savepoint', 'Requested', { savepointLocation: 's3://periodic' }, undefined],
  ["a first launch's start", 'First', {}, 's3://named'],
])('the latest state after a refused launch falls back on %s', (_, type, known, path) => {
  const job = {
    ...known,
    state: 'Deploying',
    startTime: undefined,
    origin: { type, path: 's3://named', request: 'earlier', since: 1 },
    guard: { ...GUARD, refusal: { reason: 'StateMissing' } },
  };
  const wanted = desired({ policy: { restart: { id: 'a', from: 'Latest' } } });
  const origin = originOrBlocker(observed({ job }), wanted, launchTarget('old', { guard: GUARD }));
  expect(origin).toEqual({ type: 'Latest', path, since: 2, request: expect.any(String) });
});
