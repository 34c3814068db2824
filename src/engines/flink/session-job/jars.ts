// Which jar a session job's spec names now, and how to get the one that a launch was given.
import { Readable } from 'node:stream';
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { JarSource } from '../../../jars/fetch.ts';
import type { ClusterNetwork } from '../../../jars/host-check.ts';
import { JarPending, JarProblem } from '../../../jars/problem.ts';
import { clusterRanges } from '../../../kube/cluster-ranges.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { inheritedJar } from '../lifecycle/inherited-jar.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import { fieldName } from '../model/fields.ts';
import { withoutNumber } from '../model/naming.ts';
import type { SessionJobState } from '../model/session-job.ts';
import { jarPolicyOf } from '../render/helper-containers.ts';
import { findRevision } from '../revisions.ts';
import type { SessionJob } from './adapter.ts';
import type { JarCache, JarRequest } from './jar-cache.ts';
import { keptJarsOf } from './kept-jar.ts';
import { isInFileSystem, programOf, publicUri, revisionNameOf, type SessionProgram } from './program.ts';
import type { SessionCluster, SessionJobContext } from './session.ts';
import { openJarReader } from './stored-jar.ts';

export interface NamedJar {
  /** Set despite a problem if the address is the running jar's, since that jar is still good. */
  digest?: string;
  problem?: JarProblem;
}

/** Flink runs only what has been uploaded, so a class of the cluster's own is run from this: a zip of one empty folder. */
const EMPTY_ZIP = Buffer.from(
  'UEsDBBQAAAAAAAAAIQAAAAAAAAAAAAAAAAAJAAAATUVUQS1JTkYvUEsBAhQDFAAAAAAAAAAhAAAAAAAAAAAAAAAAAAkAAAAAAAAAAAAAAIABAAAAAE1FVEEtSU5GL1BLBQYAAAAAAQABADcAAAAnAAAAAAA=',
  'base64',
);
const EMPTY_JAR: JarSource = {
  type: 'stream',
  subject: 'the empty jar',
  read: () => Readable.from([EMPTY_ZIP]),
};

const HOST_CHECK_MS = 5000;
const HOST_CHECK_AGE_MS = 300_000;

async function dockerConfigIn(
  name: string,
  { metadata, model }: SessionJob,
  context: SessionJobContext,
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
    `Secret ${name}, which ${fieldName(model.fields.pullSecret)} names, ${fault}; make it with "kubectl create secret docker-registry".`,
  );
}

/** Credentials are the spec's present ones, and go only to the server that they were written for. */
async function sourceOf(
  program: SessionProgram,
  job: SessionJob,
  context: SessionJobContext,
): Promise<JarSource> {
  const { jarRef, jarUri = '' } = program;
  const { model } = job;
  if (jarRef) {
    const secret =
      (model.jar.reference === jarRef ? undefined : program.jarPullSecret) ?? model.jar.pullSecret;
    return {
      type: 'oci',
      reference: jarRef,
      dockerConfig: secret ? await dockerConfigIn(secret, job, context) : undefined,
    };
  }
  if (!jarUri) return EMPTY_JAR;
  if (isInFileSystem(jarUri)) return openJarReader(jarUri, job, context);
  const [then, now] = [jarUri, model.jar.url].map(publicUri);
  const { username, password, headers } = model.jar;
  const isSameServer = then && now && new URL(then).origin === new URL(now).origin;
  return {
    type: 'http',
    url: (then === now && model.jar.url) || jarUri,
    ...(isSameServer && { username, password, headers }),
  };
}

function clusterNetworkOf({ settings, read }: SessionJobContext): ClusterNetwork {
  return { domain: settings.clusterDomain, ranges: () => clusterRanges(read) };
}

function requestFor(program: SessionProgram, job: SessionJob, context: SessionJobContext): JarRequest {
  const { uid, generation } = job.metadata;
  return {
    token: `${uid}/${generation}/`,
    location: isInFileSystem(program.jarUri) ? program.jarUri : undefined,
    source: () => sourceOf(program, job, context),
    policy: { ...jarPolicyOf(context.settings), cluster: clusterNetworkOf(context) },
  };
}

function launchRequestFor(program: SessionProgram, job: SessionJob, context: SessionJobContext): JarRequest {
  const request = requestFor(program, job, context);
  return {
    ...request,
    token: `${request.token}${job.state.job?.id}/`,
    kept: () => keptJarsOf(job, context),
  };
}

/** The digest of the running jar, if the spec still names that address. */
function knownDigestOf({ model, state }: SessionJob): string | undefined {
  const isSameAddress = model.jar.reference
    ? model.jar.reference === state.runningJar?.reference
    : publicUri(model.jar.url) === state.runningJar?.url;
  return isSameAddress ? state.job?.jarDigest : undefined;
}

/** Whether a restore would be refused the host of a running jar that is not looked up again. */
async function checkJarHostAgain(
  job: SessionJob,
  known: string,
  context: SessionJobContext,
): Promise<JarProblem | undefined> {
  const { reference, url = '' } = job.model.jar;
  if (!reference && (!url || isInFileSystem(url))) return undefined;
  const { token, policy } = requestFor(programOf(job, known), job, context);
  const source: JarSource = reference ? { type: 'oci', reference } : { type: 'http', url };
  const request = {
    token: `${token}host`,
    source: () => Promise.resolve(source),
    policy: { ...policy, timeoutMs: HOST_CHECK_MS },
  };
  const options = { known, maxAgeMs: HOST_CHECK_AGE_MS, isHostOnly: true };
  const found = await context.yieldWorker(context.jarCache.inspect(keyOf(job.metadata), request, options));
  return typeof found !== 'string' && found.reason === 'JarHostRefused' ? found : undefined;
}

/** Whether the spec wants the running job stopped and launched again with this jar. */
function asksForLaunch(job: SessionJob, digest: string, context: SessionJobContext): boolean {
  const { model, state } = job;
  const current = state.revision?.currentRevision ?? '';
  const running = findRevision<{ program: SessionProgram }>(job, context.children.of(job), current)?.content
    .program;
  const wanted = revisionNameOf(job, programOf(job, digest), { running });
  return pendingRequest(model.policy, state.job) !== undefined || wanted !== withoutNumber(current);
}

/** Whether the next launch is to take what is at the running jar's address by then. */
function mustReadAgain(job: SessionJob, digest: string, context: SessionJobContext): boolean {
  const { model, state } = job;
  return model.jar.isReadAgain
    ? state.job?.state === 'Suspended' ||
        state.job?.state === 'DeployFailed' ||
        asksForLaunch(job, digest, context)
    : pendingRequest(model.policy, state.job) !== undefined;
}

/**
 * What the jar's reference last led to. It is stored, so that an operator that restarts need not read the manifest
 * again.
 */
export function lastLookupOf(
  { metadata, model, state }: SessionJob,
  jarCache: JarCache,
): SessionJobState['jarLookup'] {
  const { version, outcome } = jarCache.memoOf(keyOf(metadata));
  if (!model.jar.reference) return undefined;
  return version && outcome && 'digest' in outcome
    ? { manifest: version, jarDigest: outcome.digest }
    : state.jarLookup;
}

/** An ETag means something at one address only, so the memo starts afresh with each reference. */
function prepareMemo(job: SessionJob, known: string | undefined, jarCache: JarCache): void {
  const { metadata, model, state } = job;
  const { manifest, jarDigest } = state.jarLookup ?? {};
  const stored = known && known === jarDigest ? { version: manifest, outcome: { digest: known } } : {};
  jarCache.startMemo(keyOf(metadata), model.jar.reference, stored);
}

/** The kept jar of a copy in another cluster. Only a session cluster with a lease has a guard that could serve it. */
function inheritedDigest(job: SessionJob, session: SessionCluster | undefined): string | undefined {
  const { model, state } = job;
  return (
    session?.lease &&
    inheritedJar(readableTenureOf(job), state.job, model.policy, model.jar.reference || model.jar.url || '')
  );
}

export async function inspectJar(
  job: SessionJob,
  context: SessionJobContext,
  session?: SessionCluster,
): Promise<NamedJar> {
  const { metadata, model, state } = job;
  const known = knownDigestOf(job);
  prepareMemo(job, known, context.jarCache);
  const maxAgeMs = (!isInFileSystem(model.jar.url) && context.settings.jarCheckSeconds * 1000) || Infinity;
  // Only a tag can be looked up without a download.
  const isFixed = !model.jar.reference || model.jar.reference.includes('@') || maxAgeMs === Infinity;
  // The jar may have been mended since the launch that failed.
  const isRetry = model.jar.isReadAgain && state.job?.state === 'DeployFailed';
  const request = (isRetry ? launchRequestFor : requestFor)(programOf(job, undefined), job, context);
  const found =
    known && isFixed && !mustReadAgain(job, known, context)
      ? ((await checkJarHostAgain(job, known, context)) ?? known)
      : await context.yieldWorker(context.jarCache.inspect(keyOf(metadata), request, { known, maxAgeMs }));
  if (typeof found === 'string') return { digest: found };
  // Without a digest the spec stalls, and the job is not stopped for a launch that could not get its jar.
  const isNeeded = model.jar.isReadAgain ? !(found instanceof JarPending) : found.reason === 'JarHostRefused';
  const blocksLaunch = known && isNeeded && asksForLaunch(job, known, context);
  return { digest: blocksLaunch ? undefined : (known ?? inheritedDigest(job, session)), problem: found };
}

export function takeJar(
  program: SessionProgram,
  job: SessionJob,
  context: SessionJobContext,
): Promise<string | JarProblem> {
  return context.yieldWorker(
    context.jarCache.take(
      keyOf(job.metadata),
      launchRequestFor(program, job, context),
      program.jarDigest ?? '',
    ),
  );
}

/**
 * Once a launch has started, copies its jar to the job's store and removes it from the cache. Not sooner, as the
 * job's output is paused until then. Returns the digest that is kept for this launch, or why none is.
 */
export async function keepRunningJar(
  job: SessionJob,
  program: SessionProgram | undefined,
  context: SessionJobContext,
): Promise<string | JarProblem | undefined> {
  const { job: launch, revision, keptJarDigest } = job.state;
  if (!launch?.startTime || revision?.pendingSince) return keptJarDigest;
  const key = keyOf(job.metadata);
  const { jarDigest, guard, state } = launch;
  const isDue = program && jarDigest && guard && state === 'Running' && !keptJarDigest;
  const outcome =
    isDue &&
    (await context.yieldWorker(
      context.jarCache.keep(
        key,
        launchRequestFor(program, job, context),
        jarDigest,
        revision?.stableJarDigest,
      ),
    ));
  context.jarCache.clear(key);
  return outcome === true ? jarDigest : outcome || keptJarDigest;
}
