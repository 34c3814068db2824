// The steps of a pass that change nodes or Kafka. What to do is decided in `roll.ts`, `scaling.ts` and `pod-plan.ts`.
import { isPodReady, type Pod } from '../../../kube/pods.ts';
import { DISRUPTION_BUDGETS } from '../../../kube/resources.ts';
import { planChildren } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy, kindAndName } from '../../../runtime/children/ownership.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import { listPods } from '../admin/pool.ts';
import { isKRaft } from '../model/cluster.ts';
import type { KafkaClusterState, NodePhase } from '../model/state.ts';
import { revisionPod } from '../render/node-revision.ts';
import { renderPdbs } from '../render/pdbs.ts';
import { allowedDisruptions } from './availability.ts';
import type { KafkaChildren } from './children.ts';
import type { ApplyContext, KafkaClusterContext } from './context.ts';
import {
  AppliedConfigCache,
  applyBrokerConfig,
  applyClusterConfig,
  moveReplicas,
  raiseMetadataLevel,
  throttleOf,
  type DynamicConfigResult,
} from './dynamic-config.ts';
import type { NodeObservation } from './node-observation.ts';
import type { TopologyConfigs } from './node-topology.ts';
import type { KafkaClusterObservation } from './observe.ts';
import { filesOf, planPod } from './pod-plan.ts';
import type { Prerequisites } from './prerequisites.ts';
import type { RollPlan } from './roll.ts';
import type { ScalingPlan } from './scaling.ts';
import { planDiskMoves, unwantedDisks } from './storage.ts';

/** A drained, unregistered broker cannot finish a controlled shutdown, so do not wait for one. */
const EMPTY_BROKER_GRACE_SECONDS = 5;

/** The last checks before a restart: the cache has missed nothing, and the API server would take the new pods. */
async function mayRestart(
  context: KafkaClusterContext,
  { pods, foreignPods }: KafkaChildren,
  targets: NodeObservation[],
): Promise<boolean> {
  const { cluster, steps } = context;
  const versions = (some: Pod[]): string[] =>
    some
      .filter((pod) => Number.isInteger(cluster.naming.nodeIdOf(pod)))
      .map(({ metadata }) => `${metadata.uid}/${metadata.resourceVersion}`)
      .sort();
  const isSafe = await steps.attempt(async () => {
    const rejection = await context.children.dryRun(
      cluster.owner,
      targets.flatMap(({ wanted }) => (wanted ? [revisionPod(cluster, wanted)] : [])),
    );
    if (rejection) throw rejection;
    return sameJson(versions(await listPods(context.read, cluster)), versions([...pods, ...foreignPods]));
  });
  return isSafe ?? false;
}

/** The planned roll, or a wait if its restarts cannot be made in this pass. */
export async function confirmRoll(
  context: KafkaClusterContext,
  { children, nodes }: KafkaClusterObservation,
  roll: RollPlan,
): Promise<RollPlan> {
  if (roll.restart.length === 0) return roll;
  // The roll is stored before its first restart, so that after a crash its last node is still waited for.
  if (!context.cluster.state.isRolling && nodes.some(({ isOutdated }) => isOutdated))
    return { restart: [], waitingFor: 'A roll is beginning' };
  return (await mayRestart(context, children, roll.restart))
    ? roll
    : { restart: [], waitingFor: 'A pod has just changed' };
}

/** Writes each node's files and pod, and deletes the pods of those in `restart`. */
export async function applyPods(
  { cluster, steps }: KafkaClusterContext,
  { children, nodes }: KafkaClusterObservation,
  topologyConfigs: TopologyConfigs,
  restart: NodeObservation[] = [],
): Promise<void> {
  for (const node of nodes) {
    if (!node.desired && node.state.phase === 'unregistered') continue;
    const options = { isRestarting: restart.includes(node), topologyConfig: topologyConfigs.get(node.id) };
    await steps.perform(planPod(cluster, children, node, options));
  }
}

/**
 * Unregisters and deletes drained brokers. Returns the phase of each node that is left: the planned one, or the
 * one before it where the step failed, so that the next pass tries again.
 */
export async function removeNodes(
  { cluster, steps }: KafkaClusterContext,
  { children, admin }: KafkaClusterObservation,
  scaling: ScalingPlan,
): Promise<Map<number, NodePhase>> {
  const phases = new Map(scaling.phases);
  const podsOf = (ids: number[]): Pod[] =>
    children.pods.filter((pod) => ids.includes(cluster.naming.nodeIdOf(pod)));
  const unregister = async (id: number): Promise<boolean> =>
    !isKRaft(cluster) || Boolean(admin && (await steps.ask(() => admin.unregister(id).then(() => true))));
  for (const id of scaling.unregister) if (!(await unregister(id))) phases.set(id, 'draining');
  const revived = isKRaft(cluster) ? scaling.revive : [];
  if (!(await steps.remove(podsOf([...scaling.remove, ...revived]), EMPTY_BROKER_GRACE_SECONDS)))
    for (const id of revived) phases.set(id, 'unregistered');
  for (const id of scaling.remove.filter((each) => podsOf([each]).length === 0)) {
    // The broker is unregistered again, in case it restarted, and so registered, in between.
    if ((await unregister(id)) && (await steps.remove(filesOf(cluster, children, id)))) phases.delete(id);
  }
  return phases;
}

export interface AdminChangesResult {
  state: Pick<KafkaClusterState, 'dynamicKeys' | 'throttledTopics'>;
  brokers: Map<number, DynamicConfigResult>;
  /** A setting that Kafka rejects, or else work that is left. */
  readiness?: Readiness;
}

/** Applies dynamic settings and throttles, and starts the moves of replicas between disks and between brokers. */
export async function applyAdminChanges(
  { cluster, desiredNodes, steps }: ApplyContext,
  { admin, kafka, nodes }: KafkaClusterObservation,
  scaling: ScalingPlan,
  cache: AppliedConfigCache,
): Promise<AdminChangesResult | undefined> {
  if (!admin || !kafka) return undefined;
  const { dynamicKeys, throttledTopics } = cluster.state;
  const config = { admin, cache, cluster };
  const common = (await steps.ask(() => applyClusterConfig(config, desiredNodes))) ?? {
    keys: dynamicKeys,
    isInSync: false,
  };
  const brokers = new Map<number, DynamicConfigResult>();
  let pendingWork: Readiness | undefined;
  for (const node of nodes.filter(({ isBroker, isUp }) => isBroker && isUp)) {
    const { id, desired, pinned, state } = node;
    const applied = await steps.ask(() => applyBrokerConfig(config, node, throttleOf(cluster, scaling)));
    brokers.set(id, applied ?? { keys: state.dynamicKeys, isInSync: false });
    const disks = desired ? unwantedDisks(desired, pinned) : [];
    if (disks.length > 0)
      pendingWork = reconciling(
        'Draining',
        `Broker ${id} is moving its replicas off ${disks.map(({ mountPath }) => mountPath).join(', ')}`,
      );
    // Until the broker has restarted, it may lack the disk that replaces those.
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
    state: { dynamicKeys: common.keys, throttledTopics: moved ? moved.topics : throttledTopics },
    brokers,
    readiness: all.find(({ blockedBy }) => blockedBy)?.blockedBy ?? pendingWork,
  };
}

/** Returns the level that `metadata.version` has afterwards, if that is known. */
export async function upgradeMetadataVersion(
  { cluster, steps }: KafkaClusterContext,
  { admin, nodes }: KafkaClusterObservation,
): Promise<number | undefined> {
  if (!admin || !isKRaft(cluster)) return undefined;
  const brokers = nodes.filter(({ isBroker }) => isBroker).map(({ id }) => id);
  return steps.ask(() => raiseMetadataLevel(admin, brokers, cluster.holdsMetadataVersion));
}

export async function applyPdbs(
  { cluster, steps }: KafkaClusterContext,
  { children, nodes, kafka }: KafkaClusterObservation,
): Promise<void> {
  const unready = nodes.filter(({ pod }) => !isPodReady(pod)).map(({ id }) => id);
  const wanted = renderPdbs(cluster, nodes, allowedDisruptions(kafka, unready));
  await steps.perform(planChildren(cluster.owner, children.all(DISRUPTION_BUDGETS), { wanted }));
}

/**
 * Deletes the Services, certificates and claims that the spec no longer asks for. Every node must be up with the
 * present spec, since until then one may advertise or mount them.
 */
export function prune(
  { cluster: { owner, ownsClaims, naming }, steps }: KafkaClusterContext,
  children: KafkaChildren,
  { claims, shared }: Prerequisites,
): Promise<boolean> {
  const wanted = new Set([...shared, ...claims].map(kindAndName));
  const mounted = [...children.revisions.values()]
    .flatMap(({ pod }) => pod.spec.volumes ?? [])
    .map((volume) => volume.persistentVolumeClaim?.claimName);
  const owned = ownsClaims
    ? children.claims.filter((claim) => isOwnedBy(claim, owner) && !mounted.includes(claim.metadata.name))
    : [];
  const certificates = children.secrets.filter((secret) => Number.isNaN(naming.nodeIdOf(secret)));
  return steps.remove(
    [...children.services, ...certificates, ...owned].filter((child) => !wanted.has(kindAndName(child))),
  );
}
