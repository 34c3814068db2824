// Does all the reading of a pass over a cluster: its cached children, the objects that they refer to, and Flink's
// REST API.
import type { Secret } from '../../../kube/objects.ts';
import type { Pod } from '../../../kube/pods.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { JobMetrics } from '../client/metrics.ts';
import { observeEndpoint, observeJob } from '../client/observe.ts';
import { FlinkRest } from '../client/rest.ts';
import { markFaultyIfOverdue } from '../lifecycle/endpoint.ts';
import { hasRestorePoint, jobRecordOf, launchNumber } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import { hasLauncher, isNative, type ClusterModel } from '../model/cluster.ts';
import { mutualTlsKeyOf, propertyOf, restPortOf } from '../model/properties.ts';
import { isAtLeast } from '../model/version.ts';
import { addressOf, startOf, withRedactedExits } from '../pod-state.ts';
import { lookUpReferences } from '../references.ts';
import type { ParsedCluster, SessionJobSource, SessionJobSummary } from './adapter.ts';
import { assessSpec } from './assess-spec.ts';
import { CrashLogs } from './crash-logs.ts';
import { readHaData } from './ha-data.ts';
import {
  findLaunchResources,
  groupChildren,
  liveJobManager,
  mapPods,
  podsOf,
  type LiveChildren,
} from './live-children.ts';
import type { CachedObservation, ClusterObservation } from './observation.ts';
import { isLaunchWanted, referencesToLookUp } from './pending-launch.ts';
import { secretNamesIn, secretPropertyValues, withSecretProblems } from './secret-properties.ts';
import { listSessionJobs } from './session-observe.ts';

export interface ClusterContext extends ReconcileContext {
  jobMetrics: JobMetrics;
  crashLogs: CrashLogs;
  sessionJobSource?: SessionJobSource;
}

export async function listByLabel(
  { read }: ReconcileContext,
  resource: Resource,
  { metadata }: ParsedCluster,
  labelSelector: string,
): Promise<KubeObject[]> {
  const { items } = await read.list(resource, metadata.namespace, { labelSelector });
  return items.map((item) => ({ ...item, apiVersion: resource.apiVersion, kind: resource.kind }));
}

async function listHaConfigMaps(
  { cluster, assessment: { running } }: CachedObservation,
  context: ClusterContext,
): Promise<KubeObject[]> {
  const { metadata } = cluster;
  const id = (!hasLauncher(running) && propertyOf(running, 'kubernetes.cluster-id')) || metadata.name;
  if (!/^[a-z0-9][-a-z0-9.]*$/.test(id)) return [];
  return listByLabel(context, CONFIG_MAPS, cluster, `app=${id},configmap-type=high-availability`);
}

async function readSessionJobs(
  cached: CachedObservation,
  context: ClusterContext,
): Promise<SessionJobSummary[]> {
  const {
    cluster: { metadata, state },
    assessment,
    launch,
  } = cached;
  const mayBeReplaced = assessment.isChanged || isLaunchWanted(cached) || state.revision?.trialSince;
  if (assessment.running.job || !mayBeReplaced || !liveJobManager(launch)) return [];
  return listSessionJobs(metadata.namespace, context);
}

async function readPropertySecrets(
  { metadata: { namespace, deletionTimestamp } }: ParsedCluster,
  models: ClusterModel[],
  { read }: ClusterContext,
): Promise<LiveChildren['propertySecrets']> {
  if (deletionTimestamp) return undefined;
  const entryFor = async (name: string): Promise<[string, Secret | undefined]> => [
    name,
    await read.get<Secret>(SECRETS, { namespace, name }),
  ];
  return new Map(await Promise.all(secretNamesIn(models).map(entryFor)));
}

/** Asks the JobManager about its job, or for a session cluster only whether it answers. */
async function queryJobManager(
  { cluster: { metadata, model, state }, assessment: { running } }: CachedObservation,
  rest: FlinkRest,
): Promise<JobManagerReport> {
  const record = jobRecordOf(state);
  // The operator has no client certificate.
  if (!record)
    return running.job || mutualTlsKeyOf(running) || metadata.deletionTimestamp
      ? DOWN
      : observeEndpoint(rest);
  if (hasRestorePoint(record.job)) return DOWN;
  const { currentRevision, launchId, adopted, pendingSince } = state.revision ?? {};
  return observeJob(rest, record, {
    launch: launchNumber(currentRevision),
    anyJob: adopted === launchId || !isAtLeast(running.version, 1, 15),
    stopping: pendingSince !== undefined,
    countsRestarts: model.job?.policy.healthCheck !== undefined,
  });
}

const DOWN: JobManagerReport = { type: 'down' };

export async function observeCluster(
  cluster: ParsedCluster,
  context: ClusterContext,
): Promise<{
  observation: ClusterObservation;
  rest: FlinkRest;
  /** Makes a pod's termination messages fit for status: with a crash's cause, and no secrets. */
  explainPod: (pod: Pod) => Pod;
}> {
  const { settings, children, isOverdue, crashLogs, jobMetrics, yieldWorker } = context;
  const { metadata, model, state } = cluster;
  const { namespace = '', deletionTimestamp } = metadata;
  const launchId = state.revision?.launchId;

  const grouped = groupChildren(cluster, children.of(cluster));
  const checked = assessSpec(cluster, grouped, context.findings);
  const models = [grouped.currentModel, checked.specError ? undefined : model].flatMap((each) => each ?? []);
  const withSecrets = { ...grouped, propertySecrets: await readPropertySecrets(cluster, models, context) };
  const sources = [
    cluster.spec,
    grouped.currentModel?.source.spec,
    secretPropertyValues(models, withSecrets),
  ];
  const redactor = (text: string): string => redact(sources, text);
  await crashLogs.read(cluster, findLaunchResources(grouped, launchId).pods, { yieldWorker, redactor });
  const explainPod = (pod: Pod): Pod => withRedactedExits(crashLogs.withCause(cluster, pod), redactor);
  const liveChildren = mapPods(withSecrets, explainPod);
  const launch = findLaunchResources(liveChildren, launchId);
  const assessment = withSecretProblems(checked, model, liveChildren);
  const cached = { cluster, assessment, liveChildren, launch };

  const { running } = assessment;
  const jobManager = liveJobManager(launch);
  const service = {
    namespace,
    name: running.naming.services.rest,
    ...restPortOf(running),
    // A deletion may take the Service first.
    pod: deletionTimestamp ? addressOf(jobManager) : undefined,
  };
  const rest = new FlinkRest(context.callService, service, running.version, redactor);
  const startedAt = startOf(jobManager);
  const answer = startedAt
    ? markFaultyIfOverdue(await queryJobManager(cached, rest), startedAt, context.now())
    : DOWN;
  const explained = isNative(running)
    ? await crashLogs.withTaskManagerFailure(cluster, answer, podsOf(launch, 'jobmanager'), {
        yieldWorker,
        redactor,
        now: context.now(),
      })
    : answer;
  const report = await jobMetrics.read(cluster, explained, rest, {
    cluster: running,
    isLagging: Boolean(state.job?.checkpointLag),
  });
  const haData = await readHaData(cached, report, () => listHaConfigMaps(cached, context));
  const sessionJobs = await readSessionJobs(cached, context);
  const references = referencesToLookUp({ ...cached, now: context.now() });
  const referencedObjects = await lookUpReferences(references, metadata.namespace, context.read);
  const observation = {
    ...cached,
    liveChildren: { ...liveChildren, referencedObjects },
    report,
    ...haData,
    sessionJobs,
    settings,
    isOverdue,
    now: context.now(),
  };
  return { observation, rest, explainPod };
}
