// The changes to a job's record that announce an effect. Each is stored before the effect is caused.
import { timestamp } from '../../../api/conditions.ts';
import { digest } from '../../../api/json.ts';
import type { SavepointStatus } from '../model/status.ts';
import type { JobRecord } from './record.ts';

export interface LaunchRequest {
  id: string;
  restoreFrom: string | undefined;
  /** The value of `fromSavepoint` that this launch uses up. */
  requested: string | undefined;
  /** Absent in Application mode, where to start the JobManager is to start the job. */
  submitter: string | undefined;
}

export function beginLaunch(
  last: JobRecord | undefined,
  { id, restoreFrom, requested, submitter }: LaunchRequest,
  now: number,
): JobRecord {
  const { savepointGeneration, savepointLocation, savepointTime, finalSavepoint, usedFromSavepoint } =
    last?.job ?? {};
  return {
    savepoint: last?.savepoint,
    job: {
      id,
      state: submitter ? 'Pending' : 'Deploying',
      submitterName: submitter,
      fromSavepoint: restoreFrom,
      usedFromSavepoint: requested ?? usedFromSavepoint,
      deployTime: timestamp(now),
      savepointGeneration,
      savepointLocation,
      savepointTime,
      finalSavepoint,
    },
  };
}

export function beginSavepoint(
  { job }: JobRecord,
  { directory, attempt, formatType }: Pick<SavepointStatus, 'directory' | 'attempt' | 'formatType'>,
  now: number,
): JobRecord {
  const time = timestamp(now);
  const request = {
    jobID: job.id,
    triggerID: digest([job.id, attempt], 32),
    triggerReason: 'update',
    directory,
    formatType,
    attempt,
  };
  return { job, savepoint: { ...request, state: 'InProgress', triggerTime: time, requestTime: time } };
}

export function beginCancel(record: JobRecord): JobRecord {
  return { ...record, job: { ...record.job, cancelledForUpdate: true } };
}

/** Once `fromSavepoint` is removed from a lost job's spec, the same state may be named again. */
export function forgetRequest(record: JobRecord): JobRecord {
  return record.job.state === 'Lost'
    ? { ...record, job: { ...record.job, usedFromSavepoint: undefined } }
    : record;
}
