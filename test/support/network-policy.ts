// Reads NetworkPolicies as a network plugin does, for tests that have none.
import { matchesLabels } from '../../src/schema/labels.ts';

export interface Client {
  namespace?: string;
  labels?: Record<string, string>;
  /** Compared with blocks of one address. */
  ip?: string;
}

function isPeer({ namespaceSelector, podSelector = {}, ipBlock }: any, client: Client, namespace: string) {
  if (ipBlock) return ipBlock.cidr === `${client.ip}/32`;
  if (!client.namespace) return false;
  const isThere = namespaceSelector
    ? matchesLabels(namespaceSelector, { 'kubernetes.io/metadata.name': client.namespace })
    : client.namespace === namespace;
  return isThere && matchesLabels(podSelector, client.labels);
}

/** Those of these TCP ports that the client may reach, on a pod with these labels. */
export function openPorts(policies: any[], pod: Record<string, string>, client: Client, ports: number[]) {
  const selecting = policies.filter(({ spec }) => matchesLabels(spec.podSelector, pod));
  const covers = (range: any, port: number) =>
    range.protocol === 'TCP' &&
    port >= (range.port ?? 0) &&
    port <= (range.endPort ?? range.port ?? Infinity);
  const admits = ({ metadata, spec }: any, port: number) =>
    spec.ingress?.some(
      (rule: any) =>
        (rule.from?.some((peer: any) => isPeer(peer, client, metadata.namespace)) ?? true) &&
        (rule.ports?.some((range: any) => covers(range, port)) ?? true),
    );
  return ports.filter((port) => selecting.length === 0 || selecting.some((policy) => admits(policy, port)));
}
