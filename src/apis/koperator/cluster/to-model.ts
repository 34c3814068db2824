// Translates a KafkaCluster into the engine's model, with Koperator's defaults filled in.
import type { KafkaFields, KafkaClusterModel } from '../../../engines/kafka/model/cluster.ts';
import type { KafkaNaming } from '../../../engines/kafka/model/names.ts';
import { readProperties } from '../../../engines/kafka/model/properties.ts';
import { isTracking } from '../../../schema/labels.ts';
import { toListeners } from './listeners.ts';
import { clusterNaming } from './naming.ts';
import { KAFKA_CLUSTERS, type ClusterSpec, type KafkaCluster } from './schema.ts';
import { readClusterState } from './status.ts';

const DEFAULT_EXPORTER_IMAGE = 'ghcr.io/adobe/koperator/jmx-javaagent:1.5.0';
/** Argo CD's default tracking label, and the marks by which a hub knows its own copies. */
const OWNERSHIP_LABEL = /^app\.kubernetes\.io\/instance$|(^|\.)(karmada\.io|spillway\.dev)\//;

export const CLUSTER_FIELDS: KafkaFields = {
  kind: KAFKA_CLUSTERS.kind,
  reference: ['spec', 'clusterRef'],
  nodes: ['spec', 'brokers'],
  mode: ['spec', 'kRaft'],
  clusterId: { list: ['spec', 'envs'], entry: 'CLUSTER_ID' },
  dynamicConfig: ['spec', 'clusterWideConfig'],
  rackLabels: ['spec', 'rackAwareness', 'labels'],
  authority: ['spec', 'listenersConfig', 'sslSecrets'],
  authoritySecret: ['spec', 'listenersConfig', 'sslSecrets', 'tlsSecretName'],
  allowedNamespaces: ['spec', 'allowedNamespaces'],
  allowedSuperUsers: ['spec', 'allowedSuperUsers'],
  names: {
    staticConfig: 'readOnlyConfig',
    disks: 'storageConfigs',
    claimSpec: 'pvcSpec',
    ownsClaims: 'deleteClaims',
  },
  remedies: {
    createAuthority: 'set create: true',
    giveNodeAddress: 'set nodePortNodeAddressType, nodePortExternalIP or hostnameOverride',
  },
};

function toCredentials(
  { listenersConfig: { sslSecrets }, clientSSLCertSecret, clientSASLSecret }: ClusterSpec,
  { caSecret }: KafkaNaming,
): Pick<KafkaClusterModel, 'authority' | 'operatorKeystore' | 'operatorSaslSecret'> {
  const secret = clientSSLCertSecret?.name;
  return {
    authority: sslSecrets && {
      secret: sslSecrets.create ? caSecret : sslSecrets.tlsSecretName,
      isManaged: Boolean(sslSecrets.create),
    },
    operatorKeystore: secret ? { secret, field: ['spec', 'clientSSLCertSecret'] } : undefined,
    operatorSaslSecret: clientSASLSecret?.name || undefined,
  };
}

const toExporter = ({ monitoringConfig: given = {} }: ClusterSpec): KafkaClusterModel['exporter'] => ({
  image: given.jmxImage || DEFAULT_EXPORTER_IMAGE,
  jar: given.pathToJar || '/jmx_prometheus_javaagent.jar',
  config: given.kafkaJMXExporterConfig || undefined,
});

export function toClusterModel(owner: KafkaCluster): KafkaClusterModel {
  const { spec } = owner;
  const { rollingUpgradeConfig, disruptionBudget } = spec;
  const naming = clusterNaming(owner);
  const labels = Object.fromEntries(
    Object.entries(owner.metadata.labels ?? {}).filter(
      ([key]) => !isTracking(key) && !OWNERSHIP_LABEL.test(key),
    ),
  );
  return {
    owner,
    fields: CLUSTER_FIELDS,
    naming,
    state: readClusterState(owner.status),

    zookeeper: spec.kRaft
      ? undefined
      : `${spec.zkAddresses?.join(',')}/${spec.zkPath?.replace(/^\//, '') ?? ''}`,
    givenClusterId: spec.envs?.findLast(({ name }) => name === CLUSTER_FIELDS.clusterId.entry)?.value,

    ...toListeners(spec),
    ...toCredentials(spec, naming),

    isHeadless: spec.headlessServiceEnabled,
    serviceType: spec.localDebugEnabled ? 'LoadBalancer' : 'ClusterIP',
    extraPorts: spec.additionalPorts ?? [],
    domain: spec.kubernetesClusterDomain || 'cluster.local',
    networkPolicy: spec.networkPolicy,
    labels: spec.propagateLabels ? labels : {},
    headlessLabels: labels,
    annotations: spec.listenersConfig.serviceAnnotations,

    staticConfigs: [spec, ...spec.brokers].flatMap(({ readOnlyConfig }) => readOnlyConfig ?? []),
    dynamicConfig: readProperties(spec.clusterWideConfig),
    rackLabels: spec.rackAwareness?.labels,
    exporter: toExporter(spec),

    roll: {
      failureThreshold: rollingUpgradeConfig?.failureThreshold ?? 1,
      maxPerRack: rollingUpgradeConfig?.concurrentBrokerRestartCountPerRack ?? 1,
    },
    restartSelector: spec.taintedBrokersSelector,
    maxUnavailable: disruptionBudget?.create ? disruptionBudget.budget || '1' : undefined,
    reassignmentBytesPerSecond: spec.reassignmentBytesPerSecond,
    holdsMetadataVersion: Boolean(spec.holdMetadataVersion),
    ownsClaims: Boolean(spec.deleteClaims),

    allowedNamespaces: spec.allowedNamespaces ?? [],
    allowedSuperUsers: spec.allowedSuperUsers ?? [],
  };
}
