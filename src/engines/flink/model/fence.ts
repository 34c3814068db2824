// What keeps two JobManagers of one job from both completing checkpoints.
import type { ClusterModel } from './cluster.ts';
import type { JobState } from './job-state.ts';
import { isHighlyAvailable, usesHaConfigMaps } from './properties.ts';

const DEFAULT_LEASE_SECONDS = 60;
const DEFAULT_FAILOVER_LEASE_SECONDS = 30;

/**
 * Flink lets only its leader complete checkpoints. Outside ConfigMaps, though, each launch of a job holds an
 * election of its own, so the leader of the last launch could run on.
 */
export function isFencedByFlink(model: ClusterModel): boolean {
  return model.job ? usesHaConfigMaps(model) : isHighlyAvailable(model);
}

/** The lease that a guarded JobManager must hold. Undefined if Flink's own election fences it. */
export function leaseOf(model: ClusterModel, canFailOver = false): { seconds: number } | undefined {
  if (canFailOver) return { seconds: model.job?.failoverLeaseSeconds ?? DEFAULT_FAILOVER_LEASE_SECONDS };
  return isFencedByFlink(model)
    ? undefined
    : { seconds: model.jobManager.leaseSeconds ?? DEFAULT_LEASE_SECONDS };
}

/** The lease of a launch, or of a session job's cluster. A launch that can fail over may have it in `tenure` alone. */
export function leaseSecondsIn({ guard, tenure }: JobState): number | undefined {
  return guard?.leaseSeconds ?? tenure?.leaseSeconds;
}

/** Whether this launch is fenced. `cluster` is the model that its JobManager runs. */
export function isFenced(job: JobState, cluster: ClusterModel): boolean {
  return leaseSecondsIn(job) !== undefined || isFencedByFlink(cluster);
}
