// What becomes of a topic whose resource is being deleted. In any doubt, the topic stays.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { ReconcileResult, ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { AccessReader } from '../access.ts';
import { clusterUnavailable, type AdminClientPool } from '../admin/pool.ts';
import { isRejection } from '../admin/types.ts';
import type { DeletionChecker } from '../deletion.ts';
import { hasPrefix } from '../model/allowed-namespaces.ts';
import { KAFKA_TOPICS, KEEP_ANNOTATION, type KafkaTopic, type TopicStatus } from '../model/topic.ts';
import { describeDuplicate, type TopicDuplicates } from './duplicates.ts';
import { batcherFor } from './topic-batcher.ts';
import { isReplaced } from './loss.ts';
import { reasonToKeep, targetOf } from './plan.ts';

export type TopicResult = Partial<ReconcileResult<TopicStatus>> & { readiness: Readiness };

export interface TopicDependencies {
  access: AccessReader;
  duplicates: TopicDuplicates;
  deletions: DeletionChecker;
  pool: AdminClientPool;
}

const release = (reason: string, message: string): TopicResult => ({
  readiness: reconciling('Deleting', message),
  events: [{ type: 'Normal', reason, message }],
  removeFinalizer: true,
});

const keep = (topic: KafkaTopic, why: string): TopicResult =>
  release('TopicKept', `Topic ${targetOf(topic).name} stays in Kafka because ${why}`);

/** Undefined if nothing in Kubernetes speaks against deleting the topic. */
async function findReasonToKeep(
  topic: KafkaTopic,
  context: ReconcileContext,
  dependencies: TopicDependencies,
): Promise<TopicResult | undefined> {
  const { cluster, name } = targetOf(topic);
  const { namespace, annotations } = topic.metadata;
  const { prefixes, forbidden } = await context.yieldWorker(dependencies.access.of(cluster, namespace));
  if (forbidden) throw forbidden;
  if (!hasPrefix(name, prefixes))
    return keep(topic, 'its KafkaCluster has gone, or does not let this namespace use that name');
  const followsOwner = annotations?.[KEEP_ANNOTATION] === 'false';
  const { cause, waitMs } = await context.yieldWorker(
    dependencies.deletions.check(topic, KAFKA_TOPICS, followsOwner),
  );
  if (cause) return keep(topic, cause);
  if (waitMs)
    return {
      readiness: reconciling('Deleting', `Topic ${name} is about to be deleted`),
      requeueAfterMs: waitMs,
    };
  const keeper = await dependencies.duplicates.findKeeper(topic, context);
  return keeper && keep(topic, `${describeDuplicate(keeper, topic)} names it too`);
}

export async function removeTopic(
  topic: KafkaTopic,
  context: ReconcileContext,
  dependencies: TopicDependencies,
): Promise<TopicResult> {
  const { cluster, name } = targetOf(topic);
  const reason = reasonToKeep(topic);
  if (reason) return keep(topic, reason);
  const whyKept = await findReasonToKeep(topic, context, dependencies).catch((error: unknown) => {
    if (!context.isOverdue) throw error;
    return keep(topic, `the operator could not tell whether it may be deleted: ${messageOf(error)}`);
  });
  if (whyKept) return whyKept;

  const lookup = await context.yieldWorker(dependencies.pool.locate(cluster));
  if (!lookup) return keep(topic, 'its KafkaCluster has gone');
  if (context.isOverdue && !lookup.admin) return keep(topic, 'no broker was ready in time');
  if (!lookup.admin) return { readiness: clusterUnavailable(cluster, lookup) };
  const live = await context.yieldWorker(batcherFor(lookup.admin).describe(name));
  if (live && isReplaced(topic, live)) return keep(topic, 'somebody else has created it anew');
  if (await context.yieldWorker(dependencies.pool.hasGone(cluster)))
    return keep(topic, 'its KafkaCluster has gone');
  try {
    await context.yieldWorker(lookup.admin.deleteTopic(name));
  } catch (error) {
    if (isRejection(error)) return keep(topic, `Kafka refuses to delete it: ${error.message}`);
    throw error;
  }
  return release('TopicDeleted', `Deleted topic ${name}`);
}
