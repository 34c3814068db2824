// A Kafka cluster as the engine sees it, whichever API describes it. Its nodes are in `nodes.ts`.
import type { IContainerPort } from 'kubernetes-models/v1';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { LabelSelector } from '../../../schema/labels.ts';
import type { NetworkPolicyField } from '../../../schema/network-policy.ts';
import { keyOf, type Labels } from '../../../schema/object.ts';
import type { NamespaceEntry } from './allowed-namespaces.ts';
import type { Keystore, Listener } from './listeners.ts';
import type { KafkaNaming } from './names.ts';
import { ZOOKEEPER, type DesiredNode, type NodeRoles } from './nodes.ts';
import type { KafkaConfig } from './properties.ts';
import type { KafkaClusterState } from './state.ts';

/** Where an API keeps what findings and messages mention, so that each names the user's own field. */
export interface KafkaFields {
  /** The kind of the API's cluster. */
  kind: string;
  /** In a topic or a user: the field that names its cluster. */
  reference: FieldPath;
  nodes: FieldPath;
  /** The choice between KRaft and ZooKeeper. */
  mode: FieldPath;
  /** The list in which a cluster id may be given, and the name of its entry. */
  clusterId: { list: FieldPath; entry: string };
  dynamicConfig: FieldPath;
  rackLabels: FieldPath;
  authority: FieldPath;
  authoritySecret: FieldPath;
  allowedNamespaces: FieldPath;
  allowedSuperUsers: FieldPath;
  /** Fields that occur at several places, and so go by their names alone. */
  names: Record<'staticConfig' | 'disks' | 'claimSpec' | 'ownsClaims', string>;
  /** What to write in the spec, worded to end a message. */
  remedies: Record<'createAuthority' | 'giveNodeAddress', string>;
}

export interface RollPolicy {
  /** A roll waits while this many other nodes are down or out of sync. */
  failureThreshold: number;
  /** How many brokers of one rack may restart together. */
  maxPerRack: number;
}

export interface KafkaClusterModel {
  /** The resource, which owns the children and gets the Events. */
  owner: ManagedObject;
  fields: KafkaFields;
  naming: KafkaNaming;
  state: KafkaClusterState;

  /** Set unless the cluster runs under KRaft. The value is that of `zookeeper.connect`. */
  zookeeper?: string;
  /** The cluster id that the user gave, for volumes that nothing else identifies. */
  givenClusterId?: string;

  /** The internal listeners, and then the external ones. */
  listeners: Listener[];
  controllerListener?: Listener;
  interBrokerListener?: Listener;
  /** The listener to which the operator connects. */
  adminListener?: Listener;
  /** The CA that signs brokers' and users' certificates. The operator creates and renews one that is managed. */
  authority?: { secret: string; isManaged: boolean };
  /** The operator's own keystores and SASL login, if the user gave them. */
  operatorKeystore?: Keystore;
  operatorSaslSecret?: string;

  /** Whether nodes are addressed through a headless Service, and not through one Service each. */
  isHeadless: boolean;
  /** The type of the internal Services that are not headless. */
  serviceType: 'ClusterIP' | 'LoadBalancer';
  /** Ports of the internal Services, besides the listeners'. */
  extraPorts: IContainerPort[];
  domain: string;
  networkPolicy?: NetworkPolicyField;
  /** Labels of every child, and further ones of the headless Services. */
  labels: Labels;
  headlessLabels: Labels;
  /** Annotations of the internal Services and the disruption budgets. */
  annotations?: Labels;

  /** Every text of static settings in the spec, in Java's properties syntax, whichever nodes it is for. */
  staticConfigs: string[];
  /** The dynamic defaults of all brokers. */
  dynamicConfig: KafkaConfig;
  /** The labels of a pod's Kubernetes node that make its rack. */
  rackLabels?: string[];
  /** The image and path of the JMX exporter's jar, and its configuration if the user gave one. */
  exporter: { image: string; jar: string; config?: string };

  roll: RollPolicy;
  /** Pods that the user gives these labels are restarted. */
  restartSelector?: LabelSelector;
  /** How many brokers evictions may take down, such as `1` or `20%`. Undefined for no disruption budgets. */
  maxUnavailable?: string;
  /** Each broker's throttle while partitions move. */
  reassignmentBytesPerSecond?: number;
  holdsMetadataVersion: boolean;
  /** Whether a claim is deleted with its disk, its node or the cluster. */
  ownsClaims: boolean;

  allowedNamespaces: NamespaceEntry[];
  /** The users of the cluster's own namespace that may be among `super.users`. */
  allowedSuperUsers: string[];
}

export const isKRaft = ({ zookeeper }: KafkaClusterModel): boolean => zookeeper === undefined;

/** The cluster as messages name it: its kind, namespace and name. */
export const describeCluster = ({ fields, owner }: KafkaClusterModel): string =>
  `${fields.kind} ${keyOf(owner.metadata)}`;

/** The listeners that a node binds, the external ones first. */
export function listenersOf(cluster: KafkaClusterModel, node: NodeRoles): Listener[] {
  const quorum = isKRaft(cluster) ? cluster.controllerListener : undefined;
  return cluster.listeners
    .filter((listener) => (listener === quorum ? node.isController : node.isBroker))
    .sort((a, b) => Number(b.isExternal) - Number(a.isExternal));
}

/** The quorum that a new cluster with these nodes would have. */
export function firstQuorum(cluster: KafkaClusterModel, nodes: DesiredNode[]): string {
  if (!isKRaft(cluster)) return ZOOKEEPER;
  return nodes.flatMap(({ id, isController }) => (isController ? [id] : [])).join(',');
}
