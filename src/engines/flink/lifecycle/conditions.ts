// Turns a job's plan into its Ready, Reconciling or Stalled condition.
import { ready, reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { relayed } from '../../../schema/reasons.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import { awaitsCheckpoint, describeLag, READY_WAIT_SECONDS } from './checkpoint-lag.ts';
import { describeUnreachable } from './endpoint.ts';
import type { DesiredJob } from './inputs.ts';
import { describeRestartOptions } from './origin.ts';
import { withWaitingSince, type JobPlan } from './plan.ts';
import { launchNumber, stoppingFor } from './record.ts';
import type { JobManagerReport } from './report.ts';

export const SUSPENDED_UNLAUNCHED = ready('JobSuspended', 'The job is suspended, and has never run');

function guardRefusalReadiness(
  { reason, message }: { reason: string; message: string },
  desired: DesiredJob,
): Readiness {
  if (reason === 'StoreUnreachable')
    return stalled(reason, `The guard cannot use the checkpoint store, and keeps trying: ${message}`);
  if (reason.startsWith('Jar'))
    return stalled(
      relayed(reason),
      `The guard can read no kept copy of the jar, and keeps trying. ${message}`,
    );
  if (reason === 'StoreDiffers')
    return stalled(
      reason,
      `${message}. Give this cluster the store that the job ran with. If that is lost for good: ${describeRestartOptions(desired)}`,
    );
  const remedy =
    reason === 'EarlierState'
      ? `If nothing else runs it, set ${desired.wording.restartFromLatest} to resume, or ${desired.wording.restartEmpty} to start over`
      : describeRestartOptions(desired);
  return stalled(relayed(reason), `${message}. ${remedy}`);
}

function endedReadiness(job: JobState, desired: DesiredJob): Readiness | undefined {
  const cause = job.failureReasons?.join('; ');
  const kept = job.restorePoint?.path ? `; its state is in ${job.restorePoint.path}` : '';
  const again = `change the spec, or set ${desired.wording.fields.restart}, to launch it again`;
  if (desired.halt === 'suspend' && job.state !== 'Succeeded')
    return ready('JobSuspended', `The job is suspended${kept}`);
  switch (job.state) {
    case 'Succeeded':
      return ready(
        'JobSucceeded',
        job.restorePoint?.path ? `The job was stopped${kept}` : 'The job has finished',
      );
    case 'Failed':
      return stalled('JobFailed', `The job failed; ${again}. Cause: ${cause}`);
    case 'DeployFailed':
      return stalled('DeployFailed', `The job did not start; ${again} from the same state. Cause: ${cause}`);
    case 'Lost':
      return stalled('JobLost', 'The JobManager was lost, and the job with it');
    case 'Cancelled':
      // Only a cancellation that nobody asked Spillway for needs attention.
      return job.cancelledFor || job.finalSavepoint || desired.halt
        ? ready('JobCancelled', `The job was cancelled${kept}`)
        : stalled('JobCancelled', `The job was cancelled${kept}; ${again}`);
    default:
      return undefined;
  }
}

/**
 * The condition that takes precedence over the state of the pods: a step under way, a guard's refusal, or the
 * job's end.
 */
export function lifecycleReadiness(
  { record, revision, blockedBy, isHalted }: JobPlan,
  desired: DesiredJob,
): Readiness | undefined {
  // The job may be recovering meanwhile, but what the user must mend comes first.
  const { blockedBy: targetBlockedBy } = desired.wanted ?? {};
  if (targetBlockedBy?.type === 'Stalled' && desired.isChanged && !desired.halt)
    return withWaitingSince(targetBlockedBy, revision);
  if (blockedBy || !record) return blockedBy;
  if (stoppingFor(record)) return reconciling('Stopping', 'Stopping the job');
  if (revision.nextRevision !== revision.currentRevision) return reconciling('Stopping', 'Stopping the job');
  const { refusal } = record.job.guard ?? {};
  const ended = isHalted || record.job.state !== 'Running' ? endedReadiness(record.job, desired) : undefined;
  return ended ?? (refusal && guardRefusalReadiness(refusal, desired));
}

export function runningReadiness({ record, revision }: JobPlan, report: JobManagerReport): Readiness {
  const job = record?.job;
  if (job?.state !== 'Running') return reconciling('WaitingForJob', 'Waiting for the job to be submitted');
  if (report.type === 'unreachable') return reconciling('JobManagerUnreachable', describeUnreachable(report));
  if (report.type === 'down' || !report.job)
    return reconciling('Recovering', 'Waiting for the job to come back');
  if (job.completionTime) return reconciling('JobEnding', 'The job has ended; recording its last state');
  if (!report.job.tasksRunning) {
    const cause = report.failure ? `, after: ${report.failure}` : '';
    return reconciling(
      'TasksNotRunning',
      `The job is ${report.job.state}, and not all of its tasks are running${cause}`,
    );
  }
  const lag = job.checkpointLag && describeLag(job.checkpointLag);
  if (lag && !revision.rolledBack)
    return reconciling('CheckpointsOverdue', `Job ${job.id} is running, but ${lag}`);
  if (!job.healthy)
    return reconciling('Proving', `Job ${job.id} is running; waiting to see that it keeps running`);
  if (!revision.rolledBack)
    return awaitsCheckpoint(job, launchNumber(revision.currentRevision), READY_WAIT_SECONDS)
      ? reconciling('Proving', `Job ${job.id} is running; waiting for its first checkpoint`)
      : ready('JobRunning', `Job ${job.id} is running`);
  return rolledBackReadiness(revision.rolledBack, lag);
}

export function rolledBackReadiness(
  { revision, cause }: NonNullable<RevisionState['rolledBack']>,
  lag?: string,
): Readiness {
  return stalled(
    'RolledBack',
    `The last good revision runs in place of this spec, until the spec changes. Revision ${revision} was given up: ${cause}${lag ? `. Now, ${lag}` : ''}`,
  );
}
