// An override that goes with its namespace or its CRD was not withdrawn on purpose. Undoing it in the members
// could shorten a topic's retention or remove brokers, just before the copies are left there for good.
import type { Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { CRDS, NAMESPACES } from '../../kube/resources.ts';
import { overrideKinds } from '../model/kinds.ts';
import { ANNOTATIONS, groupOf } from '../model/names.ts';
import type { Work } from '../model/work.ts';

const RECORDS = [ANNOTATIONS.appliedOverrides, ANNOTATIONS.appliedClusterOverrides];

export function changesOverrides(old: Work | undefined, next: Work): boolean {
  const [was = {}, is = {}] = [old?.metadata.annotations, next.metadata.annotations];
  return RECORDS.some((key) => was[key] !== undefined && was[key] !== is[key]);
}

/** The namespace or CRD whose deletion is taking override policies along, if there is one. */
export async function findCauseOfLostOverrides(
  client: KubeClient,
  namespace: string | undefined,
): Promise<string | undefined> {
  const containers = overrideKinds.map(({ resource }): [Resource, string] => [
    CRDS,
    `${resource.plural}.${groupOf(resource.apiVersion)}`,
  ]);
  if (namespace) containers.unshift([NAMESPACES, namespace]);
  for (const [resource, name] of containers) {
    try {
      const found = await client.get(resource, { name });
      if (!found || found.metadata.deletionTimestamp) return `${resource.kind} ${name}`;
    } catch (error) {
      // A hub that may not read CRDs must still follow edits of its overrides.
      if (!hasCode(error, 403)) throw error;
    }
  }
  return undefined;
}
