// A topic as the engine sees it, whichever API describes it.
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { KafkaConfig } from './properties.ts';

/** `true` keeps the topic when its resource is deleted; `false` deletes it even along with the resource's owner. */
export const KEEP_ANNOTATION = 'spillway.dev/keep-topic';
/** Set to the time of a loss, this annotation clears that loss's condition. */
export const LOSS_ANNOTATION = 'spillway.dev/acknowledge-loss';

const INTERNAL_TOPICS = [
  '__cluster_metadata',
  '__consumer_offsets',
  '__remote_log_metadata',
  '__share_group_state',
  '__transaction_state',
];

/** Kafka creates no topic that differs from another only in "." for "_", so such a name would block its own. */
export const isInternalTopic = (name: string): boolean => INTERNAL_TOPICS.includes(name.replaceAll('.', '_'));

export const startsInternalTopic = (prefix: string): boolean =>
  INTERNAL_TOPICS.some((name) => name.startsWith(prefix.replaceAll('.', '_')));

export type TopicOrigin = 'Created' | 'Found';

export interface KafkaTopicState {
  /** The resource has created or adopted its topic, under this operator or the one before. */
  isManaging: boolean;
  /** Whom the last pass found the topic left to. Undefined for a resource that is new. */
  managedBy?: string;
  /** The topic that the resource manages, which an edit of the spec cannot change. */
  cluster?: string;
  topicName?: string;
  origin?: TopicOrigin;
  /** Kafka's id of the topic, which tells it from a later one of the same name. */
  topicId?: string;
  /** When the topic was last found to have been deleted in Kafka. */
  lostAt?: string;
  /** The topic was lost, and has not been created again yet. */
  isMissing?: boolean;
}

/** Where an API keeps what findings and messages mention. */
export interface TopicFields extends Record<
  'cluster' | 'name' | 'partitions' | 'replicationFactor',
  FieldPath
> {
  clusterKind: string;
  /** What a resource needs for `manager.isExplicit`, worded to follow "lacks". */
  explicitManager: string;
}

export interface KafkaTopicModel {
  owner: ManagedObject;
  fields: TopicFields;
  state: KafkaTopicState;
  /** As namespace/name. */
  cluster: string;
  name: string;
  /** For both, -1 is the brokers' default. */
  partitions: number;
  replicationFactor: number;
  /** All of the topic's own settings. */
  config: KafkaConfig;
  /** Whom the resource leaves the topic to. A topic that was there before is deleted only if that is explicit. */
  manager: { name: string; isOperator: boolean; isExplicit: boolean };
}
