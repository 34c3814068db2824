// FlinkCluster manifests for tests.
import { withDefaults } from '../../src/schema/defaults.ts';
import { specSchema } from '../../src/apis/flinkoperator/spec.ts';

export function flinkCluster(name: string, spec: object = {}, metadata: object = {}): any {
  return {
    apiVersion: 'flinkoperator.k8s.io/v1beta1',
    kind: 'FlinkCluster',
    metadata: { name, ...metadata },
    spec: { image: { name: 'flink:1.20.0' }, ...spec },
  };
}

/** A FlinkCluster as a pass sees it, with its defaults filled in. */
export function storedCluster(spec: object = {}, status?: object): any {
  const cluster = flinkCluster('wc', spec, { namespace: 'jobs', uid: 'uid-1', generation: 1 });
  return { ...cluster, spec: withDefaults(specSchema, cluster.spec), status };
}

const scheduling = {
  nodeSelector: { pool: 'flink' },
  tolerations: [{ key: 'dedicated', operator: 'Exists', effect: 'NoSchedule' }],
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 10, preference: { matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd'] }] } },
      ],
    },
  },
  hostAliases: [{ ip: '192.0.2.7', hostnames: ['warehouse'] }],
  securityContext: { runAsUser: 9999, runAsNonRoot: false },
  podLabels: { team: 'data' },
  podAnnotations: { 'example.com/note': 'naïve "text"\n$(HOME)' },
  volumes: [{ name: 'scratch' }, { name: 'cache', emptyDir: { sizeLimit: '1024Mi' } }],
  volumeMounts: [{ name: 'scratch', mountPath: '/scratch', readOnly: false }],
  initContainers: [
    { name: 'prepare', image: 'example/prepare:1', args: [], env: [{ name: 'EMPTY', value: '' }] },
  ],
  resources: { requests: { cpu: 0.5, memory: '2048Mi' }, limits: { cpu: '4.0', memory: '2Gi' } },
};

const manager = {
  ...scheduling,
  extraPorts: [{ name: 'metrics', containerPort: 9249 }],
  memoryProcessRatio: 75,
  sidecars: [{ name: 'shipper', image: 'example/shipper:1', ports: [{ containerPort: 5000 }] }],
  volumeClaimTemplates: [
    {
      metadata: { name: 'state' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10240Mi' } } },
    },
  ],
  livenessProbe: { periodSeconds: 30 },
  readinessProbe: { exec: { command: ['true'] } },
};

/** Sets every supported field, in spellings that the API server rewrites. */
export const EVERY_FIELD = {
  flinkVersion: '1.20',
  image: { name: 'example/job:7', pullPolicy: 'IfNotPresent', pullSecrets: [{ name: 'pull' }] },
  serviceAccountName: 'flink',
  envVars: [{ name: 'REGION', value: 'north' }],
  envFrom: [{ configMapRef: { name: 'shared' } }],
  flinkProperties: { 'state.backend.type': 'rocksdb' },
  logConfig: { 'extra.properties': 'a=b\n' },
  hadoopConfig: { configMapName: 'hadoop' },
  gcpConfig: { serviceAccount: { secretName: 'gcp', keyFile: 'key.json', mountPath: '/etc/gcp/' } },
  batchScheduler: { name: 'volcano', queue: 'streams', priorityClassName: 'high' },
  podDisruptionBudget: { maxUnavailable: 0 },
  revisionHistoryLimit: 3,
  jobManager: {
    ...manager,
    accessScope: 'VPC',
    ports: { ui: 8082 },
    ServiceLabels: { tier: 'ui' },
    ServiceAnnotations: { 'example.com/owner': 'data' },
    ingress: {
      hostFormat: '{{ $clusterName }}.example.com',
      useTls: true,
      tlsSecretName: 'tls',
      annotations: { a: 'b' },
    },
  },
  taskManager: {
    ...manager,
    replicas: 2,
    horizontalPodAutoscaler: {
      minReplicas: 1,
      maxReplicas: 5,
      metrics: [
        {
          type: 'Resource',
          resource: { name: 'memory', target: { type: 'AverageValue', averageValue: '1024Mi' } },
        },
      ],
    },
  },
  job: {
    ...scheduling,
    jarFile: './job.jar',
    className: 'example.Main',
    args: ['--region', '$(REGION)'],
    classPath: ['file:///opt/extra.jar'],
    fromSavepoint: 's3://state/savepoint-1',
    allowNonRestoredState: true,
    savepointsDir: 's3://state/savepoints',
    savepointFormatType: 'NATIVE',
    takeSavepointOnUpgrade: true,
    maxStateAgeToRestoreSeconds: 600,
  },
};

/** Enough of Volcano's CRD to store a PodGroup, and to reject a field that it does not have. */
export const POD_GROUP_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'podgroups.scheduling.volcano.sh' },
  spec: {
    group: 'scheduling.volcano.sh',
    scope: 'Namespaced',
    names: { kind: 'PodGroup', plural: 'podgroups' },
    versions: [
      {
        name: 'v1beta1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              spec: {
                type: 'object',
                properties: {
                  minMember: { type: 'integer' },
                  minResources: {
                    type: 'object',
                    additionalProperties: { 'x-kubernetes-int-or-string': true },
                  },
                  queue: { type: 'string' },
                  priorityClassName: { type: 'string' },
                },
              },
            },
          },
        },
      },
    ],
  },
};
