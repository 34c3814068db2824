// What the next launch starts from, once the last one is over. Where that is not known and no guard can
// find out, the answer is a stall: never older or empty state that nobody asked for.
import type { HandoverState, Tenure } from '../../../contracts/handover.ts';
import type { RestoreBaseline } from '../../../guard/protocol.ts';
import { isReadable } from '../../../guard/storage/schemes.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { JobState, RestorePoint } from '../model/job-state.ts';
import type { JobPolicy, NonceName, StateRequests } from '../model/job.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from './inputs.ts';
import { isNonceRequest, markNonceUsed, nonceRequestId, pendingNonce } from './nonces.ts';
import { ageMs, launchNumber, ownSavepoint, stopReasonOf, type JobRecord } from './record.ts';

const REMEMBERED_REQUESTS = 50;
/** The ids of the command line's restarts begin with this, and so do their digests. */
export const COMMAND_PREFIX = 'cli-';
const COMMAND_ID = /^cli-[0-9a-f]{8}-/;

type OriginResult = { type: 'found'; origin: RestoreBaseline } | { type: 'blocked'; blockedBy: Readiness };

const found = (origin: RestoreBaseline): OriginResult => ({ type: 'found', origin });
const blocked = (blockedBy: Readiness): OriginResult => ({ type: 'blocked', blockedBy });

/** The digests by which the one-shot requests are remembered, once they have been acted on. */
export function requestIdsOf({ restart, fromSavepoint, fromSavepointId = fromSavepoint }: StateRequests): {
  restart?: string;
  fromSavepoint?: string;
} {
  return {
    restart:
      restart && (COMMAND_ID.test(restart.id) ? COMMAND_PREFIX : '') + digest(['restart', restart.id], 12),
    fromSavepoint: fromSavepointId ? digest(['fromSavepoint', fromSavepointId], 12) : undefined,
  };
}

/**
 * Earlier requests are remembered too, so that going back to an older manifest replays nothing. A launch answers
 * the nonces of snapshots only if it is the first.
 */
export function markRequestsUsed(
  used: string[] = [],
  policy: StateRequests | undefined,
): string[] | undefined {
  const ids = Object.values(policy ? requestIdsOf(policy) : {}).filter((id) => id !== undefined);
  const all = [...used.filter((id) => !ids.includes(id)), ...ids];
  // The command line's requests are counted apart, or nightly resumes would push out one that still stands in Git.
  const newest = (isCommands: boolean): string[] =>
    all.filter((id) => id.startsWith(COMMAND_PREFIX) === isCommands).slice(-REMEMBERED_REQUESTS);
  const kept = new Set([...newest(true), ...newest(false), ...all.filter(isNonceRequest)]);
  const answered: NonceName[] =
    used.length > 0 ? ['restart', 'redeploy'] : ['restart', 'redeploy', 'savepoint', 'checkpoint'];
  return answered.reduce(
    (marked, name) => markNonceUsed(marked, name, policy?.nonces?.[name]),
    all.length > 0 ? all.filter((id) => kept.has(id)) : undefined,
  );
}

/** The user's choice of state, if it has not been acted on yet. `restart` beats `fromSavepoint`. */
export function pendingRequest(
  policy: StateRequests,
  job: JobState | undefined,
): Omit<RestoreBaseline, 'since'> | undefined {
  const { restart, fromSavepoint } = policy;
  const ids = requestIdsOf(policy);
  const isNew = (id: string | undefined): boolean => id !== undefined && !job?.usedRequests?.includes(id);
  if (isNew(ids.restart)) {
    const type = restart?.from === 'Latest' ? 'Latest' : 'Requested';
    return { type, path: restart?.savepoint, request: ids.restart };
  }
  if (fromSavepoint && isNew(ids.fromSavepoint))
    return { type: 'Requested', path: fromSavepoint, request: ids.fromSavepoint };
  const redeploy = pendingNonce(policy, job, 'redeploy');
  if (redeploy && fromSavepoint)
    return { type: 'Requested', path: fromSavepoint, request: nonceRequestId('redeploy', redeploy) };
  const upgrade = pendingNonce(policy, job, 'restart');
  return upgrade ? { type: 'Latest', request: nonceRequestId('restart', upgrade) } : undefined;
}

/** Whether the next upgrade drops the job's state: for other state that was named, or because its policy does. */
export function dropsState(policy: JobPolicy, job: JobState): boolean {
  const { type, request } = pendingRequest(policy, job) ?? {};
  const isLatestAsked = request !== undefined && request === requestIdsOf(policy).restart;
  return type === 'Requested' || (policy.upgradeFrom === 'empty' && !isLatestAsked);
}

/** A request in a new resource may be left over from an earlier one, which only the guard can tell. */
export function firstOrigin(
  policy: StateRequests,
  request = pendingRequest(policy, undefined),
): RestoreBaseline {
  return request?.type === 'Latest'
    ? { ...request, path: policy.fromSavepoint || undefined, since: 1 }
    : { ...request, type: 'First', since: 1 };
}

/** The state that a copy in another cluster has left, if that copy had the job after this one's last launch. */
export function findInheritedState(
  tenure: Tenure | undefined,
  job: JobState | undefined,
): HandoverState | undefined {
  const { legacy: handoverState } = tenure ?? {};
  const isNewer = !job || (job.state !== 'Running' && (handoverState?.epoch ?? 0) > (job.tenure?.epoch ?? 0));
  return isNewer ? handoverState : undefined;
}

export function inheritedOrigin(
  handoverState: HandoverState,
  desired: DesiredJob,
  next: LaunchTarget,
  since: number,
): OriginResult {
  const { epoch = 0, hasRun, store, run, used, state } = handoverState;
  const { policy } = desired;
  const request = pendingRequest(policy, { usedRequests: used });
  // Only a guard can tell whether a copy that was cut off has acted on the request.
  if (request?.type === 'Requested' && (state || !next.guard))
    return found({ ...request, since, sinceEpoch: epoch + 1 });
  if (state)
    return found({
      type: 'Handover',
      path: state.path,
      since,
      sinceEpoch: epoch + 1,
      inherited: { store, run },
    });
  if (next.guard) return found({ ...firstOrigin(policy, request), since, inherited: { store, run, hasRun } });
  if (!hasRun) return found({ ...firstOrigin(policy), since });
  if (policy.upgradeFrom === 'empty') return found({ type: 'Requested', since });
  return blocked(
    stalled(
      'StateUnknown',
      `The job has run in another cluster, which handed no state over, and no guard can find it. ${describeRestartOptions(desired)}`,
    ),
  );
}

export function describeRestartOptions({ wording }: DesiredJob, savepoint = '<path>'): string {
  return `To go on, set ${wording.restartFromSavepoint(savepoint)}`;
}

function unknownState({ job }: JobRecord, desired: DesiredJob): Readiness {
  const { checkpointDirectory } = desired;
  const seenIn = job.origin?.witness?.directory;
  const folder = seenIn || (checkpointDirectory && `${checkpointDirectory.replace(/\/$/, '')}/${job.id}`);
  const leads = [
    folder && `the highest chk-N folder with a _metadata file in ${folder}`,
    job.savepointLocation && `its last savepoint, ${job.savepointLocation}`,
    job.origin?.path && `what it started from, ${job.origin.path}`,
  ].filter(Boolean);
  const where = leads.length > 0 ? ` Its newest state is ${leads.join('; failing that, ')}.` : '';
  const cause = job.failureReasons?.join('; ');
  const unseen = !job.startTime && cause ? ` before its job was seen (${cause})` : '';
  return job.state === 'Lost'
    ? stalled(
        'JobLost',
        `The JobManager was lost${unseen}, and no guard can find the job's state.${where} ${describeRestartOptions(desired)}`,
      )
    : stalled(
        'StateUnknown',
        `The job's last checkpoint is not known to be retained.${where} ${describeRestartOptions(desired)}`,
      );
}

/** Why the next launch must not start from this restore point, if it must not. */
export function whyNotRestorable(
  point: RestorePoint,
  { record, now }: JobObservation,
  desired: DesiredJob,
  next: LaunchTarget,
): Readiness | undefined {
  if (point.type === 'Unknown') return unknownState(record, desired);
  if (point.type === 'HighAvailability')
    return reconciling(
      'Stopping',
      "Waiting for the pods to go, before the job's last checkpoint is read from Flink's ConfigMaps",
    );
  if (
    point.path &&
    point.type !== 'Unchanged' &&
    !(desired.running.isDurable(point.path) && next.isDurable(point.path))
  ) {
    return stalled(
      'StateUnreachable',
      `The new pods could not read the job's state at ${point.path}. Mount its volume on the JobManager and the TaskManagers. ${describeRestartOptions(desired)}`,
    );
  }
  const isFinal = point.type === 'Finished' || (point.type === 'Savepoint' && record.job.finalSavepoint);
  if (
    !isFinal &&
    ageMs(point.time ?? record.job.startTime, now) > (desired.policy.maxStateAgeMs ?? Infinity)
  ) {
    return stalled(
      'StateTooOld',
      `The job's newest state is older than ${desired.wording.fields.maxStateAge}. Raise that. ${describeRestartOptions(desired)}`,
    );
  }
  return undefined;
}

/** Whether a guard beside the next launch could find what this one leaves. */
export function isTraceable({ job }: JobRecord, next: LaunchTarget): boolean {
  const seenIn = job.origin?.witness?.directory;
  return (
    next.guard !== undefined &&
    job.checkpointing !== false &&
    (job.guard !== undefined || (!!seenIn && isReadable(seenIn)))
  );
}

function carriedOver(record: JobRecord, next: LaunchTarget, number: number): RestoreBaseline {
  const { guard, origin = { type: 'Handover', since: number } } = record.job;
  const savepoint = ownSavepoint(record);
  const stores = [...new Set([...(origin.stores ?? []), ...(guard ? [guard.store] : [])])].filter(
    (store) => store !== next.guard?.store,
  );
  return {
    ...origin,
    // Once the job has started here, its guard has waited out the copy before it.
    inherited: record.job.startTime ? undefined : origin.inherited,
    stores: stores.length > 0 ? stores : undefined,
    stoppingIn: stopReasonOf(savepoint) ? savepoint?.directory : origin.stoppingIn,
  };
}

/** The restore point of a job that ended without Flink telling how, or that was never seen. */
export function pointUnseen(record: JobRecord, { policy }: DesiredJob): RestorePoint {
  const { job } = record;
  const unchanged: RestorePoint = { type: 'Unchanged', path: job.fromSavepoint };
  if (job.state !== 'Lost' && job.state !== 'Running') return unchanged;
  if (job.checkpointing !== false || stopReasonOf(ownSavepoint(record))) return { type: 'Unknown' };
  // With no checkpoints nothing has been committed since, so here even a periodic savepoint counts.
  if (ageMs(job.startTime, Date.parse(job.savepointTime ?? '')) > 0)
    return { type: 'Savepoint', path: job.savepointLocation, time: job.savepointTime };
  return policy.restartsOnFailure || policy.restartsOnLoss ? unchanged : { type: 'Unknown' };
}

/** The guard refused the origin that it was given, so only the store can say what is newest. */
function isOriginRefused({ guard, origin, startTime }: JobState): boolean {
  const reason = guard?.refusal?.reason;
  return (
    reason === 'EarlierState' ||
    reason === 'Superseded' ||
    (reason !== undefined && origin?.request !== undefined && !origin.witness && !startTime)
  );
}

/** The newest state that was known before a refused launch, for a store that turns out to have no run. */
function beforeRefusal({ finalSavepoint, savepointLocation, origin }: JobState): string | undefined {
  if (finalSavepoint) return savepointLocation;
  return origin?.type === 'Requested' ? undefined : origin?.path;
}

/**
 * The origin after a launch that made no state. What a guard chose is unknown until the guard, or the running job,
 * has said so.
 */
function unguardedOrigin(job: JobState, since: number): RestoreBaseline | undefined {
  if (job.guard && !job.guard.checkpoints && !job.healthy) return undefined;
  return {
    type: job.origin?.type === 'First' && !job.startTime ? 'First' : 'Handover',
    path: job.fromSavepoint,
    request: job.origin?.request,
    since,
  };
}

/** Where the job's own state is, now that its launch is over. */
function ownOrigin(observed: JobObservation, desired: DesiredJob, next: LaunchTarget): OriginResult {
  const { record, revision } = observed;
  const { job } = record;
  const launch = launchNumber(revision.currentRevision);
  const since = launch + 1;
  const point = job.restorePoint ?? pointUnseen(record, desired);
  if (point.type === 'Unknown' && isTraceable(record, next)) return found(carriedOver(record, next, launch));
  const blockedBy = whyNotRestorable(point, observed, desired, next);
  if (blockedBy) return blocked(blockedBy);
  const sinceEpoch = job.tenure?.epoch;
  if (point.type === 'Finished')
    return found({ type: 'Requested', path: desired.policy.fromSavepoint || undefined, since, sinceEpoch });
  if (point.type !== 'Unchanged')
    return found({ type: 'Handover', path: point.path, since, sinceEpoch, store: job.guard?.store });
  if (next.guard && job.guard) return found(carriedOver(record, next, launch));
  const origin = unguardedOrigin(job, since);
  return origin ? found(origin) : blocked(unknownState(record, desired));
}

/** `isDropped`: the next launch is not to have the job's state. */
export function nextOrigin(
  observed: JobObservation,
  desired: DesiredJob,
  next: LaunchTarget,
  isDropped = false,
): OriginResult {
  const { job } = observed.record;
  const since = launchNumber(observed.revision.currentRevision) + 1;
  const inheritedState = findInheritedState(desired.tenure, job);
  if (inheritedState) return inheritedOrigin(inheritedState, desired, next, since);
  const request = desired.wanted && pendingRequest(desired.policy, job);
  if (request?.type === 'Requested') return found({ ...request, since });
  const afresh: RestoreBaseline = { type: 'Requested', since, sinceEpoch: job.tenure?.epoch };
  if (isDropped) return found({ ...afresh, request: request?.request });
  if (request && next.guard && isOriginRefused(job))
    return found({ ...request, path: beforeRefusal(job), since });

  const own = ownOrigin(observed, desired, next);
  if (own.type === 'found' || own.blockedBy.type !== 'Stalled' || desired.policy.upgradeFrom !== 'empty')
    return own;
  // A job that keeps no state across upgrades would rather begin again than wait for a person.
  return found({ ...afresh, path: job.origin?.type === 'Requested' ? job.origin.path : undefined });
}
