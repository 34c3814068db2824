// Reads the outcome of a Job that checks a launch before it is made.
import type { Pod } from '../../kube/pods.ts';
import { stalled, type Readiness } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import { ageMs } from './lifecycle/record.ts';
import { launchOf } from './model/naming.ts';
import { helperJobOutcome } from './pod-state.ts';

/** A Job that is refused its pod says nothing in its status, so the wait for one must end. */
const POD_PATIENCE_MS = 60_000;
/** A hub sends a job's claims and Secrets along with its check, so the pod may be there before them. */
const DEPENDENCY_GRACE_MS = 20_000;

/** Why the Job with this launch id blocks the launch, once it has gone too long with no pod. `failing` starts the message. */
export function podlessJob(
  children: KubeObject[],
  id: string,
  failing: string,
  now: number,
): Readiness | undefined {
  const job = children.find((child) => child.kind === 'Job' && launchOf(child) === id);
  if (!job || !(ageMs(job.metadata.creationTimestamp, now) >= POD_PATIENCE_MS)) return undefined;
  return stalled(
    'PreflightFailed',
    `${failing}, because Job ${job.metadata.name} gets no pod. Its Events say why: often a quota, a LimitRange, an admission policy or a missing service account`,
  );
}

/** `passed` once these containers of the Job with this launch id have succeeded; undefined while there is no telling. */
export function checkJobOutcome(
  { id, pod, containers }: { id: string; pod: Pod | undefined; containers: string[] },
  children: KubeObject[],
  failing: string,
  now: number,
): Readiness | 'passed' | undefined {
  if (!pod) return podlessJob(children, id, failing, now);
  const outcome = helperJobOutcome(pod, containers, failing);
  const isPodProblem = typeof outcome === 'object' && outcome.reason === 'PreflightFailed';
  return isPodProblem && ageMs(pod.metadata.creationTimestamp, now) < DEPENDENCY_GRACE_MS
    ? undefined
    : outcome;
}
