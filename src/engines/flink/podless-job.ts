// A check's Job that is refused its pod says nothing in its status, so the wait for it would never end.
import { stalled, type Readiness } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import { ageMs } from './lifecycle/record.ts';
import { launchOf } from './model/naming.ts';

const POD_PATIENCE_MS = 60_000;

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
