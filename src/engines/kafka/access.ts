// Whether a cluster serves a namespace now. Topics and users ask this before they touch the cluster.
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { isBlocking } from '../../schema/finding.ts';
import { toJson } from '../../schema/json.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { checkEntries } from './checks/allowed-namespaces.ts';
import { hasPrefix, isTenant, prefixesFor } from './model/allowed-namespaces.ts';
import { KAFKA_CLUSTERS, type KafkaCluster } from './model/cluster.ts';

/** A thousand topics of one namespace share one read. */
const FRESH_MS = 1000;

export interface NamespaceAccess {
  /** What the namespace's names may start with. Empty if it is not served, or if that is not known. */
  prefixes: string[];
  /** False if the cluster is absent or unreadable, or its list is invalid. Nothing is revoked then. */
  isKnown: boolean;
  /** The API server's refusal to show the cluster or the namespace. */
  forbidden?: Error;
}

const UNKNOWN: NamespaceAccess = { prefixes: [], isKnown: false };

export const fingerprintOf = ({ prefixes, isKnown }: NamespaceAccess): string => toJson([prefixes, isKnown]);

export const describePrefixes = (prefixes: string[]): string => prefixes.map(toJson).join(' or ');

/** Why this name may not be used, if it may not. A namespace that is not served learns nothing from it. */
export function refuseAccess(
  { prefixes }: NamespaceAccess,
  { cluster, namespace, field, name }: { cluster: string; namespace?: string; field: string; name: string },
): Readiness | undefined {
  if (hasPrefix(name, prefixes)) return undefined;
  return stalled(
    'NotAllowed',
    prefixes.length > 0
      ? `${field}: in KafkaCluster ${cluster}, this namespace's names must start with ${describePrefixes(prefixes)}`
      : `spec.clusterRef: KafkaCluster ${cluster} does not exist, or does not serve namespace ${namespace}; correct the name, or ask its owner to list the namespace in spec.allowedNamespaces`,
  );
}

export class AccessReader {
  readonly #client: KubeClient;
  readonly #reads = new Map<string, Promise<KubeObject | undefined>>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async of(cluster: string, namespace = ''): Promise<NamespaceAccess> {
    if (!isTenant(cluster, namespace)) return { prefixes: [''], isKnown: true };
    try {
      const found = (await this.#read(KAFKA_CLUSTERS, cluster)) as KafkaCluster | undefined;
      const entries = found?.spec.allowedNamespaces ?? [];
      if (!found || checkEntries(entries).some(isBlocking)) return UNKNOWN;
      const byName = prefixesFor(entries, namespace, undefined);
      if (byName.includes('') || !entries.some(({ selector }) => selector))
        return { prefixes: byName, isKnown: true };
      const labelled = await this.#read(NAMESPACES, `/${namespace}`);
      return {
        prefixes: prefixesFor(entries, namespace, labelled && (labelled.metadata.labels ?? {})),
        isKnown: true,
      };
    } catch (error) {
      if (hasCode(error, 403)) return { ...UNKNOWN, forbidden: error };
      throw error;
    }
  }

  /** The next question reads the API server again. */
  protected expire(): void {
    this.#reads.clear();
  }

  /** A cluster's key has a namespace and a namespace's has none, so one map holds both. */
  #read(resource: Resource, key: string): Promise<KubeObject | undefined> {
    const known = this.#reads.get(key);
    if (known) return known;
    const [namespace, name] = key.split('/');
    const reading = this.#client
      .get(resource, { namespace, name })
      .finally(() => setTimeout(() => this.#reads.delete(key), FRESH_MS).unref());
    this.#reads.set(key, reading);
    return reading;
  }
}
