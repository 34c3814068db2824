// Where a FlinkCluster has the parts of the engine's model.
import type { ClusterFields, PodFields } from '../../engines/flink/model/fields.ts';
import { jobWordingAt } from '../../engines/flink/model/job-fields.ts';
import type { FieldPath } from '../../schema/finding.ts';

export const CLUSTER_FIELDS: ClusterFields = {
  image: ['image', 'name'],
  version: ['flinkVersion'],
  native: ['nativeJobClusterJob'],
  properties: ['flinkProperties'],
  secretProperties: ['flinkPropertiesFrom'],
  logConfig: ['logConfig'],
  ingress: ['jobManager', 'ingress'],
  sessionRollback: ['rollbackAfterSeconds'],
  job: ['job'],
  jar: ['job', 'jarFile'],
  jarPullSecret: ['job', 'jarPullSecret'],
  args: ['job', 'args'],
  parallelism: ['job', 'parallelism'],
  cancel: ['job', 'cancelRequested'],
  fromSavepoint: ['job', 'fromSavepoint'],
  savepointsDir: ['job', 'savepointsDir'],
  savepointFormat: ['job', 'savepointFormatType'],
  savepointInterval: ['job', 'autoSavepointSeconds'],
  savepointGeneration: ['job', 'savepointGeneration'],
  jobRollback: ['job', 'rollbackAfterSeconds'],
  phrases: {
    sessionJobKind: 'FlinkJob',
    standaloneJob: 'spec.job',
    processMemory: 'the memory or memoryProcessRatio',
    jobId: 'status.components.job.id',
  },
};

export const JOB_WORDING = jobWordingAt('spec.job', 'cancelRequested');

export function podFieldsAt(role: string, sidecars: unknown[], serviceAccount: FieldPath): PodFields {
  return {
    root: [role],
    labels: [role, 'podLabels'],
    annotations: [role, 'podAnnotations'],
    serviceAccount,
    pullSecrets: ['image', 'pullSecrets'],
    volumes: [role, 'volumes'],
    claims: [role, 'volumeClaimTemplates'],
    initContainers: [role, 'initContainers'],
    sidecars: sidecars.map((_, i) => [role, 'sidecars', i]),
    container: [role],
    env: ['envVars'],
    envFrom: ['envFrom'],
    flinkPorts: [role, 'ports'],
    extraPorts: [role, 'extraPorts'],
    replicas: [role, 'replicas'],
    maxReplicas: [role, 'horizontalPodAutoscaler', 'maxReplicas'],
    resources: [role, 'resources'],
  };
}
