// Savepoints that leave the job running, and the history of all of them.
import { timestamp } from '../../../schema/conditions.ts';
import { isWithin } from '../../../guard/location.ts';
import type { JobStatus, SavepointStatus } from '../model/job-fields.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { isDurable, placeOnClaim } from '../model/storage.ts';
import { beginSavepoint } from './intents.ts';
import { ageMs, ownSavepoint, stopReasonOf, type JobRecord } from './record.ts';
import type { Candidate, Situation, Wishes } from './situation.ts';

const FIRST_RETRY_MS = 10_000;
const MAX_RETRY_MS = 300_000;
/** A stop that failed after this long has cost the job some checkpoints. */
const LONG_STOP_MS = 30_000;
/** With no limit set, older savepoints stay where they are and only leave the status. */
const REMEMBERED = 10;

export function backoffAfter(failures: number): number {
  return failures < 1 ? 0 : Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1));
}

type Storage = Pick<Candidate, 'isDurable' | 'placeOf'>;

/** What pods of that spec see. With no spec, nothing is known against a location. */
export function storageOf(spec: ClusterSpec | undefined): Storage {
  return {
    isDurable: (location) => !spec || isDurable(spec, location),
    placeOf: (location) => spec && placeOnClaim(spec, location),
  };
}

/** False only if both have it on claims, and at different places. */
export function isSeenAlike(location: string, a: Storage, b: Storage): boolean {
  const [here, there] = [a, b].map((each) => each.placeOf?.(location));
  return !here || !there || here === there;
}

export function savepointDirectoryFor(
  { savepointDirectories, running }: Wishes,
  next: Candidate,
): string | undefined {
  return savepointDirectories.find(
    (directory) =>
      running.isDurable(directory) && next.isDurable(directory) && isSeenAlike(directory, running, next),
  );
}

/** A failed savepoint is tried again at once only in another directory. */
export function retryWaitMs(record: JobRecord, directory: string, now: number): number {
  const last = ownSavepoint(record);
  if (!last || last.state === 'Succeeded' || last.directory !== directory) return 0;
  return backoffAfter(last.attempt ?? 1) - ageMs(last.requestTime, now);
}

/** Flink takes no checkpoints during a stop, so long tries with short pauses would never let output be committed. */
export function awaitsCheckpoint({ record, view, now }: Situation, directory: string): boolean {
  const last = ownSavepoint(record);
  const snapshots = view.type === 'answered' ? view.snapshots : undefined;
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
  savepoint: SavepointStatus,
  state: 'Failed' | 'TriggerFailed',
  message: string,
  now: number,
): SavepointStatus {
  return { ...savepoint, state, message, requestTime: timestamp(now) };
}

/** `request` is absent for a savepoint that somebody else asked Flink for. */
export function withSavepoint(
  { job, savepoint }: JobRecord,
  location: string,
  request: SavepointStatus | undefined,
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
      // Only what Spillway asked for is Spillway's to delete.
      savepointHistory: request ? [...(job.savepointHistory ?? []), entry] : job.savepointHistory,
    },
    savepoint: request
      ? { ...request, state: 'Succeeded', message: undefined, requestTime: time }
      : savepoint,
  };
}

function reasonToSave({ job }: JobRecord, wishes: Wishes, now: number): SavepointStatus['triggerReason'] {
  if (wishes.wantsSavepoint || (wishes.spec.savepointGeneration ?? 0) > (job.savepointGeneration ?? 0))
    return 'user requested';
  const sinceMs = Math.min(
    ageMs(job.startTime, now),
    job.savepointTime ? ageMs(job.savepointTime, now) : Infinity,
  );
  return wishes.savepointEveryMs && sinceMs >= wishes.savepointEveryMs ? 'scheduled' : undefined;
}

function isNeeded(location: string, job: JobStatus, { spec }: Wishes): boolean {
  const { fromSavepoint, origin, restorePoint } = job;
  return [fromSavepoint, origin?.path, restorePoint?.path, spec.fromSavepoint, spec.restart?.savepoint].some(
    (path) => path && isWithin(path, location),
  );
}

/** Marks the oldest savepoint that is over the limit for disposal, one at a time. */
function pruned(job: JobStatus, wishes: Wishes): JobStatus {
  const { savepointHistory: history = [] } = job;
  const limit = wishes.spec.savepointHistoryLimit;
  if (limit === undefined)
    return history.length > REMEMBERED ? { ...job, savepointHistory: history.slice(-REMEMBERED) } : job;
  // Until it is healthy, what the job was restored from may not be known.
  if (!job.healthy || history.some(({ disposalId }) => disposalId !== undefined)) return job;
  const doomed = history.slice(0, -limit).find(({ location }) => !isNeeded(location, job, wishes));
  if (!doomed) return job;
  return {
    ...job,
    savepointHistory: history.map((each) => (each === doomed ? { ...each, disposalId: '' } : each)),
  };
}

/** The routine of a job that nothing else is due for. */
export function planSavepoints({ record, view, now }: Situation, wishes: Wishes): JobRecord {
  const isFit = record.job.state === 'Running' && view.type === 'answered' && view.job?.tasksRunning;
  if (!isFit || record.job.cancelledFor || record.savepoint?.state === 'InProgress') return record;
  const triggerReason = reasonToSave(record, wishes, now);
  const directory = savepointDirectoryFor(wishes, wishes.running);
  const tidied = { ...record, job: pruned(record.job, wishes) };
  return triggerReason && directory && (wishes.wantsSavepoint || retryWaitMs(record, directory, now) <= 0)
    ? beginSavepoint(tidied, { triggerReason, directory }, wishes.spec, now)
    : tidied;
}
