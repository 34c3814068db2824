// Says where a cluster stands, once the pass's actions are done.
import { ready, reconciling, type Readiness } from '../../../schema/conditions.ts';
import { launchNumber } from '../lifecycle/record.ts';
import { lifecycleReadiness, rolledBackReadiness, runningReadiness } from '../lifecycle/conditions.ts';
import { inactiveCopyReadiness, reportTenure } from '../lifecycle/handover.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ClusterStatus, Components } from '../model/status.ts';
import { flinkContainerOf, podProblem } from '../pod-state.ts';
import { frozenSpec, isSpecFrozen } from './child-plan.ts';
import { cleanupActionFor, endingOf } from './cleanup.ts';
import { describeComponents } from './components.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { helperRoleOf, isWorkload, findLaunchResources, type LaunchResources } from './live-children.ts';
import { recordOf, type ClusterObservation, type ClusterPlan } from './plan.ts';

function podProblemReadiness({ pods }: LaunchResources): Readiness | undefined {
  const problem = pods.map(podProblem).find(Boolean);
  return problem ? reconciling('PodTrouble', `Waiting for ${problem}`) : undefined;
}

/** Undefined once all pods are ready. */
function podsReadiness(
  launch: LaunchResources,
  { jobManager, taskManager }: Components,
): Readiness | undefined {
  if (launch.stale.length > 0)
    return reconciling('Replacing', 'Waiting for the pods of the last revision to go');
  if (jobManager?.state === 'Ready' && taskManager?.state === 'Ready') return undefined;
  const counts = `JobManager ${jobManager?.ready}, TaskManagers ${taskManager?.ready} ready`;
  return podProblemReadiness(launch) ?? reconciling('WaitingForPods', `Waiting for pods: ${counts}`);
}

function stateOf(
  cluster: FlinkCluster,
  status: ClusterStatus,
  facts: { workloads: number; isUp: boolean },
): ClusterStatus['state'] {
  const { currentRevision = '', nextRevision = '' } = status.revision ?? {};
  const cleanup = cleanupActionFor(cluster, status);
  if (cluster.metadata.deletionTimestamp) return 'Stopping';
  if (withoutNumber(currentRevision) !== withoutNumber(nextRevision)) return 'Updating';
  if (cleanup === 'DeleteCluster') return facts.workloads > 0 ? 'Stopping' : 'Stopped';
  if (cleanup === 'DeleteTaskManager')
    return status.components?.taskManager?.state === 'Deleted' ? 'PartiallyStopped' : 'Stopping';
  if (facts.isUp) return 'Running';
  const before = cluster.status?.state;
  if (withoutNumber(currentRevision) !== withoutNumber(cluster.status?.revision?.currentRevision ?? ''))
    return launchNumber(currentRevision) > 1 ? 'Updating' : 'Creating';
  return before === 'Creating' || before === 'Updating' ? before : 'Reconciling';
}

function jobReadiness(
  plan: ClusterPlan,
  { report }: ClusterObservation,
  launch: LaunchResources,
  pods: Readiness | undefined,
): Readiness {
  const jobPlan = { ...plan.jobPlan, record: recordOf(plan.status) };
  const { rolledBack } = jobPlan.revision;
  if (!plan.desired)
    return (
      jobPlan.blockedBy ??
      pods ??
      (rolledBack && rolledBackReadiness(rolledBack)) ??
      ready('ClusterReady', 'The session cluster is ready for jobs')
    );
  const isUp = report.type === 'answered' && report.job?.tasksRunning;
  return (
    inactiveCopyReadiness(jobPlan, plan.desired, plan.check) ??
    lifecycleReadiness(jobPlan, plan.desired) ??
    pods ??
    (isUp ? undefined : podProblemReadiness(launch)) ??
    runningReadiness(jobPlan, report)
  );
}

function describeCluster(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  plan: ClusterPlan,
  observation: ClusterObservation,
): { status: ClusterStatus; readiness: Readiness } {
  const { liveChildren } = observation;
  const { launchId } = plan.status.revision ?? {};
  if (assessment.isUnmanaged || !launchId) {
    const isCancelled = plan.desired?.halt === 'job cancel' && plan.desired.tenure;
    const readiness =
      assessment.specError ??
      (plan.desired && inactiveCopyReadiness(plan.jobPlan, plan.desired, plan.check)) ??
      plan.jobPlan.blockedBy ??
      (isCancelled
        ? ready('JobCancelled', 'The job was cancelled in another cluster')
        : reconciling('Stopping', 'Nothing has been launched'));
    return { status: plan.status, readiness };
  }

  const launch = findLaunchResources(liveChildren, launchId);
  const isUpdating = launch.stale.length > 0 || cluster.status?.state === 'Updating';
  const components = describeComponents(cluster.metadata.name, liveChildren, launch, {
    absent: endingOf(plan.status) ? 'Deleted' : isUpdating ? 'Updating' : 'NotReady',
    isUpdating,
    serviceIP: plan.status.components?.jobManagerService?.clusterIP,
    spec: isSpecFrozen(plan.status, assessment) ? frozenSpec(assessment.running, plan.status) : cluster.spec,
  });
  const pods = podsReadiness(launch, components);
  const status: ClusterStatus = {
    ...plan.status,
    components: { ...components, job: plan.status.components?.job },
  };
  status.state = stateOf(cluster, status, {
    workloads: liveChildren.children.filter(isWorkload).length,
    isUp: !pods,
  });
  return { status, readiness: assessment.specError ?? jobReadiness(plan, observation, launch, pods) };
}

export function reportCluster(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  plan: ClusterPlan,
  observation: ClusterObservation,
): { status: ClusterStatus; readiness: Readiness } {
  const { status, readiness } = describeCluster(cluster, assessment, plan, observation);
  const { pods, children } = observation.liveChildren;
  const jobManagers = pods.filter(({ metadata }) => metadata.labels?.component === 'jobmanager');
  const tenure =
    plan.desired &&
    reportTenure({ ...plan.jobPlan, record: recordOf(status) }, plan.desired, {
      uid: cluster.metadata.uid ?? '',
      before: cluster.status?.tenure,
      hasStarted: jobManagers
        .map(flinkContainerOf)
        .some((flink) => flink?.restartCount || (flink && !flink.state?.waiting)),
      isVacant:
        pods.length === 0 &&
        !children.some((child) => isWorkload(child) && helperRoleOf(child) !== 'preflight'),
      readiness,
      now: observation.now,
    });
  return { status: { ...status, tenure }, readiness };
}
