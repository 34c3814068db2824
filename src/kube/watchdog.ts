/** Knows when each loop that must go on for ever is next due to show that it does. */
export class Watchdog {
  readonly #due = new Map<object, { at: number; problem: string }>();

  /** Replaces what this loop promised before. */
  expect(loop: object, withinMs: number, problem: string): void {
    this.#due.set(loop, { at: performance.now() + withinMs, problem });
  }

  /** The loop was told to stop. */
  dismiss(loop: object): void {
    this.#due.delete(loop);
  }

  get problems(): string[] {
    const now = performance.now();
    return [...this.#due.values()].filter(({ at }) => at < now).map(({ problem }) => problem);
  }
}
