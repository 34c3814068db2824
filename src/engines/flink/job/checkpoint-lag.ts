// Decides whether a job that runs has stopped completing checkpoints, or never began to.
import { timestamp } from '../../../schema/conditions.ts';
import type { JobStatus } from '../model/job-fields.ts';
import type { CheckpointTally, ListedJob } from './answers.ts';
import { ageMs } from './record.ts';

const MISSED_ROUNDS = 3;
const GRACE_MS = 60_000;
/** A first checkpoint that is further off than this is not waited for: by Ready, and by a revision's trial. */
export const READY_WAIT_SECONDS = 60;
export const TRIAL_WAIT_SECONDS = 300;

/** What Flink has just said about a job's checkpoints. */
export interface CheckpointReading {
  tally: CheckpointTally;
  /** The longest that it may rightly wait between two. Infinity if it need take none. */
  intervalMs: number;
  /** It takes none while it works off a backlog, and Flink does not say when that is. */
  mayPause?: boolean;
  /** The job's last exception. A checkpoint that could not even begin leaves no other trace. */
  failure?: string;
}

/** For how long a job may go without completing a checkpoint. */
export const patienceMs = (intervalMs: number, durationMs = 0): number =>
  MISSED_ROUNDS * (intervalMs + durationMs) + GRACE_MS;

export const hasCheckpointed = ({ origin }: JobStatus, launch: number): boolean =>
  !origin || origin.witness?.launch === launch;

/** The launch has completed no checkpoint, and is failing to, or one is due within that time. */
export function awaitsCheckpoint(job: JobStatus, launch: number, withinSeconds: number): boolean {
  const isDue = job.checkpointLag !== undefined || (job.checkpointSeconds ?? Infinity) <= withinSeconds;
  return isDue && !hasCheckpointed(job, launch);
}

export function describeLag({ since, isFirst, cause }: NonNullable<JobStatus['checkpointLag']>): string {
  return `no checkpoint has completed since ${isFirst ? `its tasks started at ${since}` : since}. ${cause}`;
}

function causeOf({ tally, failure }: CheckpointReading, { hasFinishedTasks }: ListedJob): string {
  if (tally.failure) return `The last one failed with: ${tally.failure}`;
  if (failure) return `The job last failed with: ${failure}`;
  return hasFinishedTasks
    ? 'Some of its tasks have finished; see execution.checkpointing.checkpoints-after-tasks-finish'
    : "Flink reports no cause; see the JobManager's log";
}

/** Numbers and ids differ from one failed checkpoint to the next, and must not make each a write. */
const gistOf = (cause: string): string => cause.replace(/[\da-f]*\d[\da-f]*/g, '');

function isOverdue(
  job: JobStatus,
  listed: ListedJob,
  reading: CheckpointReading,
  { launch, now }: { launch: number; now: number },
): boolean {
  const { tally, intervalMs, mayPause } = reading;
  const { newestMs, durationMs = 0, savepointEndMs = 0, failure, inProgress, failures } = tally;
  const { clockMs = now, steadyMs } = listed;
  const patience = patienceMs(intervalMs, durationMs);
  const lastEndMs = newestMs === undefined ? undefined : newestMs + durationMs;
  const sinceStartMs = ageMs(job.tasksStartTime ?? job.startTime, now);
  if (failure && lastEndMs !== undefined) return clockMs - lastEndMs > patience;
  // A launch that completed one under an earlier JobManager has shown that it can.
  if (failure) return !hasCheckpointed(job, launch) || sinceStartMs > patience;
  // One that is under way has until its own timeout, and a savepoint holds checkpoints up.
  if (inProgress || mayPause) return false;
  // A rescale may reset the statistics, and then they show no failures either.
  const runningMs = Math.min(sinceStartMs, failures ? Infinity : steadyMs);
  return (
    Math.min(lastEndMs === undefined ? runningMs : clockMs - lastEndMs, clockMs - savepointEndMs) > patience
  );
}

/** Only a checkpoint that completes ends a lag. A JobManager that restarts, and so forgets the failures, does not. */
export function lagOf(
  job: JobStatus,
  listed: ListedJob,
  reading: CheckpointReading | undefined,
  { launch, now }: { launch: number; now: number },
): JobStatus['checkpointLag'] {
  const { checkpointLag: before } = job;
  if (!reading) return before;
  if (reading.intervalMs === Infinity) return undefined;
  const { newestMs, durationMs = 0, failure } = reading.tally;
  const completedAt = newestMs === undefined ? undefined : timestamp(newestMs + durationMs);
  if (before && (completedAt === undefined || completedAt === before.since)) {
    const cause = (failure ?? reading.failure) ? causeOf(reading, listed) : before.cause;
    return gistOf(cause) === gistOf(before.cause) ? before : { ...before, cause };
  }
  // Until its tasks run, Flink starts no checkpoint, and status says that they do not.
  if (!listed.tasksRunning || !isOverdue(job, listed, reading, { launch, now })) return undefined;
  return {
    since: completedAt ?? job.tasksStartTime ?? job.startTime ?? timestamp(now),
    isFirst: (completedAt === undefined && !hasCheckpointed(job, launch)) || undefined,
    cause: causeOf(reading, listed),
  };
}
