// The definitions of the fleet's kinds, which are Karmada's.
import { conditionPath } from '../../schema/columns.ts';
import type { Finding } from '../../schema/finding.ts';
import type { ResourceDefinition, PrinterColumn } from '../../schema/resource-definition.ts';
import type { KubeObject } from '../../schema/object.ts';
import { object, refused, required, type Field } from '../../schema/builders.ts';
import { findUnsupported } from '../../schema/support.ts';
import { validateCommon } from '../../manifests/validate-common.ts';
import { bindingSpec, bindingStatus, type Binding } from './binding.ts';
import { checkBinding, checkCluster, checkOverride, checkPropagation, checkWork } from './checks.ts';
import { clusterSpec, clusterStatus, type Cluster } from './cluster.ts';
import { anyObject } from './placement.ts';
import {
  overrideSpec,
  policyStatus,
  propagationSpec,
  taintPolicySpec,
  type OverridePolicy,
  type Policy,
  type PropagationPolicy,
  type TaintPolicy,
} from './policies.ts';
import { workSpec, workStatus, type Work } from './work.ts';

interface Definition<T> {
  apiVersion: string;
  kind: string;
  description: string;
  shortName?: string;
  isClusterScoped?: boolean;
  /** The hub writes this kind from objects that were checked already, so it has no size limits of its own. */
  isDerived?: boolean;
  spec: Field<unknown>;
  status?: Field<unknown>;
  columns?: PrinterColumn[];
  rules?: (object: T) => Iterable<Finding>;
}

const column = (name: string, jsonPath: string): PrinterColumn => ({ name, type: 'string', jsonPath });

function define<T extends KubeObject>(definition: Definition<T>): ResourceDefinition<T> {
  const { apiVersion, kind, description, shortName, isClusterScoped, isDerived } = definition;
  const { spec, status = policyStatus, columns = [], rules } = definition;
  const schema = object(description, { spec: required(spec), status });
  // Cached objects never change, and every binding asks about the same few policies.
  const checked = new WeakMap<T, Finding[]>();
  return {
    resource: { apiVersion, kind, plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`, isClusterScoped },
    shortNames: shortName ? [shortName] : [],
    categories: ['karmada-io'],
    hasCommonName: true,
    schema,
    columns: [
      ...columns,
      column('Ready', conditionPath('Ready')),
      column('Reason', conditionPath('Ready', 'reason')),
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
      { ...column('Message', conditionPath('Ready', 'message')), priority: 1 },
    ],
    check(each) {
      const judge = (): Finding[] => [...findUnsupported(schema, each), ...(rules?.(each) ?? [])];
      const findings =
        checked.get(each) ??
        (isDerived ? judge() : validateCommon(spec, (each as { spec?: unknown }).spec, judge));
      checked.set(each, findings);
      return findings;
    },
    // A fleet object renders nothing offline, since what it becomes depends on the members.
    render: () => [],
  };
}

/** The namespaced kind, and the cluster-wide one with the same fields. */
function inBothScopes<T extends KubeObject>(
  definition: Definition<T>,
): [ResourceDefinition<T>, ResourceDefinition<T>] {
  const { kind, shortName } = definition;
  return [
    define(definition),
    define({ ...definition, kind: `Cluster${kind}`, shortName: `c${shortName}`, isClusterScoped: true }),
  ];
}

const POLICY_API = 'policy.karmada.io/v1alpha1';

export const clusterKind = define<Cluster>({
  apiVersion: 'cluster.karmada.io/v1alpha1',
  kind: 'Cluster',
  description: 'A member of the fleet.',
  isClusterScoped: true,
  spec: clusterSpec,
  status: clusterStatus,
  columns: [column('Version', '.status.kubernetesVersion'), column('Mode', '.spec.syncMode')],
  rules: checkCluster,
});

export const propagationKinds = inBothScopes<PropagationPolicy>({
  apiVersion: POLICY_API,
  kind: 'PropagationPolicy',
  description: "Sends the hub's objects to members.",
  shortName: 'pp',
  spec: propagationSpec,
  columns: [
    column('Conflict-Resolution', '.spec.conflictResolution'),
    { name: 'Priority', type: 'integer', jsonPath: '.spec.priority' },
  ],
  rules: checkPropagation,
});

export const overrideKinds = inBothScopes<OverridePolicy>({
  apiVersion: POLICY_API,
  kind: 'OverridePolicy',
  description: 'Changes objects on their way to some members.',
  shortName: 'op',
  spec: overrideSpec,
  rules: checkOverride,
});

export const taintPolicyKind = define<TaintPolicy>({
  apiVersion: POLICY_API,
  kind: 'ClusterTaintPolicy',
  description: 'Taints members while their conditions say so.',
  isClusterScoped: true,
  spec: taintPolicySpec,
});

export const bindingKinds = inBothScopes<Binding>({
  apiVersion: 'work.karmada.io/v1alpha2',
  kind: 'ResourceBinding',
  description: 'Where one object goes, and how its copies are.',
  shortName: 'rb',
  isDerived: true,
  spec: bindingSpec,
  status: bindingStatus,
  columns: [
    column('Scheduled', conditionPath('Scheduled')),
    column('FullyApplied', conditionPath('FullyApplied')),
  ],
  rules: checkBinding,
});

export const workKind = define<Work>({
  apiVersion: 'work.karmada.io/v1alpha1',
  kind: 'Work',
  description: 'Objects as one member is to have them.',
  shortName: 'wk',
  isDerived: true,
  spec: workSpec,
  status: workStatus,
  columns: [
    column('Workload-Kind', '.spec.workload.manifests[*].kind'),
    column('Applied', conditionPath('Applied')),
  ],
  rules: checkWork,
});

/** Kinds that are served only so that whoever applies one is told that it has no effect. */
export const refusedKinds = [
  define<Policy>({
    apiVersion: 'config.karmada.io/v1alpha1',
    kind: 'ResourceInterpreterCustomization',
    description:
      'Refused: Lua interpreters are not run. A kind with no built-in interpreter is copied whole.',
    isClusterScoped: true,
    spec: refused(
      anyObject('Lua scripts.'),
      'Lua interpreters are not run; without one the kind is copied whole, and an OverridePolicy can set its replicas',
    ),
  }),
  define<Policy>({
    apiVersion: POLICY_API,
    kind: 'FederatedResourceQuota',
    description: 'Refused: quotas across members are not enforced. Propagate a ResourceQuota to each.',
    spec: refused(
      anyObject('The quota.'),
      'quotas across members are not enforced; propagate a ResourceQuota to each',
    ),
  }),
];

export function kindForScope<T extends KubeObject>(
  [namespaced, clusterWide]: [ResourceDefinition<T>, ResourceDefinition<T>],
  namespace: string | undefined,
): ResourceDefinition<T> {
  return namespace ? namespaced : clusterWide;
}

export const FLEET_KINDS: ResourceDefinition[] = [
  clusterKind,
  ...propagationKinds,
  ...overrideKinds,
  taintPolicyKind,
  ...bindingKinds,
  workKind,
  ...refusedKinds,
];

export const validateBinding = (binding: Binding): Finding[] =>
  kindForScope(bindingKinds, binding.metadata.namespace).check(binding);
