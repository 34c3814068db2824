// What becomes of a topic whose resource is being deleted. In any doubt, the topic stays.
import { messageOf } from '../../../kube/errors.ts';
import type { ReconcileContext, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import { reconciling } from '../../../schema/conditions.ts';
import type { Resource } from '../../../schema/object.ts';
import type { AccessReader } from '../access.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { isRejection } from '../admin/types.ts';
import type { DeletionChecker } from '../deletion.ts';
import { hasPrefix } from '../model/allowed-namespaces.ts';
import { KEEP_ANNOTATION, type KafkaTopicModel, type KafkaTopicState } from '../model/topic.ts';
import { describeDuplicate, type TopicDuplicates } from './duplicates.ts';
import { isReplaced } from './loss.ts';
import { reasonToKeep, targetOf } from './plan.ts';
import { batcherFor } from './topic-batcher.ts';

/** With no `state`, the stored one stays. */
export type TopicResult = Omit<ReconcileResult<never>, 'status'> & { state?: KafkaTopicState };

export interface TopicDependencies {
  resource: Resource;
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

const keep = (topic: KafkaTopicModel, why: string): TopicResult =>
  release('TopicKept', `Topic ${targetOf(topic).name} stays in Kafka because ${why}`);

const clusterHasGone = ({ fields }: KafkaTopicModel): string => `its ${fields.clusterKind} has gone`;

/** Undefined if nothing in Kubernetes speaks against deleting the topic. */
async function findReasonToKeep(
  topic: KafkaTopicModel,
  context: ReconcileContext,
  dependencies: TopicDependencies,
): Promise<TopicResult | undefined> {
  const { cluster, name } = targetOf(topic);
  const { namespace, annotations } = topic.owner.metadata;
  const { prefixes, forbidden } = await context.yieldWorker(dependencies.access.of(cluster, namespace));
  if (forbidden) throw forbidden;
  if (!hasPrefix(name, prefixes))
    return keep(topic, `${clusterHasGone(topic)}, or does not let this namespace use that name`);
  const followsOwner = annotations?.[KEEP_ANNOTATION] === 'false';
  const { cause, waitMs } = await context.yieldWorker(
    dependencies.deletions.check(topic.owner, dependencies.resource, followsOwner),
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
  topic: KafkaTopicModel,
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
  if (!lookup) return keep(topic, clusterHasGone(topic));
  if (context.isOverdue && !lookup.admin) return keep(topic, 'no broker was ready in time');
  if (!lookup.admin) return { readiness: dependencies.pool.whyUnavailable(cluster, lookup) };
  const live = await context.yieldWorker(batcherFor(lookup.admin).describe(name));
  if (live && isReplaced(topic, live)) return keep(topic, 'somebody else has created it anew');
  if (await context.yieldWorker(dependencies.pool.hasGone(cluster)))
    return keep(topic, clusterHasGone(topic));
  try {
    await context.yieldWorker(lookup.admin.deleteTopic(name));
  } catch (error) {
    if (isRejection(error)) return keep(topic, `Kafka refuses to delete it: ${error.message}`);
    throw error;
  }
  return release('TopicDeleted', `Deleted topic ${name}`);
}
