// Adds up pods' requests, and works out how many replicas a member has room for.
import type { IContainer } from 'kubernetes-models/v1';
import type { PodResources } from '../../contracts/interpreter.ts';
import { parseQuantity } from '../../schema/quantity.ts';
import type { BindingSpec } from '../model/binding.ts';
import type { Cluster } from '../model/cluster.ts';

/** Quantities by resource name, in thousandths, so that sums of CPU are exact. */
export type Amounts = Map<string, number>;
type Quantities = Record<string, string | number>;

const MAX_REPLICAS = 2 ** 31 - 1;

export function amountsOf(quantities: Quantities = {}): Amounts {
  return new Map(
    Object.entries(quantities).map(([name, value]) => [name, Math.round((parseQuantity(value) ?? 0) * 1000)]),
  );
}

export function addTo(sum: Amounts, amounts: Amounts, times = 1): Amounts {
  for (const [name, amount] of amounts) sum.set(name, (sum.get(name) ?? 0) + amount * times);
  return sum;
}

export function quantitiesOf(amounts: Amounts): Record<string, string> {
  const format = (name: string, amount: number): string =>
    name === 'cpu' && amount % 1000 !== 0 ? `${amount}m` : String(Math.round(amount / 1000));
  return Object.fromEntries(
    [...amounts].filter(([, amount]) => amount > 0).map(([name, amount]) => [name, format(name, amount)]),
  );
}

/** A pod's requests as kube-scheduler counts them: the containers and sidecars together, or the largest init container. */
export function requestsOf({ containers = [], initContainers = [], overhead }: PodResources): Amounts {
  const ofContainer = ({ resources }: IContainer): Amounts =>
    amountsOf({ ...resources?.limits, ...resources?.requests });
  const isSidecar = ({ restartPolicy }: IContainer): boolean => restartPolicy === 'Always';
  const sum: Amounts = new Map();
  for (const container of [...containers, ...initContainers.filter(isSidecar)])
    addTo(sum, ofContainer(container));
  for (const container of initContainers)
    for (const [name, amount] of ofContainer(container)) sum.set(name, Math.max(sum.get(name) ?? 0, amount));
  return addTo(sum, amountsOf(overhead));
}

/** How many more replicas fit; for a kind with components, how many whole copies. */
export function freeReplicas({ status }: Cluster, { components, replicaRequirements }: BindingSpec): number {
  const need: Amounts = new Map();
  for (const part of components ?? [{ replicas: 1, replicaRequirements }])
    addTo(need, amountsOf({ ...part.replicaRequirements?.resourceRequest, pods: 1 }), part.replicas);
  const { allocatable, allocated, allocating } = status?.resourceSummary ?? {};
  const free = addTo(addTo(amountsOf(allocatable), amountsOf(allocated), -1), amountsOf(allocating), -1);
  const fits = [...need]
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => Math.floor((free.get(name) ?? 0) / amount));
  return Math.max(0, Math.min(MAX_REPLICAS, ...fits));
}
