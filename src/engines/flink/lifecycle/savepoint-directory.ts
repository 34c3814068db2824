// Where a job's savepoints go if its owner names no place for them: beside its guard's records, which is the
// one folder under the checkpoint directory that is this job's alone. A guard deletes nothing but runs there.
import { under } from '../../../guard/location.ts';
import { isReadable, withoutEntropy } from '../../../guard/storage/schemes.ts';
import type { ClusterModel, StoreOwner } from '../model/cluster.ts';
import { checkpointDirectoryOf, savepointDirectoryOf, writtenProperties } from '../model/properties.ts';
import { isDurable } from '../model/storage.ts';
import { storeLocation } from './guard-request.ts';

function hasDurableCheckpoints(model: ClusterModel): boolean {
  const directory = checkpointDirectoryOf(model);
  return directory !== undefined && directory.includes(':') && isDurable(model, directory);
}

/** Whether the jobs of this cluster have a place for savepoints that outlives the pods. */
export function hasSavepointDirectory(model: ClusterModel): boolean {
  const named = savepointDirectoryOf(model);
  return named ? isDurable(model, named) : hasDurableCheckpoints(model);
}

/** `cluster` is where the job runs. */
export function defaultSavepointDirectory(cluster: ClusterModel, owner: StoreOwner): string | undefined {
  if (!hasDurableCheckpoints(cluster)) return undefined;
  const directory = under(storeLocation(cluster, owner), 'savepoints');
  return isReadable(directory) ? withoutEntropy(directory, writtenProperties(cluster)) : directory;
}

/** Where the savepoints of a cluster's own job go. */
export function clusterSavepointDirectory(model: ClusterModel): string | undefined {
  return savepointDirectoryOf(model) ?? defaultSavepointDirectory(model, model.storeKey);
}
