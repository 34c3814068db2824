const CHECK_INTERVAL_MS = 20;
const RELEASED_PER_CHECK = 16;

/** The longest that a write waits at the gate. */
export const GATE_MAX_WAIT_MS = 30_000;

/**
 * Holds back low-priority writes, such as Events, during a burst in which the API server is the bottleneck. They
 * wait while writes that start workloads are queued, and then go on a few at a time, in order of arrival.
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
    this.#timer ??= setInterval(() => this.#check(), CHECK_INTERVAL_MS);
    return new Promise((resolve) => this.#waiting.push({ until, resolve }));
  }

  /** Lets through all that waits now. */
  release(): void {
    this.#letThrough(Infinity);
  }

  #check(): void {
    const firstNotOverdue = this.#waiting.findIndex(({ until }) => until > performance.now());
    this.#letThrough(
      firstNotOverdue === -1 ? Infinity : Math.max(firstNotOverdue, this.#isBusy() ? 0 : RELEASED_PER_CHECK),
    );
  }

  #letThrough(count: number): void {
    for (const { resolve } of this.#waiting.splice(0, count)) resolve();
    if (this.#waiting.length > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
