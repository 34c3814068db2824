// Divides replicas between clusters by their free capacity.
import { compareText } from '../model/names.ts';
import { apportion, type WeightedCluster } from './apportion.ts';
import { roomOf, sumOf, type CandidateCluster } from './spread.ts';

interface Division {
  replicas: number;
  /** Whether to use as few clusters as possible. */
  isAggregated: boolean;
  /** Whether to disregard where the replicas are now. */
  isFresh: boolean;
  uid: string | undefined;
}

/** The fewest parties whose weights cover `amount`, taking those that are in use first. */
function shortestCover(
  weighted: WeightedCluster[],
  amount: number,
  inUse: Map<string, number>,
): WeightedCluster[] {
  const isUsed = ({ name }: WeightedCluster): number => Number((inUse.get(name) ?? 0) > 0);
  const cover: WeightedCluster[] = [];
  for (const party of weighted.toSorted(
    (a, b) => isUsed(b) - isUsed(a) || b.weight - a.weight || compareText(a.name, b.name),
  )) {
    if (sumOf(cover, ({ weight }) => weight) < amount) cover.push(party);
  }
  return cover;
}

/** Shares by free capacity, moving as few replicas as it can. Undefined if they do not fit. */
export function divideByCapacity(
  candidates: CandidateCluster[],
  { replicas, isAggregated, isFresh, uid }: Division,
): Map<string, number> | undefined {
  const placed = sumOf(candidates, ({ current = 0 }) => current);
  const isGrowing = !isFresh && placed <= replicas;
  const kept = new Map(isGrowing ? candidates.map(({ name, current = 0 }) => [name, current]) : []);
  const amount = isGrowing ? replicas - placed : replicas;
  const weightOf = (candidate: CandidateCluster): number => {
    if (isFresh) return roomOf(candidate);
    return isGrowing ? candidate.free : (candidate.current ?? 0);
  };
  const weighted = candidates.map((candidate) => ({ name: candidate.name, weight: weightOf(candidate) }));
  if (sumOf(weighted, ({ weight }) => weight) < amount) return undefined;
  const added = apportion(amount, isAggregated ? shortestCover(weighted, amount, kept) : weighted, uid);
  return new Map(candidates.map(({ name }) => [name, (kept.get(name) ?? 0) + (added.get(name) ?? 0)]));
}
