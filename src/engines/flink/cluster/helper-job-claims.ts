// A helper Job runs beside the old pods. If one of them mounts a claim that only one node can have, the Job would
// wait for ever on any other node. So it does without that claim, or else goes to the JobManager's node.
import type { IVolume } from 'kubernetes-models/v1';
import { withPodSpec, type ClusterModel } from '../model/cluster.ts';
import type { PodReference } from '../model/fields.ts';
import { helperJobReferences, referencesOf } from '../model/pod-needs.ts';
import { volumeOf } from '../model/storage.ts';
import { findReferencedObject, type ReferencedObjects } from '../references.ts';
import { liveJobManager, type LiveChildren } from './live-children.ts';

export const helperJobClaims = (model: ClusterModel): PodReference[] =>
  helperJobReferences(model).filter(({ kind }) => kind === 'PersistentVolumeClaim');

function onJobManagerNode(model: ClusterModel, running: ClusterModel): ClusterModel {
  const matchLabels = { [model.naming.clusterLabel]: model.owner.name, component: 'jobmanager' };
  const term = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  const jobManager = withPodSpec(model.jobManager, {
    nodeSelector: undefined,
    tolerations: running.jobManager.template.spec.tolerations,
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  });
  return { ...model, jobManager };
}

/** The model to render a cluster's helper Job from. `locations` are what the Job reads or writes. */
export function besideRunningPods(
  model: ClusterModel,
  locations: string[],
  liveChildren: LiveChildren,
): ClusterModel {
  const { currentModel: running, referencedObjects } = liveChildren;
  if (!running) return model;
  const { jobManager } = model;
  const inUse = referencesOf(running).filter(
    (each) =>
      each.kind === 'PersistentVolumeClaim' && !findReferencedObject(referencedObjects, each)?.isShared,
  );
  const isInUse = ({ persistentVolumeClaim: claim }: IVolume): boolean =>
    inUse.some(({ name }) => name === claim?.claimName);
  const needed = locations.map((location) => volumeOf(jobManager, location));
  const volumes = jobManager.template.spec.volumes?.filter(
    (volume) => !isInUse(volume) || needed.includes(volume.name),
  );
  const trimmed = { ...model, jobManager: withPodSpec(jobManager, { volumes }) };
  return liveJobManager(liveChildren) && volumes?.some(isInUse)
    ? onJobManagerNode(trimmed, running)
    : trimmed;
}

/** The model to render a session job's helper Job from. The session's JobManager is up, and mounts the same claims. */
export function besideSession(model: ClusterModel, referencedObjects?: ReferencedObjects): ClusterModel {
  const isInUse = helperJobClaims(model).some(
    (claim) => !findReferencedObject(referencedObjects, claim)?.isShared,
  );
  return isInUse ? onJobManagerNode(model, model) : model;
}
