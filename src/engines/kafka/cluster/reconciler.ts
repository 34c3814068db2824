// The order of a cluster's pass. It never waits: each step does what is safe now, and the next pass looks again.
import { randomBytes } from 'node:crypto';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { keyOf } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type {
  Environment,
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { SampleCache } from '../../../runtime/telemetry/sample-cache.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { DeletionChecker } from '../deletion.ts';
import type { ClusterStatus, KafkaCluster } from '../model/cluster.ts';
import { resolveNodes } from '../model/nodes.ts';
import { isReady } from '../model/pod.ts';
import type { ClusterIdentity } from '../render/claims.ts';
import { outOfSyncNodes } from './availability.ts';
import { kafkaClusterKind } from './kind.ts';
import { measureCluster, computeMetrics, type KafkaClusterMetrics } from './metrics.ts';
import { StepRunner } from './step-runner.ts';
import { serviceFinder, type KafkaClusterContext } from './prerequisites.ts';
import { findIdentity, lateControllers, recordedIdentity, refuseChange, refuseFormat } from './identity.ts';
import { CHILD_SOURCES, groupChildren, type KafkaChildren } from './children.ts';
import { observeNodes, type NodeObservation } from './node-observation.ts';
import { removeCluster } from './removal.ts';
import {
  catchingUp,
  isServing,
  listenerStatuses,
  nodeStatusOf,
  eventsFor,
  rackWarnings,
  summaryOf,
  readinessOf,
} from './report.ts';
import { planRoll } from './roll.ts';
import { planScaling } from './scaling.ts';
import {
  confirmRoll,
  prune,
  applyPdbs,
  removeNodes,
  applyAdminChanges,
  applyPods,
  upgradeMetadataVersion,
} from './apply.ts';
import { planClaimOwners, refuseClaimChange } from './storage.ts';
import { readTopologyConfigs, observeCluster } from './observe.ts';
import { AppliedConfigCache } from './dynamic-config.ts';

/** While work is under way. Kafka's own progress comes with no change that we watch. */
const BUSY_POLL_MS = 2000;

interface ClusterDependencies {
  client: KubeClient;
  pool: AdminClientPool;
  configCaches: Map<string, AppliedConfigCache>;
  metrics: SampleCache<KafkaClusterMetrics>;
}

function requeueDelay(
  { cluster, context }: KafkaClusterContext,
  found: KafkaChildren,
  isBusy: boolean,
): number {
  // Status tells of the pods as they were found, so it is behind on any that this pass has made.
  if (groupChildren(cluster, context.children.of(cluster)).pods.length > found.pods.length) return 0;
  const pollMs = context.settings.pollSeconds * 1000;
  return isBusy ? Math.min(pollMs, BUSY_POLL_MS) : pollMs;
}

async function applySpec(
  clusterContext: KafkaClusterContext,
  before: KafkaChildren,
  dependencies: ClusterDependencies,
  findings: Finding[],
): Promise<ReconcileResult<ClusterStatus>> {
  const { cluster, identity, desiredNodes, steps } = clusterContext;
  const { spec, status: old } = cluster;
  const { topologyConfigs, prerequisites, children, admin, kafka, adminError, nodes } = await observeCluster(
    clusterContext,
    before,
    dependencies.pool,
  );
  dependencies.metrics.note(cluster, computeMetrics(kafka, desiredNodes));

  const roll = await confirmRoll(clusterContext, children, nodes, planRoll(spec, nodes, kafka, Date.now()));
  await applyPdbs(clusterContext, children, nodes, roll.restart.length > 0 ? undefined : kafka);
  await applyPods(clusterContext, children, nodes, { restart: roll.restart, topologyConfigs });

  // A restart has just made the view out of date.
  const current = roll.restart.length > 0 ? undefined : kafka;
  const scaling = planScaling(nodes, current);
  const configCache = dependencies.configCaches.get(keyOf(cluster.metadata)) ?? new AppliedConfigCache();
  dependencies.configCaches.set(keyOf(cluster.metadata), configCache);
  const adminChanges =
    admin &&
    current &&
    (await applyAdminChanges(clusterContext, { admin, kafka: current, configCache }, nodes, scaling));
  // After that, since an unregistered broker's throttle can no longer be removed.
  const gone = await removeNodes(clusterContext, children, scaling, admin);

  const isInSync = current !== undefined && outOfSyncNodes(current).size === 0;
  const isSettled = isInSync && nodes.every(({ wanted, isUp, isOutdated }) => wanted && isUp && !isOutdated);
  if (isSettled) await prune(clusterContext, children, prerequisites);
  const level = isSettled ? await upgradeMetadataVersion(clusterContext, admin, nodes) : undefined;

  const progress = readinessOf({
    nodes,
    children,
    hasPrerequisites: prerequisites.credentials !== undefined,
    kafka,
    adminError,
    roll,
    scaling,
    pendingWork: catchingUp(cluster, nodes, kafka) ?? adminChanges?.readiness,
  });
  const refusals = [
    scaling.readiness,
    adminChanges?.readiness,
    refuseClaimChange(children.claims, prerequisites.claims),
  ];
  const left = nodes.filter(({ id }) => !gone.includes(id));
  const status: ClusterStatus = {
    ...old,
    ...adminChanges?.status,
    ...summaryOf(cluster, nodes, progress, Date.now()),
    clusterID: identity.clusterId || kafka?.clusterId || old?.clusterID,
    metadataVersion: level ?? old?.metadataVersion,
    listenerStatuses: listenerStatuses(cluster, left, serviceFinder(children)),
    brokersState: Object.fromEntries(
      left.map((node) => [node.id, nodeStatusOf(cluster, node, scaling, adminChanges?.brokers.get(node.id))]),
    ),
  };
  return {
    status,
    readiness: refusals.find((readiness) => readiness?.type === 'Stalled') ?? progress,
    findings: [
      ...findings,
      ...prerequisites.findings,
      ...lateControllers(cluster, identity),
      ...rackWarnings(nodes),
    ],
    events: eventsFor(roll, scaling),
    requeueAfterMs: requeueDelay(clusterContext, children, progress.type === 'Reconciling' || !isInSync),
    failure: steps.failure,
  };
}

/** While the spec cannot be acted on, pods that are lost still come back as they were. */
async function repairPods(
  cluster: KafkaCluster,
  children: KafkaChildren,
  nodes: NodeObservation[],
  context: ReconcileContext,
): Promise<unknown> {
  const steps = new StepRunner(cluster, context);
  const topologyConfigs = await readTopologyConfigs(children, context, steps);
  await steps.perform(planClaimOwners(cluster, children.claims, []));
  await applyPods({ cluster, steps }, children, nodes, { topologyConfigs });
  return steps.failure;
}

/** The cluster's identity, or why its spec cannot be acted on. */
export function resolveIdentity(
  cluster: KafkaCluster,
  children: KafkaChildren,
  findings: Finding[],
): ClusterIdentity | Readiness {
  const identity =
    specErrorIn(findings) ??
    recordedIdentity(cluster) ??
    findIdentity(cluster, children, randomBytes(16).toString('base64url'));
  return 'type' in identity ? identity : (refuseChange(cluster, identity, children) ?? identity);
}

async function reconcile(
  cluster: KafkaCluster,
  context: ReconcileContext,
  dependencies: ClusterDependencies,
): Promise<ReconcileResult<ClusterStatus>> {
  const children = groupChildren(cluster, context.children.of(cluster));
  const { findings } = context;
  const only = (readiness: Readiness, status = cluster.status): ReconcileResult<ClusterStatus> => ({
    status,
    readiness,
    findings,
    events: [],
  });
  const unreadable = refuseFormat(children);
  if (unreadable) return only(unreadable);

  const identity = resolveIdentity(cluster, children, findings);
  if ('type' in identity) {
    dependencies.metrics.note(cluster, undefined);
    const readyNodes = `${children.pods.filter(isReady).length}/${children.revisions.size}`;
    const nodes = observeNodes(cluster, children, { desiredNodes: [], wanted: new Map() }, undefined);
    return {
      ...only(identity, { ...cluster.status, readyNodes, serving: isServing(nodes) }),
      failure: await repairPods(cluster, children, nodes, context),
    };
  }
  if (!recordedIdentity(cluster)) {
    // Stored before any volume is formatted with it.
    const status = {
      ...cluster.status,
      state: 'ClusterReconciling' as const,
      quorum: identity.quorum,
      clusterID: identity.clusterId || undefined,
    };
    return { ...only(reconciling('WaitingForPods', 'Creating the cluster'), status), requeueAfterMs: 0 };
  }
  const desiredNodes = resolveNodes(cluster.spec, identity.quorum);
  return applySpec(
    {
      cluster,
      identity,
      desiredNodes,
      context,
      steps: new StepRunner(cluster, context),
      client: dependencies.client,
    },
    children,
    dependencies,
    findings,
  );
}

/** `onEdit` is called at the first pass over each generation of a cluster. */
export function kafkaClusterReconciler(
  { client, settings }: Environment,
  pool: AdminClientPool,
  onEdit: () => void,
): Reconciler<KafkaCluster> {
  const deletions = new DeletionChecker(client);
  const dependencies = {
    client,
    pool,
    configCaches: new Map<string, AppliedConfigCache>(),
    metrics: new SampleCache<KafkaClusterMetrics>(settings),
  };
  return {
    definition: kafkaClusterKind,
    sources: CHILD_SOURCES,
    async reconcile(cluster, context) {
      const { generation, deletionTimestamp } = cluster.metadata;
      if (generation !== cluster.status?.observedGeneration) onEdit();
      return deletionTimestamp
        ? removeCluster(cluster, context, deletions)
        : reconcile(cluster, context, dependencies);
    },
    needsFinalizer: ({ spec }) => spec.deleteClaims === true,
    forget(key) {
      deletions.forget(key);
      pool.forget(key);
      dependencies.configCaches.delete(key);
      dependencies.metrics.forget(key);
    },
    measure: (cluster) => measureCluster(cluster, dependencies.metrics.of(cluster)),
  };
}
