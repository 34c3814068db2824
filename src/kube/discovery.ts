// Asks the API server which kinds it serves.
import type { Resource } from '../schema/object.ts';
import type { KubeClient } from './client.ts';
import { hasCode } from './errors.ts';

interface ServedVersion {
  groupVersion: string;
  resources: { name: string; kind: string }[];
}

interface AggregatedDiscovery {
  items?: {
    metadata: { name?: string };
    versions?: {
      version: string;
      freshness?: string;
      resources?: { resource: string; responseKind?: { kind: string } }[];
    }[];
  }[];
}

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join(',');

/** The shape of an `apiVersion`. The text goes into a URL, so nothing of another shape may be looked up. */
export const API_VERSION_PATTERN = '^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$';

interface ServedKind {
  name: string;
  kind: string;
  namespaced: boolean;
  categories?: string[];
  verbs?: string[];
}

async function lookUp(client: KubeClient, apiVersion: string, kind: string): Promise<ServedKind | undefined> {
  if (!new RegExp(API_VERSION_PATTERN).test(apiVersion)) return undefined;
  try {
    const { resources } = await client.read<{ resources: ServedKind[] }>(
      `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`,
    );
    return resources.find((each) => each.kind === kind && !each.name.includes('/'));
  } catch (error) {
    if (hasCode(error, 404)) return undefined;
    throw error;
  }
}

/** Where the server keeps a kind, or undefined if it does not serve it. */
export async function findResource(
  client: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<Resource | undefined> {
  const found = await lookUp(client, apiVersion, kind);
  return found && { apiVersion, kind, plural: found.name, isClusterScoped: !found.namespaced };
}

/** A kind's categories, or undefined if it is not served. Unlike reading its CRD, this needs no permission. */
export async function discoverCategories(
  client: KubeClient,
  { apiVersion, kind }: Resource,
): Promise<string[] | undefined> {
  const found = await lookUp(client, apiVersion, kind);
  return found && (found.categories ?? []);
}

/** Whether the kind's CRD is being deleted, which ends the verb `create`. This needs no permission either. */
export async function isKindTerminating(
  client: KubeClient,
  { apiVersion, kind }: Resource,
): Promise<boolean> {
  return (await lookUp(client, apiVersion, kind))?.verbs?.includes('create') === false;
}

/** Every kind that the server serves, in a fixed order. Incomplete while an extension server is away. */
export async function listServed(
  client: KubeClient,
): Promise<{ versions: ServedVersion[]; isComplete: boolean }> {
  const documents = await Promise.all(
    ['/api', '/apis'].map((path) => client.read<AggregatedDiscovery>(path, AGGREGATED)),
  );
  const found = documents
    .flatMap(({ items = [] }) => items)
    .flatMap(({ metadata, versions = [] }) =>
      versions.map((version) => ({ group: metadata.name, ...version })),
    );
  const versions = found.map(({ group, version, resources = [] }) => ({
    groupVersion: group ? `${group}/${version}` : version,
    resources: resources
      .flatMap(({ resource, responseKind }) =>
        responseKind?.kind ? [{ name: resource, kind: responseKind.kind }] : [],
      )
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
  }));
  return {
    versions: versions.sort((a, b) => (a.groupVersion < b.groupVersion ? -1 : 1)),
    isComplete: found.every(({ freshness }) => freshness !== 'Stale'),
  };
}
