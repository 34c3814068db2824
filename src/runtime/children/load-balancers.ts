// Clouds read some of a Service's settings only when they create its load balancer. An edit of one would
// be accepted and do nothing, and a balancer that was made public would stay so.
import type { IServiceSpec, IServiceStatus } from 'kubernetes-models/v1';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import { APPLIED_ANNOTATION } from './ownership.ts';

interface Service extends KubeObject {
  spec?: IServiceSpec;
  status?: IServiceStatus;
}

const AWS = 'service.beta.kubernetes.io/aws-load-balancer-';
const AZURE = 'service.beta.kubernetes.io/azure-';

const SCOPE_ANNOTATIONS = [
  `${AWS}internal`,
  `${AWS}scheme`,
  'cloud.google.com/load-balancer-type',
  'networking.gke.io/load-balancer-type',
  `${AZURE}load-balancer-internal`,
];

const CREATION_ANNOTATIONS = [
  ...SCOPE_ANNOTATIONS,
  ...['type', 'name', 'subnets', 'eip-allocations', 'private-ipv4-addresses', 'ipv6-addresses'].map(
    (name) => AWS + name,
  ),
  'cloud.google.com/l4-rbs',
  'cloud.google.com/network-tier',
  'networking.gke.io/internal-load-balancer-subnet',
  `${AZURE}load-balancer-internal-subnet`,
  `${AZURE}load-balancer-resource-group`,
  `${AZURE}load-balancer-mode`,
  `${AZURE}pip-prefix-id`,
];

/** A cloud keeps its finalizer until the balancer has gone, which is some time after the type has changed. */
function hasBalancer({ spec, metadata }: Service): boolean {
  const isCleaningUp = metadata.finalizers?.some((name) => /load-balancer|service\.k8s\.aws/.test(name));
  return spec?.type === 'LoadBalancer' || Boolean(isCleaningUp);
}

/** Whether Spillway set this field. A field that a webhook or a person added would come back on a new Service. */
function isSetByUs({ metadata }: Service, path: string[]): boolean {
  return (metadata.managedFields ?? []).some(
    ({ manager, fieldsV1 }) =>
      manager === FIELD_MANAGER &&
      path.reduce<unknown>((fields, name) => isRecord(fields) && fields[`f:${name}`], fieldsV1),
  );
}

/**
 * Whether another operator made this balancer, and it is already internal. Those operators mark a balancer as
 * internal for Google alone, so on AWS, where a balancer has a host name, it is still public.
 */
function isAdoptedAndInternal({ metadata: { annotations = {} }, status }: Service): boolean {
  return (
    !annotations[APPLIED_ANNOTATION] &&
    SCOPE_ANNOTATIONS.some((key) => /^(true|internal)$/i.test(annotations[key] ?? '')) &&
    !status?.loadBalancer?.ingress?.some(({ hostname }) => hostname)
  );
}

/** Whether only a new Service can get the load balancer that is wanted. `wanted` is as it would be sent. */
export function needsNewBalancer(live: Service, wanted: Service): boolean {
  if (live.kind !== 'Service' || !hasBalancer(live)) return false;
  const [was = {}, is = {}] = [live.metadata.annotations, wanted.metadata.annotations];
  // If the rendered Service is unchanged, any difference is another writer's, and a new Service might get it again.
  if (was[APPLIED_ANNOTATION] === is[APPLIED_ANNOTATION]) return false;
  const isWanted = wanted.spec?.type === 'LoadBalancer';
  if (live.spec?.type !== 'LoadBalancer') return isWanted;

  const changes = (path: string[], before: string | undefined, after: string | undefined): boolean =>
    before !== after && (after !== undefined || isSetByUs(live, path));
  const isEdited = (key: string): boolean => changes(['metadata', 'annotations', key], was[key], is[key]);
  // AWS uses this annotation to find the balancer that it must delete.
  if (!isWanted) return isEdited(`${AWS}type`);
  const keys = isAdoptedAndInternal(live)
    ? CREATION_ANNOTATIONS.filter((key) => key in was || !SCOPE_ANNOTATIONS.includes(key))
    : CREATION_ANNOTATIONS;
  return (
    keys.some(isEdited) ||
    changes(['spec', 'loadBalancerClass'], live.spec.loadBalancerClass, wanted.spec?.loadBalancerClass)
  );
}
