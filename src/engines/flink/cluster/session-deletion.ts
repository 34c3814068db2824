// A deleted session cluster may wait for its jobs, for as long as its JobManager runs. `stoppingSince` is when the
// last sign of such a job went, and the deadline of the deletion counts from then.
import type { Settings } from '../../../runtime/settings/settings.ts';
import { reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { JobPlan } from '../lifecycle/plan.ts';
import type { DeletionWait, ParsedCluster, SessionJobSummary } from './adapter.ts';
import { liveJobManager } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';

/** The runtime takes only a finite deadline. */
const NO_DEADLINE_SECONDS = 1e9;

export const deletionWaitOf = (cluster: ParsedCluster): DeletionWait | undefined =>
  cluster.model.job ? undefined : cluster.adapter.deletionWait?.(cluster);

export function deletionSecondsOf(cluster: ParsedCluster, settings: Settings): number {
  const { metadata, state } = cluster;
  const { launchId, stoppingSince } = state.revision ?? {};
  if (!deletionWaitOf(cluster) || !launchId) return settings.deletionSeconds;
  if (!stoppingSince) return NO_DEADLINE_SECONDS;
  const waitedMs = Date.parse(stoppingSince) - Date.parse(metadata.deletionTimestamp ?? stoppingSince);
  return Math.max(0, waitedMs) / 1000 + settings.deletionSeconds;
}

/** Why a cluster whose JobManager runs is not deleted yet. */
function findJobsInTheWay(
  { cluster, report }: ClusterObservation,
  own: SessionJobSummary[],
  wait: DeletionWait,
): Readiness | undefined {
  const kinds = `${cluster.model.fields.phrases.sessionJobKind}s`;
  const namesOf = (jobs: SessionJobSummary[]): string => jobs.map(({ name }) => name).join(', ');
  const remaining = own.filter(({ isDeleted }) => !isDeleted);
  if (remaining.length > 0)
    return stalled(
      'DeletionBlocked',
      `The cluster is deleted once these ${kinds} are: ${namesOf(remaining)}. Delete them, or set ${wait.forSessionJobs} to false`,
    );
  if (own.length > 0)
    return reconciling(
      'WaitingForJobs',
      `The cluster is deleted once these ${kinds} have stopped: ${namesOf(own)}`,
    );
  const others = report.type === 'answered' ? report.others.map(({ id }) => id) : [];
  if (!wait.forOtherJobs || others.length === 0) return undefined;
  return stalled(
    'DeletionBlocked',
    `The cluster is deleted once these jobs have ended: ${others.sort().join(', ')}. Cancel them, or set ${wait.forOtherJobs} to false`,
  );
}

/** `plan` is what would be planned for a cluster that waits for no job. */
export function withDeletionWait(plan: JobPlan, observation: ClusterObservation): JobPlan {
  const { revision } = plan;
  const { cluster, launch, report, sessionJobs, settings, isOverdue, now } = observation;
  const { metadata, state } = cluster;
  const wait = metadata.deletionTimestamp && revision.launchId && deletionWaitOf(cluster);
  if (!wait) return plan;
  const own = sessionJobs.filter((job) => job.cluster === metadata.name || job.session === metadata.name);
  const blockedBy = liveJobManager(launch) && findJobsInTheWay(observation, own, wait);
  if (blockedBy) return { revision, blockedBy };

  const stopping = { ...revision, stoppingSince: state.revision?.stoppingSince ?? timestamp(now) };
  // A JobManager that is only restarting must not be taken for one that has gone, with its jobs.
  const mayReturn = launch.jobManager && !launch.jobManager.metadata.deletionTimestamp && !isOverdue;
  const mayHaveJobs = own.length > 0 || (wait.forOtherJobs && report.type === 'unreachable');
  if (!mayReturn || !mayHaveJobs) return { revision: stopping };
  const deadline = timestamp(Date.parse(stopping.stoppingSince) + settings.deletionSeconds * 1000);
  const message = `The cluster may have jobs, but its JobManager does not answer. Unless it does, the cluster is deleted at ${deadline}`;
  return { revision: stopping, blockedBy: reconciling('Deleting', message) };
}
