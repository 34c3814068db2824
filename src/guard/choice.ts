// Picks the state that a run starts from. Pure: `begin.ts` does the reading.
//
// If anything has run since the operator last knew the job's state, that run's newest state is taken:
// its final savepoint, else its newest complete checkpoint, else what it was itself restored from. The
// last is allowed only while nothing shows that it completed a checkpoint. Periodic savepoints never
// count: they commit no output, and the job may have gone back behind them since.
import type { End, Savepoint, Snapshot } from './evidence.ts';
import { under } from './location.ts';
import type { Ending, Order, Refusal } from './protocol.ts';
import { checkpointsOf, epochOf, type Claim, type Run } from './runs.ts';

/** Where to look for the state of the last thing that ran. */
export interface Trail {
  type: 'trail';
  /** Absent if it ran with no guard. */
  run?: Run;
  jobId: string;
  checkpoints: string;
  hadCheckpoints: boolean;
}

export interface Evidence {
  checkpoint?: Snapshot;
  savepoint?: Savepoint;
  end?: End;
}

export interface Choice {
  type: 'chosen';
  path: string | undefined;
  /** The predecessor made this state, so nothing older is needed. */
  supersedesOlderRuns: boolean;
}

const refuse = (reason: Refusal['reason'], message: string): Refusal => ({
  type: 'refused',
  reason,
  message,
});
const chosen = (path: string | undefined, supersedesOlderRuns = false): Choice => ({
  type: 'chosen',
  path,
  supersedesOlderRuns,
});

function trailOf(run: Run, seenIn?: string): Trail {
  const known = run.checkpointsIn ?? seenIn;
  const checkpoints = known ?? under(checkpointsOf(run.directory), run.jobId);
  return { type: 'trail', run, jobId: run.jobId, checkpoints, hadCheckpoints: known !== undefined };
}

/** A request that the last run had used as well was left in the manifest, and is no decision about that run. */
function isNewRequest({ origin: { request } }: Order, last: Run): boolean {
  return request !== undefined && !last.used.includes(request);
}

const leftBy = ({ directory }: Run): Refusal =>
  refuse('EarlierState', `Another resource of this name or key has state in ${directory}`);

/** Whether a copy of the same job made the claim: this resource, or one that a hub placed before or after it. */
export function isKin(order: Order, { uid, lineage = uid }: Claim): boolean {
  return uid === order.uid || lineage === order.lineage;
}

/** For a job that a hub places. Undefined unless the store knows more than this resource's own history. */
function chooseAmongCopies(order: Order, last: Run): Trail | Choice | Refusal | undefined {
  const { type, path, since, sinceEpoch = 0, inherited } = order.origin;
  if (!isKin(order, last)) {
    const isAsked = type === 'Requested' || type === 'Latest' || type === 'First';
    return isAsked && !order.origin.witness ? undefined : leftBy(last);
  }
  if (last.uid === order.uid && !(inherited && last.launch < since)) return undefined;
  if (epochOf(last.directory) < sinceEpoch) return order.origin.witness ? undefined : chosen(path);
  // The request is in the spec of every copy, and only the first to run acts on it.
  return type !== 'Latest' && isNewRequest(order, last) ? chosen(path) : trailOf(last);
}

export function chooseSource(order: Order, last: Run | undefined): Trail | Choice | Refusal {
  return (last && order.lineage && chooseAmongCopies(order, last)) || chooseFromOwnHistory(order, last);
}

/** Only a job's first launch, here or anywhere, may take "no run" for "no state yet". */
function chooseWithNoRun({ store, origin: { type, path, since, inherited } }: Order): Choice | Refusal {
  return type === 'Latest' && !path && since > 1 && !inherited
    ? refuse('StateMissing', `The latest state was asked for, but ${store} holds no run of the job`)
    : chosen(path);
}

function chooseFromOwnHistory(order: Order, last: Run | undefined): Trail | Choice | Refusal {
  const { type, path, since, witness } = order.origin;
  const own = last?.uid === order.uid ? last : undefined;
  const ranSince = own && own.launch >= since && own.launch <= order.launch ? own : undefined;
  if (ranSince && ranSince.launch >= (witness?.launch ?? 0)) {
    // A watched launch may have had several runs, and the operator cannot tell them apart.
    const isWitnessed = witness?.launch === ranSince.launch && !ranSince.isWatched;
    return trailOf(ranSince, isWitnessed ? witness.directory : undefined);
  }
  if (witness) {
    const jobId = witness.directory.split('/').at(-1) ?? '';
    return { type: 'trail', jobId, checkpoints: witness.directory, hadCheckpoints: true };
  }
  if (!last) return chooseWithNoRun(order);
  if (type === 'Requested') return chosen(path);
  if (type === 'Latest') return trailOf(last);
  if (own && own.launch > order.launch)
    return refuse(
      'EarlierState',
      `A later launch than this resource's status knows of ran in ${own.directory}`,
    );
  if (type === 'Handover') return chosen(path, own !== undefined && path !== undefined);
  return isNewRequest(order, last) ? chosen(path) : leftBy(last);
}

function stoppedWith({ checkpoint, savepoint, end }: Evidence): string | Refusal | undefined {
  if (end?.savepoint) return end.savepoint;
  if (!savepoint || savepoint.id <= (checkpoint?.id ?? -1)) return undefined;
  return savepoint.stoppedJob
    ? savepoint.path
    : refuse('StateMissing', `This Flink does not record whether the job stopped with ${savepoint.path}`);
}

/** A hub has said so, or else its lease has been outlasted. */
function hasStopped(order: Order, run: Run): boolean {
  return run.leaseMs !== undefined || (order.stopped?.includes(epochOf(run.directory)) ?? false);
}

function staysEnded(order: Order, run: Run | undefined, end: End | undefined): boolean {
  const { inherited, since } = order.origin;
  if (run?.uid === order.uid && (!inherited || run.launch >= since))
    return order.isRecovery || run.launch === order.launch;
  // A copy that stopped with a savepoint, or failed, is what a failover is for.
  return run !== undefined && isKin(order, run) && order.isRecovery && end?.state === 'CANCELED';
}

export function choosePoint(order: Order, trail: Trail, evidence: Evidence): Choice | Ending | Refusal {
  const { run } = trail;
  const { checkpoint, end } = evidence;
  const savepoint = stoppedWith(evidence);
  if (typeof savepoint === 'object') return savepoint;

  const isOver = staysEnded(order, run, end);
  if (savepoint) return isOver ? { type: 'ended', state: 'FINISHED', savepoint } : chosen(savepoint, true);
  if (end && (isOver || end.state === 'FINISHED')) return { type: 'ended', state: end.state };
  const isOurs =
    run !== undefined && (run.uid === order.uid || (isKin(order, run) && hasStopped(order, run)));
  // A request that was only left in the manifest resumes no job that may still be running.
  if (run && !isOurs && !end && !isNewRequest(order, run)) return leftBy(run);
  if (checkpoint) return chosen(checkpoint.path, run !== undefined);
  // With no sidecar and no record of its end, only its own operator could vouch that a run made no state.
  const isVouchedFor = isOurs || run?.isWatched || end !== undefined;
  if (!run || trail.hadCheckpoints || end?.hadCheckpoints || !isVouchedFor)
    return refuse('StateMissing', `The job has run, but ${trail.checkpoints} holds no complete checkpoint`);
  return chosen(run.restoredFrom);
}
