// Which jar a cluster's next launch runs: one whose digest is known, or whatever its address gives now.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import { inheritedJar } from '../lifecycle/inherited-jar.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { jarFetcherOf } from '../model/jar.ts';
import type { ParsedCluster } from './adapter.ts';
import { needsRestart } from './revision.ts';

export interface NextJar {
  /** A new jar is downloaded by a preflight before anything is stopped. */
  isNew: boolean;
  digest?: string;
  /** The digest of a kept jar, which the launch runs if that download fails. */
  fallback?: string;
}

/** The digest of the jar that this job ran in another cluster, if it is to go on with that one. */
export function inheritedJarOf(cluster: ParsedCluster): string | undefined {
  const { job } = cluster.model;
  return job && inheritedJar(readableTenureOf(cluster), cluster.state.job, job.policy, job.jar ?? '');
}

export function chooseNextJar(
  cluster: ParsedCluster,
  running: ClusterModel,
  { guard, jarSource }: LaunchTarget,
): NextJar {
  const inherited = inheritedJarOf(cluster);
  if (inherited) return { isNew: false, digest: inherited };
  const { job } = cluster.model;
  const last = cluster.state.job;
  const isEdited =
    job?.fetchesJarOnEdit && jarFetcherOf(cluster.model) && needsRestart(running, cluster.model);
  if (isEdited || job?.jar !== running.job?.jar) return { isNew: true };
  if (!job || !pendingRequest(job.policy, last)) return { isNew: false, digest: last?.jarDigest };
  // A resume is a restart request too, and must not wait for a source that may never answer again.
  const isStopped = last?.state === 'Cancelled' || last?.state === 'Lost';
  const isKept = jarSource && guard && guard.store === last?.guard?.store;
  return { isNew: true, fallback: isStopped && isKept ? last.jarDigest : undefined };
}

interface JarOutcome {
  blockedBy?: Readiness;
  jarDigest?: string;
}

/** The jar to launch with, or why there is none yet, given what the preflight has found. */
export function afterPreflight(
  { digest, fallback }: NextJar,
  { blockedBy, jarDigest }: JarOutcome = {},
): JarOutcome {
  return fallback && blockedBy?.reason.startsWith('Jar')
    ? { jarDigest: fallback }
    : { blockedBy, jarDigest: jarDigest ?? digest };
}
