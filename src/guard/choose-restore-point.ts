// Picks the state that a run starts from. Pure: `find-restore-point.ts` does the reading.
//
// If anything has run since the operator last knew the job's state, that run's newest state is taken:
// its final savepoint, else its newest complete checkpoint, else what it was itself restored from. The
// last is allowed only while nothing shows that it completed a checkpoint. Periodic savepoints never
// count: they commit no output, and the job may have gone back behind them since.
import type { ArchivedJob, StoredSavepoint, StoredSnapshot } from './read-checkpoints.ts';
import { under } from './location.ts';
import type { JobEnded, GuardRequest, Refused } from './protocol.ts';
import { checkpointsOf, epochOf, type RunClaim, type Run } from './runs.ts';

/** Where to look for the state that the job's last run left. */
export interface RestoreSource {
  type: 'source';
  /** Absent if the job ran with no guard. */
  run?: Run;
  jobId: string;
  checkpoints: string;
  hadCheckpoints: boolean;
}

export interface StoredState {
  checkpoint?: StoredSnapshot;
  savepoint?: StoredSavepoint;
  end?: ArchivedJob;
}

export interface ChosenRestorePoint {
  type: 'chosen';
  path: string | undefined;
  /** The last run wrote this state, so the runs before it can be deleted. */
  supersedesOlderRuns: boolean;
}

const refuse = (reason: Refused['reason'], message: string): Refused => ({
  type: 'refused',
  reason,
  message,
});
const chosen = (path: string | undefined, supersedesOlderRuns = false): ChosenRestorePoint => ({
  type: 'chosen',
  path,
  supersedesOlderRuns,
});

function restoreSourceOf(run: Run, seenIn?: string): RestoreSource {
  const known = run.checkpointsIn ?? seenIn;
  const checkpoints = known ?? under(checkpointsOf(run.directory), run.jobId);
  return { type: 'source', run, jobId: run.jobId, checkpoints, hadCheckpoints: known !== undefined };
}

/**
 * Whether the user asked for a restore point since the last run. A request that it used too was only left in the
 * manifest.
 */
function isNewRequest({ origin: { request } }: GuardRequest, last: Run): boolean {
  return request !== undefined && !last.used.includes(request);
}

const leftBy = ({ directory }: Run): Refused =>
  refuse('EarlierState', `Another resource of this name or key has state in ${directory}`);

/** Whether a copy of the same job made the claim: this resource, or one that a hub placed before or after it. */
export function sharesLineage(request: GuardRequest, { uid, lineage = uid }: RunClaim): boolean {
  return uid === request.uid || lineage === request.lineage;
}

/**
 * The choice for a job that a hub moves between clusters. Undefined unless the store knows more than this
 * resource's status.
 */
function chooseAmongCopies(
  request: GuardRequest,
  last: Run,
): RestoreSource | ChosenRestorePoint | Refused | undefined {
  const { type, path, since, sinceEpoch = 0, inherited } = request.origin;
  if (!sharesLineage(request, last)) {
    const isAsked = type === 'Requested' || type === 'Latest' || type === 'First';
    return isAsked && !request.origin.witness ? undefined : leftBy(last);
  }
  if (last.uid === request.uid && !(inherited && last.launch < since)) return undefined;
  if (epochOf(last.directory) < sinceEpoch) return request.origin.witness ? undefined : chosen(path);
  // The request is in the spec of every copy, and only the first to run acts on it.
  return type !== 'Latest' && isNewRequest(request, last) ? chosen(path) : restoreSourceOf(last);
}

export function chooseSource(
  request: GuardRequest,
  last: Run | undefined,
): RestoreSource | ChosenRestorePoint | Refused {
  return (last && request.lineage && chooseAmongCopies(request, last)) || chooseFromOwnHistory(request, last);
}

/** Only a job's first launch, here or anywhere, may take "no run" for "no state yet". */
function chooseWithNoRun({
  store,
  origin: { type, path, since, inherited },
}: GuardRequest): ChosenRestorePoint | Refused {
  return type === 'Latest' && !path && since > 1 && !inherited
    ? refuse('StateMissing', `The latest state was asked for, but ${store} holds no run of the job`)
    : chosen(path);
}

function chooseFromOwnHistory(
  request: GuardRequest,
  last: Run | undefined,
): RestoreSource | ChosenRestorePoint | Refused {
  const { type, path, since, witness } = request.origin;
  const own = last?.uid === request.uid ? last : undefined;
  const ranSince = own && own.launch >= since && own.launch <= request.launch ? own : undefined;
  if (ranSince && ranSince.launch >= (witness?.launch ?? 0)) {
    // A launch with a sidecar may have had several runs, and the operator cannot tell whose checkpoint it saw.
    const isWitnessed = witness?.launch === ranSince.launch && !ranSince.isWatched;
    return restoreSourceOf(ranSince, isWitnessed ? witness.directory : undefined);
  }
  if (witness) {
    const jobId = witness.directory.split('/').at(-1) ?? '';
    return { type: 'source', jobId, checkpoints: witness.directory, hadCheckpoints: true };
  }
  if (!last) return chooseWithNoRun(request);
  if (type === 'Requested') return chosen(path);
  if (type === 'Latest') return restoreSourceOf(last);
  if (own && own.launch > request.launch)
    return refuse(
      'EarlierState',
      `A later launch than this resource's status knows of ran in ${own.directory}`,
    );
  if (type === 'Handover') return chosen(path, own !== undefined && path !== undefined);
  return isNewRequest(request, last) ? chosen(path) : leftBy(last);
}

function stoppedWith({ checkpoint, savepoint, end }: StoredState): string | Refused | undefined {
  if (end?.savepoint) return end.savepoint;
  if (!savepoint || savepoint.id <= (checkpoint?.id ?? -1)) return undefined;
  return savepoint.stoppedJob
    ? savepoint.path
    : refuse('StateMissing', `This Flink does not record whether the job stopped with ${savepoint.path}`);
}

/** Whether another copy's run has stopped: its lease has been waited out, or a hub has said so. */
function hasStopped(request: GuardRequest, run: Run): boolean {
  return run.leaseMs !== undefined || (request.stopped?.includes(epochOf(run.directory)) ?? false);
}

function staysEnded(request: GuardRequest, run: Run | undefined, end: ArchivedJob | undefined): boolean {
  const { inherited, since } = request.origin;
  if (run?.uid === request.uid && (!inherited || run.launch >= since))
    return request.isRecovery || run.launch === request.launch;
  // Another copy's end is final only if it was cancelled. After a failure or a stop, the failover should resume the
  // job.
  return run !== undefined && sharesLineage(request, run) && request.isRecovery && end?.state === 'CANCELED';
}

export function chooseFromStoredState(
  request: GuardRequest,
  source: RestoreSource,
  stored: StoredState,
): ChosenRestorePoint | JobEnded | Refused {
  const { run } = source;
  const { checkpoint, end } = stored;
  const savepoint = stoppedWith(stored);
  if (typeof savepoint === 'object') return savepoint;

  const isOver = staysEnded(request, run, end);
  if (savepoint) return isOver ? { type: 'ended', state: 'FINISHED', savepoint } : chosen(savepoint, true);
  if (end && (isOver || end.state === 'FINISHED')) return { type: 'ended', state: end.state };
  const isOurs =
    run !== undefined &&
    (run.uid === request.uid || (sharesLineage(request, run) && hasStopped(request, run)));
  // A request that was only left in the manifest resumes no job that may still be running.
  if (run && !isOurs && !end && !isNewRequest(request, run)) return leftBy(run);
  if (checkpoint) return chosen(checkpoint.path, run !== undefined);
  // With no sidecar and no archive, only the run's own operator can know that it completed no checkpoint.
  const isAccountedFor = isOurs || run?.isWatched || end !== undefined;
  if (!run || source.hadCheckpoints || end?.hadCheckpoints || !isAccountedFor)
    return refuse('StateMissing', `The job has run, but ${source.checkpoints} holds no complete checkpoint`);
  return chosen(run.restoredFrom);
}
