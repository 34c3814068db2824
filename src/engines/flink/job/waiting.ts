import type { Readiness } from '../../../schema/conditions.ts';
import type { RevisionStatus } from '../model/job-fields.ts';

/** Adds since when it has waited. That is a time and not an age, which would make every pass a write. */
export function withStart(readiness: Readiness, { pendingSince }: RevisionStatus): Readiness {
  return pendingSince
    ? { ...readiness, message: `${readiness.message} (waiting since ${pendingSince})` }
    : readiness;
}
