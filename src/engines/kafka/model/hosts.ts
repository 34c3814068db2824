// The DNS names under which a cluster's Services and nodes are reached from inside Kubernetes.
import type { KafkaClusterModel } from './cluster.ts';

export const headlessServiceOf = ({ naming }: KafkaClusterModel, isBroker: boolean): string =>
  isBroker ? naming.brokersHeadlessService : naming.controllersHeadlessService;

export const serviceHost = ({ owner, domain }: KafkaClusterModel, service: string): string =>
  `${service}.${owner.metadata.namespace ?? 'default'}.svc.${domain}`;

export function nodeHost(
  cluster: KafkaClusterModel,
  { id, isBroker }: { id: number; isBroker: boolean },
  isHeadless = cluster.isHeadless,
): string {
  const name = cluster.naming.node(id);
  return serviceHost(cluster, isHeadless ? `${name}.${headlessServiceOf(cluster, isBroker)}` : name);
}
