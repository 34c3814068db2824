// A nonce asks for something each time that its value changes. The last value that was acted on is kept among the
// job's used requests, so that it goes with the job to another cluster, and into its guard's records.
import type { JobState } from '../model/job-state.ts';
import type { JobPolicy, NonceName } from '../model/job.ts';

type Used = Pick<JobState, 'usedRequests'>;

export const nonceRequestId = (name: NonceName, value: string): string => `${name}:${value}`;

export const isNonceRequest = (id: string): boolean => id.includes(':');

export function usedNonce(job: Used | undefined, name: NonceName): string | undefined {
  const prefix = nonceRequestId(name, '');
  return job?.usedRequests?.find((id) => id.startsWith(prefix))?.slice(prefix.length);
}

/** The nonce's value, if it has changed. Before the first launch, none has. */
export function pendingNonce(
  { nonces }: Pick<JobPolicy, 'nonces'>,
  job: Used | undefined,
  name: NonceName,
): string | undefined {
  return job?.usedRequests && nonces?.[name] !== usedNonce(job, name) ? nonces?.[name] : undefined;
}

export function markNonceUsed(
  used: string[] | undefined,
  name: NonceName,
  value: string | undefined,
): string[] | undefined {
  if (value === undefined) return used;
  const others = (used ?? []).filter((id) => !id.startsWith(nonceRequestId(name, '')));
  return [...others, nonceRequestId(name, value)];
}
