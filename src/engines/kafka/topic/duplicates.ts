// The other KafkaTopics that name the same topic, and which of them have a say in it.
import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { keyOf } from '../../../schema/object.ts';
import type { AccessReader } from '../access.ts';
import type { TopicAdapter } from '../adapter.ts';
import { duplicateFinder } from '../duplicates.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import type { KafkaTopicModel } from '../model/topic.ts';
import { isProtected, isTenantTopic, targetOf, topicKeyOf } from './plan.ts';

/** A tenant is not told the names of other namespaces' resources. */
export function describeDuplicate(duplicate: KafkaTopicModel, to: KafkaTopicModel): string {
  return isTenantTopic(to) && duplicate.owner.metadata.namespace !== to.owner.metadata.namespace
    ? 'a KafkaTopic in another namespace'
    : `KafkaTopic ${keyOf(duplicate.owner.metadata)}`;
}

export class TopicDuplicates {
  readonly #access: AccessReader;
  readonly #findDuplicates: (topic: KafkaTopicModel, context: ReconcileContext) => Promise<KafkaTopicModel[]>;

  constructor(adapter: TopicAdapter, client: KubeClient, access: AccessReader) {
    this.#access = access;
    this.#findDuplicates = duplicateFinder(client, adapter, topicKeyOf);
  }

  /** Another resource for whose sake the topic outlives this one. */
  async findKeeper(topic: KafkaTopicModel, context: ReconcileContext): Promise<KafkaTopicModel | undefined> {
    return (await this.#of(topic, context, true)).find(
      (each) => !each.owner.metadata.deletionTimestamp || isProtected(each) || !each.manager.isOperator,
    );
  }

  /**
   * Refuses a resource that another comes before: first the one that manages the topic, then one in the
   * cluster's namespace, then the older. A resource that leaves the topic to others stops an adoption,
   * but displaces no manager.
   */
  async refuseDuplicate(
    topic: KafkaTopicModel,
    context: ReconcileContext,
    isManager: (each: KafkaTopicModel) => boolean,
  ): Promise<Readiness | undefined> {
    const rankOf = (each: KafkaTopicModel): string =>
      [
        !isManager(each),
        isTenantTopic(each),
        each.owner.metadata.creationTimestamp,
        each.owner.metadata.uid,
      ].join();
    // The cluster's owner may take over from a namespace that it no longer serves, and no tenant may.
    const first = (await this.#of(topic, context, isTenantTopic(topic))).find((each) =>
      each.manager.isOperator ? rankOf(each) < rankOf(topic) : !isManager(topic),
    );
    if (!first) return undefined;
    const verb = first.manager.isOperator ? 'manages' : 'reserves';
    return stalled(
      'Duplicate',
      `${formatPath(topic.fields.name)}: ${describeDuplicate(first, topic)} ${verb} topic ${topic.name}; delete either resource, and the topic stays`,
    );
  }

  /** Anyone can write a resource that names a topic, so it counts only if the cluster lets it use that name. */
  async #of(
    topic: KafkaTopicModel,
    context: ReconcileContext,
    withFormerManagers: boolean,
  ): Promise<KafkaTopicModel[]> {
    const { cluster, name } = targetOf(topic);
    const counted: KafkaTopicModel[] = [];
    for (const other of await this.#findDuplicates(topic, context)) {
      const { namespace } = other.owner.metadata;
      const access =
        isTenant(cluster, namespace) && (await context.yieldWorker(this.#access.of(cluster, namespace)));
      const counts =
        !access ||
        hasPrefix(name, access.prefixes) ||
        (other.state.isManaging && (withFormerManagers || !access.isKnown)) ||
        (!other.manager.isOperator && !access.isKnown);
      if (counts) counted.push(other);
    }
    return counted;
  }
}
