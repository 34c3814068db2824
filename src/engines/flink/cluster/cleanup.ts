// What the cleanup policy takes away once a job has ended, and no launch is to follow.
import type { KubeObject } from '../../../schema/object.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { isSuperseded } from '../lifecycle/record.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import type { ClusterStatus } from '../model/status.ts';
import { helperRoleOf, isWorkload } from './live-children.ts';

type Ending = 'afterJobSucceeds' | 'afterJobFails' | 'afterJobCancelled';

export function endingOf({ components, revision }: ClusterStatus): Ending | undefined {
  if (revision?.nextRevision !== revision?.currentRevision) return undefined;
  const state = components?.job?.state;
  if (state === 'Succeeded') return 'afterJobSucceeds';
  if (state === 'Cancelled') return 'afterJobCancelled';
  return state === 'Failed' || state === 'Lost' || state === 'DeployFailed' ? 'afterJobFails' : undefined;
}

/** Another cluster has the job, and a JobManager that starts here could only get in its way. */
export function isHandedOver(cluster: FlinkCluster, { components }: ClusterStatus): boolean {
  const { job } = components ?? {};
  const isDown = job?.state === 'Suspended' || job?.state === 'Lost';
  return isDown && (imposedHalt(cluster) === 'move' || isSuperseded(job));
}

/** Its submitter, or its main(), may be about to start it, and nobody would watch it then. */
function isCancelledUnseen({ components, revision }: ClusterStatus): boolean {
  const { state, startTime, restorePoint } = components?.job ?? {};
  const isOurs = revision?.adopted !== revision?.launchId;
  return isOurs && state === 'Cancelled' && !startTime && restorePoint?.type === 'Unchanged';
}

export function cleanupActionFor(
  cluster: FlinkCluster,
  status: ClusterStatus,
): 'KeepCluster' | 'DeleteCluster' | 'DeleteTaskManager' {
  const { spec } = cluster;
  const ending = endingOf(status);
  if (isHandedOver(cluster, status) || (ending && isCancelledUnseen(status))) return 'DeleteCluster';
  return (ending && spec.job?.cleanupPolicy[ending]) ?? 'KeepCluster';
}

/** Whether the pods go with no pause, since a launch may follow at once and would wait for them. */
export function deletesPodsEarly(cluster: FlinkCluster, status: ClusterStatus): boolean {
  const isCancelled =
    endingOf(status) === 'afterJobCancelled' && cleanupActionFor(cluster, status) === 'DeleteCluster';
  return isCancelled || isHandedOver(cluster, status);
}

export function isCleanedUp(child: KubeObject, cluster: FlinkCluster, status: ClusterStatus): boolean {
  const cleanup = cleanupActionFor(cluster, status);
  const isOfTaskManagers =
    child.metadata.labels?.component === 'taskmanager' || child.kind === 'HorizontalPodAutoscaler';
  return cleanup === 'DeleteCluster'
    ? !helperRoleOf(child)
    : cleanup === 'DeleteTaskManager' && isOfTaskManagers;
}

export function afterCleanup(
  wanted: KubeObject[],
  cluster: FlinkCluster,
  status: ClusterStatus,
  live: KubeObject[],
): KubeObject[] {
  const { job } = status.components ?? {};
  if (!endingOf(status) && !job?.restorePoint) return wanted;
  const existing = new Set(live.map(kindAndName));
  // No pod is started for a job that has ended.
  return wanted.filter(
    (child) =>
      !isCleanedUp(child, cluster, status) && (!isWorkload(child) || existing.has(kindAndName(child))),
  );
}
