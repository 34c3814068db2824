// Translates a FlinkCluster's spec into the Flink engine's model.
import { posix } from 'node:path';
import type { IContainer } from 'kubernetes-models/v1';
import type {
  ClusterJob,
  ClusterModel,
  Exposure,
  ManagerModel,
  PodModel,
  Properties,
  SharedVolume,
} from '../../engines/flink/model/cluster.ts';
import { toJobPolicy } from '../../engines/flink/model/job-fields.ts';
import { HADOOP_VARIABLE } from '../../engines/flink/model/store-access.ts';
import { detectVersion, isAtLeast, type FlinkVersion } from '../../engines/flink/model/version.ts';
import { SUBMITTER_CONTAINER } from '../../engines/flink/render/client-pods.ts';
import { presentProperties } from '../../engines/flink/render/native.ts';
import { withDefaults, withoutDefaults } from '../../schema/defaults.ts';
import { literally } from '../../schema/expansion.ts';
import type { FieldPath } from '../../schema/finding.ts';
import type { KubeObject } from '../../schema/object.ts';
import { parseQuantity } from '../../schema/quantity.ts';
import { CLUSTER_FIELDS, JOB_WORDING, podFieldsAt } from './fields.ts';
import { nameChildren } from './naming.ts';
import { batchSchedulerOf, isNativeSpec, restartKeyOf, serviceAccountOf, withOneMode } from './normalize.ts';
import { withTemplate } from './pod-template.ts';
import { FLINK_CLUSTERS } from './resource.ts';
import {
  specSchema,
  type ClusterJobSpec,
  type FlinkClusterSpec,
  type ManagerSpec,
  type PodFieldsSpec,
} from './spec.ts';

type Role = 'jobManager' | 'taskManager' | 'job';

const SERVICE_TYPES = {
  Cluster: 'ClusterIP',
  Headless: 'Headless',
  NodePort: 'NodePort',
  VPC: 'InternalLoadBalancer',
  External: 'LoadBalancer',
} as const;

function accountFieldOf(spec: FlinkClusterSpec, account: string | undefined): FieldPath {
  if (account === spec.serviceAccountName) return ['serviceAccountName'];
  return spec.nativeJobClusterJob
    ? ['nativeJobClusterJob', 'jobManagerServiceAccount']
    : ['nativeSessionClusterJob', 'flinkClusterSA'];
}

function toPod(spec: FlinkClusterSpec, role: Role, pod: PodFieldsSpec & Partial<ManagerSpec>): PodModel {
  const { resources, volumeMounts, extraPorts, livenessProbe, readinessProbe, sidecars = [] } = pod;
  const { volumes, initContainers, securityContext, nodeSelector, tolerations, affinity, hostAliases } = pod;
  const scheduler = batchSchedulerOf(spec);
  const account = (role === 'taskManager' ? spec.serviceAccountName : undefined) ?? serviceAccountOf(spec);
  const flink: IContainer = {
    name: role === 'job' ? SUBMITTER_CONTAINER : role.toLowerCase(),
    ports: extraPorts,
    env: spec.envVars,
    envFrom: spec.envFrom,
    resources,
    volumeMounts,
    livenessProbe,
    readinessProbe,
  };
  const described: PodModel = {
    template: {
      metadata: { labels: pod.podLabels, annotations: pod.podAnnotations },
      spec: {
        imagePullSecrets: spec.image.pullSecrets,
        securityContext,
        nodeSelector,
        tolerations,
        affinity,
        hostAliases,
        initContainers,
        containers: [flink, ...sidecars],
        volumes,
        serviceAccountName: account,
        schedulerName: scheduler?.name,
        priorityClassName: scheduler?.priorityClassName,
      },
    },
    fields: podFieldsAt(role, sidecars, accountFieldOf(spec, account)),
  };
  return withTemplate(described, pod.podTemplate);
}

function toManager(
  spec: FlinkClusterSpec,
  role: Exclude<Role, 'job'>,
): Omit<ManagerModel, 'ports' | 'workloadKind'> {
  const manager = spec[role];
  const { memoryProcessRatio = 80, memoryOffHeapRatio = 25, memoryOffHeapMin = '600M' } = manager;
  return {
    ...toPod(spec, role, manager),
    replicas: manager.replicas,
    claims: manager.volumeClaimTemplates,
    memory: {
      processPercent: memoryProcessRatio,
      offHeapPercent: memoryOffHeapRatio,
      offHeapMinBytes: parseQuantity(memoryOffHeapMin),
    },
  };
}

function toJob(spec: FlinkClusterSpec, job: ClusterJobSpec): ClusterJob {
  const { afterJobSucceeds, afterJobFails, afterJobCancelled } = job.cleanupPolicy;
  return {
    policy: {
      ...toJobPolicy({
        ...job,
        takeSavepointOnUpdate: job.takeSavepointOnUpdate ?? job.takeSavepointOnUpgrade,
      }),
      stop: job.cancelRequested ? 'job cancel' : undefined,
      savepointEveryMs: (job.autoSavepointSeconds ?? 0) * 1000,
      maxStateAgeMs: (job.maxStateAgeToRestoreSeconds ?? Infinity) * 1000,
    },
    mode: job.mode,
    submitter: job.mode === 'Application' ? undefined : toPod(spec, 'job', job),
    jar: job.jarFile,
    jarPullSecret: job.jarPullSecret,
    entryClass: job.className,
    args: job.args,
    classPath: job.classPath,
    python: { file: job.pyFile, files: job.pyFiles, module: job.pyModule },
    parallelism: job.parallelism,
    allowNonRestoredState: job.allowNonRestoredState,
    isQuiet: job.noLoggingToStdout,
    failoverLeaseSeconds: job.failoverLeaseSeconds,
    cleanup: { succeeded: afterJobSucceeds, failed: afterJobFails, cancelled: afterJobCancelled },
  };
}

function toSharedVolumes({ hadoopConfig, gcpConfig }: FlinkClusterSpec): SharedVolume[] {
  const volumes: SharedVolume[] = [];
  if (hadoopConfig) {
    const { configMapName: name, mountPath } = hadoopConfig;
    volumes.push({
      volume: { name: 'hadoop-config-volume', configMap: { name } },
      mountPath,
      variable: { name: HADOOP_VARIABLE, value: literally(mountPath) },
      reference: { kind: 'ConfigMap', name, field: 'spec.hadoopConfig.configMapName' },
    });
  }
  if (gcpConfig?.serviceAccount) {
    const { secretName, keyFile, mountPath } = gcpConfig.serviceAccount;
    volumes.push({
      volume: { name: 'gcp-service-account-volume', secret: { secretName } },
      mountPath,
      variable: { name: 'GOOGLE_APPLICATION_CREDENTIALS', value: literally(posix.join(mountPath, keyFile)) },
      reference: { kind: 'Secret', name: secretName, key: keyFile, field: 'spec.gcpConfig.serviceAccount' },
    });
  }
  return volumes;
}

function toExposure(cluster: string, { jobManager }: FlinkClusterSpec): Exposure {
  const { accessScope, ServiceAnnotations, ServiceLabels, ingress } = jobManager;
  const host = ingress?.hostFormat?.replace(/\{\{\s*\$clusterName\s*\}\}/g, cluster) || undefined;
  return {
    type: SERVICE_TYPES[accessScope],
    labels: ServiceLabels,
    annotations: ServiceAnnotations,
    ingress: ingress && {
      host,
      annotations: ingress.annotations,
      tls: ingress.useTls
        ? [{ hosts: host ? [host] : undefined, secretName: ingress.tlsSecretName }]
        : undefined,
    },
  };
}

/** The tkestack fork's fields for its native modes, each under the key that Flink has for it. */
function toNativeProperties(spec: FlinkClusterSpec, version: FlinkVersion): Properties {
  const { nativeSessionClusterJob: session = {}, nativeJobClusterJob: application } = spec;
  const mib = (amount: number | undefined): string | undefined => (amount ? `${amount}m` : undefined);
  return presentProperties({
    'kubernetes.config.file': session.kubeConfig,
    'kubernetes.container-start-command-template': session.containerStartCommandTemplate,
    'kubernetes.entry.path': session.entryPath,
    'kubernetes.flink.conf.dir': session.congfigDir,
    'kubernetes.flink.log.dir': session.logDir,
    'kubernetes.rest-service.exposed.type': session.flinkRestServiceType,
    'kubernetes.service.create-timeout': session.flinkServiceCreateTimeout,
    'kubernetes.rest-service.annotations': application?.restServiceAnnotations,
    [isAtLeast(version, 1, 11) ? 'jobmanager.memory.heap.size' : 'jobmanager.heap.size']: mib(
      application?.heapSize,
    ),
    'taskmanager.memory.process.size': mib(application?.memoryProcessSize),
    'taskmanager.numberOfTaskSlots': application?.numberOfTaskSlots,
  });
}

export function toModel(
  { metadata: { name, namespace, uid = '' } }: KubeObject,
  written: FlinkClusterSpec,
): ClusterModel {
  const spec = withOneMode(withDefaults(specSchema, written));
  const { apiVersion, kind } = FLINK_CLUSTERS;
  const { jobManager, taskManager, job, nativeSessionClusterJob: session } = spec;
  const version = detectVersion(spec.flinkVersion, spec.image.name);
  const isNative = isNativeSpec(spec);
  const scheduler = batchSchedulerOf(spec);
  const ports = Object.entries(jobManager.ports).map(([key, port]) => [key === 'ui' ? 'rest' : key, port]);
  return {
    owner: { apiVersion, kind, name, namespace, uid },
    naming: nameChildren(name, { isNative, hasJob: job !== undefined }),
    storeKey: { kind, namespace, identity: name },
    fields: CLUSTER_FIELDS,
    jobWording: JOB_WORDING,
    source: {
      spec,
      toStored: () => withoutDefaults(specSchema, spec) as object,
      restartKey: () => restartKeyOf(spec),
    },
    deployment: isNative ? 'launcher' : 'standalone',
    image: { name: spec.image.name, pullPolicy: spec.image.pullPolicy },
    version,
    statedVersion: spec.flinkVersion,
    properties: spec.flinkProperties ?? {},
    impliedProperties: isNative ? toNativeProperties(spec, version) : undefined,
    secretProperties: spec.flinkPropertiesFrom,
    logConfig: spec.logConfig,
    jobManager: {
      ...toManager(spec, 'jobManager'),
      workloadKind: 'StatefulSet',
      ports: Object.fromEntries(ports),
      cpus: session?.CPUJobManager,
      leaseSeconds: jobManager.leaseSeconds,
    },
    taskManager: {
      ...toManager(spec, 'taskManager'),
      workloadKind: taskManager.deploymentType,
      ports: taskManager.ports,
      cpus: session?.taskManagerCPU,
      slots: spec.nativeJobClusterJob?.numberOfTaskSlots,
      autoscaler: taskManager.horizontalPodAutoscaler,
    },
    sharedVolumes: toSharedVolumes(spec),
    initContainersInherit: true,
    job: job && toJob(spec, job),
    exposure: toExposure(name, spec),
    networkPolicy: spec.networkPolicy,
    disruptionBudget: spec.podDisruptionBudget,
    podGroup: scheduler && { queue: scheduler.queue, priorityClassName: scheduler.priorityClassName },
    editsInPlace: !spec.recreateOnUpdate,
    revisionHistoryLimit: spec.revisionHistoryLimit,
    rollbackAfterSeconds: spec.rollbackAfterSeconds,
  };
}
