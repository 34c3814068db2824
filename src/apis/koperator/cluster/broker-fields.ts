// The schemas of `brokers` and `brokerConfigGroups`.
import {
  choice,
  ignored,
  integer,
  list,
  object,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { embedded } from '../../../schema/embedded.ts';

export const NO_CRUISE_CONTROL = 'Spillway moves partitions itself, and runs no Cruise Control';

/** A field that is never read, and so keeps any value. */
export function anything<T = unknown>(description: string): Field<T> {
  return { description, 'x-kubernetes-preserve-unknown-fields': true };
}

export function mapOf<T>(description: string, values: Field<T>): Field<Record<string, T>> {
  return { type: 'object', description, additionalProperties: values };
}

/** A text in Java's .properties syntax. */
export const settings = (description: string): Field<string> => text(description, { limit: 10_000 });

export const envs = list(
  'Variables of the Kafka container. The name +X prepends to X, and X+ appends.',
  embedded('EnvVar', 'A variable.'),
);

const disk = object('A disk.', {
  mountPath: required(text('Where it is mounted. Its log directory is kafka/ below that.')),
  pvcSpec: embedded(
    'PersistentVolumeClaimSpec',
    'Its claim. Text may hold {{ .BrokerId }} and {{ .MountPath }}.',
  ),
  emptyDir: embedded('EmptyDirVolumeSource', 'In place of a claim: the data ends with the pod.'),
});

export const brokerConfig = object('Settings of a node.', {
  processRoles: list('Its roles under KRaft.', choice('A role.', ['broker', 'controller'])),
  image: text('In place of clusterImage.', { form: 'image' }),
  metricsReporterImage: ignored(text("The image of Cruise Control's reporter."), NO_CRUISE_CONTROL),
  config: settings("This broker's dynamic settings, as properties. They apply with no restart."),
  storageConfigs: list('Its disks.', disk, { limit: 100 }),
  resourceRequirements: embedded(
    'ResourceRequirements',
    'Otherwise it requests 1 CPU and 2Gi, with limits of 1500m and 3Gi.',
  ),
  kafkaHeapOpts: text('KAFKA_HEAP_OPTS; otherwise -Xmx2G -Xms2G.'),
  kafkaJvmPerfOpts: text('KAFKA_JVM_PERFORMANCE_OPTS.'),
  log4jConfig: text('A log4j.properties file.'),
  brokerAnnotations: textMap("The pod's annotations.", { form: 'annotations' }),
  brokerLabels: textMap("The pod's labels, besides the operator's.", { form: 'labels' }),
  serviceAccountName: text("The pod's service account."),
  terminationGracePeriodSeconds: integer('Time for a clean shutdown; otherwise 120.', {
    format: 'int64',
    minimum: 0,
  }),
  nodePortExternalIP: textMap("By NodePort listener, an external IP for this broker's Service."),
  nodePortNodeAddressType: choice(
    "Which of its node's addresses a NodePort listener advertises; otherwise ExternalIP, or else InternalIP.",
    ['Hostname', 'ExternalIP', 'InternalIP', 'InternalDNS', 'ExternalDNS'],
  ),
  brokerIngressMapping: textList("The ingress configs that expose it; otherwise each listener's default."),
  networkConfig: ignored(
    object('Network capacity.', {
      incomingNetworkThroughPut: text('In kB/s.'),
      outgoingNetworkThroughPut: text('In kB/s.'),
    }),
    NO_CRUISE_CONTROL,
  ),
  imagePullSecrets: list("The pod's pull Secrets.", embedded('LocalObjectReference', 'A Secret.')),
  nodeSelector: textMap("The pod's node selector."),
  tolerations: list("The pod's tolerations.", embedded('Toleration', 'A toleration.')),
  affinity: embedded('Affinity', "The pod's affinity, in place of what oneBrokerPerNode gives."),
  podSecurityContext: embedded('PodSecurityContext', 'Otherwise, with the apache/kafka image, fsGroup 1000.'),
  securityContext: embedded('SecurityContext', 'Of the containers that the operator adds.'),
  priorityClassName: text("The pod's priority class."),
  initContainers: list('More init containers.', embedded('Container', 'A container.')),
  containers: list('More containers.', embedded('Container', 'A container.')),
  volumes: list('More volumes.', embedded('Volume', 'A volume.')),
  volumeMounts: list('More mounts of the Kafka container.', embedded('VolumeMount', 'A mount.')),
  envs,
});

const misplaced = (name: string): Field<unknown> =>
  ignored(anything(`Found in Koperator's samples, which drops it too.`), `move it to brokerConfig.${name}`);

export const broker = object('A broker or a controller.', {
  id: required(integer('Its node id.', { minimum: 0, maximum: 65534 })),
  brokerConfigGroup: text('The group that fills what brokerConfig leaves out.'),
  readOnlyConfig: settings(
    "Static settings, as properties, over the cluster's. A change restarts this node.",
  ),
  brokerConfig,
  image: misplaced('image'),
  config: misplaced('config'),
  storageConfigs: misplaced('storageConfigs'),
});

export type BrokerConfig = Infer<typeof brokerConfig>;
export type Disk = Infer<typeof disk>;
