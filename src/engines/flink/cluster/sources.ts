// The objects that a cluster's controller watches, and how each is traced to its cluster.
import type { Source } from '../../../kube/cache.ts';
import {
  AUTOSCALERS,
  CONFIG_MAPS,
  CONTROLLER_REVISIONS,
  DEPLOYMENTS,
  DISRUPTION_BUDGETS,
  INGRESSES,
  JOBS,
  POD_GROUPS,
  PODS,
  SECRETS,
  SERVICES,
  STATEFUL_SETS,
} from '../../../kube/resources.ts';
import { OWNER_KIND_LABEL, ownerKeyOf, ownerSelector } from '../../../runtime/children/ownership.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { projectPod } from '../pod-state.ts';
import { packRevision } from '../revisions.ts';
import type { ClusterAdapter } from './adapter.ts';

/** The kinds of children that other operators make too. */
export const ADOPTABLE = [
  CONFIG_MAPS,
  SERVICES,
  STATEFUL_SETS,
  DEPLOYMENTS,
  JOBS,
  INGRESSES,
  DISRUPTION_BUDGETS,
  AUTOSCALERS,
];

const keyByLabel = ({ metadata: { namespace, labels } }: KubeObject, label: string): string | undefined => {
  const name = labels?.[label];
  return name && keyOf({ namespace, name });
};

export function childSources({ resource: owner, clusterLabel, adoption }: ClusterAdapter): Source[] {
  // Pods and orphans have no reference to the cluster, but they have its label.
  const groupOf = (object: KubeObject): string | undefined =>
    ownerKeyOf(object, owner) ?? keyByLabel(object, clusterLabel);
  const ours = { labelSelector: ownerSelector(owner), groupOf };
  const adoptedPods = adoption && `${adoption.podSelector},!${OWNER_KIND_LABEL}`;
  return [
    { ...ours, resource: CONTROLLER_REVISIONS, project: packRevision },
    // Optional, so that `spillway plan` needs no right to Secrets for a cluster that has none.
    { ...ours, resource: SECRETS, optional: true },
    { ...ours, resource: PODS, project: projectPod },
    { ...ours, resource: POD_GROUPS, optional: true },
    ...ADOPTABLE.map((resource) => ({ ...ours, resource })),
    ...(adoptedPods ? [{ resource: PODS, labelSelector: adoptedPods, groupOf, project: projectPod }] : []),
    {
      resource: SERVICES,
      labelSelector: `type=flink-native-kubernetes,!${OWNER_KIND_LABEL}`,
      groupOf: (each) => keyByLabel(each, 'app'),
    },
  ];
}
