import type { Readiness } from '../../schema/conditions.ts';

/** A failure that can be explained to the object's owner. The pass is retried all the same. */
export class ConditionError extends Error {
  readonly readiness: Readiness;

  constructor(readiness: Readiness, cause?: unknown) {
    super(readiness.message, { cause });
    this.readiness = readiness;
  }
}
