const LOOK_MS = 20;
const LET_THROUGH = 16;

/** The longest that anything waits for a lull. */
export const GATE_MAX_WAIT_MS = 30_000;

/**
 * In a burst, the API server is the limit. Writes that only inform, such as Events, wait here while
 * writes that start workloads are queued, and then go on a few at a time, in order of arrival.
 */
export class LowPriorityGate {
  readonly #isBusy: () => boolean;
  readonly #waiting: { until: number; resolve: () => void }[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(isBusy: () => boolean) {
    this.#isBusy = isBusy;
  }

  /** `since` is when the wait began, on the clock of `performance.now`. */
  wait(since = performance.now()): Promise<void> {
    const until = since + GATE_MAX_WAIT_MS;
    if (until <= performance.now() || !this.#isBusy()) return Promise.resolve();
    this.#timer ??= setInterval(() => this.#look(), LOOK_MS);
    return new Promise((resolve) => this.#waiting.push({ until, resolve }));
  }

  /** Lets through all that waits now. */
  release(): void {
    this.#letThrough(Infinity);
  }

  #look(): void {
    const patient = this.#waiting.findIndex(({ until }) => until > performance.now());
    this.#letThrough(patient === -1 ? Infinity : Math.max(patient, this.#isBusy() ? 0 : LET_THROUGH));
  }

  #letThrough(count: number): void {
    for (const { resolve } of this.#waiting.splice(0, count)) resolve();
    if (this.#waiting.length > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
