// Spillway's finalizer, which keeps a deleted object until its workload has stopped in order.
import type { KubeObject } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { batched } from './batch.ts';

export const FINALIZER = 'spillway.dev/orderly-stop';

/** Whether the object has our finalizer, or else one that matches. */
export function hasFinalizer({ metadata }: KubeObject, pattern?: RegExp): boolean {
  return metadata.finalizers?.some((name) => (pattern ? pattern.test(name) : name === FINALIZER)) ?? false;
}

/** A merge patch that removes our finalizer, or those that match, from that very version of the object. */
export function finalizerRemovalPatch(
  { metadata: { finalizers = [], resourceVersion } }: KubeObject,
  pattern?: RegExp,
): { metadata: object } {
  const kept = finalizers.filter((name) => (pattern ? !pattern.test(name) : name !== FINALIZER));
  return { metadata: { finalizers: kept, resourceVersion } };
}

type Reader = (request: undefined) => Promise<KubeObject | undefined>;

const readers = new WeakMap<KubeClient, Map<string, Reader>>();

/** Reads a namespace. Concurrent passes share a request, but never one that was sent before they asked. */
function readNamespace(client: KubeClient, name: string): Promise<KubeObject | undefined> {
  const byName = readers.get(client) ?? new Map<string, Reader>();
  const read =
    byName.get(name) ??
    batched(Infinity, async (requests: undefined[]) => {
      const namespace = await client.get(NAMESPACES, { name });
      return requests.map(() => namespace);
    });
  readers.set(client, byName.set(name, read));
  return read(undefined).finally(() => byName.get(name) === read && byName.delete(name));
}

/**
 * When the object, or its namespace, was deleted. A namespace's pods are deleted first and everything else
 * only once they have gone, which is too late for an orderly stop.
 */
export async function readDeletionTime(
  client: KubeClient,
  { metadata }: KubeObject,
): Promise<string | undefined> {
  if (metadata.deletionTimestamp || !metadata.namespace) return metadata.deletionTimestamp;
  try {
    return (await readNamespace(client, metadata.namespace))?.metadata.deletionTimestamp;
  } catch (error) {
    if (hasCode(error, 403)) return undefined;
    throw error;
  }
}
