// The steps of a pass that change nodes or Kafka. What to do is decided in `roll.ts`, `scaling.ts` and `pod-plan.ts`.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import { DISRUPTION_BUDGETS } from '../../../kube/resources.ts';
import { planChildren } from '../../../runtime/children/child-plan.ts';
import { kindAndName, isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { Admin } from '../admin/admin.ts';
import { listPods } from '../admin/pool.ts';
import type { ClusterStatus } from '../model/cluster.ts';
import { nodeIdOf } from '../model/names.ts';
import { isReady, type Pod } from '../model/pod.ts';
import { renderPdbs } from '../render/pdbs.ts';
import { revisionPod } from '../render/node-revision.ts';
import { allowedDisruptions } from './availability.ts';
import type { Prerequisites, KafkaClusterContext } from './prerequisites.ts';
import type { KafkaChildren } from './children.ts';
import type { NodeObservation } from './node-observation.ts';
import { filesOf, planPod } from './pod-plan.ts';
import type { RollPlan } from './roll.ts';
import type { ScalingPlan } from './scaling.ts';
import { planDiskMoves, unwantedDisks } from './storage.ts';
import {
  moveReplicas,
  raiseMetadataLevel,
  throttleOf,
  applyBrokerConfig,
  applyClusterConfig,
  type AppliedConfigCache,
  type DynamicConfigResult,
} from './dynamic-config.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

/** It holds nothing, and with no registration it would wait in vain for leave to stop. */
const EMPTY_BROKER_GRACE_SECONDS = 5;

/** The last checks before a restart: the cache has missed nothing, and the API server would take the new pods. */
async function mayRestart(
  { cluster, context, steps }: KafkaClusterContext,
  children: KafkaChildren,
  targets: NodeObservation[],
): Promise<boolean> {
  const versions = (pods: Pod[]): string[] =>
    pods
      .filter((pod) => Number.isInteger(nodeIdOf(pod)))
      .map(({ metadata }) => `${metadata.uid}/${metadata.resourceVersion}`)
      .sort();
  const isSafe = await steps.attempt(async () => {
    const refusal = await context.children.dryRun(
      cluster,
      targets.flatMap(({ wanted }) => (wanted ? [revisionPod(cluster, wanted)] : [])),
    );
    if (refusal) throw refusal;
    return sameJson(
      versions(await listPods(context.read, cluster)),
      versions([...children.pods, ...children.foreignPods]),
    );
  });
  return isSafe ?? false;
}

/** The planned roll, or a wait if its restarts cannot be made in this pass. */
export async function confirmRoll(
  clusterContext: KafkaClusterContext,
  children: KafkaChildren,
  nodes: NodeObservation[],
  roll: RollPlan,
): Promise<RollPlan> {
  if (roll.restart.length === 0) return roll;
  // Status says so first, so that after a crash the last node is still waited for.
  if (
    clusterContext.cluster.status?.state !== 'ClusterRollingUpgrading' &&
    nodes.some(({ isOutdated }) => isOutdated)
  )
    return { restart: [], waitingFor: 'A roll is beginning' };
  return (await mayRestart(clusterContext, children, roll.restart))
    ? roll
    : { restart: [], waitingFor: 'A pod has just changed' };
}

export async function applyPods(
  { cluster, steps }: Pick<KafkaClusterContext, 'cluster' | 'steps'>,
  children: KafkaChildren,
  nodes: NodeObservation[],
  {
    restart = [],
    topologyConfigs,
  }: { restart?: NodeObservation[]; topologyConfigs: Map<number, string | undefined> },
): Promise<void> {
  for (const node of nodes) {
    const isRemoved =
      !node.desired && node.status.gracefulActionState?.cruiseControlState === 'GracefulDownscaleSucceeded';
    const orders = { isRestarting: restart.includes(node), placement: topologyConfigs.get(node.id) };
    if (!isRemoved) await steps.perform(planPod(cluster, children, node, orders));
  }
}

/** Returns the members that have gone for good. A step that fails is taken out of the plan. */
export async function removeNodes(
  { cluster, steps }: KafkaClusterContext,
  children: KafkaChildren,
  scaling: ScalingPlan,
  admin: Admin | undefined,
): Promise<number[]> {
  const podsOf = (ids: number[]): Pod[] => children.pods.filter((pod) => ids.includes(nodeIdOf(pod)));
  const unregister = async (id: number): Promise<boolean> =>
    !cluster.spec.kRaft || Boolean(admin && (await steps.ask(() => admin.unregister(id).then(() => true))));
  for (const id of scaling.unregister)
    if (!(await unregister(id))) scaling.phases.set(id, 'GracefulDownscaleRunning');
  const revived = cluster.spec.kRaft ? scaling.revive : [];
  if (!(await steps.remove(podsOf([...scaling.remove, ...revived]), EMPTY_BROKER_GRACE_SECONDS)))
    for (const id of revived) scaling.phases.set(id, 'GracefulDownscaleSucceeded');
  const gone: number[] = [];
  for (const id of scaling.remove.filter((each) => podsOf([each]).length === 0)) {
    // Again, in case it restarted, and so registered, in between.
    if ((await unregister(id)) && (await steps.remove(filesOf(cluster, children, id)))) gone.push(id);
  }
  return gone;
}

interface AdminChangesResult {
  status: Pick<ClusterStatus, 'dynamicKeys' | 'throttledTopics'>;
  brokers: Map<number, DynamicConfigResult>;
  /** A refusal, or else work that is left. */
  readiness?: Readiness;
}

export async function applyAdminChanges(
  { cluster, steps }: KafkaClusterContext,
  { admin, kafka, configCache }: { admin: Admin; kafka: KafkaMetadata; configCache: AppliedConfigCache },
  nodes: NodeObservation[],
  scaling: ScalingPlan,
): Promise<AdminChangesResult> {
  const { spec, status: { dynamicKeys, throttledTopics } = {} } = cluster;
  const live = nodes.filter(({ isBroker, isUp }) => isBroker && isUp);
  const common = (await steps.ask(() => applyClusterConfig(admin, configCache, spec, dynamicKeys))) ?? {
    keys: dynamicKeys,
    isInSync: false,
  };
  const brokers = new Map<number, DynamicConfigResult>();
  let pendingWork: Readiness | undefined;
  for (const node of live) {
    const { id, desired, pinned, status } = node;
    const applied = await steps.ask(() =>
      applyBrokerConfig(admin, configCache, node, throttleOf(spec, scaling)),
    );
    brokers.set(id, applied ?? { keys: status.dynamicKeys, isInSync: false });
    const disks = desired ? unwantedDisks(desired, pinned) : [];
    if (disks.length > 0)
      pendingWork = reconciling(
        'Draining',
        `Broker ${id} is moving its replicas off ${disks.map(({ mountPath }) => mountPath).join(', ')}`,
      );
    // Until it has restarted, it may lack the disk that replaces them.
    const moves = node.isOutdated ? [] : planDiskMoves(disks, kafka.logDirs.get(id) ?? []);
    if (moves.length > 0) await steps.ask(() => admin.moveToDirs(id, moves));
  }
  const all = [common, ...brokers.values()];
  const areThrottled = [...brokers.values()].every(({ isInSync }) => isInSync);
  const moved = await steps.ask(async () => ({
    topics: await moveReplicas(admin, scaling, throttledTopics, areThrottled),
  }));
  if (all.some(({ isInSync }) => !isInSync))
    pendingWork ??= reconciling('Configuring', 'Applying dynamic settings');
  return {
    status: { dynamicKeys: common.keys, throttledTopics: moved ? moved.topics : throttledTopics },
    brokers,
    readiness: all.find(({ refusal }) => refusal)?.refusal ?? pendingWork,
  };
}

export async function upgradeMetadataVersion(
  { cluster: { spec }, steps }: KafkaClusterContext,
  admin: Admin | undefined,
  nodes: NodeObservation[],
): Promise<number | undefined> {
  if (!admin || !spec.kRaft) return undefined;
  const brokers = nodes.filter(({ isBroker }) => isBroker).map(({ id }) => id);
  return steps.ask(() => raiseMetadataLevel(admin, brokers, spec.holdMetadataVersion ?? false));
}

export async function applyPdbs(
  { cluster, steps }: KafkaClusterContext,
  children: KafkaChildren,
  nodes: NodeObservation[],
  kafka: KafkaMetadata | undefined,
): Promise<void> {
  const unready = nodes.filter(({ pod }) => !isReady(pod)).map(({ id }) => id);
  const wanted = renderPdbs(cluster, nodes, allowedDisruptions(kafka, unready));
  await steps.perform(planChildren(cluster, children.all(DISRUPTION_BUDGETS), { wanted }));
}

/** Only when every node is up with the present spec, since until then one may advertise or mount these. */
export function prune(
  { cluster, steps }: KafkaClusterContext,
  children: KafkaChildren,
  { claims, shared }: Prerequisites,
): Promise<boolean> {
  const wanted = new Set([...shared, ...claims].map(kindAndName));
  const mounted = [...children.revisions.values()]
    .flatMap(({ pod }) => pod.spec.volumes ?? [])
    .map((volume) => volume.persistentVolumeClaim?.claimName);
  const owned = cluster.spec.deleteClaims
    ? children.claims.filter((claim) => isOwnedBy(claim, cluster) && !mounted.includes(claim.metadata.name))
    : [];
  const certificates = children.secrets.filter((secret) => Number.isNaN(nodeIdOf(secret)));
  return steps.remove(
    [...children.services, ...certificates, ...owned].filter((child) => !wanted.has(kindAndName(child))),
  );
}
