// Translates a SparkCluster into the engine's model.
import { withDefaults } from '../../../schema/defaults.ts';
import type { SparkClusterModel, StandaloneRole } from '../../../engines/spark/model/cluster.ts';
import { CLUSTER_LABEL, OPERATOR_LABELS } from '../names.ts';
import { COMMON_FIELDS, toCommonModel } from '../workload.ts';
import { clusterSpecSchema, type SparkCluster } from './schema.ts';

export function toClusterModel(cluster: SparkCluster): SparkClusterModel {
  const { name } = cluster.metadata;
  const spec = withDefaults(clusterSpecSchema, cluster.spec);
  const { initWorkers, minWorkers, maxWorkers } = spec.clusterTolerations.instanceConfig;
  function toRole(role: StandaloneRole): SparkClusterModel['roles'][StandaloneRole] {
    const {
      statefulSetMetadata,
      statefulSetSpec = {},
      serviceMetadata,
      serviceSpec = {},
    } = spec[`${role}Spec`] ?? {};
    const { template, ...rest } = statefulSetSpec;
    return {
      podTemplate: template,
      statefulSet: { metadata: { ...statefulSetMetadata, name: `${name}-${role}` }, spec: rest },
      service: { metadata: { ...serviceMetadata, name: `${name}-${role}-svc` }, spec: serviceSpec },
    };
  }
  return {
    ...toCommonModel(cluster, spec),
    naming: {
      selector: { [CLUSTER_LABEL]: name },
      labels: OPERATOR_LABELS,
      portsPolicy: `${name}-master-ports`,
      conf: `${name}-cluster-properties`,
      workerPolicy: `${name}-worker`,
      autoscaler: `${name}-worker-hpa`,
      disruptionBudget: `${name}-worker-pdb`,
    },
    fields: { ...COMMON_FIELDS, roles: { master: ['masterSpec'], worker: ['workerSpec'] } },
    roles: { master: toRole('master'), worker: toRole('worker') },
    workers: { initial: initWorkers, min: minWorkers, max: maxWorkers },
    autoscalerSpec: spec.workerSpec?.horizontalPodAutoscalerSpec,
  };
}
