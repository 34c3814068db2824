// Matches a policy's selectors against objects, and its affinities against clusters.
import { matchesLabels } from '../../schema/labels.ts';
import type { KubeObject } from '../../schema/object.ts';
import { zonesOf, type Cluster } from '../model/cluster.ts';
import type { Affinity, ResourceSelector } from '../model/placement.ts';

export const BY_KIND = 1;
const BY_LABELS = 2;
const BY_NAME = 3;

function specificityOf(selector: ResourceSelector, { apiVersion, kind, metadata }: KubeObject): number {
  if (selector.kind !== kind || selector.apiVersion !== apiVersion) return 0;
  if (selector.namespace && selector.namespace !== metadata.namespace) return 0;
  if (selector.name) return selector.name === metadata.name ? BY_NAME : 0;
  if (!selector.labelSelector) return BY_KIND;
  return matchesLabels(selector.labelSelector, metadata.labels) ? BY_LABELS : 0;
}

export function isInScope(policy: KubeObject, object: KubeObject): boolean {
  return !policy.metadata.namespace || policy.metadata.namespace === object.metadata.namespace;
}

/** How closely the policy's best selector names the object; 0 if none does. */
export function specificity(
  policy: KubeObject & { spec: { resourceSelectors?: ResourceSelector[] } },
  object: KubeObject,
): number {
  if (!isInScope(policy, object)) return 0;
  let best = 0;
  for (const selector of policy.spec.resourceSelectors ?? [])
    best = Math.max(best, specificityOf(selector, object));
  return best;
}

export function topologyOf(cluster: Cluster, field: 'provider' | 'region' | 'zone'): string[] {
  return field === 'zone' ? zonesOf(cluster) : [cluster.spec[field] || []].flat();
}

export function matchesCluster(affinity: Affinity | undefined, cluster: Cluster): boolean {
  const { clusterNames = [], exclude = [], labelSelector = {}, fieldSelector } = affinity ?? {};
  const { name, labels } = cluster.metadata;
  return (
    !exclude.includes(name) &&
    (clusterNames.length === 0 || clusterNames.includes(name)) &&
    matchesLabels(labelSelector, labels) &&
    (fieldSelector?.matchExpressions ?? []).every(
      ({ key, operator, values = [] }) =>
        topologyOf(cluster, key).some((value) => values.includes(value)) === (operator === 'In'),
    )
  );
}
