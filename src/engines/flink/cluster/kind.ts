import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { checkCluster } from '../checks/cluster.ts';
import { clusterSchema, FLINK_CLUSTERS, type FlinkCluster } from '../model/cluster.ts';
import { withOneMode } from '../model/mode.ts';
import { renderFirstLaunch } from './first-launch.ts';
import { flinkPrivatePorts } from './private-ports.ts';
import { clusterProtection } from './protection.ts';

const zoneOf = (manager: string): string =>
  String.raw`.spec.${manager}.nodeSelector.topology\.kubernetes\.io/zone`;

export const flinkClusterKind: ResourceDefinition<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  shortNames: ['fc', 'fcs'],
  schema: clusterSchema,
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
  check: checkCluster,
  privatePorts: flinkPrivatePorts,
  protectionOf: ({ spec }, { hasFailover }) =>
    clusterProtection(withOneMode(spec), { guardImage: DEFAULT_SETTINGS.guardImage, hasFailover }),
  // Without the Secret, which holds passwords and keys.
  render: (cluster) =>
    renderFirstLaunch({ ...cluster, spec: withOneMode(cluster.spec) }, DEFAULT_SETTINGS).filter(
      ({ kind }) => kind !== 'Secret',
    ),
};
