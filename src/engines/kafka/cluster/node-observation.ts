import { matchesLabels } from '../../../schema/labels.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import { KAFKA_CLUSTERS, type KafkaCluster, type NodeStatus } from '../model/cluster.ts';
import type { NodeRevision } from '../model/node-revision.ts';
import { nodeIdOf } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { isReady, revisionOf, type Pod } from '../model/pod.ts';
import type { KafkaChildren } from './children.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

/** One node id, with all that is wanted and known of it. */
export interface NodeObservation {
  id: number;
  isBroker: boolean;
  isController: boolean;
  /** Undefined if it has left the spec. */
  desired?: DesiredNode;
  pod?: Pod;
  /** What its pod is made from. */
  pinned?: NodeRevision;
  /** What the spec asks for. Undefined while that cannot be worked out, or must not be acted on. */
  wanted?: NodeRevision;
  status: NodeStatus;
  /** Its pod is ready, and Kafka does not say otherwise. */
  isUp: boolean;
  /** It has served with the revision that it has now. */
  isProven: boolean;
  /** Its pod is to be replaced. */
  isOutdated: boolean;
}

/** A selector that matched the new pod too would restart it for ever. */
function isTainted(
  { spec: { taintedBrokersSelector: selector } }: KafkaCluster,
  pod: Pod,
  wanted: NodeRevision,
): boolean {
  if (!selector) return false;
  const fresh = { ...wanted.pod.labels, ...ownerLabels(KAFKA_CLUSTERS) };
  return matchesLabels(selector, pod.metadata.labels) && !matchesLabels(selector, fresh);
}

export function observeNodes(
  cluster: KafkaCluster,
  { pods, revisions }: KafkaChildren,
  { desiredNodes, wanted }: { desiredNodes: DesiredNode[]; wanted: Map<number, NodeRevision> },
  kafka: KafkaMetadata | undefined,
): NodeObservation[] {
  const states = cluster.status?.brokersState ?? {};
  // One that has lost its pod and its launch may still hold replicas, and must still be unregistered.
  const remembered = Object.keys(states)
    .filter((id) => states[id]?.provenRevision)
    .map(Number);
  const ids = new Set([
    ...desiredNodes.map(({ id }) => id),
    ...revisions.keys(),
    ...pods.map(nodeIdOf),
    ...remembered,
  ]);
  return [...ids]
    .sort((a, b) => a - b)
    .map((id) => {
      const [desired, pod, pinned, next] = [
        desiredNodes.find((each) => each.id === id),
        pods.find((each) => nodeIdOf(each) === id),
        revisions.get(id),
        wanted.get(id),
      ];
      const { isBroker = true, isController = false } = pinned ?? desired ?? {};
      const isUp = isReady(pod) && (!isBroker || (kafka?.racks.has(id) ?? true));
      const revision = revisionOf(pod) ?? pinned?.revision;
      const status = { ...states[id], ...(isUp && kafka && revision && { provenRevision: revision }) };
      const isOutdated = Boolean(
        pod &&
        next &&
        revisionOf(pod) &&
        (revisionOf(pod) !== next.revision || isTainted(cluster, pod, next)),
      );
      return {
        id,
        isBroker,
        isController,
        desired,
        pod,
        pinned,
        wanted: next,
        status,
        isUp,
        isProven: revision !== undefined && status.provenRevision === revision,
        isOutdated,
      };
    });
}
