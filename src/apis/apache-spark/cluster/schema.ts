// The schema of SparkCluster.
import type { CommonStatus } from '../../../schema/conditions.ts';
import { embedded } from '../../../schema/embedded.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import {
  ignored,
  integer,
  object,
  required,
  text,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { MAX_REPLICAS } from '../../../manifests/limits.ts';
import { childMetadataFields, commonSpecFields, historyFields } from '../schema.ts';
import type { StateHistory } from '../history.ts';
import { GROUP } from '../names.ts';

export const SPARK_CLUSTERS: Resource = {
  apiVersion: `${GROUP}/v1`,
  kind: 'SparkCluster',
  plural: 'sparkclusters',
};

/** The last two are the Apache operator's, for a cluster that it could not create. */
const CLUSTER_STATES = ['Submitted', 'RunningHealthy', 'SchedulingFailure', 'Failed'] as const;

const childMetadata = object('The labels and annotations.', {
  ...childMetadataFields,
  name: ignored(text('Its name.'), 'children are named after the cluster'),
});

const roleFields = {
  statefulSetMetadata: childMetadata,
  statefulSetSpec: embedded(
    'StatefulSetSpec',
    'The StatefulSet to start from. Its container named master or worker runs Spark.',
  ),
  serviceMetadata: childMetadata,
  serviceSpec: embedded('ServiceSpec', 'The Service to start from. With no type, it is headless.'),
};

const workers = (description: string, limit?: number): Field<number, true> =>
  required(integer(description, { minimum: 0, limit }));

export const clusterSpecSchema = object('The cluster to run.', {
  ...commonSpecFields,
  clusterTolerations: required(
    object('The size of the cluster.', {
      instanceConfig: required(
        object('If minWorkers is below maxWorkers, an autoscaler chooses between them.', {
          initWorkers: workers(
            'How many workers there are; with an autoscaler, only at first.',
            MAX_REPLICAS,
          ),
          minWorkers: workers(
            'The fewest. From 1, a disruption budget keeps one worker running.',
            MAX_REPLICAS,
          ),
          maxWorkers: workers('The most.'),
        }),
      ),
    }),
  ),
  masterSpec: object('The master.', roleFields),
  workerSpec: object('The workers.', {
    ...roleFields,
    horizontalPodAutoscalerSpec: embedded(
      'HorizontalPodAutoscalerSpec',
      "The autoscaler's metrics and behaviour.",
    ),
  }),
});

const workerCounts = object('The workers.', {
  wanted: integer('How many there should be.'),
  registered: integer('How many the master counts as alive.'),
});

export const clusterSchema = object('A standalone Spark cluster: a master and its workers.', {
  spec: required(clusterSpecSchema),
  status: object('What the operator has seen.', { ...historyFields(CLUSTER_STATES), workers: workerCounts }),
});

export type SparkClusterSpec = Infer<typeof clusterSpecSchema>;

export interface SparkClusterStatus extends CommonStatus, StateHistory {
  workers?: Infer<typeof workerCounts>;
}

export interface SparkCluster extends KubeObject {
  spec: SparkClusterSpec;
  status?: SparkClusterStatus;
}
