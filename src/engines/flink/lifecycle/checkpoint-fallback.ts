// Whether an upgrade that gets no savepoint may go on from a checkpoint, unasked.
//
// Output is committed only by a checkpoint, or by the savepoint that stops a job. A cancel aborts whichever is
// under way, and what completed before it is read from Flink's statistics once the job has ended. So the next
// launch starts from exactly what was committed, even if the savepoint wins the race. What is left to judge is
// whether the next launch can read a checkpoint, and how much work it would do again.
import { sameJson } from '../../../schema/json.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from './inputs.ts';
import { ageMs } from './record.ts';
import type { Snapshots } from './report.ts';
import { checkpointIfCancelled } from './restore-point.ts';
import { savepointDirectoryFor } from './savepoints.ts';
import { savepointDeadlineMs, stopBeganAt } from './stop-deadline.ts';

/** A checkpoint is fresh for two intervals, and for this long at the least. */
const FRESH_MS = 300_000;
/** The checkpoint's age is judged again once the job has been cancelled, and must still be within the limit then. */
const CANCEL_MS = 30_000;

/** Why the next launch might fail to read a checkpoint, or misread it, where it would read a savepoint. */
export function whyIncompatible(
  { isUnaligned, isAtLeastOnce }: Snapshots,
  running: LaunchTarget,
  next: LaunchTarget,
): string | undefined {
  const [from, to] = [running.stateFormat, next.stateFormat];
  if (from?.version !== to?.version) return `Flink changes from ${from?.version} to ${to?.version}`;
  if (from?.backend !== to?.backend)
    return `the state backend changes from ${from?.backend} to ${to?.backend}`;
  if (isAtLeastOnce) return 'its checkpoints are at-least-once, so records would be counted twice';
  const isSameCode = sameJson(from?.code, to?.code) && running.jarDigest === next.jarDigest;
  return isUnaligned && !isSameCode
    ? "its checkpoints are unaligned, and hold records in flight that only the same job graph can read, while the edit may change the job's code"
    : undefined;
}

/** Whether an upgrade that is to go on from a checkpoint should try a savepoint after all. */
export function isSavepointBetter(
  observed: JobObservation,
  desired: DesiredJob,
  next: LaunchTarget,
): boolean {
  const { record, report, now } = observed;
  const { policy, running } = desired;
  if (policy.maxCheckpointAgeMs === undefined || !savepointDirectoryFor(desired, next)) return false;
  const [from, to] = [running.stateFormat, next.stateFormat];
  const isOtherFormat = from?.version !== to?.version || from?.backend !== to?.backend;
  if (isOtherFormat && now < stopBeganAt(observed) + savepointDeadlineMs(policy)) return true;
  // The job may have been launched under another policy, which needed no checkpoints.
  if (record.job.checkpointing === false) return true;
  if (report.type !== 'answered' || !report.snapshots) return false;
  const { isPeriodic, keptOnCancel } = report.snapshots;
  if (isPeriodic === false || (isPeriodic && !keptOnCancel)) return true;
  const newestMs = report.snapshots.checkpoint?.timeMs ?? Date.parse(record.job.startTime ?? '');
  return now - newestMs > policy.maxCheckpointAgeMs;
}

/** Why the job's newest checkpoint is not one to go on from, if it is not. */
export function whyStale(
  { record, now }: JobObservation,
  snapshots: Snapshots,
  { policy, wording }: DesiredJob,
): string | undefined {
  const { job, savepoint } = record;
  if (snapshots.isPeriodic !== true) return 'it takes no checkpoints';
  const point = checkpointIfCancelled(job, snapshots);
  if (!snapshots.keptOnCancel || point.type === 'Unknown')
    return 'its checkpoints are not retained when it is cancelled';
  if (ageMs(point.time ?? job.startTime, now + CANCEL_MS) > (policy.maxStateAgeMs ?? Infinity))
    return `its newest state would be older than ${wording.fields.maxStateAge}`;
  // A savepoint holds checkpoints up, so the time that the upgrade has given it does not count.
  const savingSince = savepoint?.state === 'InProgress' ? Date.parse(savepoint.triggerTime ?? '') : now;
  const judgedAt = Math.min(savingSince, now - savepointDeadlineMs(policy));
  const takenAt = (point.type === 'Checkpoint' && point.time) || job.startTime;
  const freshMs = Math.max(FRESH_MS, 2 * (snapshots.intervalMs ?? 0));
  return ageMs(takenAt, judgedAt) > freshMs
    ? `it has completed no checkpoint since ${takenAt}, and would do all its work since then again`
    : undefined;
}
