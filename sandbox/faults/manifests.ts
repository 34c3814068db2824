// The resources that scenarios start from.
import type { KubeObject } from '../../src/schema/object.ts';
import { readExample } from '../counter/manifests.ts';

export type Manifest = KubeObject & { spec: object };

const manifest = (apiVersion: string, kind: string, name: string, spec: object): Manifest => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

function example(file: string, name: string, spec: object): Manifest {
  const [{ apiVersion, kind, spec: given }] = readExample(file) as unknown as [Manifest];
  return manifest(apiVersion, kind, name, { ...given, ...spec });
}

export const flinkCluster = (spec: object = {}): Manifest =>
  manifest('flinkoperator.k8s.io/v1beta1', 'FlinkCluster', 'flink', {
    image: { name: 'flink:1.20.0' },
    taskManager: { replicas: 1 },
    flinkProperties: {
      'execution.checkpointing.interval': '10s',
      'execution.checkpointing.dir': 's3://state/checkpoints',
      'execution.checkpointing.savepoint-dir': 's3://state/savepoints',
    },
    ...spec,
  });

export const flinkWithJob = (mode: 'Application' | 'Detached'): Manifest =>
  flinkCluster({ job: { mode, jarFile: '/opt/flink/usrlib/job.jar', className: 'a.Job', args: ['v1'] } });

export const flinkJob = (jarUri: string | undefined): Manifest =>
  manifest('spillway.dev/v1', 'FlinkJob', 'job', { flinkCluster: 'flink', jarUri, args: ['v1'] });

/** One node, since its pod leads to the testbed's one broker. */
export const kafkaCluster = (): Manifest =>
  example('kafka/cluster.yaml', 'kafka', {
    brokers: [{ id: 0, brokerConfigGroup: 'small' }],
    readOnlyConfig: 'auto.create.topics.enable=false\n',
    deleteClaims: true,
  });

const KAFKA_API = 'kafka.banzaicloud.io/v1alpha1';
const clusterRef = { name: 'kafka' };

/** Names in Kafka are the trial's id, as all trials share that broker. */
export const kafkaTopic = (name: string): Manifest =>
  manifest(KAFKA_API, 'KafkaTopic', name, { clusterRef, name, partitions: 1, replicationFactor: 1 });

export const kafkaUser = (name: string, spec: object = {}): Manifest =>
  manifest(KAFKA_API, 'KafkaUser', name, { clusterRef, secretName: 'user', createCert: false, ...spec });

export const sparkApplication = (spec: object = {}): Manifest => example('spark/pi.yaml', 'pi', spec);
export const sparkCluster = (): Manifest => example('spark/cluster.yaml', 'spark', {});

export const configMap = (name: string): KubeObject & { data: object } => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { key: 'one' },
});

/** A Deployment that depends on the ConfigMap of the same name. */
export const deployment = (name: string): Manifest =>
  manifest('apps/v1', 'Deployment', name, {
    replicas: 2,
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'main', image: 'web:1', envFrom: [{ configMapRef: { name } }] }] },
    },
  });

const policy = (kind: string, name: string, spec: object): Manifest =>
  manifest('policy.karmada.io/v1alpha1', kind, name, {
    resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment', name }],
    ...spec,
  });

export const placedOn = (...clusterNames: string[]): object => ({
  placement: { clusterAffinity: { clusterNames } },
});

export const propagationPolicy = (name: string, ...members: string[]): Manifest =>
  policy('PropagationPolicy', name, { propagateDeps: true, ...placedOn(...members) });

export const taggedIn = (member: string, value: string): object => ({
  overrideRules: [
    {
      targetCluster: { clusterNames: [member] },
      overriders: { imageOverrider: [{ component: 'Tag', operator: 'replace', value }] },
    },
  ],
});

export const overridePolicy = (name: string): Manifest =>
  policy('OverridePolicy', name, taggedIn('west', '2'));
