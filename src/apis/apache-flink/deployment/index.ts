// FlinkDeployment: its adapter, its definition, and how a hub and the views read it.
import type { ClusterAdapter } from '../../../engines/flink/cluster/adapter.ts';
import { clusterDefinition } from '../../../engines/flink/cluster/definition.ts';
import { clusterPresenter } from '../../../engines/flink/presenter.ts';
import { columnsWith } from '../../../schema/columns.ts';
import { deploymentAdoption } from '../adoption/deployment.ts';
import { deploymentOperations } from '../operations.ts';
import { checkFlinkDeployment } from './checks.ts';
import { deploymentInterpreter } from './interpreter.ts';
import { deletionWait } from './deletion-wait.ts';
import { deploymentSchema, FLINK_DEPLOYMENTS, isCanary, type FlinkDeployment } from './schema.ts';
import { lacksBuild, readState, runningCondition, writeStatus } from '../status/write.ts';
import { toModel } from './to-model.ts';

export const flinkDeploymentAdapter: ClusterAdapter<FlinkDeployment> = {
  resource: FLINK_DEPLOYMENTS,
  clusterLabel: 'app',
  toModel,
  deletionWait,
  check: checkFlinkDeployment,
  readState,
  writeStatus,
  lacksBuild,
  adoption: deploymentAdoption,
};

const definition = clusterDefinition(flinkDeploymentAdapter, {
  shortNames: ['flinkdep'],
  schema: deploymentSchema,
  foreignFinalizers: {
    pattern: /^flinkdeployments\.flink\.apache\.org\/finalizer$/,
    removeWhileDeleting: true,
  },
  abridged: ['affinity', 'initContainers'],
  scale: {
    specReplicasPath: '.spec.taskManager.replicas',
    statusReplicasPath: '.status.taskManager.replicas',
    labelSelectorPath: '.status.taskManager.labelSelector',
  },
  isInert: isCanary,
  conditionsOf: runningCondition,
  columns: columnsWith([
    { name: 'Job Status', type: 'string', jsonPath: '.status.jobStatus.state' },
    { name: 'Lifecycle State', type: 'string', jsonPath: '.status.lifecycleState' },
  ]),
});

export const flinkDeploymentKind = {
  definition,
  interpreter: deploymentInterpreter(flinkDeploymentAdapter),
  presenter: clusterPresenter(flinkDeploymentAdapter),
  operations: deploymentOperations(flinkDeploymentAdapter),
};
