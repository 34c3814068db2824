import { expect, test } from 'vitest';
import { withDefaults } from '../../../schema/defaults.ts';
import type { ApplicationStatus } from '../model/application.ts';
import { beginningAttempt, entering, entry } from '../model/history.ts';
import type { State } from '../model/states.ts';
import { tolerationsSchema, type Tolerations } from '../model/tolerations.ts';
import { dueTimeOf, nextAttempt } from './restart.ts';

/** The backoff after each attempt that ends so, until there is no restart. */
function backoffs(restartConfig: object, ends: State[], lifetimeMs = 0) {
  const config = withDefaults(tolerationsSchema, { restartConfig } as Tolerations).restartConfig;
  const waits: number[] = [];
  let status: ApplicationStatus = {};
  let now = 1;
  for (const end of ends) {
    status = entering(status, entry('DriverRequested', '', now));
    now += lifetimeMs;
    status = entering(status, entry(end, '', now));
    const next = nextAttempt(status, config);
    if (typeof next !== 'object') break;
    status = beginningAttempt(status, next, entry('ScheduledToRestart', '', now));
    waits.push(dueTimeOf(status, config) - now);
    now = dueTimeOf(status, config);
  }
  return waits;
}

const times = (count: number, end: State) => Array<State>(count).fill(end);
const ENDS: State[] = [
  'Succeeded',
  'Failed',
  'DriverEvicted',
  'DriverReadyTimedOut',
  'SchedulingFailure',
  'DriverStartTimedOut',
  'ExecutorsStartTimedOut',
];

test.each([
  ['Never', []],
  ['Always', ENDS],
  ['OnFailure', ENDS.slice(1)],
  ['OnInfrastructureFailure', ENDS.slice(4)],
])('%s restarts after %j', (restartPolicy, ends) => {
  expect(ENDS.filter((end) => backoffs({ restartPolicy }, [end]).length > 0)).toEqual(ends);
});

test.each<[string, object, State[], number]>([
  ['three restarts by default', {}, times(9, 'Failed'), 3],
  ["Java's largest long is no limit", { maxRestartAttempts: 2n ** 63n - 1n }, times(9, 'Failed'), 9],
  [
    'failures count in a row',
    { maxRestartAttempts: 9, maxRestartOnFailure: 1 },
    ['Failed', 'Succeeded', ...times(3, 'Failed')],
    3,
  ],
  [
    'the scheduling limit comes first',
    { maxRestartOnFailure: 0, maxRestartOnSchedulingFailure: 2 },
    times(9, 'SchedulingFailure'),
    2,
  ],
  ['a long backoff resets nothing', { restartCounterResetMillis: 1000 }, times(9, 'Failed'), 3],
  ['a long life resets the counts', { restartCounterResetMillis: 500 }, times(9, 'Failed'), 9],
])('%s', (_, config, ends, restarts) => {
  expect(backoffs({ restartPolicy: 'Always', ...config }, ends, 500)).toHaveLength(restarts);
});

test('the most specific backoff applies', () => {
  const ends: State[] = ['Succeeded', 'Failed', 'SchedulingFailure'];
  const config = { restartPolicy: 'Always', restartBackoffMillisForFailure: 2 };
  expect(backoffs(config, ends)).toEqual([30_000, 2, 2]);
  expect(backoffs({ ...config, restartBackoffMillisForSchedulingFailure: 3 }, ends)).toEqual([30_000, 2, 3]);
});
