// The schema of ResourceBindings and ClusterResourceBindings.
import { commonStatusFields } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import {
  flag,
  integer,
  list,
  object,
  openChoice,
  refused,
  required,
  text,
  textList,
  textMap,
  type Infer,
} from '../../schema/builders.ts';
import { moveStatus } from '../../contracts/handover.ts';
import { quantities } from './cluster.ts';
import {
  anyObject,
  dispatchFields,
  NOT_EMPTY,
  purgeMode,
  schedulePriority,
  suspensionFields,
  time,
} from './placement.ts';
import { copyStatusFields } from './work.ts';

const target = object('A cluster.', {
  name: required(text('Its name.', NOT_EMPTY)),
  replicas: integer('Its share.', { minimum: 0 }),
});

const requirements = object('What one replica needs.', { resourceRequest: quantities('Its requests.') });

const evictionTask = object('A cluster that is being left.', {
  fromCluster: required(text('The cluster.')),
  producer: required(text('Who decided it.')),
  reason: required(text('A stable code for the cause.')),
  message: text('The cause.'),
  purgeMode,
  replicas: integer('Its share until then.'),
  gracePeriodSeconds: integer('How long the task may last. 600 if absent.'),
  suppressDeletion: flag('Keeps the old copy until it is set to false.'),
  preservedLabelState: textMap('Labels for the new copy.'),
  clustersBeforeFailover: textList('Clusters that do not get those labels.'),
  creationTimestamp: time('When it was decided.'),
  previous: object('What to return to if the eviction is called off.', {
    clusters: required(list('The clusters and their shares.', target)),
    affinityName: text('Their group.'),
  }),
});

export const bindingSpec = object('One template, and where it goes. The hub writes this.', {
  resource: required(
    object("The template, in the binding's own namespace.", {
      apiVersion: required(text('Its API version.')),
      kind: required(text('Its kind.')),
      namespace: text('Its namespace.'),
      name: required(text('Its name.')),
      uid: text('Its UID.'),
      resourceVersion: text('Written only by other control planes.'),
    }),
  ),
  ...dispatchFields,
  suspension: object('Holds back changes.', {
    ...suspensionFields,
    scheduling: flag('Leave clusters as it is.'),
  }),
  replicas: integer('The replicas to share out.', { minimum: 0 }),
  replicaRequirements: requirements,
  components: list(
    'The pods of a kind that cannot be divided.',
    object('Pods that are alike.', {
      name: required(text('Their role.')),
      replicas: required(integer('How many.')),
      replicaRequirements: requirements,
    }),
  ),
  clusters: list('Where it is scheduled.', target),
  requiredBy: list(
    'The bindings that depend on this one.',
    object('A binding.', {
      namespace: text('Its namespace.'),
      name: required(text('Its name.')),
      clusters: list('Where it is, or is going.', target),
    }),
  ),
  gracefulEvictionTasks: list('Evictions under way.', evictionTask),
  rescheduleTriggeredAt: time('Each new value asks for one fresh schedule, from the first affinity.'),
  schedulePriority,
  workloadAffinityGroups: refused(anyObject('Groups for workloadAffinity.'), 'use cluster affinities'),
});

const copyStatus = object('One copy.', {
  clusterName: required(text('Its cluster.')),
  applied: flag('Whether the member has the present Work.'),
  appliedMessage: text('Why not.'),
  ...copyStatusFields,
});

export const bindingStatus = object(
  'How far it has got. It also has the conditions Scheduled, FullyApplied, EvictionHeld and FailoverReady.',
  {
    ...commonStatusFields,
    schedulerObservedGeneration: integer('The generation that was last scheduled.', { format: 'int64' }),
    schedulerObservingAffinityName: text('The group of clusterAffinities in use.'),
    lastScheduledTime: time('When it was last scheduled.'),
    aggregatedStatus: list('The copies, by cluster name.', copyStatus),
    move: moveStatus,
    check: object('The outcome of "spillway failover check", while that runs.', {
      id: required(text('When it was asked for.')),
      standbys: required(
        list(
          'The other members that the placement allows.',
          object('A member.', {
            cluster: required(text('Its name.')),
            result: required(openChoice(['Pending', 'Passed', 'Failed'])),
            message: text('Why.'),
          }),
        ),
      ),
    }),
  },
);

export type Target = Infer<typeof target>;
export type EvictionTask = Infer<typeof evictionTask>;
export type BindingSpec = Infer<typeof bindingSpec>;
export type BindingStatus = Infer<typeof bindingStatus>;
export type CopyStatus = Infer<typeof copyStatus>;

export interface Binding extends KubeObject {
  spec: BindingSpec;
  status?: BindingStatus;
}

/** The scheduled clusters, then those of dependants. The first entry for a name wins. */
export function targetsOf({ clusters = [], requiredBy = [] }: BindingSpec): Target[] {
  const all = [...clusters, ...requiredBy.flatMap((parent) => parent.clusters ?? [])];
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}

export const wantsFailover = ({ failover }: BindingSpec): boolean =>
  Boolean(failover?.cluster ?? failover?.application);

export function isSuspendedIn({ suspension }: BindingSpec, cluster: string): boolean {
  return (
    suspension?.dispatching === true ||
    (suspension?.dispatchingOnClusters?.clusterNames?.includes(cluster) ?? false)
  );
}
