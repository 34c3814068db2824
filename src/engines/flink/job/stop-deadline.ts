// How long an upgrade waits for the savepoint that stops its job.
import { timestamp } from '../../../schema/conditions.ts';
import type { SavepointStatus } from '../model/job-fields.ts';
import { ownSavepoint, stopReasonOf } from './record.ts';
import type { Situation, Wishes } from './situation.ts';

/** Half of Flink's own timeout, at which it restarts the job's tasks. */
const DEFAULT_DEADLINE_SECONDS = 300;
/** What a second try gets, or a stop whose edit has been undone. */
const SHORT_TRY_MS = 60_000;

export function savepointDeadlineMs({
  savepointDeadlineSeconds: seconds = DEFAULT_DEADLINE_SECONDS,
}: Pick<Wishes['spec'], 'savepointDeadlineSeconds'>): number {
  return (seconds || Infinity) * 1000;
}

/** The time that checks of the new spec took does not count against the job. */
export function stopBeganAt({ revision }: Situation): number {
  return Date.parse(revision.stoppingSince ?? revision.pendingSince ?? '');
}

/** Since when no poll has found a running job that is due to stop. Any answer about the job ends the silence. */
export function silenceBeganAt({ revision, record, view, now }: Situation): string | undefined {
  const isSilent = record.job.state === 'Running' && !(view.type === 'answered' && view.job);
  return isSilent && revision.stoppingSince ? (revision.silentSince ?? timestamp(now)) : undefined;
}

/** The last try at this stop, if it failed. */
export function failedStopOf(situation: Situation): SavepointStatus | undefined {
  const last = ownSavepoint(situation.record);
  const hasFailed = last?.state === 'Failed' || last?.state === 'TriggerFailed';
  return hasFailed && stopReasonOf(last) && Date.parse(last.requestTime ?? '') >= stopBeganAt(situation)
    ? last
    : undefined;
}

/** `overdueAt`: the stop has had its time. `givenUpAt`: so has the savepoint that is under way. */
export function deadlinesOf(
  situation: Situation,
  { triggerTime, attempt = 1 }: SavepointStatus,
  wishes: Wishes,
  isUndone = false,
): { overdueAt: number; givenUpAt: number } {
  const whole = savepointDeadlineMs(wishes.spec);
  const short = Math.min(whole, SHORT_TRY_MS);
  const limit = isUndone && whole < Infinity ? short : whole;
  const triggeredAt = Date.parse(triggerTime ?? '');
  const overdueAt = Math.max(stopBeganAt(situation), attempt > 1 ? 0 : triggeredAt) + limit;
  return { overdueAt, givenUpAt: Math.max(overdueAt, triggeredAt + short) };
}
