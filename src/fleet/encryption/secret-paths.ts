// Finds the values of a manifest that readers of its Work must not see.
import type { FieldPath } from '../../schema/finding.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { credentialsIn } from '../../schema/secrets/secret-patterns.ts';
import { followsSecretFlag, isSecretMember, propertyPathOf } from '../../schema/secrets/secrets.ts';

interface Node {
  value: unknown;
  key: string | number;
  parent?: Node;
  isSecret: boolean;
  propertyPath?: string[];
}

/** The fleet's own labels and annotations. Commands read them from Works, without the key. */
const FLEET_KEY = /(^|\.)(karmada\.io|spillway\.dev)\//;

export const isSecretKind = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === 'Secret' && apiVersion === 'v1';

/** A Secret's labels and annotations count too, since tools keep copies and digests of its data there. */
function rootOf(manifest: KubeObject & { type?: unknown; immutable?: unknown }): Node {
  const { apiVersion, kind, metadata, type, immutable, ...content } = manifest;
  const ownOf = (map: object = {}): object =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !FLEET_KEY.test(key)));
  const ownMetadata = { labels: ownOf(metadata.labels), annotations: ownOf(metadata.annotations) };
  return { value: { ...content, metadata: ownMetadata }, key: '', isSecret: isSecretKind(manifest) };
}

function childrenOf(parent: Node): Node[] {
  const { value, isSecret } = parent;
  if (isRecord(value))
    return Object.keys(value).map((key) => {
      const propertyPath = propertyPathOf(parent.propertyPath, key);
      const isSecretToo = isSecret || isSecretMember(value, key, propertyPath);
      return { value: value[key], key, parent, propertyPath, isSecret: isSecretToo };
    });
  if (!Array.isArray(value)) return [];
  // A command is judged as a whole, since a password may show only in context: `mysql -pSECRET`.
  const isCommand = value.length > 1 && value.every((item) => typeof item === 'string');
  const areAllSecret = isSecret || (isCommand && credentialsIn(value.join(' ')).length > 0);
  return value.map((item: unknown, key) => ({
    value: item,
    key,
    parent,
    isSecret: areAllSecret || followsSecretFlag(value, key),
  }));
}

function isSecretValue({ value, isSecret }: Node): boolean {
  if (typeof value === 'string') return isSecret || credentialsIn(value).length > 0;
  return isSecret && (typeof value === 'number' || typeof value === 'bigint');
}

function pathOf(node: Node): FieldPath {
  const path: (string | number)[] = [];
  for (let at = node; at.parent; at = at.parent) path.push(at.key);
  return path.reverse();
}

/** All of a Secret's values, and in any other kind those that the redactor would hide. Each is a string or a number. */
export function secretPathsIn(manifest: KubeObject): FieldPath[] {
  const nodes = [rootOf(manifest)];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes.filter(isSecretValue).map(pathOf);
}

export const holdsSecrets = (manifest: KubeObject): boolean => secretPathsIn(manifest).length > 0;
