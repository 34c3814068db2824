import type { KubeObject, Labels } from '../../../schema/object.ts';
import { DISRUPTION_BUDGETS } from '../../../kube/resources.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { selectorOf } from '../model/names.ts';
import { childOf } from './metadata.ts';

/** How many more nodes may go down just now. */
export interface AllowedDisruptions {
  brokers: number;
  controllers: number;
}

/** A pod under two budgets can never be evicted, so with combined nodes there is one budget for all. */
export function renderPdbs(
  cluster: KafkaCluster,
  nodes: { isBroker: boolean; isController: boolean }[],
  disruptions: AllowedDisruptions,
): KubeObject[] {
  const { kRaft, disruptionBudget, listenersConfig } = cluster.spec;
  if (!disruptionBudget?.create) return [];
  const budget = (
    suffix: string,
    labels: Labels,
    count: number,
    allowed: number,
  ): KubeObject & { spec: object } => ({
    ...childOf(cluster, DISRUPTION_BUDGETS, {
      name: `${cluster.metadata.name}-${suffix}`,
      annotations: listenersConfig.serviceAnnotations,
    }),
    spec: {
      minAvailable: Math.max(1, count - allowed),
      selector: { matchLabels: { ...selectorOf(cluster), ...labels } },
    },
  });
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  const asked = disruptionBudget.budget || '1';
  const most = asked.endsWith('%') ? Math.floor((brokers * parseInt(asked)) / 100) : Number(asked);
  const allowed = Math.min(most, disruptions.brokers);
  const controllersAllowed = Math.min(1, disruptions.controllers);
  if (!kRaft) return [budget('pdb', {}, brokers, allowed)];
  if (nodes.some(({ isBroker, isController }) => isBroker && isController))
    return [budget('pdb', {}, nodes.length, Math.min(allowed, controllersAllowed))];
  return [
    budget('pdb', { isBrokerNode: 'true' }, brokers, allowed),
    budget('controller-pdb', { isControllerNode: 'true' }, nodes.length - brokers, controllersAllowed),
  ];
}
