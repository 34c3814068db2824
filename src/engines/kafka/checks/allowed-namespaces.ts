// The rules for the list of other namespaces that a cluster serves.
import { checkLabelSelector, isNamespaceName, NAMESPACE_RULE } from '../../../manifests/metadata.ts';
import { invalidAt, warningAt, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { NAMESPACE_PLACEHOLDER } from '../model/allowed-namespaces.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';

function checkPrefix(path: FieldPath, prefix: string): Finding[] {
  const sample = prefix.replaceAll(NAMESPACE_PLACEHOLDER, 'a');
  if (!/^[\w.-]{0,200}$/.test(sample))
    return [
      invalidAt(path, `must be at most 200 letters, digits, ".", "_", "-" and ${NAMESPACE_PLACEHOLDER}`),
    ];
  // A namespace's name has no "." or "_", so either marks where it ends.
  if (/\{namespace\}(?![._])/.test(prefix))
    return [
      invalidAt(
        path,
        `would give namespace a the names of namespace a-b too; put "." after ${NAMESPACE_PLACEHOLDER}`,
      ),
    ];
  return /^[.-]|[A-Z_]/.test(sample)
    ? [warningAt(path, 'no KafkaUser can have such a name; use lower-case letters, digits, "." and "-"')]
    : [];
}

export function checkEntries({ allowedNamespaces, fields }: KafkaClusterModel): Finding[] {
  return allowedNamespaces.flatMap(({ names, selector, prefix = '' }, index) => {
    const path = [...fields.allowedNamespaces, index];
    if ((names === undefined) === (selector === undefined))
      return [invalidAt(path, 'needs either names or a selector; for both, write two entries')];
    return [
      ...(names ?? []).flatMap((name, at) =>
        isNamespaceName(name) ? [] : [invalidAt([...path, 'names', at], NAMESPACE_RULE)],
      ),
      ...checkLabelSelector(selector ?? {}, [...path, 'selector']),
      ...checkPrefix([...path, 'prefix'], prefix),
    ];
  });
}

/** Prefixes and withdrawals act through ACLs, so they hold only where Kafka denies by default. */
function checkEnforcement(path: FieldPath, nodes: DesiredNode[]): Finding[] {
  const brokers = nodes.filter(({ isBroker }) => isBroker).map(({ properties }) => properties);
  if (brokers.some((properties) => !properties['authorizer.class.name']))
    return [
      warningAt(path, "with no authorizer, any client may use any team's topics; set authorizer.class.name"),
    ];
  const open = 'allow.everyone.if.no.acl.found';
  return brokers.some((properties) => properties[open]?.toLowerCase() === 'true')
    ? [warningAt(path, `${open} lets any client, even a withdrawn one, use topics with no ACLs; remove it`)]
    : [];
}

export function checkAllowedNamespaces(cluster: KafkaClusterModel, nodes: DesiredNode[]): Finding[] {
  if (cluster.allowedNamespaces.length === 0) return [];
  return [...checkEntries(cluster), ...checkEnforcement(cluster.fields.allowedNamespaces, nodes)];
}
