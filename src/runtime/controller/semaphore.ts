/** Lets a few pieces of work run at a time, in order of arrival. The limit may change while they wait. */
export class Semaphore {
  readonly #waiting: (() => void)[] = [];
  #inside = 0;

  async run<T>(limit: () => number, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#admit(limit());
    });
    try {
      return await work();
    } finally {
      this.#inside--;
      this.#admit(limit());
    }
  }

  #admit(limit: number): void {
    for (const enter of this.#waiting.splice(0, limit - this.#inside)) {
      this.#inside++;
      enter();
    }
  }
}
