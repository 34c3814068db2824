// What can never change about a cluster, and the edits that would try to.
import { randomBytes } from 'node:crypto';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath, warningAt, type Finding } from '../../../schema/finding.ts';
import { firstQuorum, isKRaft, type KafkaFields, type KafkaClusterModel } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { REVISION_FORMAT, type NodeRevision } from '../model/node-revision.ts';
import { votersOf, withinQuorum, ZOOKEEPER, type DesiredNode } from '../model/nodes.ts';
import type { ClusterIdentity } from '../model/state.ts';
import { mountedDisksOf } from '../render/pod.ts';
import type { KafkaChildren } from './children.ts';

export function recordedIdentity({
  state: { quorum, clusterId = '' },
}: KafkaClusterModel): ClusterIdentity | undefined {
  return quorum ? { quorum, clusterId: quorum === ZOOKEEPER ? '' : clusterId } : undefined;
}

/** For a cluster whose state has no identity. A new id is drawn only if there are no claims, and so no data. */
function findIdentity(
  cluster: KafkaClusterModel,
  nodes: DesiredNode[],
  { claims, pods }: KafkaChildren,
): ClusterIdentity | Readiness {
  const { naming, fields, state } = cluster;
  const valuesOf = (key: string): string[] => [
    ...new Set(claims.flatMap(({ metadata }) => metadata.annotations?.[key] ?? [])),
  ];
  const [ids, quorums] = [valuesOf(ANNOTATIONS.clusterId), valuesOf(ANNOTATIONS.quorum)];
  const theClaims = `the claims labelled ${naming.clusterLabel}`;
  if (ids.length > 1 || quorums.length > 1)
    return stalled(
      'ClusterIdUnknown',
      `By their ${ANNOTATIONS.clusterId} and ${ANNOTATIONS.quorum} annotations, ${theClaims} belong to several clusters; delete or relabel the strays`,
    );
  // Another operator's claims have no such annotations, but its pods tell the mode.
  const runsWithZooKeeper = pods.length > 0 && !pods.some(naming.isKRaftPod);
  const quorum = quorums[0] ?? (runsWithZooKeeper ? ZOOKEEPER : firstQuorum(cluster, nodes));
  if (quorum === ZOOKEEPER) return { quorum, clusterId: '' };
  const clusterId = ids[0] || state.clusterId || cluster.givenClusterId;
  if (clusterId || claims.length === 0)
    return { quorum, clusterId: clusterId || randomBytes(16).toString('base64url') };
  const { list, entry } = fields.clusterId;
  return stalled(
    'ClusterIdUnknown',
    `Nothing says which cluster ${theClaims} belong to; add ${entry} to ${formatPath(list)}, with the cluster.id in their meta.properties`,
  );
}

function whyNodeRefused(
  { names }: KafkaFields,
  node: DesiredNode,
  pinned: NodeRevision | undefined,
): string | undefined {
  const { id, isBroker, isController, disks } = node;
  const path = formatPath(node.field);
  if (!isBroker && !isController)
    return `${path}: node ${id} cannot join the quorum, which is fixed; remove it, or make it a broker`;
  if (!pinned) return undefined;
  if (pinned.isBroker !== isBroker)
    return `${path}: node ${id} cannot change its roles; restore them, and add or remove a broker instead`;
  for (const { mountPath, source } of mountedDisksOf(pinned)) {
    const disk = disks.find((each) => each.mountPath === mountPath);
    if (!source.persistentVolumeClaim || disk?.claimSpec) continue;
    if (disk) return `${path}: the disk ${mountPath} would lose its data; restore its ${names.claimSpec}`;
    if (isController)
      return `${path}: the disk ${mountPath} of controller ${id} may hold the metadata log; restore it`;
    if (disks.length === 0)
      return `${path}: the disk ${mountPath} is the last of broker ${id}; restore it, or add another`;
  }
  return undefined;
}

/** Why the spec cannot be applied to a cluster with this identity, if it cannot. */
function refuseChange(
  cluster: KafkaClusterModel,
  given: DesiredNode[],
  { quorum, clusterId }: ClusterIdentity,
  { revisions }: KafkaChildren,
): Readiness | undefined {
  const { fields, givenClusterId = clusterId } = cluster;
  if (isKRaft(cluster) === (quorum === ZOOKEEPER))
    return stalled(
      'Unsupported',
      `${formatPath(fields.mode)}: this cluster's data is for ${isKRaft(cluster) ? 'ZooKeeper' : 'KRaft'} mode, and Spillway does not migrate; restore the field, or delete the resource and its claims`,
    );
  if (isKRaft(cluster) && givenClusterId !== clusterId)
    return stalled(
      'ChangeRefused',
      `${formatPath(fields.clusterId.list)}: ${fields.clusterId.entry} differs from this cluster's id, ${clusterId}; remove it`,
    );
  const nodes = withinQuorum(given, quorum);
  const lost = votersOf(quorum).filter((id) => !nodes.some((node) => node.id === id && node.isController));
  if (lost.length > 0)
    return stalled(
      'RemovalRefused',
      `${formatPath(fields.nodes)}: the quorum is fixed as nodes ${quorum}, and would lose ${lost.join(', ')}; restore that controller`,
    );
  const message = nodes.map((node) => whyNodeRefused(fields, node, revisions.get(node.id))).find(Boolean);
  return message ? stalled('ChangeRefused', message) : undefined;
}

/** The cluster's identity, or why its spec cannot be acted on. `nodes` have the roles that the spec gives them. */
export function resolveIdentity(
  cluster: KafkaClusterModel,
  nodes: DesiredNode[],
  children: KafkaChildren,
): ClusterIdentity | Readiness {
  const identity = recordedIdentity(cluster) ?? findIdentity(cluster, nodes, children);
  return 'type' in identity ? identity : (refuseChange(cluster, nodes, identity, children) ?? identity);
}

export function refuseFormat({ revisions }: KafkaChildren): Readiness | undefined {
  const later = [...revisions.values()].find(({ format }) => format !== REVISION_FORMAT);
  return later && stalled('UnknownFormat', `A later Spillway launched node ${later.id}; run that version`);
}

/** Warns of brokers that were given the controller role after the quorum was fixed. */
export function lateControllers(nodes: DesiredNode[], { quorum }: ClusterIdentity): Finding[] {
  return nodes
    .filter(({ id, isBroker, isController }) => isBroker && isController && !votersOf(quorum).includes(id))
    .map(({ id, field }) =>
      warningAt(field, `node ${id} runs as a broker only, since the quorum is fixed as nodes ${quorum}`),
    );
}
