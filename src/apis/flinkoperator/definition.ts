// FlinkCluster's CRD.
import { clusterDefinition } from '../../engines/flink/cluster/definition.ts';
import { columnsWith } from '../../schema/columns.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import { flinkClusterAdapter } from './adapter.ts';
import { clusterSchema, type FlinkCluster } from './resource.ts';

const zoneOf = (manager: string): string =>
  String.raw`.spec.${manager}.nodeSelector.topology\.kubernetes\.io/zone`;

export const flinkClusterDefinition: ResourceDefinition<FlinkCluster> = clusterDefinition(
  flinkClusterAdapter,
  {
    shortNames: ['fc', 'fcs'],
    schema: clusterSchema,
    abridged: ['podTemplate'],
    columns: columnsWith(
      [
        { name: 'Status', type: 'string', jsonPath: '.status.state' },
        { name: 'Job', type: 'string', jsonPath: '.status.components.job.state' },
        { name: 'TMs', type: 'string', jsonPath: '.status.components.taskManager.ready' },
      ],
      [
        { name: 'Version', type: 'string', jsonPath: '.spec.flinkVersion' },
        { name: 'Image', type: 'string', jsonPath: '.spec.image.name' },
        { name: 'JMs', type: 'string', jsonPath: '.status.components.jobManager.ready' },
        { name: 'JM Zone', type: 'string', jsonPath: zoneOf('jobManager') },
        { name: 'TM Zone', type: 'string', jsonPath: zoneOf('taskManager') },
      ],
    ),
    scale: {
      specReplicasPath: '.spec.taskManager.replicas',
      statusReplicasPath: '.status.components.taskManager.replicas',
      labelSelectorPath: '.status.components.taskManager.selector',
    },
  },
);
