// What can never change about a cluster, and the edits that would try to.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { REVISION_FORMAT } from '../model/node-revision.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { firstQuorum, resolveNodes, votersOf, ZOOKEEPER, type DesiredNode } from '../model/nodes.ts';
import type { ClusterIdentity } from '../render/claims.ts';
import { mountedDisksOf } from '../render/pod.ts';
import type { KafkaChildren } from './children.ts';

const givenId = ({ spec }: KafkaCluster): string | undefined =>
  spec.envs?.findLast(({ name }) => name === 'CLUSTER_ID')?.value;

export function recordedIdentity({
  status: { quorum, clusterID = '' } = {},
}: KafkaCluster): ClusterIdentity | undefined {
  return quorum ? { quorum, clusterId: quorum === ZOOKEEPER ? '' : clusterID } : undefined;
}

/** Koperator marks no claims, but its pods' labels tell. */
function runningQuorum({ pods }: KafkaChildren): string | undefined {
  if (pods.length > 0 && pods.every(({ metadata }) => !metadata.labels?.processRoles)) return ZOOKEEPER;
  return undefined;
}

/** For a resource whose status has none. `freshId` is used only if there is no data yet. */
export function findIdentity(
  cluster: KafkaCluster,
  children: KafkaChildren,
  freshId: string,
): ClusterIdentity | Readiness {
  const marks = (key: string): string[] => [
    ...new Set(children.claims.flatMap(({ metadata }) => metadata.annotations?.[key] ?? [])),
  ];
  const [ids, quorums] = [marks(ANNOTATIONS.clusterId), marks(ANNOTATIONS.quorum)];
  const claims = `the claims labelled kafka_cr=${cluster.metadata.name}`;
  if (ids.length > 1 || quorums.length > 1)
    return stalled(
      'ClusterIdUnknown',
      `By their ${ANNOTATIONS.clusterId} and ${ANNOTATIONS.quorum} annotations, ${claims} belong to several clusters; delete or relabel the strays`,
    );
  const quorum = quorums[0] ?? runningQuorum(children) ?? firstQuorum(cluster.spec);
  if (quorum === ZOOKEEPER) return { quorum, clusterId: '' };
  const clusterId = ids[0] || cluster.status?.clusterID || givenId(cluster);
  if (clusterId || children.claims.length === 0) return { quorum, clusterId: clusterId || freshId };
  return stalled(
    'ClusterIdUnknown',
    `Nothing says which cluster ${claims} belong to; add CLUSTER_ID to spec.envs, with the cluster.id in their meta.properties`,
  );
}

function refusalFor(node: DesiredNode, { revisions }: KafkaChildren): string | undefined {
  const { id, index, isBroker, isController, config } = node;
  const path = `spec.brokers[${index}]`;
  if (!isBroker && !isController)
    return `${path}: node ${id} cannot join the quorum, which is fixed; remove it, or make it a broker`;
  const pinned = revisions.get(id);
  if (!pinned) return undefined;
  if (pinned.isBroker !== isBroker)
    return `${path}: node ${id} cannot change its roles; restore them, and add or remove a broker instead`;
  for (const { mountPath, source } of mountedDisksOf(pinned)) {
    const disk = config.storageConfigs?.find((each) => each.mountPath === mountPath);
    if (!source.persistentVolumeClaim || disk?.pvcSpec) continue;
    if (disk) return `${path}: the disk ${mountPath} would lose its data; restore its pvcSpec`;
    if (isController)
      return `${path}: the disk ${mountPath} of controller ${id} may hold the metadata log; restore it`;
    if (!config.storageConfigs?.length)
      return `${path}: the disk ${mountPath} is the last of broker ${id}; restore it, or add another`;
  }
  return undefined;
}

/** Why the spec cannot be applied to this cluster, if it cannot. */
export function refuseChange(
  cluster: KafkaCluster,
  { quorum, clusterId }: ClusterIdentity,
  children: KafkaChildren,
): Readiness | undefined {
  const { kRaft } = cluster.spec;
  if (kRaft === (quorum === ZOOKEEPER))
    return stalled(
      'Unsupported',
      `spec.kRaft: this cluster's data is for ${kRaft ? 'ZooKeeper' : 'KRaft'} mode, and Spillway does not migrate; restore the field, or delete the resource and its claims`,
    );
  if (kRaft && (givenId(cluster) ?? clusterId) !== clusterId)
    return stalled(
      'ChangeRefused',
      `spec.envs: CLUSTER_ID differs from this cluster's id, ${clusterId}; remove it`,
    );
  const nodes = resolveNodes(cluster.spec, quorum);
  const lost = votersOf(quorum).filter((id) => !nodes.some((node) => node.id === id && node.isController));
  if (lost.length > 0)
    return stalled(
      'RemovalRefused',
      `spec.brokers: the quorum is fixed as nodes ${quorum}, and would lose ${lost.join(', ')}; restore that controller`,
    );
  const refusal = nodes.map((node) => refusalFor(node, children)).find(Boolean);
  return refusal ? stalled('ChangeRefused', refusal) : undefined;
}

export function refuseFormat({ revisions }: KafkaChildren): Readiness | undefined {
  const later = [...revisions.values()].find(({ format }) => format !== REVISION_FORMAT);
  return later && stalled('UnknownFormat', `A later Spillway launched node ${later.id}; run that version`);
}

export function lateControllers({ spec }: KafkaCluster, { quorum }: ClusterIdentity): Finding[] {
  return resolveNodes(spec)
    .filter(({ id, isBroker, isController }) => isBroker && isController && !votersOf(quorum).includes(id))
    .map(({ id, index }) =>
      warning(
        ['brokers', index],
        `node ${id} runs as a broker only, since the quorum is fixed as nodes ${quorum}`,
      ),
    );
}
