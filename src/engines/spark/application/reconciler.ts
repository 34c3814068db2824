// One pass over a Spark application: observe, plan, act, report. The decisions are in `lifecycle.ts`.
import type { CommonStatus } from '../../../schema/conditions.ts';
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
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { SparkApplicationAdapter, SparkApplicationModel } from '../model/application.ts';
import { SPEC_ANNOTATION } from '../model/names.ts';
import { stageOf, transition, type SparkApplicationState } from '../model/state.ts';
import { isPod, projectPod, type SparkPod } from '../pod-state.ts';
import { readSecretValues } from '../secret-values.ts';
import { isNameTaken, createOrReuse } from './existing-resources.ts';
import {
  needsSecretValues,
  planApplication,
  stateBehindGate,
  withDriver,
  withTransition,
  type ApplicationPlan,
  type ApplicationObservation,
} from './lifecycle.ts';
import { timeoutOf } from './progress.ts';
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

function sourcesOf({ definition, nameLabel }: SparkApplicationAdapter): Source[] {
  function groupOf({ metadata: { namespace, labels } }: KubeObject): string | undefined {
    const name = labels?.[nameLabel];
    return name && keyOf({ namespace, name });
  }
  const ours = {
    labelSelector: `${ownerSelector(definition.resource)},!${PRIVATE_PORTS_LABEL}`,
    groupOf,
    project: projectDriverResource,
  };
  return [
    // Executors and another operator's drivers lack our owner label, so pods go by the application's name.
    { resource: kinds.PODS, labelSelector: nameLabel, groupOf, project: projectPod },
    ...[
      kinds.CONFIG_MAPS,
      kinds.SECRETS,
      kinds.SERVICES,
      kinds.NETWORK_POLICIES,
      kinds.VOLUME_CLAIMS,
      kinds.INGRESSES,
    ].map((resource) => ({ ...ours, resource })),
    ...[kinds.HTTP_ROUTES, kinds.GRPC_ROUTES].map((resource) => ({ ...ours, resource, optional: true })),
  ];
}

/**
 * The cache may be behind, so only the API server can say that a driver has gone, or that one which is about
 * to be given up has not finished. Work that was done would otherwise be done again.
 */
async function observe(
  application: SparkApplicationModel,
  state: SparkApplicationState,
  context: ReconcileContext,
  now: number,
): Promise<AttemptResources & { isUnwatched?: boolean }> {
  const { owner, naming } = application;
  const { metadata } = owner;
  const cached = context.children.of(owner);
  const resources = findAttemptResources(owner, state, cached);
  const stage = stageOf(state.current);
  const name = state.driver?.podName;
  const isMissing = !resources.driver && (stage === 'live' || (stage === 'ended' && name !== undefined));
  const isOverdue = (timeoutOf(state.current, application)?.at ?? Infinity) <= now;
  const isAboutToEnd = stage === 'live' && (metadata.deletionTimestamp || isOverdue);
  if (!isMissing && !isAboutToEnd) return resources;
  const labelSelector = Object.entries(naming.selector)
    .map((label) => label.join('='))
    .join();
  const pods =
    isMissing && name
      ? [await context.read.get<SparkPod>(kinds.PODS, { namespace: metadata.namespace, name })]
      : (await context.read.list<SparkPod>(kinds.PODS, metadata.namespace, { labelSelector })).items;
  const found = pods.flatMap((pod) => (pod ? projectPod({ ...pod, apiVersion: 'v1', kind: 'Pod' }) : []));
  const others = isMissing && name ? cached : cached.filter((each) => !isPod(each));
  const confirmed = findAttemptResources(owner, state, [...others, ...found]);
  return { ...confirmed, isUnwatched: isMissing && confirmed.driver !== undefined };
}

interface Result {
  state: SparkApplicationState;
  failure?: unknown;
  /** The attempt uses another's object, whose deletion no watch of its own will announce. */
  isReusing?: boolean;
}

/** Actions stop at the first failure, since the driver comes last and needs the rest. */
async function performActions(
  { application, driver }: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Omit<Result, 'state'>> {
  let isReusing = false;
  for (const action of plan.actions) {
    try {
      if (await createOrReuse(application, action, context)) isReusing = true;
    } catch (failure) {
      // Another operator's driver owns its resources itself.
      if (!(isNameTaken(failure) && driver && !driver.metadata.annotations?.[SPEC_ANNOTATION]))
        return { failure };
    }
  }
  return { isReusing };
}

/** The gate may have been lifted though the answer was lost, so the API server is asked. */
async function afterFailedStart(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  failure: unknown,
  context: ReconcileContext,
): Promise<Result> {
  const { driver } = observation;
  const live = driver && (await context.read.get<SparkPod>(kinds.PODS, driver.metadata));
  if (!live || !isGated(live)) return { state: plan.state, failure };
  // Only the API server's refusal ends the attempt, since after an outage the timeout may pass before the first try.
  if (!(failure instanceof ConditionError)) return { state: observation.state, failure };
  const state = stateBehindGate(observation, live, messageOf(failure));
  return { state, failure: state === observation.state ? failure : undefined };
}

/**
 * A live attempt's phase is an observation, and holds even if an action fails. Any other new phase says that the
 * actions were taken.
 */
async function applyPlan(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Result> {
  const { failure, isReusing } = await performActions(observation, plan, context);
  if (failure && plan.isStart) return afterFailedStart(observation, plan, failure, context);
  const holds = !failure || stageOf(observation.state.current) === 'live';
  return { state: holds ? plan.state : observation.state, failure, isReusing };
}

/** Whether the API server has refused the attempt, as against failing to answer. */
function isRefusal(
  failure: unknown,
  { application, state, now }: ApplicationObservation,
): failure is ConditionError {
  if (!(failure instanceof ConditionError) || ['NameTaken', 'Clearing'].includes(failure.readiness.reason))
    return false;
  const waitedMs = now - dueTimeOf(state, application.restartPolicy);
  return waitedMs > ACCOUNT_WAIT_MS || !failure.message.includes('error looking up service account');
}

async function launch(
  observation: ApplicationObservation,
  plan: ApplicationPlan,
  context: ReconcileContext,
): Promise<Result> {
  const { application, state } = observation;
  const { failure } = await performActions(observation, plan, context);
  const { driver } = findAttemptResources(application.owner, state, context.children.of(application.owner));
  if (!failure && driver) return { state: withDriver(state, driver, context.now()) };
  if (!isRefusal(failure, observation))
    return { state, failure: failure ?? new Error('the driver went as soon as it was created') };
  const rejected = transition('rejected', failure.message, context.now());
  return { state: withTransition(observation, state, rejected) };
}

export function sparkApplicationReconciler<T extends ManagedObject>(
  adapter: SparkApplicationAdapter<T>,
  client: KubeClient,
): Reconciler<T> {
  const { definition, phaseNames } = adapter;
  // Launches wait here, out of the queue and fewer at a time, so that a burst of them delays no status.
  const launches = new Semaphore();

  async function reconcile(stored: T, context: ReconcileContext): Promise<ReconcileResult<CommonStatus>> {
    const { findings, specError } = context;
    const application = adapter.toModel(stored);
    const before = adapter.readState(stored);
    const now = context.now();
    const { isUnwatched, ...resources } = await observe(application, before, context, now);
    const observation: ApplicationObservation = {
      ...resources,
      application,
      phaseNames,
      state: before,
      specError,
      now,
    };
    if (needsSecretValues(observation)) observation.secrets = await readSecretValues(application, context);
    const plan = planApplication(observation);

    const { state, failure, isReusing } = plan.isLaunch
      ? await context.yieldWorker(
          launches.run(
            () => Math.ceil(context.settings.concurrency / 2),
            () => launch(observation, plan, context),
          ),
        )
      : await applyPlan(observation, plan, context);
    if (plan.isExpired && !failure) await client.delete(definition.resource, stored.metadata);

    const hasMoved = state.current !== before.current;
    const waitMs = Math.min(
      (plan.dueAt ?? Infinity) - context.now(),
      isUnwatched || isReusing || observation.secrets?.problem
        ? context.settings.pollSeconds * 1000
        : Infinity,
    );
    return {
      status: adapter.toStatus(stored, state),
      readiness: applicationReadiness(observation, { ...plan, state }),
      findings: [...findings, ...findPlaintextSecrets(observation)],
      extraConditions: editConditions(observation, state),
      events: applicationEvents(observation, { ...plan, state }),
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
    definition,
    sources: sourcesOf(adapter),
    reconcile,
    // A hub starts the next copy once this one has gone, so it must not go before its driver.
    needsFinalizer: isFleetCopy,
    // A deletion has no deadline, since after one a single failed pass would release a copy whose driver may still run.
    deletionSeconds: () => Number.MAX_SAFE_INTEGER / 1e6,
    measure: (stored) => measureApplication(adapter.readState(stored), phaseNames, stored.metadata.namespace),
  };
}
