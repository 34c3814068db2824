// The steps of a pass that change nodes or Kafka. What to do is decided in `roll.ts`, `scaling.ts` and `pod-plan.ts`.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import { DISRUPTION_BUDGETS } from '../../../kube/resources.ts';
import { planChildren } from '../../../runtime/children/child-plan.ts';
import { kindAndName, isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { Admin } from '../admin/admin.ts';
import { listPods } from '../admin/directory.ts';
import type { ClusterStatus } from '../model/cluster.ts';
import { nodeIdOf } from '../model/names.ts';
import { isReady, type Pod } from '../model/pod.ts';
import { budgetsOf } from '../render/budgets.ts';
import { launchPod } from '../render/launch.ts';
import { slackOf } from './availability.ts';
import type { Groundwork, Workplace } from './groundwork.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';
import { filesOf, planPod } from './pod-plan.ts';
import type { Roll } from './roll.ts';
import type { Scaling } from './scaling.ts';
import { planDiskMoves, unwantedDisks } from './storage.ts';
import {
  moveReplicas,
  raiseMetadataLevel,
  throttleOf,
  tuneBroker,
  tuneCluster,
  type Recollection,
  type Tuned,
} from './tuning.ts';
import type { View } from './view.ts';

/** It holds nothing, and with no registration it would wait in vain for leave to stop. */
const EMPTY_BROKER_GRACE_SECONDS = 5;

/** The last checks before a restart: the cache has missed nothing, and the API server would take the new pods. */
async function mayRestart(
  { cluster, context, effects }: Workplace,
  inventory: Inventory,
  targets: Member[],
): Promise<boolean> {
  const versions = (pods: Pod[]): string[] =>
    pods
      .filter((pod) => Number.isInteger(nodeIdOf(pod)))
      .map(({ metadata }) => `${metadata.uid}/${metadata.resourceVersion}`)
      .sort();
  const isSafe = await effects.attempt(async () => {
    const refusal = await context.children.dryRun(
      cluster,
      targets.flatMap(({ wanted }) => (wanted ? [launchPod(cluster, wanted)] : [])),
    );
    if (refusal) throw refusal;
    return sameJson(
      versions(await listPods(context.read, cluster)),
      versions([...inventory.pods, ...inventory.strangers]),
    );
  });
  return isSafe ?? false;
}

/** The planned roll, or a wait if its restarts cannot be made in this pass. */
export async function clearedRoll(
  place: Workplace,
  inventory: Inventory,
  members: Member[],
  roll: Roll,
): Promise<Roll> {
  if (roll.restart.length === 0) return roll;
  // Status says so first, so that after a crash the last node is still waited for.
  if (
    place.cluster.status?.state !== 'ClusterRollingUpgrading' &&
    members.some(({ isOutdated }) => isOutdated)
  )
    return { restart: [], waitingFor: 'A roll is beginning' };
  return (await mayRestart(place, inventory, roll.restart))
    ? roll
    : { restart: [], waitingFor: 'A pod has just changed' };
}

export async function steerPods(
  { cluster, effects }: Pick<Workplace, 'cluster' | 'effects'>,
  inventory: Inventory,
  members: Member[],
  { restart = [], placements }: { restart?: Member[]; placements: Map<number, string | undefined> },
): Promise<void> {
  for (const member of members) {
    const isRemoved =
      !member.node && member.status.gracefulActionState?.cruiseControlState === 'GracefulDownscaleSucceeded';
    const orders = { isRestarting: restart.includes(member), placement: placements.get(member.id) };
    if (!isRemoved) await effects.perform(planPod(cluster, inventory, member, orders));
  }
}

/** Returns the members that have gone for good. A step that fails is taken out of the plan. */
export async function steerDepartures(
  { cluster, effects }: Workplace,
  inventory: Inventory,
  scaling: Scaling,
  admin: Admin | undefined,
): Promise<number[]> {
  const podsOf = (ids: number[]): Pod[] => inventory.pods.filter((pod) => ids.includes(nodeIdOf(pod)));
  const unregister = async (id: number): Promise<boolean> =>
    !cluster.spec.kRaft || Boolean(admin && (await effects.ask(() => admin.unregister(id).then(() => true))));
  for (const id of scaling.unregister)
    if (!(await unregister(id))) scaling.phases.set(id, 'GracefulDownscaleRunning');
  const revived = cluster.spec.kRaft ? scaling.revive : [];
  if (!(await effects.remove(podsOf([...scaling.remove, ...revived]), EMPTY_BROKER_GRACE_SECONDS)))
    for (const id of revived) scaling.phases.set(id, 'GracefulDownscaleSucceeded');
  const gone: number[] = [];
  for (const id of scaling.remove.filter((each) => podsOf([each]).length === 0)) {
    // Again, in case it restarted, and so registered, in between.
    if ((await unregister(id)) && (await effects.remove(filesOf(cluster, inventory, id)))) gone.push(id);
  }
  return gone;
}

interface Tuning {
  status: Pick<ClusterStatus, 'dynamicKeys' | 'throttledTopics'>;
  brokers: Map<number, Tuned>;
  /** A refusal, or else work that is left. */
  readiness?: Readiness;
}

export async function steerKafka(
  { cluster, effects }: Workplace,
  { admin, view, recollection }: { admin: Admin; view: View; recollection: Recollection },
  members: Member[],
  scaling: Scaling,
): Promise<Tuning> {
  const { spec, status: { dynamicKeys, throttledTopics } = {} } = cluster;
  const live = members.filter(({ isBroker, isUp }) => isBroker && isUp);
  const common = (await effects.ask(() => tuneCluster(admin, recollection, spec, dynamicKeys))) ?? {
    keys: dynamicKeys,
    isInSync: false,
  };
  const brokers = new Map<number, Tuned>();
  let chore: Readiness | undefined;
  for (const member of live) {
    const { id, node, launch, status } = member;
    const tuned = await effects.ask(() => tuneBroker(admin, recollection, member, throttleOf(spec, scaling)));
    brokers.set(id, tuned ?? { keys: status.dynamicKeys, isInSync: false });
    const disks = node ? unwantedDisks(node, launch) : [];
    if (disks.length > 0)
      chore = reconciling(
        'Draining',
        `Broker ${id} is moving its replicas off ${disks.map(({ mountPath }) => mountPath).join(', ')}`,
      );
    // Until it has restarted, it may lack the disk that replaces them.
    const moves = member.isOutdated ? [] : planDiskMoves(disks, view.logDirs.get(id) ?? []);
    if (moves.length > 0) await effects.ask(() => admin.moveToDirs(id, moves));
  }
  const all = [common, ...brokers.values()];
  const areThrottled = [...brokers.values()].every(({ isInSync }) => isInSync);
  const moved = await effects.ask(async () => ({
    topics: await moveReplicas(admin, scaling, throttledTopics, areThrottled),
  }));
  if (all.some(({ isInSync }) => !isInSync))
    chore ??= reconciling('Configuring', 'Applying dynamic settings');
  return {
    status: { dynamicKeys: common.keys, throttledTopics: moved ? moved.topics : throttledTopics },
    brokers,
    readiness: all.find(({ refusal }) => refusal)?.refusal ?? chore,
  };
}

export async function steerVersion(
  { cluster: { spec }, effects }: Workplace,
  admin: Admin | undefined,
  members: Member[],
): Promise<number | undefined> {
  if (!admin || !spec.kRaft) return undefined;
  const brokers = members.filter(({ isBroker }) => isBroker).map(({ id }) => id);
  return effects.ask(() => raiseMetadataLevel(admin, brokers, spec.holdMetadataVersion ?? false));
}

export async function steerBudgets(
  { cluster, effects }: Workplace,
  inventory: Inventory,
  members: Member[],
  view: View | undefined,
): Promise<void> {
  const unready = members.filter(({ pod }) => !isReady(pod)).map(({ id }) => id);
  const wanted = budgetsOf(cluster, members, slackOf(view, unready));
  await effects.perform(planChildren(cluster, inventory.all(DISRUPTION_BUDGETS), { wanted }));
}

/** Only when every node is up with the present spec, since until then one may advertise or mount these. */
export function prune(
  { cluster, effects }: Workplace,
  inventory: Inventory,
  { claims, shared }: Groundwork,
): Promise<boolean> {
  const wanted = new Set([...shared, ...claims].map(kindAndName));
  const mounted = [...inventory.launches.values()]
    .flatMap(({ pod }) => pod.spec.volumes ?? [])
    .map((volume) => volume.persistentVolumeClaim?.claimName);
  const owned = cluster.spec.deleteClaims
    ? inventory.claims.filter((claim) => isOwnedBy(claim, cluster) && !mounted.includes(claim.metadata.name))
    : [];
  const certificates = inventory.secrets.filter((secret) => Number.isNaN(nodeIdOf(secret)));
  return effects.remove(
    [...inventory.services, ...certificates, ...owned].filter((child) => !wanted.has(kindAndName(child))),
  );
}
