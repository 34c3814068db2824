// Translates a FlinkDeployment's spec into the Flink engine's model, with the names and defaults of Apache's operator.
import type { ClusterModel } from '../../../engines/flink/model/cluster.ts';
import type { ClusterFields } from '../../../engines/flink/model/fields.ts';
import { SLOTS_KEY } from '../../../engines/flink/model/own-properties.ts';
import { SAVEPOINTS_KEY } from '../../../engines/flink/model/property-names.ts';
import { detectVersion } from '../../../engines/flink/model/version.ts';
import { PARALLELISM_KEY } from '../../../engines/flink/render/sizing.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { inheritedOverrides, widestOverrideIn } from '../adoption/overrides.ts';
import { defaultsOf, effectiveConfiguration, flattenConfiguration } from '../configuration.ts';
import { impliedByUpgradeMode, JOB_WORDING, toRollbackSeconds } from '../job-policy.ts';
import { toExposure } from './exposure.ts';
import { toJob } from './job.ts';
import { jobManagerMetadata, nameChildren } from './naming.ts';
import { toPods } from './pods.ts';
import { toImpliedProperties, toProperties } from './properties.ts';
import { restartKeyOf } from './restart-key.ts';
import { FLINK_DEPLOYMENTS, type DeploymentSpec } from './schema.ts';

const SAVEPOINT_DIRECTORY = ['flinkConfiguration', SAVEPOINTS_KEY];

/** Where Apache's kind has no such field, the nearest that it has. */
const FIELDS: ClusterFields = {
  image: ['image'],
  version: ['flinkVersion'],
  native: ['mode'],
  properties: ['flinkConfiguration'],
  secretProperties: ['flinkConfiguration'],
  logConfig: ['logConfiguration'],
  ingress: ['ingress'],
  sessionRollback: [],
  job: ['job'],
  jar: ['job', 'jarURI'],
  jarPullSecret: ['job', 'jarURI'],
  args: ['job', 'args'],
  parallelism: ['job', 'parallelism'],
  cancel: ['job', 'state'],
  fromSavepoint: ['job', 'initialSavepointPath'],
  savepointsDir: SAVEPOINT_DIRECTORY,
  savepointFormat: ['flinkConfiguration'],
  savepointInterval: ['flinkConfiguration'],
  savepointGeneration: ['job', 'savepointTriggerNonce'],
  jobRollback: ['job'],
  phrases: {
    sessionJobKind: 'FlinkSessionJob',
    standaloneJob: 'spec.mode: standalone',
    processMemory: 'its memory',
    jobId: 'status.jobStatus.jobId',
  },
};

export function toModel(owner: KubeObject, written: DeploymentSpec): ClusterModel {
  const { name, namespace, uid = '' } = owner.metadata;
  const { apiVersion, kind } = FLINK_DEPLOYMENTS;
  const version = detectVersion(written.flinkVersion, written.image ?? '');
  const siteDefaults = defaultsOf(owner, written);
  const spec = {
    ...written,
    flinkConfiguration: flattenConfiguration(written.flinkConfiguration),
    siteDefaults,
  };
  const configuration = effectiveConfiguration(owner, spec);
  const properties = {
    ...impliedByUpgradeMode(spec.job),
    ...toProperties(configuration, version),
    ...inheritedOverrides(owner, configuration),
  };
  const { job, jobManager, taskManager } = spec;
  const slots = Number(properties[SLOTS_KEY]) || 1;
  const widest = spec.mode === 'standalone' ? widestOverrideIn(properties) : 0;
  const parallelism = taskManager?.replicas ? taskManager.replicas * slots : widest || job?.parallelism || 1;
  if (job) properties[PARALLELISM_KEY] = String(parallelism);
  const pods = toPods(name, spec, configuration, properties);
  const manager = { workloadKind: 'Deployment', memory: { processPercent: 100 } } as const;
  const numberAt = (key: string, usual: number): number => Number(properties[key]) || usual;
  return {
    owner: { apiVersion, kind, name, namespace, uid },
    naming: nameChildren(name, spec),
    storeKey: { kind, namespace, identity: name },
    fields: FIELDS,
    jobWording: JOB_WORDING,
    source: { spec, defaults: { siteDefaults }, toStored: () => spec, restartKey: () => restartKeyOf(spec) },
    deployment: spec.mode ?? 'native',
    image: pods.image,
    version,
    statedVersion: spec.flinkVersion,
    properties: pods.properties,
    impliedProperties: {
      ...toImpliedProperties(name, job !== undefined, properties),
      ...pods.impliedProperties,
    },
    hasLiteralProperties: true,
    prefersFlatConfig: true,
    logConfig: { ...siteDefaults.logConfiguration, ...spec.logConfiguration },
    jobManager: {
      ...manager,
      ...pods.jobManager,
      workloadMetadata: jobManagerMetadata(owner, properties),
      replicas: jobManager ? (jobManager.replicas ?? 1) : numberAt('kubernetes.jobmanager.replicas', 1),
      ports: {
        rpc: numberAt('jobmanager.rpc.port', 6123),
        blob: numberAt('blob.server.port', 6124),
        query: 6125,
        rest: numberAt('rest.port', 8081),
      },
    },
    taskManager: {
      ...manager,
      ...pods.taskManager,
      replicas: Math.ceil(parallelism / slots),
      ports: {
        rpc: numberAt('taskmanager.rpc.port', 6122),
        data: numberAt('taskmanager.data.port', 6121),
        query: 6125,
      },
      slots,
    },
    sharedVolumes: [],
    hasPlainPods: true,
    job: job && toJob(spec, job, parallelism, configuration),
    exposure: toExposure(owner, spec, properties),
    networkPolicy: spec.networkPolicy,
    restartNonce: job ? undefined : spec.restartNonce?.toString(),
    rollbackAfterSeconds: job ? undefined : toRollbackSeconds(configuration),
  };
}
