// The other KafkaTopics that name the same topic, and which of them have a say in it.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { AccessReader } from '../access.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import { KAFKA_TOPICS, type KafkaTopic } from '../model/topic.ts';
import { duplicateFinder } from '../duplicates.ts';
import { isUnmanaged, isManaging, isProtected, isTenantTopic, topicKeyOf, targetOf } from './plan.ts';

/** A tenant is not told the names of other namespaces' resources. */
export function describeDuplicate(duplicate: KafkaTopic, to: KafkaTopic): string {
  return isTenantTopic(to) && duplicate.metadata.namespace !== to.metadata.namespace
    ? 'a KafkaTopic in another namespace'
    : `KafkaTopic ${keyOf(duplicate.metadata)}`;
}

export class TopicDuplicates {
  readonly #access: AccessReader;
  readonly #findDuplicates: (topic: KafkaTopic, context: ReconcileContext) => Promise<KafkaTopic[]>;

  constructor(client: KubeClient, access: AccessReader) {
    this.#access = access;
    this.#findDuplicates = duplicateFinder(client, KAFKA_TOPICS, topicKeyOf);
  }

  /** One for whose sake the topic outlives this resource. */
  async findKeeper(topic: KafkaTopic, context: ReconcileContext): Promise<KafkaTopic | undefined> {
    return (await this.#of(topic, context, true)).find(
      (each) => !each.metadata.deletionTimestamp || isProtected(each) || isUnmanaged(each),
    );
  }

  /**
   * Refuses a resource that another comes before: first the one that manages the topic, then one in the
   * cluster's namespace, then the older. A hands-off one stops an adoption, but displaces no manager.
   */
  async refuseDuplicate(
    topic: KafkaTopic,
    context: ReconcileContext,
    isManager: (each: KafkaTopic) => boolean,
  ): Promise<Readiness | undefined> {
    const rankOf = (each: KafkaTopic): string =>
      [!isManager(each), isTenantTopic(each), each.metadata.creationTimestamp, each.metadata.uid].join();
    // The cluster's owner may take over from a namespace that it no longer serves, and no tenant may.
    const owner = (await this.#of(topic, context, isTenantTopic(topic))).find((each) =>
      isUnmanaged(each) ? !isManager(topic) : rankOf(each) < rankOf(topic),
    );
    if (!owner) return undefined;
    const verb = isUnmanaged(owner) ? 'reserves' : 'manages';
    return stalled(
      'Duplicate',
      `spec.name: ${describeDuplicate(owner, topic)} ${verb} topic ${topic.spec.name}; delete either resource, and the topic stays`,
    );
  }

  /** Anyone can write a resource that names a topic, so it counts only if the cluster lets it use that name. */
  async #of(
    topic: KafkaTopic,
    context: ReconcileContext,
    withFormerManagers: boolean,
  ): Promise<KafkaTopic[]> {
    const { cluster, name } = targetOf(topic);
    const counted: KafkaTopic[] = [];
    for (const other of await this.#findDuplicates(topic, context)) {
      const { namespace } = other.metadata;
      const access =
        isTenant(cluster, namespace) && (await context.yieldWorker(this.#access.of(cluster, namespace)));
      const counts =
        !access ||
        hasPrefix(name, access.prefixes) ||
        (isManaging(other) && (withFormerManagers || !access.isKnown)) ||
        (isUnmanaged(other) && !access.isKnown);
      if (counts) counted.push(other);
    }
    return counted;
  }
}
