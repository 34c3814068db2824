// Observe, plan, act, report. Every decision is in `plan.ts` and below; only this file does I/O.
import { reconciling } from '../../../schema/conditions.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { hasCode } from '../../../kube/errors.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import type {
  Environment,
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import type { ConditionError } from '../../../runtime/status/condition-error.ts';
import { requeueDelayMs, performJobAction } from '../client/actions.ts';
import { withEndpointFault } from '../lifecycle/endpoint.ts';
import { JobMetrics } from '../client/metrics.ts';
import { FlinkRest } from '../client/rest.ts';
import { deletionEvents } from '../lifecycle/conditions.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { FLINK_JOBS, type FlinkJob } from '../model/flink-job.ts';
import { isNative, withOneMode } from '../model/mode.ts';
import { componentName, CONTROL_ANNOTATION } from '../model/naming.ts';
import { propertyOf, usesHaConfigMaps } from '../model/properties.ts';
import type { Secret } from '../model/secrets.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import { versionOf } from '../model/version.ts';
import { addressOf, withoutPastRefusal, withRedactedExits, type Pod } from '../pod-state.ts';
import { lookUpReferences } from '../references.ts';
import { launcherFailed } from './child-plan.ts';
import { isAnswered } from './control.ts';
import { CrashLogs } from './crash-logs.ts';
import { assessSpec, type SpecAssessment } from './assess-spec.ts';
import { flinkClusterKind } from './kind.ts';
import {
  findLaunchResources,
  liveJobManager,
  groupChildren,
  type LiveChildren,
  type LaunchResources,
} from './live-children.ts';
import { renderFirstLaunch } from './first-launch.ts';
import { queryJobManager } from './query-job-manager.ts';
import { eventsFor } from './notices.ts';
import { planCluster, recordOf, withRecord, type ClusterObservation, type ClusterPlan } from './plan.ts';
import { secretPropertyValues, secretNamesIn, withSecretProblems } from './secret-properties.ts';
import { protectionConditions } from './protection.ts';
import { reportCluster } from './report.ts';
import { ADOPTABLE, CHILD_SOURCES } from './sources.ts';
import { canTakeOver, planTakeover } from './adoption.ts';
import { referencesToLookUp } from './pending-launch.ts';

/** A refusal by the API server may be lifted with no change that we watch. */
const REHEARSE_AGAIN_MS = 60_000;
/** The Secrets that `flinkPropertiesFrom` names are not watched either. */
const REREAD_SECRETS_MS = 60_000;
/** Nor does a session cluster's REST API say that it has stopped answering. */
const PROBE_AGAIN_MS = 60_000;

type Redactor = (text: string) => string;

/** What is remembered from one pass to the next. */
interface Memory {
  jobMetrics: JobMetrics;
  crashLogs: CrashLogs;
}

async function listAll(
  context: ReconcileContext,
  resource: Resource,
  { metadata }: FlinkCluster,
  labelSelector: string,
): Promise<KubeObject[]> {
  const { items } = await context.read.list(resource, metadata.namespace, { labelSelector });
  return items.map((item) => ({ ...item, apiVersion: resource.apiVersion, kind: resource.kind }));
}

function restOf(
  { metadata }: FlinkCluster,
  { running }: SpecAssessment,
  launch: LaunchResources,
  { callService, redactor }: Pick<ReconcileContext, 'callService'> & { redactor: Redactor },
): FlinkRest {
  const { name, namespace = '', deletionTimestamp } = metadata;
  const service = {
    namespace,
    name: componentName(name, 'jobmanager'),
    port: running.jobManager.ports.ui,
    // A deletion may take the Service first.
    pod: deletionTimestamp ? addressOf(liveJobManager(launch)) : undefined,
  };
  return new FlinkRest(callService, service, versionOf(running), redactor);
}

/** Their leaders renew them every few seconds, so they are read when needed and never watched. */
async function readHaConfigMaps(
  cluster: FlinkCluster,
  { running }: SpecAssessment,
  launch: LaunchResources,
  context: ReconcileContext,
): Promise<KubeObject[]> {
  const { metadata, status } = cluster;
  const job = status?.components?.job;
  const isUnborn =
    running.job && !job?.startTime && !job?.restorePoint && !launch.jobManager && !launch.submitter;
  if (!usesHaConfigMaps(running) || !(metadata.deletionTimestamp ? status?.revision : isUnborn)) return [];
  const id = (!isNative(running) && propertyOf(running, 'kubernetes.cluster-id')) || metadata.name;
  if (!/^[a-z0-9][-a-z0-9.]*$/.test(id)) return [];
  const found = await listAll(context, CONFIG_MAPS, cluster, `app=${id},configmap-type=high-availability`);
  return found.filter((each) => !each.metadata.deletionTimestamp);
}

async function readFlinkJobs(
  { metadata, status }: FlinkCluster,
  assessment: SpecAssessment,
  launch: LaunchResources,
  context: ReconcileContext,
): Promise<FlinkJob[]> {
  const mayBeReplaced = assessment.isChanged || status?.revision?.trialSince;
  if (assessment.running.job || !mayBeReplaced || !liveJobManager(launch)) return [];
  try {
    return (await context.read.list<FlinkJob>(FLINK_JOBS, metadata.namespace, {})).items;
  } catch (error) {
    if (hasCode(error, 404)) return [];
    throw error;
  }
}

async function readSecrets(
  { metadata: { namespace } }: FlinkCluster,
  specs: ClusterSpec[],
  context: ReconcileContext,
): Promise<LiveChildren['propertySecrets']> {
  const read = async (name: string): Promise<[string, Secret | undefined]> => [
    name,
    await context.read.get<Secret>(SECRETS, { namespace, name }),
  ];
  return new Map(await Promise.all(secretNamesIn(specs).map(read)));
}

function withPods(liveChildren: LiveChildren, edit: (pod: Pod) => Pod): LiveChildren {
  return {
    ...liveChildren,
    pods: liveChildren.pods.map(edit),
    preflightPods: liveChildren.preflightPods.map(edit),
  };
}

async function takeOver(
  cluster: FlinkCluster,
  context: ReconcileContext,
): Promise<ReconcileResult<ClusterStatus>> {
  const selector = `cluster=${cluster.metadata.name}`;
  const found = await Promise.all(ADOPTABLE.map((resource) => listAll(context, resource, cluster, selector)));
  const { status, actions } = planTakeover(cluster, found.flat(), Date.now());
  for (const action of actions) {
    await context.children.perform(cluster, action).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
  }
  const readiness = reconciling('Adopting', 'Taking over from another operator');
  return { status, readiness, findings: [], events: [...eventsFor({}, status)], requeueAfterMs: 0 };
}

/** Stops at the first failure, since later children depend on earlier ones. */
async function act(
  cluster: FlinkCluster,
  plan: ClusterPlan,
  rest: FlinkRest,
  context: ReconcileContext,
): Promise<{ status: ClusterStatus; failure?: unknown }> {
  let { status } = plan;
  const record = recordOf(status);
  try {
    if (plan.jobAction && record)
      status = withRecord(status, await performJobAction(rest, record, plan.jobAction));
    for (const action of plan.childActions) await context.children.perform(cluster, action);
    return { status };
  } catch (failure) {
    return { status, failure };
  }
}

/** `written` has its defaults. The checkpoints of a job that `isStopping` are read too. */
export async function observeCluster(
  written: FlinkCluster,
  context: ReconcileContext,
  { isStopping, jobMetrics, crashLogs }: { isStopping: boolean } & Partial<Memory>,
): Promise<{
  assessment: SpecAssessment;
  launch: LaunchResources;
  rest: FlinkRest;
  observation: ClusterObservation;
  /** Makes what a pod's containers said as they ended fit for status. */
  withCauses: (pod: Pod) => Pod;
}> {
  const { settings, children, isOverdue } = context;
  const cluster = { ...written, spec: withOneMode(written.spec) };
  const cached = groupChildren(cluster, children.of(cluster));
  const asWritten = assessSpec(written, cached);
  const specs = [cached.currentSpec, asWritten.specError ? undefined : cluster.spec].flatMap(
    (spec) => spec ?? [],
  );
  const propertySecrets = cluster.metadata.deletionTimestamp
    ? undefined
    : await readSecrets(cluster, specs, context);
  const sources = [written, cached.currentSpec, secretPropertyValues(specs, { ...cached, propertySecrets })];
  const redactor: Redactor = (text) => redact(sources, text);
  const { pods } = findLaunchResources(cached, cluster.status?.revision?.launchId);
  await crashLogs?.read(cluster, pods, { yieldWorker: context.yieldWorker, redactor });
  const withCauses = (pod: Pod): Pod =>
    withRedactedExits(crashLogs?.withCause(cluster, pod) ?? pod, redactor);
  const liveChildren = withPods({ ...cached, propertySecrets }, withCauses);
  const launch = findLaunchResources(liveChildren, cluster.status?.revision?.launchId);
  const assessment = withSecretProblems(asWritten, cluster.spec, liveChildren);
  const rest = restOf(cluster, assessment, launch, { callService: context.callService, redactor });
  const haConfigMaps = await readHaConfigMaps(cluster, assessment, launch, context);
  const seen = await queryJobManager(cluster, assessment, launch, { rest, isStopping });
  const meterInput = {
    cluster: assessment.running,
    isLagging: Boolean(recordOf(cluster.status)?.job.checkpointLag),
  };
  const report = (await jobMetrics?.read(cluster, seen, rest, meterInput)) ?? seen;
  const flinkJobs = await readFlinkJobs(cluster, assessment, launch, context);
  const references = referencesToLookUp(cluster, assessment, liveChildren, Date.now());
  const referencedObjects = await lookUpReferences(references, cluster.metadata.namespace, context.read);
  const observation = {
    liveChildren: { ...liveChildren, referencedObjects },
    report,
    haConfigMaps,
    flinkJobs,
    settings,
    isOverdue,
    now: context.now(),
  };
  return { assessment, launch, rest, observation, withCauses };
}

const isRetried = ({ running, specError }: SpecAssessment, launch: LaunchResources): boolean =>
  launcherFailed(running, launch) || specError?.reason === 'SecretUnusable';

const withoutPastRefusals = (
  liveChildren: LiveChildren,
  { type }: ClusterObservation['report'],
): LiveChildren => (type === 'answered' ? withPods(liveChildren, withoutPastRefusal) : liveChildren);

function probeDelayOf(
  { type }: ClusterObservation['report'],
  { pollSeconds }: ReconcileContext['settings'],
): number | undefined {
  return { down: undefined, unreachable: pollSeconds * 1000, answered: PROBE_AGAIN_MS }[type];
}

async function reconcile(
  written: FlinkCluster,
  memory: Memory,
  context: ReconcileContext,
): Promise<ReconcileResult<ClusterStatus>> {
  const { settings, children } = context;
  const cluster = { ...written, spec: withOneMode(written.spec) };
  if (canTakeOver(cluster)) return takeOver(cluster, context);

  const isStopping = cluster.status?.revision?.pendingSince !== undefined;
  const { launch, rest, observation, withCauses, ...seen } = await observeCluster(written, context, {
    isStopping,
    ...memory,
  });
  const { liveChildren, report, haConfigMaps } = observation;
  let { assessment } = seen;

  let plan = planCluster(cluster, assessment, observation);
  let refusal: ConditionError | undefined;
  if (plan.jobPlan.isDisruptive)
    refusal = await children.dryRun(cluster, renderFirstLaunch(cluster, settings));
  if (refusal) {
    assessment = { ...assessment, specError: refusal.readiness };
    plan = planCluster(cluster, assessment, observation);
  }

  const { status: acted, failure } = await act(cluster, plan, rest, context);
  const after =
    plan.childActions.length > 0
      ? withPods(groupChildren(cluster, children.of(cluster)), withCauses)
      : liveChildren;
  const { status, readiness } = reportCluster(
    cluster,
    assessment,
    { ...plan, status: acted },
    { ...observation, liveChildren: withoutPastRefusals(after, report) },
  );
  const removeFinalizer = plan.removeFinalizer && !failure;
  // Flink's ConfigMaps, a missing Secret and the time for a retry do not come with a change that we watch.
  const unwatched = haConfigMaps.length > 0 ? 'soon' : isRetried(assessment, launch) ? 'poll' : 'idle';
  const pace =
    plan.requeue === 'idle' || (plan.requeue === 'poll' && unwatched === 'soon') ? unwatched : plan.requeue;
  const record = recordOf(status);
  return {
    status,
    readiness: withEndpointFault(readiness, report),
    extraConditions: protectionConditions(cluster, status, assessment, settings),
    findings: assessment.findings,
    events: removeFinalizer
      ? deletionEvents(record, record?.job.state !== 'Running' || report.type === 'down')
      : [...eventsFor(cluster.status ?? {}, status)],
    requeueAfterMs:
      requeueDelayMs(pace, settings.pollSeconds) ??
      probeDelayOf(report, settings) ??
      (refusal && REHEARSE_AGAIN_MS) ??
      (liveChildren.propertySecrets?.size ? REREAD_SECRETS_MS : undefined),
    removeAnnotation: isAnswered(status.control) ? CONTROL_ANNOTATION : undefined,
    removeFinalizer,
    failure,
  };
}

export function flinkClusterReconciler(environment: Environment): Reconciler<FlinkCluster> {
  const jobMetrics = new JobMetrics(environment);
  const crashLogs = new CrashLogs(environment.client);
  return {
    definition: flinkClusterKind,
    sources: CHILD_SOURCES,
    reconcile: (cluster, context) => reconcile(cluster, { jobMetrics, crashLogs }, context),
    needsFinalizer: ({ spec }) =>
      Boolean(spec.nativeJobClusterJob ?? (spec.job && !spec.nativeSessionClusterJob)) ||
      usesHaConfigMaps(spec),
    forget(key) {
      jobMetrics.forget(key);
      crashLogs.forget(key);
    },
    measure: (cluster) => jobMetrics.measure(cluster, cluster.status?.components?.job),
  };
}
