/**
 * Tracks the loops that must run for ever, such as watches. A loop that misses its deadline fails the liveness
 * probe.
 */
export class Watchdog {
  readonly #due = new Map<object, { at: number; problem: string }>();

  /** Sets the loop's next deadline, in place of any earlier one. */
  expect(loop: object, withinMs: number, problem: string): void {
    this.#due.set(loop, { at: performance.now() + withinMs, problem });
  }

  /** Forgets a loop that was told to stop. */
  dismiss(loop: object): void {
    this.#due.delete(loop);
  }

  get problems(): string[] {
    const now = performance.now();
    return [...this.#due.values()].filter(({ at }) => at < now).map(({ problem }) => problem);
  }
}
