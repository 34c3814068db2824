// Reading and writing the labels and annotations by which one object names another.
import { keyOf, type KubeObject, type Labels, type Metadata } from '../../schema/object.ts';
import {
  BINDING_MARKS,
  CLUSTER_BINDING_MARKS,
  CLUSTER_POLICY_MARKS,
  POLICY_MARKS,
  type Marks,
} from './names.ts';

export interface Tags {
  labels: Labels;
  annotations: Labels;
}

export const policyMarksOf = ({ metadata }: KubeObject): Marks =>
  metadata.namespace ? POLICY_MARKS : CLUSTER_POLICY_MARKS;

export const bindingMarksOf = ({ metadata }: KubeObject): Marks =>
  metadata.namespace ? BINDING_MARKS : CLUSTER_BINDING_MARKS;

export function without(map: Labels | undefined, isDropped: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !isDropped(key)));
}

/** An object that has no permanent id yet goes by its UID, which is what it will be given. */
export const permanentIdOf = (marks: Marks, { labels, uid = '' }: Metadata): string =>
  labels?.[marks.id] ?? uid;

export function tagsNaming(marks: Marks, metadata: Metadata): Tags {
  return {
    labels: { [marks.id]: permanentIdOf(marks, metadata) },
    annotations: {
      [marks.name]: metadata.name,
      ...(marks.namespace && { [marks.namespace]: metadata.namespace ?? '' }),
    },
  };
}

/** The key of the object that these marks name. */
export function keyNamedBy({ annotations = {} }: Metadata, ...candidates: Marks[]): string | undefined {
  const marks = candidates.find(({ name }) => annotations[name]);
  return (
    marks &&
    keyOf({ name: annotations[marks.name] ?? '', namespace: marks.namespace && annotations[marks.namespace] })
  );
}

export const claimantOf = ({ metadata }: KubeObject): string | undefined =>
  keyNamedBy(metadata, POLICY_MARKS, CLUSTER_POLICY_MARKS);

export const bindingOfWork = ({ metadata }: KubeObject): string | undefined =>
  keyNamedBy(metadata, BINDING_MARKS, CLUSTER_BINDING_MARKS);

/** On a binding, and on a template between two bindings: the members in which it has data. */
export const DATA_ANNOTATION = 'spillway.dev/data-in';

/** On a Work: the owners of its template, whose deletion has the garbage collector delete that too. */
export const OWNERS_ANNOTATION = 'spillway.dev/template-owners';

/** What the hub writes on a template. None of it is passed on to the copies. */
const CLAIM_KEYS = new Set([
  ...Object.values(POLICY_MARKS),
  ...Object.values(CLUSTER_POLICY_MARKS),
  DATA_ANNOTATION,
]);

/** The object's labels and annotations, with this policy's claim in place of any other, and no record of data. */
export function tagsClaimedBy(policy: KubeObject | undefined, metadata: Partial<Metadata>): Tags {
  const claim = policy && tagsNaming(policyMarksOf(policy), policy.metadata);
  const isClaim = (key: string): boolean => CLAIM_KEYS.has(key);
  return {
    labels: { ...without(metadata.labels, isClaim), ...claim?.labels },
    annotations: { ...without(metadata.annotations, isClaim), ...claim?.annotations },
  };
}

export const tagsOf = ({ labels = {}, annotations = {} }: Metadata): Tags => ({ labels, annotations });

/** The JSON in an annotation. Anyone may have edited it, so it may be anything. */
export function jsonIn({ annotations }: Metadata, key: string): unknown {
  try {
    return JSON.parse(annotations?.[key] ?? 'null');
  } catch {
    return undefined;
  }
}
