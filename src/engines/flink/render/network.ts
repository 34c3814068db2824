import type { IServiceSpec, IServiceStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';
import { isNative } from '../model/mode.ts';
import { componentName, podSelector, selectorLabels, type Component } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';

export interface Service extends KubeObject {
  spec: IServiceSpec;
  status?: IServiceStatus;
}

export interface Ingress extends KubeObject {
  spec: { rules?: { host?: string; http?: unknown }[]; tls?: unknown[] };
  status?: IServiceStatus;
}

const EXPOSURE: Record<ClusterSpec['jobManager']['accessScope'], IServiceSpec> = {
  Cluster: { type: 'ClusterIP' },
  Headless: { type: 'ClusterIP', clusterIP: 'None' },
  NodePort: { type: 'NodePort' },
  VPC: { type: 'LoadBalancer' },
  External: { type: 'LoadBalancer' },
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

function serviceSpec(name: string, component: Component, ports: Record<string, number>): IServiceSpec {
  return {
    selector: selectorLabels(name, component),
    // Flink dials its own address while it starts, before any probe has passed.
    publishNotReadyAddresses: true,
    ports: Object.entries(ports)
      .sort(([, a], [, b]) => a - b)
      .map(([portName, port]) => ({ name: portName, port, protocol: 'TCP', targetPort: portName })),
  };
}

/** Flink's pods find each other through its own Services, so this one is for the REST API alone. */
function nativeServiceSpec(name: string, port: number): IServiceSpec {
  return {
    selector: podSelector(name, true, 'jobmanager'),
    ports: [{ name: 'ui', port, protocol: 'TCP', targetPort: port }],
  };
}

export function jobManagerService(name: string, spec: ClusterSpec): Service {
  const { accessScope, ServiceAnnotations, ServiceLabels, ports } = spec.jobManager;
  const target = isNative(spec) ? nativeServiceSpec(name, ports.ui) : serviceSpec(name, 'jobmanager', ports);
  const globalAccess = { 'networking.gke.io/internal-load-balancer-allow-global-access': 'true' };
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name: componentName(name, 'jobmanager'),
      labels: { ...ServiceLabels, ...selectorLabels(name, 'jobmanager') },
      annotations:
        accessScope === 'VPC'
          ? { ...globalAccess, ...ServiceAnnotations, ...INTERNAL_LOAD_BALANCER }
          : ServiceAnnotations,
    },
    spec: { ...EXPOSURE[accessScope], ...target },
  };
}

export function taskManagerService(name: string, spec: ClusterSpec): Service | undefined {
  if (isNative(spec)) return undefined;
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: componentName(name, 'taskmanager'), labels: selectorLabels(name, 'taskmanager') },
    spec: { ...EXPOSURE.Headless, ...serviceSpec(name, 'taskmanager', spec.taskManager.ports) },
  };
}

export function ingressHost(name: string, hostFormat: string | undefined): string | undefined {
  return hostFormat?.replace(/\{\{\s*\$clusterName\s*\}\}/g, name) || undefined;
}

export function jobManagerIngress(
  name: string,
  { jobManager: { ingress } }: ClusterSpec,
): Ingress | undefined {
  if (!ingress) return undefined;
  const service = componentName(name, 'jobmanager');
  const host = ingressHost(name, ingress.hostFormat);
  const path = {
    path: '/',
    pathType: 'Prefix',
    backend: { service: { name: service, port: { name: 'ui' } } },
  };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: service, labels: selectorLabels(name, 'jobmanager'), annotations: ingress.annotations },
    spec: {
      rules: [{ host, http: { paths: [path] } }],
      tls: ingress.useTls
        ? [{ hosts: host ? [host] : undefined, secretName: ingress.tlsSecretName }]
        : undefined,
    },
  };
}
