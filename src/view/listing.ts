// What has been read of a cluster, kind by kind, and what is missing from it.
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import type { Binding } from '../fleet/model/binding.ts';
import type { Cluster } from '../fleet/model/cluster.ts';
import { bindingKey, compareText, namedAs } from '../fleet/model/names.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { memberOf } from './fleet.ts';
import type { Member } from './model.ts';
import { isTemplate, type Subject } from './workload.ts';

export interface Gap {
  type: 'missing' | 'forbidden' | 'failed';
  cause: string;
}

export interface Listing<T extends KubeObject = KubeObject> {
  resource: Resource;
  /** All of them if undefined. */
  namespace: string | undefined;
  objects: T[];
  gap?: Gap;
  /** All namespaces were wanted, and are forbidden. */
  isNarrowed?: boolean;
}

export interface Listings {
  workloads: Listing[];
  bindings: Listing<Binding>;
  clusters: Listing<Cluster>;
}

export function gapOf(error: unknown): Gap {
  if (hasCode(error, 401))
    return { type: 'failed', cause: "the API server refuses the kubeconfig's credentials; log in again" };
  const type = hasCode(error, 404) ? 'missing' : hasCode(error, 403) ? 'forbidden' : 'failed';
  return { type, cause: messageOf(error) };
}

const order = ({ object: a }: Subject, { object: b }: Subject): number =>
  compareText(a.metadata.namespace ?? '', b.metadata.namespace ?? '') ||
  compareText(a.kind, b.kind) ||
  compareText(a.metadata.name, b.metadata.name);

export function subjectsIn({ workloads, bindings, clusters }: Listings): Subject[] {
  const byKey = new Map(bindings.objects.map((binding) => [keyOf(binding.metadata), binding]));
  // `spillway install-crds` gives every cluster the fleet's kinds, so only members make a hub.
  const needsBinding = clusters.objects.length > 0 && !bindings.gap;
  return workloads
    .flatMap(({ objects }) => objects)
    .map((object) => ({ object, binding: byKey.get(bindingKey(namedAs(object))), needsBinding }))
    .sort(order);
}

export function membersIn({ clusters }: Listings): Member[] {
  return clusters.objects.map(memberOf).sort((a, b) => compareText(a.name, b.name));
}

function complaintOf({ gap, namespace, resource, objects, isNarrowed }: Listing): [string, string] | [] {
  const where = resource.isClusterScoped
    ? ''
    : namespace
      ? ` in namespace ${namespace}`
      : ' in all namespaces';
  if (gap?.type === 'failed') return ['Cannot read', `${where}: ${gap.cause}`];
  if (gap?.type === 'forbidden')
    return objects.length > 0
      ? ['You may not watch', `${where}, so they may be out of date`]
      : ['You may not read', where];
  return isNarrowed && !gap ? ['You may not read', ` in all namespaces, so only ${namespace} is shown`] : [];
}

/** One line for each thing that is wrong, naming the kinds that it affects. A kind that is not installed has no objects. */
export function warningsAbout(listings: Listing[]): string[] {
  const groups = new Map<string, { before: string; after: string; kinds: string[] }>();
  for (const listing of listings) {
    const [before, after = ''] = complaintOf(listing);
    if (before === undefined) continue;
    const group = groups.get(before + after) ?? { before, after, kinds: [] };
    groups.set(before + after, { ...group, kinds: [...group.kinds, listing.resource.plural] });
  }
  return [...groups.values()].map(({ before, kinds, after }) => `${before} ${kinds.join(', ')}${after}`);
}

/** Why no workload can be read, if that is a failure and not a refusal. */
export function outageIn({ workloads }: Listings): string | undefined {
  const gaps = workloads.map(({ gap }) => gap);
  return gaps.includes(undefined) ? undefined : gaps.find((gap) => gap?.type === 'failed')?.cause;
}

/** A context for a member that the hub does not have is most likely a typo. */
export function strangersIn({ clusters }: Listings, named: Iterable<string>): string[] {
  if (clusters.gap && clusters.gap.type !== 'missing') return [];
  return [...named]
    .filter((name) => !clusters.objects.some(({ metadata }) => metadata.name === name))
    .map((name) => `--member-context names ${name}, which is no member of this cluster`);
}

export function warningsIn({ workloads, bindings, clusters }: Listings, subjects: Subject[]): string[] {
  if (workloads.every(({ gap }) => gap?.type === 'missing')) {
    const kinds = workloads.length === 1 ? workloads[0]?.resource.plural : "Spillway's kinds";
    return [`The cluster does not serve ${kinds}; check the context, or run "spillway install-crds"`];
  }
  // Off a hub, nobody needs leave to read the fleet's kinds.
  const isHub = clusters.objects.length > 0 || subjects.some(isTemplate);
  const fleet = [bindings, clusters].filter(({ gap }) => isHub || gap?.type === 'failed');
  return warningsAbout([...workloads, ...fleet]);
}
