// An application's state, in the conditions and Events that every kind has.
import { ready, reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { Reason } from '../../../schema/reasons.ts';
import type { EventInput } from '../../../runtime/status/events.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import {
  endIn,
  isHealthy,
  stageOf,
  type ApplicationPhase,
  type PhaseNames,
  type SparkApplicationState,
} from '../model/state.ts';
import { podProblem } from '../pod-state.ts';
import type { ApplicationObservation, ApplicationPlan } from './lifecycle.ts';
import { isEdited, redactFor } from './secrets.ts';

/** A phase that belongs to no attempt has no reason of its own. */
const reasonFor = (phase: ApplicationPhase, names: PhaseNames): Reason =>
  phase === 'retained' || phase === 'released' || phase === 'unknown' ? names.failed : names[phase];

function finalReadiness({ history, current }: SparkApplicationState, names: PhaseNames): Readiness {
  const end = endIn(history);
  if (end?.phase === 'succeeded') return ready(names.succeeded, end.message);
  return stalled(
    reasonFor(end?.phase ?? 'failed', names),
    [end?.message ?? [], current?.message ?? []].flat().join('. '),
  );
}

export function applicationReadiness(
  observation: ApplicationObservation,
  { state, blockedBy }: ApplicationPlan,
): Readiness {
  const { specError, driver, executors, phaseNames } = observation;
  const stage = stageOf(state.current);
  if (blockedBy) return blockedBy;
  if (stage === 'over') return finalReadiness(state, phaseNames);
  if (specError) return specError;
  const reason = reasonFor(state.current?.phase ?? 'submitted', phaseNames);
  const message = state.current?.message ?? reason;
  if (isHealthy(state)) return ready(reason, message);
  const problem = stage === 'live' && driver && [driver, ...executors].map(podProblem).find(Boolean);
  return problem
    ? reconciling(problem.reason, redactFor(observation, problem.message))
    : reconciling(reason, message);
}

/** The condition EditNotApplied, if the spec is no longer the one that the driver was made from. */
export function editConditions(
  observation: ApplicationObservation,
  { driver, current }: SparkApplicationState,
): ConditionInput[] {
  if (!driver?.specDigest || !isEdited(observation, driver.specDigest)) return [];
  const [reason, message]: [Reason, string] =
    stageOf(current) === 'over'
      ? [
          'Finished',
          'The application has ended, and an edit does not run it again; delete it and create it anew',
        ]
      : [
          'DriverExists',
          `Pod ${driver.podName} keeps the spec that it was made from. The edit applies to the next attempt, if there is one; to apply it now, delete the application and create it anew`,
        ];
  return [{ type: 'EditNotApplied', status: 'True', reason, message }];
}

/** Events for the steps that conditions leave out. Ready and Stalled have their own, and so has a new pod. */
export function applicationEvents(
  { application, state: before, phaseNames }: ApplicationObservation,
  { state: { current }, blockedBy }: ApplicationPlan,
): EventInput[] {
  const isReported = application.owner.status?.conditions?.some(({ reason }) => reason === blockedBy?.reason);
  if (blockedBy?.reason === 'StuckTerminating' && !isReported)
    return [{ type: 'Warning', reason: blockedBy.reason, message: blockedBy.message }];
  if (!current || current.phase === before.current?.phase) return [];
  const { phase, message } = current;
  const reason = reasonFor(phase, phaseNames);
  if (phase === 'backingOff') return [{ type: 'Normal', reason, message }];
  const lacksExecutors = phase === 'executorsStarting' || phase === 'belowMinExecutors';
  const hasFailed = stageOf(current) === 'ended' && phase !== 'succeeded';
  return lacksExecutors || hasFailed ? [{ type: 'Warning', reason, message }] : [];
}
