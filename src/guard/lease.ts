// A run's lease on its checkpoint store. The guard renews it by listing the runs and finding no later claim, and
// Flink is killed when it runs out. While it is valid, no later run has chosen its restore point.
import { readFileSync } from 'node:fs';
import { pause } from '../kube/backoff.ts';
import { listRuns } from './runs.ts';
import type { Storage } from './storage/storage.ts';

/** Listings overlap, so one that takes most of a lease still keeps it. */
const TURNS_PER_LEASE = 6;

export interface Clock {
  /** The time in milliseconds, which never goes back, and runs on while the machine is suspended. */
  now(): number;
  sleep(ms: number, stop?: AbortSignal): Promise<void>;
}

/** The machine's uptime, since the start script, which is a shell, must read the same clock. */
export const uptime: Clock = {
  now: () => Math.round(Number.parseFloat(readFileSync('/proc/uptime', 'latin1')) * 1000),
  sleep: pause,
};

interface LeaseOptions {
  store: string;
  run: string;
  leaseMs: number;
  canFailOver?: boolean;
  clock: Clock;
  /** Tells whoever must stop the JobManager when to do it. */
  setDeadline(deadline: number): void;
}

export interface StoreLease {
  deadline: number;
  /** The later run that has claimed the store. */
  supersededBy?: string;
  /** Why the last listing did not extend the lease. */
  problem?: unknown;
}

/** Renews the lease of a run whose claim has been acknowledged, until it is stopped or superseded. */
export function holdLease(storage: Storage, terms: LeaseOptions, stop: AbortSignal): StoreLease {
  const { store, run, leaseMs, canFailOver, clock } = terms;
  const lease: StoreLease = { deadline: 0 };
  const isHeld = (): boolean => !stop.aborted && !lease.supersededBy;

  async function renew(): Promise<void> {
    // A later claim may land while the answer is on its way, so the lease counts from when the listing began.
    const askedAt = clock.now();
    const [highest = ''] = await listRuns(storage, store);
    if (!isHeld()) return;
    // A listing without our own claim, as of a volume that has come unmounted, proves nothing.
    if (highest < run) throw new Error(`${store} does not list this run's claim`);
    if (highest > run) lease.supersededBy = highest;
    lease.deadline = lease.supersededBy ? 0 : Math.max(lease.deadline, askedAt + leaseMs);
    terms.setDeadline(lease.deadline);
  }

  // Stores charge for each listing, so a job that no other cluster waits for skips the turn after a success.
  const turnMs = leaseMs / TURNS_PER_LEASE;
  const isDue = (): boolean => canFailOver || lease.deadline - clock.now() < leaseMs - 1.5 * turnMs;

  void (async () => {
    for (; isHeld(); await clock.sleep(turnMs, stop))
      if (isDue()) renew().catch((problem: unknown) => (lease.problem = problem));
  })();
  return lease;
}
