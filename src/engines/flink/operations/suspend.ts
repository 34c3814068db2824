// Suspending a job: it stops with a savepoint, and stays stopped until it is resumed.
import { stoppingFor } from '../lifecycle/record.ts';
import { hasSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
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
  type OperationStart,
  type OperationProgress,
  type JobTarget,
} from './operation.ts';

export const isSuspended = ({ readiness }: JobTarget): boolean =>
  readiness.type === 'Ready' && (readiness.reason === 'JobSuspended' || readiness.reason === 'JobCancelled');

function describeResult({ job: { restorePoint }, policy }: JobTarget): OperationResult {
  if (policy.upgradeFrom === 'empty')
    return { message: 'is suspended; it keeps no state, and resumes EMPTY' };
  const { type, path: location } = restorePoint ?? {};
  if (!location) return { message: 'is suspended, with no savepoint' };
  const state = type === 'Savepoint' ? 'savepoint' : 'no new savepoint; its state is in';
  return { message: `is suspended, with ${state} ${location}`, location };
}

/**
 * A job with a cluster of its own is cancelled even if that loses its state. A session job, or one that is suspended
 * as for an upgrade, runs on instead, and stalls.
 */
function whyUnsafeToSuspend(jobTarget: JobTarget): string | undefined {
  const { cluster, job, policy } = jobTarget;
  if (!cluster || policy.suspendsLikeUpgrade) return undefined;
  if (!hasSavepointDirectory(cluster))
    return `It would be cancelled with no savepoint; set ${jobTarget.wording.fields.savepointsDir} to an object store, or to a volume that all the job's pods mount`;
  return isRunningWell(jobTarget) || job.guard
    ? undefined
    : `It might be cancelled with no savepoint, and has no guard to find its checkpoints. ${describeReadiness(jobTarget)}`;
}

function follow(before: JobTarget, now: JobTarget): OperationProgress {
  if (isSuspended(now)) return { type: 'done', ...describeResult(now) };
  if (!now.policy.isStopped)
    return failed(`Another writer, such as a GitOps tool, has undone ${now.wording.fields.stop}`);
  if (isStuck(now) || now.job.state === 'Succeeded') return failed(describeReadiness(now));
  const failure = stopFailure(before, now);
  return failure ? failed(failure) : progressOf(now);
}

export function startSuspend(jobTarget: JobTarget): OperationStart {
  const { policy, job, readiness } = jobTarget;
  if (isSuspended(jobTarget)) return { type: 'done', ...describeResult(jobTarget) };
  if (isStuck(jobTarget) || job.state === 'Succeeded' || ['Moving', 'FailingOver'].includes(readiness.reason))
    return refused(describeReadiness(jobTarget));
  const request = { type: 'request', follow: (now: JobTarget) => follow(jobTarget, now) } as const;
  if (policy.isStopped) return request;
  const hazard = whyUnsafeToSuspend(jobTarget);
  const isTakenUp = (now: JobTarget): boolean =>
    stoppingFor(recordIn(now)) !== undefined ||
    (job.state === 'Running' && ['Suspended', 'Cancelled'].includes(now.job.state ?? ''));
  return hazard ? refused(hazard) : { ...request, edit: { isStopped: true }, isTakenUp };
}
