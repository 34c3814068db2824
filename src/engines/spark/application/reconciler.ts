// Observe, plan, act, report. Every decision is in `lifecycle.ts` and below; only this file does I/O.
import { GRPC_ROUTES, HTTP_ROUTES } from '../../../kube/resources.ts';
import { isFleetCopy } from '../../../contracts/interpreter.ts';
import { PRIVATE_PORTS_LABEL } from '../../../schema/network-policy.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import type { Source } from '../../../kube/cache.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../kube/errors.ts';
import * as kinds from '../../../kube/resources.ts';
import type {
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { ownerSelector } from '../../../runtime/children/ownership.ts';
import { SPARK_APPLICATIONS, type ApplicationStatus, type SparkApplication } from '../model/application.ts';
import { entry } from '../model/history.ts';
import { APPLICATION_LABEL, SPEC_ANNOTATION } from '../model/names.ts';
import { stageOf } from '../model/states.ts';
import { isPod, projectPod, type Pod } from '../pod-state.ts';
import { readSecretValues } from '../secret-values.ts';
import { isNameTaken, createOrReuse } from './existing-resources.ts';
import { sparkApplicationKind } from './kind.ts';
import {
  needsSecretValues,
  planApplication,
  statusBehindGate,
  withDriver,
  withEntry,
  type ApplicationPlan,
  type ApplicationObservation,
} from './lifecycle.ts';
import { hasRunOutOfTime } from './progress.ts';
import { editConditions, applicationEvents, applicationReadiness } from './report.ts';
import { measureApplication } from './series.ts';
import { dueTimeOf } from './restart.ts';
import { findPlaintextSecrets, projectDriverResource } from './secrets.ts';
import { isGated, findAttemptResources, type AttemptResources } from './attempt-resources.ts';
import { Semaphore } from '../../../runtime/controller/semaphore.ts';

/** Timers overflow after 24 days. */
const LONGEST_WAIT_MS = 86_400_000;
/** A service account that is applied together with an application may come a moment after it. */
const ACCOUNT_WAIT_MS = 30_000;

function groupOf({ metadata: { namespace, labels } }: KubeObject): string | undefined {
  const name = labels?.[APPLICATION_LABEL];
  return name && keyOf({ namespace, name });
}

const ours = {
  labelSelector: `${ownerSelector(SPARK_APPLICATIONS)},!${PRIVATE_PORTS_LABEL}`,
  groupOf,
  project: projectDriverResource,
};

const SOURCES: Source[] = [
  // With executors, and the drivers of the Apache operator.
  { resource: kinds.PODS, labelSelector: APPLICATION_LABEL, groupOf, project: projectPod },
  ...[
    kinds.CONFIG_MAPS,
    kinds.SECRETS,
    kinds.SERVICES,
    kinds.NETWORK_POLICIES,
    kinds.VOLUME_CLAIMS,
    kinds.INGRESSES,
  ].map((resource) => ({ ...ours, resource })),
  ...[HTTP_ROUTES, GRPC_ROUTES].map((resource) => ({ ...ours, resource, optional: true })),
];

/**
 * The cache may be behind, so only the API server can say that a driver has gone, or that one which is about
 * to be given up has not finished. Work that was done would otherwise be done again.
 */
async function observe(
  application: SparkApplication,
  context: ReconcileContext,
  now: number,
): Promise<AttemptResources & { isUnwatched?: boolean }> {
  const { metadata, status } = application;
  const cached = context.children.of(application);
  const resources = findAttemptResources(application, cached);
  const stage = stageOf(status?.currentState);
  const name = status?.driver?.podName;
  const isMissing = !resources.driver && (stage === 'live' || (stage === 'ended' && name !== undefined));
  const isAboutToEnd = stage === 'live' && (metadata.deletionTimestamp || hasRunOutOfTime(application, now));
  if (!isMissing && !isAboutToEnd) return resources;
  const labelSelector = `${APPLICATION_LABEL}=${metadata.name}`;
  const pods =
    isMissing && name
      ? [await context.read.get<Pod>(kinds.PODS, { namespace: metadata.namespace, name })]
      : (await context.read.list<Pod>(kinds.PODS, metadata.namespace, { labelSelector })).items;
  const found = pods.flatMap((pod) => (pod ? projectPod({ ...pod, apiVersion: 'v1', kind: 'Pod' }) : []));
  const others = isMissing && name ? cached : cached.filter((each) => !isPod(each));
  const confirmed = findAttemptResources(application, [...others, ...found]);
  return { ...confirmed, isUnwatched: isMissing && confirmed.driver !== undefined };
}

interface Result {
  status: ApplicationStatus;
  failure?: unknown;
  /** It uses another's object, whose deletion no watch of its own will announce. */
  isReusing?: boolean;
}

/** Stops at the first failure, since the driver comes last and needs the rest. */
async function performActions(
  { application, driver }: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Omit<Result, 'status'>> {
  let isReusing = false;
  for (const action of plan.actions) {
    try {
      if (await createOrReuse(application, action, context)) isReusing = true;
    } catch (failure) {
      // Another operator's driver owns its companions itself.
      if (!(isNameTaken(failure) && driver && !driver.metadata.annotations?.[SPEC_ANNOTATION]))
        return { failure };
    }
  }
  return { isReusing };
}

/** A lift whose answer was lost has worked, so the API server is asked. */
async function afterFailedStart(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  failure: unknown,
  context: ReconcileContext,
): Promise<Result> {
  const { driver } = observation;
  const live = driver && (await context.read.get<Pod>(kinds.PODS, driver.metadata));
  if (!live || !isGated(live)) return { status: plan.status, failure };
  // Only a refusal ends the attempt. After an outage, its time may be up before the first try.
  if (!(failure instanceof ConditionError)) return { status: observation.status, failure };
  const status = statusBehindGate(observation, live, messageOf(failure));
  return { status, failure: status === observation.status ? failure : undefined };
}

/** A live attempt's states are observations. Any other new state says that the actions were taken. */
async function applyPlan(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Result> {
  const { failure, isReusing } = await performActions(observation, plan, context);
  if (failure && plan.isStart) return afterFailedStart(observation, plan, failure, context);
  const holds = !failure || stageOf(observation.status.currentState) === 'live';
  return { status: holds ? plan.status : observation.status, failure, isReusing };
}

/** Whether the API server has refused the attempt, as against failing to answer. */
function isRefusal(
  failure: unknown,
  { application, status, now }: ApplicationObservation,
): failure is ConditionError {
  if (!(failure instanceof ConditionError) || ['NameTaken', 'Clearing'].includes(failure.readiness.reason))
    return false;
  const waitedMs = now - dueTimeOf(status, application.spec.applicationTolerations.restartConfig);
  return waitedMs > ACCOUNT_WAIT_MS || !failure.message.includes('error looking up service account');
}

async function launch(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Result> {
  const { application, status } = observation;
  const { failure } = await performActions(observation, plan, context);
  const { driver } = findAttemptResources(application, context.children.of(application));
  if (!failure && driver) return { status: withDriver(status, driver, Date.now()) };
  if (!isRefusal(failure, observation))
    return { status, failure: failure ?? new Error('the driver went as soon as it was created') };
  return { status: withEntry(observation, status, entry('SchedulingFailure', failure.message, Date.now())) };
}

export function sparkApplicationReconciler(client: KubeClient): Reconciler<SparkApplication> {
  // Launches wait here, out of the queue and fewer at a time, so that a burst of them delays no status.
  const launches = new Semaphore();

  async function reconcile(
    application: SparkApplication,
    context: ReconcileContext,
  ): Promise<ReconcileResult<ApplicationStatus>> {
    const { findings, specError } = context;
    const now = Date.now();
    const { isUnwatched, ...resources } = await observe(application, context, now);
    const before = application.status ?? {};
    const observation: ApplicationObservation = {
      ...resources,
      application,
      status: before,
      specError,
      now,
    };
    if (needsSecretValues(observation)) observation.secrets = await readSecretValues(application, context);
    const plan = planApplication(observation);

    const { status, failure, isReusing } = plan.isLaunch
      ? await context.yieldWorker(
          launches.run(
            () => Math.ceil(context.settings.concurrency / 2),
            () => launch(observation, plan, context),
          ),
        )
      : await applyPlan(observation, plan, context);
    if (plan.isExpired && !failure) await client.delete(SPARK_APPLICATIONS, application.metadata);

    const hasMoved = status.currentState !== before.currentState;
    const waitMs = Math.min(
      (plan.dueAt ?? Infinity) - Date.now(),
      isUnwatched || isReusing || observation.secrets?.problem
        ? context.settings.pollSeconds * 1000
        : Infinity,
    );
    return {
      status,
      readiness: applicationReadiness(observation, { ...plan, status }),
      findings: [...findings, ...findPlaintextSecrets(observation)],
      extraConditions: editConditions(observation, status),
      events: applicationEvents(before, status, plan.blockedBy),
      requeueAfterMs: hasMoved
        ? 0
        : waitMs === Infinity
          ? undefined
          : Math.min(Math.max(waitMs, 0), LONGEST_WAIT_MS),
      removeFinalizer: plan.removeFinalizer,
      failure,
    };
  }

  return {
    definition: sparkApplicationKind,
    sources: SOURCES,
    reconcile,
    // A hub starts the next copy once this one has gone, so it must not go before its driver.
    needsFinalizer: isFleetCopy,
    // After a deadline, one failed pass would release a copy whose driver may still run.
    deletionSeconds: () => Number.MAX_SAFE_INTEGER / 1e6,
    measure: measureApplication,
  };
}
