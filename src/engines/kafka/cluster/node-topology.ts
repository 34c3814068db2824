// The settings that depend on a pod's node. They reach the pod as an annotation, which it waits for.
import type { INodeAddress } from 'kubernetes-models/v1';
import { formatProperties } from '../../../schema/java-properties.ts';
import { stalled } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { NODES } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { NODE_ADDRESS, type NodeRevision } from '../model/node-revision.ts';
import { ANNOTATIONS } from '../model/names.ts';
import type { Pod } from '../model/pod.ts';

interface Node extends KubeObject {
  status?: { addresses?: INodeAddress[] };
}

const ADDRESS_NOTE = /^# address (\S+)$/m;

export const topologyConfigOf = (pod: Pod | undefined): string | undefined =>
  pod?.metadata.annotations?.[ANNOTATIONS.placement];
export const addressIn = (placement: string | undefined): string | undefined =>
  ADDRESS_NOTE.exec(placement ?? '')?.[1];
export const hasRack = (placement: string | undefined): boolean => /^broker\.rack=/m.test(placement ?? '');

export function renderTopologyConfig(
  { metadata, status }: Node,
  { id, placement = {} }: NodeRevision,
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
    const remedy = 'set nodePortNodeAddressType, nodePortExternalIP or hostnameOverride';
    throw new ConditionError(
      stalled(
        'NoNodeAddress',
        `Broker ${id} is on node ${metadata.name}, which has no ${addressTypes.join(' or ')} address; ${remedy}`,
      ),
    );
  }
  return `${text}# address ${address}\n${lines.replaceAll(NODE_ADDRESS, address.includes(':') ? `[${address}]` : address)}`;
}

/** Undefined if the pod needs none, or is not scheduled yet. */
export async function readTopologyConfig(
  pod: Pod,
  pinned: NodeRevision | undefined,
  { read }: ReconcileContext,
): Promise<string | undefined> {
  const name = pod.spec?.nodeName;
  if (topologyConfigOf(pod) || !name || !pinned?.placement) return topologyConfigOf(pod);
  const node = await read.get<Node>(NODES, { name });
  return node && renderTopologyConfig(node, pinned);
}
