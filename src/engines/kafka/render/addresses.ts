// The addresses that brokers advertise. Some are known only once Kubernetes has assigned them to a Service.
import type { Service } from '../../../kube/objects.ts';
import { listenersOf, type KafkaClusterModel } from '../model/cluster.ts';
import { nodeHost, serviceHost } from '../model/hosts.ts';
import {
  usesOurCertificate,
  type BrokerExposure,
  type Listener,
  type LoadBalancerExposure,
} from '../model/listeners.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import { exposuresOn, type DesiredNode } from '../model/nodes.ts';

export interface Address {
  host: string;
  port: number;
}

/** Gives the live Service of that name. Load balancers' addresses and picked node ports come from it. */
export type ServiceFinder = (name: string) => Service | undefined;

export const formatAddress = ({ host, port }: Address): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

function balancerHost(
  cluster: KafkaClusterModel,
  service: string,
  { host, serviceType }: LoadBalancerExposure,
  find: ServiceFinder,
): string | undefined {
  if (host) return host;
  if (serviceType !== 'LoadBalancer') return serviceHost(cluster, service);
  const [entry] = find(service)?.status?.loadBalancer?.ingress ?? [];
  return entry?.hostname || entry?.ip;
}

function externalAddress(
  cluster: KafkaClusterModel,
  exposure: BrokerExposure,
  find: ServiceFinder,
): Partial<Address> {
  const { listener, service } = exposure;
  if (exposure.method === 'NodePort') {
    const { host, externalIP, nodePort = find(service)?.spec.ports?.[0]?.nodePort } = exposure;
    return { host: host ?? externalIP ?? NODE_ADDRESS, port: externalIP ? listener.port : nodePort };
  }
  // A broker loads its certificate as it starts, so that must name the bootstrap address by then.
  if (usesOurCertificate(listener) && !balancerHost(cluster, exposure.bootstrap.service, exposure, find))
    return {};
  return { host: balancerHost(cluster, service, exposure, find), port: exposure.port };
}

function addressOn(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  { name, port, advertisesAs }: Listener,
  find: ServiceFinder,
): Partial<Address> {
  const exposure = node.exposures.find(({ listener }) => listener.name === (advertisesAs?.listener ?? name));
  if (!exposure) return { host: nodeHost(cluster, node), port };
  const address = externalAddress(cluster, exposure, find);
  return advertisesAs ? { host: address.host, port: advertisesAs.firstPort + node.id } : address;
}

/** A node's addresses, by listener. Undefined until every one of them is known. */
export function resolveAddresses(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  find: ServiceFinder,
): Record<string, Address> | undefined {
  const addresses: Record<string, Address> = {};
  for (const listener of listenersOf(cluster, node)) {
    const { host, port } = addressOn(cluster, node, listener, find);
    if (!host || !port) return undefined;
    addresses[listener.name] = { host, port };
  }
  return addresses;
}

/** The known addresses of a listener's bootstrap load balancers, by variant. */
export function bootstrapAddresses(
  cluster: KafkaClusterModel,
  listener: Listener,
  nodes: DesiredNode[],
  find: ServiceFinder,
): Map<string | undefined, Address> {
  const addresses = new Map<string | undefined, Address>();
  for (const exposure of exposuresOn(listener, nodes)) {
    if (exposure.method === 'NodePort') continue;
    const { variant, bootstrap } = exposure;
    const host = balancerHost(cluster, bootstrap.service, exposure, find);
    if (host) addresses.set(variant, { host, port: bootstrap.port });
  }
  return addresses;
}
