// With `deleteClaims`, a cluster owns its claims. They must not go with it unless it was deleted on purpose.
import { reconciling } from '../../../schema/conditions.ts';
import type { ReconcileResult, ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { DeletionChecker } from '../deletion.ts';
import { KAFKA_CLUSTERS, type ClusterStatus, type KafkaCluster } from '../model/cluster.ts';
import { groupChildren } from './children.ts';
import { planClaimOwners } from './storage.ts';

export async function removeCluster(
  cluster: KafkaCluster,
  context: ReconcileContext,
  deletions: DeletionChecker,
): Promise<ReconcileResult<ClusterStatus>> {
  const { claims } = groupChildren(cluster, context.children.of(cluster));
  const keeping = { ...cluster, spec: { ...cluster.spec, deleteClaims: false } };
  const disowning = planClaimOwners(keeping, claims, []);
  const outcome = {
    status: cluster.status,
    readiness: reconciling('Deleting', 'The cluster is being deleted'),
    findings: [],
    events: [],
  };
  if (disowning.length === 0) return { ...outcome, removeFinalizer: true };

  const { cause, waitMs } = cluster.spec.deleteClaims
    ? await context.yieldWorker(deletions.check(cluster, KAFKA_CLUSTERS, true)).catch((error: unknown) => {
        if (!context.isOverdue) throw error;
        return { cause: 'the operator could not tell why the cluster was deleted', waitMs: undefined };
      })
    : { cause: 'deleteClaims is no longer set', waitMs: undefined };
  if (waitMs) return { ...outcome, requeueAfterMs: waitMs };
  if (!cause) return { ...outcome, removeFinalizer: true };
  try {
    for (const action of disowning) await context.children.perform(cluster, action);
  } catch (error) {
    if (!context.isOverdue) throw error;
    // A pass that fails now would release the cluster, and its claims with it.
    return { ...outcome, requeueAfterMs: context.settings.pollSeconds * 1000 };
  }
  const message = `Its volume claims are not deleted with it because ${cause}`;
  return { ...outcome, events: [{ type: 'Normal', reason: 'ClaimsKept', message }], removeFinalizer: true };
}
