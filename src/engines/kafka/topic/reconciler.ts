import { ready, reconciling, stalled } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type {
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { hasFinalizer } from '../../../runtime/controller/finalizer.ts';
import { refuseAccess, type AccessReader } from '../access.ts';
import type { Admin } from '../admin/admin.ts';
import { clusterUnavailable, type AdminClientPool } from '../admin/pool.ts';
import { isKafkaError, isRejection } from '../admin/types.ts';
import { DeletionChecker } from '../deletion.ts';
import type { KafkaTopic, TopicStatus } from '../model/topic.ts';
import { requeueDelay, requeueDelayAfterRejection } from '../requeue.ts';
import { TopicDuplicates } from './duplicates.ts';
import { batcherFor } from './topic-batcher.ts';
import { kafkaTopicKind } from './kind.ts';
import { isReplaced, lossConditions, statusAfterLoss } from './loss.ts';
import {
  isUnmanaged,
  isManaging,
  isTenantTopic,
  managerOf,
  OPERATOR,
  planTopic,
  refuseRename,
  topicKeyOf,
  targetOf,
  type LiveTopic,
} from './plan.ts';
import { removeTopic, type TopicResult, type TopicDependencies } from './removal.ts';

/** Says that the topic was absent, so that one which is found after a crash is not taken for a stranger's. */
const CREATING_ANNOTATION = 'spillway.dev/creating';
const creatingMarker = (topic: KafkaTopic): string => `${topicKeyOf(topic)}/${topic.metadata.uid}`;
const isNew = ({ status }: KafkaTopic): boolean => status?.managedBy === undefined;
const meantToCreate = (topic: KafkaTopic): boolean =>
  isNew(topic) && topic.metadata.annotations?.[CREATING_ANNOTATION] === creatingMarker(topic);

/** Koperator's status names no topic. Without the names, an edit of the spec would claim any other. */
function withTarget(topic: KafkaTopic): TopicStatus {
  const { cluster, name } = targetOf(topic);
  return { ...topic.status, cluster, topicName: name };
}

function managingStatus(topic: KafkaTopic, origin: TopicStatus['origin'], topicId?: string): TopicStatus {
  return {
    ...withTarget(topic),
    state: 'created',
    managedBy: OPERATOR,
    origin: topic.status?.origin ?? origin,
    topicId,
    missing: undefined,
  };
}

const report = (topic: KafkaTopic, origin: TopicStatus['origin'], topicId?: string): TopicResult => ({
  readiness: ready('TopicReady', `Topic ${topic.spec.name} is as the spec says`),
  status: managingStatus(topic, origin, topicId),
});

const inTransit = ({ spec }: KafkaTopic): TopicResult => ({
  readiness: reconciling('WaitingForCluster', `Topic ${spec.name} is being created or deleted`),
});

/** The pass ends here, so that the loss is stored before anything hides it. */
const recordLoss = (topic: KafkaTopic, successor: LiveTopic | undefined): TopicResult => ({
  readiness: reconciling('WaitingForCluster', `Topic ${topic.spec.name} was deleted in Kafka`),
  status: statusAfterLoss({ ...topic, status: withTarget(topic) }, successor, Date.now()),
  requeueAfterMs: 0,
});

class Topics {
  readonly #dependencies: TopicDependencies;
  /** By topic, the resource that is creating it, or has and may not have its status yet. */
  readonly #creators = new Map<string, { key: string; uid?: string }>();

  constructor(dependencies: TopicDependencies) {
    this.#dependencies = dependencies;
  }

  forget(key: string): void {
    this.#dependencies.deletions.forget(key);
    for (const [subject, creator] of this.#creators) if (creator.key === key) this.#creators.delete(subject);
  }

  async decide(stored: KafkaTopic, context: ReconcileContext): Promise<TopicResult> {
    if (isManaging(stored) && !stored.status?.missing && this.#isCreator(stored))
      this.#creators.delete(topicKeyOf(stored));
    if (stored.metadata.deletionTimestamp) {
      const status = this.#isCreator(stored) ? managingStatus(stored, 'Created') : stored.status;
      return removeTopic({ ...stored, status }, context, this.#dependencies);
    }
    const specError = isUnmanaged(stored) ? undefined : context.specError;
    if (specError) return { readiness: specError };

    const { cluster, name } = targetOf(stored);
    const { namespace } = stored.metadata;
    const access = await context.yieldWorker(this.#dependencies.access.of(cluster, namespace));
    if (access.forbidden && isManaging(stored)) throw access.forbidden;
    const blockedBy = refuseAccess(access, { cluster, namespace, field: 'spec.name', name });
    if (blockedBy) return { readiness: blockedBy };
    const managedBy = managerOf(stored);
    // Its record goes, so that taking it back is an adoption.
    if (isUnmanaged(stored))
      return { readiness: ready('NotManaged', `The topic is left to ${managedBy}`), status: { managedBy } };
    const renamed = refuseRename(stored);
    if (renamed) return { readiness: renamed };
    // With no prefix, nothing says that a topic which a tenant names is its own.
    return this.#manage(stored, context, !isTenantTopic(stored) || !access.prefixes.includes(''));
  }

  async #manage(topic: KafkaTopic, context: ReconcileContext, maySeeSettings: boolean): Promise<TopicResult> {
    const { cluster, name } = targetOf(topic);
    const lookup = await context.yieldWorker(this.#dependencies.pool.locate(cluster));
    if (!lookup?.admin) return { readiness: clusterUnavailable(cluster, lookup) };
    const { admin } = lookup;
    try {
      const live = await context.yieldWorker(batcherFor(admin).describe(name));
      return await (live
        ? this.#update(topic, context, { admin, live, maySeeSettings })
        : this.#create(topic, context, admin));
    } catch (error) {
      if (!isRejection(error)) throw error;
      const readiness = stalled(
        'TopicRejected',
        `Kafka rejects the topic; correct the spec: ${error.message}`,
      );
      return { readiness, requeueAfterMs: requeueDelayAfterRejection(topic.status, context, Date.now()) };
    }
  }

  #isCreator(topic: KafkaTopic): boolean {
    return this.#creators.get(topicKeyOf(topic))?.uid === topic.metadata.uid;
  }

  #isManager(topic: KafkaTopic): boolean {
    return isManaging(topic) || this.#isCreator(topic);
  }

  async #update(
    topic: KafkaTopic,
    context: ReconcileContext,
    { admin, live, maySeeSettings }: { admin: Admin; live: LiveTopic; maySeeSettings: boolean },
  ): Promise<TopicResult> {
    const { name } = topic.spec;
    const isOurs = this.#isManager(topic);
    const managesLive = (each: KafkaTopic): boolean =>
      this.#isCreator(each) || (isManaging(each) && !isReplaced(each, live));
    const { partitions, config, blockedBy } = planTopic(topic, live, { isOurs, maySeeSettings });
    // Only before a change, or on meeting a topic: a settled one costs no list.
    if (!managesLive(topic) || partitions || config) {
      const duplicate = await this.#dependencies.duplicates.refuseDuplicate(topic, context, managesLive);
      if (duplicate) return { readiness: duplicate };
    }
    if (isOurs && !managesLive(topic)) return recordLoss(topic, live);
    if (blockedBy) return { readiness: blockedBy };
    if (config) await context.yieldWorker(admin.configure([[{ topic: name }, config]]));
    if (partitions) await context.yieldWorker(admin.growTopic(name, partitions));
    return report(topic, isOurs || meantToCreate(topic) ? 'Created' : 'Found', live.id);
  }

  async #create(topic: KafkaTopic, context: ReconcileContext, admin: Admin): Promise<TopicResult> {
    const { metadata, spec, status } = topic;
    const subject = topicKeyOf(topic);
    // A new topic in the cluster's own namespace comes before any tenant's, so it costs no list.
    if (isManaging(topic) || isTenantTopic(topic) || this.#creators.has(subject)) {
      const duplicate = await this.#dependencies.duplicates.refuseDuplicate(topic, context, (each) =>
        this.#isManager(each),
      );
      if (duplicate) return { readiness: duplicate };
    }
    if (isManaging(topic) && !status?.missing)
      // A broker can be behind, so only the controller's word proves a loss.
      return (await context.yieldWorker(admin.controllerHasTopic(spec.name)))
        ? inTransit(topic)
        : recordLoss(topic, undefined);
    if (isNew(topic) && !meantToCreate(topic))
      return {
        readiness: reconciling('WaitingForCluster', `Topic ${spec.name} is being created`),
        annotate: { [CREATING_ANNOTATION]: creatingMarker(topic) },
      };

    const wasCreating = this.#isCreator(topic);
    this.#creators.set(subject, { key: keyOf(metadata), uid: metadata.uid });
    const { id, error } = await context.yieldWorker(
      batcherFor(admin).create({ ...spec, config: spec.config ?? {} }),
    );
    if (!error) return report(topic, 'Created', id);
    if (!wasCreating && !isKafkaError(error, 'REQUEST_TIMED_OUT')) this.#creators.delete(subject);
    // The broker that was asked has not heard of it yet.
    if (isKafkaError(error, 'TOPIC_ALREADY_EXISTS')) return inTransit(topic);
    throw error;
  }
}

export function kafkaTopicReconciler(
  client: KubeClient,
  pool: AdminClientPool,
  access: AccessReader,
): Reconciler<KafkaTopic> {
  const duplicates = new TopicDuplicates(client, access);
  const topics = new Topics({ access, duplicates, deletions: new DeletionChecker(client), pool });

  async function reconcile(
    topic: KafkaTopic,
    context: ReconcileContext,
  ): Promise<ReconcileResult<TopicStatus>> {
    const result = await topics.decide(topic, context).catch((failure: unknown): TopicResult => {
      if (!topic.status?.lostAt) throw failure;
      // The runtime's own report of a failure would drop the condition.
      return { readiness: reconciling('Retrying', 'The last pass failed'), failure };
    });
    const status = result.status ?? (isManaging(topic) ? withTarget(topic) : topic.status);
    return {
      extraConditions: lossConditions(topic, status),
      requeueAfterMs: requeueDelay(result.readiness, context),
      annotate: hasFinalizer(topic) || isUnmanaged(topic) ? undefined : {},
      ...result,
      status,
    };
  }

  return {
    definition: kafkaTopicKind,
    sources: [],
    reconcile,
    // A new one gets it after its first look at Kafka, in one write with any intent.
    needsFinalizer: (topic) => topic.status !== undefined && !isUnmanaged(topic),
    forget: (key) => topics.forget(key),
  };
}
