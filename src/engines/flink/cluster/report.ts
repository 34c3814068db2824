// Works out a cluster's phase, readiness and Events, once the pass's actions are done.
import type { EventInput } from '../../../runtime/status/events.ts';
import { ready, reconciling, type Readiness } from '../../../schema/conditions.ts';
import {
  lifecycleReadiness,
  rolledBackReadiness,
  runningReadiness,
  SUSPENDED_UNLAUNCHED,
} from '../lifecycle/conditions.ts';
import { withEndpointFault } from '../lifecycle/endpoint.ts';
import { eventsBetween, normal } from '../lifecycle/events.ts';
import { inactiveCopyReadiness, reportTenure } from '../lifecycle/handover.ts';
import { jobRecordOf, launchNumber } from '../lifecycle/record.ts';
import type { ClusterPhase, ClusterState, ComponentsState } from '../model/cluster-state.ts';
import { withoutNumber } from '../model/naming.ts';
import { flinkContainerOf, podProblem, withoutPastRefusal } from '../pod-state.ts';
import { cleanupActionFor } from './cleanup.ts';
import { describeComponents } from './components.ts';
import { controlEvents } from './control.ts';
import {
  findLaunchResources,
  isLaunchWorkload,
  isWorkload,
  mapPods,
  podsOf,
  type LaunchResources,
} from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import type { ClusterPlan } from './plan.ts';

function podProblemReadiness({ pods }: LaunchResources): Readiness | undefined {
  const problem = pods.map(podProblem).find(Boolean);
  return problem ? reconciling('PodTrouble', `Waiting for ${problem}`) : undefined;
}

/** Undefined once all pods are ready. */
function podsReadiness(
  launch: LaunchResources,
  { jobManager, taskManager }: ComponentsState,
): Readiness | undefined {
  if (launch.stale.length > 0)
    return reconciling('Replacing', 'Waiting for the pods of the last revision to go');
  if (jobManager?.state === 'Ready' && taskManager?.state === 'Ready') return undefined;
  const counts = `JobManager ${jobManager?.ready}, TaskManagers ${taskManager?.ready} ready`;
  return podProblemReadiness(launch) ?? reconciling('WaitingForPods', `Waiting for pods: ${counts}`);
}

function choosePhase(
  state: ClusterState,
  { cluster, liveChildren }: ClusterObservation,
  isUp: boolean,
): ClusterPhase {
  const { currentRevision = '', nextRevision = '' } = state.revision ?? {};
  const { phase: before, revision: earlier } = cluster.state;
  const cleanup = cleanupActionFor(cluster, state);
  if (cluster.metadata.deletionTimestamp) return 'Stopping';
  if (withoutNumber(currentRevision) !== withoutNumber(nextRevision)) return 'Updating';
  if (cleanup === 'DeleteCluster') return liveChildren.children.some(isWorkload) ? 'Stopping' : 'Stopped';
  if (cleanup === 'DeleteTaskManager')
    return state.components?.taskManager?.state === 'Deleted' ? 'PartiallyStopped' : 'Stopping';
  if (isUp) return 'Running';
  if (withoutNumber(currentRevision) !== withoutNumber(earlier?.currentRevision ?? ''))
    return launchNumber(currentRevision) > 1 ? 'Updating' : 'Creating';
  return before === 'Creating' || before === 'Updating' ? before : 'Reconciling';
}

/** `pods` is why the pods are not ready, if they are not. */
function launchedReadiness(
  { jobPlan, desired, check }: ClusterPlan,
  { report, launch }: ClusterObservation,
  pods: Readiness | undefined,
): Readiness {
  const { rolledBack } = jobPlan.revision;
  if (!desired)
    return (
      jobPlan.blockedBy ??
      pods ??
      (rolledBack && rolledBackReadiness(rolledBack)) ??
      ready('ClusterReady', 'The session cluster is ready for jobs')
    );
  const isUp = report.type === 'answered' && report.job?.tasksRunning;
  return (
    inactiveCopyReadiness(jobPlan, desired, check) ??
    lifecycleReadiness(jobPlan, desired) ??
    pods ??
    (isUp ? undefined : podProblemReadiness(launch)) ??
    runningReadiness(jobPlan, report)
  );
}

function unlaunchedReadiness({ jobPlan, desired, check }: ClusterPlan): Readiness {
  return (
    (desired && inactiveCopyReadiness(jobPlan, desired, check)) ??
    jobPlan.blockedBy ??
    (desired?.halt === 'suspend' ? SUSPENDED_UNLAUNCHED : undefined) ??
    (desired?.halt === 'job cancel' && desired.tenure
      ? ready('JobCancelled', 'The job was cancelled in another cluster')
      : reconciling('Stopping', 'Nothing has been launched'))
  );
}

interface ClusterReport {
  state: ClusterState;
  readiness: Readiness;
}

function describeCluster(plan: ClusterPlan, observation: ClusterObservation): ClusterReport {
  const { specError, isUnmanaged } = observation.assessment;
  if (isUnmanaged || !plan.state.revision?.launchId)
    return { state: plan.state, readiness: specError ?? unlaunchedReadiness(plan) };
  const components = describeComponents(plan.state, observation);
  const pods = podsReadiness(observation.launch, components);
  const state = { ...plan.state, components };
  return {
    state: { ...state, phase: choosePhase(state, observation, !pods) },
    readiness: specError ?? launchedReadiness(plan, observation, pods),
  };
}

/** `planned` has the state, and `seen` the children, as the actions have left them. */
export function reportCluster(planned: ClusterPlan, seen: ClusterObservation): ClusterReport {
  const { cluster, report, now } = seen;
  const liveChildren =
    report.type === 'answered' ? mapPods(seen.liveChildren, withoutPastRefusal) : seen.liveChildren;
  const launch = findLaunchResources(liveChildren, planned.state.revision?.launchId);
  const plan = { ...planned, jobPlan: { ...planned.jobPlan, record: jobRecordOf(planned.state) } };
  const { state, readiness } = describeCluster(plan, { ...seen, liveChildren, launch });
  const tenure =
    plan.desired &&
    reportTenure(plan.jobPlan, plan.desired, {
      uid: cluster.metadata.uid ?? '',
      before: cluster.state.tenure,
      hasStarted: podsOf(liveChildren, 'jobmanager')
        .map(flinkContainerOf)
        .some((flink) => flink?.restartCount || (flink && !flink.state?.waiting)),
      isVacant: liveChildren.pods.length === 0 && !liveChildren.children.some(isLaunchWorkload),
      readiness,
      now,
    });
  return { state: { ...state, tenure }, readiness: withEndpointFault(readiness, report) };
}

/** The Events for what has happened between two states. */
export function* eventsFor(before: ClusterState, after: ClusterState): Generator<EventInput> {
  yield* eventsBetween(
    { revision: before.revision, record: jobRecordOf(before) },
    { revision: after.revision, record: jobRecordOf(after) },
  );
  if (before.revision?.launchId) yield* controlEvents(before.control, after.control);
  const [from, to] = [before, after].map((state) => state.components?.taskManager?.replicas);
  const isSameLaunch = after.revision?.launchId === before.revision?.launchId;
  if (isSameLaunch && from && to && from !== to)
    yield normal('Scaling', `Scaling from ${from} to ${to} TaskManagers`);
}
