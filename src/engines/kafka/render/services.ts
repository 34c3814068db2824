// The Services through which clients and nodes reach a cluster, from inside and from outside.
import type { IServicePort, IServiceSpec } from 'kubernetes-models/v1';
import type { Service } from '../../../kube/objects.ts';
import { SERVICES } from '../../../kube/resources.ts';
import { isKRaft, type KafkaClusterModel } from '../model/cluster.ts';
import { headlessServiceOf } from '../model/hosts.ts';
import type { BrokerExposure, Listener } from '../model/listeners.ts';
import { METRICS_PORT } from '../model/names.ts';
import { exposuresOn, type DesiredNode } from '../model/nodes.ts';
import { childOf } from './metadata.ts';

export const portName = (listener: string): string =>
  `tcp-${listener.replace(/^tcp-/, '').replaceAll('_', '-')}`;

/** Only that broker's pod has a port of this name, so one Service can lead to each broker by a port of its own. */
export const ownPortName = (id: number, { port }: Listener): string => `b${id}-${port}`;

const tcp = (name: string, port: number, targetPort: number | string = port): IServicePort => ({
  name,
  port,
  targetPort,
  protocol: 'TCP',
});

function internalServices(cluster: KafkaClusterModel, nodes: DesiredNode[]): Service[] {
  const { naming, annotations, headlessLabels: labels, serviceType: type } = cluster;
  const ports = [
    ...cluster.listeners.map(({ name, port }) => tcp(portName(name), port)),
    ...cluster.extraPorts.map(({ name, containerPort, protocol }) => ({
      ...tcp(name || `port-${containerPort}`, containerPort),
      protocol: protocol || 'TCP',
    })),
  ];
  // Controllers must find each other before any of them is ready.
  const direct = { ports: [...ports, tcp('metrics', METRICS_PORT)], publishNotReadyAddresses: true };
  if (cluster.isHeadless)
    return (isKRaft(cluster) ? [true, false] : [true]).map((isBroker) => ({
      ...childOf(cluster, SERVICES, { name: headlessServiceOf(cluster, isBroker), labels, annotations }),
      spec: {
        type: 'ClusterIP',
        clusterIP: 'None',
        selector: isBroker ? naming.brokerSelector : naming.controllerSelector,
        ...direct,
      },
    }));
  return [
    {
      ...childOf(cluster, SERVICES, { name: naming.bootstrapService, annotations }),
      spec: { type, selector: naming.brokerSelector, ports },
    },
    ...nodes.map(({ id }): Service => ({
      ...childOf(cluster, SERVICES, { name: naming.node(id), id, annotations }),
      spec: { type, selector: naming.nodeSelector(id), ...direct },
    })),
  ];
}

function externalSpec({ serviceType: type, trafficPolicy, sourceRanges }: BrokerExposure): IServiceSpec {
  return {
    type,
    ...(type !== 'ClusterIP' && { externalTrafficPolicy: trafficPolicy }),
    ...(type === 'LoadBalancer' && { loadBalancerSourceRanges: sourceRanges }),
  };
}

function brokerService(cluster: KafkaClusterModel, exposure: BrokerExposure): Service {
  const { nodeId: id, listener, service: name, annotations } = exposure;
  const isNodePort = exposure.method === 'NodePort';
  const port = {
    ...tcp(`broker-${id}`, isNodePort ? listener.port : exposure.port, listener.port),
    ...(isNodePort && exposure.nodePort !== undefined && { nodePort: exposure.nodePort }),
  };
  return {
    ...childOf(cluster, SERVICES, { name, id, annotations }),
    spec: {
      ...externalSpec(exposure),
      selector: cluster.naming.nodeSelector(id),
      // Brokers may replicate through this Service, and so need it before they are ready.
      publishNotReadyAddresses: true,
      ports: [port],
      ...(isNodePort && exposure.externalIP && { externalIPs: [exposure.externalIP] }),
    },
  };
}

/** One Service for each bootstrap name in use. Under a shared host name it also has a port for each broker. */
function bootstrapServices(cluster: KafkaClusterModel, exposures: BrokerExposure[]): Service[] {
  const services = new Map<string, Service>();
  for (const exposure of exposures) {
    if (exposure.method === 'NodePort') continue;
    const { nodeId: id, listener, bootstrap, annotations } = exposure;
    const service = services.get(bootstrap.service) ?? {
      ...childOf(cluster, SERVICES, { name: bootstrap.service, annotations }),
      spec: {
        ...externalSpec(exposure),
        ...(exposure.serviceType === 'LoadBalancer' && { loadBalancerIP: bootstrap.loadBalancerIP }),
        selector: cluster.naming.brokerSelector,
        ports: [tcp('tcp-all-broker', bootstrap.port, listener.port)],
      },
    };
    if (exposure.host)
      service.spec.ports?.push(tcp(`broker-${id}`, exposure.port, ownPortName(id, listener)));
    services.set(bootstrap.service, service);
  }
  return [...services.values()];
}

export function renderServices(cluster: KafkaClusterModel, nodes: DesiredNode[]): Service[] {
  return [
    ...internalServices(cluster, nodes),
    ...cluster.listeners.flatMap((listener) => {
      const exposures = exposuresOn(listener, nodes);
      return [
        ...exposures.map((each) => brokerService(cluster, each)),
        ...bootstrapServices(cluster, exposures),
      ];
    }),
  ];
}

/** Keeps the ports of `leaving` brokers. They still lead partitions, and clients may have no other way to them. */
export function withPortsOf(leaving: number[], wanted: Service, live: Service | undefined): Service {
  const { ports = [] } = wanted.spec;
  const kept = (live?.spec.ports ?? [])
    .filter(({ name }) => leaving.some((id) => name === `broker-${id}`))
    .filter(({ port }) => !ports.some((each) => each.port === port))
    .map(({ name = '', port, targetPort }) => tcp(name, port, targetPort));
  return kept.length > 0 ? { ...wanted, spec: { ...wanted.spec, ports: [...ports, ...kept] } } : wanted;
}
