import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { KafkaCluster } from './cluster.ts';

export const METRICS_PORT = 9020;
export const CONTAINER = 'kafka';

export const ANNOTATIONS = {
  /** On a pod: the launch that it runs. */
  revision: 'spillway.dev/revision',
  /** On a pod: how the operator connects to it. */
  admin: 'spillway.dev/admin',
  /** On a pod: the settings that depend on its node. Kafka waits for them. */
  placement: 'spillway.dev/placement',
  /** On a pod, and on the brokers' certificate: changes when they must restart to load it. */
  certificates: 'spillway.dev/certificates',
  /** The user's, on a pod: replace it now, with no checks. */
  forceRestart: 'spillway.dev/force-restart',
  /** On claims, so that a new resource over old volumes is the same cluster. */
  clusterId: 'spillway.dev/cluster-id',
  quorum: 'spillway.dev/quorum',
  mountPath: 'mountPath',
};

export const nodeName = ({ metadata }: KubeObject, id: number): string => `${metadata.name}-${id}`;
export const configName = ({ metadata }: KubeObject, id: number): string => `${metadata.name}-config-${id}`;
export const allBrokerName = ({ metadata }: KubeObject): string => `${metadata.name}-all-broker`;
export const caSecretName = ({ metadata }: KubeObject): string => `${metadata.name}-ca-certificate`;
export const serverSecretName = ({ metadata }: KubeObject): string => `${metadata.name}-server-certificate`;
export const operatorSecretName = ({ metadata }: KubeObject): string => `${metadata.name}-controller`;

export function headlessName({ metadata }: KubeObject, isBroker = true): string {
  return `${metadata.name}${isBroker ? '' : '-controller'}-headless`;
}

export function serviceHost({ metadata, spec }: KafkaCluster, service: string): string {
  return `${service}.${metadata.namespace ?? 'default'}.svc.${spec.kubernetesClusterDomain || 'cluster.local'}`;
}

export function nodeHost(
  cluster: KafkaCluster,
  { id, isBroker }: { id: number; isBroker: boolean },
  isHeadless = cluster.spec.headlessServiceEnabled,
): string {
  const name = nodeName(cluster, id);
  return serviceHost(cluster, isHeadless ? `${name}.${headlessName(cluster, isBroker)}` : name);
}

export function selectorOf({ metadata }: KubeObject, id?: number): Labels {
  return { app: 'kafka', kafka_cr: metadata.name, ...(id !== undefined && { brokerId: String(id) }) };
}

/** NaN for a child that belongs to no one node. */
export const nodeIdOf = ({ metadata }: KubeObject): number => Number(metadata.labels?.brokerId ?? NaN);
