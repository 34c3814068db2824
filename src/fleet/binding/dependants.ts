// The index from each object to the bindings that depend on it.
import type { ObjectReference } from '../../contracts/interpreter.ts';
import { isRecord } from '../../schema/object.ts';
import type { Binding } from '../model/binding.ts';
import { jsonIn } from '../model/metadata.ts';
import { ANNOTATIONS, bindingKey } from '../model/names.ts';

export const isReference = (value: unknown): value is ObjectReference =>
  isRecord(value) && [value.apiVersion, value.kind, value.name].every((part) => typeof part === 'string');

/** Which bindings need which objects. The index is built from their annotations, so a restart loses nothing. */
export class Dependants {
  readonly #needs = new Map<string, Map<string, ObjectReference>>();
  readonly #neededBy = new Map<string, Set<string>>();

  /** Returns what the binding needed before and what it needs now, by binding key. */
  update(key: string, binding: Binding | undefined): Map<string, ObjectReference> {
    const listed = binding && jsonIn(binding.metadata, ANNOTATIONS.dependencies);
    const namespace = binding?.metadata.namespace;
    // A dependency is always in the namespace of what needs it, whatever the annotation says.
    const references = namespace && Array.isArray(listed) ? listed.filter(isReference) : [];
    const before = this.#needs.get(key) ?? new Map<string, ObjectReference>();
    const after = new Map(
      references.map((reference) => [bindingKey({ ...reference, namespace }), reference]),
    );
    after.delete(key);
    for (const dependency of before.keys()) {
      const parents = this.#neededBy.get(dependency);
      if (parents?.delete(key) && parents.size === 0) this.#neededBy.delete(dependency);
    }
    for (const dependency of after.keys())
      this.#neededBy.set(dependency, (this.#neededBy.get(dependency) ?? new Set<string>()).add(key));
    if (after.size > 0) this.#needs.set(key, after);
    else this.#needs.delete(key);
    return new Map([...before, ...after]);
  }

  /** The keys of the bindings that need this very object, in order. */
  parentsOf(key: string, { apiVersion, name }: ObjectReference): string[] {
    return [...(this.#neededBy.get(key) ?? [])].sort().filter((parent) => {
      const reference = this.#needs.get(parent)?.get(key);
      return reference?.apiVersion === apiVersion && reference.name === name;
    });
  }

  references(): ObjectReference[] {
    return [...this.#needs.values()].flatMap((references) => [...references.values()]);
  }
}
