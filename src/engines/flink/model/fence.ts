// What keeps two JobManagers of one job from both completing checkpoints.
import type { JobState } from './job-state.ts';
import { isHighlyAvailable, usesHaConfigMaps } from './properties.ts';
import type { ClusterSpec } from './spec.ts';

const DEFAULT_LEASE_SECONDS = 60;
const DEFAULT_FAILOVER_LEASE_SECONDS = 30;

/**
 * Flink lets only its leader complete checkpoints. Outside ConfigMaps, though, each launch of a job holds an
 * election of its own, so the leader of the last launch could run on.
 */
export function isFencedByFlink(spec: ClusterSpec): boolean {
  return spec.job ? usesHaConfigMaps(spec) : isHighlyAvailable(spec);
}

/** For a JobManager that has a guard. Undefined if it needs no lease. */
export function leaseOf(spec: ClusterSpec, canFailOver = false): { seconds: number } | undefined {
  if (canFailOver) return { seconds: spec.job?.failoverLeaseSeconds ?? DEFAULT_FAILOVER_LEASE_SECONDS };
  return isFencedByFlink(spec)
    ? undefined
    : { seconds: spec.jobManager.leaseSeconds ?? DEFAULT_LEASE_SECONDS };
}

/** Of a launch, or for a FlinkJob of its session cluster. One that can fail over may have it in `tenure` alone. */
export function leaseSecondsIn({ guard, tenure }: JobState): number | undefined {
  return guard?.leaseSeconds ?? tenure?.leaseSeconds;
}

/** Whether this launch is fenced. `cluster` is the spec that its JobManager runs. */
export function isFenced(job: JobState, cluster: ClusterSpec): boolean {
  return leaseSecondsIn(job) !== undefined || isFencedByFlink(cluster);
}
