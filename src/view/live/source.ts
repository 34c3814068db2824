// Which workloads a report covers, and the list queries that it needs.
import type { Resource } from '../../schema/object.ts';
import { bindingKinds, clusterKind } from '../../fleet/model/kinds.ts';
import { bindingName } from '../../fleet/model/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import { EVENTS, PODS } from '../../kube/resources.ts';
import type { Listing } from '../listing.ts';
import type { KubeEvent } from '../timeline.ts';
import { podSelectorOf, type WorkloadObservation, type RelatedObjects } from '../workload.ts';

export interface ReportSource {
  client: KubeClient;
  /** The user's own access to a hub's members, by name. */
  members: ReadonlyMap<string, KubeClient>;
  kinds: Resource[];
  /** Undefined for all namespaces. */
  namespace?: string;
  /** Where to look if all namespaces are forbidden. */
  fallbackNamespace?: string;
  /** The name of the one object to show. `kinds` then has one entry. */
  name?: string;
}

export interface ListQuery {
  resource: Resource;
  namespace: string | undefined;
  fallbackNamespace?: string;
  name?: string;
  fieldSelector?: string;
  labelSelector?: string;
}

export function buildQueries({ kinds, namespace, fallbackNamespace, name }: ReportSource): {
  workloads: ListQuery[];
  bindings: ListQuery;
  clusters: ListQuery;
} {
  const scope = { namespace, fallbackNamespace };
  return {
    workloads: kinds.map((resource) => ({ resource, ...scope, name })),
    bindings: {
      resource: bindingKinds[0].resource,
      ...scope,
      name: name && bindingName({ kind: kinds[0]?.kind ?? '', name }),
    },
    clusters: { resource: clusterKind.resource, namespace: undefined },
  };
}

export function relatedQueries(observation: WorkloadObservation): { events: ListQuery; pods?: ListQuery } {
  const { namespace, uid } = observation.object.metadata;
  const labels = podSelectorOf(observation);
  const labelSelector = Object.entries(labels ?? {}).map((pair) => pair.join('='));
  return {
    events: { resource: EVENTS, namespace, fieldSelector: `involvedObject.uid=${uid}` },
    pods: labels && { resource: PODS, namespace, labelSelector: labelSelector.join() },
  };
}

/** Pods that could not be read are unknown, which is not the same as absent. */
export function toRelatedObjects(events: Listing<KubeEvent>, pods: Listing | undefined): RelatedObjects {
  return { events: events.objects, pods: pods?.failure ? undefined : pods?.objects };
}
