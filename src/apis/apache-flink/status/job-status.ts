// Restates a job's record as `status.jobStatus`.
import { usedNonce } from '../../../engines/flink/lifecycle/nonces.ts';
import type { PassSummary } from '../../../engines/flink/lifecycle/pass-summary.ts';
import { hasFailed, stopReasonOf, type JobRecord } from '../../../engines/flink/lifecycle/record.ts';
import type { JobState } from '../../../engines/flink/model/job-state.ts';
import { parseJson } from '../../../schema/json.ts';
import type { JobStatus } from './schema.ts';

type SavepointInfo = NonNullable<JobStatus['savepointInfo']>;
type CheckpointInfo = NonNullable<JobStatus['checkpointInfo']>;

/** In place of a path, this keeps Apache's operator from starting a job with no state. */
export const UNKNOWN_STATE = 'KUBERNETES_OPERATOR_LAST_STATE';

const millisecondsOf = (time: string | undefined): number | undefined =>
  time ? Date.parse(time) : undefined;

function nonceOf(job: JobState, name: 'savepoint' | 'checkpoint'): number | undefined {
  const text = usedNonce(job, name);
  // A nonce beyond 2^53 is a bigint here, as it is in the spec.
  return text === undefined ? undefined : (parseJson(`[${text}]`) as number[])[0];
}

export function triggerTypeOf(reason: string | undefined): NonNullable<SavepointInfo['triggerType']> {
  if (!reason) return 'UNKNOWN';
  return reason === 'user requested' ? 'MANUAL' : reason === 'scheduled' ? 'PERIODIC' : 'UPGRADE';
}

function flinkStateOf(job: JobState, { report }: PassSummary): string {
  if (hasFailed(job)) return 'FAILED';
  if (job.state === 'Cancelled') return 'CANCELED';
  if (job.state === 'Succeeded' || job.state === 'Suspended' || job.state === 'Updating') return 'FINISHED';
  const listed = report.type === 'answered' ? report.job : undefined;
  if (!listed || listed.id !== job.id) return 'RECONCILING';
  // Flink calls a job RUNNING while it still waits for TaskManagers.
  return listed.state === 'RUNNING' && !listed.tasksRunning ? 'CREATED' : listed.state;
}

function upgradePathOf({ restorePoint, fromSavepoint, origin }: JobState): string | undefined {
  if (!restorePoint) return fromSavepoint;
  const hasState =
    ['Unknown', 'HighAvailability'].includes(restorePoint.type ?? '') ||
    Boolean(origin?.witness ?? origin?.path);
  return restorePoint.path ?? (hasState && restorePoint.type !== 'Finished' ? UNKNOWN_STATE : undefined);
}

function describeSavepoints({ job, savepoint }: JobRecord, listsHistory: boolean): SavepointInfo {
  const { savepointHistory = [], savepointLocation: location, savepointTime } = job;
  const history = savepointHistory.map((kept) => ({
    location: kept.location,
    timeStamp: millisecondsOf(kept.time),
    triggerType: triggerTypeOf(kept.reason),
  }));
  const isTaking = savepoint?.state === 'InProgress' && !stopReasonOf(savepoint);
  const formatType = savepoint?.formatType ?? 'CANONICAL';
  return {
    ...(isTaking && {
      triggerId: savepoint.triggerID,
      triggerTimestamp: millisecondsOf(savepoint.triggerTime),
      triggerType: triggerTypeOf(savepoint.triggerReason),
      formatType,
    }),
    lastSavepoint: location
      ? {
          location,
          timeStamp: millisecondsOf(savepointTime),
          triggerType: history.find((kept) => kept.location === location)?.triggerType ?? 'UNKNOWN',
          triggerNonce: nonceOf(job, 'savepoint'),
          formatType: savepoint?.state === 'Succeeded' ? formatType : 'UNKNOWN',
        }
      : undefined,
    savepointHistory: listsHistory ? history : [],
    lastPeriodicSavepointTimestamp:
      history.findLast((kept) => kept.triggerType === 'PERIODIC')?.timeStamp ?? 0,
  };
}

function describeCheckpoints(job: JobState, stored: CheckpointInfo = {}): CheckpointInfo {
  const { lastCheckpoint, lastPeriodicCheckpointTimestamp = 0 } = stored;
  const { state, triggerID: triggerId, triggerTime, triggerReason, type } = job.triggeredCheckpoint ?? {};
  const timeStamp = millisecondsOf(triggerTime);
  const about = { triggerType: triggerTypeOf(triggerReason), formatType: type === 'FULL' ? type : 'UNKNOWN' };
  if (state !== 'Succeeded') {
    const trigger = state === 'InProgress' && { ...about, triggerId, triggerTimestamp: timeStamp };
    return { ...trigger, lastCheckpoint, lastPeriodicCheckpointTimestamp };
  }
  const isPeriodic = triggerReason === 'scheduled';
  return {
    lastCheckpoint: {
      ...about,
      timeStamp,
      triggerNonce: isPeriodic ? undefined : nonceOf(job, 'checkpoint'),
    },
    lastPeriodicCheckpointTimestamp: isPeriodic ? timeStamp : lastPeriodicCheckpointTimestamp,
  };
}

/**
 * Apache's operator deletes the files of old savepoints that it finds in the history, whatever `dispose-on-delete`
 * says. So the history is listed only where that operator would list it too (`listsHistory`).
 */
export function describeJob(
  record: JobRecord,
  stored: JobStatus | undefined,
  summary: PassSummary,
  listsHistory: boolean,
): JobStatus {
  const { job } = record;
  const state = flinkStateOf(job, summary);
  const isSame = stored?.state === state && stored.jobId === job.id;
  return {
    jobId: job.id,
    jobName: job.name,
    state,
    startTime: millisecondsOf(job.startTime)?.toString(),
    updateTime: (isSame && stored.updateTime) || String(summary.now),
    upgradeSavepointPath: upgradePathOf(job),
    savepointInfo: describeSavepoints(record, listsHistory),
    checkpointInfo: describeCheckpoints(job, stored?.checkpointInfo),
  };
}
