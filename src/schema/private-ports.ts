// Plans the NetworkPolicies that close a workload's private ports: those that take commands or code with no
// authentication. Every other port stays open.
//
// NetworkPolicies only add to each other. Where a user's own policy already isolates some of the pods, a
// rule that opens "every other port" would undo it, so those pods get a narrower policy from us.
import { kindLabelOf } from './group-kind.ts';
import { matchesLabels, type LabelSelector } from './labels.ts';
import { PRIVATE_PORTS_LABEL, type NetworkPolicyField, type NetworkPolicyPeer } from './network-policy.ts';
import type { KubeObject, Labels } from './object.ts';

/** What an engine says about one workload. */
export interface PrivatePorts {
  /** The policy's name. */
  name: string;
  /** The labels of all of the workload's pods, and of no other workload's. */
  workload: Labels;
  /** The label, and its values, of the pods that listen on these ports. */
  roles: { label: string; values: string[] };
  /** Further labels that those pods will have, to tell in advance which other policies select them. */
  labelsOf: (role: string) => Labels | undefined;
  ports: number[];
  /** The private ports that the spec opens to the outside on purpose. */
  exposed: number[];
  field: NetworkPolicyField | undefined;
}

export type PrivatePortsOf<T> = (object: T) => PrivatePorts | undefined;

export interface NetworkPolicy extends KubeObject {
  spec: { podSelector?: LabelSelector; policyTypes?: string[]; ingress?: object[] };
}

export interface PolicyContext {
  /** The operator, and the API server whose proxy `status` and the dashboard use. */
  operatorPeers: NetworkPolicyPeer[];
  /** The policies of the namespace that Spillway did not make. */
  otherPolicies: NetworkPolicy[];
  /** Policies that Spillway cannot read, such as Calico's or Cilium's own, isolate every pod. */
  isDefaultDeny?: boolean;
  /** The pods that exist now. */
  pods: KubeObject[];
  /** Ports that pods of an earlier spec may still listen on. */
  formerPorts: number[];
}

const PORTS_ANNOTATION = 'spillway.dev/closed-ports';
const MAX_PORT = 65_535;

/** The ports that one of these policies closes. */
export const closedPortsOf = ({ metadata }: KubeObject): number[] =>
  metadata.annotations?.[PORTS_ANNOTATION]?.split(',').map(Number) ?? [];

/** Every port but these, which must be in order. */
function portsBesides(closed: number[]): object[] {
  const ranges = [0, ...closed].flatMap((previous, index) => {
    const [port, endPort] = [previous + 1, (closed[index] ?? MAX_PORT + 1) - 1];
    return port > endPort ? [] : { protocol: 'TCP', port, ...(endPort > port && { endPort }) };
  });
  return [...ranges, { protocol: 'UDP' }, { protocol: 'SCTP' }];
}

function isIsolated(
  role: string,
  { workload, roles, labelsOf }: PrivatePorts,
  context: PolicyContext,
): boolean {
  const matchLabels = { ...workload, [roles.label]: role };
  const live = context.pods
    .map(({ metadata }) => metadata.labels)
    .filter((labels) => matchesLabels({ matchLabels }, labels));
  return context.otherPolicies.some(
    ({ spec: { podSelector = {}, policyTypes = ['Ingress'] } }) =>
      policyTypes.includes('Ingress') &&
      [{ ...labelsOf(role), ...matchLabels }, ...live].some((labels) => matchesLabels(podSelector, labels)),
  );
}

export function planNetworkPolicies(
  owner: KubeObject,
  privatePorts: PrivatePorts | undefined,
  context: PolicyContext,
): NetworkPolicy[] {
  if (!privatePorts || privatePorts.field?.enabled === false) return [];
  const { name, workload, roles, ports, exposed, field } = privatePorts;
  const closed = [...new Set([...ports, ...context.formerPorts])]
    .filter((port) => Number.isInteger(port) && port > 0 && port <= MAX_PORT && !exposed.includes(port))
    .sort((a, b) => a - b);
  if (closed.length === 0) return [];

  const peers = [...context.operatorPeers, ...(field?.from ?? [])];
  const policy = (policyName: string, values: string[], ingress: object[]): NetworkPolicy[] => {
    const metadata = {
      name: policyName,
      namespace: owner.metadata.namespace,
      labels: { [PRIVATE_PORTS_LABEL]: kindLabelOf(owner) },
      annotations: { [PORTS_ANNOTATION]: closed.join() },
    };
    const podSelector: LabelSelector = {
      matchLabels: workload,
      matchExpressions: [{ key: roles.label, operator: 'In', values }],
    };
    const spec = { podSelector, policyTypes: ['Ingress'], ingress };
    return values.length > 0
      ? [{ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec }]
      : [];
  };
  const isolated = roles.values.filter(
    (role) => context.isDefaultDeny || isIsolated(role, privatePorts, context),
  );
  const open = roles.values.filter((role) => !isolated.includes(role));
  const privateList = closed.map((port) => ({ protocol: 'TCP', port }));
  return [
    ...policy(`${name}-isolated`, isolated, [
      { from: [{ podSelector: { matchLabels: workload } }] },
      ...(peers.length > 0 ? [{ from: peers, ports: privateList }] : []),
    ]),
    ...policy(name, open, [
      { from: [{ podSelector: {} }, ...peers], ports: privateList },
      { ports: portsBesides(closed) },
    ]),
  ];
}
