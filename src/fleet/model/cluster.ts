// The schema of Clusters, and the view of a member that planners use.
import { commonStatusFields, type Condition } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import {
  choice,
  flag,
  ignored,
  integer,
  list,
  object,
  refused,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import { anyObject, NOT_EMPTY, time } from './placement.ts';
import { taintFields } from './policies.ts';

export const quantities = (description: string): Field<Record<string, string | number>> => ({
  type: 'object',
  description,
  additionalProperties: { 'x-kubernetes-int-or-string': true },
});

const secretRef = object('A Secret on the hub, with the keys token and caBundle.', {
  namespace: required(text('Its namespace.', NOT_EMPTY)),
  name: required(text('Its name.', NOT_EMPTY)),
});

const taint = object('A taint.', { ...taintFields, timeAdded: time('Set by the hub on a NoExecute taint.') });
const DIRECT_ONLY = 'the hub connects directly; give it a route to apiEndpoint';

export const clusterSpec = object('How to reach the member, and where it is.', {
  id: text('What tells it from every other cluster: the UID of its kube-system namespace.'),
  syncMode: required(
    refused(
      choice('Who calls whom.', ['Push', 'Pull']),
      'pull mode needs an agent in the member; use "spillway join"',
      ['Push'],
    ),
  ),
  apiEndpoint: text('The https:// address of its API server.'),
  secretRef,
  impersonatorSecretRef: ignored(secretRef, 'the hub serves no proxy to its members'),
  insecureSkipTLSVerification: flag("Whether to accept any certificate as the API server's."),
  tlsServerName: text(
    "The name to expect in the API server's certificate. The host of apiEndpoint if absent.",
  ),
  proxyURL: refused(text('A proxy to reach it through.'), DIRECT_ONLY, ['']),
  proxyHeader: refused(textMap('Headers for that proxy.'), DIRECT_ONLY),
  provider: text('Its cloud provider.'),
  region: text('Its region.'),
  zones: textList('Its zones.'),
  zone: text('Deprecated: its zone, if zones is empty.'),
  taints: list('What keeps work away, unless a policy tolerates it.', taint),
  resourceModels: ignored(
    list('Grades of free node capacity.', anyObject('A grade.')),
    'capacity is summed over the ready nodes',
  ),
});

export const clusterStatus = object('What the hub last saw.', {
  ...commonStatusFields,
  kubernetesVersion: text('The version of its API server.'),
  leftovers: object('Objects with data that the hub has left there, and manages no more.', {
    count: required(integer('How many.')),
    names: required(textList('The first 20.')),
  }),
  apiEnablements: list(
    'The kinds that it serves.',
    object('One API version.', {
      groupVersion: required(text('Its name.')),
      resources: list(
        'Its kinds.',
        object('A kind.', { name: required(text('Its plural.')), kind: required(text('Its name.')) }),
      ),
    }),
  ),
  nodeSummary: object('Its nodes.', {
    totalNum: integer('All of them.'),
    readyNum: integer('The ready ones.'),
  }),
  resourceSummary: object('Its capacity. What is free is the first, less the other two.', {
    allocatable: quantities('What the ready, uncordoned nodes offer.'),
    allocating: quantities('What pods with no node yet ask for.'),
    allocated: quantities('What the pods on those nodes ask for.'),
  }),
});

export type MemberClusterStatus = Infer<typeof clusterStatus>;
export type Taint = Infer<typeof taint>;

export interface Cluster extends KubeObject {
  spec: Infer<typeof clusterSpec>;
  status?: MemberClusterStatus;
}

/** A cluster as planners see it. */
export interface MemberView {
  name: string;
  cluster: Cluster;
  isReady: boolean;
  /** Whether this process has probed it yet. Until then, `isReady` is what status says. */
  isProbed: boolean;
  /** For a member that does not answer: the time of its last good probe. Unset if the hub's credentials are at fault. */
  downSince?: number;
  /** When a member that came back may take evicted work. Others may be about to come back too. */
  steadyAt?: number;
}

export function zonesOf({ spec }: Cluster): string[] {
  return spec.zones?.length ? spec.zones : [spec.zone || []].flat();
}

export const readyConditionOf = ({ status }: Cluster): Condition | undefined =>
  status?.conditions?.find(({ type }) => type === 'Ready');

export const stallOf = ({ status }: Cluster): Condition | undefined =>
  status?.conditions?.find((condition) => condition.type === 'Stalled' && condition.status === 'True');

export const isReportedReady = (cluster: Cluster): boolean => readyConditionOf(cluster)?.status === 'True';
