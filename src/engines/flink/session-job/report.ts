// Says where a session job stands, once the pass's actions are done: its new state, and its Ready condition.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { lifecycleReadiness, runningReadiness, SUSPENDED_UNLAUNCHED } from '../lifecycle/conditions.ts';
import { withEndpointFault } from '../lifecycle/endpoint.ts';
import { inactiveCopyReadiness, reportTenure } from '../lifecycle/handover.ts';
import type { SessionJobState } from '../model/session-job.ts';
import { podProblem } from '../pod-state.ts';
import { guardPodOf } from './child-plan.ts';
import type { SessionJobObservation } from './observation.ts';
import type { SessionJobPlan } from './plan.ts';
import { publicUri } from './program.ts';
import { addressOfSession } from './session.ts';

function readinessOf(
  { jobPlan, desired, check }: SessionJobPlan,
  observation: SessionJobObservation,
  home: string | undefined,
): Readiness {
  const { specError, sessions, children, report } = observation;
  if (specError) return specError;
  const overriding = inactiveCopyReadiness(jobPlan, desired, check) ?? lifecycleReadiness(jobPlan, desired);
  if (overriding) return overriding;
  if (!jobPlan.record) return SUSPENDED_UNLAUNCHED;
  const guardPod = guardPodOf(children, jobPlan.revision.launchId);
  const problem = jobPlan.record.job.state === 'Pending' && guardPod && podProblem(guardPod);
  if (problem) return reconciling('PodTrouble', `Waiting for ${problem}`);
  return (
    (report.type === 'answered' ? undefined : sessions.get(home ?? '')?.blockedBy) ??
    runningReadiness(jobPlan, report)
  );
}

/** Where the present launch runs, and with which jar. */
function describeLaunch(
  { jobPlan, program }: SessionJobPlan,
  { job: { state }, sessions }: SessionJobObservation,
): SessionJobState {
  const isNewLaunch = jobPlan.revision.launchId !== state.revision?.launchId;
  const name = (isNewLaunch ? program?.flinkCluster : state.session?.name) ?? '';
  const session = sessions.get(name);
  const model = session?.isBeingReplaced ? undefined : session?.model;
  const jobManager = isNewLaunch ? undefined : state.session?.jobManager;
  return {
    session: model ? { ...addressOfSession(name, model), jobManager } : state.session,
    ...(isNewLaunch && {
      jarId: undefined,
      runningJar: { reference: program?.jarRef, url: publicUri(program?.jarUri) },
    }),
  };
}

export function reportSessionJob(
  plan: SessionJobPlan,
  observation: SessionJobObservation,
): { state: SessionJobState; readiness: Readiness } {
  const { job, report, redactor, now } = observation;
  const { revision, record } = plan.jobPlan;
  const launch = record && {
    ...describeLaunch(plan, observation),
    revision,
    job: record.job,
    savepoint: record.savepoint,
  };
  const found = withEndpointFault(readinessOf(plan, observation, launch?.session?.name), report);
  const readiness = { ...found, message: redactor(found.message) };
  const tenure = reportTenure(plan.jobPlan, plan.desired, {
    uid: job.metadata.uid ?? '',
    before: job.state.tenure,
    hasStarted: job.state.jarId !== undefined,
    // The job counts as halted only once the session cluster has said that it does not run.
    isVacant: plan.strays.length === 0 && plan.requeue !== 'now',
    readiness,
    now,
  });
  return { state: { ...job.state, ...launch, tenure }, readiness };
}
