// The PodDisruptionBudgets, which let a node be evicted only while Kafka can spare it.
import { DISRUPTION_BUDGETS } from '../../../kube/resources.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { isKRaft, type KafkaClusterModel } from '../model/cluster.ts';
import type { NodeRoles } from '../model/nodes.ts';
import { childOf } from './metadata.ts';

/** How many nodes may be down at once just now. */
export interface AllowedDisruptions {
  brokers: number;
  controllers: number;
}

/** A pod under two budgets can never be evicted, so with combined nodes there is one budget for all. */
export function renderPdbs(
  cluster: KafkaClusterModel,
  nodes: NodeRoles[],
  disruptions: AllowedDisruptions,
): KubeObject[] {
  const { naming, annotations, maxUnavailable: asked } = cluster;
  if (asked === undefined) return [];
  const budget = (
    name: string,
    matchLabels: Labels,
    count: number,
    allowed: number,
  ): KubeObject & { spec: object } => ({
    ...childOf(cluster, DISRUPTION_BUDGETS, { name, annotations }),
    spec: { minAvailable: Math.max(1, count - allowed), selector: { matchLabels } },
  });
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  const most = asked.endsWith('%') ? Math.floor((brokers * parseInt(asked)) / 100) : Number(asked);
  const allowed = Math.min(most, disruptions.brokers);
  const controllersAllowed = Math.min(1, disruptions.controllers);
  if (!isKRaft(cluster)) return [budget(naming.brokersPdb, naming.selector, brokers, allowed)];
  if (nodes.some(({ isBroker, isController }) => isBroker && isController))
    return [budget(naming.brokersPdb, naming.selector, nodes.length, Math.min(allowed, controllersAllowed))];
  return [
    budget(naming.brokersPdb, naming.brokerSelector, brokers, allowed),
    budget(naming.controllersPdb, naming.controllerSelector, nodes.length - brokers, controllersAllowed),
  ];
}
