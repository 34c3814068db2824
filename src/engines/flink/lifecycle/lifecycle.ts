// The one lifecycle of a job, whichever way it is launched. It only changes the record in status: effects
// follow in a later pass, once that record is stored, so a crash at any point resumes where it was.
//
// In order, a job is: halted if the user wants it so; launched anew for a request or a changed spec;
// rolled back; launched again after a stop, a loss or a failure; or else left to run and take savepoints.
import type { RestoreBaseline } from '../../../guard/protocol.ts';
import { reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { JobState, RevisionState, StopReason } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import { withoutNumber } from '../model/naming.ts';
import { awaitsCheckpoint, describeLag, TRIAL_WAIT_SECONDS } from './checkpoint-lag.ts';
import { formerLeaseStores } from './former-leases.ts';
import { abandonJob, supersededCondition } from './handover.ts';
import { checkHealth } from './health-check.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from './inputs.ts';
import {
  dropsState,
  findInheritedState,
  firstOrigin,
  inheritedOrigin,
  nextOrigin,
  pendingRequest,
  pointUnseen,
} from './origin.ts';
import { withWaitingSince, type JobPlan } from './plan.ts';
import {
  ageMs,
  hasFailed,
  hasRestorePoint,
  launchNumber,
  rollbackSecondsOf,
  STATE_AFTER,
  stoppingFor,
  type JobRecord,
} from './record.ts';
import { backoffAfter, planSavepoints } from './savepoints.ts';
import { silenceBeganAt } from './stop-deadline.ts';
import { planStop, type StopRequest } from './stop.ts';
import { beginLaunch } from './transitions.ts';

/** How long a job that is down waits for the check of a new spec, which would save it one launch. */
const CHECK_PATIENCE_MS = 30_000;

const ALIVE = new Set<JobState['state']>(['Pending', 'Deploying', 'Running', 'Lost']);

type Relaunch = Omit<StopRequest, 'reason'> & { cause: 'change' | 'rollback' | 'resume' | 'restart' };

function launchedRevision(target: LaunchTarget, number: number): RevisionState & { launchId: string } {
  const name = `${target.name}-${number}`;
  return { currentRevision: name, nextRevision: name, launchId: target.idOf(name) };
}

export function planFirstLaunch(desired: DesiredJob, now: number): JobPlan {
  const { wanted, policy, halt, wording, tenure } = desired;
  if (!wanted || halt) return { revision: {}, isHalted: halt !== undefined };
  if (wanted.blockedBy) return { revision: {}, blockedBy: wanted.blockedBy };
  if (policy.restart?.from === 'Latest' && !tenure?.legacy && !wanted.guard && !policy.fromSavepoint) {
    const message = `${wording.fields.restart} asks for the latest state, which only a guard could find; name a savepoint, or remove it`;
    return { revision: {}, blockedBy: stalled('StateUnknown', message) };
  }
  const inherited = tenure?.legacy && inheritedOrigin(tenure.legacy, desired, wanted, 1);
  if (inherited?.type === 'blocked') return { revision: {}, blockedBy: inherited.blockedBy };
  const first = firstOrigin(policy);
  const isChosen = policy.ignoresEarlierState && first.type === 'First';
  const origin = inherited?.origin ?? (isChosen ? { ...first, type: 'Requested' } : first);
  const revision = launchedRevision(wanted, 1);
  const request = { id: revision.launchId, number: 1, target: wanted, using: policy, isRestart: false };
  return { revision, record: beginLaunch(undefined, { ...request, origin, tenure }, now) };
}

/** Why the present revision must give way to the last good one, if it must. */
function rollbackCause(
  { revision, record: { job }, report, startFailure, now }: JobObservation,
  desired: DesiredJob,
): string | undefined {
  const seconds = rollbackSecondsOf(desired.policy);
  if (!desired.stable || seconds === 0 || desired.stable.name === desired.running.name) return undefined;
  if (revision.rolledBack) return revision.rolledBack.cause;
  if (hasFailed(job)) return job.failureReasons?.join('; ') ?? 'it failed';
  if (!ALIVE.has(job.state)) return undefined;
  const seen = report.type === 'answered' ? report : undefined;
  if (startFailure && !seen?.job?.tasksRunning) return startFailure;
  if (ageMs(revision.trialSince, now) < seconds * 1000) return undefined;
  // A launch with no checkpoint has committed no output, so going back to the state that it started from doubles
  // none.
  if (job.checkpointLag?.isFirst) return describeLag(job.checkpointLag);
  // A healthy job that only awaits its first checkpoint is not given up for a poll that failed.
  if (seen?.job?.tasksRunning || (job.healthy && report.type === 'unreachable')) return undefined;
  return `it was not healthy after ${seconds} s${seen?.failure ? `: ${seen.failure}` : ''}`;
}

/**
 * Whether the job must be launched again because its hub's policy has gained failover. A launch with no lease of
 * its own, or from before a hub had the job, is left to the user: neither upgrading Spillway nor handing a job to
 * a hub restarts it.
 */
function lacksFailover(job: JobState, { canFailOver = false }: LaunchTarget): boolean {
  const { guard, tenure } = job;
  return (
    canFailOver && Boolean(guard?.leaseSeconds && tenure && !tenure.leaseSeconds) && !hasRestorePoint(job)
  );
}

function isStoppingToResume(record: JobRecord): boolean {
  const reason = stoppingFor(record);
  return reason !== undefined && STATE_AFTER[reason] !== 'Cancelled';
}

function findRelaunch(observed: JobObservation, desired: DesiredJob): Relaunch | undefined {
  const { revision, record } = observed;
  const { wanted, running, stable, policy } = desired;
  const { job } = record;
  const request = wanted && pendingRequest(policy, job);
  const isGivenUp = wanted?.name === withoutNumber(revision.rolledBack?.revision ?? '');
  if (wanted && (request || (desired.isChanged && !isGivenUp)))
    return { cause: 'change', next: wanted, state: dropsState(policy, job) ? 'discarded' : undefined };
  // Another copy has run since, so nothing that this one remembers counts.
  if (wanted && findInheritedState(desired.tenure, job)) return { cause: 'change', next: wanted };
  // A spec that cannot be acted on neither resumes a job nor drops its state.
  if (!wanted && policy.suspendsLikeUpgrade && job.state === 'Suspended') return undefined;
  if (stable && rollbackCause(observed, desired))
    return {
      cause: 'rollback',
      next: stable,
      state: wanted && policy.upgradeFrom === 'empty' ? 'discarded' : 'unfit',
    };
  // If the spec has turned bad since, what ran returns.
  return findReturn(record, wanted && !desired.isChanged ? wanted : running, policy);
}

/** Why the job is launched again as it was, if it is. A stop that has begun is seen through. */
function findReturn(record: JobRecord, next: LaunchTarget, policy: JobPolicy): Relaunch | undefined {
  const { job } = record;
  if (job.state === 'Suspended' && job.cancelledFor !== 'move' && policy.upgradeFrom === 'empty')
    return { cause: 'resume', next, state: 'discarded' };
  if (job.state === 'Updating' || job.state === 'Suspended') return { cause: 'resume', next };
  if (isStoppingToResume(record)) return { cause: 'resume', next, isUndone: true };
  if (lacksFailover(job, next)) return { cause: 'resume', next };
  if (job.unhealthy && job.state === 'Running') return { cause: 'resume', next, state: 'unfit' };
  const isRetried = hasFailed(job) && policy.restartsOnFailure;
  return job.state === 'Lost' || isRetried ? { cause: 'restart', next } : undefined;
}

function stopRequestFor(reason: StopReason, { policy, running, resumed }: DesiredJob): StopRequest {
  const isUnsaved = reason === 'deletion' ? policy.onDeletion === 'cancel' : policy.upgradeFrom === 'empty';
  return {
    reason,
    next: (reason === 'update' && resumed) || running,
    state: isUnsaved ? 'discarded' : undefined,
    isLikeUpgrade: reason === 'suspend' && policy.suspendsLikeUpgrade,
  };
}

function halt(observed: JobObservation, desired: DesiredJob, reason: StopReason): JobPlan {
  const { record, now } = observed;
  const {
    currentRevision,
    pendingSince = timestamp(now),
    stoppingSince = timestamp(now),
  } = observed.revision;
  const revision = { ...observed.revision, nextRevision: currentRevision, pendingSince, stoppingSince };
  const stop = stopRequestFor(reason, desired);
  const step = planStop({ ...observed, revision }, desired, stop);
  if (step.type === 'record') return { revision, record: step.record };
  if (step.type === 'wait')
    return { revision, record, blockedBy: withWaitingSince(step.readiness, revision) };

  const { job } = record;
  const neverStarted =
    job.state === 'Pending' ||
    job.state === 'Deploying' ||
    (job.state === 'DeployFailed' && reason === 'move');
  const isUnseen = neverStarted || (stop.isLikeUpgrade && !hasRestorePoint(job));
  const ended = {
    ...job,
    state: STATE_AFTER[reason],
    restorePoint: isUnseen ? pointUnseen(record, desired) : job.restorePoint,
  };
  // A job that is cut off gives no savepoint. The next copy's guard finds its state.
  const isCutOff = job.state === 'Running' || (job.state === 'Lost' && job.guard !== undefined);
  if (reason === 'move' && isCutOff) return { revision, record: abandonJob(record) };
  const isMarked =
    neverStarted || stop.isLikeUpgrade || job.state === 'Updating' || job.state === 'Suspended';
  return {
    revision: { ...revision, pendingSince: undefined, stoppingSince: undefined },
    record: isMarked ? { ...record, job: ended } : record,
    isHalted: true,
  };
}

function launch(
  observed: JobObservation,
  desired: DesiredJob,
  { cause, next }: Relaunch,
  origin: RestoreBaseline,
): JobPlan {
  const { revision, record, now } = observed;
  const number = launchNumber(revision.currentRevision) + 1;
  const launched = launchedRevision(next, number);
  const using = cause === 'change' ? desired.policy : undefined;
  // A rollback would undo the user's choice of state, or keep it for code that it was not chosen for.
  const isChosen = using && pendingRequest(using, record.job)?.type === 'Requested';
  const request = {
    id: launched.launchId,
    number,
    target: next,
    origin,
    using,
    isRestart: cause === 'restart',
    tenure: desired.tenure,
    formerLeaseStores: formerLeaseStores(observed, desired.running),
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

function planRelaunch(before: JobObservation, desired: DesiredJob, relaunch: Relaunch): JobPlan {
  const { record, now } = before;
  const { currentRevision, pendingSince = timestamp(now), stoppingSince, rolledBack } = before.revision;
  const { blockedBy } = relaunch.next;
  const revision: RevisionState = {
    ...before.revision,
    nextRevision: `${relaunch.next.name}-${launchNumber(currentRevision) + 1}`,
    pendingSince,
    stoppingSince: blockedBy && !stoppingFor(record) ? undefined : (stoppingSince ?? timestamp(now)),
    rolledBack:
      relaunch.cause === 'rollback'
        ? { revision: currentRevision, cause: rollbackCause(before, desired) }
        : rolledBack,
  };
  const observed = { ...before, revision };
  const wait = (blockedBy: Readiness): JobPlan => ({
    revision,
    record,
    blockedBy: withWaitingSince(blockedBy, revision),
  });
  if (blockedBy) return { ...wait(blockedBy), record: planSavepoints(observed, desired) };

  const step = planStop(observed, desired, { ...relaunch, reason: 'update' });
  if (step.type === 'wait') return wait(step.readiness);
  if (step.type === 'record')
    return { revision, record: step.record, isDisruptive: relaunch.cause === 'change' };
  const start = nextOrigin(observed, desired, relaunch.next, relaunch.state === 'discarded');
  if (start.type === 'blocked') return wait(start.blockedBy);
  // A job that is lost for the first time is launched again at once. One that failed would most likely fail again.
  const pauseMs = backoffAfter((record.job.failures ?? 0) + Number(hasFailed(record.job)));
  if (relaunch.cause === 'restart' && ageMs(pendingSince, now) < pauseMs) {
    const cause = record.job.failureReasons?.join('; ');
    return wait(
      reconciling('BackingOff', `The job is launched again after ${pauseMs / 1000} s. Cause: ${cause}`),
    );
  }
  return launch(observed, desired, relaunch, start.origin);
}

/** A revision is good once its job is healthy and can checkpoint, unless a rollback from it has been decided. */
function markStableIfHealthy(
  { revision, record }: JobObservation,
  { isChanged, isUncertain, wanted }: DesiredJob,
): RevisionState {
  const isRolledBack = revision.rolledBack?.revision === revision.currentRevision;
  if (isRolledBack) return revision;
  const rolledBack = wanted && !isChanged && !isUncertain ? undefined : revision.rolledBack;
  return record.job.healthy &&
    !awaitsCheckpoint(record.job, launchNumber(revision.currentRevision), TRIAL_WAIT_SECONDS)
    ? {
        ...revision,
        rolledBack,
        stableRevision: revision.currentRevision,
        stableJarDigest: record.job.jarDigest,
        trialSince: undefined,
      }
    : { ...revision, rolledBack };
}

function markExpired(job: JobState, { keepEndedMs = Infinity }: JobPolicy, now: number): JobState {
  return hasRestorePoint(job) && ageMs(job.completionTime, now) >= keepEndedMs
    ? { ...job, isExpired: true }
    : job;
}

export function planJob(seen: JobObservation, given: DesiredJob): JobPlan {
  const revision = { ...markStableIfHealthy(seen, given), silentSince: silenceBeganAt(seen) };
  const job = markExpired(checkHealth(seen, given.policy.healthCheck), given.policy, seen.now);
  const observed = { ...seen, revision, record: { ...seen.record, job } };
  const desired = {
    ...given,
    // A spec that cannot be acted on asks for nothing, and the one that was launched may have older nonces.
    policy: given.wanted ? given.policy : { ...given.policy, nonces: undefined },
    stable: revision.stableRevision === revision.currentRevision ? undefined : given.stable,
  };
  const { record } = observed;
  if (desired.tenure?.role === 'Retire' && record.job.tenure?.leaseSeconds && !hasRestorePoint(record.job))
    return { revision, record: abandonJob(record) };
  if (desired.halt) return halt(observed, desired, desired.halt);
  const superseded = supersededCondition(record, desired);
  if (superseded) return { revision, record, blockedBy: superseded };

  const relaunch = findRelaunch(observed, desired);
  // A job that is down does not wait for a new spec that cannot be launched yet: the running spec is launched again.
  const without = { ...desired, wanted: undefined };
  const blockedBy = relaunch?.cause === 'change' ? relaunch.next.blockedBy : undefined;
  const isSlowCheck =
    blockedBy?.reason === 'Preflight' && ageMs(revision.pendingSince, observed.now) >= CHECK_PATIENCE_MS;
  const meanwhile = (blockedBy?.type === 'Stalled' || isSlowCheck) && findRelaunch(observed, without);
  if (meanwhile) return planRelaunch(observed, without, meanwhile);
  if (relaunch) return planRelaunch(observed, desired, relaunch);
  return {
    revision: {
      ...revision,
      nextRevision: revision.currentRevision,
      pendingSince: undefined,
      stoppingSince: undefined,
    },
    record: planSavepoints(observed, desired),
  };
}
