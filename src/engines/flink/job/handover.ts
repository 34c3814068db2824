// Decides how a job's state gets from one launch to the next, one safe step at a time.
//
// A running job stops with a savepoint. One that cannot, or whose owner opts out, is cancelled and
// resumes from its newest retained checkpoint. The next launch starts only once the last has ended and
// its restore point is in status. Where that point is unknown the upgrade stalls: it never falls back
// to older or empty state unasked.
import { reconciling, stalled, type Verdict } from '../../../api/conditions.ts';
import type { RestorePoint } from '../model/status.ts';
import { hasEnded, type JobView } from './observe.ts';
import type { JobRecord, Launcher } from './record.ts';
import { lastCheckpoint } from './track.ts';

/** How long an upgrade waits for a job to start, or to become fit for a savepoint. */
const PATIENCE_MS = 60_000;
const FIRST_RETRY_MS = 10_000;
const MAX_RETRY_MS = 300_000;

export interface HandoverPolicy {
  takeSavepoint: boolean;
  /** Where savepoints may go, best first. */
  directories: string[];
  /** Whether both the old and the new pods can read that location. */
  isDurable(location: string): boolean;
  maxStateAgeMs: number;
  /** State that the user has newly named. */
  requested?: string;
  /** What a job with no state of its own starts from. */
  initial?: string;
  /** Where this job's checkpoints are, for a person who must look. */
  checkpointHint?: string;
}

export interface Situation {
  record: JobRecord;
  view: JobView;
  launcher: Launcher;
  pendingForMs: number;
  now: number;
}

export type Step =
  | { type: 'launch'; restoreFrom: string | undefined }
  | { type: 'savepoint'; directory: string; attempt: number }
  | { type: 'cancel' }
  | { type: 'wait'; verdict: Verdict };

const wait = (verdict: Verdict): Step => ({ type: 'wait', verdict });

export function restoreByHand({ job }: JobRecord, hint: string | undefined): string {
  const where = hint
    ? `the highest chk-N folder with a _metadata file in ${hint.replace(/\/$/, '')}/${job.id}`
    : 'its newest checkpoint';
  const launchedFrom = job.fromSavepoint ? ` (if there is none: ${job.fromSavepoint})` : '';
  return `To resume, set spec.job.fromSavepoint to ${where}${launchedFrom}. To start empty, delete this resource and create it again`;
}

/** Why the next launch must not start from there, if it must not. */
function objectionTo(
  point: RestorePoint,
  policy: HandoverPolicy,
  { record, now }: Situation,
): Verdict | undefined {
  if (point.type === 'Unknown') {
    const remedy = record.job.restorePoint
      ? restoreByHand(record, policy.checkpointHint)
      : 'Let the job take a savepoint, or name the state to start from in spec.job.fromSavepoint';
    return stalled(
      'StateUnknown',
      `The job's last checkpoint is not retained, so an upgrade would lose state. ${remedy}`,
    );
  }
  if (point.path && point.type !== 'Unchanged' && !policy.isDurable(point.path)) {
    const remedy = 'Mount its volume on the JobManager and the TaskManagers, or set spec.job.fromSavepoint';
    return stalled(
      'StateUnreachable',
      `The new pods could not read the job's state at ${point.path}. ${remedy}`,
    );
  }
  const takenAt = Date.parse(point.time ?? record.job.startTime ?? '');
  if (point.type !== 'Savepoint' && point.type !== 'Finished' && now - takenAt > policy.maxStateAgeMs) {
    return stalled(
      'StateTooOld',
      "The job's newest state is older than spec.job.maxStateAgeToRestoreSeconds. Raise that, or set spec.job.fromSavepoint",
    );
  }
  return undefined;
}

function bySavepoint({ record: { job, savepoint }, now }: Situation, policy: HandoverPolicy): Step {
  const directory = policy.directories.find((candidate) => policy.isDurable(candidate));
  if (!directory) {
    const problem =
      policy.directories.length > 0
        ? 'is not on a volume that both the running and the new pods mount'
        : 'is not set';
    const remedy =
      'Set it, or set spec.job.takeSavepointOnUpdate to false to resume from the last checkpoint, if there is one';
    return wait(
      stalled(
        'NoSavepointDirectory',
        `The job runs on unchanged, because spec.job.savepointsDir ${problem}. ${remedy}`,
      ),
    );
  }
  const failed = savepoint?.jobID === job.id ? savepoint : undefined;
  const tries = failed?.attempt ?? 0;
  const retryAt =
    Date.parse(failed?.requestTime ?? '') + Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (tries - 1));
  if (failed?.directory === directory && now < retryAt) {
    return wait(
      reconciling(
        'SavepointFailed',
        `The job runs on unchanged, and the savepoint will be tried again. It failed with: ${failed.message}`,
      ),
    );
  }
  return { type: 'savepoint', directory, attempt: tries + 1 };
}

function fromRunning(situation: Situation, policy: HandoverPolicy): Step {
  const { record, view, pendingForMs } = situation;
  if (record.savepoint?.state === 'InProgress')
    return wait(reconciling('Stopping', 'Stopping the job with a savepoint'));
  if (view.type !== 'answered' || !view.job)
    return wait(reconciling('WaitingForJob', 'The upgrade waits until the JobManager reports on the job'));
  if (record.job.cancelledForUpdate || hasEnded(view.job))
    return wait(reconciling('Stopping', 'Waiting for the job to end, and for its last checkpoint'));
  if (policy.requested) return { type: 'cancel' };
  if (policy.takeSavepoint && view.job.tasksRunning) return bySavepoint(situation, policy);
  if (!view.snapshots || (policy.takeSavepoint && pendingForMs < PATIENCE_MS)) {
    return wait(
      reconciling(
        'WaitingForJob',
        "The job's tasks are not all running. Unless they recover within a minute, it is upgraded from its last checkpoint",
      ),
    );
  }
  const objection = objectionTo(
    lastCheckpoint(record.job, view.snapshots, view.snapshots.keptOnCancel),
    policy,
    situation,
  );
  return objection ? wait(objection) : { type: 'cancel' };
}

export function planHandover(situation: Situation, policy: HandoverPolicy): Step {
  const { record, view, launcher, pendingForMs } = situation;
  const { state, restorePoint, fromSavepoint } = record.job;
  if (state === 'Running') return fromRunning(situation, policy);
  if (!restorePoint && state !== 'Lost') {
    // The job has not been seen, so its state is what it was given; unless it is starting this moment.
    const mayBeStarting =
      view.type === 'unreachable' || (view.type === 'answered' && pendingForMs < PATIENCE_MS);
    if (state !== 'Pending' && launcher.type === 'active' && mayBeStarting) {
      return wait(reconciling('WaitingForJob', 'The upgrade waits for the job that is starting'));
    }
    return { type: 'launch', restoreFrom: policy.requested ?? fromSavepoint };
  }
  if (policy.requested) return { type: 'launch', restoreFrom: policy.requested };
  if (!restorePoint)
    return wait(
      stalled(
        'JobLost',
        `The JobManager was lost, and the job with it. ${restoreByHand(record, policy.checkpointHint)}`,
      ),
    );
  const objection = objectionTo(restorePoint, policy, situation);
  if (objection) return wait(objection);
  return {
    type: 'launch',
    restoreFrom: restorePoint.type === 'Finished' ? policy.initial : restorePoint.path,
  };
}
