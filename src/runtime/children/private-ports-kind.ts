// Adds a workload's NetworkPolicy to what `validate`, `render` and `plan` know of its kind.
import { invalidAt, type Finding } from '../../schema/finding.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import type { NetworkPolicyField } from '../../schema/network-policy.ts';
import type { KubeObject } from '../../schema/object.ts';
import { planNetworkPolicies, type NetworkPolicy, type PolicyContext } from '../../schema/private-ports.ts';
import { checkLabelSelector } from '../../manifests/metadata.ts';

/** The peers, other policies and pods that only a running operator knows. */
const NO_CONTEXT: PolicyContext = { operatorPeers: [], otherPolicies: [], pods: [], formerPorts: [] };

/** The rules about peers that a schema cannot state. */
export function checkPeers({ from = [] }: NetworkPolicyField = {}): Finding[] {
  return from.flatMap(({ ipBlock, namespaceSelector, podSelector }, index) => {
    const path = ['spec', 'networkPolicy', 'from', index];
    if (Boolean(ipBlock) === Boolean(namespaceSelector ?? podSelector))
      return invalidAt(path, 'must have either selectors or an ipBlock; give each its own item');
    return [
      ...checkLabelSelector(namespaceSelector ?? {}, [...path, 'namespaceSelector']),
      ...checkLabelSelector(podSelector ?? {}, [...path, 'podSelector']),
    ];
  });
}

/** The reconcilers do not use this `check`, so that a bad peer holds up only the policy, and no running workload. */
export function withPrivatePorts<T extends KubeObject>(kind: ResourceDefinition<T>): ResourceDefinition<T> {
  const { privatePorts: privatePortsOf } = kind;
  if (!privatePortsOf) return kind;
  const policiesOf = (object: T): NetworkPolicy[] =>
    planNetworkPolicies(object, privatePortsOf(object), NO_CONTEXT);
  return {
    ...kind,
    check: (object) => [...kind.check(object), ...checkPeers(privatePortsOf(object)?.field)],
    render: (object) => [...policiesOf(object), ...kind.render(object)],
    networkPolicyOf: (object) => policiesOf(object)[0],
  };
}
