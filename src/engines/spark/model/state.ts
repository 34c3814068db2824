// What the engine remembers of a Spark application from one pass to the next. Its API stores this in status.
import type { Reason } from '../../../schema/reasons.ts';

/** Each phase, and the stage of an attempt that it belongs to. */
const STAGES = {
  submitted: 'waiting',
  backingOff: 'waiting',
  driverPending: 'live',
  driverStarted: 'live',
  driverReady: 'live',
  executorsStarting: 'live',
  running: 'live',
  belowMaxExecutors: 'live',
  belowMinExecutors: 'live',
  succeeded: 'ended',
  failed: 'ended',
  evicted: 'ended',
  /** The API server would not create the driver or one of its resources. */
  rejected: 'ended',
  driverStartTimeout: 'ended',
  driverReadyTimeout: 'ended',
  executorStartTimeout: 'ended',
  /** No attempt follows, and the last one's children are kept. */
  retained: 'over',
  released: 'over',
  /** Another operator stored a state that its API maps to no phase. */
  unknown: undefined,
} as const;

export type ApplicationPhase = keyof typeof STAGES;

/** What an API calls each phase in messages and metrics. A phase of an attempt is also a condition's reason. */
export type PhaseNames = Record<Exclude<ApplicationPhase, 'retained' | 'released' | 'unknown'>, Reason> &
  Record<'retained' | 'released', string>;

/** The start of a phase. */
export interface PhaseTransition {
  phase: ApplicationPhase;
  /** For the phase `unknown`: what the other operator called it. */
  storedName?: string;
  /** RFC 3339. */
  time: string;
  message: string;
  /** On the transition that ends an attempt: how the driver's pod and containers stood. */
  driverStatus?: object;
}

/** Transitions by a number that goes on rising from one attempt to the next. */
export type PhaseHistory = Record<string, PhaseTransition>;

/** An attempt's number, from 0, and the counts that the restart policy limits. */
export interface AttemptCounts {
  number: number;
  restarts: number;
  failuresInARow: number;
  rejectionsInARow: number;
}

export interface SparkApplicationState {
  attempt: AttemptCounts;
  /** Absent until the first pass. */
  current?: PhaseTransition;
  history: PhaseHistory;
  /** The history of the attempt before this one. */
  previousHistory: PhaseHistory;
  /** Once this is stored, no other driver is created for the attempt. Another operator's has no digest. */
  driver?: { podName?: string; uid?: string; specDigest?: string };
}

export const transition = (phase: ApplicationPhase, message: string, now: number): PhaseTransition => ({
  phase,
  time: new Date(now).toISOString(),
  message,
});

export const timeOf = (each: PhaseTransition | undefined): number => Date.parse(each?.time ?? '') || 0;

export const stageOf = (each: PhaseTransition | undefined): (typeof STAGES)[ApplicationPhase] =>
  STAGES[each?.phase ?? 'submitted'];

export const phaseName = ({ phase, storedName = phase }: PhaseTransition, names: PhaseNames): string =>
  phase === 'unknown' ? storedName : names[phase];

/** Whether the application runs with enough executors. */
export const isHealthy = ({ current }: SparkApplicationState): boolean =>
  current?.phase === 'running' || current?.phase === 'belowMaxExecutors';

/** How the attempt with this history ended, if it has. */
export const endIn = (history: PhaseHistory): PhaseTransition | undefined =>
  Object.values(history).findLast((each) => stageOf(each) === 'ended');

/** A history is cut to its start and its end, or executors that come and go would grow it beyond storing. */
const KEPT_AT_START = 8;
const KEPT_AT_END = 24;

/** Relies on JavaScript's listing numeric keys in rising order. */
export function appendTo(history: PhaseHistory, next: PhaseTransition): PhaseHistory {
  const entries = Object.entries(history);
  entries.push([String(Number(entries.at(-1)?.[0] ?? -1) + 1), next]);
  entries.splice(KEPT_AT_START, entries.length - KEPT_AT_START - KEPT_AT_END);
  return Object.fromEntries(entries);
}

export function enter(state: SparkApplicationState, next: PhaseTransition): SparkApplicationState {
  return { ...state, current: next, history: appendTo(state.history, next) };
}

export function beginAttempt(
  { history }: SparkApplicationState,
  attempt: AttemptCounts,
  first: PhaseTransition,
): SparkApplicationState {
  const entries = Object.entries(appendTo(history, first));
  return {
    attempt,
    current: first,
    history: Object.fromEntries(entries.slice(-1)),
    previousHistory: history,
  };
}
