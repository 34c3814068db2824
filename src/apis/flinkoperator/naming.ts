// The names that the Google and Spotify operators give a FlinkCluster's children.
import type { ClusterNaming, Component } from '../../engines/flink/model/cluster.ts';

export const CLUSTER_LABEL = 'cluster';
export const CONTROL_ANNOTATION = 'flinkclusters.flinkoperator.k8s.io/user-control';

export const componentName = (cluster: string, component: Component): string => `${cluster}-${component}`;
export const submitterName = (cluster: string): string => `${cluster}-job-submitter`;
export const launcherName = (cluster: string, hasJob: boolean): string =>
  `${cluster}-native-${hasJob ? 'per-job' : 'session'}-cluster-job`;

export function nameChildren(cluster: string, { isNative = false, hasJob = false } = {}): ClusterNaming {
  const jobmanager = componentName(cluster, 'jobmanager');
  const taskmanager = componentName(cluster, 'taskmanager');
  const labels = { app: 'flink', [CLUSTER_LABEL]: cluster };
  return {
    labels,
    podLabels: isNative ? { ...labels, app: cluster } : labels,
    clusterLabel: CLUSTER_LABEL,
    revisionLabel: 'flinkoperator.k8s.io/revision-name',
    jobIdLabel: 'flinkoperator.k8s.io/job-id',
    workloads: { jobmanager: isNative ? cluster : jobmanager, taskmanager },
    services: { jobmanager, rest: jobmanager, taskmanager },
    ports: { jobmanager: { rest: 'ui' } },
    ingress: jobmanager,
    configMap: `${cluster}-configmap`,
    client: isNative ? launcherName(cluster, hasJob) : submitterName(cluster),
    group: `flink-${cluster}`,
  };
}
