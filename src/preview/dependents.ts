// An object whose own manifest is as it was may still be acted on, because a Secret that it reads changes.
import type { Interpreter, ObjectReference } from '../contracts/interpreter.ts';
import type { KubeObject } from '../schema/object.ts';
import { previewIfInactive } from './local-preview.ts';
import type { DryRunClient } from './dry-run-client.ts';

function dependenciesOf(object: KubeObject, interpreters: Interpreter[]): ObjectReference[] {
  const interpreter = interpreters.find(
    ({ group, kind }) => kind === object.kind && object.apiVersion.startsWith(`${group}/`),
  );
  try {
    return interpreter?.dependencies?.(object) ?? [];
  } catch {
    // The spec is too large to expand, and its operator refuses it whatever its Secrets hold.
    return [];
  }
}

/** The names of the object's Secrets that the files would change. None if no operator would act on the object. */
export async function findChangedSecrets(
  object: KubeObject,
  interpreters: Interpreter[],
  dryRunClient: DryRunClient,
): Promise<string[]> {
  if (previewIfInactive(object)) return [];
  const { namespace } = object.metadata;
  const changed = new Set<string>();
  for (const { kind, name } of dependenciesOf(object, interpreters))
    if (kind === 'Secret' && (await dryRunClient.changesSecret({ namespace, name }))) changed.add(name);
  return [...changed];
}
