// Builders for the Kubernetes objects that applications and clusters both have.
import type { IContainer, IPodSpec } from 'kubernetes-models/v1';
import type { KubeObject, Labels, Resource } from '../../../schema/object.ts';

export interface ChildMetadata {
  name: string;
  labels?: Labels;
  annotations?: Labels;
}

/** A child whose labels are the user's with `own` laid over them. */
export function child<Body extends object>(
  { apiVersion, kind }: Resource,
  { name, labels, annotations }: ChildMetadata,
  own: Labels,
  body: Body,
): KubeObject & Body {
  return { apiVersion, kind, metadata: { name, labels: { ...labels, ...own }, annotations }, ...body };
}

/** Forbids gaining privileges, unless the container says otherwise or asks for what Kubernetes says implies it. */
export function withoutPrivilegeEscalation<T extends Partial<IContainer>>(container: T): T {
  const { securityContext } = container;
  const isPrivileged =
    securityContext?.privileged ||
    securityContext?.capabilities?.add?.some((name) => name.endsWith('SYS_ADMIN'));
  return isPrivileged
    ? container
    : { ...container, securityContext: { allowPrivilegeEscalation: false, ...securityContext } };
}

/**
 * A pod's grace period is never 0, which makes any deletion one by force: the pod object goes, though the pod
 * may still run.
 */
export function gracePeriodOf({
  terminationGracePeriodSeconds: seconds,
}: Pick<IPodSpec, 'terminationGracePeriodSeconds'> = {}): number | undefined {
  return seconds === 0 ? 1 : seconds;
}

/** Undefined in place of an empty list or map, which would only clutter what is rendered. */
export function unlessEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

/** The children as `spillway render` prints them: in their namespace, and without the Secret. */
export function forDisplay(owner: KubeObject, children: KubeObject[]): KubeObject[] {
  const { namespace } = owner.metadata;
  return children
    .filter(({ kind }) => kind !== 'Secret')
    .map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }));
}
