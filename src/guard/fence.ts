// Keeps a run from starting while an earlier one may still complete a checkpoint.
import type { Clock } from './lease.ts';
import type { GuardRequest, Refused, SidecarRequest } from './protocol.ts';
import {
  epochOf,
  hasRecord,
  listRuns,
  nextRun,
  readClaim,
  recordClaim,
  recordStop,
  type RunClaim,
} from './runs.ts';
import type { Storage } from './storage/storage.ts';

/** Time for the start script to notice its deadline, and for the kill to take effect. */
const MARGIN_MS = 2000;
/** The factor by which two machines' clocks may differ in speed. */
const DRIFT = 1.05;
const POLL_MS = 250;
/** A run's name with this suffix sorts after any other that is claimed at the same moment. */
const HIGHEST_SUFFIX = 'ffffffff';

interface LeasedRun extends RunClaim {
  directory: string;
  leaseMs: number;
}

/** Whether this operator, or a hub, saw the run's job end. */
function isKnownToHaveEnded(request: SidecarRequest, directory: string, claim: RunClaim): boolean {
  if ('isSession' in request) return false;
  const { uid, origin, stopped } = request;
  const isHandedOver = origin.type === 'Handover' && claim.uid === uid && claim.launch < origin.since;
  return (isHandedOver && !origin.inherited) || (stopped?.includes(epochOf(directory)) ?? false);
}

/** The runs that may still hold a lease, newest first. A run that chose its state has waited out all before it. */
export async function findLeasedRuns(
  storage: Storage,
  request: SidecarRequest,
  runs: string[],
): Promise<LeasedRun[]> {
  const live: LeasedRun[] = [];
  for (const directory of runs) {
    // A claim that lands after this read is followed by a listing that shows ours.
    const claim = await readClaim(storage, directory);
    if (!claim) continue;
    const { leaseMs } = claim;
    const isOver = isKnownToHaveEnded(request, directory, claim);
    if (leaseMs && !isOver && !(await hasRecord(storage, directory, 'stopped')))
      live.push({ ...claim, directory, leaseMs });
    if (await hasRecord(storage, directory, 'restore')) break;
  }
  return live;
}

/**
 * Waits until these runs have stopped, or can have no lease left. `claimedAt` is when a later claim was
 * acknowledged.
 */
export async function awaitEarlierLeases(
  storage: Storage,
  live: LeasedRun[],
  { claimedAt, clock, stop }: { claimedAt: number; clock: Clock; stop: AbortSignal },
): Promise<void> {
  for (const { directory, leaseMs } of live) {
    const safeAt = claimedAt + leaseMs * DRIFT + MARGIN_MS;
    const hasStopped = (): Promise<boolean> => hasRecord(storage, directory, 'stopped').catch(() => false);
    while (clock.now() < safeAt && !(await hasStopped())) {
      await clock.sleep(Math.min(POLL_MS, safeAt - clock.now()), stop);
      stop.throwIfAborted();
    }
    // If this run gets no further, the next need not wait again.
    await recordStop(storage, directory);
  }
}

/** A claim stops only the runs of its own store, so a job that has left one behind makes a claim there too. */
export async function fenceFormerStore(
  storage: Storage,
  request: GuardRequest,
  store: string,
  { clock, stop }: { clock: Clock; stop: AbortSignal },
): Promise<void> {
  const { uid, launch, jobId } = request;
  const runs = await listRuns(storage, store);
  const [highest] = runs;
  const live = await findLeasedRuns(storage, { ...request, stopped: undefined }, runs);
  if (!highest || live.length === 0) return;
  // Where another resource has claimed the store since, that claim has stopped our run already.
  const holder = await readClaim(storage, highest);
  const isOurs = holder?.uid === uid || holder?.isSession === true;
  const barrier = { uid, launch, jobId, used: [], isWatched: false };
  if (isOurs) await recordClaim(storage, nextRun({ store }, runs, HIGHEST_SUFFIX), barrier);
  const ours = live.filter((run) => run.uid === uid || run.isSession);
  await awaitEarlierLeases(storage, ours, { claimedAt: clock.now(), clock, stop });
}

export async function supersededBy(storage: Storage, request: SidecarRequest, run: string): Promise<Refused> {
  const claim = await readClaim(storage, run);
  return {
    type: 'refused',
    reason: 'Superseded',
    message: `A later run has claimed the job's state, in ${run}`,
    epoch: epochOf(run),
    isOwn: claim?.uid === request.uid,
  };
}
