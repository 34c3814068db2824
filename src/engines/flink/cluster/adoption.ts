// Takes over a cluster that the Google or Spotify operator, or the tkestack fork, has run. Its children
// only gain labels, outside their pod templates, so nothing restarts.
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy, ownerLabels } from '../../../runtime/children/ownership.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { markRequestsUsed } from '../lifecycle/origin.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import type { JobState, SavepointState } from '../model/job-state.ts';
import { isNative } from '../model/mode.ts';
import { LAUNCH_LABEL, submitterName } from '../model/naming.ts';
import { savepointDirectoryOf } from '../model/properties.ts';
import type { JobSpec } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import type { Workload } from '../render/objects.ts';
import { isWorkload } from './live-children.ts';
import { launchIdOf, revisionNameOf } from './revision.ts';

export function isForeign({ status }: FlinkCluster): boolean {
  return status?.state !== undefined && !status.revision?.launchId;
}

/** The fork's native clusters have no owner, labels or status to go by. */
export const canTakeOver = (cluster: FlinkCluster): boolean => isForeign(cluster) && !isNative(cluster.spec);

function endingOf(
  job: JobState,
  savepoint: SavepointState | undefined,
): Pick<JobState, 'state' | 'restorePoint'> {
  // Google's operator has no finalSavepoint.
  const isFinal =
    job.finalSavepoint ??
    (savepoint?.state === 'Succeeded' && /^(update|job cancel)$/.test(savepoint.triggerReason ?? ''));
  const restorePoint: JobState['restorePoint'] =
    isFinal && job.savepointLocation
      ? { type: 'Savepoint', path: job.savepointLocation, time: job.savepointTime }
      : { type: 'Unknown' };
  const state: string | undefined = job.state;
  if (state === 'Cancelled' || state === 'Failed') return { state, restorePoint };
  if (state === 'Succeeded') return { state, restorePoint: isFinal ? restorePoint : { type: 'Finished' } };
  if ((state === 'Updating' || state === 'Suspended') && isFinal) return { state: 'Updating', restorePoint };
  if (state === 'Lost' || state === 'DeployFailed') return { state };
  // For the rest, Flink's own word settles it.
  return { state: !state || state === 'Pending' || state === 'Deploying' ? 'Deploying' : 'Running' };
}

function adoptJob({ metadata, spec, status }: FlinkCluster, wanted: JobSpec, now: number): JobRecord {
  const { lastSavepointTriggerID, lastSavepointTriggerTime, lastSavepointTime, ...job } =
    status?.components?.job ?? {};
  const savepoint = status?.savepoint?.triggerID ? status.savepoint : undefined;
  const reason: string | undefined = savepoint?.triggerReason;
  const ending = endingOf({ ...job, savepointTime: job.savepointTime ?? lastSavepointTime }, savepoint);
  return {
    savepoint: savepoint && {
      ...savepoint,
      directory: savepointDirectoryOf(spec),
      triggerReason:
        reason === 'update' || reason === 'job cancel' || reason === 'user requested' ? reason : 'scheduled',
    },
    job: {
      ...job,
      ...ending,
      submitterName:
        wanted.mode === 'Application' ? undefined : (job.submitterName ?? submitterName(metadata.name)),
      savepointTime: job.savepointTime ?? lastSavepointTime,
      savepointGeneration: Math.max(job.savepointGeneration ?? 0, wanted.savepointGeneration ?? 0),
      finalSavepoint: ending.restorePoint?.type === 'Savepoint' || undefined,
      usedRequests: markRequestsUsed([], wanted),
      restartId: wanted.restart?.id,
      origin: { type: 'Handover', path: job.fromSavepoint, since: 1 },
      deployTime: job.deployTime ?? timestamp(now),
      startTime: ending.restorePoint ? job.startTime : undefined,
    },
  };
}

/** False if the other operator was halfway through an update or a submission, or never saw the last edit. */
function isAsSpecified(
  { spec, status = {} }: FlinkCluster,
  owned: KubeObject[],
  record: JobRecord | undefined,
): boolean {
  const { currentRevision, nextRevision } = status.revision ?? status;
  const workloads = owned.filter(isWorkload) as Workload[];
  const images = workloads.flatMap((workload) =>
    workload.spec.template.spec?.containers.map(({ image }) => image),
  );
  const isUnsubmitted = record?.job.state === 'Deploying' && !workloads.some(({ kind }) => kind === 'Job');
  const hasImage = images.length === 0 || images.includes(spec.image.name);
  return currentRevision === nextRevision && hasImage && !isUnsubmitted;
}

/** `found` is everything that has the cluster's label. The labels are set first, so this can be repeated. */
export function planTakeover(
  cluster: FlinkCluster,
  found: KubeObject[],
  now: number,
): { status: ClusterStatus; actions: ChildAction[] } {
  const { spec, status: foreign = {} } = cluster;
  const record = spec.job && adoptJob(cluster, spec.job, now);
  const owned = found.filter((live) => isOwnedBy(live, cluster));
  // A name that no spec has makes a launch of our own follow.
  const name = isAsSpecified(cluster, owned, record)
    ? revisionNameOf(cluster, spec)
    : `${cluster.metadata.name}-adopted`;
  const launchId = launchIdOf(cluster, `${name}-1`);
  const control =
    foreign.control?.state === 'Succeeded' || foreign.control?.state === 'Failed'
      ? foreign.control
      : undefined;
  const status: ClusterStatus = {
    state: foreign.state,
    revision: { currentRevision: `${name}-1`, nextRevision: `${name}-1`, launchId, adopted: launchId },
    components: { job: record?.job },
    savepoint: record?.savepoint,
    control,
  };
  const actions = owned.map((live): ChildAction => {
    const labels = {
      ...ownerLabels(cluster),
      ...(isWorkload(live) && { [LAUNCH_LABEL]: launchId }),
    };
    return { type: 'patch', live, patch: { metadata: { labels } } };
  });
  return { status, actions };
}
