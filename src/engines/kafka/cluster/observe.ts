// Reads a cluster's children and asks Kafka, and sets each node against the revision that it should have.
// Nothing here writes.
import { messageOf } from '../../../kube/errors.ts';
import { isPodReady } from '../../../kube/pods.ts';
import type { Admin } from '../admin/admin.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { isKRaft } from '../model/cluster.ts';
import type { NodeRevision } from '../model/node-revision.ts';
import { isOperatorRestricted } from '../model/operator-access.ts';
import { resolveAddresses } from '../render/addresses.ts';
import { renderRevision } from '../render/node-revision.ts';
import { readChildren, serviceFinder, type KafkaChildren } from './children.ts';
import type { ApplyContext } from './context.ts';
import { readKafkaMetadata, type KafkaMetadata } from './kafka-metadata.ts';
import { observeNodes, type NodeObservation } from './node-observation.ts';
import type { Prerequisites } from './prerequisites.ts';
import { stillNeeded, unwantedDisks } from './storage.ts';

export interface KafkaClusterObservation {
  children: KafkaChildren;
  nodes: NodeObservation[];
  /** Both are set if Kafka answered. */
  admin?: Admin;
  kafka?: KafkaMetadata;
  /** Why Kafka did not answer. */
  adminError?: string;
}

async function queryKafka(
  { cluster, desiredNodes, yieldWorker }: ApplyContext,
  { pods, revisions }: KafkaChildren,
  pool: AdminClientPool,
): Promise<Pick<KafkaClusterObservation, 'admin' | 'kafka' | 'adminError'>> {
  const readyIds = pods.filter(isPodReady).map(cluster.naming.nodeIdOf);
  const draining = readyIds.filter((id) => {
    const node = desiredNodes.find((each) => each.id === id);
    return !node || unwantedDisks(node, revisions.get(id)).length > 0;
  });
  const controller = desiredNodes.find(({ isController }) => isController);
  const fetchTimeoutMs = Number(controller?.properties['controller.quorum.fetch.timeout.ms']) || 2000;
  // A lone broker has no replica to wait for, and the roll that lifts the restriction must be able to start.
  const isRestricted =
    desiredNodes.filter(({ isBroker }) => isBroker).length > 1 && isOperatorRestricted(cluster, desiredNodes);
  const options = {
    isKRaft: isKRaft(cluster),
    fetchTimeoutMs,
    draining,
    mayHideTopics: isRestricted ? readyIds : [],
  };
  try {
    const admin = await pool.connect(cluster, pods);
    if (!admin) return { adminError: 'no broker is ready' };
    return { admin, kafka: await yieldWorker(readKafkaMetadata(admin, options)) };
  } catch (error) {
    return { adminError: messageOf(error) };
  }
}

/** By node id. A node has none while one of its addresses, or any prerequisite, is missing. */
function renderRevisions(
  { cluster, identity, desiredNodes: nodes }: ApplyContext,
  children: KafkaChildren,
  { claims, credentials }: Prerequisites,
  kafka: KafkaMetadata | undefined,
): Map<number, NodeRevision> {
  const wanted = new Map<number, NodeRevision>();
  for (const node of nodes) {
    const addresses = resolveAddresses(cluster, node, serviceFinder(children));
    if (!addresses || !credentials) continue;
    const unwanted = unwantedDisks(node, children.revisions.get(node.id));
    const draining = stillNeeded(node.id, unwanted, kafka, children.claims);
    const input = { identity, nodes, credentials, addresses, claims, draining };
    wanted.set(node.id, renderRevision(cluster, node, input));
  }
  return wanted;
}

export async function observeCluster(
  context: ApplyContext,
  prerequisites: Prerequisites,
  pool: AdminClientPool,
): Promise<KafkaClusterObservation> {
  const { cluster, desiredNodes } = context;
  const children = readChildren(context);
  const answer = await queryKafka(context, children, pool);
  const wanted = renderRevisions(context, children, prerequisites, answer.kafka);
  const nodes = observeNodes(cluster, children, { desiredNodes, wanted }, answer.kafka);
  return { ...answer, children, nodes };
}
