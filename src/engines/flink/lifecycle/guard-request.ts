// Which jobs get a guard, and what it is told.
import { under } from '../../../guard/location.ts';
import type { GuardRequest, SessionGuardRequest } from '../../../guard/protocol.ts';
import { isReadable, withoutEntropy } from '../../../guard/storage/schemes.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { digest } from '../../../schema/json.ts';
import type { ClusterModel, StoreOwner } from '../model/cluster.ts';
import { leaseOf, leaseSecondsIn } from '../model/fence.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import { checkpointDirectoryOf, propertyOf, writtenProperties } from '../model/properties.ts';
import { isDurable } from '../model/storage.ts';
import { isAtLeast } from '../model/version.ts';
import type { LaunchTarget } from './inputs.ts';
import { launchNumber } from './record.ts';

export const NO_IMAGE = 'none';

export function canBeGuarded(model: ClusterModel): boolean {
  const directory = checkpointDirectoryOf(model);
  return (
    directory !== undefined &&
    directory.includes(':') &&
    isReadable(directory) &&
    isDurable(model, directory) &&
    isAtLeast(model.version, 1, 15)
  );
}

function folderFor(identity: string): string {
  const slug = identity.replace(/[^\w.-]+|^\./g, '_').slice(0, 100);
  return slug === identity ? slug : `${slug}~${digest(identity, 10)}`;
}

/**
 * The folder of a job's guard, under the checkpoint directory of the cluster that it runs on. It holds no UID, so
 * a resource made again finds it.
 */
export function storeLocation(
  cluster: ClusterModel,
  { kind, namespace = 'default', identity }: StoreOwner,
): string {
  return under(
    checkpointDirectoryOf(cluster) ?? '',
    'spillway',
    namespace,
    kind.toLowerCase(),
    folderFor(identity),
  );
}

export function guardFor(
  cluster: ClusterModel,
  owner: StoreOwner,
  { guardImage: image }: Pick<Settings, 'guardImage'>,
): LaunchTarget['guard'] {
  return image !== NO_IMAGE && canBeGuarded(cluster)
    ? { image, store: storeLocation(cluster, owner) }
    : undefined;
}

/** Before 1.17 a submission cannot carry a checkpoint directory of its own. */
export const canGuardFlinkJobs = (session: ClusterModel): boolean => isAtLeast(session.version, 1, 17);

/**
 * The lease of a session cluster's JobManager. Its folder is named after the UID, since session clusters of one
 * name run side by side in a hub's members.
 */
export function sessionLeaseFor(
  model: ClusterModel,
  settings: Pick<Settings, 'guardImage'>,
): RevisionState['lease'] {
  const guard = canGuardFlinkJobs(model) && guardFor(model, model.storeKey, settings);
  const lease = leaseOf(model);
  return guard && lease ? { ...lease, store: under(guard.store, 'sessions', model.owner.uid) } : undefined;
}

export function buildSessionGuardRequest(
  { store, seconds }: NonNullable<RevisionState['lease']>,
  { uid, revision }: { uid: string; revision: string },
): SessionGuardRequest {
  return { isSession: true, store, uid, launch: launchNumber(revision), leaseMs: seconds * 1000 };
}

/** Where Flink records how a job ended: beside the guard's records, unless a history server wants it elsewhere. */
export function archiveDirectoryOf(model: ClusterModel): string | undefined {
  const own = propertyOf(model, 'jobmanager.archive.fs.dir');
  if (own || !canBeGuarded(model)) return own;
  const store = storeLocation(model, model.storeKey);
  return withoutEntropy(under(store, 'ends'), writtenProperties(model));
}

export function buildGuardRequest(
  job: JobState,
  cluster: ClusterModel,
  {
    revision,
    ...setting
  }: Pick<GuardRequest, 'uid' | 'isHighlyAvailable' | 'isSubmitted' | 'archive' | 'savepoints'> & {
    revision: string;
  },
): GuardRequest | undefined {
  const { guard, origin, tenure, id: jobId = '', isRecovery = false } = job;
  if (!guard || !origin) return undefined;
  const used = job.usedRequests ?? [];
  const entropyKey = propertyOf(cluster, 's3.entropy.key');
  const ownLeaseStore = guard.leaseStore ?? (leaseSecondsIn(job) && guard.store);
  const leaseSeconds = guard.leaseStore ? undefined : leaseSecondsIn(job);
  return {
    ...setting,
    store: guard.store,
    launch: launchNumber(revision),
    jobId,
    origin,
    used,
    isRecovery,
    entropyKey,
    clusterId: propertyOf(cluster, 'cluster.id'),
    epoch: tenure?.epoch,
    lineage: tenure?.lineage,
    stopped: tenure?.stopped,
    leaseMs: leaseSeconds && leaseSeconds * 1000,
    canFailOver: tenure?.leaseSeconds ? true : undefined,
    formerLeaseStores: guard.formerLeaseStores?.filter((store) => store !== ownLeaseStore),
  };
}
