// Plans the changes to a cluster's claims, and the emptying of disks that have left the spec.
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy, referenceTo } from '../../../runtime/children/ownership.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import type { LogDir } from '../admin/types.ts';
import type { KafkaFields, KafkaClusterModel } from '../model/cluster.ts';
import type { NodeRevision } from '../model/node-revision.ts';
import type { DesiredNode } from '../model/nodes.ts';
import type { Claim } from '../render/claims.ts';
import { logDirOf } from '../render/config.ts';
import { mountedDisksOf, type MountedDisk } from '../render/pod.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

const sizeOf = ({ spec }: Claim): unknown => spec.resources?.requests?.storage;
const growthOf = (live: Claim, wanted: Claim): number =>
  (parseQuantity(sizeOf(wanted)) ?? NaN) - (parseQuantity(sizeOf(live)) ?? NaN);
const liveOf = (claims: Claim[], { metadata }: Claim): Claim | undefined =>
  claims.find((claim) => claim.metadata.name === metadata.name);

/** A claim has the cluster as its owner only if the user asks, even if another operator made it with one. */
export function planClaimOwners(
  { owner, ownsClaims }: KafkaClusterModel,
  live: Claim[],
  wanted: Claim[],
): ChildAction[] {
  return live.flatMap((claim): ChildAction[] => {
    const { ownerReferences = [], resourceVersion } = claim.metadata;
    const others = ownerReferences.filter(({ kind }) => kind !== owner.kind);
    const isOwned = isOwnedBy(claim, owner);
    const mustBeOwned = Boolean(ownsClaims && (isOwned || liveOf(wanted, claim)));
    if (mustBeOwned ? isOwned : others.length === ownerReferences.length) return [];
    const metadata = {
      resourceVersion,
      ownerReferences: mustBeOwned ? [...others, referenceTo(owner)] : others,
    };
    return [{ type: 'patch', live: claim, patch: { metadata } }];
  });
}

export function planClaims(
  { owner, ownsClaims }: KafkaClusterModel,
  live: Claim[],
  wanted: Claim[],
): ChildAction[] {
  const ownerReferences = ownsClaims ? [referenceTo(owner)] : undefined;
  return wanted.flatMap((claim): ChildAction[] => {
    const found = liveOf(live, claim);
    if (!found)
      return [{ type: 'create', wanted: { ...claim, metadata: { ...claim.metadata, ownerReferences } } }];
    const { annotations = {} } = claim.metadata;
    const isMarked = Object.entries(annotations).every(
      ([key, value]) => found.metadata.annotations?.[key] === value,
    );
    return isMarked ? [] : [{ type: 'patch', live: found, patch: { metadata: { annotations } } }];
  });
}

export function planGrowth(live: Claim[], wanted: Claim[]): ChildAction[] {
  return wanted.flatMap((claim): ChildAction[] => {
    const found = liveOf(live, claim);
    const spec = { resources: { requests: { storage: sizeOf(claim) } } };
    return found && growthOf(found, claim) > 0 ? [{ type: 'patch', live: found, patch: { spec } }] : [];
  });
}

/** Refuses what Kubernetes cannot do to a claim. The rest of the spec is applied all the same. */
export function refuseClaimChange(
  { names }: KafkaFields,
  live: Claim[],
  wanted: Claim[],
): Readiness | undefined {
  for (const claim of wanted) {
    const found = liveOf(live, claim);
    if (!found) continue;
    const { name } = found.metadata;
    const { storageClassName } = found.spec;
    if (growthOf(found, claim) < 0)
      return stalled(
        'ChangeRefused',
        `${names.disks}: claim ${name} has ${String(sizeOf(found))} and cannot shrink; ask for at least that`,
      );
    if ((claim.spec.storageClassName ?? storageClassName) !== storageClassName)
      return stalled(
        'ChangeRefused',
        `${names.disks}: claim ${name} cannot change its storage class; restore it, or replace the disk by one with another mountPath`,
      );
  }
  return undefined;
}

/** The disks that a node still mounts, though they have left the spec. */
export function unwantedDisks({ disks }: DesiredNode, pinned: NodeRevision | undefined): MountedDisk[] {
  if (!pinned || disks.length === 0) return [];
  return mountedDisksOf(pinned).filter(
    (disk) => !disks.some(({ mountPath }) => mountPath === disk.mountPath),
  );
}

/**
 * A disk stays mounted until its broker says that it is empty, or its claim has gone. A disk that has failed lists
 * no replicas, and may hold the last copy of a partition that is offline.
 */
export function stillNeeded(
  id: number,
  disks: MountedDisk[],
  kafka: KafkaMetadata | undefined,
  claims: Claim[],
): MountedDisk[] {
  const hasOffline = kafka?.partitions.some(({ leader, replicas }) => leader < 0 && replicas.includes(id));
  return disks.filter(({ mountPath, source: { persistentVolumeClaim } }) => {
    if (
      persistentVolumeClaim &&
      !claims.some(({ metadata }) => metadata.name === persistentVolumeClaim.claimName)
    )
      return false;
    const dir = kafka?.logDirs.get(id)?.find(({ path }) => path === logDirOf(mountPath));
    return dir?.isOffline ? hasOffline : dir?.replicas.length !== 0;
  });
}

/** Each replica goes to the remaining disk that would have the most room. */
export function planDiskMoves(
  leaving: MountedDisk[],
  dirs: LogDir[],
): { topic: string; index: number; path: string }[] {
  const isLeaving = ({ path }: LogDir): boolean =>
    leaving.some(({ mountPath }) => logDirOf(mountPath) === path);
  const targets = dirs
    .filter((dir) => !isLeaving(dir) && !dir.isOffline)
    .map(({ path, usableBytes }) => ({ path, usableBytes }));
  const underWay = new Set(
    dirs
      .flatMap(({ replicas }) => replicas)
      .filter(({ isFuture }) => isFuture)
      .map(({ topic, index }) => `${topic}/${index}`),
  );
  return dirs
    .filter(isLeaving)
    .flatMap(({ replicas }) => replicas)
    .flatMap(({ topic, index, bytes }) => {
      const [target] = targets.sort((a, b) => b.usableBytes - a.usableBytes);
      if (!target || underWay.has(`${topic}/${index}`)) return [];
      target.usableBytes -= bytes;
      return [{ topic, index, path: target.path }];
    });
}
