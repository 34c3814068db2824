import { expect, test } from 'vitest';
import { answered, launchTarget, GUARD, observed } from '../../../../test/support/lifecycle-fixtures.ts';
import { formerLeaseStores } from './former-leases.ts';

const own = (store: string) => launchTarget('a', { guard: { ...GUARD, store }, lease: { seconds: 60 } });
const hosted = (store: string) => launchTarget('a', { guard: GUARD, lease: { seconds: 60, store } });
const guard = { ...GUARD, leaseSeconds: 60 };
const DOWN = { type: 'down' };
const EMPTY = answered({}, { job: undefined });

test.each([
  ['was lost', { state: 'Lost' }, [GUARD.store]],
  ['is cut off as it runs', {}, [GUARD.store]],
  ['has stopped', { state: 'Updating', restorePoint: { type: 'Savepoint' } }, undefined],
  ['had no lease', { guard: GUARD }, undefined],
  [
    'never started after an earlier change',
    { state: 'Pending', startTime: undefined, guard: { ...guard, formerLeaseStores: ['s3://first'] } },
    ['s3://first'],
  ],
])('the launch after a job that %s', (_, job, expected) => {
  const seen = observed({ job: { guard, ...job }, report: DOWN });
  expect(formerLeaseStores(seen, own(GUARD.store))).toEqual(expected);
});

test.each([
  ['is silent', DOWN, 'one', ['one']],
  ['answers without it', EMPTY, 'one', undefined],
  ['has been made again', EMPTY, 'two', ['one']],
])('the launch after a lost FlinkJob, whose session cluster %s', (_, report, present, expected) => {
  const job = { state: 'Lost', guard: { ...guard, leaseStore: 'one' } };
  const seen = observed({ job, report, ownsJobManager: false });
  expect(formerLeaseStores(seen, hosted(present))).toEqual(expected);
});
