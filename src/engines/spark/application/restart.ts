// Whether an attempt that has ended is followed by another, and when.
import type { SparkRestartPolicy } from '../model/application.ts';
import {
  endIn,
  stageOf,
  timeOf,
  type ApplicationPhase,
  type AttemptCounts,
  type SparkApplicationState,
} from '../model/state.ts';

const INFRASTRUCTURE_FAILURES: ApplicationPhase[] = [
  'rejected',
  'driverStartTimeout',
  'executorStartTimeout',
];

function restartsAfter(end: ApplicationPhase, { when }: SparkRestartPolicy): boolean {
  if (when === 'onInfrastructureFailure') return INFRASTRUCTURE_FAILURES.includes(end);
  return when === 'always' || (when === 'onFailure' && end !== 'succeeded');
}

/** An attempt's life counts from the driver's creation, so that a long backoff cannot reset the limits. */
function lifetimeMs({ history, current }: SparkApplicationState): number {
  const start = Object.values(history).findLast(({ phase }) => phase === 'driverPending');
  return start ? timeOf(current) - timeOf(start) : 0;
}

/** For an attempt that has just ended: the next one, or `spent` if only a limit forbids it. */
export function nextAttempt(
  state: SparkApplicationState,
  policy: SparkRestartPolicy,
): AttemptCounts | 'spent' | undefined {
  const { attempt: last, current } = state;
  const end = current?.phase;
  if (!end || !restartsAfter(end, policy)) return undefined;
  const isReset = lifetimeMs(state) >= policy.resetAfterMs;
  const next = {
    number: last.number + 1,
    restarts: isReset ? 1 : last.restarts + 1,
    failuresInARow: isReset || end === 'succeeded' ? 0 : last.failuresInARow + 1,
    rejectionsInARow: !isReset && end === 'rejected' ? last.rejectionsInARow + 1 : 0,
  };
  const isOverOwnLimit =
    end === 'rejected' && policy.maxRejections !== undefined
      ? next.rejectionsInARow > policy.maxRejections
      : end !== 'succeeded' && next.failuresInARow > policy.maxFailures;
  return isOverOwnLimit || next.restarts > policy.maxRestarts ? 'spent' : next;
}

/** When an attempt that is waiting may start. */
export function dueTimeOf(
  { current, previousHistory }: SparkApplicationState,
  policy: SparkRestartPolicy,
): number {
  if (current?.phase !== 'backingOff') return timeOf(current);
  const end = endIn(previousHistory)?.phase;
  return timeOf(current) + policy.backoffMs[end === 'succeeded' || end === 'rejected' ? end : 'failed'];
}

/** True from the moment that the last attempt ends, well or badly. */
export function isFinished(state: SparkApplicationState, policy: SparkRestartPolicy): boolean {
  const stage = stageOf(state.current);
  return stage === 'over' || (stage === 'ended' && typeof nextAttempt(state, policy) !== 'object');
}
