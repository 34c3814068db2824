import type { Entry } from './history.ts';

/** Each state of an application, and the stage of an attempt that it belongs to. */
const STAGES = {
  Submitted: 'waiting',
  ScheduledToRestart: 'waiting',
  DriverRequested: 'live',
  DriverStarted: 'live',
  DriverReady: 'live',
  InitializedBelowThresholdExecutors: 'live',
  RunningHealthy: 'live',
  RunningWithPartialCapacity: 'live',
  RunningWithBelowThresholdExecutors: 'live',
  Succeeded: 'ended',
  Failed: 'ended',
  DriverEvicted: 'ended',
  SchedulingFailure: 'ended',
  DriverStartTimedOut: 'ended',
  DriverReadyTimedOut: 'ended',
  ExecutorsStartTimedOut: 'ended',
  TerminatedWithoutReleaseResources: 'over',
  ResourceReleased: 'over',
} as const;

export type State = keyof typeof STAGES;
/** A state that is not of the stage `over`. */
export type AttemptState = Exclude<State, 'TerminatedWithoutReleaseResources' | 'ResourceReleased'>;
export const STATES = Object.keys(STAGES) as State[];

/** Undefined for a state that another operator stored, and that we do not know. */
export function stageOf(each: Entry<State> | undefined): (typeof STAGES)[State] | undefined {
  return each ? STAGES[each.currentStateSummary] : 'waiting';
}

export function isInfrastructureFailure(state: State): boolean {
  return ['SchedulingFailure', 'DriverStartTimedOut', 'ExecutorsStartTimedOut'].includes(state);
}

/** How the attempt with this history ended, if it has. */
export function endIn(history: Record<string, Entry<State>> = {}): Entry<State> | undefined {
  return Object.values(history).findLast((each) => stageOf(each) === 'ended');
}
