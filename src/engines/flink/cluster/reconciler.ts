// The controller of a Flink cluster of any API. A pass observes (observe.ts), plans (plan.ts), carries the plan
// out here, and reports (report.ts).
import type { Environment, Reconciler, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { performJobAction } from '../client/actions.ts';
import { JobMetrics } from '../client/metrics.ts';
import { FlinkRest } from '../client/rest.ts';
import { deletionEvents } from '../lifecycle/events.ts';
import { requeueDelayMs } from '../lifecycle/plan.ts';
import { ageMs, jobRecordOf } from '../lifecycle/record.ts';
import { withJobRecord, type ClusterState } from '../model/cluster-state.ts';
import { usesHaConfigMaps } from '../model/properties.ts';
import {
  readCluster,
  type ParsedCluster,
  type ClusterAdapter,
  type ClusterResource,
  type SessionJobSource,
} from './adapter.ts';
import { adoptCluster } from './adoption.ts';
import { launcherFailed } from './child-plan.ts';
import { isAnswered } from './control.ts';
import { CrashLogs } from './crash-logs.ts';
import { renderForDryRun } from './first-launch.ts';
import { withLaunchDefaults } from './launch-defaults.ts';
import { groupChildren, mapPods } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import { observeCluster, type ClusterContext } from './observe.ts';
import { planCluster, type ClusterPlan } from './plan.ts';
import { protectionConditions } from './protection.ts';
import { eventsFor, reportCluster } from './report.ts';
import { deletionSecondsOf, deletionWaitOf } from './session-deletion.ts';
import { withAwaitedJobs } from './session-observe.ts';
import { childSources } from './sources.ts';
import { summarizePass } from './summary.ts';

/** The API server may lift a refusal with no change that we watch. */
const REPEAT_DRY_RUN_MS = 60_000;
/** The Secrets that properties take their values from are not watched. */
const REREAD_SECRETS_MS = 60_000;
/** Nothing tells us when a session cluster's REST API stops answering. */
const PROBE_AGAIN_MS = 60_000;
/** A timer cannot be set for more than 24 days. */
const LONGEST_WAIT_MS = 86_400_000;

type Result = ReconcileResult<CommonStatus>;

/** Stops at the first failure, since later children depend on earlier ones. */
async function act(
  cluster: ParsedCluster,
  plan: ClusterPlan,
  rest: FlinkRest,
  { children }: ClusterContext,
): Promise<{ state: ClusterState; failure?: unknown }> {
  let { state } = plan;
  const record = jobRecordOf(state);
  try {
    if (plan.jobAction && record)
      state = withJobRecord(state, await performJobAction(rest, record, plan.jobAction));
    for (const action of plan.childActions) await children.perform(cluster, action);
    return { state };
  } catch (failure) {
    return { state, failure };
  }
}

function untilExpiryMs(
  { state: { job }, desired }: ClusterPlan,
  { now }: ClusterObservation,
): number | undefined {
  const leftMs = (desired?.policy.keepEndedMs ?? NaN) - ageMs(job?.completionTime, now);
  return leftMs > 0 ? Math.min(leftMs, LONGEST_WAIT_MS) : undefined;
}

/** The plan's own delay, or else the next look at whatever changes with no event that we watch. */
function nextPassMs(
  plan: ClusterPlan,
  observation: ClusterObservation,
  wasRefused: boolean,
): number | undefined {
  const { assessment, launch, liveChildren, report, haConfigMaps, settings } = observation;
  const isRetried =
    launcherFailed(assessment.running, launch) || assessment.specError?.reason === 'SecretUnusable';
  const unwatched = haConfigMaps.length > 0 ? 'soon' : isRetried ? 'poll' : 'idle';
  const isTooSlow = plan.requeue === 'idle' || (plan.requeue === 'poll' && unwatched === 'soon');
  return (
    requeueDelayMs(isTooSlow ? unwatched : plan.requeue, settings.pollSeconds) ??
    { down: undefined, unreachable: settings.pollSeconds * 1000, answered: PROBE_AGAIN_MS }[report.type] ??
    (wasRefused ? REPEAT_DRY_RUN_MS : undefined) ??
    (liveChildren.propertySecrets?.size ? REREAD_SECRETS_MS : undefined) ??
    untilExpiryMs(plan, observation)
  );
}

async function reconcile(cluster: ParsedCluster, context: ClusterContext): Promise<Result> {
  const { settings, children } = context;
  const { adapter } = cluster;
  const { adoption } = adapter;
  if (adoption?.isForeign(cluster)) return adoptCluster(cluster, adoption, context);

  const withDefaults = withLaunchDefaults(cluster, children.of(cluster));
  const { rest, explainPod, observation: read } = await observeCluster(withDefaults, context);
  const seen = await withAwaitedJobs(read, rest, context);
  const proposed = planCluster(seen);
  // Nothing is stopped for a launch whose children the API server would refuse.
  const refused = proposed.jobPlan.isDisruptive
    ? await children.dryRun(cluster, renderForDryRun(cluster, settings))
    : undefined;
  const observation = refused
    ? { ...seen, assessment: { ...seen.assessment, specError: refused.readiness } }
    : seen;
  const plan = refused ? planCluster(observation) : proposed;

  const { state: acted, failure } = await act(cluster, plan, rest, context);
  const liveChildren =
    plan.childActions.length > 0
      ? mapPods(groupChildren(cluster, children.of(cluster)), explainPod)
      : observation.liveChildren;
  const { state, readiness } = reportCluster({ ...plan, state: acted }, { ...observation, liveChildren });
  const removeFinalizer = plan.removeFinalizer && !failure;
  const summary = await summarizePass(state, readiness, { ...observation, liveChildren }, rest);
  return {
    status: adapter.writeStatus(state, cluster.status, summary),
    readiness,
    extraConditions: protectionConditions(state, observation),
    findings: observation.assessment.findings,
    events: removeFinalizer
      ? deletionEvents(
          jobRecordOf(state),
          state.job?.state !== 'Running' || observation.report.type === 'down',
        )
      : [...eventsFor(cluster.state, state)],
    requeueAfterMs: nextPassMs(plan, observation, refused !== undefined),
    removeAnnotation: isAnswered(state.control) ? adapter.controlAnnotation : undefined,
    removeFinalizer,
    failure,
  };
}

/** `sessionJobSource` is the kind whose jobs run on this API's session clusters, if there is one. */
export function clusterReconciler<T extends ClusterResource>(
  environment: Environment,
  definition: ResourceDefinition<T>,
  adapter: ClusterAdapter<T>,
  sessionJobSource?: SessionJobSource,
): Reconciler<T> {
  const jobMetrics = new JobMetrics(environment);
  const crashLogs = new CrashLogs(environment.client);
  return {
    definition,
    sources: childSources(adapter),
    reconcile: (resource, context) =>
      reconcile(readCluster(adapter, resource), { ...context, jobMetrics, crashLogs, sessionJobSource }),
    needsFinalizer(resource) {
      const cluster = readCluster(adapter, resource);
      return (
        cluster.model.job !== undefined ||
        usesHaConfigMaps(cluster.model) ||
        deletionWaitOf(cluster) !== undefined
      );
    },
    deletionSeconds: (resource, settings) => deletionSecondsOf(readCluster(adapter, resource), settings),
    forget(key) {
      jobMetrics.forget(key);
      crashLogs.forget(key);
    },
    measure: (resource) => jobMetrics.measure(resource, adapter.readState(resource).job),
  };
}
