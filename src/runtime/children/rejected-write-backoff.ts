import { digest } from '../../schema/json.ts';
import { hasCode } from '../../kube/errors.ts';

/** Shorter than a failing pass's longest retry delay, so that the two delays do not add up. */
const LONGEST_PAUSE_MS = 40_000;

interface Rejection {
  /** A digest of the rejected request. */
  digest: string;
  error: unknown;
  since: number;
  until: number;
}

export const isRejection = (error: unknown): error is Error => hasCode(error, 400, 413, 422);

/**
 * Keeps a polled object from repeating a rejected write at every poll. A webhook may relent, so the same request
 * is sent again, but only after half as long as it has been rejected for.
 */
export class RejectedWriteBackoff {
  readonly #byOwner = new Map<string, Map<string, Rejection>>();
  readonly #isRejection: (error: unknown) => boolean;

  /** `recognize` picks the errors that are rejections: by default, the API server's. */
  constructor(recognize: (error: unknown) => boolean = isRejection) {
    this.#isRejection = recognize;
  }

  /**
   * Sends the request, or during its backoff throws the last error again. Only a subject's last request is
   * remembered.
   */
  async send<T>(ownerKey: string, subject: string, request: unknown, send: () => Promise<T>): Promise<T> {
    const known = this.#byOwner.get(ownerKey)?.get(subject);
    const same = known && known.digest === digest(request, 16) ? known : undefined;
    if (same && performance.now() < same.until) throw same.error;
    if (known) this.#byOwner.get(ownerKey)?.delete(subject);
    try {
      return await send();
    } catch (error) {
      if (!this.#isRejection(error)) throw error;
      const now = performance.now();
      const since = same?.since ?? now;
      const until = now + Math.min(LONGEST_PAUSE_MS, (now - since) / 2);
      const all = this.#byOwner.get(ownerKey) ?? new Map<string, Rejection>();
      this.#byOwner.set(ownerKey, all.set(subject, { digest: digest(request, 16), error, since, until }));
      throw error;
    }
  }

  forget(ownerKey: string): void {
    this.#byOwner.delete(ownerKey);
  }
}
