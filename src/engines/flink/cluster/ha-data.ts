// The ConfigMaps of Flink's high availability. Each launch starts clear of them. But for a job with no guard and no
// JobManager to ask, they are all that names its newest checkpoint, so that is read from them first.
import { under } from '../../../guard/location.ts';
import { isReadable, withoutEntropy } from '../../../guard/storage/schemes.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { stopReasonOf, type JobRecord } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import type { JobState } from '../model/job-state.ts';
import { checkpointDirectoryOf, usesHaConfigMaps, writtenProperties } from '../model/properties.ts';
import { isWorkload } from './live-children.ts';
import type { CachedObservation, ClusterObservation } from './observation.ts';

type HaData = Pick<ClusterObservation, 'haConfigMaps' | 'haCheckpoint'>;

const isInHaData = (job: JobState | undefined): boolean => job?.restorePoint?.type === 'HighAvailability';

/** The job that a ConfigMap is about, and the number of the newest checkpoint that it lists. */
function pointerIn(configMap: KubeObject & { data?: object }): { jobId: string; number: number } | undefined {
  const jobId = /-([0-9a-f]{32})-config-map$/.exec(configMap.metadata.name)?.[1];
  const numbers = Object.keys(configMap.data ?? {}).flatMap(
    (key) => /^checkpointID-(\d+)$/.exec(key)?.[1] ?? [],
  );
  return jobId && numbers.length > 0 ? { jobId, number: Math.max(...numbers.map(Number)) } : undefined;
}

function areToBeCleared({
  cluster,
  assessment: { running },
  launch,
  liveChildren,
}: CachedObservation): boolean {
  const { job, revision } = cluster.state;
  if (cluster.metadata.deletionTimestamp) return usesHaConfigMaps(running) && revision !== undefined;
  const isAboutToStart =
    running.job && !job?.startTime && !job?.restorePoint && !launch.jobManager && !launch.submitter;
  // The launch before may have had high availability that this one lacks.
  return (
    Boolean(isAboutToStart) &&
    [running, liveChildren.stableModel].some((each) => each && usesHaConfigMaps(each))
  );
}

function isPointerNeeded({ cluster, assessment }: CachedObservation, report: JobManagerReport): boolean {
  const { job, savepoint } = cluster.state;
  // A stop's savepoint may have completed unseen, and have committed more output than the pointer shows.
  if (savepoint?.jobID === job?.id && stopReasonOf(savepoint)) return false;
  const isSilent = job && !job.restorePoint && !(report.type === 'answered' && report.job);
  return isInHaData(job) || Boolean(isSilent && !job.guard && usesHaConfigMaps(assessment.running));
}

function findCheckpoint(
  configMaps: KubeObject[],
  { cluster, assessment: { running } }: CachedObservation,
): string | undefined {
  const { id = '', origin, fromSavepoint } = cluster.state.job ?? {};
  const pointer = configMaps.map(pointerIn).find((each) => each?.jobId === id);
  const seenIn = origin?.witness?.directory;
  // Until a job has completed a checkpoint, the list has what it was restored from, which lies elsewhere.
  if (!pointer || (fromSavepoint && !seenIn)) return undefined;
  const root = checkpointDirectoryOf(running) ?? checkpointDirectoryOf(cluster.model);
  const directory = seenIn || (root && under(root, id));
  const path = directory && under(directory, `chk-${pointer.number}`);
  return path && isReadable(path) ? withoutEntropy(path, writtenProperties(running)) : path;
}

/** A path that was worked out from a pointer counts as proven only once a later launch has a checkpoint. */
function isOnlyPointer(configMap: KubeObject, { cluster: { model, state } }: CachedObservation): boolean {
  const { jobId } = pointerIn(configMap) ?? {};
  const { id, guard, origin, restorePoint } = state.job ?? {};
  if (!jobId) return false;
  if (jobId !== id) return !origin?.witness && (origin?.path?.includes(`/${jobId}/`) ?? false);
  return !guard && restorePoint?.type !== 'Savepoint' && model.job?.policy.upgradeFrom !== 'empty';
}

/** Flink's leaders renew these ConfigMaps every few seconds, so they are listed when needed and never watched. */
export async function readHaData(
  cached: CachedObservation,
  report: JobManagerReport,
  list: () => Promise<KubeObject[]>,
): Promise<HaData> {
  const [clears, reads] = [areToBeCleared(cached), isPointerNeeded(cached, report)];
  const found = clears || reads ? (await list()).filter((each) => !each.metadata.deletionTimestamp) : [];
  return {
    haConfigMaps: clears ? found.filter((each) => !isOnlyPointer(each, cached)) : [],
    haCheckpoint: reads ? findCheckpoint(found, cached) : undefined,
  };
}

/** Makes the pointer the job's restore point, once no JobManager is left that could move it on. */
export function trackHaData(
  record: JobRecord,
  { liveChildren, haCheckpoint: path }: ClusterObservation,
): JobRecord {
  if (!isInHaData(record.job) || liveChildren.pods.length > 0 || liveChildren.children.some(isWorkload))
    return record;
  return { ...record, job: { ...record.job, restorePoint: { type: path ? 'Checkpoint' : 'Unknown', path } } };
}
