import { formatProperties } from '../../../schema/java-properties.ts';
import { withoutDefaults } from '../../../schema/defaults.ts';
import { digest, toJson } from '../../../schema/json.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { CONFIG_MAPS, PODS, SECRETS } from '../../../kube/resources.ts';
import { brokerConfig } from '../model/broker-fields.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import {
  REVISION_FORMAT,
  NODE_ADDRESS,
  packRevision,
  type AdminEndpoint,
  type NodeRevision,
  type NodeTopology,
  type Secret,
} from '../model/node-revision.ts';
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
import type { DesiredNode } from '../model/nodes.ts';
import { isSensitive, without } from '../model/properties.ts';
import { formatAddress, type Address } from './addresses.ts';
import { findClaim, type Claim, type ClusterIdentity } from './claims.ts';
import { advertisedLines, generatedProperties, securedListeners, userProperties } from './config.ts';
import { DEFAULT_EXPORTER_CONFIG } from './exporter.ts';
import { childOf, inheritedLabels } from './metadata.ts';
import { EXPORTER_FILE, renderPodSpec, type MountedDisk } from './pod.ts';

/** What the cluster's certificates and keystores mean for its nodes. */
export interface NodeCredentials {
  superUsers: string[];
  /** Java's spellings of those from users' keystores. They join `super.users`, but are no part of a revision. */
  principals?: string[];
  /** Changes when brokers must restart to load our certificate. */
  generation?: string;
  /** By name, a digest of each Secret with the user's keystores. */
  keystores: Record<string, string>;
}

interface RevisionInput {
  identity: ClusterIdentity;
  nodes: DesiredNode[];
  credentials: NodeCredentials;
  addresses: Record<string, Address>;
  claims: Claim[];
  /** Disks that have left the spec, but still hold replicas. */
  draining: MountedDisk[];
}

function disksOf({ id, config }: DesiredNode, { claims, draining }: RevisionInput): MountedDisk[] {
  const own = claims.filter((claim) => nodeIdOf(claim) === id);
  const wanted = (config.storageConfigs ?? []).map(({ mountPath, pvcSpec, emptyDir }): MountedDisk => {
    const claimName = findClaim(own, id, mountPath)?.metadata.name ?? '';
    return { mountPath, source: pvcSpec ? { persistentVolumeClaim: { claimName } } : { emptyDir } };
  });
  const disks = [...wanted, ...draining];
  return disks.length > 0 ? disks : [{ mountPath: '/kafka-logs', source: { emptyDir: {} } }];
}

function adminEndpointFor(cluster: KafkaCluster, node: DesiredNode): AdminEndpoint | undefined {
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

function topologyFor({ spec }: KafkaCluster, node: DesiredNode, lines: string): NodeTopology | undefined {
  const rackLabels =
    node.isBroker && !node.properties['broker.rack'] ? spec.rackAwareness?.labels : undefined;
  const { nodePortNodeAddressType: type } = node.config;
  if (lines.includes(NODE_ADDRESS))
    return { rackLabels, lines, addressTypes: type ? [type] : ['ExternalIP', 'InternalIP'] };
  return rackLabels?.length ? { rackLabels } : undefined;
}

function roleLabels({ spec }: KafkaCluster, { isBroker, isController }: DesiredNode): Labels {
  const roles = [isBroker && 'broker', isController && 'controller'].filter(Boolean).join('_');
  return {
    isBrokerNode: String(isBroker),
    isControllerNode: String(isController),
    ...(spec.kRaft && { processRoles: roles }),
  };
}

/** The part of the spec that a node must restart for. */
function restartingPart(cluster: KafkaCluster, node: DesiredNode): unknown {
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

export function renderRevision(cluster: KafkaCluster, node: DesiredNode, input: RevisionInput): NodeRevision {
  const { spec } = cluster;
  const { id, isBroker, isController, config } = node;
  const {
    identity: { clusterId },
    addresses,
    credentials,
  } = input;
  const port = controllerListener(spec)?.containerPort ?? 0;
  const voters = input.nodes
    .filter((each) => each.isController)
    .map((voter) => `${voter.id}@${formatAddress({ host: nodeHost(cluster, voter), port })}`);
  const disks = disksOf(node, input);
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
  const placement = topologyFor(cluster, node, advertised);
  const endpoint = adminEndpointFor(cluster, node);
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
    format: REVISION_FORMAT,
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
        ...(endpoint && { [ANNOTATIONS.admin]: toJson(endpoint) }),
        ...(securedListeners(spec, node).some(usesOurCertificate) && {
          [ANNOTATIONS.certificates]: credentials.generation ?? '',
        }),
      },
      spec: renderPodSpec(cluster, node, { clusterId, disks, needsTopology: placement !== undefined }),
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

export function revisionSecret(cluster: KafkaCluster, pinned: NodeRevision): Secret {
  const { id } = pinned;
  return { ...childOf(cluster, SECRETS, { name: configName(cluster, id), id }), data: packRevision(pinned) };
}

export function revisionConfigMap(
  cluster: KafkaCluster,
  { id, files }: NodeRevision,
): KubeObject & { data: Labels } {
  return { ...childOf(cluster, CONFIG_MAPS, { name: configName(cluster, id), id }), data: files };
}

/** Its name is fixed, so the API server itself forbids two pods with one id. */
export function revisionPod(
  cluster: KafkaCluster,
  { id, pod: { spec, ...metadata } }: NodeRevision,
): KubeObject & { spec: object } {
  return { ...childOf(cluster, PODS, { name: nodeName(cluster, id), id, ...metadata }), spec };
}
