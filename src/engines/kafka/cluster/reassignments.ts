// Which replicas to move: off brokers that are leaving, and on to brokers that are new. No move changes a
// partition's number of replicas, and none to a new broker leaves it in fewer racks.
import type { Replicas } from '../admin/types.ts';
import type { PartitionMetadata } from './kafka-metadata.ts';

export interface Reassignment extends Replicas {
  from: number[];
}

/** How many replicas each broker holds, as the planned moves would leave it. */
class Layout {
  readonly #racks: Map<number, string>;
  readonly #counts = new Map<string, number>();

  constructor(partitions: Replicas[], racks: Map<number, string>) {
    this.#racks = racks;
    for (const { topic, replicas } of partitions) for (const id of replicas) this.#add(topic, id, 1);
  }

  /** The broker's replicas of one topic, or of all. */
  load(id: number, topic = ''): number {
    return this.#counts.get(`${id}/${topic}`) ?? 0;
  }

  /** How many of these replicas share the broker's rack. */
  neighbours(id: number, replicas: number[]): number {
    const rack = this.#racks.get(id);
    return rack ? replicas.filter((other) => this.#racks.get(other) === rack).length : 0;
  }

  /** The new replica takes the old one's place in the list, and so its share of leadership. */
  swap(topic: string, replicas: number[], from: number, to: number): number[] {
    this.#add(topic, from, -1);
    this.#add(topic, to, 1);
    return replicas.map((id) => (id === from ? to : id));
  }

  #add(topic: string, id: number, change: number): void {
    for (const scope of [topic, '']) this.#counts.set(`${id}/${scope}`, this.load(id, scope) + change);
  }
}

/** The item whose costs are lowest, the first cost counting most. */
function cheapest<T>(items: T[], costsOf: (item: T) => number[]): T | undefined {
  let best: { item: T; costs: number[] } | undefined;
  for (const item of items) {
    const costs = costsOf(item);
    const difference = costs.map((cost, i) => cost - (best?.costs[i] ?? Infinity)).find(Boolean) ?? 0;
    if (difference < 0) best = { item, costs };
  }
  return best?.item;
}

/** `racks` holds the brokers that stay. An offline partition has nothing to copy from. */
export function planDrain(
  partitions: PartitionMetadata[],
  racks: Map<number, string>,
  leaving: number[],
  most: number,
): Reassignment[] {
  const layout = new Layout(partitions, racks);
  const moves: Reassignment[] = [];
  for (const { topic, index, leader, replicas: from } of partitions) {
    if (moves.length === most) break;
    let replicas = from;
    for (const old of leader < 0 ? [] : from.filter((id) => leaving.includes(id))) {
      const free = [...racks.keys()].filter((id) => !replicas.includes(id));
      const to = cheapest(free, (id) => [
        layout.neighbours(id, replicas),
        layout.load(id, topic),
        layout.load(id),
      ]);
      if (to !== undefined) replicas = layout.swap(topic, replicas, old, to);
    }
    if (replicas !== from) moves.push({ topic, index, replicas, from });
  }
  return moves;
}

/** Each move takes from a broker that has at least two more than the newcomer, so repeating this comes to an end. */
export function planRebalance(
  partitions: PartitionMetadata[],
  racks: Map<number, string>,
  newcomers: number[],
  most: number,
): Reassignment[] {
  const layout = new Layout(partitions, racks);
  const unmoved = new Set(partitions.filter(({ leader }) => leader >= 0));
  const moves: Reassignment[] = [];
  let takers = newcomers;
  while (moves.length < most) {
    const to = cheapest(takers, (id) => [layout.load(id)]);
    if (to === undefined) break;
    const offers = [...unmoved].flatMap((partition) => {
      const { replicas } = partition;
      const keepsRacks = (old: number): boolean => {
        const rest = replicas.filter((id) => id !== old);
        return layout.neighbours(to, rest) <= layout.neighbours(old, rest);
      };
      const givers = replicas.includes(to)
        ? []
        : replicas.filter((id) => racks.has(id) && layout.load(id) > layout.load(to) + 1);
      return givers.filter(keepsRacks).map((old) => ({ partition, old }));
    });
    // The new broker takes the first, second and third place in a replica list by turns, so that it leads its share.
    const offer = cheapest(offers, ({ partition: { topic, replicas }, old }) => [
      -layout.load(old),
      layout.load(to, topic) - layout.load(old, topic),
      Number(replicas.indexOf(old) !== layout.load(to) % replicas.length),
    ]);
    if (!offer) {
      takers = takers.filter((id) => id !== to);
      continue;
    }
    const { topic, index, replicas: from } = offer.partition;
    unmoved.delete(offer.partition);
    moves.push({ topic, index, from, replicas: layout.swap(topic, from, offer.old, to) });
  }
  return moves;
}
