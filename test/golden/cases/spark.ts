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

const K = 'spark.kubernetes';
const metadata = (role: string) => ({ labels: { team: role }, annotations: { note: role } });

const template = (role: string, main: string) => ({
  metadata: metadata(role),
  spec: {
    serviceAccountName: role,
    priorityClassName: role,
    terminationGracePeriodSeconds: 10 * role.length,
    nodeSelector: { pool: role },
    tolerations: tolerations(role),
    affinity: affinity(role),
    securityContext: { fsGroup: role.length },
    imagePullSecrets: [{ name: role }],
    hostAliases: [{ ip: '192.0.2.7', hostnames: [role] }],
    volumes: [{ name: `${role}-scratch`, emptyDir: {} }],
    initContainers: [container(`${role}-init`)],
    containers: [
      {
        name: main,
        env: [{ name: 'ROLE', value: role }],
        ports: [{ name: 'debug', containerPort: 5005 }],
        resources: { requests: { cpu: 0.5 }, limits: { memory: '2Gi' } },
        volumeMounts: [{ name: `${role}-scratch`, mountPath: '/scratch' }],
      },
      container(`${role}-shipper`),
    ],
  },
});

const prefixed = (prefix: string, conf: Record<string, string>) =>
  Object.fromEntries(Object.entries(conf).map(([key, value]) => [`${prefix}.${key}`, value]));

const runtimeVersions = { sparkVersion: '4.0.0' };
const IMAGE = { [`${K}.container.image`]: 'apache/spark:4.0.0' };
const PI = { runtimeVersions, sparkConf: IMAGE, mainClass: 'example.Pi', jars: 'local:///pi.jar' };
const service = (name: string) => ({
  serviceMetadata: { name, ...metadata(name) },
  serviceSpec: { ports: [{ port: 4040 }] },
});
const route = { parentRefs: [{ name: 'gateway' }], hostnames: ['pi.example.com'] };

const CONF = {
  ...IMAGE,
  ...prefixed('spark', {
    'app.name': 'Pi',
    'local.dir': '/local-a,/local-b',
    'driver.memory': '2g',
    'driver.cores': '2',
    'driver.memoryOverheadFactor': '0.2',
    'driver.port': '7000',
    'ui.port': '4041',
    'executor.instances': '2',
    'driver.resource.gpu.amount': '1',
    'driver.resource.gpu.vendor': 'example.com',
    'hadoop.fs.s3a.secret.key': 'a-secret-key',
  }),
  ...prefixed(K, {
    'container.image.pullSecrets': 'pull',
    'container.image.pullPolicy': 'Always',
    'authenticate.driver.serviceAccountName': 'spark',
    'scheduler.name': 'scheduler',
    'node.selector.pool': 'a',
    'hadoop.configMapName': 'hadoop',
    'kerberos.krb5.configMapName': 'krb5',
    'kerberos.tokenSecret.name': 'tokens',
    'kerberos.tokenSecret.itemKey': 'key',
    'driverEnv.REGION': 'north',
  }),
  ...prefixed(`${K}.driver`, {
    'request.cores': '500m',
    'limit.cores': '3',
    'label.team': 'a',
    'annotation.note': '{{APP_ID}}',
    'node.selector.disk': 'ssd',
    'service.label.team': 'a',
    'service.annotation.note': 'a',
    'secrets.keys': '/keys',
    'secretKeyRef.TOKEN': 'tokens:key',
    'volumes.hostPath.host.mount.path': '/host',
    'volumes.hostPath.host.mount.subPath': 'part',
    'volumes.hostPath.host.options.path': '/data',
    'volumes.persistentVolumeClaim.data.mount.path': '/data',
    'volumes.persistentVolumeClaim.data.options.claimName': 'OnDemand',
    'volumes.persistentVolumeClaim.data.options.storageClass': 'fast',
    'volumes.persistentVolumeClaim.data.options.sizeLimit': '1Gi',
  }),
};

export const SPARK_APPLICATIONS = manifests('spark.apache.org/v1', 'SparkApplication', 'pi', {
  least: PI,
  full: {
    ...PI,
    sparkConfFrom: fromSecret('spark.authenticate.secret'),
    networkPolicy,
    suspend: false,
    files: 'local:///a.txt',
    driverArgs: ['10', '$(HOME) a'],
    proxyUser: 'alice',
    driverSpec: { podTemplateSpec: template('driver', 'spark-kubernetes-driver') },
    executorSpec: { podTemplateSpec: template('executor', 'spark-kubernetes-executor') },
    configMapSpecs: [{ name: 'extra', ...metadata('extra'), data: { a: 'b' } }],
    driverServiceIngressList: [{ ...service('a'), ingressMetadata: { name: 'a' } }],
    driverHttpRouteList: [{ ...service('b'), httpRouteMetadata: { name: 'b' }, httpRouteSpec: route }],
    driverGrpcRouteList: [{ ...service('c'), grpcRouteMetadata: { name: 'c' }, grpcRouteSpec: route }],
    applicationTolerations: {
      restartConfig: {
        restartPolicy: 'OnFailure',
        maxRestartAttempts: 2,
        restartBackoffMillis: 5000,
        restartCounterResetMillis: 600_000,
        maxRestartOnFailure: 1,
        restartBackoffMillisForFailure: 7000,
        maxRestartOnSchedulingFailure: 1,
        restartBackoffMillisForSchedulingFailure: 9000,
      },
      applicationTimeoutConfig: {
        driverStartTimeoutMillis: 200_000,
        driverReadyTimeoutMillis: 210_000,
        executorStartTimeoutMillis: 220_000,
        forceTerminationGracePeriodMillis: 30_000,
      },
      instanceConfig: { initExecutors: 1, minExecutors: 1, maxExecutors: 2 },
      resourceRetainPolicy: 'OnFailure',
      resourceRetainDurationMillis: 600_000,
      ttlAfterStopMillis: 900_000,
    },
  },
  conf: { ...PI, sparkConf: CONF },
  python: {
    runtimeVersions,
    pyFiles: 'local:///pi.py,local:///lib.py',
    sparkConf: { ...IMAGE, 'spark.pyspark.python': 'python3', [`${K}.driver.pod.name`]: 'own-name' },
  },
  r: { runtimeVersions, sparkRFiles: 'local:///pi.R', sparkConf: IMAGE },
  suspended: { ...PI, suspend: true },
  clashes: {
    ...PI,
    pyFiles: 'pi.py',
    sparkConf: {
      'spark.master': 'yarn',
      'spark.driver.memory': 'much',
      [`${K}.namespace`]: 'other',
      [`${K}.driver.label.spark-role`]: 'a',
      [`${K}.driver.podTemplateFile`]: '/a',
      'spark.submit.deployMode': 'client',
    },
    applicationTolerations: { instanceConfig: { initExecutors: 5, minExecutors: 3, maxExecutors: 1 } },
  },
});

const role = (name: string) => ({
  statefulSetMetadata: metadata(`${name}-set`),
  statefulSetSpec: {
    template: template(name, name),
    volumeClaimTemplates: [{ metadata: { name: 'work' }, spec: claim('1Gi') }],
  },
  serviceMetadata: metadata(`${name}-service`),
  serviceSpec: { ports: [{ name: 'debug', port: 5005 }] },
});
const workers = (initWorkers: number, minWorkers: number, maxWorkers: number) => ({
  clusterTolerations: { instanceConfig: { initWorkers, minWorkers, maxWorkers } },
});
const STANDALONE = { runtimeVersions, sparkConf: IMAGE, ...workers(1, 1, 1) };

export const SPARK_CLUSTERS = manifests('spark.apache.org/v1', 'SparkCluster', 'spark', {
  least: STANDALONE,
  full: {
    runtimeVersions,
    sparkConf: {
      ...IMAGE,
      [`${K}.scheduler.name`]: 'scheduler',
      'spark.master.ui.title': 'a "b"',
      'spark.ssl.keyPassword': 'a-password',
    },
    sparkConfFrom: fromSecret('spark.authenticate.secret'),
    networkPolicy,
    ...workers(2, 1, 4),
    masterSpec: role('master'),
    workerSpec: {
      ...role('worker'),
      horizontalPodAutoscalerSpec: { minReplicas: 1, maxReplicas: 4, metrics: [memoryMetric] },
    },
  },
  elastic: { ...STANDALONE, ...workers(1, 1, 3) },
  suspended: { ...STANDALONE, suspend: true },
  clashes: {
    runtimeVersions,
    ...workers(5, 3, 1),
    masterSpec: { statefulSetSpec: { replicas: 3, serviceName: 'a' } },
  },
});
