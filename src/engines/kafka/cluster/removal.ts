// The deletion of a cluster. Claims that it owns go with it, so they are disowned unless it was deleted on purpose.
import type { ReconcileContext, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import { reconciling, type CommonStatus } from '../../../schema/conditions.ts';
import type { Resource } from '../../../schema/object.ts';
import type { DeletionChecker } from '../deletion.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { groupChildren } from './children.ts';
import { planClaimOwners } from './storage.ts';

export async function removeCluster(
  cluster: KafkaClusterModel,
  context: ReconcileContext,
  resource: Resource,
  deletions: DeletionChecker,
): Promise<ReconcileResult<CommonStatus>> {
  const { owner, ownsClaims, fields } = cluster;
  const { claims } = groupChildren(cluster, context.children.of(owner));
  const disowning = planClaimOwners({ ...cluster, ownsClaims: false }, claims, []);
  const result = {
    status: owner.status,
    readiness: reconciling('Deleting', 'The cluster is being deleted'),
    findings: [],
  };
  if (disowning.length === 0) return { ...result, removeFinalizer: true };

  const { cause, waitMs } = ownsClaims
    ? await context.yieldWorker(deletions.check(owner, resource, true)).catch((error: unknown) => {
        if (!context.isOverdue) throw error;
        return { cause: 'the operator could not tell why the cluster was deleted', waitMs: undefined };
      })
    : { cause: `${fields.names.ownsClaims} is no longer set`, waitMs: undefined };
  if (waitMs) return { ...result, requeueAfterMs: waitMs };
  if (!cause) return { ...result, removeFinalizer: true };
  try {
    for (const action of disowning) await context.children.perform(owner, action);
  } catch (error) {
    if (!context.isOverdue) throw error;
    // A pass that fails now would release the cluster, and its claims with it.
    return { ...result, requeueAfterMs: context.settings.pollSeconds * 1000 };
  }
  const message = `Its volume claims are not deleted with it because ${cause}`;
  return { ...result, events: [{ type: 'Normal', reason: 'ClaimsKept', message }], removeFinalizer: true };
}
