// Joins what the spec, the pods, the stored revisions, the state and Kafka say of each node.
import { isPodReady, type Pod } from '../../../kube/pods.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import { matchesLabels } from '../../../schema/labels.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { NodeRevision } from '../model/node-revision.ts';
import type { DesiredNode, NodeRoles } from '../model/nodes.ts';
import { revisionOf } from '../model/pod.ts';
import type { NodeState } from '../model/state.ts';
import type { KafkaChildren } from './children.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

export interface NodeObservation extends NodeRoles {
  id: number;
  /** Undefined if the node has left the spec. */
  desired?: DesiredNode;
  pod?: Pod;
  /** The stored revision, from which the node's pod is made. */
  pinned?: NodeRevision;
  /** The revision that the spec asks for. Undefined while that cannot be worked out, or must not be acted on. */
  wanted?: NodeRevision;
  state: NodeState;
  /** The pod is ready, and Kafka does not say otherwise. */
  isUp: boolean;
  /** The node has served with the revision that it has now. */
  isProven: boolean;
  /** The pod is to be replaced. */
  isOutdated: boolean;
}

/** A selector that matched the new pod too would restart it for ever, and so is not followed. */
function isSelectedForRestart(
  { owner, restartSelector }: KafkaClusterModel,
  pod: Pod,
  wanted: NodeRevision,
): boolean {
  if (!restartSelector) return false;
  const fresh = { ...wanted.pod.labels, ...ownerLabels(owner) };
  return matchesLabels(restartSelector, pod.metadata.labels) && !matchesLabels(restartSelector, fresh);
}

export function observeNodes(
  cluster: KafkaClusterModel,
  { pods, revisions }: KafkaChildren,
  { desiredNodes, wanted }: { desiredNodes: DesiredNode[]; wanted: Map<number, NodeRevision> },
  kafka: KafkaMetadata | undefined,
): NodeObservation[] {
  const { nodeIdOf } = cluster.naming;
  const states = cluster.state.nodes;
  // A broker that has lost its pod and its revision may still hold replicas, and must still be unregistered.
  const remembered = [...states.keys()].filter((id) => states.get(id)?.provenRevision);
  const ids = new Set([
    ...desiredNodes.map(({ id }) => id),
    ...revisions.keys(),
    ...pods.map(nodeIdOf),
    ...remembered,
  ]);
  return [...ids]
    .sort((a, b) => a - b)
    .map((id) => {
      const desired = desiredNodes.find((each) => each.id === id);
      const pod = pods.find((each) => nodeIdOf(each) === id);
      const [pinned, next] = [revisions.get(id), wanted.get(id)];
      const { isBroker = true, isController = false } = pinned ?? desired ?? {};
      const isUp = isPodReady(pod) && (!isBroker || (kafka?.racks.has(id) ?? true));
      const revision = revisionOf(pod) ?? pinned?.revision;
      const state = { ...states.get(id), ...(isUp && kafka && revision && { provenRevision: revision }) };
      const isOutdated = Boolean(
        pod &&
        next &&
        revisionOf(pod) &&
        (revisionOf(pod) !== next.revision || isSelectedForRestart(cluster, pod, next)),
      );
      return {
        id,
        isBroker,
        isController,
        desired,
        pod,
        pinned,
        wanted: next,
        state,
        isUp,
        isProven: revision !== undefined && state.provenRevision === revision,
        isOutdated,
      };
    });
}
