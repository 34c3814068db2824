import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { clusterSchema, SPARK_CLUSTERS, type SparkCluster } from '../model/cluster.ts';
import { ABRIDGED, sparkColumnsWith } from '../model/fields.ts';
import { forDisplay } from '../model/objects.ts';
import { masterPrivatePorts } from '../private-ports.ts';
import { checkCluster } from './checks.ts';
import { renderCluster } from './render.ts';

export const sparkClusterKind: ResourceDefinition<SparkCluster> = {
  resource: SPARK_CLUSTERS,
  olderVersions: ['v1beta1'],
  shortNames: ['sparkcluster'],
  schema: clusterSchema,
  abridged: ABRIDGED,
  columns: sparkColumnsWith({ name: 'Workers', type: 'integer', jsonPath: '.status.workers.registered' }),
  check: checkCluster,
  privatePorts: masterPrivatePorts,
  foreignFinalizers: { pattern: /^sparkclusters\.spark\.apache\.org\/finalizer$/, removeWhileDeleting: true },
  render: (cluster) => forDisplay(cluster, renderCluster(cluster)),
};
