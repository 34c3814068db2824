// Decides which of a resource's children to create, apply or delete. `Children` carries the actions out.
import type { KubeObject } from '../../schema/object.ts';
import { satisfies } from '../../kube/drift.ts';
import { needsNewBalancer } from './load-balancers.ts';
import { asChildOf, kindAndName, isOwnedBy } from './ownership.ts';

export type ChildAction =
  /** `clusterIP` is the address that a replaced Service had. The new Service gets it again if it is free. */
  | { type: 'create'; wanted: KubeObject; clusterIP?: string }
  | { type: 'apply'; wanted: KubeObject; live: KubeObject }
  /** A merge patch, for a child that another operator made, whose other fields stay as they are. */
  | { type: 'patch'; live: KubeObject; patch: { metadata?: object; spec?: object } }
  /** With a `successor`, the child is deleted only if a dry run shows that the API server would take the successor. */
  | { type: 'delete'; live: KubeObject; graceSeconds?: number; successor?: KubeObject };

export interface DesiredChildren {
  /** The children, in the order in which they must be created. */
  wanted: KubeObject[];
  /** Picks the live children that are neither changed nor pruned. */
  leaveAlone?: (live: KubeObject) => boolean;
  /** Whether the child must be deleted and made again, because no edit can close the difference. */
  mustReplace?: (live: KubeObject, wanted: KubeObject) => boolean;
}

/**
 * The steps from the live children to the wanted ones. Deletions come first; a child that must be
 * replaced is created by a later pass, once the old one has gone.
 */
export function planChildren(
  owner: KubeObject,
  children: KubeObject[],
  desired: DesiredChildren,
): ChildAction[] {
  const unclaimed = new Map(children.map((live) => [kindAndName(live), live]));
  const deletions: ChildAction[] = [];
  const writes: ChildAction[] = [];
  // A child of an earlier owner of the same name is only waiting for the garbage collector.
  const isLeftAlone = (live: KubeObject): boolean =>
    isOwnedBy(live, owner) && (desired.leaveAlone?.(live) ?? false);

  for (const child of desired.wanted) {
    const live = unclaimed.get(kindAndName(child));
    unclaimed.delete(kindAndName(child));
    if (live && (live.metadata.deletionTimestamp || isLeftAlone(live))) continue;
    const wanted = asChildOf(owner, child);
    if (!live) writes.push({ type: 'create', wanted });
    else if (!isOwnedBy(live, owner) || desired.mustReplace?.(live, wanted))
      deletions.push({ type: 'delete', live });
    else if (needsNewBalancer(live, wanted)) deletions.push({ type: 'delete', live, successor: wanted });
    else if (!satisfies(live, wanted)) writes.push({ type: 'apply', wanted, live });
  }
  for (const live of unclaimed.values())
    if (!live.metadata.deletionTimestamp && !isLeftAlone(live)) deletions.push({ type: 'delete', live });
  return [...deletions, ...writes];
}
