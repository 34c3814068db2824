import type { KubeObject } from '../api/object.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { NAMESPACES } from '../kube/resources.ts';

export const FINALIZER = 'spillway.dev/orderly-stop';

export function hasFinalizer({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

/** A merge patch that removes it, from that very version. */
export function releaseOf({ metadata: { finalizers = [], resourceVersion } }: KubeObject): {
  metadata: object;
} {
  return { metadata: { finalizers: finalizers.filter((name) => name !== FINALIZER), resourceVersion } };
}

/**
 * When the object, or its namespace, was deleted. A namespace's pods are deleted first and everything else
 * only once they have gone, which is too late for an orderly stop.
 */
export async function deletionTimeOf(
  client: KubeClient,
  { metadata }: KubeObject,
): Promise<string | undefined> {
  if (metadata.deletionTimestamp || !metadata.namespace) return metadata.deletionTimestamp;
  try {
    return (await client.get(NAMESPACES, { name: metadata.namespace }))?.metadata.deletionTimestamp;
  } catch (error) {
    if (hasCode(error, 403)) return undefined;
    throw error;
  }
}
