// What the engine stores of a cluster between passes, and what else it reports. An API keeps both in its status.
import type { Listener } from './listeners.ts';

/** Which cluster the data on a volume belongs to. Neither part can change. */
export interface ClusterIdentity {
  /** Empty with ZooKeeper, which keeps its own. */
  clusterId: string;
  quorum: string;
}

/**
 * A new broker is `joining` until it has its share of the partitions. One that has left the spec is `draining`
 * until it holds no replicas, and then `unregistered` until its pod and files have gone.
 */
export type NodePhase = 'joining' | 'active' | 'draining' | 'unregistered';

export interface NodeState {
  phase?: NodePhase;
  /** The digest of the last revision with which the node served. */
  provenRevision?: string;
  /** The dynamic settings that the operator has set on it, and must take back when the spec drops them. */
  dynamicKeys?: string[];
}

export interface KafkaClusterState {
  /** Stored before any volume is formatted. */
  quorum?: string;
  /** With ZooKeeper, the id that Kafka reports. */
  clusterId?: string;
  /** Stored before the first restart of a roll, and until its last node has caught up. */
  isRolling: boolean;
  metadataVersion?: number;
  /** The cluster-wide dynamic settings that the operator has set. */
  dynamicKeys?: string[];
  /** The topics whose replicas the operator has throttled while they move. */
  throttledTopics?: string[];
  nodes: Map<number, NodeState>;
}

export interface ClusterAvailability {
  readyNodes: number;
  wantedNodes: number;
  /** Most controllers, and at least half of the brokers, are up. */
  isServing: boolean;
}

export interface NodeSummary {
  id: number;
  /** The node has a pod, and that needs no restart. */
  isCurrent: boolean;
  /** Undefined if this pass could not ask the broker. */
  dynamicConfig?: 'inSync' | 'pending' | 'rejected';
  /** Undefined unless its rack comes from its Kubernetes node. */
  hasRack?: boolean;
  /** The `variant` of each exposure that has one. */
  variants: string[];
  /** Undefined while it has no pod. */
  image?: string;
}

/** The addresses that are known so far, as host:port. */
export interface ListenerSummary {
  listener: Listener;
  bootstraps: { variant?: string; address: string }[];
  brokers: { id: number; address: string }[];
}

/** What users are told of a cluster. No later pass reads it. */
export interface ClusterSummary extends ClusterAvailability {
  isReady: boolean;
  nodes: NodeSummary[];
  /** Every listener but the controllers'. */
  listeners: ListenerSummary[];
}

/** What one pass has to put in status. Whatever it does not mention stays as it is. */
export type ClusterStatusUpdate =
  /** The cluster's first pass, which does nothing but store this. */
  | { type: 'identified'; identity: ClusterIdentity }
  /** The spec cannot be acted on, so only the pods were looked at. */
  | { type: 'blocked'; availability: ClusterAvailability }
  | { type: 'reconciled'; state: KafkaClusterState; summary: ClusterSummary };
