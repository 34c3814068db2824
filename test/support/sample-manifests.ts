// Valid manifests that between them take every path through the renderers.
import { apiVersionsOf, type ResourceDefinition } from '../../src/schema/resource-definition.ts';
import { flinkDeployment } from './flink-deployment.ts';
import { flinkSessionJob } from './flink-session-job.ts';
import { flinkStateSnapshot } from './flink-state-snapshot.ts';
import { example, kafkaCluster, kafkaTopic, kafkaUser, NODE_PORT } from './kafka-manifests.ts';
import { EVERY_FIELD, flinkCluster } from './manifests.ts';
import { application, sparkCluster } from './spark.ts';
import { sampleOf } from './text-fields.ts';

const K = 'spark.kubernetes';
const guarded = { 'state.checkpoints.dir': 's3://state/checkpoints' };
const restart = { id: 'a', from: 'Savepoint', savepoint: 's3://state/savepoint-2' };
const { ServiceLabels, ingress, volumeMounts } = EVERY_FIELD.jobManager;
// Nothing mounts the first, so it can be renamed.
const volumes = [{ name: 'spare' }, { name: 'scratch' }];
const { hadoopConfig, gcpConfig, batchScheduler } = EVERY_FIELD;

const selector = { matchExpressions: [{ key: 'team', operator: 'In', values: ['a'] }] };
const networkPolicy = {
  from: [{ namespaceSelector: selector, podSelector: selector }, { ipBlock: { cidr: '192.0.2.0/24' } }],
};
const fromSecret = (name: string) => [{ name, secretKeyRef: { name: 'keys', key: 'key' } }];

const FLINK_CLUSTERS = [
  {
    hadoopConfig,
    gcpConfig,
    batchScheduler,
    jobManager: { ServiceLabels, ingress, volumes, volumeMounts },
    flinkProperties: guarded,
    job: { jarFile: 'oci://registry.example.com/job:1', fromSavepoint: 's3://state/savepoint-1' },
  },
  {
    flinkVersion: '1.14',
    job: { jarFile: 'https://example.com/job.jar', restart },
    batchSchedulerName: 'volcano',
  },
  { job: { pyFile: 'job.py', jarFile: 'job.jar', mode: 'Blocking' } },
  { flinkProperties: guarded, job: { mode: 'Application', jarFile: 's3://jars/job.jar', restart } },
  { flinkVersion: '1.18', nativeSessionClusterJob: {} },
  { flinkVersion: '1.18', nativeJobClusterJob: { jarFile: 'job.jar' } },
  {
    flinkProperties: { ...guarded, 'kubernetes.entry.path': '/entry.sh' },
    nativeJobClusterJob: { jarFile: 'https://example.com/job.jar' },
  },
  { networkPolicy, flinkPropertiesFrom: fromSecret('s3.secret-key') },
].map((spec) => flinkCluster('wc', spec));

const { internalListeners } = kafkaCluster().spec.listenersConfig;
const balanced = {
  name: 'balanced',
  type: 'plaintext',
  containerPort: 9095,
  externalStartingPort: 19_090,
  hostnameOverride: 'kafka.example.com',
  config: { defaultIngressConfig: 'east', ingressConfig: { east: {} } },
};

const KAFKA_CLUSTERS = [
  example('tls')[0],
  kafkaCluster({ networkPolicy, allowedNamespaces: [{ selector }] }),
  kafkaCluster({
    kRaft: false,
    clusterImage: 'apache/kafka:3.9.1',
    headlessServiceEnabled: false,
    zkAddresses: ['zookeeper:2181'],
    brokers: [{ id: 0, brokerConfigGroup: 'small' }],
    listenersConfig: { internalListeners, externalListeners: [balanced, NODE_PORT] },
  }),
];

const SPARK_CONF = {
  'spark.app.name': 'pi',
  'spark.local.dir': '/scratch',
  'spark.pyspark.python': 'python3',
  'spark.driver.resource.gpu.amount': '1',
  'spark.driver.resource.gpu.vendor': 'example.com',
  [`${K}.container.image.pullSecrets`]: 'pull',
  [`${K}.scheduler.name`]: 'scheduler',
  [`${K}.node.selector.pool`]: 'a',
  [`${K}.hadoop.configMapName`]: 'hadoop',
  [`${K}.kerberos.krb5.configMapName`]: 'krb5',
  [`${K}.kerberos.tokenSecret.name`]: 'tokens',
  [`${K}.kerberos.tokenSecret.itemKey`]: 'key',
  [`${K}.driverEnv.REGION`]: 'north',
  ...Object.fromEntries(
    Object.entries({
      'pod.name': 'driver',
      'label.team': 'a',
      'annotation.note': 'a',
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
      'volumes.persistentVolumeClaim.data.label.team': 'a',
      'volumes.persistentVolumeClaim.data.annotation.note': 'a',
    }).map(([key, value]) => [`${K}.driver.${key}`, value]),
  ),
};

const service = (name: string) => ({ serviceMetadata: { name }, serviceSpec: { ports: [{ port: 4040 }] } });
const route = { parentRefs: [{ name: 'gateway' }] };

const SPARK_APPLICATIONS = [
  application('pi', {
    driverServiceIngressList: [{ ...service('a'), ingressMetadata: { name: 'a' } }],
    driverHttpRouteList: [{ ...service('b'), httpRouteMetadata: { name: 'b' }, httpRouteSpec: route }],
    driverGrpcRouteList: [{ ...service('c'), grpcRouteMetadata: { name: 'c' }, grpcRouteSpec: route }],
  }),
  application('pi', { mainClass: null, jars: null, pyFiles: 'local:///pi.py', sparkConf: SPARK_CONF }),
  application('pi', { mainClass: null, jars: null, sparkRFiles: 'local:///pi.R' }),
  application('pi', { networkPolicy, sparkConfFrom: fromSecret('spark.authenticate.secret') }),
];

const resourceSelectors = [{ apiVersion: 'v1', kind: 'ConfigMap' }];
const resource = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' };
const secretRef = { namespace: 'a', name: 'a' };
const rule = { aliasLabelName: 'id', jsonPath: '{.id}' };
const statePreservation = { rules: [rule] };
const failover = {
  application: { decisionConditions: {}, statePreservation },
  cluster: { statePreservation },
};
const edit = { operator: 'add', subPath: '/a', value: 'b' };
const overriders = {
  imageOverrider: [{ component: 'Tag', operator: 'add', value: '1' }],
  fieldOverrider: ['json', 'yaml'].map((format) => ({ fieldPath: '/data/a', [format]: [edit] })),
  plaintext: [{ operator: 'add', path: '/a', value: 'b' }],
};

const SAMPLES: Record<string, object[]> = {
  FlinkCluster: FLINK_CLUSTERS,
  FlinkJob: [{ jarRef: 'example.com/job:1', restart }, { jarUri: 'https://example.com/job.jar' }].map(
    (spec) => ({
      spec: { flinkCluster: 'wc', ...spec },
    }),
  ),
  FlinkStateSnapshot: [flinkStateSnapshot('a', 'job')],
  FlinkSessionJob: [flinkSessionJob('a', { job: { restart } })],
  FlinkDeployment: [
    flinkDeployment('a', { job: { restart }, networkPolicy, ingress: { template: '/{{name}}' } }),
  ],
  KafkaCluster: KAFKA_CLUSTERS,
  KafkaTopic: [kafkaTopic('a')],
  KafkaUser: [kafkaUser('a')],
  SparkApplication: SPARK_APPLICATIONS,
  SparkCluster: [
    sparkCluster('a', { networkPolicy, sparkConfFrom: fromSecret('spark.authenticate.secret') }),
    sparkCluster('a', {
      sparkConf: { [`${K}.container.image`]: 'spark', [`${K}.scheduler.name`]: 'scheduler', 'spark.a': 'b' },
    }),
  ],
  Cluster: [{ spec: { syncMode: 'Push', apiEndpoint: 'https://east.example.com/', secretRef } }],
  PropagationPolicy: [{ spec: { resourceSelectors, failover } }],
  OverridePolicy: [{ spec: { overriders } }, { spec: { overrideRules: [{ overriders }] } }],
  ResourceBinding: [{ metadata: { name: 'a-configmap' }, spec: { resource } }],
  Work: [{ metadata: { name: 'a', namespace: 'karmada-es-east' } }],
};

export function sampleManifests(kind: ResourceDefinition): any[] {
  const { kind: name } = kind.resource;
  const own = SAMPLES[name] ?? SAMPLES[name.replace(/^Cluster/, '')] ?? [{}];
  const least = {
    ...sampleOf(kind.schema),
    apiVersion: apiVersionsOf(kind)[0],
    kind: name,
    metadata: { name: 'a' },
  };
  return own.map((each) => JSON.parse(JSON.stringify({ ...least, ...each })));
}
