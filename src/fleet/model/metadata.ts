// Reading and writing the labels and annotations by which one object names another.
import { keyOf, type KubeObject, type Labels, type Metadata } from '../../schema/object.ts';
import {
  BINDING_KEYS,
  CLUSTER_BINDING_KEYS,
  CLUSTER_POLICY_KEYS,
  POLICY_KEYS,
  type ReferenceKeys,
} from './names.ts';

export interface LabelsAndAnnotations {
  labels: Labels;
  annotations: Labels;
}

export const policyKeysOf = ({ metadata }: KubeObject): ReferenceKeys =>
  metadata.namespace ? POLICY_KEYS : CLUSTER_POLICY_KEYS;

export const bindingKeysOf = ({ metadata }: KubeObject): ReferenceKeys =>
  metadata.namespace ? BINDING_KEYS : CLUSTER_BINDING_KEYS;

export function without(map: Labels | undefined, isDropped: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !isDropped(key)));
}

/** An object that has no permanent id yet goes by its UID, which is what it will be given. */
export const permanentIdOf = (keys: ReferenceKeys, { labels, uid = '' }: Metadata): string =>
  labels?.[keys.id] ?? uid;

export function metadataNaming(keys: ReferenceKeys, metadata: Metadata): LabelsAndAnnotations {
  return {
    labels: { [keys.id]: permanentIdOf(keys, metadata) },
    annotations: {
      [keys.name]: metadata.name,
      ...(keys.namespace && { [keys.namespace]: metadata.namespace ?? '' }),
    },
  };
}

/** The key of the object that these annotations name. */
export function keyNamedBy(
  { annotations = {} }: Metadata,
  ...candidates: ReferenceKeys[]
): string | undefined {
  const keys = candidates.find(({ name }) => annotations[name]);
  return (
    keys &&
    keyOf({ name: annotations[keys.name] ?? '', namespace: keys.namespace && annotations[keys.namespace] })
  );
}

export const claimantOf = ({ metadata }: KubeObject): string | undefined =>
  keyNamedBy(metadata, POLICY_KEYS, CLUSTER_POLICY_KEYS);

export const bindingOfWork = ({ metadata }: KubeObject): string | undefined =>
  keyNamedBy(metadata, BINDING_KEYS, CLUSTER_BINDING_KEYS);

/** On a binding, and on a template between two bindings: the members in which it has data. */
export const DATA_ANNOTATION = 'spillway.dev/data-in';

/** On a Work: the owners of its template, whose deletion has the garbage collector delete that too. */
export const OWNERS_ANNOTATION = 'spillway.dev/template-owners';

/** What the hub writes on a template. None of it is passed on to the copies. */
const CLAIM_KEYS = new Set([
  ...Object.values(POLICY_KEYS),
  ...Object.values(CLUSTER_POLICY_KEYS),
  DATA_ANNOTATION,
]);

/** The object's labels and annotations, with this policy's claim in place of any other, and no record of data. */
export function metadataClaimedBy(
  policy: KubeObject | undefined,
  metadata: Partial<Metadata>,
): LabelsAndAnnotations {
  const claim = policy && metadataNaming(policyKeysOf(policy), policy.metadata);
  const isClaim = (key: string): boolean => CLAIM_KEYS.has(key);
  return {
    labels: { ...without(metadata.labels, isClaim), ...claim?.labels },
    annotations: { ...without(metadata.annotations, isClaim), ...claim?.annotations },
  };
}

export const labelsAndAnnotationsOf = ({
  labels = {},
  annotations = {},
}: Metadata): LabelsAndAnnotations => ({ labels, annotations });

/** The JSON in an annotation. Anyone may have edited it, so it may be anything. */
export function jsonIn({ annotations }: Metadata, key: string): unknown {
  try {
    return JSON.parse(annotations?.[key] ?? 'null');
  } catch {
    return undefined;
  }
}
