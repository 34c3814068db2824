import type { Readiness } from '../../schema/conditions.ts';

/** An error that becomes the object's Stalled or Reconciling condition. The pass is retried all the same. */
export class ConditionError extends Error {
  readonly readiness: Readiness;

  constructor(readiness: Readiness, cause?: unknown) {
    super(readiness.message, { cause });
    this.readiness = readiness;
  }
}
