// The settings that depend on a pod's Kubernetes node: its rack and its address. They reach the pod as an
// annotation, a properties text for which its start script waits.
import type { INodeAddress } from 'kubernetes-models/v1';
import type { Pod } from '../../../kube/pods.ts';
import { NODES } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled } from '../../../schema/conditions.ts';
import { formatProperties } from '../../../schema/java-properties.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { NODE_ADDRESS, type NodeRevision } from '../model/node-revision.ts';
import type { KafkaChildren } from './children.ts';
import type { KafkaClusterContext } from './context.ts';

interface Node extends KubeObject {
  status?: { addresses?: INodeAddress[] };
}

/** By node id. Undefined for a pod that needs none, or is not scheduled yet. */
export type TopologyConfigs = Map<number, string | undefined>;

const ADDRESS_NOTE = /^# address (\S+)$/m;

export const topologyConfigOf = (pod: Pod | undefined): string | undefined =>
  pod?.metadata.annotations?.[ANNOTATIONS.placement];
export const addressIn = (config: string | undefined): string | undefined =>
  ADDRESS_NOTE.exec(config ?? '')?.[1];
export const hasRack = (config: string | undefined): boolean => /^broker\.rack=/m.test(config ?? '');

export function renderTopologyConfig(
  { metadata, status }: Node,
  { id, placement = {} }: NodeRevision,
  remedy: string,
): string {
  const { rackLabels = [], addressTypes = [], lines } = placement;
  const rack = rackLabels
    .flatMap((key) => metadata.labels?.[key] ?? [])
    .sort()
    .join(',');
  const text = `# node ${metadata.name}\n${rack && formatProperties({ 'broker.rack': rack })}`;
  if (!lines) return text;
  const [address] = addressTypes
    .flatMap((wanted) => status?.addresses?.filter(({ type }) => type === wanted) ?? [])
    .map((each) => each.address);
  if (!address) {
    throw new ConditionError(
      stalled(
        'NoNodeAddress',
        `Broker ${id} is on node ${metadata.name}, which has no ${addressTypes.join(' or ')} address; ${remedy}`,
      ),
    );
  }
  return `${text}# address ${address}\n${lines.replaceAll(NODE_ADDRESS, address.includes(':') ? `[${address}]` : address)}`;
}

export async function readTopologyConfigs(
  { cluster: { naming, fields }, steps, read }: KafkaClusterContext,
  { pods, revisions }: KafkaChildren,
): Promise<TopologyConfigs> {
  const readOne = async (pod: Pod, pinned: NodeRevision | undefined): Promise<string | undefined> => {
    const name = pod.spec?.nodeName;
    if (topologyConfigOf(pod) || !name || !pinned?.placement) return topologyConfigOf(pod);
    const node = await read.get<Node>(NODES, { name });
    return node && renderTopologyConfig(node, pinned, fields.remedies.giveNodeAddress);
  };
  const configs: TopologyConfigs = new Map();
  for (const pod of pods) {
    const id = naming.nodeIdOf(pod);
    configs.set(id, await steps.attempt(() => readOne(pod, revisions.get(id))));
  }
  return configs;
}
