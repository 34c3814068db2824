// The objects that tell other controllers how to treat a cluster's pods: a disruption budget, an autoscaler and a PodGroup.
import { AUTOSCALERS, DISRUPTION_BUDGETS, POD_GROUPS } from '../../../kube/resources.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { isNative, sidecarsOf, type ClusterModel, type ManagerModel } from '../model/cluster.ts';
import { podSelector, selectorLabels } from '../model/naming.ts';
import { resourcesOf } from './sizing.ts';

type Policy = KubeObject & { spec: object };

function policy({ apiVersion, kind }: Resource, model: ClusterModel, spec: object): Policy {
  return { apiVersion, kind, metadata: { name: model.naming.group, labels: selectorLabels(model) }, spec };
}

export function renderDisruptionBudget(model: ClusterModel): Policy | undefined {
  const budget = model.disruptionBudget;
  if (!budget) return undefined;
  const selector = {
    ...budget.selector,
    matchLabels: { ...budget.selector?.matchLabels, ...podSelector(model) },
  };
  return policy(DISRUPTION_BUDGETS, model, { ...budget, selector });
}

export function renderAutoscaler(model: ClusterModel): Policy | undefined {
  const own = isNative(model) ? undefined : model.taskManager.autoscaler;
  const { apiVersion, kind, name } = model.owner;
  return own && policy(AUTOSCALERS, model, { ...own, scaleTargetRef: { apiVersion, kind, name } });
}

/** What the scheduler counts for each container: its request, or its limit if it has no request. */
function listRequests(manager: ManagerModel): [string, number][] {
  return [resourcesOf(manager), ...sidecarsOf(manager).map((sidecar) => sidecar.resources ?? {})]
    .flatMap(({ limits, requests }) => Object.entries({ ...limits, ...requests }))
    .map(([resource, quantity]) => [resource, parseQuantity(quantity) ?? 0]);
}

/** The submitter is no member of the group, since it is made only once the others are running. */
export function renderPodGroup(model: ClusterModel): Policy | undefined {
  const { jobManager, taskManager, podGroup } = model;
  if (!podGroup) return undefined;
  const totals = new Map<string, number>();
  for (const manager of [jobManager, taskManager]) {
    for (const [resource, amount] of listRequests(manager))
      totals.set(resource, (totals.get(resource) ?? 0) + amount * manager.replicas);
  }
  const quantity = (resource: string, total: number): string =>
    resource === 'cpu' ? `${Math.round(total * 1000)}m` : String(Math.ceil(total));
  return policy(POD_GROUPS, model, {
    minMember: jobManager.replicas + taskManager.replicas,
    minResources: Object.fromEntries(
      [...totals].map(([resource, total]) => [resource, quantity(resource, total)]),
    ),
    ...podGroup,
  });
}
