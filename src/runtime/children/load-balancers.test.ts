import { expect, test } from 'vitest';
import { FIELD_MANAGER } from '../../kube/client.ts';
import { planChildren } from './child-plan.ts';
import { asChildOf } from './ownership.ts';

const owner = { apiVersion: 'v1', kind: 'Owner', metadata: { name: 'owner', namespace: 'ns', uid: 'uid' } };
const AWS_SCHEME = { 'service.beta.kubernetes.io/aws-load-balancer-scheme': 'internal' };
const NLB = { 'service.beta.kubernetes.io/aws-load-balancer-type': 'nlb' };
const GOOGLE = { 'cloud.google.com/load-balancer-type': 'Internal' };
const AZURE = { 'service.beta.kubernetes.io/azure-load-balancer-internal': 'true' };

const service = (annotations: object = {}, spec: object = {}): any => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'ui', annotations },
  spec: { type: 'LoadBalancer', ...spec },
});
const fieldsOf = (map: object) => Object.fromEntries(Object.keys(map).map((key) => [`f:${key}`, {}]));

/** As the API server holds it, after others have added to it. */
function stored(sent: any, { annotations = {}, spec = {}, finalizers = [] as string[] } = {}) {
  const { metadata } = asChildOf(owner, sent);
  const fieldsV1 = {
    'f:metadata': { 'f:annotations': fieldsOf(metadata.annotations) },
    'f:spec': fieldsOf(sent.spec),
  };
  return {
    ...sent,
    metadata: {
      ...metadata,
      finalizers,
      annotations: { ...metadata.annotations, ...annotations },
      managedFields: [{ manager: FIELD_MANAGER, fieldsV1 }],
    },
    spec: { ...sent.spec, ...spec },
  };
}

const adopted = (address: object) => ({
  ...service(),
  metadata: { ...stored(service()).metadata, annotations: GOOGLE, managedFields: [] },
  status: { loadBalancer: { ingress: [address] } },
});
const [classA, classB] = [{ loadBalancerClass: 'a' }, { loadBalancerClass: 'b' }];
const inner = service({}, { type: 'ClusterIP' });
const cleaningUp = { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] };

test.each([
  ['becomes internal on AWS', stored(service()), service(AWS_SCHEME), 'delete'],
  ['becomes internal on Azure', stored(service()), service(AZURE), 'delete'],
  ['becomes public on Google', stored(service(GOOGLE)), service(), 'delete'],
  ['loses the type that its cleanup needs', stored(service(NLB)), inner, 'delete'],
  ['changes class', stored(service({}, classA)), service({}, classB), 'delete'],
  ['loses its class', stored(service({}, classA)), service(), 'delete'],
  ['returns before the last has gone', stored(inner, cleaningUp), service(AWS_SCHEME), 'delete'],
  [
    'was adopted on AWS, and is public',
    adopted({ hostname: 'a' }),
    service({ ...GOOGLE, ...AWS_SCHEME }),
    'delete',
  ],
  ['was adopted on Google', adopted({ ip: '10.0.0.1' }), service({ ...GOOGLE, ...AWS_SCHEME }), 'apply'],
  ['is no longer wanted', stored(service(AWS_SCHEME)), inner, 'apply'],
  ['is new', stored(inner), service(AWS_SCHEME), 'apply'],
  ['gains another annotation', stored(service(GOOGLE)), service({ ...GOOGLE, team: 'a' }), 'apply'],
  [
    'has what a webhook added',
    stored(service(), { annotations: NLB, spec: classA }),
    service({ team: 'a' }),
    'apply',
  ],
  ['has what a webhook changed', stored(service({}, classA), { spec: classB }), service({}, classA), 'apply'],
  ['is as it was', stored(service(AWS_SCHEME)), service(AWS_SCHEME), undefined],
])('a load balancer that %s', (_, live, wanted, action) =>
  expect(planChildren(owner, [live], { wanted: [wanted] })[0]?.type).toBe(action),
);
