// Leader election on a Lease.
//
// The holder counts its term from the moment it *sent* its last successful renewal, and stops writing
// after two thirds of the lease. A rival counts the whole lease from the moment it *saw* the record
// change. Only monotonic clocks are compared, so skew between machines does not matter.
import type { Logger } from 'pino';
import type { KubeObject } from '../schema/object.ts';
import { pause } from './backoff.ts';
import type { KubeClient } from './client.ts';
import { hasCode, messageOf } from './errors.ts';
import { LEASES } from './resources.ts';

interface LeaseObject extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

interface LeaseOptions {
  namespace: string;
  name: string;
  identity: string;
  durationSeconds: number;
  log: Logger;
}

const microTime = (): string => new Date().toISOString().replace('Z', '000Z');

export class Lease {
  readonly #client: KubeClient;
  readonly #options: LeaseOptions;
  #heldUntil = 0;
  #seen: { lease: LeaseObject; at: number } | undefined;
  #problem: string | undefined = 'lease: not read yet';

  /** The lease needs a client of its own, so that renewals never wait behind other work. */
  constructor(client: KubeClient, options: LeaseOptions) {
    this.#client = client;
    this.#options = options;
  }

  /** Compares with the clock at each call, so the answer is right even just after the process was frozen. */
  get held(): boolean {
    return performance.now() < this.#heldUntil;
  }

  get problem(): string | undefined {
    return this.#problem;
  }

  /** Returns once the lease is ours, or on abort. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#claim();
      if (this.held) return;
      await pause(this.#retryMs, signal);
    }
  }

  /** Renews, and returns once the lease is lost, or on abort. */
  async keep(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(this.#retryMs, signal);
      if (signal.aborted || !this.held) return;
      await this.#claim();
    }
  }

  /** Spares the next leader the wait. Call it only after all writing has stopped. */
  async release(): Promise<void> {
    const lease = this.#seen?.lease;
    if (!lease || !this.held) return;
    this.#heldUntil = 0;
    try {
      await this.#client.replace(LEASES, { ...lease, spec: { ...lease.spec, holderIdentity: '' } });
    } catch (error) {
      this.#options.log.warn({ error: messageOf(error) }, 'cannot release the lease; it will expire');
    }
  }

  get #retryMs(): number {
    return (this.#options.durationSeconds * 1000 * 2) / 15;
  }

  async #claim(): Promise<void> {
    const { durationSeconds, log } = this.#options;
    try {
      const lease = await this.#read();
      this.#problem = undefined;
      if (lease && this.#belongsToRival(lease)) {
        this.#heldUntil = 0;
        return;
      }
      const sentAt = performance.now();
      this.#seen = { lease: await this.#write(lease), at: sentAt };
      this.#heldUntil = sentAt + (durationSeconds * 1000 * 2) / 3;
    } catch (error) {
      if (hasCode(error, 409)) return;
      const problem = `lease: ${messageOf(error)}`;
      if (problem !== this.#problem)
        log.warn({ error: messageOf(error) }, 'cannot claim the lease; retrying');
      this.#problem = problem;
    }
  }

  async #read(): Promise<LeaseObject | undefined> {
    const { namespace, name } = this.#options;
    const lease = await this.#client.get<LeaseObject>(LEASES, { namespace, name });
    if (lease && lease.metadata.resourceVersion !== this.#seen?.lease.metadata.resourceVersion) {
      this.#seen = { lease, at: performance.now() };
    }
    // Deleting the Lease does not end its holder's term.
    const last = this.#seen?.lease;
    return lease ?? (last && this.#belongsToRival(last) ? last : undefined);
  }

  #belongsToRival({ spec }: LeaseObject): boolean {
    if (!spec?.holderIdentity || spec.holderIdentity === this.#options.identity) return false;
    const seconds = spec.leaseDurationSeconds ?? this.#options.durationSeconds;
    return performance.now() < (this.#seen?.at ?? Infinity) + seconds * 1000;
  }

  #write(lease: LeaseObject | undefined): Promise<LeaseObject> {
    const { namespace, name, identity, durationSeconds } = this.#options;
    const now = microTime();
    const term =
      lease?.spec?.holderIdentity === identity
        ? lease.spec
        : { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 };
    const spec = { ...term, holderIdentity: identity, leaseDurationSeconds: durationSeconds, renewTime: now };
    if (lease) return this.#client.replace(LEASES, { ...lease, spec });
    const { apiVersion, kind } = LEASES;
    return this.#client.create(LEASES, { apiVersion, kind, metadata: { namespace, name }, spec });
  }
}
