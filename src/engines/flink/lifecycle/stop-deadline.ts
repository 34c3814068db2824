// How long an upgrade waits for the savepoint that stops its job.
import { timestamp } from '../../../schema/conditions.ts';
import type { SavepointState } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import type { DesiredJob, JobObservation } from './inputs.ts';
import { ownSavepoint, stopReasonOf } from './record.ts';

/** Half of Flink's own timeout, at which it restarts the job's tasks. */
const DEFAULT_DEADLINE_SECONDS = 300;
/** The time that a second savepoint gets, and a stop whose edit has been undone. */
const SHORT_TRY_MS = 60_000;

export function savepointDeadlineMs({
  savepointDeadlineSeconds: seconds = DEFAULT_DEADLINE_SECONDS,
}: Pick<JobPolicy, 'savepointDeadlineSeconds'>): number {
  return (seconds || Infinity) * 1000;
}

/** The time that checks of the new spec took does not count against the job. */
export function stopBeganAt({ revision }: JobObservation): number {
  return Date.parse(revision.stoppingSince ?? revision.pendingSince ?? '');
}

/** Since when no poll has found a running job that is due to stop. Any answer about the job ends the silence. */
export function silenceBeganAt({ revision, record, report, now }: JobObservation): string | undefined {
  const isSilent = record.job.state === 'Running' && !(report.type === 'answered' && report.job);
  return isSilent && revision.stoppingSince ? (revision.silentSince ?? timestamp(now)) : undefined;
}

/** The last savepoint for this stop, if it failed. */
export function lastFailedStop(observed: JobObservation): SavepointState | undefined {
  const last = ownSavepoint(observed.record);
  const hasFailed = last?.state === 'Failed' || last?.state === 'TriggerFailed';
  return hasFailed && stopReasonOf(last) && Date.parse(last.requestTime ?? '') >= stopBeganAt(observed)
    ? last
    : undefined;
}

/** `overdueAt`: the stop has had its time. `givenUpAt`: so has the savepoint that is under way. */
export function stopDeadlines(
  observed: JobObservation,
  { triggerTime, attempt = 1 }: SavepointState,
  desired: DesiredJob,
  isUndone = false,
): { overdueAt: number; givenUpAt: number } {
  const whole = savepointDeadlineMs(desired.policy);
  const short = Math.min(whole, SHORT_TRY_MS);
  const limit = isUndone && whole < Infinity ? short : whole;
  const triggeredAt = Date.parse(triggerTime ?? '');
  const overdueAt = Math.max(stopBeganAt(observed), attempt > 1 ? 0 : triggeredAt) + limit;
  return { overdueAt, givenUpAt: Math.max(overdueAt, triggeredAt + short) };
}
