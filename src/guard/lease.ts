// A run's lease on the store. While it is valid, no later run has chosen its restore point.
import { readFileSync } from 'node:fs';
import { pause } from '../kube/backoff.ts';
import { listRuns } from './runs.ts';
import type { Storage } from './storage/storage.ts';

/** Reads overlap, so one that takes most of a lease still keeps it. */
const READS_PER_LEASE = 6;

export interface Clock {
  /** Milliseconds. It never goes back, and runs on while the machine is suspended. */
  now(): number;
  sleep(ms: number, stop?: AbortSignal): Promise<void>;
}

/** The one such clock that a shell can read too. */
export const uptime: Clock = {
  now: () => Math.round(Number.parseFloat(readFileSync('/proc/uptime', 'latin1')) * 1000),
  sleep: pause,
};

interface Terms {
  store: string;
  run: string;
  leaseMs: number;
  clock: Clock;
  /** Tells whoever must stop the JobManager when to do it. */
  setDeadline(deadline: number): void;
}

export interface Lease {
  deadline: number;
  /** A later run has claimed the store. */
  isSuperseded: boolean;
  /** Why the last listing did not extend it. */
  problem?: unknown;
}

/** Renews the lease of a run whose claim has been acknowledged, until it is stopped or superseded. */
export function holdLease(storage: Storage, terms: Terms, stop: AbortSignal): Lease {
  const { store, run, leaseMs, clock } = terms;
  const lease: Lease = { deadline: 0, isSuperseded: false };
  const isHeld = (): boolean => !stop.aborted && !lease.isSuperseded;

  async function renew(): Promise<void> {
    // A later claim may land while the answer is on its way, so the lease counts from the question.
    const askedAt = clock.now();
    const [highest = ''] = await listRuns(storage, store);
    if (!isHeld()) return;
    // A listing without our own claim, as of a volume that has come unmounted, proves nothing.
    if (highest < run) throw new Error(`${store} does not list this run's claim`);
    lease.isSuperseded = highest > run;
    lease.deadline = lease.isSuperseded ? 0 : Math.max(lease.deadline, askedAt + leaseMs);
    terms.setDeadline(lease.deadline);
  }

  void (async () => {
    for (; isHeld(); await clock.sleep(leaseMs / READS_PER_LEASE, stop))
      renew().catch((problem: unknown) => (lease.problem = problem));
  })();
  return lease;
}
