import { createHash } from 'node:crypto';

export const SEED_VARIABLE = 'SPILLWAY_FAULT_SEED';

/** Seeded choices. Each purpose gets a generator of its own, so that timing never changes what another draws. */
export class SeededRandom {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  for(purpose: string): SeededRandom {
    return new SeededRandom(`${this.#seed}/${purpose}`);
  }

  /** From 0 up to, but not including, `count`. */
  below(count: number): number {
    return createHash('sha256').update(`${this.#seed}#${this.#draws++}`).digest().readUInt32BE() % count;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  /** Up to `count` of the choices, with no repeats. */
  some<T>(choices: readonly T[], count: number): T[] {
    const left = [...choices];
    return choices.slice(0, count).flatMap(() => left.splice(this.below(left.length), 1));
  }
}
