// Resuming and restoring: both end in a new launch, which is followed until its job is healthy.
import { digest } from '../../../schema/json.ts';
import { COMMAND_PREFIX, pendingRequest } from '../lifecycle/origin.ts';
import { hasFailed, stoppingFor } from '../lifecycle/record.ts';
import type { RestartRequest } from '../model/job.ts';
import type { JobEdit } from './adapter.ts';
import {
  describeReadiness,
  failed,
  isRunningWell,
  isStuck,
  progressOf,
  recordIn,
  refused,
  stopFailure,
  type JobTarget,
  type Operation,
  type OperationProgress,
  type OperationResult,
  type OperationStart,
} from './operation.ts';
import { isSuspended } from './suspend.ts';

export type RestoreChoice = Omit<RestartRequest, 'id'>;

/** The start of the id of every request for this state, so that status shows a repeat. */
const restartIdPrefix = (choice: RestoreChoice): string => `${COMMAND_PREFIX}${digest(choice, 8)}-`;
const isPending = ({ job }: JobTarget, restart: RestartRequest): boolean =>
  pendingRequest({ restart }, job) !== undefined;

function describeResult({ job }: JobTarget): OperationResult {
  const verb = job.state === 'Succeeded' ? 'ran to its end' : 'is running';
  const location = job.fromSavepoint;
  return { message: `${verb}, ${location ? `from ${location}` : 'with empty state'}`, location };
}

function followLaunch(before: JobTarget, now: JobTarget): OperationProgress {
  const { readiness, job, policy, wording } = now;
  if (policy.isStopped)
    return failed(`Another writer, such as a GitOps tool, has set ${wording.fields.stop}`);
  if (readiness.reason === 'JobRunning' || readiness.reason === 'JobSucceeded')
    return { type: 'done', ...describeResult(now) };
  if (readiness.type !== 'Reconciling') return failed(describeReadiness(now));
  if (job.id !== before.job.id && hasFailed(job))
    return failed(`The job failed, and its restart policy tries again: ${job.failureReasons?.join('; ')}`);
  const failure = stopFailure(before, now);
  return failure ? failed(failure) : progressOf(now);
}

function followRestart(before: JobTarget, restart: RestartRequest, now: JobTarget): OperationProgress {
  const { job, policy, wording } = now;
  if (!isPending(now, restart))
    // A copy in another member takes over the used ids, but not the last one.
    return (job.restartId ?? restart.id) === restart.id
      ? followLaunch(before, now)
      : failed(`It was carried out, but restart ${job.restartId} has followed it`);
  if (policy.restart?.id !== restart.id)
    return failed(`Another writer, such as a GitOps tool, has undone ${wording.fields.restart}`);
  const operationProgress = followLaunch(before, now);
  return operationProgress.type === 'done' ? progressOf(now) : operationProgress;
}

/**
 * Left in the spec, the command's request would be merged into the owner's next one. So the owner's earlier
 * request, which has been acted on, is put back.
 */
function cleanupEdit(jobTarget: JobTarget): JobEdit {
  const { restart } = jobTarget.policy;
  const isOwners = restart && !restart.id.startsWith(COMMAND_PREFIX) && !isPending(jobTarget, restart);
  return { restart: isOwners ? restart : undefined };
}

function restartRequest(jobTarget: JobTarget, restart: RestartRequest): Operation {
  const { policy } = jobTarget;
  const isUnderWay = policy.restart?.id === restart.id && !policy.isStopped;
  return {
    type: 'request',
    edit: isUnderWay ? undefined : { restart, ...(policy.isStopped && { isStopped: undefined }) },
    follow: (now) => followRestart(jobTarget, restart, now),
    isTakenUp: (now) => !isPending(now, restart),
    cleanup: cleanupEdit(jobTarget),
  };
}

function resumeByRestart(jobTarget: JobTarget, nonce: string): OperationStart {
  // A restart launches the spec as it stands, even one that was given up.
  return jobTarget.revision.rolledBack
    ? refused(
        `Its spec was rolled back, and would be launched again; revert that edit, or run "spillway restore ${jobTarget.reference} --latest" to try it`,
      )
    : restartRequest(jobTarget, { id: restartIdPrefix({ from: 'Latest' }) + nonce, from: 'Latest' });
}

/** `nonce` makes the id of a restart, if one is needed. */
export function startResume(jobTarget: JobTarget, nonce: string): OperationStart {
  const { policy, job, cluster, reference, readiness } = jobTarget;
  const isHalted = policy.isStopped || isSuspended(jobTarget);
  if (!isHalted && isRunningWell(jobTarget) && readiness.type !== 'Reconciling')
    return { type: 'done', message: 'is running, and was not suspended' };
  if (isStuck(jobTarget) || job.state === 'Succeeded' || hasFailed(job))
    return refused(
      `${describeReadiness(jobTarget)}\nOnly a suspended job resumes; "spillway restore ${reference}" starts any other`,
    );
  const pending = pendingRequest(policy, job);
  if (isHalted && pending?.type === 'Requested' && job.id)
    return refused(
      `Its spec asks for ${pending.path ?? 'empty state'}, so it would not resume where it stopped; remove that request, or use "spillway restore"`,
    );
  // A cancelled job stays so until a restart is asked for.
  const isStopping = job.state !== 'Running' || stoppingFor(recordIn(jobTarget)) !== undefined;
  const isCancelled = (cluster && !policy.suspendsLikeUpgrade) || job.state === 'Cancelled';
  if (isHalted && isStopping && isCancelled && job.id) return resumeByRestart(jobTarget, nonce);
  return {
    type: 'request',
    edit: isHalted ? { isStopped: undefined } : undefined,
    follow: (now) =>
      isSuspended(now) && !now.policy.isStopped ? { type: 'overtaken' } : followLaunch(jobTarget, now),
    isTakenUp: (now) => now.job.id !== job.id,
    cleanup: !isHalted && policy.restart?.id.startsWith(COMMAND_PREFIX) ? { restart: undefined } : undefined,
  };
}

/** The same restore, if an earlier command asked for it and did not wait for its end. */
export function pendingRestore(jobTarget: JobTarget, choice: RestoreChoice): RestartRequest | undefined {
  const { policy, job, readiness } = jobTarget;
  const { restart } = policy;
  if (!restart?.id.startsWith(restartIdPrefix(choice)) || policy.isStopped) return undefined;
  return readiness.type === 'Reconciling' && (isPending(jobTarget, restart) || !job.healthy)
    ? restart
    : undefined;
}

export function startRestore(
  jobTarget: JobTarget,
  choice: RestoreChoice,
  { nonce, isAgain }: { nonce: string; isAgain: boolean },
): OperationStart {
  const { job, readiness } = jobTarget;
  if (readiness.reason === 'InvalidSpec' || readiness.reason === 'Unsupported')
    return refused(describeReadiness(jobTarget));
  const standing = pendingRestore(jobTarget, choice);
  if (standing) return restartRequest(jobTarget, standing);
  const isRepeat = choice.from !== 'Latest' && job.restartId?.startsWith(restartIdPrefix(choice));
  if (isRepeat && !isAgain && job.startTime && !hasFailed(job))
    return refused(
      'Its last restore was this very one, and the job has run since; --again rewinds it once more',
    );
  return restartRequest(jobTarget, { id: restartIdPrefix(choice) + nonce, ...choice });
}
