// The one lifecycle of a job, whichever way it is launched. It only changes the record in status: effects
// follow in a later pass, once that record is stored, so a crash at any point resumes where it was.
//
// In order, a job is: halted if the user wants it so; launched anew for a request or a changed spec;
// rolled back; launched again after a stop, a loss or a failure; or else left to run and take savepoints.
import { reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { RestoreBaseline } from '../../../guard/protocol.ts';
import type { JobStatus, RevisionStatus, StopReason } from '../model/job-fields.ts';
import { withoutNumber } from '../model/naming.ts';
import { awaitsCheckpoint, describeLag, TRIAL_WAIT_SECONDS } from './checkpoint-lag.ts';
import { formerLeaseStores } from './former-leases.ts';
import { beginLaunch } from './intents.ts';
import { firstOrigin, heirloomOf, inheritedOrigin, nextOrigin, requestIn } from './origin.ts';
import {
  ageMs,
  hasFailed,
  isSettled,
  numberOf,
  rollbackSecondsOf,
  STATE_AFTER,
  stoppingFor,
  type JobRecord,
} from './record.ts';
import { backoffAfter, planSavepoints } from './savepoints.ts';
import type { Candidate, Situation, Wishes } from './situation.ts';
import { silenceBeganAt } from './stop-deadline.ts';
import { planStop, type Purpose } from './stop.ts';
import { outranking, relinquished } from './succession.ts';
import { withStart } from './waiting.ts';

/** How long a job that is down waits for the check of a new spec, which would save it one launch. */
const CHECK_PATIENCE_MS = 30_000;

const ALIVE = new Set<JobStatus['state']>(['Pending', 'Deploying', 'Running', 'Lost']);

export interface Progress {
  revision: RevisionStatus;
  record?: JobRecord;
  /** What a pending launch or stop is waiting for. */
  blockedBy?: Readiness;
  /** This pass commits to giving up what runs for the wanted spec. */
  isDisruptive?: boolean;
  /** The halt that the user wants is complete. */
  isHalted?: boolean;
}

type Goal = Omit<Purpose, 'reason'> & { cause: 'change' | 'rollback' | 'resume' | 'restart' };

function launchedRevision(candidate: Candidate, number: number): RevisionStatus & { launchId: string } {
  const name = `${candidate.name}-${number}`;
  return { currentRevision: name, nextRevision: name, launchId: candidate.idOf(name) };
}

export function planFirstLaunch(wishes: Wishes, now: number): Progress {
  const { wanted, spec, halt, path, tenure } = wishes;
  if (!wanted || halt) return { revision: {}, isHalted: halt !== undefined };
  if (wanted.blockedBy) return { revision: {}, blockedBy: wanted.blockedBy };
  if (spec.restart?.from === 'Latest' && !tenure?.legacy && !wanted.guard && !spec.fromSavepoint) {
    const message = `${path}.restart asks for the latest state, which only a guard could find; name a savepoint, or remove it`;
    return { revision: {}, blockedBy: stalled('StateUnknown', message) };
  }
  const origin = tenure?.legacy ? inheritedOrigin(tenure.legacy, wishes, wanted, 1) : firstOrigin(spec);
  if ('message' in origin) return { revision: {}, blockedBy: origin };
  const revision = launchedRevision(wanted, 1);
  const request = { id: revision.launchId, number: 1, candidate: wanted, using: spec, isRestart: false };
  return { revision, record: beginLaunch(undefined, { ...request, origin, tenure }, now) };
}

/** Why the present revision must give way to the last good one, if it must. */
function rollbackCause(
  { revision, record: { job }, view, startFailure, now }: Situation,
  wishes: Wishes,
): string | undefined {
  const seconds = rollbackSecondsOf(wishes.spec);
  if (!wishes.stable || seconds === 0 || wishes.stable.name === wishes.running.name) return undefined;
  if (revision.rolledBack) return revision.rolledBack.cause;
  if (hasFailed(job)) return job.failureReasons?.join('; ') ?? 'it failed';
  if (!ALIVE.has(job.state)) return undefined;
  const seen = view.type === 'answered' ? view : undefined;
  if (startFailure && !seen?.job?.tasksRunning) return startFailure;
  if (ageMs(revision.trialSince, now) < seconds * 1000) return undefined;
  // It has committed no output, so going back to the state that it started from doubles none.
  if (job.checkpointLag?.isFirst) return describeLag(job.checkpointLag);
  // A healthy job that only awaits its first checkpoint is not given up for a poll that failed.
  if (seen?.job?.tasksRunning || (job.healthy && view.type === 'unreachable')) return undefined;
  return `it was not healthy after ${seconds} s${seen?.failure ? `: ${seen.failure}` : ''}`;
}

/** Its policy has gained failover. A launch with no lease is an earlier release's: an upgrade restarts nothing. */
function lacksFailover(job: JobStatus, { canFailOver = false }: Candidate): boolean {
  const { guard, tenure } = job;
  return canFailOver && Boolean(guard?.leaseSeconds && tenure && !tenure.leaseSeconds) && !isSettled(job);
}

function isStoppingToResume(record: JobRecord): boolean {
  const reason = stoppingFor(record);
  return reason !== undefined && STATE_AFTER[reason] !== 'Cancelled';
}

function goalOf(situation: Situation, wishes: Wishes): Goal | undefined {
  const { revision, record } = situation;
  const { wanted, running, stable, spec } = wishes;
  const { job } = record;
  const request = wanted && requestIn(spec, job);
  const isGivenUp = wanted?.name === withoutNumber(revision.rolledBack?.revision ?? '');
  if (wanted && (request || (wishes.isChanged && !isGivenUp)))
    return { cause: 'change', next: wanted, state: request?.type === 'Requested' ? 'discarded' : undefined };
  // Another copy has run since, so nothing that this one remembers counts.
  if (wanted && heirloomOf(wishes.tenure, job)) return { cause: 'change', next: wanted };
  if (stable && rollbackCause(situation, wishes)) return { cause: 'rollback', next: stable, state: 'unfit' };

  // A stop that has begun is seen through; if the spec has turned bad since, what ran returns.
  const next = wanted && !wishes.isChanged ? wanted : running;
  if (job.state === 'Updating' || job.state === 'Suspended') return { cause: 'resume', next };
  if (isStoppingToResume(record)) return { cause: 'resume', next, isUndone: true };
  if (lacksFailover(job, next)) return { cause: 'resume', next };
  const isRetried = hasFailed(job) && spec.restartPolicy === 'FromSavepointOnFailure';
  return job.state === 'Lost' || isRetried ? { cause: 'restart', next } : undefined;
}

function halt(situation: Situation, wishes: Wishes, reason: StopReason): Progress {
  const { record, now } = situation;
  const {
    currentRevision,
    pendingSince = timestamp(now),
    stoppingSince = timestamp(now),
  } = situation.revision;
  const revision = { ...situation.revision, nextRevision: currentRevision, pendingSince, stoppingSince };
  const next = (reason === 'update' && wishes.resumed) || wishes.running;
  const step = planStop({ ...situation, revision }, wishes, { reason, next });
  if (step.type === 'record') return { revision, record: step.record };
  if (step.type === 'wait') return { revision, record, blockedBy: withStart(step.readiness, revision) };

  const { job } = record;
  const isUnborn =
    job.state === 'Pending' ||
    job.state === 'Deploying' ||
    (job.state === 'DeployFailed' && reason === 'move');
  const restorePoint = isUnborn
    ? ({ type: 'Unchanged', path: job.fromSavepoint } as const)
    : job.restorePoint;
  const ended = { ...job, state: STATE_AFTER[reason], restorePoint };
  // It has been cut off, and the next copy's guard finds its state.
  const isCutOff = job.state === 'Running' || (job.state === 'Lost' && job.guard !== undefined);
  if (reason === 'move' && isCutOff) return { revision, record: relinquished(record) };
  return {
    revision: { ...revision, pendingSince: undefined, stoppingSince: undefined },
    record:
      isUnborn || job.state === 'Updating' || job.state === 'Suspended' ? { ...record, job: ended } : record,
    isHalted: true,
  };
}

function launch(
  situation: Situation,
  wishes: Wishes,
  { cause, next }: Goal,
  origin: RestoreBaseline,
): Progress {
  const { revision, record, now } = situation;
  const number = numberOf(revision.currentRevision) + 1;
  const launched = launchedRevision(next, number);
  const using = cause === 'change' ? wishes.spec : undefined;
  // Going back would undo the user's choice of state, or keep it for code that it was not chosen for.
  const isChosen = using && requestIn(using, record.job)?.type === 'Requested';
  const request = {
    id: launched.launchId,
    number,
    candidate: next,
    origin,
    using,
    isRestart: cause === 'restart',
    tenure: wishes.tenure,
    formerLeaseStores: formerLeaseStores(situation, wishes.running),
  };
  return {
    revision: {
      ...launched,
      adopted: revision.adopted,
      stableRevision: isChosen ? undefined : revision.stableRevision,
      stableJarDigest: revision.stableJarDigest,
      rolledBack: cause === 'change' ? undefined : revision.rolledBack,
      trialSince: cause === 'restart' ? revision.trialSince : timestamp(now),
    },
    record: beginLaunch(record, request, now),
    isDisruptive: cause === 'change',
  };
}

function pursue(before: Situation, wishes: Wishes, goal: Goal): Progress {
  const { record, now } = before;
  const { currentRevision, pendingSince = timestamp(now), stoppingSince, rolledBack } = before.revision;
  const { blockedBy } = goal.next;
  const revision: RevisionStatus = {
    ...before.revision,
    nextRevision: `${goal.next.name}-${numberOf(currentRevision) + 1}`,
    pendingSince,
    stoppingSince: blockedBy && !stoppingFor(record) ? undefined : (stoppingSince ?? timestamp(now)),
    rolledBack:
      goal.cause === 'rollback'
        ? { revision: currentRevision, cause: rollbackCause(before, wishes) }
        : rolledBack,
  };
  const situation = { ...before, revision };
  const wait = (blockedBy: Readiness): Progress => ({
    revision,
    record,
    blockedBy: withStart(blockedBy, revision),
  });
  if (blockedBy) return { ...wait(blockedBy), record: planSavepoints(situation, wishes) };

  const step = planStop(situation, wishes, { ...goal, reason: 'update' });
  if (step.type === 'wait') return wait(step.readiness);
  if (step.type === 'record') return { revision, record: step.record, isDisruptive: goal.cause === 'change' };
  const origin = nextOrigin(situation, wishes, goal.next);
  if ('message' in origin) return wait(origin);
  // The first loss is made good at once; a failure would most likely recur.
  const pauseMs = backoffAfter((record.job.failures ?? 0) + Number(hasFailed(record.job)));
  if (goal.cause === 'restart' && ageMs(pendingSince, now) < pauseMs) {
    const cause = record.job.failureReasons?.join('; ');
    return wait(
      reconciling('BackingOff', `The job is launched again after ${pauseMs / 1000} s. Cause: ${cause}`),
    );
  }
  return launch(situation, wishes, goal, origin);
}

/** A revision is good once its job is healthy and can checkpoint, unless a rollback from it has been decided. */
function withVerdictOnTrial(
  { revision, record }: Situation,
  { isChanged, isUncertain, wanted }: Wishes,
): RevisionStatus {
  const isCondemned = revision.rolledBack?.revision === revision.currentRevision;
  if (isCondemned) return revision;
  const rolledBack = wanted && !isChanged && !isUncertain ? undefined : revision.rolledBack;
  return record.job.healthy &&
    !awaitsCheckpoint(record.job, numberOf(revision.currentRevision), TRIAL_WAIT_SECONDS)
    ? {
        ...revision,
        rolledBack,
        stableRevision: revision.currentRevision,
        stableJarDigest: record.job.jarDigest,
        trialSince: undefined,
      }
    : { ...revision, rolledBack };
}

export function planJob(seen: Situation, given: Wishes): Progress {
  const revision = { ...withVerdictOnTrial(seen, given), silentSince: silenceBeganAt(seen) };
  const situation = { ...seen, revision };
  const wishes =
    revision.stableRevision === revision.currentRevision ? { ...given, stable: undefined } : given;
  const { record } = situation;
  if (wishes.tenure?.role === 'Retire' && record.job.tenure?.leaseSeconds && !isSettled(record.job))
    return { revision, record: relinquished(record) };
  if (wishes.halt) return halt(situation, wishes, wishes.halt);
  const superseded = outranking(record, wishes);
  if (superseded) return { revision, record, blockedBy: superseded };

  const goal = goalOf(situation, wishes);
  // A job that is down is not kept waiting for a new spec that cannot be launched yet, and gets none of it.
  const without = { ...wishes, wanted: undefined };
  const blockedBy = goal?.cause === 'change' ? goal.next.blockedBy : undefined;
  const isSlowCheck =
    blockedBy?.reason === 'Preflight' && ageMs(revision.pendingSince, situation.now) >= CHECK_PATIENCE_MS;
  const meanwhile = (blockedBy?.type === 'Stalled' || isSlowCheck) && goalOf(situation, without);
  if (meanwhile) return pursue(situation, without, meanwhile);
  if (goal) return pursue(situation, wishes, goal);
  return {
    revision: {
      ...revision,
      nextRevision: revision.currentRevision,
      pendingSince: undefined,
      stoppingSince: undefined,
    },
    record: planSavepoints(situation, wishes),
  };
}
