// FlinkCluster, as the Flink engine sees it.
import { editsOfLifecycleFields, type OperationsAdapter } from '../../engines/flink/operations/adapter.ts';
import type { SessionHost } from '../../engines/flink/session-job/adapter.ts';
import { adoption } from './adopt.ts';
import { checkFlinkCluster } from './checks.ts';
import { CLUSTER_LABEL, componentName, CONTROL_ANNOTATION } from './naming.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from './resource.ts';
import { readState, toStatus } from './status.ts';
import { toModel } from './to-model.ts';

export const flinkClusterAdapter: SessionHost<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  clusterLabel: CLUSTER_LABEL,
  controlAnnotation: CONTROL_ANNOTATION,
  toModel,
  check: checkFlinkCluster,
  readState,
  writeStatus: toStatus,
  adoption,
  locateJobManager: (cluster) => ({
    service: componentName(cluster, 'jobmanager'),
    // A native cluster's pods have its name as their `app`.
    podSelector: `app in (flink,${cluster}),cluster=${cluster},component=jobmanager`,
  }),
};

export const flinkClusterOperations: OperationsAdapter<FlinkCluster> = {
  ...editsOfLifecycleFields(['job'], 'cancelRequested'),
  readJob(resource) {
    const cluster = toModel(resource, resource.spec);
    const policy = cluster.job && { ...cluster.job.policy, isStopped: resource.spec.job?.cancelRequested };
    return policy && { policy, wording: cluster.jobWording, cluster, state: readState(resource) };
  },
};
