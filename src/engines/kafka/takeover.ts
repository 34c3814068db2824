import { reconciling, type CommonStatus } from '../../api/conditions.ts';
import type { Resource } from '../../api/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Outcome } from '../../runtime/reconciler.ts';
import type { Managed } from '../../runtime/status.ts';
import { GROUP } from './model/cluster.ts';

/** Koperator's finalizers would hold up a deletion for ever. With one removed, the pass ends, and another follows. */
export async function dropOldFinalizers(
  client: KubeClient,
  resource: Resource,
  { metadata, status }: Managed,
): Promise<Outcome<CommonStatus> | undefined> {
  const { finalizers = [], resourceVersion } = metadata;
  const kept = finalizers.filter((name) => !name.endsWith(`.${GROUP}`));
  if (kept.length === finalizers.length) return undefined;
  await client.patch(resource, metadata, { metadata: { finalizers: kept, resourceVersion } });
  return {
    status,
    verdict: reconciling('Adopting', 'Taking over from Koperator'),
    findings: [],
    notices: [],
  };
}
