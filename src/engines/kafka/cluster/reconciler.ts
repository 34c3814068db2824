// The order of a cluster's pass. It never waits: each step does what is safe now, and the next pass looks again.
import type { KubeClient } from '../../../kube/client.ts';
import { isPodReady } from '../../../kube/pods.ts';
import type { Environment, Reconciler, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import { SampleCache } from '../../../runtime/telemetry/sample-cache.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import type { KafkaClusterAdapter } from '../adapter.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { DeletionChecker } from '../deletion.ts';
import { withinQuorum, type DesiredNode } from '../model/nodes.ts';
import type { ClusterStatusUpdate } from '../model/state.ts';
import {
  applyAdminChanges,
  applyPdbs,
  applyPods,
  confirmRoll,
  prune,
  removeNodes,
  upgradeMetadataVersion,
} from './apply.ts';
import { outOfSyncNodes } from './availability.ts';
import { childSources, readChildren, type KafkaChildren } from './children.ts';
import type { ApplyContext, KafkaClusterContext } from './context.ts';
import { AppliedConfigCache } from './dynamic-config.ts';
import { lateControllers, recordedIdentity, refuseFormat, resolveIdentity } from './identity.ts';
import { computeMetrics, measureCluster, type KafkaClusterMetrics } from './metrics.ts';
import { observeNodes } from './node-observation.ts';
import { readTopologyConfigs } from './node-topology.ts';
import { observeCluster } from './observe.ts';
import { ensurePrerequisites } from './prerequisites.ts';
import { eventsFor, rackWarnings, readinessOf } from './readiness.ts';
import { removeCluster } from './removal.ts';
import { planRoll } from './roll.ts';
import { planScaling } from './scaling.ts';
import { StepRunner } from './step-runner.ts';
import { planClaimOwners, refuseClaimChange } from './storage.ts';
import { isServing, nextState, summarizeCluster } from './summary.ts';

/** The poll while work is under way. Kafka's own progress comes with no change that we watch. */
const BUSY_POLL_MS = 2000;

/** The adapter turns `update` into status. With none, status stays as it is. */
type ClusterResult = Omit<ReconcileResult<never>, 'status'> & { update?: ClusterStatusUpdate };

interface ClusterDependencies {
  client: KubeClient;
  pool: AdminClientPool;
  configCaches: Map<string, AppliedConfigCache>;
  metrics: SampleCache<KafkaClusterMetrics>;
}

function requeueDelay(context: KafkaClusterContext, found: KafkaChildren, isBusy: boolean): number {
  // Status tells of the pods as they were found, so it is behind on any that this pass has made.
  if (readChildren(context).pods.length > found.pods.length) return 0;
  const pollMs = context.settings.pollSeconds * 1000;
  return isBusy ? Math.min(pollMs, BUSY_POLL_MS) : pollMs;
}

async function applySpec(
  context: ApplyContext,
  before: KafkaChildren,
  { pool, configCaches, metrics }: ClusterDependencies,
): Promise<ClusterResult> {
  const { cluster, desiredNodes, steps } = context;
  const { owner, fields } = cluster;
  const topologyConfigs = await readTopologyConfigs(context, before);
  const prerequisites = await ensurePrerequisites(context, before, topologyConfigs);
  const observation = await observeCluster(context, prerequisites, pool);
  const { children, nodes, kafka } = observation;
  metrics.note(owner, computeMetrics(kafka, desiredNodes));

  const roll = await confirmRoll(context, observation, planRoll(cluster.roll, nodes, kafka, context.now()));
  // A restart makes what Kafka said out of date, so the later steps go without it.
  const current = roll.restart.length > 0 ? { ...observation, kafka: undefined } : observation;
  await applyPdbs(context, current);
  await applyPods(context, current, topologyConfigs, roll.restart);

  const scaling = planScaling(nodes, current.kafka, fields.nodes);
  const configCache = configCaches.get(keyOf(owner.metadata)) ?? new AppliedConfigCache();
  configCaches.set(keyOf(owner.metadata), configCache);
  const adminChanges = await applyAdminChanges(context, current, scaling, configCache);
  // Brokers are removed only now, since the throttle of an unregistered one can no longer be taken back.
  const phases = await removeNodes(context, current, scaling);

  const isInSync = current.kafka !== undefined && outOfSyncNodes(current.kafka).size === 0;
  const isSettled = isInSync && nodes.every(({ wanted, isUp, isOutdated }) => wanted && isUp && !isOutdated);
  if (isSettled) await prune(context, children, prerequisites);
  const metadataVersion = isSettled ? await upgradeMetadataVersion(context, current) : undefined;

  const progress = readinessOf(cluster, {
    ...observation,
    hasPrerequisites: prerequisites.credentials !== undefined,
    roll,
    scaling,
    pendingWork: adminChanges?.readiness,
  });
  const blockedBy = [
    scaling.readiness,
    adminChanges?.readiness,
    refuseClaimChange(fields, children.claims, prerequisites.claims),
  ].find((readiness) => readiness?.type === 'Stalled');
  const applied = { phases, adminChanges, metadataVersion, progress };
  return {
    update: {
      type: 'reconciled',
      state: nextState(context, observation, applied),
      summary: summarizeCluster(context, observation, applied),
    },
    readiness: blockedBy ?? progress,
    findings: [
      ...context.findings,
      ...prerequisites.findings,
      ...context.warnings,
      ...rackWarnings(fields, nodes),
    ],
    events: eventsFor(roll, scaling),
    requeueAfterMs: requeueDelay(context, children, progress.type === 'Reconciling' || !isInSync),
    failure: steps.failure,
  };
}

/** While the spec cannot be acted on, pods that are lost still come back as they were. */
async function repairPods(
  context: KafkaClusterContext,
  children: KafkaChildren,
  readiness: Readiness,
): Promise<ClusterResult> {
  const { cluster, steps } = context;
  const nodes = observeNodes(cluster, children, { desiredNodes: [], wanted: new Map() }, undefined);
  const topologyConfigs = await readTopologyConfigs(context, children);
  await steps.perform(planClaimOwners(cluster, children.claims, []));
  await applyPods(context, { children, nodes }, topologyConfigs);
  const availability = {
    readyNodes: children.pods.filter(isPodReady).length,
    wantedNodes: children.revisions.size,
    isServing: isServing(nodes),
  };
  return { update: { type: 'blocked', availability }, readiness, failure: steps.failure };
}

async function reconcileCluster(
  context: KafkaClusterContext,
  nodes: DesiredNode[],
  dependencies: ClusterDependencies,
): Promise<ClusterResult> {
  const { cluster, specError } = context;
  const children = readChildren(context);
  const unreadable = refuseFormat(children);
  if (unreadable) return { readiness: unreadable };

  const identity = specError ?? resolveIdentity(cluster, nodes, children);
  if ('type' in identity) {
    dependencies.metrics.note(cluster.owner, undefined);
    return repairPods(context, children, identity);
  }
  // The identity is stored before any volume is formatted with it.
  if (!recordedIdentity(cluster))
    return {
      update: { type: 'identified', identity },
      readiness: reconciling('WaitingForPods', 'Creating the cluster'),
      requeueAfterMs: 0,
    };
  const desiredNodes = withinQuorum(nodes, identity.quorum);
  const warnings = lateControllers(nodes, identity);
  const { client } = dependencies;
  return applySpec({ ...context, identity, desiredNodes, warnings, client }, children, dependencies);
}

/** `onEdit` is called at the first pass over each generation of a cluster. */
export function kafkaClusterReconciler(
  adapter: KafkaClusterAdapter,
  { client, settings }: Pick<Environment, 'client' | 'settings'>,
  pool: AdminClientPool,
  onEdit?: () => void,
): Reconciler<ManagedObject> {
  const { definition } = adapter;
  const deletions = new DeletionChecker(client);
  const configCaches = new Map<string, AppliedConfigCache>();
  const metrics = new SampleCache<KafkaClusterMetrics>(settings);
  const dependencies = { client, pool, configCaches, metrics };
  return {
    definition,
    sources: childSources(adapter),
    async reconcile(resource, given) {
      const { metadata, status } = resource;
      if (metadata.generation !== status?.observedGeneration) onEdit?.();
      const cluster = adapter.toModel(resource);
      if (metadata.deletionTimestamp) return removeCluster(cluster, given, definition.resource, deletions);
      const context = { ...given, cluster, steps: new StepRunner(resource, given) };
      const nodes = context.specError ? [] : adapter.toNodes(resource, cluster);
      const { update, ...result } = await reconcileCluster(context, nodes, dependencies);
      return { ...result, status: update ? adapter.writeStatus(resource, update, context.now()) : status };
    },
    needsFinalizer: (resource) => adapter.toModel(resource).ownsClaims,
    forget(key) {
      deletions.forget(key);
      pool.forget(key);
      configCaches.delete(key);
      metrics.forget(key);
    },
    measure: (resource) => measureCluster(resource, metrics.of(resource)),
  };
}
