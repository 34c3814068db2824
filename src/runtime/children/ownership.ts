import { digest } from '../../schema/json.ts';
import { controllerOf, keyOf, type KubeObject, type OwnerReference } from '../../schema/object.ts';

/** On everything that we make, so that watches can leave out the rest of the cluster. */
export const OWNER_KIND_LABEL = 'spillway.dev/owner-kind';
/** Changes with anything that we want of an object, and so reveals a field that is no longer wanted. */
export const APPLIED_ANNOTATION = 'spillway.dev/applied';

export function kindAndName({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}

/** The key of the object's controller, if that is of the given kind. */
export function ownerKeyOf(object: KubeObject, kind: string): string | undefined {
  const owner = controllerOf(object);
  return owner?.kind === kind ? keyOf({ namespace: object.metadata.namespace, name: owner.name }) : undefined;
}

export function isOwnedBy(object: KubeObject, owner: KubeObject): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid = '' } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** The child as it is sent. Nothing else of the owner's is copied, so GitOps tools never take it for theirs. */
export function asChildOf<T extends KubeObject>(owner: KubeObject, child: T): T {
  const { kind, metadata } = owner;
  return {
    ...child,
    metadata: {
      ...child.metadata,
      namespace: metadata.namespace,
      labels: { ...child.metadata.labels, [OWNER_KIND_LABEL]: kind },
      annotations: { ...child.metadata.annotations, [APPLIED_ANNOTATION]: digest(child, 16) },
      ownerReferences: [referenceTo(owner)],
    },
  };
}
