// SparkCluster: its definition, and its adapter to the Spark engine.
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { renderCluster } from '../../../engines/spark/cluster/render.ts';
import type { SparkClusterAdapter } from '../../../engines/spark/model/cluster.ts';
import { forDisplay } from '../../../engines/spark/model/objects.ts';
import { masterPrivatePorts } from '../../../engines/spark/private-ports.ts';
import { CLUSTER_LABEL } from '../names.ts';
import { ABRIDGED, sparkColumnsWith } from '../schema.ts';
import { needsAdoption, planAdoption } from './adoption.ts';
import { checkCluster } from './checks.ts';
import { clusterSchema, SPARK_CLUSTERS, type SparkCluster } from './schema.ts';
import { readState, toStatus } from './status.ts';
import { toClusterModel } from './to-model.ts';

export const sparkClusterKind: ResourceDefinition<SparkCluster> = {
  resource: SPARK_CLUSTERS,
  olderVersions: ['v1beta1'],
  shortNames: ['sparkcluster'],
  schema: clusterSchema,
  abridged: ABRIDGED,
  columns: sparkColumnsWith({ name: 'Workers', type: 'integer', jsonPath: '.status.workers.registered' }),
  check: checkCluster,
  privatePorts: (cluster) => masterPrivatePorts(toClusterModel(cluster)),
  foreignFinalizers: { pattern: /^sparkclusters\.spark\.apache\.org\/finalizer$/, removeWhileDeleting: true },
  render: (cluster) => forDisplay(cluster, renderCluster(toClusterModel(cluster))),
};

export const clusterAdapter: SparkClusterAdapter<SparkCluster> = {
  definition: sparkClusterKind,
  nameLabel: CLUSTER_LABEL,
  toModel: toClusterModel,
  readState,
  toStatus,
  adoption: { isNeeded: needsAdoption, plan: planAdoption },
};
