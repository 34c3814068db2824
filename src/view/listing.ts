// What has been read of a cluster, kind by kind, and what is missing from it.
import { APIS } from '../apis/index.ts';
import type { MemberSummary } from '../contracts/report.ts';
import type { Binding } from '../fleet/model/binding.ts';
import type { Cluster } from '../fleet/model/cluster.ts';
import { bindingKey, compareText, namedAs } from '../fleet/model/names.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { apiGroupOf, isSameKind, kindLabelOf } from '../schema/group-kind.ts';
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import { presentMember } from './fleet.ts';
import { isPastRecord, isTemplate, type WorkloadObservation } from './workload.ts';

export interface ListFailure {
  type: 'missing' | 'forbidden' | 'failed';
  cause: string;
}

export interface Listing<T extends KubeObject = KubeObject> {
  resource: Resource;
  /** Undefined for all namespaces. */
  namespace: string | undefined;
  objects: T[];
  failure?: ListFailure;
  /** All namespaces were wanted, and are forbidden. */
  isNarrowed?: boolean;
}

export interface Listings {
  workloads: Listing[];
  bindings: Listing<Binding>;
  clusters: Listing<Cluster>;
}

export function toListFailure(error: unknown): ListFailure {
  if (hasCode(error, 401))
    return { type: 'failed', cause: "the API server refuses the kubeconfig's credentials; log in again" };
  const type = hasCode(error, 404) ? 'missing' : hasCode(error, 403) ? 'forbidden' : 'failed';
  return { type, cause: messageOf(error) };
}

const order = ({ object: a }: WorkloadObservation, { object: b }: WorkloadObservation): number =>
  compareText(a.metadata.namespace ?? '', b.metadata.namespace ?? '') ||
  compareText(kindLabelOf(a), kindLabelOf(b)) ||
  compareText(a.metadata.name, b.metadata.name);

export function observeWorkloads({ workloads, bindings, clusters }: Listings): WorkloadObservation[] {
  const byKey = new Map(bindings.objects.map((binding) => [keyOf(binding.metadata), binding]));
  // `spillway install-crds` gives every cluster the fleet's kinds, so only members make a hub.
  const needsBinding = clusters.objects.length > 0 && !bindings.failure;
  return workloads
    .flatMap(({ objects }) => objects)
    .filter((object) => workloads.length === 1 || !isPastRecord(object))
    .map((object) => {
      // A binding's name has no group in it, so the binding may be a namesake's.
      const found = byKey.get(bindingKey(namedAs(object)));
      return {
        object,
        binding: found && isSameKind(found.spec.resource, object) ? found : undefined,
        needsBinding,
      };
    })
    .sort(order);
}

export function membersIn({ clusters }: Listings): MemberSummary[] {
  return clusters.objects.map(presentMember).sort((a, b) => compareText(a.name, b.name));
}

function describeListFailure({
  failure,
  namespace,
  resource,
  objects,
  isNarrowed,
}: Listing): [string, string] | [] {
  const where = resource.isClusterScoped
    ? ''
    : namespace
      ? ` in namespace ${namespace}`
      : ' in all namespaces';
  if (failure?.type === 'failed') return ['Cannot read', `${where}: ${failure.cause}`];
  if (failure?.type === 'forbidden')
    return objects.length > 0
      ? ['You may not watch', `${where}, so they may be out of date`]
      : ['You may not read', where];
  return isNarrowed && !failure
    ? ['You may not read', ` in all namespaces, so only ${namespace} is shown`]
    : [];
}

/** One line for each thing that is wrong, naming the kinds that it affects. A kind that is not installed has no objects. */
export function warningsAbout(listings: Listing[]): string[] {
  const groups = new Map<string, { before: string; after: string; kinds: string[] }>();
  for (const listing of listings) {
    const [before, after = ''] = describeListFailure(listing);
    if (before === undefined) continue;
    const group = groups.get(before + after) ?? { before, after, kinds: [] };
    groups.set(before + after, { ...group, kinds: [...group.kinds, listing.resource.plural] });
  }
  return [...groups.values()].map(({ before, kinds, after }) => `${before} ${kinds.join(', ')}${after}`);
}

/** Why no workload can be read, if that is a failure and not a refusal. */
export function outageIn({ workloads }: Listings): string | undefined {
  const failures = workloads.map(({ failure }) => failure);
  return failures.includes(undefined)
    ? undefined
    : failures.find((failure) => failure?.type === 'failed')?.cause;
}

const isOptIn = (resource: Resource): boolean =>
  APIS.some(({ group, activation }) => activation === 'opt-in' && group === apiGroupOf(resource));

/** A context for a member that the hub does not have is most likely a typo. */
export function unknownMemberWarnings({ clusters }: Listings, named: Iterable<string>): string[] {
  if (clusters.failure && clusters.failure.type !== 'missing') return [];
  return [...named]
    .filter((name) => !clusters.objects.some(({ metadata }) => metadata.name === name))
    .map((name) => `--member-context names ${name}, which is no member of this cluster`);
}

export function warningsIn(
  { workloads, bindings, clusters }: Listings,
  observations: WorkloadObservation[],
): string[] {
  if (workloads.every(({ failure }) => failure?.type === 'missing')) {
    const kinds = workloads.length === 1 ? workloads[0]?.resource.plural : "Spillway's kinds";
    return [`The cluster does not serve ${kinds}; check the context, or run "spillway install-crds"`];
  }
  // Outside a hub, a user who may not read the fleet's kinds misses nothing, and gets no warning.
  const isHub = clusters.objects.length > 0 || observations.some(isTemplate);
  const fleet = [bindings, clusters].filter(({ failure }) => isHub || failure?.type === 'failed');
  // Few users may list an opt-in kind, since it is rarely installed. So that is said only if it is the one asked for.
  const told = workloads.filter(
    ({ resource, failure, objects }) =>
      workloads.length === 1 || !isOptIn(resource) || failure?.type !== 'forbidden' || objects.length > 0,
  );
  return warningsAbout([...told, ...fleet]);
}
