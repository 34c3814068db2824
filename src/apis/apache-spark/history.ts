// The history of states that both kinds keep in status, in the Apache operator's format and under its names.
import {
  phaseName,
  type ApplicationPhase,
  type PhaseHistory,
  type PhaseNames,
  type PhaseTransition,
} from '../../engines/spark/model/state.ts';

/** The CRD's description lists the states in this order. */
export const STATE_NAMES: PhaseNames = {
  submitted: 'Submitted',
  backingOff: 'ScheduledToRestart',
  driverPending: 'DriverRequested',
  driverStarted: 'DriverStarted',
  driverReady: 'DriverReady',
  executorsStarting: 'InitializedBelowThresholdExecutors',
  running: 'RunningHealthy',
  belowMaxExecutors: 'RunningWithPartialCapacity',
  belowMinExecutors: 'RunningWithBelowThresholdExecutors',
  succeeded: 'Succeeded',
  failed: 'Failed',
  evicted: 'DriverEvicted',
  rejected: 'SchedulingFailure',
  driverStartTimeout: 'DriverStartTimedOut',
  driverReadyTimeout: 'DriverReadyTimedOut',
  executorStartTimeout: 'ExecutorsStartTimedOut',
  retained: 'TerminatedWithoutReleaseResources',
  released: 'ResourceReleased',
};

const PHASES = new Map(Object.entries(STATE_NAMES).map(([phase, name]) => [name, phase as ApplicationPhase]));

interface StateEntry {
  currentStateSummary: string;
  lastTransitionTime: string;
  message: string;
  lastObservedDriverStatus?: object;
}

export interface AttemptInfo {
  id: number;
  restartCounter: number;
  failureRestartCounter?: number;
  schedulingFailureRestartCounter?: number;
}

type StateEntries = Record<string, StateEntry>;

export interface StateHistory {
  currentState?: StateEntry;
  stateTransitionHistory?: StateEntries;
  currentAttemptSummary?: { attemptInfo?: AttemptInfo };
  previousAttemptSummary?: { attemptInfo?: AttemptInfo; stateTransitionHistory?: StateEntries };
}

export function readEntry(entry: StateEntry): PhaseTransition {
  const { currentStateSummary: name, lastTransitionTime: time, message, lastObservedDriverStatus } = entry;
  const phase = PHASES.get(name);
  return {
    ...(phase ? { phase } : { phase: 'unknown', storedName: name }),
    time,
    message,
    driverStatus: lastObservedDriverStatus,
  };
}

export const toEntry = (transition: PhaseTransition): StateEntry => ({
  currentStateSummary: phaseName(transition, STATE_NAMES),
  lastTransitionTime: transition.time,
  message: transition.message,
  ...(transition.driverStatus && { lastObservedDriverStatus: transition.driverStatus }),
});

export const readHistory = (entries: StateEntries = {}): PhaseHistory =>
  Object.fromEntries(Object.entries(entries).map(([key, entry]) => [key, readEntry(entry)]));

export const toEntries = (history: PhaseHistory): StateEntries =>
  Object.fromEntries(Object.entries(history).map(([key, transition]) => [key, toEntry(transition)]));
