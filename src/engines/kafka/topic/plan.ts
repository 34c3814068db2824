// What to change in a topic that exists, and whether a topic outlives its resource.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { THROTTLED_REPLICAS, type ConfigChanges } from '../admin/types.ts';
import { isTenant } from '../model/allowed-namespaces.ts';
import { isSameValue, type KafkaConfig } from '../model/properties.ts';
import { isInternalTopic, KEEP_ANNOTATION, type KafkaTopicModel } from '../model/topic.ts';

export interface LiveTopic {
  /** Kafka before 2.8 gives none. */
  id?: string;
  partitions: number;
  /** Undefined while no partition is wholly in sync. */
  replicationFactor: number | undefined;
  /** The settings that the topic does not inherit. */
  config: KafkaConfig;
}

interface TopicPlan {
  partitions?: number;
  config?: ConfigChanges;
  blockedBy?: Readiness;
}

/** The topic that the resource manages, which an edit of the spec cannot change. */
export function targetOf({ state, cluster, name }: KafkaTopicModel): { cluster: string; name: string } {
  return { cluster: state.cluster ?? cluster, name: state.topicName ?? name };
}

export const topicKeyOf = (topic: KafkaTopicModel): string => Object.values(targetOf(topic)).join('/');

export const isTenantTopic = (topic: KafkaTopicModel): boolean =>
  isTenant(targetOf(topic).cluster, topic.owner.metadata.namespace);

export function refuseRename(topic: KafkaTopicModel): Readiness | undefined {
  const { cluster, name } = targetOf(topic);
  if (name === topic.name && cluster === topic.cluster) return undefined;
  const field = name === topic.name ? topic.fields.cluster : topic.fields.name;
  return stalled(
    'ChangeRefused',
    `${formatPath(field)}: this resource manages topic ${name} of ${cluster}; restore the field, and make another resource`,
  );
}

function configChanges(wanted: KafkaConfig, live: KafkaConfig): ConfigChanges | undefined {
  // The cluster's own pass sets and clears the throttles.
  const isThrottle = (key: string): boolean => Object.values(THROTTLED_REPLICAS).includes(key);
  const entries = [
    ...Object.keys(live)
      .filter((key) => !Object.hasOwn(wanted, key) && !isThrottle(key))
      .map((key) => [key, null]),
    ...Object.entries(wanted).filter(
      ([key, value]) => !Object.hasOwn(live, key) || !isSameValue(live[key], value),
    ),
  ];
  return entries.length > 0 ? (Object.fromEntries(entries) as ConfigChanges) : undefined;
}

function refuseShape(
  topic: KafkaTopicModel,
  { partitions, replicationFactor = topic.replicationFactor }: LiveTopic,
): Readiness | undefined {
  if (topic.partitions > 0 && topic.partitions < partitions)
    return stalled(
      'ChangeRefused',
      `${formatPath(topic.fields.partitions)}: the topic has ${partitions}, and Kafka cannot shrink it; ask for at least that`,
    );
  if (topic.replicationFactor > 0 && topic.replicationFactor !== replicationFactor)
    return stalled(
      'ChangeRefused',
      `${formatPath(topic.fields.replicationFactor)}: the topic has ${replicationFactor} replicas, which cannot be changed here; ask for that`,
    );
  return undefined;
}

/** A topic that was there before is adopted only as it is, since dropping its retention could delete its data. */
export function planTopic(
  topic: KafkaTopicModel,
  live: LiveTopic,
  { isOurs, maySeeSettings }: { isOurs: boolean; maySeeSettings?: boolean },
): TopicPlan {
  const partitions = topic.partitions > live.partitions ? topic.partitions : undefined;
  const config = configChanges(topic.config, live.config);
  const blockedBy = refuseShape(topic, live);
  if (isOurs) return blockedBy ? { blockedBy } : { partitions, config };
  if (!partitions && !config && !blockedBy) return {};
  if (!maySeeSettings)
    return {
      blockedBy: stalled(
        'TopicExists',
        `Topic ${topic.name} exists, and is not as the spec says. Choose another name, or ask the cluster's owner for its settings`,
      ),
    };
  const settings =
    Object.entries(live.config)
      .map(([key, value]) => `${key}=${value}`)
      .sort()
      .join(', ') || 'none';
  const shape = `${live.partitions} partitions, ${live.replicationFactor ?? 'some'} replicas and these settings: ${settings}`;
  return {
    blockedBy: stalled(
      'TopicExists',
      `Topic ${topic.name} exists, with ${shape}. To adopt it, make the spec say the same`,
    ),
  };
}

export const isProtected = ({ owner: { metadata } }: KafkaTopicModel): boolean =>
  (metadata.annotations?.[KEEP_ANNOTATION] ?? 'false') !== 'false';

/** Why the topic outlives this resource, if it does. */
export function reasonToKeep(topic: KafkaTopicModel): string | undefined {
  if (!topic.state.isManaging || !topic.manager.isOperator) return 'this resource did not manage it';
  if (isProtected(topic)) return `of the ${KEEP_ANNOTATION} annotation`;
  if (isInternalTopic(targetOf(topic).name)) return "it is Kafka's own";
  if (topic.state.origin === 'Found' && !topic.manager.isExplicit)
    return `it was there before this resource, which lacks ${topic.fields.explicitManager}`;
  return undefined;
}
