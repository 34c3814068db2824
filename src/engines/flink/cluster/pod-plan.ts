// Finds the pods that Spillway deletes itself, because their workloads would be too slow to, or never would.
import type { Pod } from '../../../kube/pods.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { ageMs } from '../lifecycle/record.ts';
import { flinkContainerOf, startOf } from '../pod-state.ts';
import { liveJobManager, podsOf, type LaunchResources } from './live-children.ts';
import { refusalIn } from './observe-pods.ts';

/** These pods hold no job any more, so their preStop pause would only lengthen the outage. */
const GRACE_SECONDS = 1;
/** TaskManagers are replaced only this soon after a JobManager's start. Later, they may have found it by themselves. */
const STRANDED_WINDOW_MS = 15_000;

/** Pods must be deleted before their workloads are, since the kubelet never shortens a preStop pause that has begun. */
export function planPodDeletions(objects: KubeObject[]): ChildAction[] {
  return objects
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

/** A guard never claims a store again once it has lost it, and a session cluster has no next launch to replace its pod. */
export function supersededJobManagers(launch: LaunchResources): Pod[] {
  return podsOf(launch, 'jobmanager').filter((pod) => {
    const answer = refusalIn(pod);
    return answer?.type === 'refused' && answer.reason === 'Superseded';
  });
}
