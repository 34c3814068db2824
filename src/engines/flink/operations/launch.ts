// Resuming and restoring: both end in a new launch, which is followed until its job is healthy.
import { digest } from '../../../schema/json.ts';
import { COMMAND_PREFIX, pendingRequest } from '../lifecycle/origin.ts';
import { hasFailed, stoppingFor } from '../lifecycle/record.ts';
import type { LifecycleSpec } from '../model/job-fields.ts';
import {
  describeReadiness,
  failed,
  isRunningWell,
  isStuck,
  progressOf,
  recordIn,
  refused,
  stopFailure,
  type OperationResult,
  type JobEdit,
  type OperationStart,
  type Operation,
  type OperationProgress,
  type JobTarget,
} from './operation.ts';
import { isSuspended } from './suspend.ts';

type Restart = NonNullable<LifecycleSpec['restart']>;
export type RestoreChoice = Omit<Restart, 'id'>;

/** How the id of every request for this state starts, so that status tells a repeat. */
const restartIdPrefix = (choice: RestoreChoice): string => `${COMMAND_PREFIX}${digest(choice, 8)}-`;
const isPending = ({ job }: JobTarget, restart: Restart): boolean =>
  pendingRequest({ restart } as LifecycleSpec, job) !== undefined;

function describeResult({ job }: JobTarget): OperationResult {
  const verb = job.state === 'Succeeded' ? 'ran to its end' : 'is running';
  const location = job.fromSavepoint;
  return { message: `${verb}, ${location ? `from ${location}` : 'with empty state'}`, location };
}

function followLaunch(before: JobTarget, now: JobTarget): OperationProgress {
  const { readiness, job, spec, haltField, path } = now;
  if (spec[haltField]) return failed(`Another writer, such as a GitOps tool, has set ${path}.${haltField}`);
  if (readiness.reason === 'JobRunning' || readiness.reason === 'JobSucceeded')
    return { type: 'done', ...describeResult(now) };
  if (readiness.type !== 'Reconciling') return failed(describeReadiness(now));
  if (job.id !== before.job.id && hasFailed(job))
    return failed(`The job failed, and its restartPolicy tries again: ${job.failureReasons?.join('; ')}`);
  const failure = stopFailure(before, now);
  return failure ? failed(failure) : progressOf(now);
}

function followRestart(before: JobTarget, restart: Restart, now: JobTarget): OperationProgress {
  const { job, spec, path } = now;
  if (!isPending(now, restart))
    // A copy in another member takes over the used ids, but not the last one.
    return (job.restartId ?? restart.id) === restart.id
      ? followLaunch(before, now)
      : failed(`It was carried out, but restart ${job.restartId} has followed it`);
  if (spec.restart?.id !== restart.id)
    return failed(`Another writer, such as a GitOps tool, has undone ${path}.restart`);
  const operationProgress = followLaunch(before, now);
  return operationProgress.type === 'done' ? progressOf(now) : operationProgress;
}

/** Left in the spec, our request would be merged into the owner's next one. Theirs is spent, and can return. */
function cleanupEdit(jobTarget: JobTarget): JobEdit {
  const { restart } = jobTarget.spec;
  const isOwners = restart && !restart.id.startsWith(COMMAND_PREFIX) && !isPending(jobTarget, restart);
  return { restart: isOwners ? restart : undefined };
}

function restartRequest(jobTarget: JobTarget, restart: Restart): Operation {
  const { spec, haltField } = jobTarget;
  const isUnderWay = spec.restart?.id === restart.id && !spec[haltField];
  return {
    type: 'request',
    edit: isUnderWay ? undefined : { restart, ...(spec[haltField] && { [haltField]: undefined }) },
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
  const { spec, haltField, job, cluster, reference, readiness } = jobTarget;
  const isHalted = spec[haltField] || isSuspended(jobTarget);
  if (!isHalted && isRunningWell(jobTarget) && readiness.type !== 'Reconciling')
    return { type: 'done', message: 'is running, and was not suspended' };
  if (isStuck(jobTarget) || job.state === 'Succeeded' || hasFailed(job))
    return refused(
      `${describeReadiness(jobTarget)}\nOnly a suspended job resumes; "spillway restore ${reference}" starts any other`,
    );
  const pending = pendingRequest(spec, job);
  if (isHalted && pending?.type === 'Requested' && job.id)
    return refused(
      `Its spec asks for ${pending.path ?? 'empty state'}, so it would not resume where it stopped; remove that request, or use "spillway restore"`,
    );
  // A cancelled job stays so until a restart is asked for.
  const isStopping = job.state !== 'Running' || stoppingFor(recordIn(jobTarget)) !== undefined;
  if (isHalted && isStopping && (cluster || job.state === 'Cancelled') && job.id)
    return resumeByRestart(jobTarget, nonce);
  return {
    type: 'request',
    edit: isHalted ? { [haltField]: undefined } : undefined,
    follow: (now) =>
      isSuspended(now) && !now.spec[haltField] ? { type: 'overtaken' } : followLaunch(jobTarget, now),
    isTakenUp: (now) => now.job.id !== job.id,
    cleanup: !isHalted && spec.restart?.id.startsWith(COMMAND_PREFIX) ? { restart: undefined } : undefined,
  };
}

/** The same request, made by a command that did not see it through. */
export function pendingRestore(jobTarget: JobTarget, choice: RestoreChoice): Restart | undefined {
  const { spec, job, readiness, haltField } = jobTarget;
  const { restart } = spec;
  if (!restart?.id.startsWith(restartIdPrefix(choice)) || spec[haltField]) return undefined;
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
