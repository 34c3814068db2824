import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  ago,
  answered,
  NOW,
  request,
  observed,
  desired,
} from '../../../../test/support/lifecycle-fixtures.ts';
import { planSavepoints, withSavepoint } from './savepoints.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const plan = (seen: object, wanted: object) => planSavepoints(observed(seen), desired(wanted));
const every = (seconds: number) => ({ policy: { savepointEveryMs: seconds * 1000 } });
const failed = (seconds: number) => ({
  savepoint: request('scheduled', { state: 'Failed', requestTime: ago(seconds) }),
});

test.each([
  ['before the period from its start', {}, every(601), undefined],
  ['after it', {}, every(600), 'scheduled'],
  ['soon after the last one', { job: { savepointTime: ago(59) } }, every(60), undefined],
  ['before the tasks run', { report: answered({ tasksRunning: false }) }, every(1), undefined],
  ['with nowhere to put it', {}, { ...every(1), savepointDirectories: ['/tmp'] }, undefined],
  ['just after a failure', failed(9), every(1), undefined],
  ['10 s after it', failed(10), every(1), 'scheduled'],
  ['on request, even after a failure', failed(1), { wantsSavepoint: true }, 'user requested'],
])('a savepoint %s', (_, seen, wanted, reason) => {
  const { savepoint } = plan(seen, wanted);
  expect(savepoint?.state === 'InProgress' ? savepoint.triggerReason : undefined).toBe(reason);
});

test('a raised savepointGeneration asks for one savepoint, however far it was raised', () => {
  const wanted = { policy: { savepointGeneration: 7 } };
  const asked = plan({}, wanted);
  const done = withSavepoint(asked, 's3://sp', asked.savepoint, NOW);
  expect(done.job.savepointGeneration).toBe(7);
  expect(plan(done, wanted)).toEqual(done);
  expect(plan(done, { wantsSavepoint: true }).savepoint?.triggerID).not.toBe(asked.savepoint?.triggerID);
});

test('only the oldest savepoint that is over the limit and not needed is deleted', () => {
  const limits = fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined });
  fc.assert(
    fc.property(fc.nat(12), limits, fc.nat(2), fc.nat(2), (count, limit, restored, named) => {
      const savepointHistory = Array.from({ length: count }, (_, i) => ({ location: `file:/sp/${i}` }));
      const policy = { savepointHistoryLimit: limit, fromSavepoint: `file:///sp/${named}/_metadata` };
      const { job } = plan({ job: { savepointHistory, fromSavepoint: `/sp/${restored}/` } }, { policy });
      const oldest = [0, 1, 2].find((i) => i !== restored && i !== named)!;
      const doomed = job.savepointHistory?.filter(({ disposalId }) => disposalId !== undefined);
      expect(doomed?.map(({ location }) => location)).toEqual(
        limit && oldest < count - limit ? [`file:/sp/${oldest}`] : [],
      );
    }),
  );
});
