// Karmada's names, so that its dashboards, scripts and stored objects keep working.
import { MANAGED_LABEL } from '../../contracts/interpreter.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';

export const CLUSTER_NAMESPACE = 'karmada-cluster';
const WORK_NAMESPACE_PREFIX = 'karmada-es-';

export const POLICY_KEYS = {
  id: 'propagationpolicy.karmada.io/permanent-id',
  namespace: 'propagationpolicy.karmada.io/namespace',
  name: 'propagationpolicy.karmada.io/name',
};
export const CLUSTER_POLICY_KEYS = {
  id: 'clusterpropagationpolicy.karmada.io/permanent-id',
  name: 'clusterpropagationpolicy.karmada.io/name',
};
export const BINDING_KEYS = {
  id: 'resourcebinding.karmada.io/permanent-id',
  namespace: 'resourcebinding.karmada.io/namespace',
  name: 'resourcebinding.karmada.io/name',
};
export const CLUSTER_BINDING_KEYS = {
  id: 'clusterresourcebinding.karmada.io/permanent-id',
  name: 'clusterresourcebinding.karmada.io/name',
};
export const WORK_KEYS = {
  id: 'work.karmada.io/permanent-id',
  namespace: 'work.karmada.io/namespace',
  name: 'work.karmada.io/name',
};

/** The keys by which one object names another. The id is a label, and the rest are annotations. */
export interface ReferenceKeys {
  id: string;
  namespace?: string;
  name: string;
}

export const LABELS = {
  managed: MANAGED_LABEL,
  hub: 'spillway.dev/hub',
  retainReplicas: 'resourcetemplate.karmada.io/retain-replicas',
  deletionProtected: 'resourcetemplate.karmada.io/deletion-protected',
  skipNamespace: 'namespace.karmada.io/skip-auto-propagation',
  dependedByPrefix: 'resourcebinding.karmada.io/depended-by-',
  /** On a Work's manifest: its secret values, encrypted. */
  encryptedValues: 'spillway.dev/encrypted-values',
};

const ALLOW_PREFIX = 'allow.spillway.dev/';

/** The label by which the owner of a member's namespace lets one hub use it, or with any value but "true" forbids that. */
export const allowLabelOf = (hubId: string): string => ALLOW_PREFIX + hubId;

export const isAllowLabel = (key: string): boolean => key.startsWith(ALLOW_PREFIX);

export const ANNOTATIONS = {
  templateUid: 'resourcetemplate.karmada.io/uid',
  templateGeneration: 'resourcetemplate.karmada.io/generation',
  managedLabels: 'resourcetemplate.karmada.io/managed-labels',
  managedAnnotations: 'resourcetemplate.karmada.io/managed-annotations',
  conflictResolution: 'work.karmada.io/conflict-resolution',
  appliedPlacement: 'policy.karmada.io/applied-placement',
  appliedOverrides: 'policy.karmada.io/applied-overrides',
  appliedClusterOverrides: 'policy.karmada.io/applied-cluster-overrides',
  dependencies: 'resourcebinding.karmada.io/dependencies',
  // The next three are written with the spec that they explain, which a status could not be.
  affinity: 'spillway.dev/affinity',
  rescheduledFor: 'spillway.dev/rescheduled-for',
  activatedFor: 'spillway.dev/activated-for',
  /** On a binding: who has the job, and how it is changing hands. */
  ledger: 'spillway.dev/ledger',
  /** On a binding: what `spillway move` and `spillway failover check` ask for. */
  moveRequest: 'spillway.dev/move',
  check: 'spillway.dev/check',
  preservedLabels: 'spillway.dev/preserved-labels',
  /** On a Cluster: what it runs may be started elsewhere without being stopped. */
  forcedUnjoin: 'spillway.dev/forced-unjoin',
  /** On a Work: its objects are left as they are when it goes. */
  abandoned: 'spillway.dev/abandoned',
  tokenSeconds: 'spillway.dev/token-seconds',
};

export const FINALIZERS = {
  cluster: 'karmada.io/cluster-controller',
  policy: 'karmada.io/propagation-policy-controller',
  clusterPolicy: 'karmada.io/cluster-propagation-policy-controller',
  binding: 'karmada.io/binding-controller',
  clusterBinding: 'karmada.io/cluster-resource-binding-controller',
  dependencies: 'karmada.io/binding-dependencies-distributor',
  work: 'karmada.io/execution-controller',
};

export const NOT_READY_TAINT = 'cluster.karmada.io/not-ready';
export const DRAIN_TAINT = 'spillway.dev/drained';
export const UNREACHABLE_TAINT = 'cluster.karmada.io/unreachable';

export function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 0;
}

function shortHash(text: string): string {
  return String(fnv1a(text)).replace(/\d/g, (digit) => '456789bcdf'.charAt(Number(digit)));
}

export interface Named {
  kind: string;
  name: string;
  namespace?: string;
}

export const namedAs = ({ kind, metadata: { name, namespace } }: KubeObject): Named => ({
  kind,
  name,
  namespace,
});

export const titleOf = ({ kind, name, namespace }: Named): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

const plain = (name: string): string => name.replaceAll(':', '.').toLowerCase();

export const bindingName = ({ kind, name }: Named): string => plain(`${name}-${kind}`);

/** The key under which a template, its binding and its Works get their passes. */
export const bindingKey = (named: Named): string =>
  keyOf({ namespace: named.namespace, name: bindingName(named) });

export function workName({ kind, name, namespace }: Named): string {
  return `${plain(name)}-${shortHash(plain(`${namespace ? `${namespace}-` : ''}${name}-${kind}`))}`;
}

export const workNamespace = (cluster: string): string => WORK_NAMESPACE_PREFIX + cluster;

export function clusterOfWork({ metadata: { namespace = '' } }: KubeObject): string {
  return namespace.startsWith(WORK_NAMESPACE_PREFIX) ? namespace.slice(WORK_NAMESPACE_PREFIX.length) : '';
}

export function dependedByLabel({ namespace, name }: Omit<Named, 'kind'>): string {
  return LABELS.dependedByPrefix + shortHash(namespace ? `${namespace}/${name}` : name);
}

export const groupOf = (apiVersion: string): string =>
  apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

export const isNamespaceKind = ({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  kind === 'Namespace' && apiVersion === 'v1';

/** The namespace that the object is in, or that it is. */
export const namespaceOf = (object: KubeObject): string | undefined =>
  isNamespaceKind(object) ? object.metadata.name : object.metadata.namespace;

/** The fleet's own objects, and Kubernetes', never leave the hub. */
export function isReserved(object: KubeObject): boolean {
  return (
    /^(kube-|karmada-es-|karmada-(system|cluster)$)/.test(namespaceOf(object) ?? '') ||
    /^(cluster|policy|work)\.karmada\.io\//.test(object.apiVersion)
  );
}

/** By code unit, so that no locale changes a decision. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);
