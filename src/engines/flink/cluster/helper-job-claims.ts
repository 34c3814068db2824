// An errand runs beside the old pods, and a claim that only one node can mount would hold it up for ever on
// any other. So it does without such a claim, or else goes to the JobManager's node.
import type { IVolume } from 'kubernetes-models/v1';
import { helperJobReferences, listPodNeeds, type PodReference } from '../model/pod-needs.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { volumeOf } from '../model/storage.ts';
import { startOf } from '../pod-state.ts';
import { findReferencedObject, type ReferencedObjects } from '../references.ts';
import type { LiveChildren } from './live-children.ts';

export const helperJobClaims = (spec: ClusterSpec): PodReference[] =>
  helperJobReferences(spec).filter(({ kind }) => kind === 'PersistentVolumeClaim');

function onJobManagerNode(cluster: string, spec: ClusterSpec, running: ClusterSpec): ClusterSpec {
  const matchLabels = { cluster, component: 'jobmanager' };
  const term = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  const placement = {
    nodeSelector: undefined,
    tolerations: running.jobManager.tolerations,
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  };
  return { ...spec, jobManager: { ...spec.jobManager, ...placement } };
}

/** The spec to render an errand from. `locations` are what it reads or writes. */
export function besideRunningPods(
  cluster: string,
  spec: ClusterSpec,
  locations: string[],
  { currentSpec: running, referencedObjects, pods }: LiveChildren,
): ClusterSpec {
  if (!running) return spec;
  const { jobManager } = spec;
  const held = listPodNeeds(running)
    .flatMap(({ references }) => references)
    .filter(
      (each) =>
        each.kind === 'PersistentVolumeClaim' && !findReferencedObject(referencedObjects, each)?.isShared,
    );
  const isHeld = ({ persistentVolumeClaim: claim }: IVolume): boolean =>
    held.some(({ name }) => name === claim?.claimName);
  const needed = locations.map((location) => volumeOf(jobManager, location));
  const volumes = jobManager.volumes?.filter((volume) => !isHeld(volume) || needed.includes(volume.name));
  const isUp = pods.some((pod) => pod.metadata.labels?.component === 'jobmanager' && startOf(pod));
  const kept = { ...spec, jobManager: { ...jobManager, volumes } };
  return isUp && volumes?.some(isHeld) ? onJobManagerNode(cluster, kept, running) : kept;
}

/** The same for a FlinkJob's errand, whose session's JobManager is up and mounts the very same claims. */
export function besideSession(
  cluster: string,
  spec: ClusterSpec,
  referencedObjects?: ReferencedObjects,
): ClusterSpec {
  const isHeld = helperJobClaims(spec).some(
    (claim) => !findReferencedObject(referencedObjects, claim)?.isShared,
  );
  return isHeld ? onJobManagerNode(cluster, spec, spec) : spec;
}
