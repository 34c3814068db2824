// The pods that a cluster asks for and the objects that it refers to, so that a hub can place it.
import type { PodSet, ObjectReference } from '../../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../../contracts/pod-references.ts';
import type { SparkClusterModel } from '../model/cluster.ts';
import { ROLE_LABEL } from '../model/names.ts';
import { isStatefulSet, renderCluster } from './render.ts';

export function clusterPodSets(cluster: SparkClusterModel): PodSet[] {
  return renderCluster(cluster)
    .filter(isStatefulSet)
    .map(({ metadata, spec }) => ({
      name: metadata.labels?.[ROLE_LABEL] ?? '',
      replicas: spec.replicas ?? 1,
      pod: spec.template?.spec as PodSet['pod'],
    }));
}

/** What the pods need, except the ConfigMap and the Secret that the operator makes. */
export function clusterDependencies(cluster: SparkClusterModel): ObjectReference[] {
  return [
    ...clusterPodSets(cluster)
      .flatMap(({ pod }) => referencesOfPod(pod))
      .filter(({ kind, name }) => !['ConfigMap', 'Secret'].includes(kind) || name !== cluster.naming.conf),
    ...coreReferences(
      'Secret',
      cluster.confFromSecrets.map(({ secretKeyRef }) => secretKeyRef.name),
    ),
  ];
}
