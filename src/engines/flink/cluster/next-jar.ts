// Which jar a FlinkCluster's next launch runs: one whose digest is known, or whatever its address gives now.
import type { Readiness } from '../../../schema/conditions.ts';
import { readableTenureOf } from '../../../contracts/handover.ts';
import { inheritedJar } from '../lifecycle/inherited-jar.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import type { ClusterSpec } from '../model/spec.ts';

export interface NextJar {
  /** It is looked up, and tried before anything is stopped. */
  isNew: boolean;
  digest?: string;
  /** A kept jar that will do if that fails. */
  standIn?: string;
}

export function inheritedJarOf(cluster: FlinkCluster): string | undefined {
  const { job } = cluster.spec;
  return (
    job && inheritedJar(readableTenureOf(cluster), cluster.status?.components?.job, job, job.jarFile ?? '')
  );
}

export function chooseNextJar(
  cluster: FlinkCluster,
  running: ClusterSpec,
  { guard, jarSource }: LaunchTarget,
): NextJar {
  const inherited = inheritedJarOf(cluster);
  if (inherited) return { isNew: false, digest: inherited };
  const { job } = cluster.spec;
  const last = cluster.status?.components?.job;
  if (job?.jarFile !== running.job?.jarFile) return { isNew: true };
  if (!job || !pendingRequest(job, last)) return { isNew: false, digest: last?.jarDigest };
  // A resume is a restart request too, and must not wait for a source that may never answer again.
  const isStopped = last?.state === 'Cancelled' || last?.state === 'Lost';
  const isKept = jarSource && guard && guard.store === last?.guard?.store;
  return { isNew: true, standIn: isStopped && isKept ? last.jarDigest : undefined };
}

/** What a preflight comes to, given what may stand in for a jar that it could not get. */
export function afterPreflight(
  { digest, standIn }: NextJar,
  { blockedBy, jarDigest }: { blockedBy?: Readiness; jarDigest?: string } = {},
): { blockedBy?: Readiness; jarDigest?: string } {
  return standIn && blockedBy?.reason.startsWith('Jar')
    ? { jarDigest: standIn }
    : { blockedBy, jarDigest: jarDigest ?? digest };
}
