// FlinkCluster, as the Flink engine sees it.
import type { ClusterAdapter } from '../../engines/flink/cluster/adapter.ts';
import { adoption } from './adopt.ts';
import { checkFlinkCluster } from './checks.ts';
import { CLUSTER_LABEL, CONTROL_ANNOTATION } from './naming.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from './resource.ts';
import { readState, toStatus } from './status.ts';
import { toModel } from './to-model.ts';

export const flinkClusterAdapter: ClusterAdapter<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  clusterLabel: CLUSTER_LABEL,
  controlAnnotation: CONTROL_ANNOTATION,
  toModel,
  check: checkFlinkCluster,
  readState,
  writeStatus: toStatus,
  adoption,
};
