// Decides whether a job that runs has stopped completing checkpoints, or never began to.
import { timestamp } from '../../../schema/conditions.ts';
import type { JobState } from '../model/job-state.ts';
import { ageMs } from './record.ts';
import type { CheckpointObservation, ListedJob } from './report.ts';

const MISSED_ROUNDS = 3;
const GRACE_MS = 60_000;
/** Ready, and a revision's trial, wait for a first checkpoint only if it is due within these times. */
export const READY_WAIT_SECONDS = 60;
export const TRIAL_WAIT_SECONDS = 300;

/** For how long a job may go without completing a checkpoint. */
export const checkpointGraceMs = (intervalMs: number, durationMs = 0): number =>
  MISSED_ROUNDS * (intervalMs + durationMs) + GRACE_MS;

export const hasCheckpointed = ({ origin }: JobState, launch: number): boolean =>
  !origin || origin.witness?.launch === launch;

/** The launch has completed no checkpoint, and is failing to, or one is due within that time. */
export function awaitsCheckpoint(job: JobState, launch: number, withinSeconds: number): boolean {
  const isDue = job.checkpointLag !== undefined || (job.checkpointSeconds ?? Infinity) <= withinSeconds;
  return isDue && !hasCheckpointed(job, launch);
}

export function describeLag({ since, isFirst, cause }: NonNullable<JobState['checkpointLag']>): string {
  return `no checkpoint has completed since ${isFirst ? `its tasks started at ${since}` : since}. ${cause}`;
}

function describeCause({ stats, failure }: CheckpointObservation, { hasFinishedTasks }: ListedJob): string {
  if (stats.failure) return `The last one failed with: ${stats.failure}`;
  if (failure) return `The job last failed with: ${failure}`;
  return hasFinishedTasks
    ? 'Some of its tasks have finished; see execution.checkpointing.checkpoints-after-tasks-finish'
    : "Flink reports no cause; see the JobManager's log";
}

/** Numbers and ids differ from one failed checkpoint to the next, and must not make each a write. */
const withoutNumbers = (cause: string): string => cause.replace(/[\da-f]*\d[\da-f]*/g, '');

function isOverdue(
  job: JobState,
  listed: ListedJob,
  checkpoints: CheckpointObservation,
  { launch, now }: { launch: number; now: number },
): boolean {
  const { stats, intervalMs, mayPause } = checkpoints;
  const { newestMs, durationMs = 0, savepointEndMs = 0, failure, inProgress, failures } = stats;
  const { clockMs = now, steadyMs } = listed;
  const graceMs = checkpointGraceMs(intervalMs, durationMs);
  const lastEndMs = newestMs === undefined ? undefined : newestMs + durationMs;
  const sinceStartMs = ageMs(job.tasksStartTime ?? job.startTime, now);
  if (failure && lastEndMs !== undefined) return clockMs - lastEndMs > graceMs;
  // A launch that completed a checkpoint under an earlier JobManager has shown that it can, and gets the usual grace.
  if (failure) return !hasCheckpointed(job, launch) || sinceStartMs > graceMs;
  // A checkpoint that is under way has until its own timeout, and a savepoint holds checkpoints up.
  if (inProgress || mayPause) return false;
  // A rescale may reset the statistics, and then they show no failures either.
  const runningMs = Math.min(sinceStartMs, failures ? Infinity : steadyMs);
  return (
    Math.min(lastEndMs === undefined ? runningMs : clockMs - lastEndMs, clockMs - savepointEndMs) > graceMs
  );
}

/** Only a checkpoint that completes ends a lag. A JobManager that restarts, and so forgets the failures, does not. */
export function trackCheckpointLag(
  job: JobState,
  listed: ListedJob,
  checkpoints: CheckpointObservation | undefined,
  { launch, now }: { launch: number; now: number },
): JobState['checkpointLag'] {
  const { checkpointLag: before } = job;
  if (!checkpoints) return before;
  if (checkpoints.intervalMs === Infinity) return undefined;
  const { newestMs, durationMs = 0, failure } = checkpoints.stats;
  const completedAt = newestMs === undefined ? undefined : timestamp(newestMs + durationMs);
  if (before && (completedAt === undefined || completedAt === before.since)) {
    const cause = (failure ?? checkpoints.failure) ? describeCause(checkpoints, listed) : before.cause;
    return withoutNumbers(cause) === withoutNumbers(before.cause) ? before : { ...before, cause };
  }
  // Until its tasks run, Flink starts no checkpoint, and status says that they do not.
  if (!listed.tasksRunning || !isOverdue(job, listed, checkpoints, { launch, now })) return undefined;
  return {
    since: completedAt ?? job.tasksStartTime ?? job.startTime ?? timestamp(now),
    isFirst: (completedAt === undefined && !hasCheckpointed(job, launch)) || undefined,
    cause: describeCause(checkpoints, listed),
  };
}
