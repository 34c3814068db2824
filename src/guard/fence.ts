// Keeps a run from starting while an earlier one may still complete a checkpoint.
import type { Clock } from './lease.ts';
import type { Order, Refusal } from './protocol.ts';
import { epochOf, hasRecord, readClaim, recordStop, type Claim } from './runs.ts';
import type { Storage } from './storage/storage.ts';

/** For the start script to notice its deadline, and for the kill to take effect. */
const MARGIN_MS = 2000;
/** By which two machines' clocks may differ in speed. */
const DRIFT = 1.05;
const POLL_MS = 250;

interface LiveRun {
  directory: string;
  leaseMs: number;
}

/** An operator saw its job end. */
function isKnownToHaveEnded({ uid, origin, stopped }: Order, directory: string, claim: Claim): boolean {
  const isHandedOver = origin.type === 'Handover' && claim.uid === uid && claim.launch < origin.since;
  return (isHandedOver && !origin.inherited) || (stopped?.includes(epochOf(directory)) ?? false);
}

/** Those of these runs, newest first, that may hold a lease. A run that chose its state outlasted all before it. */
export async function liveAmong(storage: Storage, order: Order, runs: string[]): Promise<LiveRun[]> {
  const live: LiveRun[] = [];
  for (const directory of runs) {
    // A claim that lands after this read is followed by a listing that shows ours.
    const claim = await readClaim(storage, directory);
    if (!claim) continue;
    const { leaseMs } = claim;
    const isOver = isKnownToHaveEnded(order, directory, claim);
    if (leaseMs && !isOver && !(await hasRecord(storage, directory, 'stopped')))
      live.push({ directory, leaseMs });
    if (await hasRecord(storage, directory, 'restore')) break;
  }
  return live;
}

/** Waits until these runs have stopped, or can have no lease left. `claimedAt` is when a later claim was acknowledged. */
export async function outlast(
  storage: Storage,
  live: LiveRun[],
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

export async function supersededBy(storage: Storage, order: Order, run: string): Promise<Refusal> {
  const claim = await readClaim(storage, run);
  return {
    type: 'refused',
    reason: 'Superseded',
    message: `A later run has claimed the job's state, in ${run}`,
    epoch: epochOf(run),
    isOwn: claim?.uid === order.uid,
  };
}
