// Translates a FlinkDeployment's spec into the Flink engine's model, with the names and defaults of Apache's operator.
import type {
  ClusterJob,
  ClusterModel,
  ClusterNaming,
  Properties,
} from '../../engines/flink/model/cluster.ts';
import { fieldName, type ClusterFields } from '../../engines/flink/model/fields.ts';
import type { JobWording } from '../../engines/flink/model/job.ts';
import { SLOTS_KEY } from '../../engines/flink/model/own-properties.ts';
import { SAVEPOINTS_KEY } from '../../engines/flink/model/property-names.ts';
import { detectVersion } from '../../engines/flink/model/version.ts';
import { toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { toPod } from './pod-template.ts';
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

const redeployFrom = (state: string): string =>
  `spec.job.initialSavepointPath to ${state}, and spec.job.savepointRedeployNonce to a new value`;

const WORDING: JobWording = {
  fields: {
    stop: 'spec.job.state',
    restart: 'spec.restartNonce',
    restartSavepoint: fieldName(FIELDS.fromSavepoint),
    fromSavepoint: fieldName(FIELDS.fromSavepoint),
    savepointGeneration: fieldName(FIELDS.savepointGeneration),
    savepointsDir: fieldName(SAVEPOINT_DIRECTORY),
    maxStateAge: 'its limit',
  },
  upgradeFromCheckpoint: 'spec.job.upgradeMode to last-state',
  restartFromLatest: redeployFrom("the job's newest checkpoint or savepoint"),
  latestInManifest: 'its newest checkpoint as spec.job.initialSavepointPath',
  restartFromSavepoint: redeployFrom,
  restartEmpty: 'give the resource another name',
};

export function flattenConfiguration(configuration: Record<string, unknown> = {}, prefix = ''): Properties {
  const entries = Object.entries(configuration).flatMap(([key, value]): [string, string][] => {
    if (isRecord(value)) return Object.entries(flattenConfiguration(value, `${prefix}${key}.`));
    const items = [value]
      .flat()
      .flatMap((item) => (item === null ? [] : typeof item === 'string' ? item : toJson(item)));
    return items.length > 0 ? [[prefix + key, items.join(';')]] : [];
  });
  return Object.fromEntries(entries);
}

function nameChildren(name: string): ClusterNaming {
  const labels = { app: name, type: 'flink-standalone-kubernetes' };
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

function toJob(job: NonNullable<DeploymentSpec['job']>, parallelism: number): ClusterJob {
  const { jarURI, initialSavepointPath: savepoint, savepointRedeployNonce: nonce } = job;
  return {
    policy: {
      stop: job.state === 'suspended' ? 'suspend' : undefined,
      upgradeFrom: job.upgradeMode === 'last-state' ? 'checkpoint' : 'savepoint',
      restart: nonce === undefined ? undefined : { id: String(nonce), from: 'Savepoint', savepoint },
      fromSavepoint: savepoint,
      // The first launch uses this id up, so a path that is added or edited later rewinds nothing.
      fromSavepointId: 'initial',
      // Apache's operator rolls nothing back unless it is asked to.
      rollbackAfterSeconds: 0,
    },
    mode: 'Application',
    entryClass: job.entryClass,
    args: job.args,
    classPath: jarURI ? [jarURI.replace(/^local:/, 'file:')] : undefined,
    parallelism,
    allowNonRestoredState: job.allowNonRestoredState,
    cleanup: { suspended: 'DeleteCluster' },
  };
}

/** The part of a spec that only new pods can take up. A session cluster is scaled as it runs. */
function restartKeyOf({ job, taskManager, ...cluster }: DeploymentSpec): unknown {
  if (!job) return { ...cluster, taskManager: { ...taskManager, replicas: undefined } };
  const {
    state,
    upgradeMode,
    initialSavepointPath,
    savepointRedeployNonce,
    allowNonRestoredState,
    ...program
  } = job;
  return { ...cluster, taskManager, job: program };
}

export function toModel({ metadata }: KubeObject, written: DeploymentSpec): ClusterModel {
  const { name, namespace, uid = '' } = metadata;
  const { apiVersion, kind } = FLINK_DEPLOYMENTS;
  const properties = flattenConfiguration(written.flinkConfiguration);
  const spec = { ...written, flinkConfiguration: properties };
  const { image = '', imagePullPolicy = 'IfNotPresent', job, jobManager, taskManager } = spec;
  const slots = Number(properties[SLOTS_KEY]) || 1;
  const parallelism = taskManager?.replicas ? taskManager.replicas * slots : job?.parallelism || 1;
  const manager = { workloadKind: 'Deployment', memory: { processPercent: 100 } } as const;
  const port = (key: string, usual: number): number => Number(properties[key]) || usual;
  return {
    owner: { apiVersion, kind, name, namespace, uid },
    naming: nameChildren(name),
    storeKey: { kind, namespace, identity: name },
    fields: FIELDS,
    jobWording: WORDING,
    source: { spec, toStored: () => spec, restartKey: () => restartKeyOf(spec) },
    deployment: 'standalone',
    image: { name: image, pullPolicy: imagePullPolicy },
    version: detectVersion(spec.flinkVersion, image),
    statedVersion: spec.flinkVersion,
    properties,
    impliedProperties: {
      'web.cancel.enable': 'false',
      ...(job && { 'pipeline.name': name }),
    },
    logConfig: spec.logConfiguration,
    jobManager: {
      ...manager,
      ...toPod(spec, 'jobManager', properties),
      replicas: jobManager?.replicas ?? 1,
      ports: {
        rpc: port('jobmanager.rpc.port', 6123),
        blob: port('blob.server.port', 6124),
        query: 6125,
        rest: port('rest.port', 8081),
      },
    },
    taskManager: {
      ...manager,
      ...toPod(spec, 'taskManager', properties),
      replicas: Math.ceil(parallelism / slots),
      ports: { rpc: 6122, data: 6121, query: 6125 },
      slots,
    },
    sharedVolumes: [],
    job: job && toJob(job, parallelism),
    exposure: { type: 'ClusterIP' },
    rollbackAfterSeconds: job ? undefined : 0,
  };
}
