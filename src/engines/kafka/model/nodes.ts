// The nodes that a cluster should have, and the KRaft quorum that some of them form.
import type {
  IEmptyDirVolumeSource,
  IPersistentVolumeClaimSpec,
  IPodSpec,
  IPodTemplateSpec,
} from 'kubernetes-models/v1';
import type { FieldPath } from '../../../schema/finding.ts';
import type { BrokerExposure, Listener } from './listeners.ts';
import type { KafkaConfig } from './properties.ts';

/** Stands for the quorum of a cluster that has none. Any other quorum is its voters' ids, joined by commas. */
export const ZOOKEEPER = 'zookeeper';

export interface NodeRoles {
  isBroker: boolean;
  isController: boolean;
}

/** A disk with no claim loses its data with the pod. */
export interface DesiredDisk {
  mountPath: string;
  claimSpec?: IPersistentVolumeClaimSpec;
  emptyDir?: IEmptyDirVolumeSource;
}

/** One broker or controller, with all that it shares with other nodes written out. */
export interface DesiredNode extends NodeRoles {
  id: number;
  /** Where the spec asks for this node. */
  field: FieldPath;
  /** The first container is Kafka's. The engine adds its command, probe, listeners' ports and volumes. */
  podTemplate: IPodTemplateSpec & { spec: IPodSpec };
  /** The spec names no image, so an adopted pod counts as current with whichever it runs. */
  hasDefaultImage: boolean;
  disks: DesiredDisk[];
  /** An empty volume in Kafka's class path, into which init containers copy plugins. */
  pluginVolume?: { name: string; mountPath: string };
  /** The user's static settings. */
  properties: KafkaConfig;
  /** The settings that apply to this broker with no restart. */
  dynamicConfig: KafkaConfig;
  /** Further files in the node's ConfigMap, by name. */
  files: Record<string, string>;
  /** How the node is reached through each external listener. */
  exposures: BrokerExposure[];
  /** The addresses of its Kubernetes node that a NodePort listener may advertise, in order of preference. */
  addressTypes: string[];
  /** The part of the spec that the node restarts for. Revisions hash it, so an API must never change its form. */
  restartKey: unknown;
}

export function joinSuperUsers(...lists: (string | undefined)[]): KafkaConfig {
  const users = new Set(lists.flatMap((each) => each?.split(';') ?? []).map((user) => user.trim()));
  users.delete('');
  return users.size > 0 ? { 'super.users': [...users].join(';') } : {};
}

export const votersOf = (quorum: string): number[] =>
  quorum === ZOOKEEPER ? [] : quorum.split(',').map(Number);

/** The quorum is static, so a node outside it is no controller, whatever roles the spec gives it. */
export function withinQuorum<T extends NodeRoles & { id: number }>(nodes: T[], quorum: string): T[] {
  const voters = votersOf(quorum);
  return nodes.map((node) => ({ ...node, isController: node.isController && voters.includes(node.id) }));
}

/** The brokers' exposures through one listener. An internal listener has none. */
export const exposuresOn = (listener: Listener, nodes: DesiredNode[]): BrokerExposure[] =>
  nodes.flatMap(({ isBroker, exposures }) =>
    exposures.filter((each) => isBroker && each.listener === listener),
  );
