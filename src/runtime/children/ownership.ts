// How a child is marked with its owner, and how the owner is found again.
import type { Source } from '../../kube/cache.ts';
import { isSameKind, kindLabelOf, type TypeMeta } from '../../schema/group-kind.ts';
import { digest } from '../../schema/json.ts';
import {
  controllerOf,
  keyOf,
  type KubeObject,
  type Labels,
  type OwnerReference,
} from '../../schema/object.ts';

/** Every child has this label, so that watches can leave out the rest of the cluster. */
export const OWNER_KIND_LABEL = 'spillway.dev/owner-kind';
/** A digest of the child as it was rendered. It reveals a removed field, which a comparison of fields would miss. */
export const APPLIED_ANNOTATION = 'spillway.dev/applied';

export const ownerLabels = (owner: TypeMeta): Labels => ({ [OWNER_KIND_LABEL]: kindLabelOf(owner) });

/** Selects the children of every object of this kind. */
export const ownerSelector = (owner: TypeMeta): string => `${OWNER_KIND_LABEL}=${kindLabelOf(owner)}`;

/** The part of a `Source` that watches a kind's children, and wakes the owner of each. */
export const ownedBy = (owner: TypeMeta): Required<Pick<Source, 'labelSelector' | 'groupOf'>> => ({
  labelSelector: ownerSelector(owner),
  groupOf: (child) => ownerKeyOf(child, owner),
});

export function kindAndName({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}

/** The key of the object's controller, if that is of the given group and kind. */
export function ownerKeyOf(object: KubeObject, type: TypeMeta): string | undefined {
  const owner = controllerOf(object);
  return owner && isSameKind(owner, type)
    ? keyOf({ namespace: object.metadata.namespace, name: owner.name })
    : undefined;
}

export function isOwnedBy(object: KubeObject, owner: KubeObject): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid = '' } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/**
 * The child as it is sent. The owner's labels and annotations are not copied, or a GitOps tool would prune the
 * child.
 */
export function asChildOf<T extends KubeObject>(owner: KubeObject, child: T): T {
  return {
    ...child,
    metadata: {
      ...child.metadata,
      namespace: owner.metadata.namespace,
      labels: { ...child.metadata.labels, ...ownerLabels(owner) },
      annotations: { ...child.metadata.annotations, [APPLIED_ANNOTATION]: digest(child, 16) },
      ownerReferences: [referenceTo(owner)],
    },
  };
}
