import { expect, test } from 'vitest';
import { application } from '../../../../test/support/spark.ts';
import { beginAttempt, enter, transition } from '../../../engines/spark/model/state.ts';
import { STATE_NAMES } from '../history.ts';
import { readState, toStatus } from './status.ts';

const entry = (currentStateSummary: string) => ({
  currentStateSummary,
  lastTransitionTime: '2026-01-01T00:00:00.123456789Z',
  message: 'As it was stored',
  lastObservedDriverStatus: { phase: 'Failed', podIP: '192.0.2.1' },
});

/** As the Apache operator writes it: with times in nanoseconds, and fewer counters than we have. */
const storedIn = (name: string) => ({
  currentState: entry(name),
  stateTransitionHistory: { 4: entry('ScheduledToRestart'), 9: entry(name) },
  currentAttemptSummary: { attemptInfo: { id: 2, restartCounter: 1 } },
  previousAttemptSummary: {
    attemptInfo: { id: 1, restartCounter: 0 },
    stateTransitionHistory: { 3: entry('Failed') },
  },
  driver: { podName: 'pi-2-driver', uid: 'pod' },
});

test.each([...Object.values(STATE_NAMES), 'Unknown', 'constructor'])(
  'a status in %s is written as it was read',
  (name) => {
    const stored = { ...application('pi'), status: storedIn(name) };
    expect(toStatus(stored, readState(stored))).toStrictEqual(storedIn(name));
  },
);

test('a new attempt moves the history to the previous summary, and forgets the driver', () => {
  const stored = { ...application('pi'), status: storedIn('Failed') };
  const counts = { number: 3, restarts: 2, failuresInARow: 1, rejectionsInARow: 0 };
  const first = {
    currentStateSummary: 'ScheduledToRestart',
    lastTransitionTime: '1970-01-01T00:00:00.000Z',
    message: 'Again',
  };
  expect(
    toStatus(stored, beginAttempt(readState(stored), counts, transition('backingOff', 'Again', 0))),
  ).toStrictEqual({
    currentState: first,
    stateTransitionHistory: { 10: first },
    currentAttemptSummary: {
      attemptInfo: { id: 3, restartCounter: 2, failureRestartCounter: 1, schedulingFailureRestartCounter: 0 },
    },
    previousAttemptSummary: {
      attemptInfo: { id: 2, restartCounter: 1, failureRestartCounter: 0, schedulingFailureRestartCounter: 0 },
      stateTransitionHistory: stored.status.stateTransitionHistory,
    },
  });
});

test('the first state comes with the summary of attempt 0', () => {
  const fresh = application('pi');
  expect(toStatus(fresh, readState(fresh))).toEqual({});
  expect(toStatus(fresh, enter(readState(fresh), transition('submitted', '', 0)))).toMatchObject({
    stateTransitionHistory: { 0: { currentStateSummary: 'Submitted' } },
    currentAttemptSummary: { attemptInfo: { id: 0, restartCounter: 0 } },
  });
});
