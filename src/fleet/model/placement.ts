// The fields that a policy states and a binding copies.
import { embedded } from '../../schema/embedded.ts';
import { labelSelector } from '../../schema/labels.ts';
import {
  choice,
  defaulted,
  flag,
  ignored,
  integer,
  list,
  object,
  refused,
  required,
  text,
  textList,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import { API_VERSION_PATTERN } from '../../kube/discovery.ts';

export const NOT_EMPTY = { minLength: 1 };
export const time = (description: string): Field<string> => text(description, { format: 'date-time' });

/** An object whose members are not checked. */
export const anyObject = <T extends object = Record<string, unknown>>(description: string): Field<T> => ({
  type: 'object',
  description,
  'x-kubernetes-preserve-unknown-fields': true,
});

export const resourceSelector = object('Objects of one kind.', {
  apiVersion: required(text('Their API version.', { pattern: API_VERSION_PATTERN })),
  kind: required(text('Their kind.', NOT_EMPTY)),
  namespace: text("Their namespace. In a namespaced policy, only the policy's own."),
  name: text('The name of one object. With it, labelSelector has no effect.'),
  labelSelector,
});

const affinityFields = {
  labelSelector,
  fieldSelector: object("Requirements on a cluster's topology.", {
    matchExpressions: list(
      'All must hold.',
      object('A requirement.', {
        key: required(choice('The field.', ['provider', 'region', 'zone'])),
        operator: required(choice('The test.', ['In', 'NotIn'])),
        values: textList('The values.'),
      }),
    ),
  }),
  clusterNames: textList('Only these clusters.'),
  exclude: textList('Never these clusters.'),
};

export const affinity = object(
  'Clusters. All parts must hold, and with none it means every cluster.',
  affinityFields,
);

const placement = object('Where the objects go.', {
  clusterAffinity: affinity,
  clusterAffinities: list(
    'Groups of clusters, in order of preference. Work stays in its group while that fits.',
    object('A group.', {
      affinityName: required(text('Its name, of at most 32 characters.', NOT_EMPTY)),
      ...affinityFields,
      overflowAffinities: refused(
        list('Groups to fill once this one is full.', anyObject('A group.')),
        'list those clusters in this group, or as a later one',
      ),
    }),
  ),
  clusterTolerations: list('Taints of clusters to tolerate.', embedded('Toleration', 'A toleration.')),
  spreadConstraints: list(
    'How many clusters and regions to use.',
    object('A constraint.', {
      spreadByField: choice('What to count. cluster if absent.', ['cluster', 'region', 'zone', 'provider']),
      spreadByLabel: refused(text('A label whose values to count.'), 'use spreadByField'),
      minGroups: integer('The fewest. 1 if absent.', { minimum: 0 }),
      maxGroups: integer('The most. No limit if absent or 0.', { minimum: 0 }),
    }),
  ),
  replicaScheduling: object('How replicas are shared out. If absent, every cluster gets them all.', {
    replicaSchedulingType: defaulted(
      choice('Whether each cluster gets all replicas, or a share.', ['Duplicated', 'Divided']),
      'Divided',
    ),
    replicaDivisionPreference: choice('By weight, or into as few clusters as possible. Weighted if absent.', [
      'Aggregated',
      'Weighted',
    ]),
    weightPreference: object('The weights. Equal if absent.', {
      staticWeightList: list(
        'Fixed weights. A cluster that none names gets nothing.',
        object('A weight.', {
          targetCluster: required(affinity),
          weight: required(
            integer('The weight of each of those clusters.', {
              format: 'int64',
              minimum: 1,
              maximum: 2 ** 31 - 1,
            }),
          ),
        }),
      ),
      dynamicWeight: choice('Weigh by free capacity. It replaces staticWeightList.', ['AvailableReplicas']),
    }),
  }),
  workloadAffinity: refused(
    anyObject('Rules to join or avoid other workloads.'),
    'give those workloads the same, or separate, cluster affinities',
  ),
});

const statePreservation = object(
  "Values from the failed copy's status, which become labels of the new copy.",
  {
    rules: required(
      list(
        'One for each label.',
        object('A rule.', {
          aliasLabelName: required(text('The label.')),
          jsonPath: required(text('A template over the status, such as {.components.job.id}.', NOT_EMPTY)),
        }),
      ),
    ),
  },
);

export const purgeMode = choice(
  'When the old copy goes: before the new one is made, once that is healthy, or never. Immediately and Graciously are the old names of the first two.',
  ['Directly', 'Gracefully', 'Never', 'Immediately', 'Graciously'],
);

const failover = object('When to leave a cluster.', {
  application: object('Leave a cluster in which the copy stays unhealthy.', {
    decisionConditions: required(
      object('When a copy counts as failed.', {
        tolerationSeconds: defaulted(
          integer('How long it may be unhealthy without a break.', { minimum: 0 }),
          300,
        ),
      }),
    ),
    purgeMode: defaulted(purgeMode, 'Gracefully'),
    gracePeriodSeconds: integer(
      'With Gracefully, how long to wait for the new copy to be healthy. 600 if absent.',
      { minimum: 1 },
    ),
    statePreservation,
  }),
  cluster: object('Leave a cluster that stays unreachable: after 30 s, or as clusterTolerations say.', {
    purgeMode: defaulted(
      choice('When the old copy goes: before the new one is made, or once that is healthy.', [
        'Directly',
        'Gracefully',
        'Immediately',
        'Graciously',
      ]),
      'Gracefully',
    ),
    statePreservation,
  }),
});

export const suspensionFields = {
  dispatching: flag('Create, update and repair nothing in any cluster. Deletion still goes through.'),
  dispatchingOnClusters: object('The same, for some clusters.', {
    clusterNames: textList('Those clusters.'),
  }),
};

export const dispatchFields = {
  placement,
  failover,
  propagateDeps: flag('Whether the ConfigMaps, Secrets and other objects that a workload names go with it.'),
  conflictResolution: defaulted(
    choice("What to do about an object in a member that is not this hub's.", ['Abort', 'Overwrite']),
    'Abort',
  ),
  preserveResourcesOnDeletion: flag('Whether the copies stay in the members when their Work is deleted.'),
  schedulerName: refused(text('The scheduler.'), 'there is only the built-in one; remove the field', [
    'default-scheduler',
    '',
  ]),
};

export const schedulePriority = ignored(
  anyObject('Priority in the scheduling queue.'),
  'bindings are scheduled in order of arrival',
);

export type ResourceSelector = Infer<typeof resourceSelector>;
export type Affinity = Infer<typeof affinity>;
export type Placement = Infer<typeof placement>;
export type Failover = Infer<typeof failover>;
export type StatePreservation = Infer<typeof statePreservation>;

/** The groups of clusters that a placement allows, in order. One that names none allows every cluster. */
export function affinitiesOf(rules: Placement | undefined): (Affinity & { affinityName?: string })[] {
  const { clusterAffinity, clusterAffinities = [] } = rules ?? {};
  return clusterAffinities.length > 0 ? clusterAffinities : [clusterAffinity ?? {}];
}

export function purgeOf(mode: Infer<typeof purgeMode> | undefined): 'Directly' | 'Gracefully' | 'Never' {
  if (mode === 'Immediately') return 'Directly';
  return mode === undefined || mode === 'Graciously' ? 'Gracefully' : mode;
}
