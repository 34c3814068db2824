import type { KafkaCluster } from '../model/cluster.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import type { ExternalListener, Listener } from '../model/listener-fields.ts';
import {
  externalIpOf,
  externalListeners,
  resolveIngress,
  listenersOf,
  usesOurCertificate,
  type Ingress,
} from '../model/listeners.ts';
import { nodeHost, serviceHost } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { bootstrapName, bootstrapPort, externalName, externalPort, type Service } from './services.ts';

export interface Address {
  host: string;
  port: number;
}

/** The live Service of that name. Load balancers' addresses and picked node ports come from it. */
export type ServiceFinder = (name: string) => Service | undefined;

export const formatAddress = ({ host, port }: Address): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

function balancerHost(
  cluster: KafkaCluster,
  name: string,
  ingress: Ingress,
  find: ServiceFinder,
): string | undefined {
  if (ingress.hostname) return ingress.hostname;
  if (ingress.type !== 'LoadBalancer') return serviceHost(cluster, name);
  const [entry] = find(name)?.status?.loadBalancer?.ingress ?? [];
  return entry?.hostname || entry?.ip;
}

function externalAddress(
  cluster: KafkaCluster,
  { id, config }: DesiredNode,
  listener: ExternalListener,
  find: ServiceFinder,
): Partial<Address> {
  const ingress = resolveIngress(cluster.spec, listener, config);
  const name = externalName(cluster, id, listener);
  if (listener.accessMethod !== 'NodePort') {
    // A broker loads its certificate as it starts, so that must name the bootstrap address by then.
    const bootstrap = balancerHost(cluster, bootstrapName(cluster, listener, ingress), ingress, find);
    if (usesOurCertificate(listener) && !bootstrap) return {};
    return { host: balancerHost(cluster, name, ingress, find), port: externalPort(listener, id) };
  }
  const externalIP = externalIpOf(config, listener);
  const nodePort =
    listener.externalStartingPort > 0 ? externalPort(listener, id) : find(name)?.spec.ports?.[0]?.nodePort;
  return {
    host: ingress.hostname
      ? `${name}.${cluster.metadata.namespace ?? 'default'}${ingress.hostname}`
      : externalIP || NODE_ADDRESS,
    port: externalIP ? listener.containerPort : nodePort,
  };
}

function addressOf(
  cluster: KafkaCluster,
  node: DesiredNode,
  listener: Listener,
  find: ServiceFinder,
): Partial<Address> {
  if ('externalStartingPort' in listener) return externalAddress(cluster, node, listener, find);
  const { internalStartingPort, externalListenerForHostname, containerPort } = listener;
  const outer = externalListeners(cluster.spec).find(({ name }) => name === externalListenerForHostname);
  return outer && internalStartingPort
    ? { host: externalAddress(cluster, node, outer, find).host, port: internalStartingPort + node.id }
    : { host: nodeHost(cluster, node), port: containerPort };
}

/** By listener. Undefined until every one of them is known. */
export function resolveAddresses(
  cluster: KafkaCluster,
  node: DesiredNode,
  find: ServiceFinder,
): Record<string, Address> | undefined {
  const addresses: Record<string, Address> = {};
  for (const listener of listenersOf(cluster.spec, node)) {
    const { host, port } = addressOf(cluster, node, listener, find);
    if (!host || !port) return undefined;
    addresses[listener.name] = { host, port };
  }
  return addresses;
}

/** The bootstrap addresses of an external listener, by the names that status gives them. */
export function bootstrapAddresses(
  cluster: KafkaCluster,
  listener: ExternalListener,
  nodes: DesiredNode[],
  find: ServiceFinder,
): Map<string, Address> {
  const addresses = new Map<string, Address>();
  for (const { config, isBroker } of listener.accessMethod === 'NodePort' ? [] : nodes) {
    const ingress = resolveIngress(cluster.spec, listener, config);
    const host = balancerHost(cluster, bootstrapName(cluster, listener, ingress), ingress, find);
    const name = ingress.name ? `any-broker-${ingress.name}` : 'any-broker';
    if (host && isBroker) addresses.set(name, { host, port: bootstrapPort(listener) });
  }
  return addresses;
}
