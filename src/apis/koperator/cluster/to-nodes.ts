// Translates each entry of `brokers` into the engine's node, with Koperator's defaults in its pod template.
import type { IAffinity, IEnvVar, IPersistentVolumeClaimSpec } from 'kubernetes-models/v1';
import type { KafkaClusterModel } from '../../../engines/kafka/model/cluster.ts';
import { CONFIG_DIRECTORY, CONTAINER } from '../../../engines/kafka/model/names.ts';
import type { DesiredNode } from '../../../engines/kafka/model/nodes.ts';
import { readProperties } from '../../../engines/kafka/model/properties.ts';
import { withoutDefaults } from '../../../schema/defaults.ts';
import { toJson } from '../../../schema/json.ts';
import type { Labels } from '../../../schema/object.ts';
import { brokerConfig, type BrokerConfig, type Disk } from './broker-fields.ts';
import type { ResolvedBroker } from './brokers.ts';
import { controllerListenerSpec, listenerSpecs, toExposures } from './listeners.ts';
import type { ClusterSpec } from './schema.ts';

const DEFAULT_IMAGE = 'ghcr.io/adobe/koperator/kafka:2.13-3.9.2-jdk21.0.11';
export const DEFAULT_RESOURCES = {
  requests: { cpu: '1000m', memory: '2Gi' },
  limits: { cpu: '1500m', memory: '3Gi' },
};
/** Koperator's pods have this volume, and users' init containers mount it without declaring it. */
const EXTENSIONS = { name: 'extensions', mountPath: '/opt/kafka/libs/extensions' };
const LOG4J_FILE = 'log4j.properties';
const DEFAULT_ENV = [
  { name: 'KAFKA_HEAP_OPTS', value: '-Xmx2G -Xms2G' },
  {
    name: 'KAFKA_JVM_PERFORMANCE_OPTS',
    value:
      '-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 ' +
      '-XX:+ExplicitGCInvokesConcurrent -Djava.awt.headless=true -Dsun.net.inetaddr.ttl=10',
  },
  { name: 'CLASSPATH', value: `${EXTENSIONS.mountPath}/*` },
];

/** The last of a name wins, but `+X` prepends to X and `X+` appends. */
function mergeEnv(variables: IEnvVar[]): IEnvVar[] {
  const merged = new Map<string, IEnvVar>();
  for (const variable of variables) {
    const name = variable.name.replace(/^\+|\+$/g, '');
    const [earlier, added] = [merged.get(name)?.value ?? '', variable.value ?? ''];
    const value = variable.name.startsWith('+') ? added + earlier : earlier + added;
    merged.set(name, name === variable.name ? variable : { name, value });
  }
  return [...merged.values()];
}

function toEnv({ log4jConfig, envs = [], kafkaHeapOpts, kafkaJvmPerfOpts }: BrokerConfig): IEnvVar[] {
  const set = (name: string, value: string | undefined): IEnvVar[] => (value ? [{ name, value }] : []);
  return mergeEnv([
    ...DEFAULT_ENV,
    ...set('KAFKA_LOG4J_OPTS', log4jConfig && `-Dlog4j.configuration=file:${CONFIG_DIRECTORY}/${LOG4J_FILE}`),
    ...envs,
    ...set('KAFKA_HEAP_OPTS', kafkaHeapOpts),
    ...set('KAFKA_JVM_PERFORMANCE_OPTS', kafkaJvmPerfOpts),
  ]);
}

function antiAffinity({ oneBrokerPerNode }: ClusterSpec, matchLabels: Labels): IAffinity {
  const term = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  return {
    podAntiAffinity: oneBrokerPerNode
      ? { requiredDuringSchedulingIgnoredDuringExecution: [term] }
      : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }] },
  };
}

function toPodTemplate(
  spec: ClusterSpec,
  config: BrokerConfig,
  selector: Labels,
): DesiredNode['podTemplate'] {
  const kafka = {
    name: CONTAINER,
    image: config.image || spec.clusterImage || DEFAULT_IMAGE,
    env: toEnv(config),
    ports: spec.additionalPorts,
    resources: config.resourceRequirements ?? DEFAULT_RESOURCES,
    securityContext: config.securityContext,
    volumeMounts: config.volumeMounts,
  };
  return {
    metadata: { labels: config.brokerLabels, annotations: config.brokerAnnotations },
    spec: {
      terminationGracePeriodSeconds: config.terminationGracePeriodSeconds ?? 120,
      serviceAccountName: config.serviceAccountName,
      imagePullSecrets: config.imagePullSecrets,
      nodeSelector: config.nodeSelector,
      tolerations: config.tolerations,
      affinity: config.affinity ?? antiAffinity(spec, selector),
      securityContext: config.podSecurityContext,
      priorityClassName: config.priorityClassName,
      initContainers: config.initContainers,
      containers: [kafka, ...(config.containers ?? [])],
      volumes: config.volumes,
    },
  };
}

function usesExtensions({ initContainers = [], volumes = [] }: BrokerConfig): boolean {
  const isNamed = ({ name }: { name: string }): boolean => name === EXTENSIONS.name;
  return initContainers.some(({ volumeMounts }) => volumeMounts?.some(isNamed)) && !volumes.some(isNamed);
}

/** A disk's `pvcSpec`, with Koperator's two templates filled in. */
export function expandClaimSpec({ pvcSpec = {}, mountPath }: Disk, id: number): IPersistentVolumeClaimSpec {
  const filled = toJson(pvcSpec).replace(/\{\{-?\s*\.(BrokerId|MountPath)\s*-?\}\}/g, (_, name) =>
    name === 'BrokerId' ? String(id) : toJson(mountPath).slice(1, -1),
  );
  return JSON.parse(filled) as IPersistentVolumeClaimSpec;
}

/** The part of the spec that a node must restart for. Stored revisions hash it, so its form must not change. */
function restartingPart(spec: ClusterSpec, broker: ResolvedBroker): unknown {
  const {
    config,
    storageConfigs,
    processRoles,
    brokerIngressMapping,
    networkConfig,
    metricsReporterImage,
    nodePortExternalIP,
    ...pod
  } = broker.config;
  const { cCJMXExporterConfig, ...monitoring } = spec.monitoringConfig ?? {};
  return {
    pod: withoutDefaults(brokerConfig, { ...pod, image: pod.image || spec.clusterImage }),
    properties: broker.properties,
    listeners: listenerSpecs(spec).map((listener) => [
      listener.name,
      listener.type,
      listener.containerPort,
      listener.sslClientAuth ?? '',
      listener.serverSSLCertSecret?.name ?? '',
      Boolean(listener.usedForInnerBrokerCommunication),
      listener === controllerListenerSpec(spec),
    ]),
    zookeeper: spec.kRaft ? undefined : [spec.zkAddresses, spec.zkPath ?? ''],
    spread: pod.affinity ? undefined : spec.oneBrokerPerNode,
    racks: spec.rackAwareness?.labels ?? [],
    ports: spec.additionalPorts ?? [],
    monitoring,
  };
}

export function toNode(spec: ClusterSpec, cluster: KafkaClusterModel, broker: ResolvedBroker): DesiredNode {
  const { id, index, isBroker, isController, config, properties } = broker;
  const { storageConfigs = [], log4jConfig, nodePortNodeAddressType } = config;
  return {
    id,
    field: [...cluster.fields.nodes, index],
    isBroker,
    isController,
    podTemplate: toPodTemplate(spec, config, cluster.naming.selector),
    hasDefaultImage: !config.image && !spec.clusterImage,
    disks: storageConfigs.map((disk) => ({
      mountPath: disk.mountPath,
      claimSpec: disk.pvcSpec && expandClaimSpec(disk, id),
      emptyDir: disk.emptyDir,
    })),
    pluginVolume: usesExtensions(config) ? EXTENSIONS : undefined,
    properties,
    dynamicConfig: readProperties(config.config),
    files: log4jConfig ? { [LOG4J_FILE]: log4jConfig } : {},
    exposures: toExposures(spec, cluster, broker),
    addressTypes: nodePortNodeAddressType ? [nodePortNodeAddressType] : ['ExternalIP', 'InternalIP'],
    restartKey: restartingPart(spec, broker),
  };
}
