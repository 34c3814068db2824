// A job's stored record, and the simple questions that the rest of the lifecycle asks of it.
import type { JobState, RevisionState, SavepointState, StopReason } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import { withoutNumber } from '../model/naming.ts';

/** All that is stored about a job, whichever way it is launched. */
export interface JobRecord {
  job: JobState;
  savepoint?: SavepointState;
}

export const jobRecordOf = ({ job, savepoint }: Partial<JobRecord>): JobRecord | undefined =>
  job && { job, savepoint };

/** How the attempt to start the job is going. */
export type Launcher =
  /** None of the job's code is running. */
  | { type: 'idle' }
  | { type: 'active' }
  /** `mayHaveRun`: the JobManager that it submitted to has been replaced, so the job may have run unseen. */
  | { type: 'exited'; exitCode?: number; cause?: string; mayHaveRun: boolean };

/** The job has ended and its restore point is recorded, so Flink has nothing more to tell. */
export function hasRestorePoint({ restorePoint }: JobState): boolean {
  return restorePoint !== undefined;
}

export function hasFailed({ state }: JobState): boolean {
  return state === 'Failed' || state === 'DeployFailed';
}

/** Another copy of the job has claimed its state. */
export function isSuperseded({ guard }: JobState): boolean {
  return guard?.refusal?.reason === 'Superseded';
}

export const rollbackSecondsOf = ({
  rollbackAfterSeconds = 600,
}: Pick<JobPolicy, 'rollbackAfterSeconds'>): number => rollbackAfterSeconds;

/** What a savepoint stops the job for. Undefined if the job runs on. */
export function stopReasonOf(savepoint: SavepointState | undefined): StopReason | undefined {
  const reason = savepoint?.triggerReason;
  return reason === 'user requested' || reason === 'scheduled' ? undefined : reason;
}

export function ownSavepoint({ job, savepoint }: JobRecord): SavepointState | undefined {
  return savepoint?.jobID === job.id ? savepoint : undefined;
}

/** What the job has been told to stop for, if that is still under way. */
export function stoppingFor(record: JobRecord): StopReason | undefined {
  const savepoint = ownSavepoint(record);
  if (record.job.state !== 'Running') return undefined;
  return record.job.cancelledFor ?? (savepoint?.state === 'InProgress' ? stopReasonOf(savepoint) : undefined);
}

export const STATE_AFTER = {
  update: 'Updating',
  suspend: 'Suspended',
  move: 'Suspended',
  'job cancel': 'Cancelled',
  deletion: 'Cancelled',
} as const satisfies Record<StopReason, JobState['state']>;

/** A revision is named `<resource>-<hash of the spec>-<number>`. */
export function launchNumber(revision: string | undefined): number {
  return Number(revision?.split('-').at(-1) ?? 0);
}

/** Whether the running spec is the last good one, so that a rollback has nothing to return to. */
export function isStableSpec({
  currentRevision = '',
  stableRevision = currentRevision,
}: RevisionState): boolean {
  return withoutNumber(stableRevision) === withoutNumber(currentRevision);
}

export const ageMs = (time: string | undefined, now: number): number => now - Date.parse(time ?? '');
