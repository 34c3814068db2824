// Maps the engine's state to and from a SparkApplication's status.
import { unlessEmpty } from '../../../engines/spark/model/objects.ts';
import type { AttemptCounts, SparkApplicationState } from '../../../engines/spark/model/state.ts';
import { readEntry, readHistory, toEntries, toEntry, type AttemptInfo } from '../history.ts';
import type { ApplicationStatus, SparkApplication } from './schema.ts';

export function readAttempt({ status }: SparkApplication): AttemptCounts {
  const info = status?.currentAttemptSummary?.attemptInfo;
  return {
    number: info?.id ?? 0,
    restarts: info?.restartCounter ?? 0,
    failuresInARow: info?.failureRestartCounter ?? 0,
    rejectionsInARow: info?.schedulingFailureRestartCounter ?? 0,
  };
}

const toAttemptInfo = (attempt: AttemptCounts): AttemptInfo => ({
  id: attempt.number,
  restartCounter: attempt.restarts,
  failureRestartCounter: attempt.failuresInARow,
  schedulingFailureRestartCounter: attempt.rejectionsInARow,
});

export function readState(application: SparkApplication): SparkApplicationState {
  const { currentState, stateTransitionHistory, previousAttemptSummary, driver } = application.status ?? {};
  return {
    attempt: readAttempt(application),
    current: currentState && readEntry(currentState),
    history: readHistory(stateTransitionHistory),
    previousHistory: readHistory(previousAttemptSummary?.stateTransitionHistory),
    driver,
  };
}

/** The attempts' summaries are written only when an attempt begins, so the Apache operator's stay as they are. */
function withSummaries(application: SparkApplication, state: SparkApplicationState): ApplicationStatus {
  const stored = readAttempt(application);
  const currentAttemptSummary = { attemptInfo: toAttemptInfo(state.attempt) };
  if (!application.status?.currentState) return { currentAttemptSummary };
  if (stored.number === state.attempt.number) return application.status;
  const stateTransitionHistory = unlessEmpty(toEntries(state.previousHistory));
  return {
    currentAttemptSummary,
    previousAttemptSummary: { attemptInfo: toAttemptInfo(stored), stateTransitionHistory },
  };
}

export function toStatus(application: SparkApplication, state: SparkApplicationState): ApplicationStatus {
  if (!state.current) return application.status ?? {};
  return {
    ...withSummaries(application, state),
    currentState: toEntry(state.current),
    stateTransitionHistory: unlessEmpty(toEntries(state.history)),
    ...(state.driver && { driver: state.driver }),
  };
}
