// Chooses among the clusters that fit, under the placement's spread constraints.
import { compareText } from '../model/names.ts';
import type { Placement } from '../model/placement.ts';

export interface CandidateCluster {
  name: string;
  region: string;
  /** The cluster has the object that the template is part of, or data that the template once had. */
  isPreferred?: boolean;
  /** The cluster's share now, if it is a target already. */
  current: number | undefined;
  /** How many more replicas fit. */
  free: number;
}

export const roomOf = ({ current = 0, free }: CandidateCluster): number => current + free;
export const sumOf = <T>(items: T[], amount: (item: T) => number): number =>
  items.reduce((sum, item) => sum + amount(item), 0);
const isCurrent = ({ current }: CandidateCluster): number => Number(current !== undefined);

const isPreferred = (candidate: CandidateCluster): number => Number(candidate.isPreferred ?? false);

/** Preferred clusters first; then present targets, so that nothing moves without cause; then the roomiest. */
const byPreference = (a: CandidateCluster, b: CandidateCluster): number =>
  isPreferred(b) - isPreferred(a) ||
  isCurrent(b) - isCurrent(a) ||
  roomOf(b) - roomOf(a) ||
  compareText(a.name, b.name);

function boundsOf(
  { spreadConstraints = [] }: Placement,
  field: string,
): { min: number; max: number } | undefined {
  const found = spreadConstraints.find(({ spreadByField = 'cluster' }) => spreadByField === field);
  return found && { min: found.minGroups || 1, max: found.maxGroups || Infinity };
}

/** The first `count`, with the last of them traded for roomier ones until `need` fits. */
function takeWithRoom(ranked: CandidateCluster[], count: number, need: number): CandidateCluster[] {
  const chosen = ranked.slice(0, count);
  const spare = ranked.slice(count).sort((a, b) => roomOf(b) - roomOf(a));
  for (const [index, candidate] of [...chosen.entries()].reverse()) {
    const [roomiest] = spare;
    if (!roomiest || sumOf(chosen, roomOf) >= need) break;
    if (roomOf(roomiest) <= roomOf(candidate)) continue;
    chosen[index] = roomiest;
    spare[0] = candidate;
    spare.sort((a, b) => roomOf(b) - roomOf(a));
  }
  return chosen;
}

/** Up to `count` regions, in order of preference, skipping any that would leave too few clusters. */
function chooseRegions(
  ranked: CandidateCluster[],
  count: number,
  minClusters: number,
  need: number,
): CandidateCluster[][] {
  const names = [...new Set(ranked.map(({ region }) => region))];
  const left = names.map((name) => ranked.filter(({ region }) => region === name));
  const isInUse = (region: CandidateCluster[]): number => Math.min(1, sumOf(region, isCurrent));
  left.sort(
    (a, b) =>
      sumOf(b, isPreferred) - sumOf(a, isPreferred) ||
      isInUse(b) - isInUse(a) ||
      sumOf(b, roomOf) - sumOf(a, roomOf),
  );
  const chosen: CandidateCluster[][] = [];
  const canReach = (
    region: CandidateCluster[],
    goal: number,
    amount: (candidate: CandidateCluster) => number,
  ): boolean => {
    const others = left.filter((other) => other !== region).map((other) => sumOf(other, amount));
    const best = others.sort((a, b) => b - a).slice(0, count - chosen.length - 1);
    return sumOf([...chosen.flat(), ...region], amount) + sumOf(best, Number) >= goal;
  };
  while (chosen.length < count && left.length > 0) {
    const index = left.findIndex(
      (region) => canReach(region, minClusters, () => 1) && canReach(region, need, roomOf),
    );
    chosen.push(...left.splice(Math.max(0, index), 1));
  }
  return chosen;
}

/** The clusters to use, or why there are too few. `need` is the number of replicas that must fit. */
export function spread(
  candidates: CandidateCluster[],
  placement: Placement,
  need: number,
): CandidateCluster[] | string {
  const ranked = candidates.toSorted(byPreference);
  const clusters = boundsOf(placement, 'cluster') ?? { min: 1, max: Infinity };
  const regions = boundsOf(placement, 'region');
  const tooFew = (what: string, min: number, found: number): string =>
    `the spread needs ${min} ${what}, and finds ${found}`;
  if (ranked.length < clusters.min) return tooFew('clusters', clusters.min, ranked.length);
  if (!regions) return takeWithRoom(ranked, clusters.max, need);

  const chosen = chooseRegions(ranked, Math.min(regions.max, clusters.max), clusters.min, need);
  if (chosen.length < regions.min) return tooFew('regions', regions.min, chosen.length);
  if (chosen.flat().length < clusters.min)
    return tooFew(`clusters in ${chosen.length} regions`, clusters.min, chosen.flat().length);
  const leaders = chosen.flatMap((region) => region.slice(0, 1));
  const others = chosen.flatMap((region) => region.slice(1)).sort(byPreference);
  return [...leaders, ...takeWithRoom(others, clusters.max - leaders.length, need - sumOf(leaders, roomOf))];
}
