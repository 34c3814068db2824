// Tells where a location of state really is: in a container, on a volume that outlives the pods, or in a store.
import { posix } from 'node:path';
import type { IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { mainContainerOf, type ClusterModel, type ManagerModel } from './cluster.ts';
import { propertyOf } from './properties.ts';

const POD_LOCAL_SOURCES = new Set([
  'name',
  'emptyDir',
  'ephemeral',
  'configMap',
  'secret',
  'projected',
  'downwardAPI',
  'image',
]);

/** The path of a location in the pods' own file system, or undefined for an object store and the like. */
function localPath(location: string): string | undefined {
  const [, scheme = 'file', path = ''] = /^(?:([a-z][a-z0-9+.-]*):)?(.*)$/is.exec(location) ?? [];
  return scheme.toLowerCase() === 'file' ? posix.resolve('/opt/flink', path) : undefined;
}

function mountAt(manager: ManagerModel, path: string): IVolumeMount | undefined {
  return (mainContainerOf(manager).volumeMounts ?? [])
    .filter(({ mountPath }) => `${path}/`.startsWith(posix.join(mountPath, '/')))
    .sort((a, b) => b.mountPath.length - a.mountPath.length)[0];
}

/** The name of the volume that holds a location. Empty for the container itself, and undefined for an object store. */
export function volumeOf(manager: ManagerModel, location: string): string | undefined {
  const path = localPath(location);
  return path && (mountAt(manager, path)?.name ?? '');
}

function volumeAt(manager: ManagerModel, path: string): IVolume | undefined {
  return manager.template.spec.volumes?.find(({ name }) => name === mountAt(manager, path)?.name);
}

function isOnSharedVolume(manager: ManagerModel, path: string): boolean {
  return Object.keys(volumeAt(manager, path) ?? {}).some((source) => !POD_LOCAL_SOURCES.has(source));
}

const pathInPods = (model: ClusterModel, location: string): string | undefined =>
  propertyOf(model, 'fs.default-scheme') && !location.includes(':') ? undefined : localPath(location);

/**
 * Whether state written there is seen by every pod of the cluster, and outlives them. Flink reports
 * success for a savepoint in a container's own file system, which the upgrade would then delete.
 */
export function isDurable(model: ClusterModel, location: string): boolean {
  const path = pathInPods(model, location);
  return (
    path === undefined ||
    [model.jobManager, model.taskManager].every((manager) => isOnSharedVolume(manager, path))
  );
}

/** The claim that a location is on, and where on it. Other volumes may be one store under two descriptions. */
export function placeOnClaim(model: ClusterModel, location: string): string | undefined {
  const path = pathInPods(model, location);
  if (!path) return undefined;
  const mount = mountAt(model.jobManager, path);
  const claim = volumeAt(model.jobManager, path)?.persistentVolumeClaim;
  if (!mount || !claim || mount.subPathExpr) return undefined;
  return posix.join(claim.claimName, mount.subPath ?? '', posix.relative(mount.mountPath, path));
}

/** A name that only this cluster's DNS resolves: a Service's, in full. */
const SERVICE_HOST = /^(?:[^/:]+:\/\/)?[^/:]+\.svc(?:[.:/]|$)/i;

/** What a durable location is on, if that is lost with the Kubernetes cluster as far as the spec shows. */
export function clusterBoundStoreOf(model: ClusterModel, location: string): 'volume' | 'Service' | undefined {
  const path = pathInPods(model, location);
  if (path !== undefined) return volumeAt(model.jobManager, path)?.nfs ? undefined : 'volume';
  const endpoint = propertyOf(model, 's3.endpoint', 's3a.endpoint', 'fs.s3a.endpoint', 'presto.s3.endpoint');
  const server = /^s3[ap]?:/.test(location) ? endpoint : location;
  return SERVICE_HOST.test(server?.trim() ?? '') ? 'Service' : undefined;
}
