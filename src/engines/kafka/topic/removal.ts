// What becomes of a topic whose resource is being deleted. In any doubt, the topic stays.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { ReconcileResult, ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { AccessReader } from '../access.ts';
import { readinessWithout, type Directory } from '../admin/directory.ts';
import { isRejection } from '../admin/types.ts';
import type { DeletionJudge } from '../deletion.ts';
import { hasPrefix } from '../model/allowed-namespaces.ts';
import { KAFKA_TOPICS, KEEP_ANNOTATION, type KafkaTopic, type TopicStatus } from '../model/topic.ts';
import { describeClaimant, type Claimants } from './claimants.ts';
import { deskOf } from './desk.ts';
import { isReplaced } from './loss.ts';
import { reasonToKeep, targetOf } from './plan.ts';

export type Result = Partial<ReconcileResult<TopicStatus>> & { readiness: Readiness };

export interface Tools {
  access: AccessReader;
  claimants: Claimants;
  deletions: DeletionJudge;
  directory: Directory;
}

const release = (reason: string, message: string): Result => ({
  readiness: reconciling('Deleting', message),
  events: [{ type: 'Normal', reason, message }],
  removeFinalizer: true,
});

const keep = (topic: KafkaTopic, why: string): Result =>
  release('TopicKept', `Topic ${targetOf(topic).name} stays in Kafka because ${why}`);

/** Undefined if nothing in Kubernetes speaks against deleting the topic. */
async function findReasonToKeep(
  topic: KafkaTopic,
  context: ReconcileContext,
  tools: Tools,
): Promise<Result | undefined> {
  const { cluster, name } = targetOf(topic);
  const { namespace, annotations } = topic.metadata;
  const { prefixes, forbidden } = await context.yieldWorker(tools.access.of(cluster, namespace));
  if (forbidden) throw forbidden;
  if (!hasPrefix(name, prefixes))
    return keep(topic, 'its KafkaCluster has gone, or does not let this namespace use that name');
  const followsOwner = annotations?.[KEEP_ANNOTATION] === 'false';
  const { cause, waitMs } = await context.yieldWorker(
    tools.deletions.judge(topic, KAFKA_TOPICS, followsOwner),
  );
  if (cause) return keep(topic, cause);
  if (waitMs)
    return {
      readiness: reconciling('Deleting', `Topic ${name} is about to be deleted`),
      requeueAfterMs: waitMs,
    };
  const keeper = await tools.claimants.findKeeper(topic, context);
  return keeper && keep(topic, `${describeClaimant(keeper, topic)} names it too`);
}

export async function removeTopic(
  topic: KafkaTopic,
  context: ReconcileContext,
  tools: Tools,
): Promise<Result> {
  const { cluster, name } = targetOf(topic);
  const reason = reasonToKeep(topic);
  if (reason) return keep(topic, reason);
  const whyKept = await findReasonToKeep(topic, context, tools).catch((error: unknown) => {
    if (!context.isOverdue) throw error;
    return keep(topic, `the operator could not tell whether it may be deleted: ${messageOf(error)}`);
  });
  if (whyKept) return whyKept;

  const located = await context.yieldWorker(tools.directory.locate(cluster));
  if (!located) return keep(topic, 'its KafkaCluster has gone');
  if (context.isOverdue && !located.admin) return keep(topic, 'no broker was ready in time');
  if (!located.admin) return { readiness: readinessWithout(cluster, located) };
  const live = await context.yieldWorker(deskOf(located.admin).describe(name));
  if (live && isReplaced(topic, live)) return keep(topic, 'somebody else has created it anew');
  if (await context.yieldWorker(tools.directory.hasGone(cluster)))
    return keep(topic, 'its KafkaCluster has gone');
  try {
    await context.yieldWorker(located.admin.deleteTopic(name));
  } catch (error) {
    if (isRejection(error)) return keep(topic, `Kafka refuses to delete it: ${error.message}`);
    throw error;
  }
  return release('TopicDeleted', `Deleted topic ${name}`);
}
