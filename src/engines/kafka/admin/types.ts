// What the admin client returns, for code that must not load it.

/** An error code in Kafka's reply, as opposed to a failure to reach Kafka. */
export class KafkaError extends Error {
  /** Such as `TOPIC_ALREADY_EXISTS`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function isKafkaError(error: unknown, ...codes: string[]): error is KafkaError {
  return error instanceof KafkaError && codes.includes(error.code);
}

/** Asking again will not help: the request itself is at fault. */
export const isRejection = (error: unknown): error is KafkaError =>
  error instanceof KafkaError && /^(INVALID_|POLICY_VIOLATION|TOPIC_DELETION_DISABLED)/.test(error.code);

export interface Replicas {
  topic: string;
  index: number;
  replicas: number[];
}

export interface Partition extends Replicas {
  /** -1 if it is offline. */
  leader: number;
  isr: number[];
}

export interface Topology {
  clusterId: string;
  /** Meaningful only with ZooKeeper. */
  controllerId: number;
  /** The live brokers, each with its rack or an empty string. */
  racks: Map<number, string>;
  /** The topics that exist, of those asked for. */
  topics: Map<string, Partition[]>;
  /** By name. Kafka before 2.8 gives none. */
  topicIds: Map<string, string | undefined>;
}

export interface OngoingReassignment extends Replicas {
  adding: number[];
}

export interface Quorum {
  leader: number;
  voters: { id: number; lagMs: number }[];
}

/** A topic, a broker, or with no id the defaults of all brokers. */
export type ConfigScope = { topic: string } | { broker: number | undefined };

export interface Setting {
  /** Null for a sensitive setting, which Kafka does not read back. */
  value: string | null;
  /** Set on that very scope, and not inherited. */
  isOwn: boolean;
}

/** Null removes a setting. */
export type ConfigChanges = Record<string, string | null>;

export interface NewTopic {
  name: string;
  partitions: number;
  replicationFactor: number;
  config: Record<string, string>;
}

/** How the creation of one topic went. */
export interface Creation {
  id?: string;
  error?: KafkaError;
}

export interface LogDir {
  path: string;
  isOffline: boolean;
  usableBytes: number;
  replicas: { topic: string; index: number; bytes: number; isFuture: boolean }[];
}

/** Allows one operation from any host. */
export interface Acl {
  principal: string;
  resource: 'Topic' | 'Group';
  pattern: 'LITERAL' | 'PREFIXED';
  name: string;
  operation: 'Read' | 'Write' | 'Create' | 'Describe' | 'DescribeConfigs';
}

export const THROTTLED_REPLICAS = {
  leader: 'leader.replication.throttled.replicas',
  follower: 'follower.replication.throttled.replicas',
};
