// FlinkDeployment, as the Apache Flink Kubernetes Operator defines it, in standalone mode only.
import type { Api } from '../../contracts/api.ts';
import type { ClusterAdapter } from '../../engines/flink/cluster/adapter.ts';
import { clusterApi } from '../../engines/flink/cluster/api.ts';
import { clusterDefinition } from '../../engines/flink/cluster/definition.ts';
import { clusterInterpreter } from '../../engines/flink/cluster/interpreter.ts';
import { clusterPresenter } from '../../engines/flink/presenter.ts';
import { columnsWith } from '../../schema/columns.ts';
import { checkFlinkDeployment } from './checks.ts';
import { deploymentSchema, FLINK_DEPLOYMENTS, type FlinkDeployment } from './schema.ts';
import { readState, writeStatus } from './status.ts';
import { toModel } from './to-model.ts';

const flinkDeploymentAdapter: ClusterAdapter<FlinkDeployment> = {
  resource: FLINK_DEPLOYMENTS,
  clusterLabel: 'app',
  toModel,
  check: checkFlinkDeployment,
  readState,
  writeStatus,
};

const definition = clusterDefinition(flinkDeploymentAdapter, {
  shortNames: ['flinkdep'],
  schema: deploymentSchema,
  insteadOfAdoption:
    "Spillway cannot take a FlinkDeployment over. While Apache's operator still runs, stop the job with a savepoint and delete the resource. Then create it under Spillway's CRD, with spec.job.initialSavepointPath",
  abridged: ['affinity', 'initContainers'],
  columns: columnsWith([
    { name: 'Job Status', type: 'string', jsonPath: '.status.jobStatus.state' },
    { name: 'Lifecycle State', type: 'string', jsonPath: '.status.lifecycleState' },
  ]),
});

const interpreter = clusterInterpreter(flinkDeploymentAdapter, ({ spec }) => {
  if (spec.job) spec.job.state = 'suspended';
});

export const apacheFlinkApi: Api = {
  group: 'flink.apache.org',
  // Apache's own CRD has the same name, so no default may install this one.
  activation: 'opt-in',
  kinds: [{ definition, interpreter, presenter: clusterPresenter(flinkDeploymentAdapter) }],
  ...clusterApi(definition, flinkDeploymentAdapter),
};
