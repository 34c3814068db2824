// The first half of a cluster's pass, which `spillway plan` shares: what is there, and what should be.
import { messageOf } from '../../../kube/errors.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { Admin } from '../admin/admin.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import type { NodeRevision } from '../model/node-revision.ts';
import { nodeIdOf } from '../model/names.ts';
import { isReady } from '../model/pod.ts';
import { isOperatorRestricted } from '../model/operator-access.ts';
import { resolveAddresses } from '../render/addresses.ts';
import { renderRevision } from '../render/node-revision.ts';
import type { StepRunner } from './step-runner.ts';
import {
  serviceFinder,
  ensurePrerequisites,
  type Prerequisites,
  type KafkaClusterContext,
} from './prerequisites.ts';
import { groupChildren, type KafkaChildren } from './children.ts';
import { observeNodes, type NodeObservation } from './node-observation.ts';
import { readTopologyConfig } from './node-topology.ts';
import { stillNeeded, unwantedDisks } from './storage.ts';
import { readKafkaMetadata, type KafkaMetadata } from './kafka-metadata.ts';

export async function readTopologyConfigs(
  { pods, revisions }: KafkaChildren,
  context: ReconcileContext,
  steps: StepRunner,
): Promise<Map<number, string | undefined>> {
  const topologyConfigs = new Map<number, string | undefined>();
  for (const pod of pods)
    topologyConfigs.set(
      nodeIdOf(pod),
      await steps.attempt(() => readTopologyConfig(pod, revisions.get(nodeIdOf(pod)), context)),
    );
  return topologyConfigs;
}

async function queryKafka(
  { cluster, desiredNodes, context }: KafkaClusterContext,
  { pods, revisions }: KafkaChildren,
  pool: AdminClientPool,
): Promise<{ admin?: Admin; kafka?: KafkaMetadata; adminError?: string }> {
  const draining = pods
    .filter(isReady)
    .map(nodeIdOf)
    .filter((id) => {
      const node = desiredNodes.find((each) => each.id === id);
      return !node || unwantedDisks(node, revisions.get(id)).length > 0;
    });
  const fetchTimeoutMs =
    Number(
      desiredNodes.find(({ isController }) => isController)?.properties['controller.quorum.fetch.timeout.ms'],
    ) || 2000;
  // A lone broker has no replica to wait for, and the roll that lifts the restriction must be able to start.
  const isRestricted =
    desiredNodes.filter(({ isBroker }) => isBroker).length > 1 &&
    isOperatorRestricted(cluster.spec, desiredNodes);
  const mayHideTopics = isRestricted ? pods.filter(isReady).map(nodeIdOf) : [];
  try {
    const admin = await pool.connect(cluster, pods);
    if (!admin) return { adminError: 'no broker is ready' };
    return {
      admin,
      kafka: await context.yieldWorker(
        readKafkaMetadata(admin, { isKRaft: cluster.spec.kRaft, fetchTimeoutMs, draining, mayHideTopics }),
      ),
    };
  } catch (error) {
    return { adminError: messageOf(error) };
  }
}

function renderRevisions(
  { cluster, identity, desiredNodes }: KafkaClusterContext,
  children: KafkaChildren,
  { claims, credentials }: Prerequisites,
  kafka: KafkaMetadata | undefined,
): Map<number, NodeRevision> {
  const wanted = new Map<number, NodeRevision>();
  for (const node of desiredNodes) {
    const addresses = resolveAddresses(cluster, node, serviceFinder(children));
    const draining = stillNeeded(
      node.id,
      unwantedDisks(node, children.revisions.get(node.id)),
      kafka,
      children.claims,
    );
    if (addresses && credentials)
      wanted.set(
        node.id,
        renderRevision(cluster, node, {
          identity,
          nodes: desiredNodes,
          credentials,
          addresses,
          claims,
          draining,
        }),
      );
  }
  return wanted;
}

export interface KafkaClusterObservation {
  topologyConfigs: Map<number, string | undefined>;
  prerequisites: Prerequisites;
  children: KafkaChildren;
  nodes: NodeObservation[];
  admin?: Admin;
  kafka?: KafkaMetadata;
  /** Why there is no view. */
  adminError?: string;
}

/** Lays the groundwork, and sets what each node is against what it should be. */
export async function observeCluster(
  clusterContext: KafkaClusterContext,
  before: KafkaChildren,
  pool: AdminClientPool,
): Promise<KafkaClusterObservation> {
  const { cluster, desiredNodes, context, steps } = clusterContext;
  const topologyConfigs = await readTopologyConfigs(before, context, steps);
  const prerequisites = await ensurePrerequisites(clusterContext, before, [...topologyConfigs.values()]);
  const children = groupChildren(cluster, context.children.of(cluster));
  const { admin, kafka, adminError } = await queryKafka(clusterContext, children, pool);
  const nodes = observeNodes(
    cluster,
    children,
    { desiredNodes, wanted: renderRevisions(clusterContext, children, prerequisites, kafka) },
    kafka,
  );
  return { topologyConfigs, prerequisites, children, nodes, admin, kafka, adminError };
}
