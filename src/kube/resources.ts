// The kinds of Kubernetes and its add-ons that Spillway reads or writes.
import type { Resource } from '../schema/object.ts';

const resource = (apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Resource => ({
  apiVersion,
  kind,
  plural,
});

export const CONFIG_MAPS = resource('v1', 'ConfigMap');
export const EVENTS = resource('v1', 'Event');
export const NAMESPACES: Resource = { ...resource('v1', 'Namespace'), isClusterScoped: true };
export const NODES: Resource = { ...resource('v1', 'Node'), isClusterScoped: true };
export const SERVICE_ACCOUNTS = resource('v1', 'ServiceAccount');
export const PODS = resource('v1', 'Pod');
export const VOLUME_CLAIMS = resource('v1', 'PersistentVolumeClaim');
export const SECRETS = resource('v1', 'Secret');
export const SERVICES = resource('v1', 'Service');
export const CONTROLLER_REVISIONS = resource('apps/v1', 'ControllerRevision');
export const DEPLOYMENTS = resource('apps/v1', 'Deployment');
export const STATEFUL_SETS = resource('apps/v1', 'StatefulSet');
export const AUTOSCALERS = resource('autoscaling/v2', 'HorizontalPodAutoscaler');
export const CRDS: Resource = {
  ...resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  isClusterScoped: true,
};
export const ENDPOINT_SLICES = resource('discovery.k8s.io/v1', 'EndpointSlice');
export const JOBS = resource('batch/v1', 'Job');
export const LEASES = resource('coordination.k8s.io/v1', 'Lease');
export const INGRESSES = resource('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const NETWORK_POLICIES = resource('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies');
export const DISRUPTION_BUDGETS = resource('policy/v1', 'PodDisruptionBudget');
export const POD_GROUPS = resource('scheduling.volcano.sh/v1beta1', 'PodGroup');
export const HTTP_ROUTES = resource('gateway.networking.k8s.io/v1', 'HTTPRoute');
export const GRPC_ROUTES = resource('gateway.networking.k8s.io/v1', 'GRPCRoute');
