import { matchesLabels } from '../../../schema/labels.ts';
import { OWNER_KIND_LABEL } from '../../../runtime/children/ownership.ts';
import { KAFKA_CLUSTERS, type KafkaCluster, type NodeStatus } from '../model/cluster.ts';
import type { Launch } from '../model/launch.ts';
import { nodeIdOf } from '../model/names.ts';
import type { KafkaNode } from '../model/nodes.ts';
import { isReady, revisionOf, type Pod } from '../model/pod.ts';
import type { Inventory } from './inventory.ts';
import type { View } from './view.ts';

/** One node id, with all that is wanted and known of it. */
export interface Member {
  id: number;
  isBroker: boolean;
  isController: boolean;
  /** Undefined if it has left the spec. */
  node?: KafkaNode;
  pod?: Pod;
  /** What its pod is made from. */
  launch?: Launch;
  /** What the spec asks for. Undefined while that cannot be worked out, or must not be acted on. */
  wanted?: Launch;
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
  wanted: Launch,
): boolean {
  if (!selector) return false;
  const fresh = { ...wanted.pod.labels, [OWNER_KIND_LABEL]: KAFKA_CLUSTERS.kind };
  return matchesLabels(selector, pod.metadata.labels) && !matchesLabels(selector, fresh);
}

export function membersOf(
  cluster: KafkaCluster,
  { pods, launches }: Inventory,
  { nodes, wanted }: { nodes: KafkaNode[]; wanted: Map<number, Launch> },
  view: View | undefined,
): Member[] {
  const states = cluster.status?.brokersState ?? {};
  // One that has lost its pod and its launch may still hold replicas, and must still be unregistered.
  const remembered = Object.keys(states)
    .filter((id) => states[id]?.provenRevision)
    .map(Number);
  const ids = new Set([
    ...nodes.map(({ id }) => id),
    ...launches.keys(),
    ...pods.map(nodeIdOf),
    ...remembered,
  ]);
  return [...ids]
    .sort((a, b) => a - b)
    .map((id) => {
      const [node, pod, launch, next] = [
        nodes.find((each) => each.id === id),
        pods.find((each) => nodeIdOf(each) === id),
        launches.get(id),
        wanted.get(id),
      ];
      const { isBroker = true, isController = false } = launch ?? node ?? {};
      const isUp = isReady(pod) && (!isBroker || (view?.racks.has(id) ?? true));
      const revision = revisionOf(pod) ?? launch?.revision;
      const status = { ...states[id], ...(isUp && view && revision && { provenRevision: revision }) };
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
        node,
        pod,
        launch,
        wanted: next,
        status,
        isUp,
        isProven: revision !== undefined && status.provenRevision === revision,
        isOutdated,
      };
    });
}
