import { keyOf, type KubeObject } from '../../../schema/object.ts';
import type { Source } from '../../../kube/cache.ts';
import * as kinds from '../../../kube/resources.ts';
import { OWNER_KIND_LABEL, ownerKeyOf, ownerSelector } from '../../../runtime/children/ownership.ts';
import { FLINK_CLUSTERS } from '../model/cluster.ts';
import { projectPod } from '../pod-state.ts';
import { packRevision } from '../revisions.ts';

/** Pods and orphans have no reference to the cluster, but they have its label. */
function clusterKeyOf(object: KubeObject): string | undefined {
  const { namespace, labels } = object.metadata;
  return (
    ownerKeyOf(object, FLINK_CLUSTERS) ?? (labels?.cluster && keyOf({ namespace, name: labels.cluster }))
  );
}

const ours = { labelSelector: ownerSelector(FLINK_CLUSTERS), groupOf: clusterKeyOf };

/** The kinds that the other operators make too. */
export const ADOPTABLE = [
  kinds.CONFIG_MAPS,
  kinds.SERVICES,
  kinds.STATEFUL_SETS,
  kinds.DEPLOYMENTS,
  kinds.JOBS,
  kinds.INGRESSES,
  kinds.DISRUPTION_BUDGETS,
  kinds.AUTOSCALERS,
];

export const CHILD_SOURCES: Source[] = [
  { ...ours, resource: kinds.CONTROLLER_REVISIONS, project: packRevision },
  // Optional, so that `spillway plan` needs no right to Secrets for a cluster that has none.
  { ...ours, resource: kinds.SECRETS, optional: true },
  { ...ours, resource: kinds.PODS, project: projectPod },
  { ...ours, resource: kinds.POD_GROUPS, optional: true },
  ...ADOPTABLE.map((resource) => ({ ...ours, resource })),
  // The pods of adopted workloads.
  {
    resource: kinds.PODS,
    labelSelector: `app=flink,cluster,!${OWNER_KIND_LABEL}`,
    groupOf: clusterKeyOf,
    project: projectPod,
  },
  {
    resource: kinds.SERVICES,
    labelSelector: 'type=flink-native-kubernetes',
    groupOf: ({ metadata: { namespace, labels } }) => labels?.app && keyOf({ namespace, name: labels.app }),
  },
];
