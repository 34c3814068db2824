// The other templates that affect where a template may go: the one that it is part of, and those that use it.
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { referencesOf } from '../interpreters/storage.ts';
import type { Binding } from '../model/binding.ts';
import type { Placement } from '../model/placement.ts';

export interface Neighbour {
  binding: Binding;
  template: Interpreted;
  interpreter: Interpreter;
}

/** Neighbours are looked up on demand, since few passes need any. */
export interface Neighbours {
  /** The template that this one is part of, with its policy's present placement, which its binding may not have yet. */
  colocation(): (Neighbour & { placement: Placement | undefined }) | undefined;
  /** The templates in the same namespace whose binding passes the test. */
  inNamespace(isRelevant: (binding: Binding) => boolean): Neighbour[];
}

/** Whether the workload names the object, or is reached through it. */
export function uses({ template, interpreter }: Neighbour, object: Interpreted): boolean {
  const { apiVersion, kind, metadata } = object;
  if (apiVersion === 'v1' && kind === 'Service') return interpreter.isServedBy?.(template, object) ?? false;
  return referencesOf(template, interpreter).some(
    (each) => each.apiVersion === apiVersion && each.kind === kind && each.name === metadata.name,
  );
}
