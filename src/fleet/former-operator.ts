// Karmada, for `spillway migrate`. Its Clusters live in an aggregated API server and its webhooks guard the other
// kinds, so its policies move to a new hub.
import { difference, type FormerOperator } from '../contracts/former-operator.ts';
import { isTracking } from '../schema/labels.ts';
import type { KubeObject, Labels } from '../schema/object.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import {
  clusterKind,
  overrideKinds,
  propagationKinds,
  refusedKinds,
  taintPolicyKind,
} from './model/kinds.ts';
import type { Policy, PropagationPolicy } from './model/policies.ts';

/** In the order in which a new hub needs them. */
export const KARMADA_KINDS: ResourceDefinition[] = [
  clusterKind,
  taintPolicyKind,
  ...overrideKinds,
  ...propagationKinds,
  ...refusedKinds,
];

const isPropagation = (object: KubeObject): object is PropagationPolicy =>
  propagationKinds.some(({ resource }) => resource.kind === object.kind);

/** Whether a scheduler that starts afresh can only choose the present members, with their present shares. */
function isPinned({ spec: { placement } }: PropagationPolicy): boolean {
  const { clusterAffinity, spreadConstraints = [], replicaScheduling } = placement ?? {};
  const isDivided = replicaScheduling?.replicaSchedulingType === 'Divided';
  const hasFixedShares = !isDivided || replicaScheduling.weightPreference?.staticWeightList !== undefined;
  const count = clusterAffinity?.clusterNames?.length ?? 0;
  return count === 1 || (count > 1 && spreadConstraints.length === 0 && hasFixedShares);
}

const usersOwn = (map: Labels | undefined): Labels | undefined =>
  map &&
  Object.fromEntries(
    Object.entries(map).filter(([key]) => !key.endsWith('.karmada.io/permanent-id') && !isTracking(key)),
  );

export const karmada: FormerOperator = {
  name: 'karmada',
  title: 'Karmada',
  images: ['karmada-controller-manager', 'karmada-scheduler', 'karmada-descheduler'],
  inspect: (object) =>
    isPropagation(object) && !isPinned(object)
      ? [
          difference(
            'a new hub may choose other members, and a job would then run twice; pin it to the present ones with clusterNames and static weights',
          ),
        ]
      : [],
  toManifest(object) {
    if (object.kind === clusterKind.resource.kind) return undefined;
    const { apiVersion, kind, metadata, spec } = object as Policy<object>;
    const { name, namespace, labels, annotations } = metadata;
    return {
      apiVersion,
      kind,
      metadata: { name, namespace, labels: usersOwn(labels), annotations: usersOwn(annotations) },
      // Karmada made the copies in the members, so without this every Work would stall.
      spec: isPropagation(object) ? { ...spec, conflictResolution: 'Overwrite' } : spec,
    };
  },
  nextSteps: [
    'Stop the karmada-agent of any member in pull mode.',
    "Run spillway join for each member, under the name that it had, and copy its Cluster's labels, taints, provider, region and zones from backup.json.",
    'In each member, allow the new hub to use the namespaces that Karmada made.',
    'Apply your namespaces and manifests.yaml to the new hub, and then your templates.',
    "Once every binding is Ready, delete Karmada's service accounts in the members.",
  ],
  handBack: () => ({ remarks: [] }),
};
