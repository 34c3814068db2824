// Reads the status that the Google or Spotify operator, or the tkestack fork, has left on a cluster that it ran.
import type { ParsedCluster, ClusterAdoption } from '../../engines/flink/cluster/adapter.ts';
import { isWorkload } from '../../engines/flink/cluster/live-children.ts';
import { markRequestsUsed } from '../../engines/flink/lifecycle/origin.ts';
import type { JobRecord } from '../../engines/flink/lifecycle/record.ts';
import { isNative, type ClusterJob } from '../../engines/flink/model/cluster.ts';
import type { JobState, SavepointState } from '../../engines/flink/model/job-state.ts';
import { savepointDirectoryOf } from '../../engines/flink/model/properties.ts';
import type { Workload } from '../../engines/flink/render/objects.ts';
import { isOwnedBy } from '../../runtime/children/ownership.ts';
import { timestamp } from '../../schema/conditions.ts';
import { CHECKED_GENERATION_ANNOTATION } from '../../schema/foreign.ts';
import type { KubeObject } from '../../schema/object.ts';
import { CLUSTER_LABEL } from './naming.ts';
import type { FlinkCluster } from './resource.ts';

/** The job's state and restore point, as far as the other operator's record proves them. */
function readOutcome(
  job: JobState,
  savepoint: SavepointState | undefined,
): Pick<JobState, 'state' | 'restorePoint'> {
  // Google's operator has no finalSavepoint, and Spotify's omits a false one. Both keep an upgrade's savepoint in
  // status while the job runs on from it.
  const hasRunSince =
    Date.parse(job.startTime ?? '') > Date.parse(savepoint?.triggerTime ?? job.savepointTime ?? '');
  const isStop =
    savepoint?.state === 'Succeeded' && /^(update|job cancel)$/.test(savepoint.triggerReason ?? '');
  const isFinal = job.finalSavepoint ?? (isStop && !hasRunSince);
  const restorePoint: JobState['restorePoint'] =
    isFinal && job.savepointLocation
      ? { type: 'Savepoint', path: job.savepointLocation, time: job.savepointTime }
      : { type: 'Unknown' };
  const state: string | undefined = job.state;
  if (state === 'Cancelled' || state === 'Failed') return { state, restorePoint };
  if (state === 'Succeeded') return { state, restorePoint: isFinal ? restorePoint : { type: 'Finished' } };
  if ((state === 'Updating' || state === 'Suspended') && isFinal) return { state: 'Updating', restorePoint };
  if (state === 'Lost' || state === 'DeployFailed') return { state };
  // In every other state, the next pass asks Flink.
  return { state: !state || state === 'Pending' || state === 'Deploying' ? 'Deploying' : 'Running' };
}

function readJob(
  { model, status }: FlinkCluster & ParsedCluster,
  { mode, policy }: ClusterJob,
  now: number,
  launch: number,
): JobRecord {
  const { lastSavepointTriggerID, lastSavepointTriggerTime, lastSavepointTime, ...job } =
    status?.components?.job ?? {};
  const savepoint = status?.savepoint?.triggerID ? status.savepoint : undefined;
  const reason: string | undefined = savepoint?.triggerReason;
  const savepointTime = job.savepointTime ?? lastSavepointTime;
  const outcome = readOutcome({ ...job, savepointTime }, savepoint);
  return {
    savepoint: savepoint && {
      ...savepoint,
      directory: savepointDirectoryOf(model),
      triggerReason:
        reason === 'update' || reason === 'job cancel' || reason === 'user requested' ? reason : 'scheduled',
    },
    job: {
      ...job,
      ...outcome,
      submitterName: mode === 'Application' ? undefined : (job.submitterName ?? model.naming.client),
      savepointTime,
      savepointGeneration: Math.max(job.savepointGeneration ?? 0, policy.savepointGeneration ?? 0),
      finalSavepoint: outcome.restorePoint?.type === 'Savepoint' || undefined,
      usedRequests: markRequestsUsed([], policy),
      restartId: policy.restart?.id,
      origin: { type: 'Handover', path: job.fromSavepoint, since: launch },
      deployTime: job.deployTime ?? timestamp(now),
      startTime: outcome.restorePoint ? job.startTime : undefined,
    },
  };
}

/** False if the other operator was halfway through an update or a submission, or never saw the last edit. */
function runsPresentSpec(
  { metadata, model, status = {} }: FlinkCluster & ParsedCluster,
  owned: KubeObject[],
  job?: JobState,
): boolean {
  const { currentRevision, nextRevision } = status.revision ?? status;
  const workloads = owned.filter(isWorkload) as Workload[];
  const images = workloads.flatMap((workload) =>
    workload.spec.template.spec?.containers.map(({ image }) => image),
  );
  const isUnsubmitted = job?.state === 'Deploying' && !workloads.some(({ kind }) => kind === 'Job');
  const hasImage = images.length === 0 || images.includes(model.image.name);
  const checked = metadata.annotations?.[CHECKED_GENERATION_ANNOTATION];
  const isEdited = checked !== undefined && Number(checked) !== metadata.generation;
  return currentRevision === nextRevision && hasImage && !isUnsubmitted && !isEdited;
}

export const adoption: ClusterAdoption<FlinkCluster> = {
  podSelector: `app=flink,${CLUSTER_LABEL}`,
  isForeign: ({ status }) => status?.state !== undefined && !status.revision?.launchId,
  whyNot: ({ model }) =>
    isNative(model)
      ? 'Another operator launched this native cluster, whose objects have no owner or status to take over; stop its job with a savepoint, delete it, and create it again with spec.job.fromSavepoint'
      : undefined,
  readForeign(cluster, found, now, launch) {
    const owned = found.filter((live) => isOwnedBy(live, cluster));
    const { job } = cluster.model;
    const { phase, control } = cluster.state;
    const record = job && readJob(cluster, job, now, launch);
    const hasEnded = control?.state === 'Succeeded' || control?.state === 'Failed';
    return {
      state: { phase, ...record, control: hasEnded ? control : undefined },
      isCurrent: runsPresentSpec(cluster, owned, record?.job),
    };
  },
};
