// Savepoints that leave the job running, and the history of all of them.
import { isWithin } from '../../../guard/location.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState, SavepointState } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import { isDurable, placeOnClaim } from '../model/storage.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from './inputs.ts';
import { markNonceUsed, pendingNonce } from './nonces.ts';
import { ageMs, ownSavepoint, stopReasonOf, type JobRecord } from './record.ts';
import { beginSavepoint } from './transitions.ts';
import { planCheckpoint } from './triggered-checkpoints.ts';

const FIRST_RETRY_MS = 10_000;
const MAX_RETRY_MS = 300_000;
/** A stop that failed after this long has cost the job some checkpoints. */
const LONG_STOP_MS = 30_000;
/** With no limit set, older savepoints stay where they are and only leave the status. */
const REMEMBERED = 10;

export function backoffAfter(failures: number): number {
  return failures < 1 ? 0 : Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1));
}

type Storage = Pick<LaunchTarget, 'isDurable' | 'placeOf'>;

/** What the pods of that cluster see. With no cluster, nothing is known against a location. */
export function storageOf(model: ClusterModel | undefined): Storage {
  return {
    isDurable: (location) => !model || isDurable(model, location),
    placeOf: (location) => model && placeOnClaim(model, location),
  };
}

/**
 * Whether two launches see the same files at a location. False only if both have it on claims, and at different
 * places.
 */
export function isSameStorage(location: string, a: Storage, b: Storage): boolean {
  const [here, there] = [a, b].map((each) => each.placeOf?.(location));
  return !here || !there || here === there;
}

export function savepointDirectoryFor(
  { savepointDirectories, running }: DesiredJob,
  next: LaunchTarget,
): string | undefined {
  return savepointDirectories.find(
    (directory) =>
      running.isDurable(directory) && next.isDurable(directory) && isSameStorage(directory, running, next),
  );
}

/** A failed savepoint is tried again at once only in another directory. */
export function retryWaitMs(record: JobRecord, directory: string, now: number): number {
  const last = ownSavepoint(record);
  if (!last || last.state === 'Succeeded' || last.directory !== directory) return 0;
  return backoffAfter(last.attempt ?? 1) - ageMs(last.requestTime, now);
}

/** Flink takes no checkpoints during a stop, so long tries with short pauses would never let output be committed. */
export function awaitsCheckpointBeforeRetry(
  { record, report, now }: JobObservation,
  directory: string,
): boolean {
  const last = ownSavepoint(record);
  const snapshots = report.type === 'answered' ? report.snapshots : undefined;
  if (
    last?.state !== 'Failed' ||
    last.directory !== directory ||
    !stopReasonOf(last) ||
    !snapshots?.isPeriodic
  )
    return false;
  const failedAt = Date.parse(last.requestTime ?? '');
  return (
    ageMs(last.triggerTime, failedAt) >= LONG_STOP_MS &&
    (snapshots.checkpoint?.timeMs ?? 0) < failedAt &&
    now - failedAt < MAX_RETRY_MS
  );
}

export function failSavepoint(
  savepoint: SavepointState,
  state: 'Failed' | 'TriggerFailed',
  message: string,
  now: number,
): SavepointState {
  return { ...savepoint, state, message, requestTime: timestamp(now) };
}

/** `request` is absent for a savepoint that somebody else asked Flink for. */
export function withSavepoint(
  { job, savepoint }: JobRecord,
  location: string,
  request: SavepointState | undefined,
  now: number,
): JobRecord {
  const time = timestamp(now);
  const entry = { location, time, reason: request?.triggerReason };
  return {
    job: {
      ...job,
      savepointLocation: location,
      savepointTime: time,
      savepointGeneration: request?.generation ?? (job.savepointGeneration ?? 0) + 1,
      usedRequests: markNonceUsed(job.usedRequests, 'savepoint', request?.nonce),
      // Only what Spillway asked for is Spillway's to delete.
      savepointHistory: request ? [...(job.savepointHistory ?? []), entry] : job.savepointHistory,
    },
    savepoint: request
      ? { ...request, state: 'Succeeded', message: undefined, requestTime: time }
      : savepoint,
  };
}

function reasonToSave({ job }: JobRecord, desired: DesiredJob, now: number): SavepointState['triggerReason'] {
  const { policy, wantsSavepoint } = desired;
  const isRaised = (policy.savepointGeneration ?? 0) > (job.savepointGeneration ?? 0);
  if (wantsSavepoint || isRaised || pendingNonce(policy, job, 'savepoint')) return 'user requested';
  const lastMs = Math.max(Date.parse(job.startTime ?? ''), Date.parse(job.savepointTime ?? '') || 0);
  const dueAt = policy.savepointSchedule?.(lastMs) ?? lastMs + (policy.savepointEveryMs || Infinity);
  return now >= dueAt ? 'scheduled' : undefined;
}

/** One store may have several schemes, such as `s3` and `s3a`. */
const withoutScheme = (location: string): string => location.replace(/^(?!file:)[\w+.-]+:\/\/(?!\/)/, '');

export const isInSavepoint = (path: string | undefined, location: string): boolean =>
  Boolean(path && isWithin(withoutScheme(path), withoutScheme(location)));

/** Whether the job, or a launch that its spec asks for, may still read the savepoint. */
export function isSavepointNeeded(location: string, job: JobState, policy: JobPolicy): boolean {
  const { fromSavepoint, origin, restorePoint } = job;
  return [
    fromSavepoint,
    origin?.path,
    restorePoint?.path,
    policy.fromSavepoint,
    policy.restart?.savepoint,
  ].some((path) => isInSavepoint(path, location));
}

/** Drops the oldest savepoint that is over a limit, or marks it for disposal, one at a time. */
function pruned(job: JobState, desired: DesiredJob, now: number): JobState {
  const { savepointHistory: history = [] } = job;
  const { savepointHistoryLimit: limit, savepointMaxAgeMs = Infinity, keptSavepoints } = desired.policy;
  if (limit === undefined)
    return history.length > REMEMBERED ? { ...job, savepointHistory: history.slice(-REMEMBERED) } : job;
  // Until it is healthy, what the job was restored from may not be known.
  if (!job.healthy || history.some(({ disposalId }) => disposalId !== undefined)) return job;
  const expired = history
    .slice(0, -1)
    .filter(
      ({ time, reason }, i) =>
        i < history.length - limit || (reason !== 'user requested' && ageMs(time, now) > savepointMaxAgeMs),
    )
    .find(({ location }) => !isSavepointNeeded(location, job, desired.policy));
  if (!expired) return job;
  if (keptSavepoints === 'all' || (keptSavepoints && keptSavepoints === expired.reason))
    return { ...job, savepointHistory: history.filter((each) => each !== expired) };
  return {
    ...job,
    savepointHistory: history.map((each) => (each === expired ? { ...each, disposalId: '' } : each)),
  };
}

/** Takes the snapshots that are due, and prunes old ones, for a job that is not being stopped. */
export function planSavepoints({ record, report, now }: JobObservation, desired: DesiredJob): JobRecord {
  const isFit = record.job.state === 'Running' && report.type === 'answered' && report.job?.tasksRunning;
  if (!isFit || record.job.cancelledFor || record.savepoint?.state === 'InProgress') return record;
  const triggerReason = reasonToSave(record, desired, now);
  const directory = savepointDirectoryFor(desired, desired.running);
  const tidied = { ...record, job: pruned(record.job, desired, now) };
  return triggerReason && directory && (desired.wantsSavepoint || retryWaitMs(record, directory, now) <= 0)
    ? beginSavepoint(tidied, { triggerReason, directory }, desired.policy, now)
    : planCheckpoint(tidied, desired.policy, now);
}
