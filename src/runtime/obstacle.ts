import type { Verdict } from '../api/conditions.ts';

/** A failure that can be explained to the object's owner. The pass is retried all the same. */
export class Obstacle extends Error {
  readonly verdict: Verdict;

  constructor(verdict: Verdict, cause?: unknown) {
    super(verdict.message, { cause });
    this.verdict = verdict;
  }
}
