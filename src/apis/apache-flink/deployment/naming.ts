// The names and labels that Apache's operator gives a cluster's children.
import type { ClusterNaming, ManagerModel, Properties } from '../../../engines/flink/model/cluster.ts';
import { readFlinkMap } from '../../../engines/flink/model/flink-values.ts';
import type { KubeObject } from '../../../schema/object.ts';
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
      jobmanager: { rpc: 'jobmanager-rpc', blob: 'blobserver', query: false },
      taskmanager: { rpc: 'taskmanager-rpc', data: false, query: false },
    },
    ingress: name,
    configMap: `flink-config-${name}`,
    client: `${name}-client`,
    group: name,
  };
}

/** Flink puts a JobManager's labels and annotations on its Deployment too. A revision pins the generation that launched it. */
export function jobManagerMetadata(
  { metadata }: KubeObject,
  properties: Properties,
): ManagerModel['workloadMetadata'] {
  return {
    labels: readFlinkMap(properties, 'kubernetes.jobmanager.labels'),
    annotations: {
      ...readFlinkMap(properties, 'kubernetes.jobmanager.annotations'),
      'flinkdeployment.flink.apache.org/generation': String(metadata.generation ?? 1),
    },
  };
}
