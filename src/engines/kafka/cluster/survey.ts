// The first half of a cluster's pass, which `spillway plan` shares: what is there, and what should be.
import { messageOf } from '../../../kube/errors.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { Admin } from '../admin/admin.ts';
import type { Directory } from '../admin/directory.ts';
import type { Launch } from '../model/launch.ts';
import { nodeIdOf } from '../model/names.ts';
import { isReady } from '../model/pod.ts';
import { isOperatorRestricted } from '../model/standing.ts';
import { addressesOf } from '../render/addresses.ts';
import { launchOf } from '../render/launch.ts';
import type { Effects } from './effects.ts';
import { finderOf, layGroundwork, type Groundwork, type Workplace } from './groundwork.ts';
import { takeInventory, type Inventory } from './inventory.ts';
import { membersOf, type Member } from './members.ts';
import { findPlacement } from './placement.ts';
import { stillNeeded, unwantedDisks } from './storage.ts';
import { viewKafka, type View } from './view.ts';

export async function findPlacements(
  { pods, launches }: Inventory,
  context: ReconcileContext,
  effects: Effects,
): Promise<Map<number, string | undefined>> {
  const placements = new Map<number, string | undefined>();
  for (const pod of pods)
    placements.set(
      nodeIdOf(pod),
      await effects.attempt(() => findPlacement(pod, launches.get(nodeIdOf(pod)), context)),
    );
  return placements;
}

async function observe(
  { cluster, nodes, context }: Workplace,
  { pods, launches }: Inventory,
  directory: Directory,
): Promise<{ admin?: Admin; view?: View; silence?: string }> {
  const draining = pods
    .filter(isReady)
    .map(nodeIdOf)
    .filter((id) => {
      const node = nodes.find((each) => each.id === id);
      return !node || unwantedDisks(node, launches.get(id)).length > 0;
    });
  const fetchTimeoutMs =
    Number(
      nodes.find(({ isController }) => isController)?.properties['controller.quorum.fetch.timeout.ms'],
    ) || 2000;
  // A lone broker has no replica to wait for, and the roll that lifts the restriction must be able to start.
  const isDoubted =
    nodes.filter(({ isBroker }) => isBroker).length > 1 && isOperatorRestricted(cluster.spec, nodes);
  const doubted = isDoubted ? pods.filter(isReady).map(nodeIdOf) : [];
  try {
    const admin = await directory.adminOf(cluster, pods);
    if (!admin) return { silence: 'no broker is ready' };
    return {
      admin,
      view: await context.yieldWorker(
        viewKafka(admin, { isKRaft: cluster.spec.kRaft, fetchTimeoutMs, draining, doubted }),
      ),
    };
  } catch (error) {
    return { silence: messageOf(error) };
  }
}

function wantedLaunches(
  { cluster, identity, nodes }: Workplace,
  inventory: Inventory,
  { claims, credentials }: Groundwork,
  view: View | undefined,
): Map<number, Launch> {
  const wanted = new Map<number, Launch>();
  for (const node of nodes) {
    const addresses = addressesOf(cluster, node, finderOf(inventory));
    const draining = stillNeeded(
      node.id,
      unwantedDisks(node, inventory.launches.get(node.id)),
      view,
      inventory.claims,
    );
    if (addresses && credentials)
      wanted.set(
        node.id,
        launchOf(cluster, node, { identity, nodes, credentials, addresses, claims, draining }),
      );
  }
  return wanted;
}

export interface Survey {
  placements: Map<number, string | undefined>;
  groundwork: Groundwork;
  inventory: Inventory;
  members: Member[];
  admin?: Admin;
  view?: View;
  /** Why there is no view. */
  silence?: string;
}

/** Lays the groundwork, and sets what each node is against what it should be. */
export async function survey(place: Workplace, before: Inventory, directory: Directory): Promise<Survey> {
  const { cluster, nodes, context, effects } = place;
  const placements = await findPlacements(before, context, effects);
  const groundwork = await layGroundwork(place, before, [...placements.values()]);
  const inventory = takeInventory(cluster, context.children.of(cluster));
  const { admin, view, silence } = await observe(place, inventory, directory);
  const members = membersOf(
    cluster,
    inventory,
    { nodes, wanted: wantedLaunches(place, inventory, groundwork, view) },
    view,
  );
  return { placements, groundwork, inventory, members, admin, view, silence };
}
