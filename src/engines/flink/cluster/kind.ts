import type { Kind } from '../../../api/kind.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings.ts';
import { checkCluster } from '../checks/cluster.ts';
import { clusterSchema, FLINK_CLUSTERS, type FlinkCluster } from '../model/cluster.ts';
import { withOneMode } from '../model/mode.ts';
import { firstChildren } from './first-launch.ts';

const zoneOf = (manager: string): string =>
  String.raw`.spec.${manager}.nodeSelector.topology\.kubernetes\.io/zone`;

export const flinkClusterKind: Kind<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  shortNames: ['fc', 'fcs'],
  schema: clusterSchema,
  columns: [
    { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Reason', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
    { name: 'Status', type: 'string', jsonPath: '.status.state' },
    { name: 'Job', type: 'string', jsonPath: '.status.components.job.state' },
    { name: 'TMs', type: 'string', jsonPath: '.status.components.taskManager.ready' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'Version', type: 'string', priority: 1, jsonPath: '.spec.flinkVersion' },
    { name: 'Image', type: 'string', priority: 1, jsonPath: '.spec.image.name' },
    { name: 'JMs', type: 'string', priority: 1, jsonPath: '.status.components.jobManager.ready' },
    { name: 'JM Zone', type: 'string', priority: 1, jsonPath: zoneOf('jobManager') },
    { name: 'TM Zone', type: 'string', priority: 1, jsonPath: zoneOf('taskManager') },
    {
      name: 'Message',
      type: 'string',
      priority: 1,
      jsonPath: '.status.conditions[?(@.type=="Ready")].message',
    },
  ],
  scale: {
    specReplicasPath: '.spec.taskManager.replicas',
    statusReplicasPath: '.status.components.taskManager.replicas',
    labelSelectorPath: '.status.components.taskManager.selector',
  },
  check: checkCluster,
  render: (cluster) => firstChildren({ ...cluster, spec: withOneMode(cluster.spec) }, DEFAULT_SETTINGS),
};
