import type { IPersistentVolumeClaimSpec } from 'kubernetes-models/v1';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { VOLUME_CLAIMS } from '../../../kube/resources.ts';
import type { Disk } from '../model/broker-fields.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { ANNOTATIONS, nodeIdOf, nodeName } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { childOf } from './metadata.ts';

export interface Claim extends KubeObject {
  spec: IPersistentVolumeClaimSpec;
}

/** Which cluster the data on a volume belongs to. */
export interface ClusterIdentity {
  /** Empty with ZooKeeper, which keeps its own. */
  clusterId: string;
  quorum: string;
}

const mountPathOf = ({ metadata }: Claim): string | undefined =>
  metadata.annotations?.[ANNOTATIONS.mountPath];

export const findClaim = (claims: Claim[], id: number, mountPath: string): Claim | undefined =>
  claims.find((claim) => nodeIdOf(claim) === id && mountPathOf(claim) === mountPath);

const identityAnnotations = ({ clusterId, quorum }: ClusterIdentity): Labels => ({
  [ANNOTATIONS.quorum]: quorum,
  ...(clusterId && { [ANNOTATIONS.clusterId]: clusterId }),
});

export function claimSpecOf({ pvcSpec = {}, mountPath }: Disk, id: number): IPersistentVolumeClaimSpec {
  const filled = toJson(pvcSpec).replace(/\{\{-?\s*\.(BrokerId|MountPath)\s*-?\}\}/g, (_, name) =>
    name === 'BrokerId' ? String(id) : toJson(mountPath).slice(1, -1),
  );
  return JSON.parse(filled) as IPersistentVolumeClaimSpec;
}

/** One for each of the node's persistent disks. A live claim is known by its labels, and keeps its name. */
export function renderClaims(
  cluster: KafkaCluster,
  { id, config }: DesiredNode,
  identity: ClusterIdentity,
  live: Claim[],
): Claim[] {
  const own = live.filter((claim) => nodeIdOf(claim) === id);
  const prefix = `${nodeName(cluster, id)}-storage-`;
  const taken = new Set(live.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(prefix)));
  const freeName = (index = 0): string => {
    const name = prefix + index;
    if (taken.has(name)) return freeName(index + 1);
    taken.add(name);
    return name;
  };
  return (config.storageConfigs ?? [])
    .filter(({ pvcSpec }) => pvcSpec)
    .map((disk) => {
      const name = findClaim(own, id, disk.mountPath)?.metadata.name ?? freeName();
      const annotations = { [ANNOTATIONS.mountPath]: disk.mountPath, ...identityAnnotations(identity) };
      return { ...childOf(cluster, VOLUME_CLAIMS, { name, id, annotations }), spec: claimSpecOf(disk, id) };
    });
}
