// Earlier releases kept `sparkConf` in an immutable ConfigMap. Kubelets would not see a new one of that name,
// so pods move to another name when they next restart for an edit, and the old one stays until they all have.
import type { KubeObject } from '../../../api/object.ts';
import type { SparkCluster } from '../model/cluster.ts';
import { CONF_VOLUME, configMapOf, type StatefulSet } from './render.ts';

const formerNameOf = ({ metadata }: SparkCluster): string => `${metadata.name}-cluster-conf-map`;

function mountsIt(cluster: SparkCluster, { spec }: StatefulSet): boolean {
  const volume = spec.template?.spec?.volumes?.find(({ name }) => name === CONF_VOLUME);
  return volume?.configMap?.name === formerNameOf(cluster);
}

function hasOlderPods({ metadata, status = {} }: StatefulSet): boolean {
  const { observedGeneration, replicas = 0, updatedReplicas = 0 } = status;
  return observedGeneration !== metadata.generation || updatedReplicas < replicas;
}

/** To be put back if it is lost, while one of these templates mounts it. */
export function formerConfFor(cluster: SparkCluster, wanted: StatefulSet[]): KubeObject[] {
  return wanted.some((set) => mountsIt(cluster, set)) ? [configMapOf(cluster, formerNameOf(cluster))] : [];
}

export function isFormerConfInUse(cluster: SparkCluster, live: KubeObject, sets: StatefulSet[]): boolean {
  return (
    live.kind === 'ConfigMap' &&
    live.metadata.name === formerNameOf(cluster) &&
    sets.some((set) => mountsIt(cluster, set) || hasOlderPods(set))
  );
}
