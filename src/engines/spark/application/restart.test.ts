import { expect, test } from 'vitest';
import { application } from '../../../../test/support/spark.ts';
import { readState } from '../../../apis/apache-spark/application/status.ts';
import { toApplicationModel } from '../../../apis/apache-spark/application/to-model.ts';
import { beginAttempt, enter, transition, type ApplicationPhase } from '../model/state.ts';
import { dueTimeOf, nextAttempt } from './restart.ts';

/** The backoff after each attempt that ends so, until there is no restart. */
function backoffs(restartConfig: object, ends: ApplicationPhase[], lifetimeMs = 0) {
  const manifest = application('pi', { applicationTolerations: { restartConfig } });
  const policy = toApplicationModel(manifest).restartPolicy;
  const waits: number[] = [];
  let state = readState(manifest);
  let now = 1;
  for (const end of ends) {
    state = enter(state, transition('driverPending', '', now));
    now += lifetimeMs;
    state = enter(state, transition(end, '', now));
    const next = nextAttempt(state, policy);
    if (typeof next !== 'object') break;
    state = beginAttempt(state, next, transition('backingOff', '', now));
    waits.push(dueTimeOf(state, policy) - now);
    now = dueTimeOf(state, policy);
  }
  return waits;
}

const times = (count: number, end: ApplicationPhase) => Array<ApplicationPhase>(count).fill(end);
const ENDS: ApplicationPhase[] = [
  'succeeded',
  'failed',
  'evicted',
  'driverReadyTimeout',
  'rejected',
  'driverStartTimeout',
  'executorStartTimeout',
];

test.each([
  ['Never', []],
  ['Always', ENDS],
  ['OnFailure', ENDS.slice(1)],
  ['OnInfrastructureFailure', ENDS.slice(4)],
])('%s restarts after %j', (restartPolicy, ends) => {
  expect(ENDS.filter((end) => backoffs({ restartPolicy }, [end]).length > 0)).toEqual(ends);
});

test.each<[string, object, ApplicationPhase[], number]>([
  ['three restarts by default', {}, times(9, 'failed'), 3],
  ["Java's largest long is no limit", { maxRestartAttempts: 2n ** 63n - 1n }, times(9, 'failed'), 9],
  [
    'failures count in a row',
    { maxRestartAttempts: 9, maxRestartOnFailure: 1 },
    ['failed', 'succeeded', ...times(3, 'failed')],
    3,
  ],
  [
    'the scheduling limit comes first',
    { maxRestartOnFailure: 0, maxRestartOnSchedulingFailure: 2 },
    times(9, 'rejected'),
    2,
  ],
  ['a long backoff resets nothing', { restartCounterResetMillis: 1000 }, times(9, 'failed'), 3],
  ['a long life resets the counts', { restartCounterResetMillis: 500 }, times(9, 'failed'), 9],
])('%s', (_, config, ends, restarts) => {
  expect(backoffs({ restartPolicy: 'Always', ...config }, ends, 500)).toHaveLength(restarts);
});

test('the most specific backoff applies', () => {
  const ends: ApplicationPhase[] = ['succeeded', 'failed', 'rejected'];
  const config = { restartPolicy: 'Always', restartBackoffMillisForFailure: 2 };
  expect(backoffs(config, ends)).toEqual([30_000, 2, 2]);
  expect(backoffs({ ...config, restartBackoffMillisForSchedulingFailure: 3 }, ends)).toEqual([30_000, 2, 3]);
});
