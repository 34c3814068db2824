// The objects that tell other controllers how to treat the pods.
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { AUTOSCALERS, DISRUPTION_BUDGETS, POD_GROUPS } from '../../../kube/resources.ts';
import { FLINK_CLUSTERS } from '../model/cluster.ts';
import { isNative } from '../model/mode.ts';
import { groupName, podSelector, selectorLabels } from '../model/naming.ts';
import type { ClusterSpec, ManagerSpec } from '../model/spec.ts';
import { batchSchedulerOf } from './pods.ts';
import { resourcesOf } from './sizing.ts';

type Policy = KubeObject & { spec: object };

function policy({ apiVersion, kind }: Resource, name: string, spec: object): Policy {
  return { apiVersion, kind, metadata: { name: groupName(name), labels: selectorLabels(name) }, spec };
}

export function disruptionBudget(name: string, spec: ClusterSpec): Policy | undefined {
  const budget = spec.podDisruptionBudget;
  if (!budget) return undefined;
  const selector = {
    ...budget.selector,
    matchLabels: { ...budget.selector?.matchLabels, ...podSelector(name, isNative(spec)) },
  };
  return policy(DISRUPTION_BUDGETS, name, { ...budget, selector });
}

export function autoscaler(name: string, spec: ClusterSpec): Policy | undefined {
  const own = isNative(spec) ? undefined : spec.taskManager.horizontalPodAutoscaler;
  const { apiVersion, kind } = FLINK_CLUSTERS;
  return own && policy(AUTOSCALERS, name, { ...own, scaleTargetRef: { apiVersion, kind, name } });
}

/** What the scheduler counts for each container: its request, which a missing one takes from the limit. */
function requestsOf(manager: ManagerSpec): [string, number][] {
  return [resourcesOf(manager), ...(manager.sidecars ?? []).map((sidecar) => sidecar.resources ?? {})]
    .flatMap(({ limits, requests }) => Object.entries({ ...limits, ...requests }))
    .map(([resource, quantity]) => [resource, parseQuantity(quantity) ?? 0]);
}

/** The submitter is no member: it is made only once the others are running. */
export function podGroup(name: string, spec: ClusterSpec): Policy | undefined {
  const scheduler = batchSchedulerOf(spec);
  if (!scheduler) return undefined;
  const { jobManager, taskManager } = spec;
  const totals = new Map<string, number>();
  for (const [manager, pods] of [
    [jobManager, jobManager.replicas],
    [taskManager, taskManager.replicas],
  ] as const) {
    for (const [resource, amount] of requestsOf(manager))
      totals.set(resource, (totals.get(resource) ?? 0) + amount * pods);
  }
  const quantity = (resource: string, total: number): string =>
    resource === 'cpu' ? `${Math.round(total * 1000)}m` : String(Math.ceil(total));
  return policy(POD_GROUPS, name, {
    minMember: jobManager.replicas + taskManager.replicas,
    minResources: Object.fromEntries(
      [...totals].map(([resource, total]) => [resource, quantity(resource, total)]),
    ),
    queue: scheduler.queue,
    priorityClassName: scheduler.priorityClassName,
  });
}
