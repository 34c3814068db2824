// The order of a cluster's pass. It never waits: each step does what is safe now, and the next pass looks again.
import { randomBytes } from 'node:crypto';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { withDefaults } from '../../../schema/defaults.ts';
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
import type { Directory } from '../admin/directory.ts';
import { checkCluster } from '../checks/cluster.ts';
import { DeletionJudge } from '../deletion.ts';
import { KAFKA_CLUSTERS, specSchema, type ClusterStatus, type KafkaCluster } from '../model/cluster.ts';
import { nodesOf } from '../model/nodes.ts';
import { isReady } from '../model/pod.ts';
import type { Identity } from '../render/claims.ts';
import { dropOldFinalizers } from '../takeover.ts';
import { laggards } from './availability.ts';
import { measureCluster, takeCensus, type Census } from './census.ts';
import { Effects } from './effects.ts';
import { finderOf, type Workplace } from './groundwork.ts';
import { findIdentity, lateControllers, recordedIdentity, refuseChange, refuseFormat } from './identity.ts';
import { CHILD_SOURCES, takeInventory, type Inventory } from './inventory.ts';
import { membersOf, type Member } from './members.ts';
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
  clearedRoll,
  prune,
  steerBudgets,
  steerDepartures,
  steerKafka,
  steerPods,
  steerVersion,
} from './steering.ts';
import { planClaimOwners, refuseClaimChange } from './storage.ts';
import { findPlacements, survey } from './survey.ts';
import { Recollection } from './tuning.ts';

/** While work is under way. Kafka's own progress comes with no change that we watch. */
const BUSY_POLL_MS = 2000;

interface Tools {
  client: KubeClient;
  directory: Directory;
  recollections: Map<string, Recollection>;
  censuses: SampleCache<Census>;
}

function delayAfterSteering({ cluster, context }: Workplace, found: Inventory, isBusy: boolean): number {
  // Status tells of the pods as they were found, so it is behind on any that this pass has made.
  if (takeInventory(cluster, context.children.of(cluster)).pods.length > found.pods.length) return 0;
  const pollMs = context.settings.pollSeconds * 1000;
  return isBusy ? Math.min(pollMs, BUSY_POLL_MS) : pollMs;
}

async function steer(
  place: Workplace,
  before: Inventory,
  tools: Tools,
  findings: Finding[],
): Promise<ReconcileResult<ClusterStatus>> {
  const { cluster, identity, nodes, effects } = place;
  const { spec, status: old } = cluster;
  const { placements, groundwork, inventory, admin, view, silence, members } = await survey(
    place,
    before,
    tools.directory,
  );
  tools.censuses.note(cluster, takeCensus(view, nodes));

  const roll = await clearedRoll(place, inventory, members, planRoll(spec, members, view, Date.now()));
  await steerBudgets(place, inventory, members, roll.restart.length > 0 ? undefined : view);
  await steerPods(place, inventory, members, { restart: roll.restart, placements });

  // A restart has just made the view out of date.
  const current = roll.restart.length > 0 ? undefined : view;
  const scaling = planScaling(members, current);
  const recollection = tools.recollections.get(keyOf(cluster.metadata)) ?? new Recollection();
  tools.recollections.set(keyOf(cluster.metadata), recollection);
  const tuning =
    admin && current && (await steerKafka(place, { admin, view: current, recollection }, members, scaling));
  // After that, since an unregistered broker's throttle can no longer be removed.
  const gone = await steerDepartures(place, inventory, scaling, admin);

  const isInSync = current !== undefined && laggards(current).size === 0;
  const isSettled =
    isInSync && members.every(({ wanted, isUp, isOutdated }) => wanted && isUp && !isOutdated);
  if (isSettled) await prune(place, inventory, groundwork);
  const level = isSettled ? await steerVersion(place, admin, members) : undefined;

  const progress = readinessOf({
    members,
    inventory,
    isGrounded: groundwork.credentials !== undefined,
    view,
    silence,
    roll,
    scaling,
    chore: catchingUp(cluster, members, view) ?? tuning?.readiness,
  });
  const refusals = [
    scaling.readiness,
    tuning?.readiness,
    refuseClaimChange(inventory.claims, groundwork.claims),
  ];
  const left = members.filter(({ id }) => !gone.includes(id));
  const status: ClusterStatus = {
    ...old,
    ...tuning?.status,
    ...summaryOf(cluster, members, progress, Date.now()),
    clusterID: identity.clusterId || view?.clusterId || old?.clusterID,
    metadataVersion: level ?? old?.metadataVersion,
    listenerStatuses: listenerStatuses(cluster, left, finderOf(inventory)),
    brokersState: Object.fromEntries(
      left.map((member) => [
        member.id,
        nodeStatusOf(cluster, member, scaling, tuning?.brokers.get(member.id)),
      ]),
    ),
  };
  return {
    status,
    readiness: refusals.find((readiness) => readiness?.type === 'Stalled') ?? progress,
    findings: [
      ...findings,
      ...groundwork.findings,
      ...lateControllers(cluster, identity),
      ...rackWarnings(members),
    ],
    events: eventsFor(roll, scaling),
    requeueAfterMs: delayAfterSteering(place, inventory, progress.type === 'Reconciling' || !isInSync),
    failure: effects.failure,
  };
}

/** While the spec cannot be acted on, pods that are lost still come back as they were. */
async function hold(
  cluster: KafkaCluster,
  inventory: Inventory,
  members: Member[],
  context: ReconcileContext,
): Promise<unknown> {
  const effects = new Effects(cluster, context);
  const placements = await findPlacements(inventory, context, effects);
  await effects.perform(planClaimOwners(cluster, inventory.claims, []));
  await steerPods({ cluster, effects }, inventory, members, { placements });
  return effects.failure;
}

/** The cluster's identity, or why its spec cannot be acted on. */
export function identityFor(
  cluster: KafkaCluster,
  inventory: Inventory,
  findings: Finding[],
): Identity | Readiness {
  const identity =
    specErrorIn(findings) ??
    recordedIdentity(cluster) ??
    findIdentity(cluster, inventory, randomBytes(16).toString('base64url'));
  return 'type' in identity ? identity : (refuseChange(cluster, identity, inventory) ?? identity);
}

async function reconcile(
  stored: KafkaCluster,
  context: ReconcileContext,
  tools: Tools,
): Promise<ReconcileResult<ClusterStatus>> {
  const cluster = { ...stored, spec: withDefaults(specSchema, stored.spec) };
  const inventory = takeInventory(cluster, context.children.of(cluster));
  const findings = checkCluster(cluster);
  const only = (readiness: Readiness, status = cluster.status): ReconcileResult<ClusterStatus> => ({
    status,
    readiness,
    findings,
    events: [],
  });
  const unreadable = refuseFormat(inventory);
  if (unreadable) return only(unreadable);

  const identity = identityFor(cluster, inventory, findings);
  if ('type' in identity) {
    tools.censuses.note(cluster, undefined);
    const readyNodes = `${inventory.pods.filter(isReady).length}/${inventory.launches.size}`;
    const members = membersOf(cluster, inventory, { nodes: [], wanted: new Map() }, undefined);
    return {
      ...only(identity, { ...cluster.status, readyNodes, serving: isServing(members) }),
      failure: await hold(cluster, inventory, members, context),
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
  const nodes = nodesOf(cluster.spec, identity.quorum);
  return steer(
    { cluster, identity, nodes, context, effects: new Effects(cluster, context), client: tools.client },
    inventory,
    tools,
    findings,
  );
}

/** `onEdit` is called at the first pass over each generation of a cluster. */
export function kafkaClusterReconciler(
  { client, settings }: Environment,
  directory: Directory,
  onEdit: () => void,
): Reconciler<KafkaCluster> {
  const deletions = new DeletionJudge(client);
  const tools = {
    client,
    directory,
    recollections: new Map<string, Recollection>(),
    censuses: new SampleCache<Census>(settings),
  };
  return {
    resource: KAFKA_CLUSTERS,
    sources: CHILD_SOURCES,
    async reconcile(cluster, context) {
      const { generation, deletionTimestamp } = cluster.metadata;
      if (generation !== cluster.status?.observedGeneration) onEdit();
      return (
        (await dropOldFinalizers(client, KAFKA_CLUSTERS, cluster)) ??
        (deletionTimestamp ? removeCluster(cluster, context, deletions) : reconcile(cluster, context, tools))
      );
    },
    needsFinalizer: ({ spec }) => spec.deleteClaims === true,
    forget(key) {
      deletions.forget(key);
      directory.forget(key);
      tools.recollections.delete(key);
      tools.censuses.forget(key);
    },
    measure: (cluster) => measureCluster(cluster, tools.censuses.of(cluster)),
  };
}
