// The names and labels that Apache's operator gives a cluster's children.
import type { ClusterNaming } from '../../../engines/flink/model/cluster.ts';
import type { DeploymentSpec } from './schema.ts';

export function nameChildren(name: string, { mode = 'native' }: DeploymentSpec): ClusterNaming {
  const labels = { app: name, type: `flink-${mode}-kubernetes` };
  return {
    labels,
    podLabels: labels,
    clusterLabel: 'app',
    revisionLabel: 'spillway.dev/revision',
    workloads: { jobmanager: name, taskmanager: `${name}-taskmanager` },
    services: { jobmanager: name, rest: `${name}-rest` },
    ports: {
      jobmanager: { rpc: 'jobmanager-rpc', blob: 'blobserver' },
      taskmanager: { rpc: 'taskmanager-rpc' },
    },
    ingress: name,
    configMap: `flink-config-${name}`,
    client: `${name}-client`,
    group: name,
  };
}
