// The first half of a pass over a session job: reads its revisions, its session clusters, its jar and its JobManager.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { Pod } from '../../../kube/pods.ts';
import { PODS } from '../../../kube/resources.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { checkTenure } from '../checks/failover.ts';
import { observeJob, unreachable } from '../client/observe.ts';
import { FlinkRest } from '../client/rest.ts';
import { helperJobClaims } from '../cluster/helper-job-claims.ts';
import { markFaultyIfOverdue } from '../lifecycle/endpoint.ts';
import { hasRestorePoint, jobRecordOf, launchNumber } from '../lifecycle/record.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { addressOf, flinkContainerOf, startOf, withRedactedExits } from '../pod-state.ts';
import { lookUpReferences } from '../references.ts';
import { findRevision, publicPartIn } from '../revisions.ts';
import { readSessionJob, type SessionJob } from './adapter.ts';
import { isJarReader } from './jar-reader.ts';
import { inspectJar } from './jars.ts';
import type { SessionJobObservation } from './observation.ts';
import { referencesToLookUp } from './preflight.ts';
import { programOf, revisionNameOf, type RecordedPrograms, type SessionProgram } from './program.ts';
import { withJobProperties } from './properties.ts';
import { versionAt, type SessionCluster, type SessionJobContext } from './session.ts';

function recordedPrograms(job: SessionJob, children: KubeObject[]): RecordedPrograms {
  const { currentRevision, stableRevision, stableJarDigest, rolledBack: givenUp } = job.state.revision ?? {};
  // An adopted launch was recorded before its jar was read.
  const open = (name: string | undefined, jarDigest?: string): SessionProgram | undefined => {
    const program = findRevision<{ program: SessionProgram }>(job, children, name)?.content.program;
    return program && { ...program, jarDigest: program.jarDigest ?? jarDigest };
  };
  const running = open(currentRevision, job.state.job?.jarDigest);
  const [stable, rolledBack] = [open(stableRevision, stableJarDigest), open(givenUp?.revision)];
  const publicHash = running ? undefined : publicPartIn(job, children, currentRevision)?.publicHash;
  return { running, stable, rolledBack, publicHash };
}

async function queryJobManager(
  { metadata, state }: SessionJob,
  session: SessionCluster | undefined,
  redactor: (text: string) => string,
  context: SessionJobContext,
): Promise<Pick<SessionJobObservation, 'report' | 'rest' | 'jobManager'>> {
  const { namespace = '', deletionTimestamp } = metadata;
  const { session: address, revision = {} } = state;
  const record = jobRecordOf(state);
  if (!record || !address || !session || (hasRestorePoint(record.job) && !deletionTimestamp))
    return { report: { type: 'down' } };
  const { service: name, podSelector: labelSelector } = context.host.locateJobManager(address.name);
  const restAt = (pod?: Pod): FlinkRest => {
    const service = { namespace, name, port: address.port, isTls: address.isTls, pod: addressOf(pod) };
    return new FlinkRest(context.callService, service, versionAt(address), redactor);
  };
  const query = {
    launch: launchNumber(revision.currentRevision),
    anyJob: false,
    stopping: revision.pendingSince !== undefined,
  };
  if (record.job.state === 'Running' && session.model && !deletionTimestamp) {
    const report = await observeJob(restAt(), record, query);
    if (report.type === 'answered' && report.job) return { report, rest: restAt() };
  }

  // The pods are read afresh, since "the job is not there" is only true if no other JobManager still runs it.
  const live = (await context.read.list<Pod>(PODS, namespace, { labelSelector })).items.filter(startOf);
  const pod = live.find((each) => !each.metadata.deletionTimestamp) ?? live[0];
  // Every call goes to one pod, because a jar is on the disk of the JobManager that took it.
  const rest = restAt(pod);
  if (live.length > 1 && !(session.model && isHighlyAvailable(session.model)))
    return { rest, report: unreachable(new Error('an old and a new JobManager are both running')) };
  const report = await observeJob(rest, record, query);
  const isDown = !pod && report.type === 'unreachable';
  return {
    rest,
    report: isDown ? { type: 'down' } : markFaultyIfOverdue(report, startOf(pod), context.now()),
    jobManager: pod && `${pod.metadata.uid}/${flinkContainerOf(pod)?.restartCount}`,
  };
}

/** Reads every cluster that the job names, and then the job as it is on its own cluster. */
async function readWithSessions(
  written: SessionJob,
  stable: SessionProgram | undefined,
  context: SessionJobContext,
): Promise<Pick<SessionJobObservation, 'job' | 'sessions' | 'findings'> & { host?: ClusterModel }> {
  const { model, state, adapter } = written;
  const names = [context.specError ? undefined : model.cluster, state.session?.name, stable?.flinkCluster];
  const sessions = new Map<string, SessionCluster>();
  for (const name of new Set(names))
    if (name) sessions.set(name, await context.findSession(written, name, context));
  const host = sessions.get(model.cluster)?.model ?? sessions.get(state.session?.name ?? '')?.model;
  const job = readSessionJob(adapter, written, host);
  const live = context.specError ? undefined : adapter.checkLive?.(job, host);
  return { job, sessions, host, findings: [...context.findings, ...checkTenure(job), ...(live ?? [])] };
}

/** `written` is the job as it reads without its session cluster. */
export async function observeSessionJob(
  written: SessionJob,
  context: SessionJobContext,
): Promise<SessionJobObservation> {
  const cached = context.children.of(written);
  const recorded = recordedPrograms(written, cached);
  const { running, stable, rolledBack } = recorded;
  const { job, sessions, host, findings } = await readWithSessions(written, stable, context);
  const specError = specErrorIn(findings);
  const { model, state, adapter, ...resource } = job;
  const { namespace, deletionTimestamp } = job.metadata;
  const [target, home] = [sessions.get(model.cluster), sessions.get(state.session?.name ?? '')];
  // The job's code runs with its session's configuration, and may quote that as well as its own arguments.
  const specs = [...sessions.values()].flatMap((each) => [
    each.model?.source.spec,
    each.outgoing?.source.spec,
  ]);
  const redactor = (text: string): string => redact([resource, running, stable, rolledBack, ...specs], text);

  const isSuspended = model.policy.stop && readableTenureOf(job)?.role !== 'Standby';
  const isIdle = specError || isSuspended || deletionTimestamp || !target?.model;
  const jar = isIdle ? { digest: state.job?.jarDigest } : await inspectJar(job, context, target);
  const locations = context.jarCache.takeUnread(keyOf(resource.metadata));
  const references = [
    ...(isIdle
      ? []
      : referencesToLookUp(job, revisionNameOf(job, programOf(job, jar.digest), recorded), target)),
    ...(host && locations.length > 0 ? helperJobClaims(host) : []),
  ];
  const referencedObjects = await lookUpReferences(references, namespace, context.read);
  const { report, rest, jobManager } = await queryJobManager(job, home, redactor, context);
  const now = context.now();
  const metricsInput = {
    cluster: withJobProperties(home?.outgoing ?? home?.model, running?.properties),
    isLagging: Boolean(state.job?.checkpointLag),
  };
  return {
    ...recorded,
    job,
    findings,
    specError,
    jar,
    sessions,
    children: cached
      .filter((child) => !isJarReader(child))
      .map((child) => (child.kind === 'Pod' ? withRedactedExits(child, redactor) : child)),
    jarReaders: { locations, children: cached.filter(isJarReader) },
    referencedObjects,
    report: await context.jobMetrics.read(job, report, rest, metricsInput),
    rest,
    jobManager,
    redactor,
    settings: context.settings,
    isOverdue: context.isOverdue,
    now,
  };
}
