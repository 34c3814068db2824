// The order of a topic's pass: whether its cluster serves it, whether another resource comes first, and then the
// topic's creation, adoption or update.
import type { KubeClient } from '../../../kube/client.ts';
import { hasFinalizer } from '../../../runtime/controller/finalizer.ts';
import type { ReconcileContext, Reconciler } from '../../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import { ready, reconciling, stalled } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import type { AccessReader } from '../access.ts';
import type { TopicAdapter } from '../adapter.ts';
import type { Admin } from '../admin/admin.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { isKafkaError, isRejection } from '../admin/types.ts';
import { DeletionChecker } from '../deletion.ts';
import type { KafkaTopicModel, KafkaTopicState, TopicOrigin } from '../model/topic.ts';
import { requeueDelay, requeueDelayAfterRejection } from '../requeue.ts';
import { TopicDuplicates } from './duplicates.ts';
import { isReplaced, lossConditions, stateAfterLoss } from './loss.ts';
import { isTenantTopic, planTopic, refuseRename, targetOf, topicKeyOf, type LiveTopic } from './plan.ts';
import { removeTopic, type TopicDependencies, type TopicResult } from './removal.ts';
import { batcherFor } from './topic-batcher.ts';

/** Records that the topic was absent, so that a topic which is found after a crash is not taken for somebody else's. */
const CREATING_ANNOTATION = 'spillway.dev/creating';
const creatingMarker = (topic: KafkaTopicModel): string => `${topicKeyOf(topic)}/${topic.owner.metadata.uid}`;
const isNew = ({ state }: KafkaTopicModel): boolean => state.managedBy === undefined;
const meantToCreate = (topic: KafkaTopicModel): boolean =>
  isNew(topic) && topic.owner.metadata.annotations?.[CREATING_ANNOTATION] === creatingMarker(topic);

/** Another operator's state may name no topic. Without the names, an edit of the spec would claim any other. */
function withTarget(topic: KafkaTopicModel): KafkaTopicState {
  const { cluster, name } = targetOf(topic);
  return { ...topic.state, cluster, topicName: name };
}

function managingState(topic: KafkaTopicModel, origin: TopicOrigin, topicId?: string): KafkaTopicState {
  return {
    ...withTarget(topic),
    isManaging: true,
    managedBy: topic.manager.name,
    origin: topic.state.origin ?? origin,
    topicId,
    isMissing: undefined,
  };
}

const topicReady = (topic: KafkaTopicModel, origin: TopicOrigin, topicId?: string): TopicResult => ({
  readiness: ready('TopicReady', `Topic ${topic.name} is as the spec says`),
  state: managingState(topic, origin, topicId),
});

const inTransit = ({ name }: KafkaTopicModel): TopicResult => ({
  readiness: reconciling('WaitingForCluster', `Topic ${name} is being created or deleted`),
});

/** The pass ends here, so that the loss is stored before a new topic hides it. */
const recordLoss = (topic: KafkaTopicModel, successor: LiveTopic | undefined): TopicResult => ({
  readiness: reconciling('WaitingForCluster', `Topic ${topic.name} was deleted in Kafka`),
  state: stateAfterLoss(withTarget(topic), successor, Date.now()),
  requeueAfterMs: 0,
});

class Topics {
  readonly #dependencies: TopicDependencies;
  /** By topic, the resource that is creating it, or that has created it and may not have stored that yet. */
  readonly #creators = new Map<string, { key: string; uid?: string }>();

  constructor(dependencies: TopicDependencies) {
    this.#dependencies = dependencies;
  }

  forget(key: string): void {
    this.#dependencies.deletions.forget(key);
    for (const [topicKey, creator] of this.#creators)
      if (creator.key === key) this.#creators.delete(topicKey);
  }

  async decide(topic: KafkaTopicModel, context: ReconcileContext): Promise<TopicResult> {
    if (topic.state.isManaging && !topic.state.isMissing && this.#isCreator(topic))
      this.#creators.delete(topicKeyOf(topic));
    if (topic.owner.metadata.deletionTimestamp) {
      const state = this.#isCreator(topic) ? managingState(topic, 'Created') : topic.state;
      return removeTopic({ ...topic, state }, context, this.#dependencies);
    }
    const { manager, fields } = topic;
    if (context.specError && manager.isOperator) return { readiness: context.specError };

    const { cluster, name } = targetOf(topic);
    const { namespace } = topic.owner.metadata;
    const access = await context.yieldWorker(this.#dependencies.access.of(cluster, namespace));
    if (access.forbidden && topic.state.isManaging) throw access.forbidden;
    const blockedBy = this.#dependencies.access.refuse(access, { cluster, namespace }, fields.name, name);
    if (blockedBy) return { readiness: blockedBy };
    // The state is dropped, so that taking the topic back is an adoption.
    if (!manager.isOperator)
      return {
        readiness: ready('NotManaged', `The topic is left to ${manager.name}`),
        state: { isManaging: false, managedBy: manager.name },
      };
    const renamed = refuseRename(topic);
    if (renamed) return { readiness: renamed };
    // With no prefix, nothing says that a topic which a tenant names is its own.
    return this.#manage(topic, context, !isTenantTopic(topic) || !access.prefixes.includes(''));
  }

  async #manage(
    topic: KafkaTopicModel,
    context: ReconcileContext,
    maySeeSettings: boolean,
  ): Promise<TopicResult> {
    const { cluster, name } = targetOf(topic);
    const lookup = await context.yieldWorker(this.#dependencies.pool.locate(cluster));
    if (!lookup?.admin) return { readiness: this.#dependencies.pool.whyUnavailable(cluster, lookup) };
    const { admin } = lookup;
    try {
      const live = await context.yieldWorker(batcherFor(admin).describe(name));
      return await (live
        ? this.#update(topic, context, { admin, live, maySeeSettings })
        : this.#create(topic, context, admin));
    } catch (error) {
      if (!isRejection(error)) throw error;
      return {
        readiness: stalled('TopicRejected', `Kafka rejects the topic; correct the spec: ${error.message}`),
        requeueAfterMs: requeueDelayAfterRejection(topic.owner.status, context, Date.now()),
      };
    }
  }

  #isCreator(topic: KafkaTopicModel): boolean {
    return this.#creators.get(topicKeyOf(topic))?.uid === topic.owner.metadata.uid;
  }

  #isManager(topic: KafkaTopicModel): boolean {
    return topic.state.isManaging || this.#isCreator(topic);
  }

  async #update(
    topic: KafkaTopicModel,
    context: ReconcileContext,
    { admin, live, maySeeSettings }: { admin: Admin; live: LiveTopic; maySeeSettings: boolean },
  ): Promise<TopicResult> {
    const { name } = topic;
    const isOurs = this.#isManager(topic);
    const managesLive = (each: KafkaTopicModel): boolean =>
      this.#isCreator(each) || (each.state.isManaging && !isReplaced(each, live));
    const { partitions, config, blockedBy } = planTopic(topic, live, { isOurs, maySeeSettings });
    // Duplicates are looked for only before a change or an adoption, so that a settled topic costs no list.
    if (!managesLive(topic) || partitions || config) {
      const duplicate = await this.#dependencies.duplicates.refuseDuplicate(topic, context, managesLive);
      if (duplicate) return { readiness: duplicate };
    }
    if (isOurs && !managesLive(topic)) return recordLoss(topic, live);
    if (blockedBy) return { readiness: blockedBy };
    if (config) await context.yieldWorker(admin.configure([[{ topic: name }, config]]));
    if (partitions) await context.yieldWorker(admin.growTopic(name, partitions));
    return topicReady(topic, isOurs || meantToCreate(topic) ? 'Created' : 'Found', live.id);
  }

  async #create(topic: KafkaTopicModel, context: ReconcileContext, admin: Admin): Promise<TopicResult> {
    const { state, name, partitions, replicationFactor, config } = topic;
    const { metadata } = topic.owner;
    const topicKey = topicKeyOf(topic);
    // A new topic in the cluster's own namespace comes before any tenant's, so it costs no list.
    if (state.isManaging || isTenantTopic(topic) || this.#creators.has(topicKey)) {
      const duplicate = await this.#dependencies.duplicates.refuseDuplicate(topic, context, (each) =>
        this.#isManager(each),
      );
      if (duplicate) return { readiness: duplicate };
    }
    if (state.isManaging && !state.isMissing)
      // A broker can be behind, so only the controller's word proves a loss.
      return (await context.yieldWorker(admin.controllerHasTopic(name)))
        ? inTransit(topic)
        : recordLoss(topic, undefined);
    if (isNew(topic) && !meantToCreate(topic))
      return {
        readiness: reconciling('WaitingForCluster', `Topic ${name} is being created`),
        annotate: { [CREATING_ANNOTATION]: creatingMarker(topic) },
      };

    const wasCreating = this.#isCreator(topic);
    this.#creators.set(topicKey, { key: keyOf(metadata), uid: metadata.uid });
    const { id, error } = await context.yieldWorker(
      batcherFor(admin).create({ name, partitions, replicationFactor, config }),
    );
    if (!error) return topicReady(topic, 'Created', id);
    if (!wasCreating && !isKafkaError(error, 'REQUEST_TIMED_OUT')) this.#creators.delete(topicKey);
    // The topic exists, but the broker that was asked had not heard of it yet.
    if (isKafkaError(error, 'TOPIC_ALREADY_EXISTS')) return inTransit(topic);
    throw error;
  }
}

export function kafkaTopicReconciler(
  adapter: TopicAdapter,
  { client, pool, access }: { client: KubeClient; pool: AdminClientPool; access: AccessReader },
): Reconciler<ManagedObject> {
  const { definition } = adapter;
  const duplicates = new TopicDuplicates(adapter, client, access);
  const deletions = new DeletionChecker(client);
  const topics = new Topics({ resource: definition.resource, access, duplicates, deletions, pool });
  return {
    definition,
    sources: [],
    async reconcile(resource, context) {
      const topic = adapter.toModel(resource);
      const { state = topic.state.isManaging ? withTarget(topic) : undefined, ...result } = await topics
        .decide(topic, context)
        .catch((failure: unknown): TopicResult => {
          if (!topic.state.lostAt) throw failure;
          // The runtime's own report of a failure would drop the condition that tells of the loss.
          return { readiness: reconciling('Retrying', 'The last pass failed'), failure };
        });
      return {
        status: state ? adapter.writeStatus(state) : resource.status,
        extraConditions: lossConditions(resource, state ?? topic.state),
        requeueAfterMs: requeueDelay(result.readiness, context),
        annotate: hasFinalizer(resource) || !topic.manager.isOperator ? undefined : {},
        ...result,
      };
    },
    // A new resource gets the finalizer after its first look at Kafka, in one write with any annotation.
    needsFinalizer: (resource) =>
      resource.status !== undefined && adapter.toModel(resource).manager.isOperator,
    forget: (key) => topics.forget(key),
  };
}
