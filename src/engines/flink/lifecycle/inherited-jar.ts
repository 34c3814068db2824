// A job that changes cluster takes its jar along, as the digest of the copy that is kept in its store.
import type { Tenure } from '../../../contracts/handover.ts';
import { digest } from '../../../schema/json.ts';
import type { JobState } from '../model/job-state.ts';
import type { StateRequests } from '../model/job.ts';
import { findInheritedState, pendingRequest } from './origin.ts';

/** A digest of a jar's address, without the login and query, which may be secret or be renewed. */
export function jarSourceOf(address: string): string {
  return digest(address.replace(/^(\w+:\/\/)[^/]*@/, '$1').replace(/[?#].*/s, ''), 12);
}

/**
 * The digest of the jar that the last copy kept. Undefined if the spec has since named another jar, or asked for a
 * restart, which takes up a moved tag.
 */
export function inheritedJar(
  tenure: Tenure | undefined,
  job: JobState | undefined,
  policy: StateRequests,
  address: string,
): string | undefined {
  const { jar, used } = findInheritedState(tenure, job) ?? {};
  return jar?.source === jarSourceOf(address) && !pendingRequest(policy, { usedRequests: used })
    ? jar.digest
    : undefined;
}
