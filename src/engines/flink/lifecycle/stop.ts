// Brings a running job to an end that its state survives, one step at a time.
//
// A job is stopped with a savepoint. If it cannot take one, or its owner opts out, it is cancelled, provided that its
// newest checkpoint will be retained. So is a job whose savepoint is overdue, where that is safe. Otherwise it runs on.
import { reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { Reason } from '../../../schema/reasons.ts';
import type { SavepointState, StopReason } from '../model/job-state.ts';
import { isSavepointBetter, whyIncompatible, whyStale } from './checkpoint-fallback.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from './inputs.ts';
import { isTraceable, whyNotRestorable } from './origin.ts';
import { ageMs, hasRestorePoint, ownSavepoint, STATE_AFTER, stopReasonOf, type JobRecord } from './record.ts';
import { hasEnded } from './report.ts';
import { checkpointIfCancelled } from './restore-point.ts';
import {
  awaitsCheckpointBeforeRetry,
  isSameStorage,
  retryWaitMs,
  savepointDirectoryFor,
} from './savepoints.ts';
import { lastFailedStop, savepointDeadlineMs, stopBeganAt, stopDeadlines } from './stop-deadline.ts';
import { beginCancel, beginSavepoint } from './transitions.ts';
import { awaitUnseenStart } from './unseen-start.ts';

/** How long to wait for a job to start, or to become fit for a savepoint. */
const PATIENCE_MS = 60_000;
/** Flink restarts a job's tasks after a stop that failed, which is no sign that the job is crashing. */
const RESTART_MS = 30_000;

const CHANGING_CLAIMS = 'To change the claim, suspend the job, copy its files, and resume';

export interface StopRequest {
  reason: StopReason;
  /** The launch that will restore the state. */
  next: LaunchTarget;
  /** `discarded`: the user has chosen other state. `unfit`: the job is known to be too broken for a savepoint. */
  state?: 'discarded' | 'unfit';
  /** Nothing asks for the stop any more, but Flink cannot call one off. */
  isUndone?: boolean;
  /** A suspension that follows the rules of an upgrade. */
  isLikeUpgrade?: boolean;
}

type Step =
  | { type: 'record'; record: JobRecord }
  | { type: 'wait'; readiness: Readiness }
  /** Nothing runs any more, or what does may be cut off. */
  | { type: 'over' };

const wait = (reason: Reason, message: string): Step => ({
  type: 'wait',
  readiness: reconciling(reason, message),
});

/** Another launch follows, here or in another cluster. */
const isReplacement = ({ reason, isLikeUpgrade = false }: StopRequest): boolean =>
  reason === 'update' || reason === 'move' || isLikeUpgrade;

function withoutDirectory(desired: DesiredJob, next: LaunchTarget): Step {
  const { wording, savepointDirectories, running } = desired;
  const problem =
    savepointDirectories.length > 0
      ? 'the savepoint directory is not on a volume that all old and new pods mount'
      : `${wording.fields.savepointsDir} is not set, and there is no checkpoint directory that outlives the pods`;
  const remedy = savepointDirectories.some((each) => !isSameStorage(each, running, next))
    ? CHANGING_CLAIMS
    : `Set ${wording.fields.savepointsDir} to an object store or a shared volume, or set ${desired.wording.upgradeFromCheckpoint} to resume from the last checkpoint`;
  const message = `The job runs on unchanged, because ${problem}. ${remedy}`;
  return { type: 'wait', readiness: stalled('NoSavepointDirectory', message) };
}

function bySavepoint(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step | undefined {
  const { record, now } = observed;
  const { reason, next } = stop;
  const directory = savepointDirectoryFor(desired, next);
  const last = ownSavepoint(record);
  if (!directory)
    return reason === 'job cancel' || reason === 'deletion' ? undefined : withoutDirectory(desired, next);
  const save: Step = {
    type: 'record',
    record: beginSavepoint(record, { triggerReason: reason, directory }, desired.policy, now),
  };
  if (reason === 'deletion') return last?.triggerReason === reason ? undefined : save;

  const deadline = isReplacement(stop)
    ? stopBeganAt(observed) + savepointDeadlineMs(desired.policy)
    : Infinity;
  const isOverdue = now >= deadline && lastFailedStop(observed)?.directory === directory;
  const fallback = isOverdue ? byCheckpoint(observed, desired, stop) : undefined;
  if (fallback?.type === 'record') return fallback;
  if (retryWaitMs(record, directory, now) <= 0 && !awaitsCheckpointBeforeRetry(observed, directory))
    return save;
  const message = `The job runs on unchanged, and the savepoint will be tried again. ${describeDeadline(deadline)}It failed with: ${last?.message}`;
  return fallback ?? wait('SavepointFailed', message);
}

function describeDeadline(deadline: number): string {
  // A date has four digits for its year.
  return deadline < Date.UTC(9999, 0)
    ? `From ${timestamp(deadline)} on, the job's newest checkpoint will do, if that is safe. `
    : '';
}

function byCancelling(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { record, report } = observed;
  const { reason, next } = stop;
  const cancel: Step = { type: 'record', record: beginCancel(record, reason) };
  if (reason === 'job cancel' || reason === 'deletion') return cancel;
  // A broken job that keeps no state across upgrades would rather begin again than stay broken.
  if (stop.state === 'unfit' && desired.policy.upgradeFrom === 'empty') return cancel;
  if (report.type !== 'answered' || !report.snapshots)
    return wait('WaitingForJob', "Reading the job's checkpoints");
  const point = checkpointIfCancelled(record.job, report.snapshots);
  const blockedBy =
    point.path && !isSameStorage(point.path, desired.running, next)
      ? stalled(
          'StateUnreachable',
          `The job runs on unchanged, because the new pods mount another claim at ${point.path}. ${CHANGING_CLAIMS}`,
        )
      : whyNotRestorable(point, observed, desired, next);
  return blockedBy ? { type: 'wait', readiness: blockedBy } : cancel;
}

/** Replacing the pods is a crash like any other, if a guard or Flink's own pointer can pick up after it. */
function mayCutOff(
  { record, ownsJobManager, hasHaPointer = false }: JobObservation,
  stop: StopRequest,
): boolean {
  const isKept = isTraceable(record, stop.next) || hasHaPointer;
  return ownsJobManager && isReplacement(stop) && (stop.state === 'discarded' || isKept);
}

function hasWaitedEnough(observed: JobObservation, { state, reason }: StopRequest): boolean {
  return state === 'unfit' || reason === 'deletion' || observed.now - stopBeganAt(observed) >= PATIENCE_MS;
}

/** Cancels a job whose owner wanted a savepoint. A job that `isCrashing` will make no fresher checkpoint. */
function byCheckpoint(
  observed: JobObservation,
  desired: DesiredJob,
  stop: StopRequest,
  isCrashing = false,
): Step {
  const { report } = observed;
  const cancel = byCancelling(observed, desired, stop);
  if (report.type !== 'answered' || !report.snapshots) return cancel;
  const hazard =
    (isCrashing ? undefined : whyStale(observed, report.snapshots, desired)) ??
    whyIncompatible(report.snapshots, desired.running, stop.next);
  if (!hazard) return cancel;
  const failure = lastFailedStop(observed)?.message;
  const message = [
    `The job has given no savepoint in time, and is not resumed from a checkpoint, because ${hazard}`,
    'Spillway keeps trying: less back pressure or a longer execution.checkpointing.timeout may help',
    cancel.type === 'record' && `To cancel it all the same, set ${desired.wording.upgradeFromCheckpoint}`,
    failure && `The last try failed with: ${failure}`,
  ];
  return { type: 'wait', readiness: stalled('SavepointOverdue', message.filter(Boolean).join('. ')) };
}

/** Waits for a savepoint that is under way, or gives it up. Flink cannot abort one, but cancelling the job ends it. */
function whileSaving(
  observed: JobObservation,
  desired: DesiredJob,
  stop: StopRequest,
  savepoint: SavepointState,
): Step {
  const { record, now } = observed;
  const { reason, state, isUndone } = stop;
  const awaited = stopReasonOf(savepoint)
    ? `Waiting for the savepoint of ${savepoint.triggerTime} to stop the job, which commits no output meanwhile`
    : `Waiting for the savepoint of ${savepoint.triggerTime} to end`;
  if (!isReplacement(stop)) return wait('Stopping', awaited);

  const { overdueAt, givenUpAt } = stopDeadlines(observed, savepoint, desired, isUndone);
  if (state || desired.policy.upgradeFrom === 'checkpoint') {
    if (savepoint.triggerReason === 'user requested' && now < givenUpAt) return wait('Stopping', awaited);
    return state === 'discarded'
      ? { type: 'record', record: beginCancel(record, reason) }
      : byCancelling(observed, desired, stop);
  }
  const fallback = now >= overdueAt ? byCheckpoint(observed, desired, stop) : undefined;
  if (fallback && (fallback.type === 'wait' || now >= givenUpAt)) return fallback;
  const undone = isUndone ? 'The edit is undone, but Flink cannot call off a stop. ' : '';
  return wait(
    'Stopping',
    `${undone}${awaited}. ${describeDeadline(givenUpAt)}To go on from a checkpoint now, set ${desired.wording.upgradeFromCheckpoint}`,
  );
}

/** One failed poll must not do what the deadline would not. The checkpoints may be unaligned, for all we know. */
function insistsOnSavepoint(
  observed: JobObservation,
  desired: DesiredJob,
  { next, state }: StopRequest,
): boolean {
  const last = ownSavepoint(observed.record);
  const isTried = last?.state === 'InProgress' && stopReasonOf(last) !== undefined;
  if (state || desired.policy.upgradeFrom === 'checkpoint' || !(isTried || lastFailedStop(observed)))
    return false;
  const worst = { keptOnFailure: true, keptOnCancel: true, isUnaligned: true };
  return (
    observed.now < stopBeganAt(observed) + savepointDeadlineMs(desired.policy) ||
    whyIncompatible(worst, desired.running, next) !== undefined
  );
}

/**
 * Stops a job whose JobManager does not report on it. Its checkpoints are unknown, and only its pods can be
 * stopped.
 */
function stopSilent(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { record, report, now } = observed;
  const { savepoint } = record;
  if (report.type !== 'down' && mayCutOff(observed, stop) && insistsOnSavepoint(observed, desired, stop))
    return wait(
      'WaitingForJob',
      `Waiting until the JobManager reports on the job. To go on from a checkpoint now, set ${desired.wording.upgradeFromCheckpoint}`,
    );
  const isSaving =
    savepoint?.state === 'InProgress' &&
    desired.policy.upgradeFrom !== 'checkpoint' &&
    !(now >= stopDeadlines(observed, savepoint, desired).givenUpAt);
  // A stop may have been refused for hours, and one failed poll must not then get round that.
  const isLasting =
    stop.state !== undefined ||
    desired.policy.upgradeFrom === 'checkpoint' ||
    ageMs(observed.revision.silentSince ?? timestamp(now), now) >= PATIENCE_MS;
  const isDue =
    report.type === 'down' ||
    stop.state === 'discarded' ||
    (hasWaitedEnough(observed, stop) && !isSaving && isLasting);
  return isDue && mayCutOff(observed, stop)
    ? { type: 'over' }
    : wait('WaitingForJob', 'Waiting until the JobManager reports on the job');
}

function stopRunning(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { record, report, now } = observed;
  if (report.type !== 'answered' || !report.job) return stopSilent(observed, desired, stop);
  if (record.job.cancelledFor || hasEnded(report.job))
    return wait('Stopping', 'Waiting for the job to end, and for its last checkpoint');
  if (record.savepoint?.state === 'InProgress') return whileSaving(observed, desired, stop, record.savepoint);
  if (stop.state === 'discarded') return { type: 'record', record: beginCancel(record, stop.reason) };

  const isOptedOut = isReplacement(stop) && desired.policy.upgradeFrom === 'checkpoint';
  if (isOptedOut || stop.state === 'unfit') return byCancelling(observed, desired, stop);
  const failedStop = isReplacement(stop) ? lastFailedStop(observed) : undefined;
  const isImpatient = hasWaitedEnough(observed, stop) && !(ageMs(failedStop?.requestTime, now) < RESTART_MS);
  // A job that keeps crashing is seen running now and then, but never long enough for a savepoint.
  const isCrashing = isImpatient && !report.isSteady && ownSavepoint(record)?.state === 'Failed';
  if (report.job.tasksRunning && !isCrashing)
    return bySavepoint(observed, desired, stop) ?? byCancelling(observed, desired, stop);
  // After a stop that failed, the job may be sound, and only slow to restore.
  if (failedStop && savepointDeadlineMs(desired.policy) === Infinity)
    return wait(
      'WaitingForJob',
      `Waiting for the job's tasks, to try the savepoint again. To go on from a checkpoint now, set ${desired.wording.upgradeFromCheckpoint}`,
    );
  if (isImpatient)
    return failedStop ? byCheckpoint(observed, desired, stop, true) : byCancelling(observed, desired, stop);
  return wait(
    'WaitingForJob',
    "The job's tasks are not all running. Unless they recover within a minute, it is stopped at its last checkpoint",
  );
}

/** Stops a running job as its policy has it, with the exceptions that the policy makes. */
function stopByPolicy(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { policy, wording } = desired;
  if (stop.state || !isReplacement(stop)) return stopRunning(observed, desired, stop);
  if (policy.upgradeFrom === 'checkpoint' && isSavepointBetter(observed, desired, stop.next))
    return stopRunning(observed, { ...desired, policy: { ...policy, upgradeFrom: 'savepoint' } }, stop);
  const step = stopRunning(observed, desired, stop);
  const isUnsaved = step.type === 'over' || (step.type === 'record' && step.record.job.cancelledFor);
  return isUnsaved && policy.upgradeFrom === 'savepoint' && policy.needsSavepoint
    ? wait(
        'WaitingForJob',
        `Waiting until the job can take a savepoint. To go on from a checkpoint now, set ${wording.upgradeFromCheckpoint}`,
      )
    : step;
}

function nextStep(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { record, report, launcher, now } = observed;
  if (record.job.state === 'Running') return stopByPolicy(observed, desired, stop);
  const unseen = awaitUnseenStart(observed, desired, stop);
  if (unseen) return unseen;
  const mayBeRunning =
    launcher.type === 'active' || (launcher.type === 'exited' && report.type === 'unreachable');
  if (record.job.state !== 'Deploying' || !mayBeRunning || mayCutOff(observed, stop)) return { type: 'over' };
  // The job has not been seen, but it may be starting this moment.
  const isOverdue = report.type === 'answered' && now - stopBeganAt(observed) >= PATIENCE_MS;
  return report.type === 'down' || isOverdue
    ? { type: 'over' }
    : wait('WaitingForJob', 'Waiting for the job that is starting');
}

export function planStop(observed: JobObservation, desired: DesiredJob, stop: StopRequest): Step {
  const { record, hasHaPointer } = observed;
  const step = nextStep(observed, desired, stop);
  const isOnlyPointer = hasHaPointer && !hasRestorePoint(record.job) && !isTraceable(record, stop.next);
  if (step.type !== 'over' || !isOnlyPointer || stop.state === 'discarded') return step;
  const restorePoint = { type: 'HighAvailability' } as const;
  return {
    type: 'record',
    record: { ...record, job: { ...record.job, state: STATE_AFTER[stop.reason], restorePoint } },
  };
}
