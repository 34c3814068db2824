// Pods that must go sooner than their workloads would see to.
import type { KubeObject } from '../../../schema/object.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { ageMs } from '../lifecycle/record.ts';
import { flinkContainerOf, startOf, type Pod } from '../pod-state.ts';
import { liveJobManager, podsOf, type LaunchResources } from './live-children.ts';
import { refusalIn } from './observe-pods.ts';

/** These pods hold no job any more, so their preStop pause would only lengthen the outage. */
const GRACE_SECONDS = 1;
/** Any later, and the TaskManagers may have found the new JobManager by themselves. */
const STRANDED_WINDOW_MS = 15_000;

/** The kubelet never shortens a preStop pause that has begun, so these must come before their workloads' deletion. */
export function planPodDeletions(doomed: KubeObject[]): ChildAction[] {
  return doomed
    .filter(({ kind, metadata }) => kind === 'Pod' && !metadata.deletionTimestamp)
    .map((live) => ({ type: 'delete', live, graceSeconds: GRACE_SECONDS }));
}

/** With no high availability, TaskManagers run a dead JobManager's tasks until its heartbeat times out. */
export function strandedTaskManagers(launch: LaunchResources, now: number): Pod[] {
  const jobManager = liveJobManager(launch);
  if (!jobManager || ageMs(startOf(jobManager), now) > STRANDED_WINDOW_MS) return [];
  const died = flinkContainerOf(jobManager)?.lastState?.terminated;
  const lostAt = died?.finishedAt ?? jobManager.metadata.creationTimestamp ?? '';
  return podsOf(launch, 'taskmanager').filter((pod) => (startOf(pod) ?? lostAt) < lostAt);
}

/** A pod never claims a store that it has lost, and a session has no next launch that would replace it. */
export function supersededJobManagers(launch: LaunchResources): Pod[] {
  return podsOf(launch, 'jobmanager').filter((pod) => {
    const answer = refusalIn(pod);
    return answer?.type === 'refused' && answer.reason === 'Superseded';
  });
}
