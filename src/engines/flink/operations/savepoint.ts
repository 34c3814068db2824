// A savepoint is asked for by a generation above that of every savepoint begun so far, so none of those can
// pass for its answer.
import { ownSavepoint } from '../lifecycle/record.ts';
import {
  describeReadiness,
  failed,
  isRunningWell,
  isStuck,
  progressOf,
  recordIn,
  refused,
  waiting,
  type OperationStart,
  type OperationProgress,
  type JobTarget,
} from './operation.ts';

function answerTo(before: JobTarget, { job, savepoint }: JobTarget): OperationProgress {
  const earlier = new Set(before.job.savepointHistory?.map(({ location }) => location));
  const isAskedFor = job.savepointHistory?.some(
    ({ location, reason }) => reason !== 'scheduled' && !earlier.has(location),
  );
  // A hub's status lags, so a periodic savepoint may have taken that generation before the request arrived.
  if (!isAskedFor && savepoint?.triggerReason === 'scheduled') return { type: 'overtaken' };
  return {
    type: 'done',
    message: `took savepoint ${job.savepointLocation}`,
    location: job.savepointLocation,
  };
}

function follow(before: JobTarget, generation: number, now: JobTarget): OperationProgress {
  const { policy, wording, job, savepoint } = now;
  if ((job.savepointGeneration ?? 0) >= generation && job.savepointLocation !== before.job.savepointLocation)
    return answerTo(before, now);
  const isOurs = (savepoint?.generation ?? 0) >= generation;
  if (savepoint?.state === 'InProgress')
    return isOurs ? progressOf(now) : waiting('Waiting for an earlier savepoint to end');
  if (isOurs) return failed(`The savepoint failed: ${savepoint?.message}`);
  if ((policy.savepointGeneration ?? 0) < generation)
    return failed(`Another writer, such as a GitOps tool, has undone ${wording.fields.savepointGeneration}`);
  // A copy in another member starts out with the spec's generation, and has taken nothing.
  if ((job.savepointGeneration ?? 0) >= generation) return { type: 'overtaken' };
  if (isStuck(now) || (now.readiness.type === 'Ready' && !isRunningWell(now)))
    return failed(describeReadiness(now));
  if (!isRunningWell(now)) return progressOf(now);
  const last = ownSavepoint(recordIn(now));
  if (last && last.state !== 'Succeeded')
    return waiting('An earlier savepoint failed, so the operator pauses before this one');
  // The pass that sees the request begins the savepoint, if it can.
  return failed(
    `There is nowhere to put it; set ${wording.fields.savepointsDir} to an object store, or to a volume that all the job's pods mount`,
  );
}

export function startSavepoint(jobTarget: JobTarget): OperationStart {
  const { policy, job, savepoint } = jobTarget;
  if (!isRunningWell(jobTarget))
    return refused(`Only a running job takes savepoints. ${describeReadiness(jobTarget)}`);
  const generation =
    Math.max(policy.savepointGeneration ?? 0, job.savepointGeneration ?? 0, savepoint?.generation ?? 0) + 1;
  return {
    type: 'request',
    edit: { savepointGeneration: generation },
    follow: (now) => follow(jobTarget, generation, now),
  };
}
