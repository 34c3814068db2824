import { stoppingFor } from '../job/record.ts';
import { hasSavepointDirectory } from '../job/savepoint-directory.ts';
import {
  describeReadiness,
  failed,
  isFit,
  isStuck,
  progressOf,
  recordIn,
  refused,
  stopFailure,
  type Answer,
  type Opening,
  type Sign,
  type Subject,
} from './request.ts';

export const isSuspended = ({ readiness }: Subject): boolean =>
  readiness.type === 'Ready' && (readiness.reason === 'JobSuspended' || readiness.reason === 'JobCancelled');

function answerOf({ job: { restorePoint } }: Subject): Answer {
  const { type, path: location } = restorePoint ?? {};
  if (!location) return { message: 'is suspended, with no savepoint' };
  const state = type === 'Savepoint' ? 'savepoint' : 'no new savepoint; its state is in';
  return { message: `is suspended, with ${state} ${location}`, location };
}

/** A FlinkCluster's job is cancelled even if its state is lost by that. A FlinkJob's runs on, and stalls. */
function hazardOfSuspending(subject: Subject): string | undefined {
  const { cluster, job } = subject;
  if (!cluster) return undefined;
  if (!hasSavepointDirectory(cluster))
    return "It would be cancelled with no savepoint; set spec.job.savepointsDir to an object store, or to a volume that all the job's pods mount";
  return isFit(subject) || job.guard
    ? undefined
    : `It might be cancelled with no savepoint, and has no guard to find its checkpoints. ${describeReadiness(subject)}`;
}

function follow(before: Subject, now: Subject): Sign {
  if (isSuspended(now)) return { type: 'done', ...answerOf(now) };
  if (!now.spec[now.haltField])
    return failed(`Another writer, such as a GitOps tool, has undone ${now.path}.${now.haltField}`);
  if (isStuck(now) || now.job.state === 'Succeeded') return failed(describeReadiness(now));
  const failure = stopFailure(before, now);
  return failure ? failed(failure) : progressOf(now);
}

export function openSuspend(subject: Subject): Opening {
  const { spec, haltField, job, readiness } = subject;
  if (isSuspended(subject)) return { type: 'done', ...answerOf(subject) };
  if (isStuck(subject) || job.state === 'Succeeded' || ['Moving', 'FailingOver'].includes(readiness.reason))
    return refused(describeReadiness(subject));
  const request = { type: 'request', follow: (now: Subject) => follow(subject, now) } as const;
  if (spec[haltField]) return request;
  const hazard = hazardOfSuspending(subject);
  const isTakenUp = (now: Subject): boolean =>
    stoppingFor(recordIn(now)) !== undefined ||
    (job.state === 'Running' && ['Suspended', 'Cancelled'].includes(now.job.state ?? ''));
  return hazard ? refused(hazard) : { ...request, edit: { [haltField]: true }, isTakenUp };
}
