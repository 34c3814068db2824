// Which jar a FlinkJob's spec names now, and how to get the one that a launch was given.
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { JarSource } from '../../../jars/fetch.ts';
import type { ClusterNetwork } from '../../../jars/host-check.ts';
import { JarProblem } from '../../../jars/problem.ts';
import { clusterRanges } from '../../../kube/cluster-ranges.ts';
import { SECRETS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { inheritedJar } from '../lifecycle/inherited-jar.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import { withoutNumber } from '../model/naming.ts';
import { jarPolicyOf } from '../render/helper-containers.ts';
import { findRevision } from '../revisions.ts';
import type { JarRequest, JarCache } from './jar-cache.ts';
import { keptJarsOf } from './kept-jar.ts';
import { programOf, publicUri, revisionNameOf, type SessionProgram } from './program.ts';
import type { SessionCluster } from './session.ts';

export interface NamedJar {
  /** With a problem too, if the address is the running jar's: that jar is still good. */
  digest?: string;
  problem?: JarProblem;
}

const HOST_CHECK_MS = 5000;
const HOST_CHECK_AGE_MS = 300_000;

async function dockerConfigIn(
  name: string,
  { metadata }: FlinkJob,
  context: ReconcileContext,
): Promise<string> {
  const secret = await context.read.get<KubeObject & { data?: Record<string, string> }>(SECRETS, {
    namespace: metadata.namespace,
    name,
  });
  const encoded = secret?.data?.['.dockerconfigjson'] ?? secret?.data?.['.dockercfg'];
  if (encoded) return Buffer.from(encoded, 'base64').toString();
  const fault = secret ? 'has no .dockerconfigjson' : 'does not exist';
  throw new JarProblem(
    'JarUnauthorized',
    `Secret ${name}, which spec.jarPullSecret names, ${fault}; make it with "kubectl create secret docker-registry".`,
  );
}

/** Credentials are the spec's present ones, and go only to the server that they were written for. */
async function sourceOf(
  program: SessionProgram,
  job: FlinkJob,
  context: ReconcileContext,
): Promise<JarSource> {
  const { jarRef, jarUri = '' } = program;
  const { spec } = job;
  if (jarRef) {
    const secret = (spec.jarRef === jarRef ? undefined : program.jarPullSecret) ?? spec.jarPullSecret;
    return {
      type: 'oci',
      reference: jarRef,
      dockerConfig: secret ? await dockerConfigIn(secret, job, context) : undefined,
    };
  }
  const [then, now] = [jarUri, spec.jarUri].map(publicUri);
  const isSameServer = then && now && new URL(then).origin === new URL(now).origin;
  return {
    type: 'http',
    url: (then === now && spec.jarUri) || jarUri,
    ...(isSameServer && { username: spec.jarURIBasicAuthUsername, password: spec.jarURIBasicAuthPassword }),
  };
}

function clusterNetworkOf({ settings, read }: ReconcileContext): ClusterNetwork {
  return { domain: settings.clusterDomain, ranges: () => clusterRanges(read) };
}

function requestFor(program: SessionProgram, job: FlinkJob, context: ReconcileContext): JarRequest {
  const { uid, generation } = job.metadata;
  return {
    token: `${uid}/${generation}/`,
    source: () => sourceOf(program, job, context),
    policy: { ...jarPolicyOf(context.settings), cluster: clusterNetworkOf(context) },
  };
}

function launchRequestFor(program: SessionProgram, job: FlinkJob, context: ReconcileContext): JarRequest {
  const request = requestFor(program, job, context);
  return {
    ...request,
    token: `${request.token}${job.status?.job?.id}/`,
    kept: () => keptJarsOf(job, context),
  };
}

/** The digest of the running jar, if the spec still names that address. */
export function knownDigestOf({ spec, status = {} }: FlinkJob): string | undefined {
  const isSameAddress = spec.jarRef
    ? spec.jarRef === status.runningJarRef
    : publicUri(spec.jarUri) === status.runningJarURI;
  return isSameAddress ? status.job?.jarDigest : undefined;
}

/** For a running jar that is not looked up again: whether a restore would be refused its host. */
async function checkJarHostAgain(
  job: FlinkJob,
  known: string,
  jarCache: JarCache,
  context: ReconcileContext,
): Promise<JarProblem | undefined> {
  const { jarRef, jarUri = '' } = job.spec;
  const { token, policy } = requestFor(programOf(job, known), job, context);
  const source: JarSource = jarRef ? { type: 'oci', reference: jarRef } : { type: 'http', url: jarUri };
  const request = {
    token: `${token}host`,
    source: () => Promise.resolve(source),
    policy: { ...policy, timeoutMs: HOST_CHECK_MS },
  };
  const options = { known, maxAgeMs: HOST_CHECK_AGE_MS, isHostOnly: true };
  const found = await context.yieldWorker(jarCache.inspect(keyOf(job.metadata), request, options));
  return typeof found !== 'string' && found.reason === 'JarHostRefused' ? found : undefined;
}

/** Whether the spec wants the running job stopped and launched again with this jar. */
function asksForLaunch(job: FlinkJob, digest: string, context: ReconcileContext): boolean {
  const { spec, status = {} } = job;
  const current = status.revision?.currentRevision ?? '';
  const running = findRevision<{ program: SessionProgram }>(job, context.children.of(job), current)?.content
    .program;
  const wanted = revisionNameOf(job, programOf(job, digest), { running });
  return pendingRequest(spec, status.job) !== undefined || wanted !== withoutNumber(current);
}

/** For status, so that an operator that restarts need not read the manifest again. */
export function lastLookupOf(
  { metadata, spec, status }: FlinkJob,
  jarCache: JarCache,
): FlinkJobStatus['jarLookup'] {
  const { version, outcome } = jarCache.memoOf(keyOf(metadata));
  if (!spec.jarRef) return undefined;
  return version && outcome && 'digest' in outcome
    ? { manifest: version, jarDigest: outcome.digest }
    : status?.jarLookup;
}

/** An ETag means something at one address only, so the memo starts afresh with each `jarRef`. */
function prepareMemo(job: FlinkJob, known: string | undefined, jarCache: JarCache): void {
  const { metadata, spec, status } = job;
  const { manifest, jarDigest } = status?.jarLookup ?? {};
  const stored = known && known === jarDigest ? { version: manifest, outcome: { digest: known } } : {};
  jarCache.startMemo(keyOf(metadata), spec.jarRef, stored);
}

/** The kept jar of a copy in another cluster. Only a session cluster with a lease has a guard that could serve it. */
function inheritedDigest(job: FlinkJob, session: SessionCluster | undefined): string | undefined {
  const { spec, status } = job;
  return (
    session?.lease && inheritedJar(readableTenureOf(job), status?.job, spec, spec.jarRef || spec.jarUri || '')
  );
}

export async function inspectJar(
  job: FlinkJob,
  jarCache: JarCache,
  context: ReconcileContext,
  session?: SessionCluster,
): Promise<NamedJar> {
  const { metadata, spec, status = {} } = job;
  const known = knownDigestOf(job);
  prepareMemo(job, known, jarCache);
  const maxAgeMs = context.settings.jarCheckSeconds * 1000 || Infinity;
  // Only a tag can be looked up without a download.
  const isFixed = !spec.jarRef || spec.jarRef.includes('@') || maxAgeMs === Infinity;
  const request = requestFor(programOf(job, undefined), job, context);
  const found =
    known && isFixed && !pendingRequest(spec, status.job)
      ? ((await checkJarHostAgain(job, known, jarCache, context)) ?? known)
      : await context.yieldWorker(jarCache.inspect(keyOf(metadata), request, { known, maxAgeMs }));
  if (typeof found === 'string') return { digest: found };
  // Without a digest the spec stalls, and the job is not stopped for a launch that could not get its jar.
  const isHeld = known && found.reason === 'JarHostRefused' && asksForLaunch(job, known, context);
  return { digest: isHeld ? undefined : (known ?? inheritedDigest(job, session)), problem: found };
}

export function takeJar(
  program: SessionProgram,
  job: FlinkJob,
  jarCache: JarCache,
  context: ReconcileContext,
): Promise<string | JarProblem> {
  return context.yieldWorker(
    jarCache.take(keyOf(job.metadata), launchRequestFor(program, job, context), program.jarDigest ?? ''),
  );
}

/**
 * Once a launch has started, copies its jar to the job's store and takes it off the shelf. Not sooner, as the
 * job's output is paused until then. Returns the digest that is kept for this launch, or why none is.
 */
export async function keepRunningJar(
  job: FlinkJob,
  program: SessionProgram | undefined,
  jarCache: JarCache,
  context: ReconcileContext,
): Promise<string | JarProblem | undefined> {
  const { job: launch, revision, keptJarDigest } = job.status ?? {};
  if (!launch?.startTime || revision?.pendingSince) return keptJarDigest;
  const key = keyOf(job.metadata);
  const { jarDigest, guard, state } = launch;
  const isDue = program && jarDigest && guard && state === 'Running' && !keptJarDigest;
  const outcome =
    isDue &&
    (await context.yieldWorker(
      jarCache.keep(key, launchRequestFor(program, job, context), jarDigest, revision?.stableJarDigest),
    ));
  jarCache.clear(key);
  return outcome === true ? jarDigest : outcome || keptJarDigest;
}
