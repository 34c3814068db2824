// The NetworkPolicy peers that admit Spillway itself: the operator's pods, and the API server, through which
// `status`, the dashboard and an operator outside the cluster reach an engine.
import type { NetworkPolicyPeer } from '../../schema/network-policy.ts';
import type { KubeObject, Labels } from '../../schema/object.ts';
import type { Settings } from '../settings/settings.ts';

export interface EndpointSlice extends KubeObject {
  endpoints?: { addresses: string[] }[] | null;
}

function podsIn(namespace: string, labels?: Labels): NetworkPolicyPeer {
  return {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    ...(labels && { podSelector: { matchLabels: labels } }),
  };
}

/** On GKE and AKS, the API server's requests to pods come out of these agents. */
const KONNECTIVITY_AGENTS = ['k8s-app', 'app'].map((key) =>
  podsIn('kube-system', { [key]: 'konnectivity-agent' }),
);

/** `namespace` is the operator's own, if it reaches pods directly. `apiServers` is the slice of the Service `kubernetes`. */
export function operatorPeersOf(
  { operatorPodLabels, networkPolicyCidrs }: Settings,
  namespace: string | undefined,
  apiServers: EndpointSlice | undefined,
): NetworkPolicyPeer[] {
  const addresses = (apiServers?.endpoints ?? []).flatMap((endpoint) => endpoint.addresses).sort();
  const cidrs = [...addresses.map((ip) => `${ip}/${ip.includes(':') ? 128 : 32}`), ...networkPolicyCidrs];
  const labels = operatorPodLabels.map((pair) => pair.split('=') as [string, string]);
  return [
    ...(namespace ? [podsIn(namespace, labels.length > 0 ? Object.fromEntries(labels) : undefined)] : []),
    ...KONNECTIVITY_AGENTS,
    ...cidrs.map((cidr) => ({ ipBlock: { cidr } })),
  ];
}
