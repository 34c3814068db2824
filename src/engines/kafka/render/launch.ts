import { formatProperties } from '../../../schema/java-properties.ts';
import { withoutDefaults } from '../../../schema/defaults.ts';
import { digest, toJson } from '../../../schema/json.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { CONFIG_MAPS, PODS, SECRETS } from '../../../kube/resources.ts';
import { brokerConfig } from '../model/broker-fields.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import {
  LAUNCH_FORMAT,
  NODE_ADDRESS,
  packLaunch,
  type Door,
  type Launch,
  type Placement,
  type Secret,
} from '../model/launch.ts';
import {
  adminListener,
  allListeners,
  controllerListener,
  usesOurCertificate,
  usesSasl,
  usesTls,
} from '../model/listeners.ts';
import {
  ANNOTATIONS,
  configName,
  nodeHost,
  nodeIdOf,
  nodeName,
  operatorSecretName,
  selectorOf,
} from '../model/names.ts';
import type { KafkaNode } from '../model/nodes.ts';
import { isSensitive, without } from '../model/properties.ts';
import { formatAddress, type Address } from './addresses.ts';
import { findClaim, type Claim, type Identity } from './claims.ts';
import { advertisedLines, generatedProperties, securedListeners, userProperties } from './config.ts';
import { DEFAULT_EXPORTER_CONFIG } from './exporter.ts';
import { childOf, inheritedLabels } from './metadata.ts';
import { EXPORTER_FILE, podSpecOf, type MountedDisk } from './pod.ts';

/** What the cluster's certificates and keystores mean for its nodes. */
export interface Credentials {
  superUsers: string[];
  /** Java's spellings of those from users' keystores. They join `super.users`, but are no part of a revision. */
  principals?: string[];
  /** Changes when brokers must restart to load our certificate. */
  generation?: string;
  /** By name, a digest of each Secret with the user's keystores. */
  keystores: Record<string, string>;
}

interface LaunchFacts {
  identity: Identity;
  nodes: KafkaNode[];
  credentials: Credentials;
  addresses: Record<string, Address>;
  claims: Claim[];
  /** Disks that have left the spec, but still hold replicas. */
  draining: MountedDisk[];
}

function disksOf({ id, config }: KafkaNode, { claims, draining }: LaunchFacts): MountedDisk[] {
  const own = claims.filter((claim) => nodeIdOf(claim) === id);
  const wanted = (config.storageConfigs ?? []).map(({ mountPath, pvcSpec, emptyDir }): MountedDisk => {
    const claimName = findClaim(own, id, mountPath)?.metadata.name ?? '';
    return { mountPath, source: pvcSpec ? { persistentVolumeClaim: { claimName } } : { emptyDir } };
  });
  const disks = [...wanted, ...draining];
  return disks.length > 0 ? disks : [{ mountPath: '/kafka-logs', source: { emptyDir: {} } }];
}

function doorOf(cluster: KafkaCluster, node: KafkaNode): Door | undefined {
  const { spec } = cluster;
  const listener = adminListener(spec);
  if (!listener || !node.isBroker) return undefined;
  const isNamed =
    usesOurCertificate(listener) ||
    (!('externalStartingPort' in listener) &&
      node.properties['ssl.endpoint.identification.algorithm'] !== '');
  return {
    listener: listener.name,
    type: listener.type,
    port: listener.containerPort,
    ...(usesTls(listener) && {
      serverName: isNamed ? nodeHost(cluster, node) : undefined,
      tlsSecret:
        spec.clientSSLCertSecret?.name || listener.serverSSLCertSecret?.name || operatorSecretName(cluster),
    }),
    ...(usesSasl(listener) && { saslSecret: spec.clientSASLSecret?.name || configName(cluster, node.id) }),
  };
}

function placementOf({ spec }: KafkaCluster, node: KafkaNode, lines: string): Placement | undefined {
  const rackLabels =
    node.isBroker && !node.properties['broker.rack'] ? spec.rackAwareness?.labels : undefined;
  const { nodePortNodeAddressType: type } = node.config;
  if (lines.includes(NODE_ADDRESS))
    return { rackLabels, lines, addressTypes: type ? [type] : ['ExternalIP', 'InternalIP'] };
  return rackLabels?.length ? { rackLabels } : undefined;
}

function roleLabels({ spec }: KafkaCluster, { isBroker, isController }: KafkaNode): Labels {
  const roles = [isBroker && 'broker', isController && 'controller'].filter(Boolean).join('_');
  return {
    isBrokerNode: String(isBroker),
    isControllerNode: String(isController),
    ...(spec.kRaft && { processRoles: roles }),
  };
}

/** The part of the spec that a node must restart for. */
function restartingPart(cluster: KafkaCluster, node: KafkaNode): unknown {
  const { spec } = cluster;
  const {
    config,
    storageConfigs,
    processRoles,
    brokerIngressMapping,
    networkConfig,
    metricsReporterImage,
    nodePortExternalIP,
    ...pod
  } = node.config;
  const { cCJMXExporterConfig, ...monitoring } = spec.monitoringConfig ?? {};
  return {
    pod: withoutDefaults(brokerConfig, { ...pod, image: pod.image || spec.clusterImage }),
    properties: node.properties,
    listeners: allListeners(spec).map((listener) => [
      listener.name,
      listener.type,
      listener.containerPort,
      listener.sslClientAuth ?? '',
      listener.serverSSLCertSecret?.name ?? '',
      Boolean(listener.usedForInnerBrokerCommunication),
      listener === controllerListener(spec),
    ]),
    zookeeper: spec.kRaft ? undefined : [spec.zkAddresses, spec.zkPath ?? ''],
    spread: pod.affinity ? undefined : spec.oneBrokerPerNode,
    racks: spec.rackAwareness?.labels ?? [],
    ports: spec.additionalPorts ?? [],
    monitoring,
  };
}

export function launchOf(cluster: KafkaCluster, node: KafkaNode, facts: LaunchFacts): Launch {
  const { spec } = cluster;
  const { id, isBroker, isController, config } = node;
  const {
    identity: { clusterId },
    addresses,
    credentials,
  } = facts;
  const port = controllerListener(spec)?.containerPort ?? 0;
  const voters = facts.nodes
    .filter((each) => each.isController)
    .map((voter) => `${voter.id}@${formatAddress({ host: nodeHost(cluster, voter), port })}`);
  const disks = disksOf(node, facts);
  const mountPaths = disks.map(({ mountPath }) => mountPath);
  const { superUsers, principals = [] } = credentials;
  const generated = generatedProperties(cluster, node, {
    clusterId,
    voters,
    addresses,
    mountPaths,
    superUsers: [...superUsers, ...principals],
  });
  const given = userProperties(node, generated);
  const advertised = advertisedLines(spec, node, addresses);
  const placement = placementOf(cluster, node, advertised);
  const door = doorOf(cluster, node);
  const certificates = securedListeners(spec, node).map(
    ({ serverSSLCertSecret: { name } = {} }) =>
      (name ? credentials.keystores[name] : credentials.generation) ?? '',
  );
  const storage = Object.fromEntries(disks.map(({ mountPath, source }) => [mountPath, source]));
  const revision = digest(
    [restartingPart(cluster, node), voters, addresses, storage, certificates, superUsers],
    12,
  );
  return {
    format: LAUNCH_FORMAT,
    id,
    revision,
    isBroker,
    isController,
    mountPaths,
    placement,
    pod: {
      labels: {
        ...inheritedLabels(cluster),
        ...config.brokerLabels,
        ...selectorOf(cluster, id),
        ...roleLabels(cluster, node),
      },
      annotations: {
        ...config.brokerAnnotations,
        [ANNOTATIONS.revision]: revision,
        ...(door && { [ANNOTATIONS.admin]: toJson(door) }),
        ...(securedListeners(spec, node).some(usesOurCertificate) && {
          [ANNOTATIONS.certificates]: credentials.generation ?? '',
        }),
      },
      spec: podSpecOf(cluster, node, { clusterId, disks, isPlaced: placement !== undefined }),
    },
    files: {
      'broker-config':
        formatProperties({ ...without(given, isSensitive), ...generated }) +
        (placement?.lines ? '' : advertised),
      [EXPORTER_FILE]: spec.monitoringConfig?.kafkaJMXExporterConfig || DEFAULT_EXPORTER_CONFIG,
      ...(config.log4jConfig && { 'log4j.properties': config.log4jConfig }),
    },
    secretConfig: `# Settings that may not be in a ConfigMap.\n${formatProperties(without(given, (key, value) => !isSensitive(key, value)))}`,
  };
}

export function launchSecret(cluster: KafkaCluster, launch: Launch): Secret {
  const { id } = launch;
  return { ...childOf(cluster, SECRETS, { name: configName(cluster, id), id }), data: packLaunch(launch) };
}

export function launchConfigMap(cluster: KafkaCluster, { id, files }: Launch): KubeObject & { data: Labels } {
  return { ...childOf(cluster, CONFIG_MAPS, { name: configName(cluster, id), id }), data: files };
}

/** Its name is fixed, so the API server itself forbids two pods with one id. */
export function launchPod(
  cluster: KafkaCluster,
  { id, pod: { spec, ...metadata } }: Launch,
): KubeObject & { spec: object } {
  return { ...childOf(cluster, PODS, { name: nodeName(cluster, id), id, ...metadata }), spec };
}
