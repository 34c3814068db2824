// Renders a node's revision, and the Secret, ConfigMap and pod that are made from a revision.
import type { ConfigMap, Secret } from '../../../kube/objects.ts';
import { CONFIG_MAPS, PODS, SECRETS } from '../../../kube/resources.ts';
import { formatProperties } from '../../../schema/java-properties.ts';
import { digest, toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { nodeHost } from '../model/hosts.ts';
import { usesOurCertificate, usesSasl, usesTls } from '../model/listeners.ts';
import { ANNOTATIONS } from '../model/names.ts';
import {
  NODE_ADDRESS,
  packRevision,
  REVISION_FORMAT,
  type AdminEndpoint,
  type NodeRevision,
  type NodeTopology,
} from '../model/node-revision.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { isSensitive, without } from '../model/properties.ts';
import type { ClusterIdentity } from '../model/state.ts';
import { formatAddress, type Address } from './addresses.ts';
import { claimNamesOf, type Claim } from './claims.ts';
import { advertisedLines, generatedProperties, securedListeners, userProperties } from './config.ts';
import { DEFAULT_EXPORTER_CONFIG } from './exporter.ts';
import { childOf } from './metadata.ts';
import { CONFIG_FILE, EXPORTER_FILE, renderPodSpec, type MountedDisk } from './pod.ts';

/** What the cluster's certificates and keystores mean for its nodes. */
export interface NodeCredentials {
  superUsers: string[];
  /** Java's spellings of the principals in users' keystores. They join `super.users`, but are not hashed. */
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

function disksToMount(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  { claims, draining }: RevisionInput,
): MountedDisk[] {
  const claimNames = claimNamesOf(cluster, node.id, claims);
  const wanted = node.disks.map(({ mountPath, claimSpec, emptyDir }): MountedDisk => {
    const claimName = claimNames.get(mountPath) ?? '';
    return { mountPath, source: claimSpec ? { persistentVolumeClaim: { claimName } } : { emptyDir } };
  });
  const disks = [...wanted, ...draining];
  return disks.length > 0 ? disks : [{ mountPath: '/kafka-logs', source: { emptyDir: {} } }];
}

function adminEndpointFor(cluster: KafkaClusterModel, node: DesiredNode): AdminEndpoint | undefined {
  const { naming, adminListener: listener, operatorKeystore, operatorSaslSecret } = cluster;
  if (!listener || !node.isBroker) return undefined;
  const isNamed =
    usesOurCertificate(listener) ||
    (!listener.isExternal && node.properties['ssl.endpoint.identification.algorithm'] !== '');
  return {
    listener: listener.name,
    type: listener.type,
    port: listener.port,
    ...(usesTls(listener) && {
      serverName: isNamed ? nodeHost(cluster, node) : undefined,
      tlsSecret: (operatorKeystore ?? listener.keystore)?.secret ?? naming.operatorSecret,
    }),
    ...(usesSasl(listener) && { saslSecret: operatorSaslSecret ?? naming.config(node.id) }),
  };
}

function topologyFor(cluster: KafkaClusterModel, node: DesiredNode, lines: string): NodeTopology | undefined {
  const rackLabels = node.isBroker && !node.properties['broker.rack'] ? cluster.rackLabels : undefined;
  if (lines.includes(NODE_ADDRESS)) return { rackLabels, lines, addressTypes: node.addressTypes };
  return rackLabels?.length ? { rackLabels } : undefined;
}

export function renderRevision(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  input: RevisionInput,
): NodeRevision {
  const { naming } = cluster;
  const { id, isBroker, isController, podTemplate } = node;
  const { identity, addresses, credentials } = input;
  const port = cluster.controllerListener?.port ?? 0;
  const voters = input.nodes
    .filter((each) => each.isController)
    .map((voter) => `${voter.id}@${formatAddress({ host: nodeHost(cluster, voter), port })}`);
  const disks = disksToMount(cluster, node, input);
  const mountPaths = disks.map(({ mountPath }) => mountPath);
  const { superUsers, principals = [] } = credentials;
  const generated = generatedProperties(cluster, node, {
    voters,
    mountPaths,
    superUsers: [...superUsers, ...principals],
  });
  const given = userProperties(node, generated);
  const advertised = advertisedLines(cluster, node, addresses);
  const topology = topologyFor(cluster, node, advertised);
  const endpoint = adminEndpointFor(cluster, node);
  const secured = securedListeners(cluster, node);
  const certificates = secured.map(
    ({ keystore }) => (keystore ? credentials.keystores[keystore.secret] : credentials.generation) ?? '',
  );
  const storage = Object.fromEntries(disks.map(({ mountPath, source }) => [mountPath, source]));
  // Any change to what is hashed here would restart every node when the operator is upgraded.
  const revision = digest([node.restartKey, voters, addresses, storage, certificates, superUsers], 12);
  return {
    format: REVISION_FORMAT,
    id,
    revision,
    isBroker,
    isController,
    mountPaths,
    placement: topology,
    pod: {
      labels: {
        ...cluster.labels,
        ...podTemplate.metadata?.labels,
        ...naming.nodeSelector(id),
        ...naming.roleLabels(node),
      },
      annotations: {
        ...podTemplate.metadata?.annotations,
        [ANNOTATIONS.revision]: revision,
        ...(endpoint && { [ANNOTATIONS.admin]: toJson(endpoint) }),
        ...(secured.some(usesOurCertificate) && { [ANNOTATIONS.certificates]: credentials.generation ?? '' }),
      },
      spec: renderPodSpec(cluster, node, {
        clusterId: identity.clusterId,
        disks,
        needsTopology: topology !== undefined,
      }),
    },
    files: {
      [CONFIG_FILE]:
        formatProperties({ ...without(given, isSensitive), ...generated }) +
        (topology?.lines ? '' : advertised),
      [EXPORTER_FILE]: cluster.exporter.config ?? DEFAULT_EXPORTER_CONFIG,
      ...node.files,
    },
    secretConfig: `# Settings that may not be in a ConfigMap.\n${formatProperties(without(given, (key, value) => !isSensitive(key, value)))}`,
  };
}

export function revisionSecret(cluster: KafkaClusterModel, revision: NodeRevision): Secret {
  const { id } = revision;
  return {
    ...childOf(cluster, SECRETS, { name: cluster.naming.config(id), id }),
    data: packRevision(revision),
  };
}

export function revisionConfigMap(cluster: KafkaClusterModel, { id, files }: NodeRevision): ConfigMap {
  return { ...childOf(cluster, CONFIG_MAPS, { name: cluster.naming.config(id), id }), data: files };
}

/** A pod's name follows from its node's id, so the API server itself forbids two pods with one id. */
export function revisionPod(
  cluster: KafkaClusterModel,
  { id, pod: { spec, ...metadata } }: NodeRevision,
): KubeObject & { spec: object } {
  return { ...childOf(cluster, PODS, { name: cluster.naming.node(id), id, ...metadata }), spec };
}
