// An application's state, in the conditions and Events that every kind has.
import { ready, reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { EventInput } from '../../../runtime/status/events.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import type { ApplicationStatus } from '../model/application.ts';
import { endIn, stageOf, type AttemptState } from '../model/states.ts';
import { podProblem } from '../pod-state.ts';
import type { ApplicationPlan, ApplicationObservation } from './lifecycle.ts';
import { isEdited, redactFor } from './secrets.ts';

function finalReadiness({ stateTransitionHistory, currentState }: ApplicationStatus): Readiness {
  const end = endIn(stateTransitionHistory);
  if (end?.currentStateSummary === 'Succeeded') return ready('Succeeded', end.message);
  return stalled(
    (end?.currentStateSummary ?? 'Failed') as AttemptState,
    [end?.message ?? [], currentState?.message ?? []].flat().join('. '),
  );
}

export function applicationReadiness(
  observation: ApplicationObservation,
  { status, blockedBy }: ApplicationPlan,
): Readiness {
  const { specError, driver, executors } = observation;
  const stage = stageOf(status.currentState);
  const { currentStateSummary: state = 'Submitted', message = state } = status.currentState ?? {};
  if (blockedBy) return blockedBy;
  if (stage === 'over') return finalReadiness(status);
  if (specError) return specError;
  if (state === 'RunningHealthy' || state === 'RunningWithPartialCapacity') return ready(state, message);
  const problem = stage === 'live' && driver && [driver, ...executors].map(podProblem).find(Boolean);
  return problem
    ? reconciling(problem.reason, redactFor(observation, problem.message))
    : reconciling(state as AttemptState, message);
}

/** Says so if the spec is no longer the one that the driver was made from. */
export function editConditions(
  observation: ApplicationObservation,
  { driver, currentState }: ApplicationStatus,
): ConditionInput[] {
  if (!driver?.specDigest || !isEdited(observation, driver.specDigest)) return [];
  const [reason, message]: [ConditionInput['reason'], string] =
    stageOf(currentState) === 'over'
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

/** The steps that conditions leave out. Ready and Stalled have Events of their own, and so has a new pod. */
export function applicationEvents(
  before: ApplicationStatus,
  { currentState }: ApplicationStatus,
  blockedBy: Readiness | undefined,
): EventInput[] {
  const isReported = before.conditions?.some(({ reason }) => reason === blockedBy?.reason);
  if (blockedBy?.reason === 'StuckTerminating' && !isReported)
    return [{ type: 'Warning', reason: blockedBy.reason, message: blockedBy.message }];
  if (!currentState || currentState.currentStateSummary === before.currentState?.currentStateSummary)
    return [];
  const { currentStateSummary: reason, message } = currentState;
  if (reason === 'ScheduledToRestart') return [{ type: 'Normal', reason, message }];
  const isBad =
    reason.includes('BelowThreshold') || (stageOf(currentState) === 'ended' && reason !== 'Succeeded');
  return isBad ? [{ type: 'Warning', reason, message }] : [];
}
