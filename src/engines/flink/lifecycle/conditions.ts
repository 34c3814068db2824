// A job's record in words: its verdict, and the Events between two records.
import type { EventInput } from '../../../runtime/status/events.ts';
import { ready, reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { relayed } from '../../../schema/reasons.ts';
import type { JobManagerReport } from '../client/observe.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import { awaitsCheckpoint, describeLag, READY_WAIT_SECONDS } from './checkpoint-lag.ts';
import { describeUnreachable } from './endpoint.ts';
import type { DesiredJob } from './inputs.ts';
import type { JobPlan } from './lifecycle.ts';
import { describeRestartOptions } from './origin.ts';
import { launchNumber, stoppingFor, stopReasonOf, type JobRecord } from './record.ts';
import { withWaitingSince } from './waiting.ts';

export const normal = (reason: string, message: string): EventInput => ({ type: 'Normal', reason, message });
export const warning = (reason: string, message: string): EventInput => ({
  type: 'Warning',
  reason,
  message,
});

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

/** What overrides the state of the pods: a step under way, a refusal, or an end. */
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

const EMPTY = 'with empty state';
const describeState = ({ fromSavepoint }: JobState): string =>
  fromSavepoint ? `from ${fromSavepoint}` : EMPTY;

interface Chapter {
  revision?: RevisionState;
  record?: JobRecord;
}

function describeLaunch({ currentRevision = '' }: RevisionState, job: JobState | undefined): string {
  if (!job) return `revision ${currentRevision}`;
  const isKnown =
    !job.guard ||
    (job.origin?.type !== 'Latest' &&
      !(job.origin?.inherited && !job.fromSavepoint) &&
      job.origin?.since === launchNumber(currentRevision));
  return `revision ${currentRevision}: job ${job.id}, ${isKnown ? describeState(job) : 'from its newest state'}`;
}

function launchEvent(before: Chapter, { revision = {}, record }: Chapter): EventInput {
  const job = record?.job;
  const what = describeLaunch(revision, job);
  if (revision.adopted === revision.launchId)
    return normal('Adopted', "Took over another operator's pods, as they run");
  if (!before.revision?.launchId) return normal('Creating', `Creating ${what}`);
  if (job?.failures)
    return warning('Recovering', `The job ${job.isRecovery ? 'was lost' : 'failed'}; launching ${what}`);
  if (revision.rolledBack?.revision === before.revision.currentRevision)
    return warning('RollingBack', `Going back to ${what}`);
  const dropsState = what.endsWith(EMPTY) && before.record?.job.cancelledFor;
  return (dropsState ? warning : normal)('Updating', `Updating to ${what}`);
}

function* savepointEvents(
  before: JobRecord | undefined,
  { job, savepoint }: JobRecord,
): Generator<EventInput> {
  const last = before?.savepoint;
  if (savepoint && (savepoint.state !== last?.state || savepoint.triggerTime !== last?.triggerTime)) {
    const { state, jobID, directory, message } = savepoint;
    const stops = stopReasonOf(savepoint) !== undefined;
    if (state === 'InProgress')
      yield normal(
        'SavepointTriggered',
        `${stops ? 'Stopping' : 'Saving'} job ${jobID} with a savepoint in ${directory}`,
      );
    else if (state === 'Succeeded')
      yield normal(
        'SavepointCreated',
        `Job ${jobID} ${stops ? 'stopped with' : 'took'} savepoint ${job.savepointLocation}`,
      );
    else yield warning('SavepointFailed', `The savepoint of job ${jobID} failed: ${message}`);
  }
  for (const { location, disposalId } of before?.job.savepointHistory ?? []) {
    if (disposalId && !job.savepointHistory?.some((kept) => kept.location === location))
      yield normal('SavepointDeleted', `Deleted savepoint ${location}, which was over the history limit`);
  }
}

export function* eventsBetween(before: Chapter, after: Chapter): Generator<EventInput> {
  const { record } = after;
  if (record && before.revision?.launchId) yield* savepointEvents(before.record, record);
  if (after.revision?.launchId !== before.revision?.launchId) return yield launchEvent(before, after);
  const [was, job] = [before.record?.job, record?.job];
  if (job?.cancelledFor && !was?.cancelledFor)
    yield normal('Cancelling', `Cancelling job ${job.id} without a savepoint`);
  if (job?.healthy && !was?.healthy && (job.restartCount || job.origin?.inherited))
    yield normal('Restored', `Job ${job.id} runs ${describeState(job)}`);
}

/** The last word on a job whose resource is going. */
export function deletionEvents(record: JobRecord | undefined, isHalted: boolean): EventInput[] {
  if (!record?.job.startTime) return [];
  const { id, restorePoint } = record.job;
  if (!isHalted) return [warning('Abandoned', `Job ${id} did not stop in time, and has no final savepoint`)];
  if (restorePoint?.type === 'Savepoint')
    return [normal('FinalSavepoint', `The job's final state is in ${restorePoint.path}`)];
  const where = restorePoint?.path ?? record.job.origin?.witness?.directory;
  if (restorePoint?.type === 'Finished') return [];
  return [
    warning(
      'NoFinalSavepoint',
      `Job ${id} has no final savepoint${where ? `; its last state is in ${where}` : ''}`,
    ),
  ];
}
