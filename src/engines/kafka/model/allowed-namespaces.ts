// Which other namespaces a cluster serves, and which names they may use.
import { matchesLabels, type LabelSelector } from '../../../schema/labels.ts';
import type { Labels } from '../../../schema/object.ts';

export const NAMESPACE_PLACEHOLDER = '{namespace}';

/** Some namespaces, by name or by label, and what their topics, consumer groups and users must start with. */
export interface NamespaceEntry {
  names?: string[];
  selector?: LabelSelector;
  prefix?: string;
}

/** The prefixes of the entries that match. An empty one allows every name, and none at all allows nothing. */
export function prefixesFor(
  entries: NamespaceEntry[],
  namespace: string,
  labels: Labels | undefined,
): string[] {
  const prefixes = entries
    .filter(
      ({ names, selector }) =>
        names?.includes(namespace) || (selector && labels && matchesLabels(selector, labels)),
    )
    .map(({ prefix = '' }) => prefix.replaceAll(NAMESPACE_PLACEHOLDER, namespace));
  return prefixes.includes('') ? [''] : [...new Set(prefixes)].sort();
}

export const hasPrefix = (name: string, prefixes: string[]): boolean =>
  prefixes.some((prefix) => name.startsWith(prefix));

export const namespaceOf = (key: string): string => key.slice(0, key.indexOf('/'));

/** A tenant is a topic or a user in another namespace than its cluster's. */
export const isTenant = (cluster: string, namespace: string | undefined): boolean =>
  namespaceOf(cluster) !== (namespace ?? '');
