// The kinds of the Apache Flink Kubernetes Operator.
import type { Api } from '../../contracts/api.ts';
import { clusterApi } from '../../engines/flink/cluster/api.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './deployment/index.ts';

export const apacheFlinkApi: Api = {
  group: 'flink.apache.org',
  // Apache's own CRD has the same name, so no default may install this one.
  activation: 'opt-in',
  kinds: [flinkDeploymentKind],
  ...clusterApi(flinkDeploymentKind.definition, flinkDeploymentAdapter),
};
