// The Events that tell what happened to a job between two of its stored records.
import type { EventInput } from '../../../runtime/status/events.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import type { JobPlan } from './plan.ts';
import { launchNumber, stopReasonOf, type JobRecord } from './record.ts';

export const normal = (reason: string, message: string): EventInput => ({ type: 'Normal', reason, message });
export const warning = (reason: string, message: string): EventInput => ({
  type: 'Warning',
  reason,
  message,
});

const EMPTY = 'with empty state';
const describeState = ({ fromSavepoint }: JobState): string =>
  fromSavepoint ? `from ${fromSavepoint}` : EMPTY;

function describeLaunch({ currentRevision = '' }: RevisionState, job: JobState | undefined): string {
  if (!job) return `revision ${currentRevision}`;
  const isKnown =
    !job.guard ||
    (job.origin?.type !== 'Latest' &&
      !(job.origin?.inherited && !job.fromSavepoint) &&
      job.origin?.since === launchNumber(currentRevision));
  return `revision ${currentRevision}: job ${job.id}, ${isKnown ? describeState(job) : 'from its newest state'}`;
}

function launchEvent(before: Partial<JobPlan>, { revision = {}, record }: Partial<JobPlan>): EventInput {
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

function* jobEvents(was: JobState, job: JobState): Generator<EventInput> {
  const { state, message } = job.triggeredCheckpoint ?? {};
  if (state === 'Failed' && was.triggeredCheckpoint?.state === 'InProgress')
    yield warning('CheckpointFailed', `The checkpoint that job ${job.id} was asked for failed: ${message}`);
  if (job.unhealthy && !was.unhealthy)
    yield warning('Unhealthy', `Job ${job.id} is launched again, because ${job.unhealthy}`);
  if (job.cancelledFor && !was.cancelledFor)
    yield normal('Cancelling', `Cancelling job ${job.id} without a savepoint`);
  if (job.healthy && !was.healthy && (job.restartCount || job.origin?.inherited))
    yield normal('Restored', `Job ${job.id} runs ${describeState(job)}`);
}

export function* eventsBetween(before: Partial<JobPlan>, after: Partial<JobPlan>): Generator<EventInput> {
  const { record } = after;
  if (record && before.revision?.launchId) yield* savepointEvents(before.record, record);
  if (after.revision?.launchId !== before.revision?.launchId) return yield launchEvent(before, after);
  if (record) yield* jobEvents(before.record?.job ?? {}, record.job);
}

/** Where the state is left of a job whose resource is being deleted. */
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
