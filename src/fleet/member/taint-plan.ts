// Plans a Cluster's taints.
import { timestamp } from '../../schema/conditions.ts';
import type { Cluster, Taint } from '../model/cluster.ts';
import { compareText, NOT_READY_TAINT } from '../model/names.ts';
import type { TaintPolicy } from '../model/policies.ts';
import { matchesCluster } from '../policy/selectors.ts';

const isSame = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;

function allPass(tests: TaintPolicy['spec']['addOnConditions'] = [], { status }: Cluster): boolean {
  return (
    tests.length > 0 &&
    tests.every(({ conditionType, operator, statusValues }) => {
      const condition = status?.conditions?.find(({ type }) => type === conditionType);
      return condition !== undefined && statusValues.includes(condition.status) === (operator === 'In');
    })
  );
}

/** The cluster's own taints, the one that follows its readiness, and those of taint policies, oldest policy first. */
export function planTaints(
  cluster: Cluster,
  isReady: boolean,
  policies: TaintPolicy[],
  now: number,
): Taint[] | undefined {
  let taints = cluster.spec.taints ?? [];
  const add = (added: Taint[]): Taint[] => [
    ...taints,
    ...added.filter((taint) => !taints.some((old) => isSame(old, taint))),
  ];
  const remove = (removed: Taint[]): Taint[] =>
    taints.filter((old) => !removed.some((taint) => isSame(old, taint)));
  taints = (isReady ? remove : add)([{ key: NOT_READY_TAINT, effect: 'NoSchedule' }]);
  const ageOf = ({ metadata }: TaintPolicy): string => `${metadata.creationTimestamp} ${metadata.name}`;
  for (const { spec } of policies.toSorted((a, b) => compareText(ageOf(a), ageOf(b)))) {
    if (!matchesCluster(spec.targetClusters, cluster)) continue;
    if (allPass(spec.addOnConditions, cluster)) taints = add(spec.taints);
    if (allPass(spec.removeOnConditions, cluster)) taints = remove(spec.taints);
  }
  const addedAt = (taint: Taint): string =>
    cluster.spec.taints?.find((old) => isSame(old, taint))?.timeAdded ?? timestamp(now);
  return taints.length > 0
    ? taints.map((taint) => (taint.effect === 'NoExecute' ? { ...taint, timeAdded: addedAt(taint) } : taint))
    : undefined;
}
