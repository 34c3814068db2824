// Whether a cluster serves a namespace now. Topics and users ask this before they touch the cluster.
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { formatPath, isBlocking, type FieldPath } from '../../schema/finding.ts';
import { toJson } from '../../schema/json.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';
import type { KafkaClusterAdapter } from './adapter.ts';
import { checkEntries } from './checks/allowed-namespaces.ts';
import { hasPrefix, isTenant, prefixesFor } from './model/allowed-namespaces.ts';

/** A thousand topics of one namespace share one read. */
const FRESH_MS = 1000;

export interface NamespaceAccess {
  /** What the namespace's names may start with. Empty if the cluster does not serve it, or if that is not known. */
  prefixes: string[];
  /** False if the cluster is absent or unreadable, or its list is invalid. Nothing is revoked then. */
  isKnown: boolean;
  /** The API server's refusal to show the cluster or the namespace. */
  forbidden?: Error;
}

const UNKNOWN: NamespaceAccess = { prefixes: [], isKnown: false };

export const fingerprintOf = ({ prefixes, isKnown }: NamespaceAccess): string => toJson([prefixes, isKnown]);

export const describePrefixes = (prefixes: string[]): string => prefixes.map(toJson).join(' or ');

export class AccessReader {
  readonly #clusters: KafkaClusterAdapter;
  readonly #client: KubeClient;
  /** By key. A cluster's has a namespace and a namespace's has none, so one map holds both. */
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(clusters: KafkaClusterAdapter, client: KubeClient) {
    this.#clusters = clusters;
    this.#client = client;
  }

  /** Why `field` may not have this name, if it may not. A namespace that is not served learns nothing of the cluster. */
  refuse(
    { prefixes }: NamespaceAccess,
    { cluster, namespace }: { cluster: string; namespace?: string },
    field: FieldPath,
    name: string,
  ): Readiness | undefined {
    if (hasPrefix(name, prefixes)) return undefined;
    const { kind, reference, allowedNamespaces } = this.#clusters.fields;
    return stalled(
      'NotAllowed',
      prefixes.length > 0
        ? `${formatPath(field)}: in ${kind} ${cluster}, this namespace's names must start with ${describePrefixes(prefixes)}`
        : `${formatPath(reference)}: ${kind} ${cluster} does not exist, or does not serve namespace ${namespace}; correct the name, or ask its owner to list the namespace in ${formatPath(allowedNamespaces)}`,
    );
  }

  async of(cluster: string, namespace = ''): Promise<NamespaceAccess> {
    if (!isTenant(cluster, namespace)) return { prefixes: [''], isKnown: true };
    try {
      const entries = await this.#read(this.#clusters.definition.resource, cluster, (found) => {
        const model = this.#clusters.toModel(found);
        return checkEntries(model).some(isBlocking) ? undefined : model.allowedNamespaces;
      });
      if (!entries) return UNKNOWN;
      const byName = prefixesFor(entries, namespace, undefined);
      if (byName.includes('') || !entries.some(({ selector }) => selector))
        return { prefixes: byName, isKnown: true };
      const labels = await this.#read(NAMESPACES, `/${namespace}`, ({ metadata }) => metadata.labels ?? {});
      return { prefixes: prefixesFor(entries, namespace, labels), isKnown: true };
    } catch (error) {
      if (hasCode(error, 403)) return { ...UNKNOWN, forbidden: error };
      throw error;
    }
  }

  /** The next question reads the API server again. */
  protected expire(): void {
    this.#reads.clear();
  }

  /** What `pick` takes from an object, or undefined if there is no such object. */
  #read<T>(resource: Resource, key: string, pick: (found: KubeObject) => T): Promise<T | undefined> {
    const known = this.#reads.get(key);
    if (known) return known as Promise<T | undefined>;
    const [namespace, name] = key.split('/');
    const reading = this.#client
      .get(resource, { namespace, name })
      .then((found) => found && pick(found))
      .finally(() => setTimeout(() => this.#reads.delete(key), FRESH_MS).unref());
    this.#reads.set(key, reading);
    return reading;
  }
}
