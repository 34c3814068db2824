import type { KubeObject, Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { GROUP } from './model/names.ts';

/** With the Apache operator gone, its finalizer would hold up a deletion for ever. */
export async function dropApacheFinalizer(
  client: KubeClient,
  resource: Resource,
  { metadata }: KubeObject,
): Promise<void> {
  const { finalizers = [], resourceVersion } = metadata;
  const kept = finalizers.filter((name) => name !== `${resource.plural}.${GROUP}/finalizer`);
  if (kept.length < finalizers.length)
    await client.patch(resource, metadata, { metadata: { finalizers: kept, resourceVersion } });
}
