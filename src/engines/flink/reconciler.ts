// Observe, plan, act, report. Every decision is in `plan.ts` and below; only this file does I/O.
import { withDefaults } from '../../api/defaults.ts';
import { Obstacle } from '../../runtime/obstacle.ts';
import type { Outcome, Pass, Reconciler } from '../../runtime/controller.ts';
import { readIntent, type Intent } from './intent.ts';
import { jobManagerStart, launchedAs, takeInventory, type Inventory } from './inventory.ts';
import { observeJob, type JobView } from './job/observe.ts';
import { isSettled } from './job/record.ts';
import { FlinkRefusal, FlinkRest } from './job/rest.ts';
import { failSavepoint } from './job/track.ts';
import { flinkClusterKind } from './kind.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from './model/cluster.ts';
import { componentName } from './model/names.ts';
import { redact } from './model/secrets.ts';
import { specSchema } from './model/spec.ts';
import type { ClusterStatus, SavepointStatus } from './model/status.ts';
import { isAtLeast, versionOf } from './model/version.ts';
import { noticesOf } from './notices.ts';
import { planCluster, recordOf, type Plan } from './plan.ts';
import { reportCluster } from './report.ts';
import { CHILD_SOURCES } from './sources.ts';

/** A refusal by the API server may be lifted with no change that we watch. */
const REHEARSE_AGAIN_MS = 60_000;

function restOf(
  { metadata: { name, namespace = '' } }: FlinkCluster,
  { running }: Intent,
  pass: Pass,
): FlinkRest {
  const service = { namespace, name: componentName(name, 'jobmanager'), port: running.jobManager.ports.ui };
  return new FlinkRest(pass.reach, service, versionOf(running), (text) => redact(running, text));
}

async function viewJob(
  cluster: FlinkCluster,
  intent: Intent,
  inventory: Inventory,
  rest: FlinkRest,
): Promise<JobView> {
  const record = recordOf(cluster.status);
  const launched = launchedAs(cluster.metadata.name, inventory, cluster.status?.revision?.launchId);
  if (!record || isSettled(record.job) || !jobManagerStart(launched)) return { type: 'down' };
  return observeJob(rest, record, {
    anyJob: !isAtLeast(versionOf(intent.running), 1, 15),
    upgrading: intent.wantsNewPods,
  });
}

async function stopJob(rest: FlinkRest, savepoint: SavepointStatus): Promise<SavepointStatus> {
  try {
    return { ...savepoint, triggerID: await rest.stopWithSavepoint(savepoint) };
  } catch (error) {
    // After any other failure the stop may be under way, and the next pass asks.
    if (error instanceof FlinkRefusal && error.code < 500)
      return failSavepoint(savepoint, 'TriggerFailed', error.message, Date.now());
    throw error;
  }
}

/** Stops at the first failure, since later children depend on earlier ones. */
async function act(
  cluster: FlinkCluster,
  plan: Plan,
  rest: FlinkRest,
  pass: Pass,
): Promise<{ status: ClusterStatus; failure?: unknown }> {
  let { status } = plan;
  try {
    if (plan.jobAction === 'stop' && status.savepoint)
      status = { ...status, savepoint: await stopJob(rest, status.savepoint) };
    if (plan.jobAction === 'cancel') await rest.cancel(status.components?.job?.id ?? '');
    for (const action of plan.childActions) await pass.children.perform(cluster, action);
    return { status };
  } catch (failure) {
    return { status, failure };
  }
}

async function reconcile(stored: FlinkCluster, pass: Pass): Promise<Outcome<ClusterStatus>> {
  const cluster = { ...stored, spec: withDefaults(specSchema, stored.spec) };
  const inventory = takeInventory(cluster, pass.children.of(cluster));
  let intent = readIntent(cluster, inventory);
  const rest = restOf(cluster, intent, pass);
  const observation = { inventory, view: await viewJob(cluster, intent, inventory, rest), now: Date.now() };

  let plan = planCluster(cluster, intent, observation);
  let refusal: Obstacle | undefined;
  if (plan.isDisruptive && !intent.objection)
    refusal = await pass.children.rehearse(cluster, flinkClusterKind.render(cluster));
  if (refusal) {
    intent = { ...intent, objection: refusal.verdict };
    plan = planCluster(cluster, intent, observation);
  }

  const { status: acted, failure } = await act(cluster, plan, rest, pass);
  const after = plan.childActions.length > 0 ? takeInventory(cluster, pass.children.of(cluster)) : inventory;
  const { status, verdict } = reportCluster(
    cluster,
    intent,
    { ...plan, status: acted },
    { ...observation, inventory: after },
  );
  const pollMs = pass.settings.pollSeconds * 1000;
  const againInMs = { now: 0, closely: 200, soon: 1000, poll: pollMs, idle: refusal && REHEARSE_AGAIN_MS }[
    plan.again
  ];
  return {
    status,
    verdict,
    findings: intent.findings,
    notices: [...noticesOf(cluster.status ?? {}, status)],
    againInMs,
    failure,
  };
}

export const flinkClusterReconciler: Reconciler<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  sources: CHILD_SOURCES,
  reconcile,
  redact: ({ spec }, text) => redact(spec, text),
};
