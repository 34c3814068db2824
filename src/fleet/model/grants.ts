// The parts of an RBAC object that a namespaced override may not change. The hub's API server checked that the
// object's author holds what it grants; nothing checks an override's author, and the hub can grant anything.
import { sameJson } from '../../schema/json.ts';
import type { KubeObject } from '../../schema/object.ts';
import { without } from './metadata.ts';
import { groupOf } from './names.ts';

/** OpenShift serves the same roles and bindings under a group of its own. */
const RBAC_GROUPS = ['rbac.authorization.k8s.io', 'authorization.openshift.io'];
const GRANT_FIELDS = ['roleRef', 'subjects', 'rules', 'aggregationRule'];

export const GRANT_REMEDY =
  'a namespaced override cannot change what a Role or RoleBinding grants; make a template for each member, or use a ClusterOverridePolicy';

export const isRbac = ({ apiVersion }: Pick<KubeObject, 'apiVersion'>): boolean =>
  RBAC_GROUPS.includes(groupOf(apiVersion));

export const isAggregationLabel = (key: string): boolean => /(^|\/)aggregate-to-/.test(key);

/** Whether a JSON pointer leads to what an RBAC object grants. */
export function isGrantPointer(pointer: string): boolean {
  const [, field = '', map, key = ''] = pointer.split('/');
  return field === 'metadata'
    ? map === 'labels' && isAggregationLabel(key.replaceAll('~1', '/'))
    : GRANT_FIELDS.includes(field);
}

/** All but the metadata counts, so that a field which this file does not know is covered too. */
function grantsOf({ metadata, ...content }: KubeObject): Record<string, unknown> {
  return { ...content, 'aggregation labels': without(metadata.labels, (key) => !isAggregationLabel(key)) };
}

/** The names of the parts that differ. */
export function changedGrants(before: KubeObject, after: KubeObject): string[] {
  const [was, is] = [grantsOf(before), grantsOf(after)];
  return Object.keys({ ...was, ...is }).filter((field) => !sameJson(was[field], is[field]));
}
