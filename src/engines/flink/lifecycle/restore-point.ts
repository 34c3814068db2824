// Works out, for a job that has ended, where the next launch carries on from.
import { folderOf, isWithin } from '../../../guard/location.ts';
import type { JobEnded } from '../../../guard/protocol.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { JobState, RestorePoint } from '../model/job-state.ts';
import { ownSavepoint, STATE_AFTER, stopReasonOf, type JobRecord } from './record.ts';
import type { Snapshots } from './report.ts';
import { failSavepoint, withSavepoint } from './savepoints.ts';

export function recordFinalSavepoint(record: JobRecord, path: string, now: number): JobRecord {
  // Our request counts even if Flink reported it as failed: the savepoint can complete, and the stop after it fail.
  const own = ownSavepoint(record);
  const reason = stopReasonOf(own);
  const { job, savepoint } = withSavepoint(record, path, reason && own, now);
  const time = timestamp(now);
  return {
    savepoint,
    job: {
      ...job,
      state: reason ? STATE_AFTER[reason] : 'Succeeded',
      completionTime: job.completionTime ?? time,
      finalSavepoint: true,
      restorePoint: { type: 'Savepoint', path, time },
    },
  };
}

export function withoutPendingSavepoint(record: JobRecord, cause: string, now: number): JobRecord {
  const { savepoint } = record;
  return savepoint?.state === 'InProgress'
    ? { ...record, savepoint: failSavepoint(savepoint, 'Failed', cause, now) }
    : record;
}

/** Periodic savepoints commit no output, so they count only for a job that takes no checkpoints. */
function lastCheckpoint(job: JobState, snapshots: Snapshots, isKept: boolean): RestorePoint {
  const { checkpoint, savepoint, restored, isPeriodic } = snapshots;
  if (checkpoint) {
    return isKept && checkpoint.path
      ? { type: 'Checkpoint', path: checkpoint.path, time: timestamp(checkpoint.timeMs) }
      : { type: 'Unknown' };
  }
  if (isPeriodic === false && savepoint?.path)
    return { type: 'Savepoint', path: savepoint.path, time: timestamp(savepoint.timeMs) };
  // After a failover, Flink's statistics start afresh from the checkpoint that it recovered.
  if (restored && !(job.fromSavepoint && isWithin(restored, job.fromSavepoint)))
    return isKept ? { type: 'Checkpoint', path: folderOf(restored) } : { type: 'Unknown' };
  if (!job.guard && job.origin?.witness) return { type: 'Unknown' };
  const time =
    job.fromSavepoint && job.fromSavepoint === job.savepointLocation ? job.savepointTime : undefined;
  return { type: 'Unchanged', path: job.fromSavepoint, time };
}

/**
 * What a running job would leave if it were cancelled now, or something older in the same place. Flink caches its
 * statistics, so the checkpoint that they name may have given way to a newer one already.
 */
export function checkpointIfCancelled(job: JobState, snapshots: Snapshots): RestorePoint {
  const { checkpoint: named, keptOnCancel } = snapshots;
  const checkpoint = named && { ...named, path: named.path ?? named.discardedPath };
  return lastCheckpoint(job, { ...snapshots, checkpoint }, keptOnCancel);
}

function endedAs(record: JobRecord, state: string, restorePoint: RestorePoint, now: number): JobRecord {
  const { job, savepoint } = withoutPendingSavepoint(record, 'the job ended first', now);
  const cancelled = STATE_AFTER[job.cancelledFor ?? 'job cancel'];
  const ended = state === 'FINISHED' ? 'Succeeded' : state === 'FAILED' ? 'Failed' : cancelled;
  return {
    savepoint,
    job: { ...job, state: ended, completionTime: job.completionTime ?? timestamp(now), restorePoint },
  };
}

/** A cancel can fail the request even though its savepoint has just completed, and has committed output. */
function lostToCancel(record: JobRecord, { savepoint: newest }: Snapshots): boolean {
  const asked = ownSavepoint(record);
  return (
    record.job.cancelledFor !== undefined &&
    stopReasonOf(asked) !== undefined &&
    newest?.path !== record.job.savepointLocation &&
    (newest?.timeMs ?? 0) >= Date.parse(asked?.triggerTime ?? '')
  );
}

function endedWithSavepoint(record: JobRecord, state: string, snapshots: Snapshots): boolean {
  const { checkpoint, savepoint: newest } = snapshots;
  if (!newest || newest.id <= (checkpoint?.id ?? -1)) return false;
  // Older versions do not mark the savepoint that stopped the job.
  const isStopping = record.savepoint?.state === 'InProgress' && stopReasonOf(record.savepoint) !== undefined;
  return newest.stoppedJob || ((isStopping || lostToCancel(record, snapshots)) && state !== 'FAILED');
}

export function recordEnd(before: JobRecord, state: string, snapshots: Snapshots, now: number): JobRecord {
  const { checkpoint, savepoint: newest } = snapshots;
  const pending = before.savepoint?.state === 'InProgress' ? before.savepoint : undefined;
  const reason = stopReasonOf(pending);
  const isStopping = reason !== undefined;
  const isFinal = endedWithSavepoint(before, state, snapshots);
  if (isFinal && newest?.path) return recordFinalSavepoint(before, newest.path, now);

  // A JobManager that took over from the one that stopped the job knows only that it ended.
  if (reason && state === 'FINISHED' && !checkpoint && !newest) {
    const { job, savepoint } = endedAs(before, state, { type: 'Unknown' }, now);
    return { savepoint, job: { ...job, state: STATE_AFTER[reason] } };
  }

  // Flink may have forgotten the request, but its statistics still show the savepoint.
  const isDone = pending && !isStopping && newest?.path && newest.path !== before.job.savepointLocation;
  const record = isDone && newest.path ? withSavepoint(before, newest.path, pending, now) : before;
  if (state === 'FINISHED') return endedAs(record, state, { type: isFinal ? 'Unknown' : 'Finished' }, now);
  const isKept = state === 'FAILED' ? snapshots.keptOnFailure : snapshots.keptOnCancel;
  return endedAs(record, state, lastCheckpoint(record.job, snapshots, isKept), now);
}

/** The JobManager that knew how the job ended has gone, and the guard has read it from the store. */
export function recordEndFromStore(
  record: JobRecord,
  { state, savepoint }: JobEnded,
  now: number,
): JobRecord {
  if (savepoint) return recordFinalSavepoint(record, savepoint, now);
  const failureReasons = state === 'FAILED' ? ['it failed before its JobManager was lost'] : undefined;
  const restorePoint = { type: state === 'FINISHED' ? 'Finished' : 'Unknown' } as const;
  return endedAs({ ...record, job: { ...record.job, failureReasons } }, state, restorePoint, now);
}
