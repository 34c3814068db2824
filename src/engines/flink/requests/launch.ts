// Resuming and restoring: both end in a new launch, which is followed until its job is healthy.
import { digest } from '../../../schema/json.ts';
import { COMMAND_PREFIX, requestIn } from '../job/origin.ts';
import { hasFailed, stoppingFor } from '../job/record.ts';
import type { LifecycleSpec } from '../model/job-fields.ts';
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
  type Edit,
  type Opening,
  type Request,
  type Sign,
  type Subject,
} from './request.ts';
import { isSuspended } from './suspend.ts';

type Restart = NonNullable<LifecycleSpec['restart']>;
export type Choice = Omit<Restart, 'id'>;

/** How the id of every request for this state starts, so that status tells a repeat. */
const stemOf = (choice: Choice): string => `${COMMAND_PREFIX}${digest(choice, 8)}-`;
const isPending = ({ job }: Subject, restart: Restart): boolean =>
  requestIn({ restart } as LifecycleSpec, job) !== undefined;

function answerOf({ job }: Subject): Answer {
  const verb = job.state === 'Succeeded' ? 'ran to its end' : 'is running';
  const location = job.fromSavepoint;
  return { message: `${verb}, ${location ? `from ${location}` : 'with empty state'}`, location };
}

function followLaunch(before: Subject, now: Subject): Sign {
  const { readiness, job, spec, haltField, path } = now;
  if (spec[haltField]) return failed(`Another writer, such as a GitOps tool, has set ${path}.${haltField}`);
  if (readiness.reason === 'JobRunning' || readiness.reason === 'JobSucceeded')
    return { type: 'done', ...answerOf(now) };
  if (readiness.type !== 'Reconciling') return failed(describeReadiness(now));
  if (job.id !== before.job.id && hasFailed(job))
    return failed(`The job failed, and its restartPolicy tries again: ${job.failureReasons?.join('; ')}`);
  const failure = stopFailure(before, now);
  return failure ? failed(failure) : progressOf(now);
}

function followRestart(before: Subject, restart: Restart, now: Subject): Sign {
  const { job, spec, path } = now;
  if (!isPending(now, restart))
    // A copy in another member takes over the used ids, but not the last one.
    return (job.restartId ?? restart.id) === restart.id
      ? followLaunch(before, now)
      : failed(`It was carried out, but restart ${job.restartId} has followed it`);
  if (spec.restart?.id !== restart.id)
    return failed(`Another writer, such as a GitOps tool, has undone ${path}.restart`);
  const sign = followLaunch(before, now);
  return sign.type === 'done' ? progressOf(now) : sign;
}

/** Left in the spec, our request would be merged into the owner's next one. Theirs is spent, and can return. */
function tidyingFor(subject: Subject): Edit {
  const { restart } = subject.spec;
  const isOwners = restart && !restart.id.startsWith(COMMAND_PREFIX) && !isPending(subject, restart);
  return { restart: isOwners ? restart : undefined };
}

function restartRequest(subject: Subject, restart: Restart): Request {
  const { spec, haltField } = subject;
  const isStanding = spec.restart?.id === restart.id && !spec[haltField];
  return {
    type: 'request',
    edit: isStanding ? undefined : { restart, ...(spec[haltField] && { [haltField]: undefined }) },
    follow: (now) => followRestart(subject, restart, now),
    isTakenUp: (now) => !isPending(now, restart),
    tidying: tidyingFor(subject),
  };
}

function resumeByRestart(subject: Subject, nonce: string): Opening {
  // A restart launches the spec as it stands, even one that was given up.
  return subject.revision.rolledBack
    ? refused(
        `Its spec was rolled back, and would be launched again; revert that edit, or run "spillway restore ${subject.reference} --latest" to try it`,
      )
    : restartRequest(subject, { id: stemOf({ from: 'Latest' }) + nonce, from: 'Latest' });
}

/** `nonce` makes the id of a restart, if one is needed. */
export function openResume(subject: Subject, nonce: string): Opening {
  const { spec, haltField, job, cluster, reference, readiness } = subject;
  const isHalted = spec[haltField] || isSuspended(subject);
  if (!isHalted && isFit(subject) && readiness.type !== 'Reconciling')
    return { type: 'done', message: 'is running, and was not suspended' };
  if (isStuck(subject) || job.state === 'Succeeded' || hasFailed(job))
    return refused(
      `${describeReadiness(subject)}\nOnly a suspended job resumes; "spillway restore ${reference}" starts any other`,
    );
  const pending = requestIn(spec, job);
  if (isHalted && pending?.type === 'Requested' && job.id)
    return refused(
      `Its spec asks for ${pending.path ?? 'empty state'}, so it would not resume where it stopped; remove that request, or use "spillway restore"`,
    );
  // A cancelled job stays so until a restart is asked for.
  const isStopping = job.state !== 'Running' || stoppingFor(recordIn(subject)) !== undefined;
  if (isHalted && isStopping && (cluster || job.state === 'Cancelled') && job.id)
    return resumeByRestart(subject, nonce);
  return {
    type: 'request',
    edit: isHalted ? { [haltField]: undefined } : undefined,
    follow: (now) =>
      isSuspended(now) && !now.spec[haltField] ? { type: 'overtaken' } : followLaunch(subject, now),
    isTakenUp: (now) => now.job.id !== job.id,
    tidying: !isHalted && spec.restart?.id.startsWith(COMMAND_PREFIX) ? { restart: undefined } : undefined,
  };
}

/** The same request, made by a command that did not see it through. */
export function standingRestore(subject: Subject, choice: Choice): Restart | undefined {
  const { spec, job, readiness, haltField } = subject;
  const { restart } = spec;
  if (!restart?.id.startsWith(stemOf(choice)) || spec[haltField]) return undefined;
  return readiness.type === 'Reconciling' && (isPending(subject, restart) || !job.healthy)
    ? restart
    : undefined;
}

export function openRestore(
  subject: Subject,
  choice: Choice,
  { nonce, isAgain }: { nonce: string; isAgain: boolean },
): Opening {
  const { job, readiness } = subject;
  if (readiness.reason === 'InvalidSpec' || readiness.reason === 'Unsupported')
    return refused(describeReadiness(subject));
  const standing = standingRestore(subject, choice);
  if (standing) return restartRequest(subject, standing);
  const isRepeat = choice.from !== 'Latest' && job.restartId?.startsWith(stemOf(choice));
  if (isRepeat && !isAgain && job.startTime && !hasFailed(job))
    return refused(
      'Its last restore was this very one, and the job has run since; --again rewinds it once more',
    );
  return restartRequest(subject, { id: stemOf(choice) + nonce, ...choice });
}
