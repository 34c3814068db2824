// Colocation: a template that is part of another, as a topic is of its Kafka, is placed where that other one is.
import { sameJson } from '../../schema/json.ts';
import { targetsOf, type Binding } from '../model/binding.ts';

export interface Colocation {
  /** The key of the other template's binding. */
  key: string;
  /** The clusters that hold the other template. Empty if the hub does not place it. */
  clusters: string[];
}

/** A binding's targets, and the members whose eviction may yet be called off, since its parts must not leave first. */
export function clustersHolding(binding: Binding | undefined): string[] {
  if (!binding) return [];
  const undecided = binding.spec.gracefulEvictionTasks?.filter(({ previous }) => previous) ?? [];
  return [...targetsOf(binding.spec).map(({ name }) => name), ...undecided.map((task) => task.fromCluster)];
}

/** Where each part last saw the template that it follows. A restart loses nothing, as every binding then gets a pass. */
export class ColocationIndex {
  readonly #keyOfTarget = new Map<string, string>();
  readonly #seen = new Map<string, Map<string, string[]>>();

  record(key: string, colocation: Colocation | undefined): void {
    const earlier = this.#keyOfTarget.get(key) ?? '';
    const parts = this.#seen.get(earlier);
    if (parts?.delete(key) && parts.size === 0) this.#seen.delete(earlier);
    this.#keyOfTarget.delete(key);
    if (!colocation) return;
    this.#keyOfTarget.set(key, colocation.key);
    this.#seen.set(
      colocation.key,
      (this.#seen.get(colocation.key) ?? new Map<string, string[]>()).set(key, colocation.clusters),
    );
  }

  /** The keys of the parts that last saw this binding in other clusters than it has now. */
  staleKeys(key: string, binding: Binding | undefined): string[] {
    const parts = this.#seen.get(key);
    if (!parts) return [];
    const present = clustersHolding(binding);
    return [...parts].filter(([, clusters]) => !sameJson(clusters, present)).map(([part]) => part);
  }
}
