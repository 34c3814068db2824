import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { invalid, warning } from '../../../schema/spec-findings.ts';
import { checkLabelSelector, isNamespaceName, NAMESPACE_RULE } from '../../../manifests/metadata.ts';
import { NAMESPACE_PLACEHOLDER, type NamespaceEntry } from '../model/allowed-namespaces.ts';
import type { ClusterSpec } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';

const FIELD = 'allowedNamespaces';

function checkPrefix(path: FieldPath, prefix: string): Finding[] {
  const sample = prefix.replaceAll(NAMESPACE_PLACEHOLDER, 'a');
  if (!/^[\w.-]{0,200}$/.test(sample))
    return [invalid(path, `must be at most 200 letters, digits, ".", "_", "-" and ${NAMESPACE_PLACEHOLDER}`)];
  // A namespace's name has no "." or "_", so either marks where it ends.
  if (/\{namespace\}(?![._])/.test(prefix))
    return [
      invalid(
        path,
        `would give namespace a the names of namespace a-b too; put "." after ${NAMESPACE_PLACEHOLDER}`,
      ),
    ];
  return /^[.-]|[A-Z_]/.test(sample)
    ? [warning(path, 'no KafkaUser can have such a name; use lower-case letters, digits, "." and "-"')]
    : [];
}

export function checkEntries(entries: NamespaceEntry[]): Finding[] {
  return entries.flatMap(({ names, selector, prefix = '' }, index) => {
    const path = [FIELD, index];
    if ((names === undefined) === (selector === undefined))
      return [invalid(path, 'needs either names or a selector; for both, write two entries')];
    return [
      ...(names ?? []).flatMap((name, at) =>
        isNamespaceName(name) ? [] : [invalid([...path, 'names', at], NAMESPACE_RULE)],
      ),
      ...checkLabelSelector(selector ?? {}, ['spec', ...path, 'selector']),
      ...checkPrefix([...path, 'prefix'], prefix),
    ];
  });
}

/** Prefixes and withdrawals act through ACLs, so they hold only where Kafka denies by default. */
function checkEnforcement(nodes: DesiredNode[]): Finding[] {
  const brokers = nodes.filter(({ isBroker }) => isBroker).map(({ properties }) => properties);
  if (brokers.some((properties) => !properties['authorizer.class.name']))
    return [
      warning([FIELD], "with no authorizer, any client may use any team's topics; set authorizer.class.name"),
    ];
  const open = 'allow.everyone.if.no.acl.found';
  return brokers.some((properties) => properties[open]?.toLowerCase() === 'true')
    ? [warning([FIELD], `${open} lets any client, even a withdrawn one, use topics with no ACLs; remove it`)]
    : [];
}

export function checkAllowedNamespaces(
  { allowedNamespaces = [] }: ClusterSpec,
  nodes: DesiredNode[],
): Finding[] {
  return allowedNamespaces.length > 0 ? [...checkEntries(allowedNamespaces), ...checkEnforcement(nodes)] : [];
}
