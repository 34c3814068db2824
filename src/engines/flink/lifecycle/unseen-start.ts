// Ends a launch whose JobManager may start once, and whose job has not been seen. With no guard, nothing
// could tell afterwards whether it ran, so its permit is withdrawn and its pod must show that it did not.
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { StopReason } from '../model/job-state.ts';
import type { DesiredJob, JobObservation } from './inputs.ts';
import { describeRestartOptions } from './origin.ts';
import { ageMs, STATE_AFTER, type JobRecord } from './record.ts';

const PATIENCE_MS = 60_000;

/** The next step of that wait. Undefined if there is nothing to wait for. */
export function awaitUnseenStart(
  { record, now }: JobObservation,
  desired: DesiredJob,
  { reason, state }: { reason: StopReason; state?: string },
): { type: 'record'; record: JobRecord } | { type: 'wait'; readiness: Readiness } | undefined {
  const { job } = record;
  const { permit } = job;
  if (!permit || permit.isUnused || state === 'discarded' || reason === 'deletion') return undefined;
  if (!permit.isWithdrawn)
    return {
      type: 'record',
      record: { ...record, job: { ...job, permit: { ...permit, isWithdrawn: true } } },
    };
  if (!(ageMs(permit.goneSince, now) >= PATIENCE_MS))
    return {
      type: 'wait',
      readiness: reconciling('WaitingForJob', 'Waiting to see whether the job has started'),
    };
  if (reason !== 'update') {
    const ended = {
      ...job,
      state: STATE_AFTER[reason],
      permit: undefined,
      restorePoint: { type: 'Unknown' },
    } as const;
    return { type: 'record', record: { ...record, job: ended } };
  }
  const message = `The JobManager runs but shows no job, and with no guard nothing could tell afterwards whether it had started one. ${describeRestartOptions(desired, job.fromSavepoint)}`;
  return { type: 'wait', readiness: stalled('StateUnknown', message) };
}
