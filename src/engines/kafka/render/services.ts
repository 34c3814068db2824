import type { IServicePort, IServiceSpec, IServiceStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';
import { SERVICES } from '../../../kube/resources.ts';
import type { ClusterSpec, KafkaCluster } from '../model/cluster.ts';
import type { ExternalListener } from '../model/listener-fields.ts';
import {
  allListeners,
  externalIpOf,
  externalListeners,
  resolveIngress,
  type Ingress,
} from '../model/listeners.ts';
import { allBrokerName, headlessName, METRICS_PORT, nodeName, selectorOf } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { childOf, inheritedLabels } from './metadata.ts';

export interface Service extends KubeObject {
  spec: IServiceSpec;
  status?: IServiceStatus;
}

export const portName = (listener: string): string =>
  `tcp-${listener.replace(/^tcp-/, '').replaceAll('_', '-')}`;
export const bootstrapPort = ({ anyCastPort }: ExternalListener): number => anyCastPort ?? 29092;

/** Only that broker's pod has a port of this name, so one Service can lead to each broker by a port of its own. */
export const ownPortName = (id: number, { containerPort }: ExternalListener): string =>
  `b${id}-${containerPort}`;

export const externalName = (cluster: KafkaCluster, id: number, { name }: ExternalListener): string =>
  `${nodeName(cluster, id)}-${name}`;

export const bootstrapName = (
  { metadata }: KafkaCluster,
  listener: ExternalListener,
  { name }: Ingress,
): string => [metadata.name, listener.name, name, 'bootstrap'].filter(Boolean).join('-');

export const externalPort = (
  { externalStartingPort, containerPort }: ExternalListener,
  id: number,
): number => (externalStartingPort > 0 ? externalStartingPort + id : containerPort);

const tcp = (name: string, port: number, targetPort: number | string = port): IServicePort => ({
  name,
  port,
  targetPort,
  protocol: 'TCP',
});

function internalPorts(spec: ClusterSpec): IServicePort[] {
  return [
    ...allListeners(spec).map(({ name, containerPort }) => tcp(portName(name), containerPort)),
    ...(spec.additionalPorts ?? []).map(({ name, containerPort, protocol }) => ({
      ...tcp(name || `port-${containerPort}`, containerPort),
      protocol: protocol || 'TCP',
    })),
  ];
}

function brokerSelector(cluster: KafkaCluster): IServiceSpec['selector'] {
  return { ...selectorOf(cluster), ...(cluster.spec.kRaft && { isBrokerNode: 'true' }) };
}

function internalServices(cluster: KafkaCluster, nodes: DesiredNode[]): Service[] {
  const { spec } = cluster;
  const annotations = spec.listenersConfig.serviceAnnotations;
  const ports = internalPorts(spec);
  // Controllers must find each other before any of them is ready.
  const direct = { ports: [...ports, tcp('metrics', METRICS_PORT)], publishNotReadyAddresses: true };
  if (spec.headlessServiceEnabled) {
    const labels = inheritedLabels(cluster, true);
    return (spec.kRaft ? [true, false] : [true]).map((isBroker) => ({
      ...childOf(cluster, SERVICES, { name: headlessName(cluster, isBroker), labels, annotations }),
      spec: {
        type: 'ClusterIP',
        clusterIP: 'None',
        selector: isBroker ? brokerSelector(cluster) : { ...selectorOf(cluster), isControllerNode: 'true' },
        ...direct,
      },
    }));
  }
  const type = spec.localDebugEnabled ? 'LoadBalancer' : 'ClusterIP';
  return [
    {
      ...childOf(cluster, SERVICES, { name: allBrokerName(cluster), annotations }),
      spec: { type, selector: brokerSelector(cluster), ports },
    },
    ...nodes.map(({ id }): Service => ({
      ...childOf(cluster, SERVICES, { name: nodeName(cluster, id), id, annotations }),
      spec: { type, selector: selectorOf(cluster, id), ...direct },
    })),
  ];
}

function exposure({ type, trafficPolicy, sourceRanges }: Ingress): IServiceSpec {
  return {
    type,
    ...(type !== 'ClusterIP' && {
      externalTrafficPolicy: trafficPolicy as IServiceSpec['externalTrafficPolicy'],
    }),
    ...(type === 'LoadBalancer' && { loadBalancerSourceRanges: sourceRanges }),
  };
}

function brokerService(
  cluster: KafkaCluster,
  listener: ExternalListener,
  { id, config }: DesiredNode,
): Service {
  const ingress = resolveIngress(cluster.spec, listener, config);
  const isNodePort = listener.accessMethod === 'NodePort';
  const externalIP = isNodePort ? externalIpOf(config, listener) : undefined;
  const port = {
    ...tcp(
      `broker-${id}`,
      isNodePort ? listener.containerPort : externalPort(listener, id),
      listener.containerPort,
    ),
    ...(isNodePort && listener.externalStartingPort > 0 && { nodePort: externalPort(listener, id) }),
  };
  return {
    ...childOf(cluster, SERVICES, {
      name: externalName(cluster, id, listener),
      id,
      annotations: ingress.annotations,
    }),
    spec: {
      ...exposure(ingress),
      selector: selectorOf(cluster, id),
      // Brokers may replicate through it.
      publishNotReadyAddresses: true,
      ports: [port],
      ...(externalIP && { externalIPs: [externalIP] }),
    },
  };
}

/** One for each ingress config in use. Under a shared host name it also leads to each broker, as Envoy did. */
function bootstrapServices(
  cluster: KafkaCluster,
  listener: ExternalListener,
  brokers: DesiredNode[],
): Service[] {
  if (listener.accessMethod === 'NodePort') return [];
  const services = new Map<string, Service>();
  for (const { id, config } of brokers) {
    const ingress = resolveIngress(cluster.spec, listener, config);
    const name = bootstrapName(cluster, listener, ingress);
    const service = services.get(name) ?? {
      ...childOf(cluster, SERVICES, { name, annotations: ingress.annotations }),
      spec: {
        ...exposure(ingress),
        ...(ingress.type === 'LoadBalancer' && { loadBalancerIP: ingress.address }),
        selector: brokerSelector(cluster),
        ports: [tcp('tcp-all-broker', bootstrapPort(listener), listener.containerPort)],
      },
    };
    if (ingress.hostname)
      service.spec.ports?.push(tcp(`broker-${id}`, externalPort(listener, id), ownPortName(id, listener)));
    services.set(name, service);
  }
  return [...services.values()];
}

export function renderServices(cluster: KafkaCluster, nodes: DesiredNode[]): Service[] {
  const brokers = nodes.filter(({ isBroker }) => isBroker);
  return [
    ...internalServices(cluster, nodes),
    ...externalListeners(cluster.spec).flatMap((listener) => [
      ...brokers.map((node) => brokerService(cluster, listener, node)),
      ...bootstrapServices(cluster, listener, brokers),
    ]),
  ];
}

/** A broker that is being drained still leads partitions, and clients may reach it only by its port here. */
export function withPortsOf(leaving: number[], wanted: Service, live: Service | undefined): Service {
  const { ports = [] } = wanted.spec;
  const kept = (live?.spec.ports ?? [])
    .filter(({ name }) => leaving.some((id) => name === `broker-${id}`))
    .filter(({ port }) => !ports.some((each) => each.port === port))
    .map(({ name = '', port, targetPort }) => tcp(name, port, targetPort));
  return kept.length > 0 ? { ...wanted, spec: { ...wanted.spec, ports: [...ports, ...kept] } } : wanted;
}
