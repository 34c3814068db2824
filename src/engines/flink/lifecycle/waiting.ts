import type { Readiness } from '../../../schema/conditions.ts';
import type { RevisionState } from '../model/job-state.ts';

/** Adds since when it has waited. That is a time and not an age, which would make every pass a write. */
export function withWaitingSince(readiness: Readiness, { pendingSince }: RevisionState): Readiness {
  return pendingSince
    ? { ...readiness, message: `${readiness.message} (waiting since ${pendingSince})` }
    : readiness;
}
