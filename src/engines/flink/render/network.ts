// A cluster's Services, and the Ingress for its REST API and web UI.
import type { IServiceSpec } from 'kubernetes-models/v1';
import type { Service } from '../../../kube/objects.ts';
import { hasLauncher, isNative, type ClusterModel, type Component, type Exposure } from '../model/cluster.ts';
import { namedPorts, podSelector, portName, selectorLabels } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import type { Ingress } from './objects.ts';

const SERVICE_TYPES: Record<Exposure['type'], IServiceSpec> = {
  ClusterIP: { type: 'ClusterIP' },
  Headless: { type: 'ClusterIP', clusterIP: 'None' },
  NodePort: { type: 'NodePort' },
  InternalLoadBalancer: { type: 'LoadBalancer' },
  LoadBalancer: { type: 'LoadBalancer' },
};

// Each cloud ignores the others' annotations, and without its own would put Flink's unauthenticated
// REST API on the internet.
export const INTERNAL_LOAD_BALANCER = {
  'cloud.google.com/load-balancer-type': 'Internal',
  'networking.gke.io/load-balancer-type': 'Internal',
  'service.beta.kubernetes.io/aws-load-balancer-internal': 'true',
  'service.beta.kubernetes.io/aws-load-balancer-scheme': 'internal',
  'service.beta.kubernetes.io/azure-load-balancer-internal': 'true',
};
const GLOBAL_ACCESS = { 'networking.gke.io/internal-load-balancer-allow-global-access': 'true' };

/** A Service's selector, and those of the component's ports whose names pass the test. */
function serviceTarget(
  model: ClusterModel,
  component: Component,
  test?: (port: string) => boolean,
): IServiceSpec {
  return {
    selector: selectorLabels(model, component),
    // Flink dials its own address while it starts, before any probe has passed.
    publishNotReadyAddresses: true,
    ports: namedPorts(model, component)
      .filter(({ name }) => test?.(name) ?? true)
      .sort((a, b) => a.containerPort - b.containerPort)
      .map(({ name, containerPort: port }) => ({ name, port, protocol: 'TCP', targetPort: name })),
  };
}

function exposedService(model: ClusterModel, target: IServiceSpec): Service {
  const { type, labels, annotations } = model.exposure;
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name: model.naming.services.rest,
      labels: { ...labels, ...selectorLabels(model, 'jobmanager') },
      annotations:
        type === 'InternalLoadBalancer'
          ? { ...GLOBAL_ACCESS, ...annotations, ...INTERNAL_LOAD_BALANCER }
          : annotations,
    },
    spec: { ...SERVICE_TYPES[type], ...target },
  };
}

export function renderServices(model: ClusterModel): Service[] {
  const { services } = model.naming;
  const restPort = portName(model, 'jobmanager', 'rest');
  if (hasLauncher(model)) {
    // Flink's pods find each other through Flink's own Services, so ours is for the REST API alone.
    const port = model.jobManager.ports.rest;
    const selector = podSelector(model, 'jobmanager');
    return [
      exposedService(model, {
        selector,
        ports: [{ name: restPort, port, protocol: 'TCP', targetPort: port }],
      }),
    ];
  }
  const headless = (name: string, component: Component, own?: Exposure['internalService']): Service => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { ...own, name, labels: { ...own?.labels, ...selectorLabels(model, component) } },
    spec: { ...SERVICE_TYPES.Headless, ...serviceTarget(model, component, (port) => port !== restPort) },
  });
  const isShared = services.rest === services.jobmanager;
  // A native JobManager with high availability gives its TaskManagers its pod's address.
  const isUnneeded = isShared || (isNative(model) && isHighlyAvailable(model));
  return [
    exposedService(
      model,
      serviceTarget(model, 'jobmanager', (port) => isShared || port === restPort),
    ),
    ...(isUnneeded ? [] : [headless(services.jobmanager, 'jobmanager', model.exposure.internalService)]),
    ...(services.taskmanager ? [headless(services.taskmanager, 'taskmanager')] : []),
  ];
}

export function renderIngress(model: ClusterModel): Ingress | undefined {
  const { naming, exposure } = model;
  if (!exposure.ingress) return undefined;
  const {
    className,
    host,
    route = { path: '/', pathType: 'Prefix' },
    labels,
    annotations,
    tls,
  } = exposure.ingress;
  const service = { name: naming.services.rest, port: { name: portName(model, 'jobmanager', 'rest') } };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: {
      name: naming.ingress,
      labels: { ...selectorLabels(model, 'jobmanager'), ...labels },
      annotations,
    },
    spec: {
      ...(className && { ingressClassName: className }),
      rules: [{ host, http: { paths: [{ ...route, backend: { service } }] } }],
      tls,
    },
  };
}
