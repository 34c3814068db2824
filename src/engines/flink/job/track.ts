// Brings a job's record up to date with what Flink says. It decides nothing.
//
//   Pending → Deploying → Running → Updating | Succeeded | Failed | Cancelled    (with a restore point)
//                 ↓          ↓
//           DeployFailed    Lost                         (both return to Running if the job turns up)
import { timestamp } from '../../../api/conditions.ts';
import type { JobStatus, RestorePoint, SavepointStatus } from '../model/status.ts';
import { hasEnded, type JobView } from './observe.ts';
import { isSettled, type JobRecord, type Launcher } from './record.ts';
import type { FlinkJob, Snapshots } from './rest.ts';

export interface Sighting {
  view: JobView;
  launcher: Launcher;
  /** Every pod that the job needs is ready. */
  canLaunch: boolean;
  /** Flink brings the job back by itself after the loss of a JobManager. */
  highlyAvailable: boolean;
  statisticsCacheMs: number;
  now: number;
}

/** Covers times that status rounds down to whole seconds, and a cache entry that was being filled. */
const CACHE_MARGIN_MS = 2000;

export function failSavepoint(
  savepoint: SavepointStatus,
  state: 'Failed' | 'TriggerFailed',
  message: string,
  now: number,
): SavepointStatus {
  return { ...savepoint, state, message, requestTime: timestamp(now) };
}

function stoppedWith({ job, savepoint }: JobRecord, path: string, now: number): JobRecord {
  const time = timestamp(now);
  // Even one that Flink reported as failed: the savepoint can complete, and the stop after it fail.
  const wasOurs = savepoint !== undefined && savepoint.jobID === job.id;
  return {
    job: {
      ...job,
      state: wasOurs ? 'Updating' : 'Succeeded',
      completionTime: job.completionTime ?? time,
      savepointLocation: path,
      savepointTime: time,
      savepointGeneration: (job.savepointGeneration ?? 0) + 1,
      finalSavepoint: true,
      restorePoint: { type: 'Savepoint', path, time },
    },
    savepoint: wasOurs
      ? { ...savepoint, state: 'Succeeded', message: undefined, requestTime: time }
      : savepoint,
  };
}

/** Where a job that ends without a final savepoint carries on from. Periodic savepoints commit nothing, so never count. */
export function lastCheckpoint(job: JobStatus, { checkpoint }: Snapshots, isKept: boolean): RestorePoint {
  if (!checkpoint) {
    const time =
      job.fromSavepoint && job.fromSavepoint === job.savepointLocation ? job.savepointTime : undefined;
    return { type: 'Unchanged', path: job.fromSavepoint, time };
  }
  return isKept && checkpoint.path
    ? { type: 'Checkpoint', path: checkpoint.path, time: timestamp(checkpoint.timeMs) }
    : { type: 'Unknown' };
}

function settle(record: JobRecord, { state }: FlinkJob, snapshots: Snapshots, now: number): JobRecord {
  const { job } = record;
  const { checkpoint, savepoint: newest } = snapshots;
  const isStopping = record.savepoint?.state === 'InProgress';
  // Older versions do not mark the savepoint that stopped the job.
  const isFinal =
    newest && newest.id > (checkpoint?.id ?? -1) && (newest.stoppedJob || (isStopping && state !== 'FAILED'));
  if (isFinal && newest.path) return stoppedWith(record, newest.path, now);

  const savepoint =
    record.savepoint && isStopping
      ? failSavepoint(record.savepoint, 'Failed', 'the job ended first', now)
      : record.savepoint;
  if (state === 'FINISHED')
    return {
      savepoint,
      job: { ...job, state: 'Succeeded', restorePoint: { type: isFinal ? 'Unknown' : 'Finished' } },
    };
  const restorePoint = lastCheckpoint(
    job,
    snapshots,
    state === 'FAILED' ? snapshots.keptOnFailure : snapshots.keptOnCancel,
  );
  const ended = job.cancelledForUpdate ? 'Updating' : 'Cancelled';
  return { savepoint, job: { ...job, state: state === 'FAILED' ? 'Failed' : ended, restorePoint } };
}

function trackPresent(
  record: JobRecord,
  found: FlinkJob,
  view: JobView & { type: 'answered' },
  sighting: Sighting,
): JobRecord {
  const { launcher, statisticsCacheMs, now } = sighting;
  const job: JobStatus = {
    ...record.job,
    id: found.id,
    name: found.name,
    state: 'Running',
    startTime: record.job.startTime ?? timestamp(found.startMs > 0 ? found.startMs : now),
    finalSavepoint: undefined,
    completionTime: undefined,
    failureReasons: found.state === 'FAILED' ? [view.failure ?? 'no cause was given'] : undefined,
  };
  if (!hasEnded(found)) return { ...record, job };

  // Flink caches checkpoint statistics. Read too early, they name the checkpoint before the last.
  const ending = { ...record, job: { ...job, completionTime: record.job.completionTime ?? timestamp(now) } };
  const areFresh = now - Date.parse(ending.job.completionTime) >= statisticsCacheMs + CACHE_MARGIN_MS;
  // In Blocking mode, main() may still be working on the job's result.
  const isAwaited =
    launcher.type === 'active' && found.state === 'FINISHED' && record.savepoint?.state !== 'InProgress';
  if (!view.snapshots || !areFresh || (isAwaited && job.submitterName)) return ending;
  return settle(ending, found, view.snapshots, now);
}

function trackAbsent(record: JobRecord, { launcher, canLaunch, highlyAvailable, now }: Sighting): JobRecord {
  const { job, savepoint } = record;
  if (job.state === 'Pending') return canLaunch ? { ...record, job: { ...job, state: 'Deploying' } } : record;
  const isLost =
    job.state === 'Running' ||
    (job.state === 'Deploying' && launcher.type === 'exited' && launcher.mayHaveRun);
  if (isLost && highlyAvailable) return record;
  if (isLost) {
    return {
      job: {
        ...job,
        state: 'Lost',
        completionTime: undefined,
        failureReasons: ['the JobManager was lost, and the job with it'],
      },
      savepoint:
        savepoint?.state === 'InProgress'
          ? failSavepoint(savepoint, 'Failed', 'the JobManager was lost', now)
          : savepoint,
    };
  }
  if (job.state !== 'Deploying' || launcher.type !== 'exited') return record;
  return {
    ...record,
    job: {
      ...job,
      state: 'DeployFailed',
      failureReasons: [launcher.cause ?? 'main() ended without submitting a job'],
    },
  };
}

export function trackJob(stored: JobRecord, sighting: Sighting): JobRecord {
  const { view, launcher, now } = sighting;
  const exitCode = launcher.type === 'exited' && stored.job.submitterName ? launcher.exitCode : undefined;
  let record =
    exitCode === undefined ? stored : { ...stored, job: { ...stored.job, submitterExitCode: exitCode } };
  if (isSettled(record.job) || view.type === 'unreachable') return record;
  if (view.type === 'down') return trackAbsent(record, sighting);

  if (view.trigger?.type === 'done') return stoppedWith(record, view.trigger.location, now);
  if (view.trigger?.type === 'failed' && record.savepoint) {
    record = { ...record, savepoint: failSavepoint(record.savepoint, 'Failed', view.trigger.cause, now) };
  }
  return view.job ? trackPresent(record, view.job, view, sighting) : trackAbsent(record, sighting);
}
