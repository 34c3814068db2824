import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { THROTTLED_REPLICAS, type ConfigChanges } from '../admin/types.ts';
import { isTenant } from '../model/allowed-namespaces.ts';
import { isSameValue, type Properties } from '../model/properties.ts';
import {
  clusterKeyOf,
  isInternalTopic,
  KEEP_ANNOTATION,
  MANAGED_BY_ANNOTATION,
  type KafkaTopic,
} from '../model/topic.ts';

export const OPERATOR = 'koperator';

export interface LiveTopic {
  /** Kafka before 2.8 gives none. */
  id?: string;
  partitions: number;
  /** Undefined while no partition is wholly in sync. */
  replicationFactor: number | undefined;
  /** Its own settings. */
  config: Properties;
}

interface TopicPlan {
  partitions?: number;
  config?: ConfigChanges;
  blockedBy?: Readiness;
}

export const managerOf = ({ metadata }: KafkaTopic): string | undefined =>
  metadata.annotations?.[MANAGED_BY_ANNOTATION];
export const isUnmanaged = (topic: KafkaTopic): boolean =>
  (managerOf(topic) ?? OPERATOR).toLowerCase() !== OPERATOR;

/** Koperator leaves the same state. */
export const isManaging = ({ status }: KafkaTopic): boolean => status?.state === 'created';

/** What it manages, which an edit of the spec cannot change. */
export function targetOf(topic: KafkaTopic): { cluster: string; name: string } {
  return {
    cluster: topic.status?.cluster ?? clusterKeyOf(topic),
    name: topic.status?.topicName ?? topic.spec.name,
  };
}

export const topicKeyOf = (topic: KafkaTopic): string => Object.values(targetOf(topic)).join('/');

export const isTenantTopic = (topic: KafkaTopic): boolean =>
  isTenant(targetOf(topic).cluster, topic.metadata.namespace);

export function refuseRename(topic: KafkaTopic): Readiness | undefined {
  const { cluster, name } = targetOf(topic);
  if (name === topic.spec.name && cluster === clusterKeyOf(topic)) return undefined;
  const field = name === topic.spec.name ? 'clusterRef' : 'name';
  return stalled(
    'ChangeRefused',
    `spec.${field}: this resource manages topic ${name} of ${cluster}; restore the field, and make another resource`,
  );
}

function configChanges(wanted: Properties, live: Properties): ConfigChanges | undefined {
  // The cluster's own pass sets and clears those.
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
  { spec }: KafkaTopic,
  { partitions, replicationFactor = spec.replicationFactor }: LiveTopic,
): Readiness | undefined {
  if (spec.partitions > 0 && spec.partitions < partitions)
    return stalled(
      'ChangeRefused',
      `spec.partitions: the topic has ${partitions}, and Kafka cannot shrink it; ask for at least that`,
    );
  if (spec.replicationFactor > 0 && spec.replicationFactor !== replicationFactor)
    return stalled(
      'ChangeRefused',
      `spec.replicationFactor: the topic has ${replicationFactor} replicas, which cannot be changed here; ask for that`,
    );
  return undefined;
}

/** A topic that was there before is taken on only as it is, since dropping its retention could delete its data. */
export function planTopic(
  topic: KafkaTopic,
  live: LiveTopic,
  { isOurs, maySeeSettings }: { isOurs: boolean; maySeeSettings?: boolean },
): TopicPlan {
  const { spec } = topic;
  const partitions = spec.partitions > live.partitions ? spec.partitions : undefined;
  const config = configChanges(spec.config ?? {}, live.config);
  const blockedBy = refuseShape(topic, live);
  if (isOurs) return blockedBy ? { blockedBy } : { partitions, config };
  if (!partitions && !config && !blockedBy) return {};
  if (!maySeeSettings)
    return {
      blockedBy: stalled(
        'TopicExists',
        `Topic ${spec.name} exists, and is not as the spec says. Choose another name, or ask the cluster's owner for its settings`,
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
      `Topic ${spec.name} exists, with ${shape}. To adopt it, make the spec say the same`,
    ),
  };
}

export const isProtected = ({ metadata }: KafkaTopic): boolean =>
  (metadata.annotations?.[KEEP_ANNOTATION] ?? 'false') !== 'false';

/** Why the topic outlives this resource, if it does. */
export function reasonToKeep(topic: KafkaTopic): string | undefined {
  if (!isManaging(topic) || isUnmanaged(topic)) return 'this resource did not manage it';
  if (isProtected(topic)) return `of the ${KEEP_ANNOTATION} annotation`;
  if (isInternalTopic(targetOf(topic).name)) return "it is Kafka's own";
  if (topic.status?.origin === 'Found' && !managerOf(topic))
    return `it was there before this resource, which lacks the annotation ${MANAGED_BY_ANNOTATION}: ${OPERATOR}`;
  return undefined;
}
