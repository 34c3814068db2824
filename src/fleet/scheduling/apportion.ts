// Divides a whole number between clusters in proportion to their weights.
import { compareText, fnv1a } from '../model/names.ts';

export interface WeightedCluster {
  name: string;
  /** A whole number. */
  weight: number;
}

interface Tally {
  name: string;
  weight: bigint;
  seats: bigint;
}

/**
 * Webster's rule: each seat goes to the greatest weight / (2 × seats + 1). A tie goes to whoever has fewer,
 * then by name, in a direction that `uid` picks, so that odd replicas do not all land on one cluster.
 * A party with no weight gets nothing, and no party gets more than its weight while the weights cover `total`.
 */
export function apportion(total: number, parties: WeightedCluster[], uid = ''): Map<string, number> {
  const direction = uid !== '' && fnv1a(uid) % 2 === 1 ? -1 : 1;
  const weighty = parties.filter(({ weight }) => weight > 0);
  const sum = weighty.reduce((all, { weight }) => all + BigInt(weight), 0n);
  // The seats that are certain are given out at once, so a billion replicas cost no more than ten.
  const certain = BigInt(Math.max(0, total - weighty.length));
  const tallies = weighty.map(({ name, weight }): Tally => ({
    name,
    weight: BigInt(weight),
    seats: (certain * BigInt(weight)) / sum,
  }));
  const precedes = (a: Tally, b: Tally): boolean =>
    (Number(b.weight * (2n * a.seats + 1n) - a.weight * (2n * b.seats + 1n)) ||
      Number(a.seats - b.seats) ||
      direction * compareText(a.name, b.name)) < 0;

  let left = tallies.length > 0 ? total - Number(tallies.reduce((all, { seats }) => all + seats, 0n)) : 0;
  for (; left > 0; left--) tallies.reduce((best, each) => (precedes(each, best) ? each : best)).seats++;
  return new Map(tallies.map(({ name, seats }) => [name, Number(seats)]));
}
