// Brings a running job to an end that its state survives, one step at a time.
//
// It stops with a savepoint. One that cannot, or whose owner opts out, is cancelled if its newest
// checkpoint will be retained. Otherwise it runs on.
import { reconciling, stalled, type Verdict } from '../../../api/conditions.ts';
import type { Reason } from '../../../api/reasons.ts';
import type { StopReason } from '../model/job-fields.ts';
import { beginCancel, beginSavepoint } from './intents.ts';
import { hasEnded } from './observe.ts';
import { isTraceable, objectionTo } from './origin.ts';
import { ageMs, ownSavepoint, type JobRecord } from './record.ts';
import { isSeenAlike, retryWaitMs, savepointDirectoryFor } from './savepoints.ts';
import { lastCheckpoint } from './settle.ts';
import type { Candidate, Situation, Wishes } from './situation.ts';

/** How long to wait for a job to start, or to become fit for a savepoint. */
const PATIENCE_MS = 60_000;

const CHANGING_CLAIMS = 'To change the claim, suspend the job, copy its files, and resume';

export interface Purpose {
  reason: StopReason;
  /** What will restore the state. */
  next: Candidate;
  /** `discarded`: the user has chosen other state. `unfit`: the job is known to be too broken for a savepoint. */
  state?: 'discarded' | 'unfit';
}

type Step =
  | { type: 'record'; record: JobRecord }
  | { type: 'wait'; verdict: Verdict }
  /** Nothing runs any more, or what does may be cut off. */
  | { type: 'over' };

const wait = (reason: Reason, message: string): Step => ({
  type: 'wait',
  verdict: reconciling(reason, message),
});

/** Another launch follows, here or in another cluster. */
const isReplacement = (reason: StopReason): boolean => reason === 'update' || reason === 'move';

function bySavepoint(
  { record, now }: Situation,
  wishes: Wishes,
  { reason, next }: Purpose,
): Step | undefined {
  const directory = savepointDirectoryFor(wishes, next);
  const last = ownSavepoint(record);
  if (!directory) {
    if (reason === 'job cancel' || reason === 'deletion') return undefined;
    const problem =
      wishes.savepointDirectories.length > 0
        ? 'is not on a volume that all old and new pods mount'
        : 'is not set';
    const isMoved = wishes.savepointDirectories.some((each) => !isSeenAlike(each, wishes.running, next));
    const remedy = isMoved
      ? CHANGING_CLAIMS
      : `Set it, or set ${wishes.path}.takeSavepointOnUpdate to false to resume from the last checkpoint`;
    const message = `The job runs on unchanged, because ${wishes.path}.savepointsDir ${problem}. ${remedy}`;
    return { type: 'wait', verdict: stalled('NoSavepointDirectory', message) };
  }
  if (reason === 'deletion' && last?.triggerReason === reason) return undefined;
  if (reason !== 'deletion' && retryWaitMs(record, directory, now) > 0) {
    const message = `The job runs on unchanged, and the savepoint will be tried again. It failed with: ${last?.message}`;
    return wait('SavepointFailed', message);
  }
  return {
    type: 'record',
    record: beginSavepoint(record, { triggerReason: reason, directory }, wishes.spec, now),
  };
}

function byCancelling(situation: Situation, wishes: Wishes, { reason, next }: Purpose): Step {
  const { record, view } = situation;
  const cancel: Step = { type: 'record', record: beginCancel(record, reason) };
  if (reason === 'job cancel' || reason === 'deletion') return cancel;
  if (view.type !== 'answered' || !view.snapshots)
    return wait('WaitingForJob', "Reading the job's checkpoints");
  const point = lastCheckpoint(record.job, view.snapshots, view.snapshots.keptOnCancel);
  const objection =
    point.path && !isSeenAlike(point.path, wishes.running, next)
      ? stalled(
          'StateUnreachable',
          `The job runs on unchanged, because the new pods mount another claim at ${point.path}. ${CHANGING_CLAIMS}`,
        )
      : objectionTo(point, situation, wishes, next);
  return objection ? { type: 'wait', verdict: objection } : cancel;
}

/** Replacing the pods is a crash like any other, if a guard can pick up after it. */
function mayCutOff({ record, ownsJobManager }: Situation, { reason, next, state }: Purpose): boolean {
  return ownsJobManager && isReplacement(reason) && (state === 'discarded' || isTraceable(record, next));
}

function isOutOfPatience({ revision, now }: Situation, { state, reason }: Purpose): boolean {
  return state === 'unfit' || reason === 'deletion' || ageMs(revision.pendingSince, now) >= PATIENCE_MS;
}

function stopRunning(situation: Situation, wishes: Wishes, purpose: Purpose): Step {
  const { record, view } = situation;
  const isImpatient = isOutOfPatience(situation, purpose);
  if (view.type !== 'answered' || !view.job) {
    const isSaving = record.savepoint?.state === 'InProgress';
    if (
      mayCutOff(situation, purpose) &&
      (view.type === 'down' || purpose.state === 'discarded' || (isImpatient && !isSaving))
    )
      return { type: 'over' };
    return wait('WaitingForJob', 'Waiting until the JobManager reports on the job');
  }
  if (record.savepoint?.state === 'InProgress') return wait('Stopping', 'Waiting for a savepoint');
  if (record.job.cancelledFor || hasEnded(view.job))
    return wait('Stopping', 'Waiting for the job to end, and for its last checkpoint');
  if (purpose.state === 'discarded') return { type: 'record', record: beginCancel(record, purpose.reason) };

  const isOptedOut = isReplacement(purpose.reason) && wishes.spec.takeSavepointOnUpdate === false;
  if (isOptedOut || purpose.state === 'unfit') return byCancelling(situation, wishes, purpose);
  // A job that keeps crashing is seen running now and then, but never long enough for a savepoint.
  const isCrashing = isImpatient && !view.isSteady && ownSavepoint(record)?.state === 'Failed';
  if (view.job.tasksRunning && !isCrashing)
    return bySavepoint(situation, wishes, purpose) ?? byCancelling(situation, wishes, purpose);
  if (isImpatient) return byCancelling(situation, wishes, purpose);
  return wait(
    'WaitingForJob',
    "The job's tasks are not all running. Unless they recover within a minute, it is stopped at its last checkpoint",
  );
}

export function planStop(situation: Situation, wishes: Wishes, purpose: Purpose): Step {
  const { record, view, launcher, revision, now } = situation;
  if (record.job.state === 'Running') return stopRunning(situation, wishes, purpose);
  const mayBeRunning =
    launcher.type === 'active' || (launcher.type === 'exited' && view.type === 'unreachable');
  if (record.job.state !== 'Deploying' || !mayBeRunning || mayCutOff(situation, purpose))
    return { type: 'over' };
  // The job has not been seen, but it may be starting this moment.
  const isOverdue = view.type === 'answered' && ageMs(revision.pendingSince, now) >= PATIENCE_MS;
  return view.type === 'down' || isOverdue
    ? { type: 'over' }
    : wait('WaitingForJob', 'Waiting for the job that is starting');
}
