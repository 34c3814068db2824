// The other templates that bear on where one may go: the one that it is part of, and those that use it.
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { referencesOf } from '../interpreters/storage.ts';
import type { Binding } from '../model/binding.ts';
import type { Placement } from '../model/placement.ts';

export interface Neighbour {
  binding: Binding;
  template: Interpreted;
  interpreter: Interpreter;
}

/** It looks them up on demand, since few passes need any. */
export interface Neighbours {
  /** With the placement that its policy has now, which its binding may not have taken up yet. */
  colocation(): (Neighbour & { placement: Placement | undefined }) | undefined;
  /** Those in the template's namespace whose binding passes the test. */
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
