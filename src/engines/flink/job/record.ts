import type { JobStatus, SavepointStatus } from '../model/status.ts';

/** All that is stored about a job, whichever way it is launched. */
export interface JobRecord {
  job: JobStatus;
  savepoint?: SavepointStatus;
}

/** How the attempt to start the job is going. This is all that differs between the modes. */
export type Launcher =
  /** None of the job's code is running. */
  | { type: 'idle' }
  | { type: 'active' }
  /** `mayHaveRun`: the JobManager that it talked to is not the one that runs now. */
  | { type: 'exited'; exitCode?: number; cause?: string; mayHaveRun: boolean };

/** The job has ended and its restore point is recorded, so Flink has nothing more to tell. */
export function isSettled({ restorePoint }: JobStatus): boolean {
  return restorePoint !== undefined;
}

/** The job has stopped for an upgrade, or has been told to. */
export function isStoppingForUpdate({ job, savepoint }: JobRecord): boolean {
  if (job.state !== 'Running') return job.state === 'Updating';
  return job.cancelledForUpdate === true || savepoint?.state === 'InProgress';
}

export type Ending = 'afterJobSucceeds' | 'afterJobFails' | 'afterJobCancelled';

/** The cleanup policy that applies, if any does. */
export function endingOf({ state }: JobStatus): Ending | undefined {
  if (state === 'Succeeded') return 'afterJobSucceeds';
  if (state === 'Cancelled') return 'afterJobCancelled';
  return state === 'Failed' || state === 'Lost' || state === 'DeployFailed' ? 'afterJobFails' : undefined;
}
