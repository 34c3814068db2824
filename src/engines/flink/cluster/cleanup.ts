// Which children are deleted once a job has ended, and no launch is to follow.
import { kindAndName } from '../../../runtime/children/ownership.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import { isSuperseded } from '../lifecycle/record.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import type { CleanupAction, ClusterJob } from '../model/cluster.ts';
import type { ParsedCluster } from './adapter.ts';
import { helperRoleOf, isWorkload } from './live-children.ts';

/** How the job has ended, as the model's cleanup policy names it. Undefined while it runs, or a launch is pending. */
export function endingOf(
  { model }: ParsedCluster,
  { job, revision }: ClusterState,
): keyof ClusterJob['cleanup'] | undefined {
  if (revision?.nextRevision !== revision?.currentRevision) return undefined;
  const state = job?.state;
  if (state === 'Succeeded') return 'succeeded';
  if (state === 'Cancelled') return 'cancelled';
  if (state === 'Suspended' && model.job?.cleanup.suspended) return 'suspended';
  return state === 'Failed' || state === 'Lost' || state === 'DeployFailed' ? 'failed' : undefined;
}

/**
 * Whether a JobManager that started could only do harm: a copy in another Kubernetes cluster has the job, or its
 * last checkpoint is about to be read from Flink's ConfigMaps.
 */
function mustStayDown(cluster: ParsedCluster, { job }: ClusterState): boolean {
  if (job?.restorePoint?.type === 'HighAvailability') return true;
  const isDown = job?.state === 'Suspended' || job?.state === 'Lost';
  return isDown && (imposedHalt(cluster) === 'move' || isSuperseded(job));
}

/** A job that was cancelled before Flink reported it may still be started by its main(), and nobody would watch it. */
function isCancelledUnseen({ job, revision }: ClusterState): boolean {
  const { state, startTime, restorePoint } = job ?? {};
  const isOurs = revision?.adopted !== revision?.launchId;
  return isOurs && state === 'Cancelled' && !startTime && restorePoint?.type === 'Unchanged';
}

export function cleanupActionFor(cluster: ParsedCluster, state: ClusterState): CleanupAction {
  const ending = endingOf(cluster, state);
  if (mustStayDown(cluster, state) || (ending && (isCancelledUnseen(state) || state.job?.isExpired)))
    return 'DeleteCluster';
  return (ending && cluster.model.job?.cleanup[ending]) ?? 'KeepCluster';
}

/** Whether the pods go with no pause, since a launch may follow at once and would wait for them. */
export function deletesPodsEarly(cluster: ParsedCluster, state: ClusterState): boolean {
  const isCancelled =
    endingOf(cluster, state) === 'cancelled' && cleanupActionFor(cluster, state) === 'DeleteCluster';
  return isCancelled || mustStayDown(cluster, state);
}

export function isCleanedUp(child: KubeObject, cluster: ParsedCluster, state: ClusterState): boolean {
  const action = cleanupActionFor(cluster, state);
  const isOfTaskManagers =
    child.metadata.labels?.component === 'taskmanager' || child.kind === 'HorizontalPodAutoscaler';
  return action === 'DeleteCluster'
    ? !helperRoleOf(child)
    : action === 'DeleteTaskManager' && isOfTaskManagers;
}

/** The wanted children that remain. No workload is made again for a job that has ended. */
export function afterCleanup(
  wanted: KubeObject[],
  cluster: ParsedCluster,
  state: ClusterState,
  live: KubeObject[],
): KubeObject[] {
  if (!endingOf(cluster, state) && !state.job?.restorePoint) return wanted;
  const existing = new Set(live.map(kindAndName));
  return wanted.filter(
    (child) =>
      !isCleanedUp(child, cluster, state) && (!isWorkload(child) || existing.has(kindAndName(child))),
  );
}
