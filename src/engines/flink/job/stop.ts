// Brings a running job to an end that its state survives, one step at a time.
//
// It stops with a savepoint. One that cannot, or whose owner opts out, is cancelled if its newest
// checkpoint will be retained. So is one whose savepoint is overdue, where that is safe. Otherwise it runs on.
import { reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { Reason } from '../../../schema/reasons.ts';
import type { SavepointStatus, StopReason } from '../model/job-fields.ts';
import { incompatibilityOf, stalenessOf } from './checkpoint-fallback.ts';
import { beginCancel, beginSavepoint } from './intents.ts';
import { hasEnded } from './observe.ts';
import { isTraceable, whyNotRestorable } from './origin.ts';
import { ageMs, ownSavepoint, stopReasonOf, type JobRecord } from './record.ts';
import { awaitsCheckpoint, isSeenAlike, retryWaitMs, savepointDirectoryFor } from './savepoints.ts';
import { lastCheckpoint } from './settle.ts';
import type { Candidate, Situation, Wishes } from './situation.ts';
import { deadlinesOf, failedStopOf, savepointDeadlineMs, stopBeganAt } from './stop-deadline.ts';
import { awaitUnseenStart } from './unseen-start.ts';

/** How long to wait for a job to start, or to become fit for a savepoint. */
const PATIENCE_MS = 60_000;
/** Flink restarts a job's tasks after a stop that failed, which is no sign that the job is crashing. */
const RESTART_MS = 30_000;

const CHANGING_CLAIMS = 'To change the claim, suspend the job, copy its files, and resume';

export interface Purpose {
  reason: StopReason;
  /** What will restore the state. */
  next: Candidate;
  /** `discarded`: the user has chosen other state. `unfit`: the job is known to be too broken for a savepoint. */
  state?: 'discarded' | 'unfit';
  /** Nothing asks for the stop any more, but Flink cannot call one off. */
  isUndone?: boolean;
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
const isReplacement = (reason: StopReason): boolean => reason === 'update' || reason === 'move';

const optOutOf = ({ path }: Wishes): string => `${path}.takeSavepointOnUpdate to false`;

function withoutDirectory(wishes: Wishes, next: Candidate): Step {
  const { path, savepointDirectories, running } = wishes;
  const problem =
    savepointDirectories.length > 0
      ? 'the savepoint directory is not on a volume that all old and new pods mount'
      : `${path}.savepointsDir is not set, and there is no checkpoint directory that outlives the pods`;
  const remedy = savepointDirectories.some((each) => !isSeenAlike(each, running, next))
    ? CHANGING_CLAIMS
    : `Set ${path}.savepointsDir to an object store or a shared volume, or set ${optOutOf(wishes)} to resume from the last checkpoint`;
  const message = `The job runs on unchanged, because ${problem}. ${remedy}`;
  return { type: 'wait', readiness: stalled('NoSavepointDirectory', message) };
}

function bySavepoint(situation: Situation, wishes: Wishes, purpose: Purpose): Step | undefined {
  const { record, now } = situation;
  const { reason, next } = purpose;
  const directory = savepointDirectoryFor(wishes, next);
  const last = ownSavepoint(record);
  if (!directory)
    return reason === 'job cancel' || reason === 'deletion' ? undefined : withoutDirectory(wishes, next);
  const save: Step = {
    type: 'record',
    record: beginSavepoint(record, { triggerReason: reason, directory }, wishes.spec, now),
  };
  if (reason === 'deletion') return last?.triggerReason === reason ? undefined : save;

  const deadline = isReplacement(reason)
    ? stopBeganAt(situation) + savepointDeadlineMs(wishes.spec)
    : Infinity;
  const isOverdue = now >= deadline && failedStopOf(situation)?.directory === directory;
  const fallback = isOverdue ? byCheckpoint(situation, wishes, purpose) : undefined;
  if (fallback?.type === 'record') return fallback;
  if (retryWaitMs(record, directory, now) <= 0 && !awaitsCheckpoint(situation, directory)) return save;
  const message = `The job runs on unchanged, and the savepoint will be tried again. ${describeDeadline(deadline)}It failed with: ${last?.message}`;
  return fallback ?? wait('SavepointFailed', message);
}

function describeDeadline(deadline: number): string {
  // A date has four digits for its year.
  return deadline < Date.UTC(9999, 0)
    ? `From ${timestamp(deadline)} on, the job's newest checkpoint will do, if that is safe. `
    : '';
}

function byCancelling(situation: Situation, wishes: Wishes, { reason, next }: Purpose): Step {
  const { record, view } = situation;
  const cancel: Step = { type: 'record', record: beginCancel(record, reason) };
  if (reason === 'job cancel' || reason === 'deletion') return cancel;
  if (view.type !== 'answered' || !view.snapshots)
    return wait('WaitingForJob', "Reading the job's checkpoints");
  const point = lastCheckpoint(record.job, view.snapshots, view.snapshots.keptOnCancel);
  const blockedBy =
    point.path && !isSeenAlike(point.path, wishes.running, next)
      ? stalled(
          'StateUnreachable',
          `The job runs on unchanged, because the new pods mount another claim at ${point.path}. ${CHANGING_CLAIMS}`,
        )
      : whyNotRestorable(point, situation, wishes, next);
  return blockedBy ? { type: 'wait', readiness: blockedBy } : cancel;
}

/** Replacing the pods is a crash like any other, if a guard can pick up after it. */
function mayCutOff({ record, ownsJobManager }: Situation, { reason, next, state }: Purpose): boolean {
  return ownsJobManager && isReplacement(reason) && (state === 'discarded' || isTraceable(record, next));
}

function isOutOfPatience(situation: Situation, { state, reason }: Purpose): boolean {
  return state === 'unfit' || reason === 'deletion' || situation.now - stopBeganAt(situation) >= PATIENCE_MS;
}

/** Cancels a job whose owner wanted a savepoint. One that `isCrashing` will make no fresher checkpoint. */
function byCheckpoint(situation: Situation, wishes: Wishes, purpose: Purpose, isCrashing = false): Step {
  const { view } = situation;
  const cancel = byCancelling(situation, wishes, purpose);
  if (view.type !== 'answered' || !view.snapshots) return cancel;
  const hazard =
    (isCrashing ? undefined : stalenessOf(situation, view.snapshots, wishes)) ??
    incompatibilityOf(view.snapshots, wishes.running, purpose.next);
  if (!hazard) return cancel;
  const failure = failedStopOf(situation)?.message;
  const message = [
    `The job has given no savepoint in time, and is not resumed from a checkpoint, because ${hazard}`,
    'Spillway keeps trying: less back pressure or a longer execution.checkpointing.timeout may help',
    cancel.type === 'record' && `To cancel it all the same, set ${optOutOf(wishes)}`,
    failure && `The last try failed with: ${failure}`,
  ];
  return { type: 'wait', readiness: stalled('SavepointOverdue', message.filter(Boolean).join('. ')) };
}

/** Flink cannot abort a savepoint, but a cancel ends that with the job. */
function whileSaving(
  situation: Situation,
  wishes: Wishes,
  purpose: Purpose,
  savepoint: SavepointStatus,
): Step {
  const { record, now } = situation;
  const { reason, state, isUndone } = purpose;
  const awaited = stopReasonOf(savepoint)
    ? `Waiting for the savepoint of ${savepoint.triggerTime} to stop the job, which commits no output meanwhile`
    : `Waiting for the savepoint of ${savepoint.triggerTime} to end`;
  if (!isReplacement(reason)) return wait('Stopping', awaited);

  const { overdueAt, givenUpAt } = deadlinesOf(situation, savepoint, wishes, isUndone);
  if (state || wishes.spec.takeSavepointOnUpdate === false) {
    if (savepoint.triggerReason === 'user requested' && now < givenUpAt) return wait('Stopping', awaited);
    return state === 'discarded'
      ? { type: 'record', record: beginCancel(record, reason) }
      : byCancelling(situation, wishes, purpose);
  }
  const fallback = now >= overdueAt ? byCheckpoint(situation, wishes, purpose) : undefined;
  if (fallback && (fallback.type === 'wait' || now >= givenUpAt)) return fallback;
  const undone = isUndone ? 'The edit is undone, but Flink cannot call off a stop. ' : '';
  return wait(
    'Stopping',
    `${undone}${awaited}. ${describeDeadline(givenUpAt)}To go on from a checkpoint now, set ${optOutOf(wishes)}`,
  );
}

/** One failed poll must not do what the deadline would not. The checkpoints may be unaligned, for all we know. */
function insistsOnSavepoint(situation: Situation, wishes: Wishes, { next, state }: Purpose): boolean {
  const last = ownSavepoint(situation.record);
  const isTried = last?.state === 'InProgress' && stopReasonOf(last) !== undefined;
  if (state || wishes.spec.takeSavepointOnUpdate === false || !(isTried || failedStopOf(situation)))
    return false;
  const worst = { keptOnFailure: true, keptOnCancel: true, isUnaligned: true };
  return (
    situation.now < stopBeganAt(situation) + savepointDeadlineMs(wishes.spec) ||
    incompatibilityOf(worst, wishes.running, next) !== undefined
  );
}

/** Nothing is known of the job's checkpoints, and only its pods can be stopped. */
function stopSilent(situation: Situation, wishes: Wishes, purpose: Purpose): Step {
  const { record, view, now } = situation;
  const { savepoint } = record;
  if (view.type !== 'down' && mayCutOff(situation, purpose) && insistsOnSavepoint(situation, wishes, purpose))
    return wait(
      'WaitingForJob',
      `Waiting until the JobManager reports on the job. To go on from a checkpoint now, set ${optOutOf(wishes)}`,
    );
  const isSaving =
    savepoint?.state === 'InProgress' &&
    wishes.spec.takeSavepointOnUpdate !== false &&
    !(now >= deadlinesOf(situation, savepoint, wishes).givenUpAt);
  // A stop may have been refused for hours, and one failed poll must not then get round that.
  const isLasting =
    purpose.state !== undefined ||
    wishes.spec.takeSavepointOnUpdate === false ||
    ageMs(situation.revision.silentSince ?? timestamp(now), now) >= PATIENCE_MS;
  const isDue =
    view.type === 'down' ||
    purpose.state === 'discarded' ||
    (isOutOfPatience(situation, purpose) && !isSaving && isLasting);
  return isDue && mayCutOff(situation, purpose)
    ? { type: 'over' }
    : wait('WaitingForJob', 'Waiting until the JobManager reports on the job');
}

function stopRunning(situation: Situation, wishes: Wishes, purpose: Purpose): Step {
  const { record, view, now } = situation;
  if (view.type !== 'answered' || !view.job) return stopSilent(situation, wishes, purpose);
  if (record.job.cancelledFor || hasEnded(view.job))
    return wait('Stopping', 'Waiting for the job to end, and for its last checkpoint');
  if (record.savepoint?.state === 'InProgress')
    return whileSaving(situation, wishes, purpose, record.savepoint);
  if (purpose.state === 'discarded') return { type: 'record', record: beginCancel(record, purpose.reason) };

  const isOptedOut = isReplacement(purpose.reason) && wishes.spec.takeSavepointOnUpdate === false;
  if (isOptedOut || purpose.state === 'unfit') return byCancelling(situation, wishes, purpose);
  const failedStop = isReplacement(purpose.reason) ? failedStopOf(situation) : undefined;
  const isImpatient =
    isOutOfPatience(situation, purpose) && !(ageMs(failedStop?.requestTime, now) < RESTART_MS);
  // A job that keeps crashing is seen running now and then, but never long enough for a savepoint.
  const isCrashing = isImpatient && !view.isSteady && ownSavepoint(record)?.state === 'Failed';
  if (view.job.tasksRunning && !isCrashing)
    return bySavepoint(situation, wishes, purpose) ?? byCancelling(situation, wishes, purpose);
  // After a stop that failed, the job may be sound, and only slow to restore.
  if (failedStop && savepointDeadlineMs(wishes.spec) === Infinity)
    return wait(
      'WaitingForJob',
      `Waiting for the job's tasks, to try the savepoint again. To go on from a checkpoint now, set ${optOutOf(wishes)}`,
    );
  if (isImpatient)
    return failedStop
      ? byCheckpoint(situation, wishes, purpose, true)
      : byCancelling(situation, wishes, purpose);
  return wait(
    'WaitingForJob',
    "The job's tasks are not all running. Unless they recover within a minute, it is stopped at its last checkpoint",
  );
}

export function planStop(situation: Situation, wishes: Wishes, purpose: Purpose): Step {
  const { record, view, launcher, now } = situation;
  if (record.job.state === 'Running') return stopRunning(situation, wishes, purpose);
  const unseen = awaitUnseenStart(situation, wishes, purpose);
  if (unseen) return unseen;
  const mayBeRunning =
    launcher.type === 'active' || (launcher.type === 'exited' && view.type === 'unreachable');
  if (record.job.state !== 'Deploying' || !mayBeRunning || mayCutOff(situation, purpose))
    return { type: 'over' };
  // The job has not been seen, but it may be starting this moment.
  const isOverdue = view.type === 'answered' && now - stopBeganAt(situation) >= PATIENCE_MS;
  return view.type === 'down' || isOverdue
    ? { type: 'over' }
    : wait('WaitingForJob', 'Waiting for the job that is starting');
}
