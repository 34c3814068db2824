// The field with which a spec says who else may reach a workload's private ports.
import { labelSelector } from './labels.ts';
import { flag, list, object, required, text, textList, type Infer } from './builders.ts';

/** A range of addresses, such as 10.0.0.0/16 or fd00::/64. */
export const CIDR_PATTERN = String.raw`((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)/(3[0-2]|[12]?\d)|[0-9a-fA-F]{0,4}(:[0-9a-fA-F]{0,4}){2,7}/(12[0-8]|1[01]\d|[1-9]?\d)`;
const CIDR = { pattern: `^(${CIDR_PATTERN})$` };

const peer = object('Pods, or addresses. With both selectors, a pod must match both.', {
  namespaceSelector: { ...labelSelector, description: 'Pods in the namespaces that have these labels.' },
  podSelector: { ...labelSelector, description: 'Pods that have these labels.' },
  ipBlock: object('A range of addresses.', {
    cidr: required(text('The range, such as 10.0.0.0/16.', CIDR)),
    except: textList('Ranges within it to leave out.', CIDR),
  }),
});

export const networkPolicyField = object(
  "Who may reach the private ports, besides this namespace's pods and the operator. A change restarts nothing.",
  {
    enabled: flag('With false, no NetworkPolicy closes those ports.'),
    from: list('Further peers to admit, as in a NetworkPolicy.', peer),
  },
);

export type NetworkPolicyPeer = Infer<typeof peer>;
export type NetworkPolicyField = Infer<typeof networkPolicyField>;

/** Marks the NetworkPolicies that close private ports, to tell them from those that an engine makes itself. */
export const PRIVATE_PORTS_LABEL = 'spillway.dev/private-ports';
