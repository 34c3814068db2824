// The PersistentVolumeClaims of a node's disks.
import type { IPersistentVolumeClaimSpec } from 'kubernetes-models/v1';
import { VOLUME_CLAIMS } from '../../../kube/resources.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import type { ClusterIdentity } from '../model/state.ts';
import { childOf } from './metadata.ts';

export interface Claim extends KubeObject {
  spec: IPersistentVolumeClaimSpec;
}

/** The names of one node's claims, by mount path. A claim is known by its labels, since an adopted one has any name. */
export function claimNamesOf(
  { naming }: KafkaClusterModel,
  id: number,
  claims: Claim[],
): Map<string | undefined, string> {
  const own = claims.filter((claim) => naming.nodeIdOf(claim) === id);
  // Reversed, so that of two claims for one path the first counts.
  return new Map(
    own.reverse().map(({ metadata }) => [metadata.annotations?.[naming.mountPathAnnotation], metadata.name]),
  );
}

/** One claim for each of the node's persistent disks. A live claim keeps its name. */
export function renderClaims(
  cluster: KafkaClusterModel,
  { id, disks }: DesiredNode,
  { clusterId, quorum }: ClusterIdentity,
  live: Claim[],
): Claim[] {
  const { naming } = cluster;
  const names = claimNamesOf(cluster, id, live);
  const prefix = naming.claimPrefix(id);
  const taken = new Set(live.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(prefix)));
  const freeName = (index = 0): string => {
    const name = prefix + index;
    if (taken.has(name)) return freeName(index + 1);
    taken.add(name);
    return name;
  };
  return disks.flatMap(({ mountPath, claimSpec: spec }) => {
    if (!spec) return [];
    const name = names.get(mountPath) ?? freeName();
    const annotations = {
      [naming.mountPathAnnotation]: mountPath,
      [ANNOTATIONS.quorum]: quorum,
      ...(clusterId && { [ANNOTATIONS.clusterId]: clusterId }),
    };
    return { ...childOf(cluster, VOLUME_CLAIMS, { name, id, annotations }), spec };
  });
}
