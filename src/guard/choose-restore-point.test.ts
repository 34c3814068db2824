import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jobIdOf, guardRequestOf } from '../../test/support/flink-files.ts';
import { chooseFromStoredState, chooseSource } from './choose-restore-point.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const run = (change: object = {}) => ({
  directory: 's3://b/run',
  uid: 'uid-1',
  launch: 1,
  jobId: jobIdOf(1),
  used: [],
  isWatched: true,
  restoredFrom: 'start',
  ...change,
});
const request = (change: object = {}) => guardRequestOf('s3://b', 2, change);
const trail = (change: object = {}): any => ({
  type: 'source',
  run: run(),
  hadCheckpoints: false,
  ...change,
});
const chosen = (path?: string) => ({ type: 'chosen', path });
const refused = (reason: string) => ({ type: 'refused', reason });
const origin = (type: string, path?: string, since = 2) => ({ origin: { type, path, since } });
const witnessed = (launch: number) => ({
  origin: { type: 'First', since: 1, witness: { launch, directory: 's3://b/seen/id' } },
});
const wrongStore = run({ uid: 'earlier', used: ['a'] });
const asking = (userRequest: string, type = 'First') => ({
  origin: { type, since: 1, request: userRequest },
});
const followsRun = { type: 'source', checkpoints: `s3://b/run/checkpoints/${jobIdOf(1)}` };
const followsWitness = { type: 'source', checkpoints: 's3://b/seen/id', hadCheckpoints: true };

test.each([
  ['a first placement starts empty', {}, undefined, chosen()],
  ['a first placement takes fromSavepoint', origin('First', 'sp'), undefined, chosen('sp')],
  ['a handover is taken', origin('Handover', 'sp'), run(), chosen('sp')],
  ['a run since the handover has newer state', origin('Handover', 'sp', 1), run(), followsRun],
  ['a request beats earlier runs', origin('Requested'), run(), chosen()],
  ['a request is not replayed', origin('Requested', 'sp', 1), run(), followsRun],
  ["another resource's run stalls", {}, wrongStore, refused('EarlierState')],
  ['so does a leftover request', asking('a'), wrongStore, refused('EarlierState')],
  ['a new request overrides it', asking('b'), wrongStore, chosen()],
  ['Latest resumes it', origin('Latest'), wrongStore, followsRun],
  ['Latest starts a new resource empty', origin('Latest', undefined, 1), undefined, chosen()],
  ['but no later launch', origin('Latest'), undefined, refused('StateMissing')],
  ['which falls back on what was known', origin('Latest', 'sp'), undefined, chosen('sp')],
  ['a status from a backup stalls', origin('Handover', 'sp'), run({ launch: 5 }), refused('EarlierState')],
  ['an emptied store is no first placement', witnessed(1), undefined, followsWitness],
  ['a later unguarded launch beats the last run', witnessed(2), run(), followsWitness],
  ['the operator vouches for an unwatched run', witnessed(1), run({ isWatched: false }), followsWitness],
])('source: %s', (_, change, last, expected) => {
  expect(chooseSource(request(change), last)).toMatchObject(expected);
});

const checkpoint = { id: 5, path: 'chk' };
const savepoint = (id: number, stoppedJob?: boolean) => ({ id, path: 'final', stoppedJob });
const end = (state: string, more: object = {}) => ({ end: { state, hadCheckpoints: false, ...more } });
const missing = refused('StateMissing');

test.each<[string, object, any, object]>([
  ['the final savepoint comes first', {}, { checkpoint, savepoint: savepoint(6, true) }, chosen('final')],
  ['unless a checkpoint followed it', {}, { checkpoint, savepoint: savepoint(4, true) }, chosen('chk')],
  ['a savepoint of unknown kind stalls', {}, { checkpoint, savepoint: savepoint(6) }, missing],
  ["the end record's savepoint counts", {}, end('FINISHED', { savepoint: 'final' }), chosen('final')],
  ['a run that made nothing hands on its start', {}, {}, chosen('start')],
  ['so does one that failed while starting', {}, end('FAILED'), chosen('start')],
  ['a recorded checkpoint forbids that', { hadCheckpoints: true }, {}, missing],
  ['so does one in the end record', {}, end('FAILED', { hadCheckpoints: true }), missing],
  ['a finished job stays ended', {}, end('FINISHED'), { type: 'ended', state: 'FINISHED' }],
  ['a job cancelled for an upgrade goes on', {}, { checkpoint, ...end('CANCELED') }, chosen('chk')],
])('point: %s', (_, change, stored, expected) => {
  expect(chooseFromStoredState(request(), trail(change), stored)).toMatchObject(expected);
});

test.each<[string, string, any, object]>([
  ['a new request resumes its checkpoint', 'b', { checkpoint }, chosen('chk')],
  ['a leftover one does not, as the job may still run', 'a', { checkpoint }, refused('EarlierState')],
  ['unless it has stopped', 'a', { savepoint: savepoint(6, true) }, chosen('final')],
  ['nobody vouches that it made no state', 'b', {}, missing],
])("a stranger's run: %s", (_, userRequest, stored, expected) => {
  const unwatched = trail({ run: { ...wrongStore, isWatched: false } });
  expect(chooseFromStoredState(request(asking(userRequest, 'Latest')), unwatched, stored)).toMatchObject(
    expected,
  );
});

test.each(['FINISHED', 'CANCELED', 'FAILED'])(
  'neither a recovery nor a restart revives a %s job',
  (state) => {
    const stored: any = { checkpoint, ...end(state) };
    for (const change of [{ isRecovery: true }, { launch: 1 }])
      expect(chooseFromStoredState(request(change), trail(), stored)).toEqual({ type: 'ended', state });
  },
);

test('a run with any sign of a checkpoint never falls back to its start', () => {
  const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const evidences = fc.record({
    checkpoint: maybe(fc.constant(checkpoint)),
    savepoint: maybe(fc.nat(9).map((id) => savepoint(id, true))),
    end: maybe(fc.record({ state: fc.constantFrom('FAILED', 'CANCELED'), hadCheckpoints: fc.boolean() })),
  });
  fc.assert(
    fc.property(evidences, fc.boolean(), (stored: any, hadCheckpoints) => {
      const choice = chooseFromStoredState(request(), trail({ hadCheckpoints }), stored);
      const madeState = hadCheckpoints || stored.checkpoint || stored.savepoint || stored.end?.hadCheckpoints;
      expect(choice.type === 'chosen' && choice.path === 'start').toBe(!madeState);
    }),
  );
});
