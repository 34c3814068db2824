import {
  affinity,
  claim,
  container,
  fromSecret,
  manifests,
  memoryMetric,
  networkPolicy,
  tolerations,
} from './pod-fields.ts';

const pod = (role: string, memory: string) => ({
  resources: { requests: { cpu: 0.5, memory }, limits: { cpu: '4.0', memory } },
  volumes: [{ name: `${role}-scratch` }, { name: `${role}-cache`, emptyDir: { sizeLimit: '1024Mi' } }],
  volumeMounts: [{ name: `${role}-scratch`, mountPath: '/scratch', readOnly: false }],
  initContainers: [container(`${role}-init`)],
  podAnnotations: { 'example.com/note': `${role} naïve "text" $(HOME)` },
  podLabels: { team: role },
  securityContext: { runAsUser: 9999, supplementalGroups: [role.length] },
  nodeSelector: { pool: role },
  tolerations: tolerations(role),
  affinity: affinity(role),
  hostAliases: [{ ip: '192.0.2.7', hostnames: [role] }],
});

const manager = (role: string, memory: string) => ({
  ...pod(role, memory),
  extraPorts: [{ name: `${role}-metrics`, containerPort: 9249, protocol: 'TCP' }],
  memoryProcessRatio: 75,
  sidecars: [container(`${role}-shipper`)],
  volumeClaimTemplates: [{ metadata: { name: `${role}-state` }, spec: claim('10240Mi') }],
  livenessProbe: { periodSeconds: 30 },
  readinessProbe: { exec: { command: [role] } },
});

const stored = (root: string) => ({
  'execution.checkpointing.interval': '10s',
  'state.checkpoints.dir': `${root}/checkpoints`,
  'state.savepoints.dir': `${root}/savepoints`,
});
const S3 = stored('s3://state');
const image = { name: 'flink:1.20.0' };
const restart = { id: 'a', from: 'Savepoint', savepoint: 's3://state/savepoint-2' };
const jar = { jarFile: '/opt/flink/usrlib/job.jar', className: 'example.Main', args: ['v1'] };
const onVolume = {
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
  volumeMounts: [{ name: 'data', mountPath: '/data' }],
};

const FULL = {
  flinkVersion: '1.20',
  image: { name: 'example/job:7', pullPolicy: 'IfNotPresent', pullSecrets: [{ name: 'pull' }] },
  serviceAccountName: 'flink',
  envVars: [
    { name: 'REGION', value: 'north' },
    { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'vault', key: 'key' } } },
  ],
  envFrom: [{ configMapRef: { name: 'shared' } }],
  flinkProperties: {
    ...S3,
    'state.backend.type': 'rocksdb',
    'taskmanager.numberOfTaskSlots': '2',
    's3.endpoint': 'http://s3:9000',
  },
  flinkPropertiesFrom: fromSecret('s3.secret-key'),
  logConfig: { 'extra.properties': 'a=b\n', 'log4j-console.properties': 'rootLogger.level=WARN\n' },
  hadoopConfig: { configMapName: 'hadoop', mountPath: '/etc/hadoop' },
  gcpConfig: { serviceAccount: { secretName: 'gcp', keyFile: 'key.json', mountPath: '/etc/gcp/' } },
  batchScheduler: { name: 'volcano', queue: 'streams', priorityClassName: 'high' },
  podDisruptionBudget: { maxUnavailable: 0 },
  revisionHistoryLimit: 3,
  networkPolicy,
  jobManager: {
    ...manager('jm', '2Gi'),
    accessScope: 'VPC',
    ports: { rpc: 7123, blob: 7124, query: 7125, ui: 8082 },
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
    ...manager('tm', '3072Mi'),
    replicas: 2,
    ports: { data: 7121, rpc: 7122, query: 7126 },
    horizontalPodAutoscaler: { minReplicas: 1, maxReplicas: 5, metrics: [memoryMetric] },
  },
};

const FULL_JOB = {
  ...pod('submit', '1Gi'),
  ...jar,
  args: ['--region', '$(REGION)', 'a b'],
  classPath: ['file:///opt/extra.jar'],
  parallelism: 3,
  noLoggingToStdout: true,
  fromSavepoint: 's3://state/savepoint-1',
  allowNonRestoredState: true,
  savepointsDir: 's3://state/own-savepoints',
  savepointFormatType: 'NATIVE',
  savepointGeneration: 1,
  savepointHistoryLimit: 4,
  savepointDeadlineSeconds: 900,
  takeSavepointOnUpdate: true,
  restartPolicy: 'FromSavepointOnFailure',
  rollbackAfterSeconds: 400,
  failoverLeaseSeconds: 40,
  maxStateAgeToRestoreSeconds: 600,
  autoSavepointSeconds: 3600,
  cleanupPolicy: {
    afterJobSucceeds: 'DeleteTaskManager',
    afterJobFails: 'DeleteCluster',
    afterJobCancelled: 'KeepCluster',
  },
};

const NATIVE_SESSION = {
  flinkClusterID: 'wc',
  entryPath: '/entry.sh',
  congfigDir: '/opt/conf',
  logDir: '/opt/logs',
  CPUJobManager: 1,
  taskManagerCPU: 2,
  flinkClusterSA: 'native',
  flinkRestServiceType: 'NodePort',
};
const NATIVE_JOB = {
  flinkClusterID: 'wc',
  jarFile: 'local:///opt/job.jar',
  heapSize: 512,
  memoryProcessSize: 2048,
  numberOfTaskSlots: 2,
  jobManagerServiceAccount: 'native',
  restServiceAnnotations: 'a:b',
};
const { batchScheduler: _, ...UNBATCHED } = FULL;
const NATIVE_FULL = {
  ...UNBATCHED,
  jobManager: { ...FULL.jobManager, volumeClaimTemplates: undefined },
  taskManager: { ...FULL.taskManager, volumeClaimTemplates: undefined, horizontalPodAutoscaler: undefined },
};
const HA = {
  'high-availability.type': 'kubernetes',
  'high-availability.storageDir': 's3://state/ha',
  'kubernetes.cluster-id': 'wc',
};

export const FLINK_CLUSTERS = manifests('flinkoperator.k8s.io/v1beta1', 'FlinkCluster', 'wc', {
  'full-session': {
    ...FULL,
    rollbackAfterSeconds: 300,
    recreateOnUpdate: false,
    jobManager: { ...FULL.jobManager, leaseSeconds: 40 },
  },
  'full-detached': { ...FULL, job: { ...FULL_JOB, mode: 'Detached' } },
  'full-blocking': {
    ...FULL,
    job: { ...FULL_JOB, mode: 'Blocking', jarFile: 'https://example.com/job.jar' },
  },
  'full-application': {
    ...FULL,
    job: {
      ...FULL_JOB,
      mode: 'Application',
      jarFile: 'oci://registry.example.com/job:1',
      jarPullSecret: 'login',
    },
  },
  'full-native-session': { ...NATIVE_FULL, nativeSessionClusterJob: NATIVE_SESSION },
  'full-native-job': {
    ...NATIVE_FULL,
    nativeJobClusterJob: NATIVE_JOB,
    job: { ...FULL_JOB, jarFile: undefined },
  },
  session: { image },
  'stored-session': { image, flinkProperties: S3, taskManager: { replicas: 1 } },
  detached: { image, flinkProperties: S3, taskManager: { replicas: 1 }, job: jar },
  application: {
    image,
    flinkProperties: S3,
    taskManager: { replicas: 1 },
    job: { ...jar, mode: 'Application' },
  },
  'unguarded-detached': { image, job: jar },
  'unguarded-application': { image, job: { ...jar, mode: 'Application', parallelism: 4 } },
  'old-flink': {
    image: { name: 'flink:1.14.6' },
    batchSchedulerName: 'volcano',
    jobManager: { memoryOffHeapRatio: 30, memoryOffHeapMin: '500M', accessScope: 'Headless' },
    job: { jarFile: 'https://example.com/job.jar', restart },
  },
  'flink-2': {
    image: { name: 'flink:2.1.0' },
    flinkProperties: { 'execution.checkpointing.dir': 's3://state/c', 'env.java.opts.all': '-Da="b c"' },
    job: { ...jar, mode: 'Application', restart },
  },
  python: { image, job: { pyFile: 'job.py', pyFiles: 'a.zip,b.zip', mode: 'Blocking' } },
  'python-module': {
    image,
    flinkProperties: S3,
    job: { pyModule: 'job', pyFiles: 'a.zip', mode: 'Application' },
  },
  'store-jar': { image, flinkProperties: S3, job: { mode: 'Application', jarFile: 's3://jars/job.jar' } },
  'oci-detached': { image, flinkProperties: S3, job: { jarFile: 'oci://registry.example.com/job:1' } },
  deployment: {
    image,
    taskManager: { deploymentType: 'Deployment', replicas: 3 },
    jobManager: { accessScope: 'External', ingress: {} },
  },
  'high-availability': {
    image,
    serviceAccountName: 'flink',
    flinkProperties: { ...S3, ...HA },
    jobManager: { replicas: 2, accessScope: 'NodePort' },
    job: { ...jar, mode: 'Application' },
  },
  'on-volume': {
    image,
    flinkProperties: stored('file:///data'),
    jobManager: onVolume,
    taskManager: onVolume,
    job: { ...jar, ...onVolume },
  },
  'on-gcs': {
    image,
    gcpConfig: FULL.gcpConfig,
    flinkProperties: stored('gs://state'),
    job: { ...jar, mode: 'Application' },
  },
  'on-hdfs': {
    image,
    hadoopConfig: FULL.hadoopConfig,
    flinkProperties: stored('hdfs://namenode:8020/state'),
    job: jar,
  },
  'on-azure': {
    image,
    flinkProperties: stored('abfss://state@account.dfs.core.windows.net'),
    flinkPropertiesFrom: fromSecret('fs.azure.account.key.account.dfs.core.windows.net'),
  },
  'inline-secrets': {
    image,
    envVars: [{ name: 'REGION', value: 'north' }],
    flinkProperties: {
      ...S3,
      's3.access-key': 'an-access-key',
      's3.secret-key': 'a-secret-key',
      'pipeline.name': '${REGION}',
    },
    job: jar,
  },
  cancelled: { image, job: { ...jar, cancelRequested: true } },
  'native-session': { image: { name: 'flink:1.18.1' }, nativeSessionClusterJob: {} },
  'native-job': {
    image,
    flinkProperties: S3,
    nativeJobClusterJob: { jarFile: 'https://example.com/job.jar' },
  },
  'two-modes': { image, nativeSessionClusterJob: {}, nativeJobClusterJob: { jarFile: 'job.jar' }, job: jar },
  'no-program': {
    image: { name: 'example/job:latest' },
    job: {
      restartPolicy: 'FromSavepointOnFailure',
      autoSavepointSeconds: 60,
      restart: { id: 'a', from: 'Savepoint' },
    },
  },
  clashes: {
    image,
    flinkProperties: {
      'rest.port': '9',
      'jobmanager.rpc.address': 'x',
      'taskmanager.memory.process.size': '9g',
      'state.checkpoints.dir': 'file:///tmp/c',
      'taskmanager.numberOfTaskSlots': 'many',
    },
    envVars: [{ name: 'FLINK_PROPERTIES', value: 'a: b' }],
    jobManager: {
      replicas: 2,
      ports: { rpc: 8081 },
      extraPorts: [{ name: 'ui', containerPort: 6124 }],
      sidecars: [container('jobmanager')],
      volumes: [{ name: 'flink-config-volume' }],
      volumeMounts: [{ name: 'absent', mountPath: '/opt/flink/conf' }],
      podLabels: { cluster: 'other' },
      resources: { requests: { memory: '2Gi' }, limits: { memory: '100Mi' } },
    },
    taskManager: {
      deploymentType: 'Deployment',
      volumeClaimTemplates: FULL.taskManager.volumeClaimTemplates,
      initContainers: [container('a'), container('a')],
      horizontalPodAutoscaler: { minReplicas: 3, maxReplicas: 2 },
    },
    podDisruptionBudget: { minAvailable: 1, maxUnavailable: 1 },
    job: { ...jar, pyFile: 'job.py', parallelism: 100, volumeMounts: [{ name: 'absent', mountPath: '/a' }] },
  },
});

const onSession = { flinkCluster: 'wc', jarUri: 'https://example.com/job.jar' };

export const FLINK_JOBS = manifests('spillway.dev/v1', 'FlinkJob', 'job', {
  least: onSession,
  full: {
    flinkCluster: 'wc',
    key: 'orders',
    name: 'Orders',
    jarRef: 'registry.example.com/job:1',
    jarPullSecret: 'login',
    entryClass: 'example.Main',
    args: { label: 'v1', rate: 100 },
    parallelism: 2,
    savepointInterval: '1h',
    suspend: false,
    fromSavepoint: 's3://state/savepoint-1',
    restart,
    allowNonRestoredState: true,
    savepointsDir: 's3://state/savepoints',
    savepointFormatType: 'NATIVE',
    savepointGeneration: 1,
    savepointHistoryLimit: 4,
    takeSavepointOnUpdate: true,
    savepointDeadlineSeconds: 900,
    restartPolicy: 'FromSavepointOnFailure',
    rollbackAfterSeconds: 400,
  },
  'basic-auth': {
    ...onSession,
    jarURIBasicAuthUsername: 'me',
    jarURIBasicAuthPassword: 'a-password',
    args: ['v1'],
  },
  'two-jars': { ...onSession, jarRef: 'example.com/job:1', savepointInterval: 'often' },
});
