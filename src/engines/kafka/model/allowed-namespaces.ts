// Which other namespaces a KafkaCluster serves, and which names they may use.
import { labelSelector, matchesLabels } from '../../../schema/labels.ts';
import type { Labels } from '../../../schema/object.ts';
import { list, object, text, textList, type Infer } from '../../../schema/builders.ts';

export const NAMESPACE_PLACEHOLDER = '{namespace}';

const entry = object('Some namespaces. Give names or a selector.', {
  names: textList('Their names.'),
  selector: { ...labelSelector, description: 'Their labels. An empty selector matches every namespace.' },
  prefix: text(
    `What their topics, consumer groups and users must start with; ${NAMESPACE_PLACEHOLDER} stands for the namespace. Without it, they may use any name.`,
  ),
});

export const allowedNamespaces = list(
  "Spillway's own. The other namespaces whose KafkaTopics and KafkaUsers it serves. A change restarts nothing.",
  entry,
);

export type NamespaceEntry = Infer<typeof entry>;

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

/** Whether a topic or a user in this namespace is outside that of its cluster. */
export const isTenant = (cluster: string, namespace: string | undefined): boolean =>
  namespaceOf(cluster) !== (namespace ?? '');
