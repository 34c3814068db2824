// The KafkaCluster CRD: Koperator's fields with our support marks, and a few of our own.
import { NAMESPACE_PLACEHOLDER } from '../../../engines/kafka/model/allowed-namespaces.ts';
import {
  choice,
  defaulted,
  flag,
  ignored,
  integer,
  list,
  object,
  openChoice,
  refused,
  required,
  text,
  textList,
  type Infer,
} from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';
import { embedded } from '../../../schema/embedded.ts';
import { labelSelector } from '../../../schema/labels.ts';
import { networkPolicyField } from '../../../schema/network-policy.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { GROUP } from '../group.ts';
import { anything, broker, brokerConfig, envs, mapOf, NO_CRUISE_CONTROL, settings } from './broker-fields.ts';
import { inert, listenersConfig, POD_TUNING, proxyFields, secretName } from './listener-fields.ts';

export const KAFKA_CLUSTERS: Resource = {
  apiVersion: `${GROUP}/v1beta1`,
  kind: 'KafkaCluster',
  plural: 'kafkaclusters',
};

const CRUISE_CONTROL_FIELDS = [
  ...POD_TUNING,
  'capacityConfig',
  'clusterConfig',
  'config',
  'cruiseControlAnnotations',
  'cruiseControlEndpoint',
  'cruiseControlOperationSpec',
  'cruiseControlTaskSpec',
  'initContainers',
  'log4jConfig',
  'securityContext',
  'topicConfig',
  'volumeMounts',
  'volumes',
];

const allowedNamespaces = list(
  "Spillway's own. The other namespaces whose KafkaTopics and KafkaUsers it serves. A change restarts nothing.",
  object('Some namespaces. Give names or a selector.', {
    names: textList('Their names.'),
    selector: { ...labelSelector, description: 'Their labels. An empty selector matches every namespace.' },
    prefix: text(
      `What their topics, consumer groups and users must start with; ${NAMESPACE_PLACEHOLDER} stands for the namespace. Without it, they may use any name.`,
    ),
  }),
);

export const specSchema = object('The cluster that is wanted.', {
  kRaft: defaulted(
    flag('Whether Kafka keeps its own metadata; otherwise ZooKeeper does. It cannot change.'),
    false,
  ),
  zkAddresses: textList('Your ZooKeeper ensemble, as host:port.'),
  zkPath: text("This cluster's path in ZooKeeper."),
  headlessServiceEnabled: required(
    flag('Address nodes through one headless Service, and not one Service each.'),
  ),
  networkPolicy: networkPolicyField,
  oneBrokerPerNode: required(flag('Require, and not just prefer, a Kubernetes node for each pod.')),
  brokers: required(list('The brokers and controllers.', broker)),
  brokerConfigGroups: mapOf('Settings that nodes share, by name.', brokerConfig),
  listenersConfig: required(listenersConfig),
  rollingUpgradeConfig: object('How nodes are restarted.', {
    failureThreshold: integer(
      'A roll waits while this many other nodes are down or out of sync; otherwise 1.',
    ),
    concurrentBrokerRestartCountPerRack: integer(
      'Brokers of one rack that may restart together; otherwise 1.',
      {
        minimum: 1,
      },
    ),
  }),
  cruiseControlConfig: ignored(
    object('Settings of Cruise Control.', inert(CRUISE_CONTROL_FIELDS, 'A setting of Cruise Control.')),
    NO_CRUISE_CONTROL,
    [{}],
  ),
  clusterImage: text("An image with Kafka in /opt/kafka, and bash; otherwise Koperator's, with Kafka 3.9.", {
    form: 'image',
  }),
  clusterMetricsReporterImage: ignored(text("The image of Cruise Control's reporter."), NO_CRUISE_CONTROL),
  readOnlyConfig: settings('Static settings, as properties. A change rolls the cluster.'),
  clusterWideConfig: settings('Dynamic defaults for all brokers, as properties. They apply with no restart.'),
  rackAwareness: object("Takes broker.rack from the labels of each pod's node.", {
    labels: required(textList('The labels whose values, sorted and joined by commas, make the rack.')),
  }),
  disruptionBudget: object('Limits evictions.', {
    create: flag('Whether there are PodDisruptionBudgets.'),
    budget: text('Brokers that may be down, such as 1 or 20%; otherwise 1. Min ISR may allow fewer.', {
      pattern: '^[0-9]+$|^[0-9]{1,2}%$|^100%$',
    }),
  }),
  envs,
  additionalPorts: list(
    'More ports of the container and the internal Services.',
    embedded('ContainerPort', 'A port.'),
  ),
  propagateLabels: flag("Copy the resource's labels to its children."),
  kubernetesClusterDomain: text('The DNS domain; otherwise cluster.local.', { form: 'domain' }),
  clientSSLCertSecret: secretName("The operator's keystore.jks, truststore.jks and password."),
  ingressController: refused(
    choice('What serves LoadBalancer listeners.', ['envoy', 'contour', 'istioingress']),
    'remove it, and each broker gets a LoadBalancer or NodePort Service',
    ['envoy'],
  ),
  removeUnusedIngressResources: ignored(
    flag('Delete the Services of a listener that has changed.'),
    'they are always deleted, once no broker advertises them',
    [true],
  ),
  taintedBrokersSelector: {
    ...labelSelector,
    description: 'Pods that are given these labels are restarted, safely.',
  },
  localDebugEnabled: flag('Make the internal Services of a cluster that is not headless LoadBalancers.'),
  ...proxyFields,
  istioControlPlane: ignored(
    anything("Istio's control plane."),
    'it matters only with Istio, which is refused',
  ),
  monitoringConfig: object('Prometheus metrics, on port 9020.', {
    jmxImage: text("An image with the JMX exporter's jar, and cp; otherwise Koperator's.", { form: 'image' }),
    pathToJar: text('The jar in that image; otherwise /jmx_prometheus_javaagent.jar.', { form: 'operand' }),
    kafkaJMXExporterConfig: text("The exporter's configuration."),
    cCJMXExporterConfig: ignored(text("The configuration of Cruise Control's exporter."), NO_CRUISE_CONTROL),
  }),
  alertManagerConfig: ignored(
    object('Bounds on scaling by alerts.', {
      upScaleLimit: integer('The most brokers.'),
      downScaleLimit: integer('The fewest brokers.'),
    }),
    'alerts do not change the cluster',
  ),
  allowedNamespaces,
  allowedSuperUsers: textList(
    "Spillway's own. The KafkaUsers of this namespace, by name, that may be among super.users.",
    { form: 'name' },
  ),
  clientSASLSecret: secretName(
    "Spillway's own. The operator's username, password and mechanism; otherwise those in the listener's JAAS setting.",
  ),
  deleteClaims: flag("Spillway's own. Delete a volume claim with its disk, its broker or this resource."),
  holdMetadataVersion: flag(
    "Spillway's own. Leave metadata.version as it is, so that an upgrade can be undone.",
  ),
  reassignmentBytesPerSecond: integer(
    "Spillway's own. Each broker's throttle while partitions move; otherwise 50 MiB.",
    {
      format: 'int64',
      minimum: 1024,
    },
  ),
});

const addresses = mapOf(
  'By listener.',
  list(
    'The bootstrap address, then each broker.',
    object('An address.', {
      name: required(text('What it leads to.')),
      address: required(text('host:port.')),
    }),
  ),
);

const nodeStatus = object('One node.', {
  configurationState: openChoice(['ConfigInSync', 'ConfigOutOfSync']),
  perBrokerConfigurationState: openChoice([
    'PerBrokerConfigInSync',
    'PerBrokerConfigOutOfSync',
    'PerBrokerConfigError',
  ]),
  rackAwarenessState: openChoice(['WaitingForRackAwareness', 'Configured']),
  gracefulActionState: object('The moving of partitions to or from it.', {
    cruiseControlState: openChoice([
      'GracefulUpscaleRunning',
      'GracefulUpscaleSucceeded',
      'GracefulDownscaleRunning',
      'GracefulDownscaleSucceeded',
    ]),
  }),
  externalListenerConfigNames: textList('The ingress configs that expose it.'),
  image: text('The image that it runs.'),
  version: text("Kafka's version, as that image's tag gives it."),
  provenRevision: text('The last revision with which it served.'),
  dynamicKeys: textList('The dynamic settings that Spillway has set on it.'),
});

const statusSchema = object('The cluster as last seen.', {
  ...commonStatusFields,
  state: openChoice(['ClusterReconciling', 'ClusterRollingUpgrading', 'ClusterRunning']),
  alertCount: integer('Always 0.'),
  rollingUpgradeStatus: object('Rolls.', {
    lastSuccess: text('When the last one ended, in UTC.'),
    errorCount: integer('Always 0.'),
  }),
  clusterID: text("Kafka's cluster id."),
  quorum: text("The ids of KRaft's voters, joined by commas, or zookeeper."),
  metadataVersion: integer("The level of KRaft's metadata.version."),
  listenerStatuses: object('Where clients connect.', {
    internalListeners: addresses,
    externalListeners: addresses,
  }),
  brokersState: mapOf('By node id.', nodeStatus),
  readyNodes: text('Ready pods, of those that are wanted.'),
  serving: flag('Whether most controllers, and at least half of the brokers, are ready. A hub goes by it.'),
  dynamicKeys: textList('The cluster-wide dynamic settings that Spillway has set.'),
  throttledTopics: textList('The topics whose replicas Spillway has throttled while they move.'),
});

export const clusterSchema = object('A Kafka cluster.', { spec: required(specSchema), status: statusSchema });

export type ClusterSpec = Infer<typeof specSchema>;
export type ClusterStatus = Infer<typeof statusSchema>;
export type NodeStatus = Infer<typeof nodeStatus>;

export interface KafkaCluster extends KubeObject {
  spec: ClusterSpec;
  status?: ClusterStatus;
}
