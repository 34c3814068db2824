// Takes a job's checkpoint store over for a new run: writes its claim, holds its lease, and waits out earlier leases.
import { findLeasedRuns, awaitEarlierLeases, supersededBy } from './fence.ts';
import { holdLease, uptime, type Clock, type StoreLease } from './lease.ts';
import type { Refused, SidecarRequest } from './protocol.ts';
import { listRuns, recordClaim, type RunClaim } from './runs.ts';
import type { Storage } from './storage/storage.ts';

const LEASE_POLL_MS = 50;

/** What a guard supplies if it stays beside the JobManager, and so can hold a lease. */
export interface SidecarHooks {
  clock: Clock;
  /** Ends the lease. */
  stop: AbortSignal;
  /** The last run that this pod tried to claim. */
  previous?: string;
  /** Called before the claim is sent, since one whose answer is lost may still land. */
  onClaiming(run: string): void;
  setDeadline(deadline: number): void;
}

interface ClaimResult {
  /** The runs before this one, newest first. None can complete a checkpoint any more. */
  earlier: string[];
  fencingMs: number;
  lease: StoreLease | undefined;
}

export const timingOf = (sidecar?: SidecarHooks): Pick<SidecarHooks, 'clock' | 'stop'> =>
  sidecar ?? { clock: uptime, stop: new AbortController().signal };

export function leaseOn(
  storage: Storage,
  request: SidecarRequest,
  run: string,
  sidecar?: SidecarHooks,
): StoreLease | undefined {
  const { leaseMs } = request;
  return sidecar && leaseMs
    ? holdLease(storage, { ...request, ...sidecar, run, leaseMs }, sidecar.stop)
    : undefined;
}

export async function claimStore(
  storage: Storage,
  request: SidecarRequest,
  { run, claim }: { run: string; claim: RunClaim },
  sidecar?: SidecarHooks,
): Promise<ClaimResult> {
  const { store } = request;
  const { clock, stop } = timingOf(sidecar);
  sidecar?.onClaiming(run);
  await recordClaim(storage, run, claim);
  const claimedAt = clock.now();
  const lease = leaseOn(storage, request, run, sidecar);

  const listed = await listRuns(storage, store);
  if (!listed.includes(run)) throw new Error(`${store} does not list the claim that was just written to it`);
  const earlier = listed.filter((each) => each < run);
  await awaitEarlierLeases(storage, await findLeasedRuns(storage, request, earlier), {
    claimedAt,
    clock,
    stop,
  });
  return { earlier, fencingMs: clock.now() - claimedAt, lease };
}

/** Waits until the lease is valid. Returns a refusal if a later run has claimed the store instead. */
export async function awaitLease(
  storage: Storage,
  request: SidecarRequest,
  lease: StoreLease | undefined,
  sidecar?: SidecarHooks,
): Promise<Refused | undefined> {
  if (!lease) return undefined;
  const { clock, stop } = timingOf(sidecar);
  const giveUpAt = clock.now() + 2 * (request.leaseMs ?? 0);
  while (lease.deadline <= clock.now() && !lease.supersededBy) {
    if (clock.now() > giveUpAt)
      throw lease.problem ?? new Error('Listing the runs takes longer than the lease');
    await clock.sleep(LEASE_POLL_MS, stop);
    stop.throwIfAborted();
  }
  return lease.supersededBy ? supersededBy(storage, request, lease.supersededBy) : undefined;
}
