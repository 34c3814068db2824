import { reconciling, type CommonStatus } from '../../schema/conditions.ts';
import type { Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ReconcileResult } from '../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../runtime/status/status.ts';
import { GROUP } from './model/cluster.ts';

/** Koperator's finalizers would hold up a deletion for ever. With one removed, the pass ends, and another follows. */
export async function dropOldFinalizers(
  client: KubeClient,
  resource: Resource,
  { metadata, status }: ManagedObject,
): Promise<ReconcileResult<CommonStatus> | undefined> {
  const { finalizers = [], resourceVersion } = metadata;
  const kept = finalizers.filter((name) => !name.endsWith(`.${GROUP}`));
  if (kept.length === finalizers.length) return undefined;
  await client.patch(resource, metadata, { metadata: { finalizers: kept, resourceVersion } });
  return {
    status,
    readiness: reconciling('Adopting', 'Taking over from Koperator'),
    findings: [],
    events: [],
  };
}
