/** Lets other keys run while this one waits on something that may be slow. */
export type YieldWorker = <T>(slow: Promise<T>) => Promise<T>;

/**
 * Runs keys in arrival order, a few at a time. A key that is added while it waits runs once; one that
 * is added while it runs, runs again afterwards. No key ever runs twice at once.
 */
export class WorkQueue {
  #concurrency: number;
  readonly #work: (key: string, yieldWorker: YieldWorker) => Promise<void>;
  readonly #waiting = new Set<string>();
  readonly #running = new Map<string, { again: boolean }>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** Passes whose `yieldWorker` wait has ended, and that need a slot again. */
  readonly #returning: (() => void)[] = [];
  #busy = 0;
  #pumpScheduled = false;
  #onDrained: (() => void) | undefined;

  /** `work` must not reject. */
  constructor(concurrency: number, work: (key: string, yieldWorker: YieldWorker) => Promise<void>) {
    this.#concurrency = concurrency;
    this.#work = work;
  }

  get depth(): number {
    return this.#waiting.size + this.#running.size;
  }

  /** Whether there is more to do than there are slots for. */
  get isBacklogged(): boolean {
    return this.#returning.length + this.#waiting.size + this.#busy > this.#concurrency;
  }

  /** Changes the limit. Keys that are already running finish undisturbed. */
  resize(concurrency: number): void {
    this.#concurrency = concurrency;
    this.#pump();
  }

  /** Whether the key is waiting or running. */
  has(key: string): boolean {
    return this.#waiting.has(key) || this.#running.has(key);
  }

  add(key: string): void {
    if (this.#onDrained) return;
    const running = this.#running.get(key);
    if (running) running.again = true;
    else this.#waiting.add(key);
    // Deferred, so that a burst of changes to one key is merged and a store is never read mid-update.
    if (this.#pumpScheduled) return;
    this.#pumpScheduled = true;
    queueMicrotask(() => {
      this.#pumpScheduled = false;
      this.#pump();
    });
  }

  /** A key has one timer, which its next run cancels: each run says afresh when to come back. */
  addAfter(key: string, delayMs: number): void {
    if (this.#onDrained) return;
    clearTimeout(this.#timers.get(key));
    this.#timers.set(
      key,
      setTimeout(() => this.add(key), delayMs),
    );
  }

  /** Starts nothing more, and resolves when the keys that are running have finished. */
  stop(): Promise<void> {
    this.#waiting.clear();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    return new Promise((resolve) => {
      this.#onDrained = resolve;
      this.#pump();
    });
  }

  #pump(): void {
    while (this.#busy < this.#concurrency && this.#returning.length > 0) {
      this.#busy++;
      this.#returning.shift()?.();
    }
    for (const key of this.#waiting) {
      if (this.#busy >= this.#concurrency) break;
      this.#waiting.delete(key);
      void this.#run(key);
    }
    if (this.#running.size === 0) this.#onDrained?.();
  }

  async #run(key: string): Promise<void> {
    const state = { again: false };
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    this.#running.set(key, state);
    this.#busy++;
    try {
      await Promise.resolve().then(() => this.#work(key, this.#yieldWorker));
    } finally {
      this.#busy--;
      this.#running.delete(key);
      if (state.again) this.add(key);
      this.#pump();
    }
  }

  readonly #yieldWorker: YieldWorker = async (slow) => {
    this.#busy--;
    this.#pump();
    try {
      return await slow;
    } finally {
      await new Promise<void>((resolve) => {
        this.#returning.push(resolve);
        this.#pump();
      });
    }
  };
}
