// What another operator has launched, as both reconcilers take it over: a cluster's and a session job's.
import type { ReconcileResult } from '../../runtime/controller/reconciler.ts';
import { reconciling, type CommonStatus, type Readiness } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import { launchNumber } from './lifecycle/record.ts';
import type { RevisionState } from './model/job-state.ts';

/** What the other operator has recorded of its launch, beyond the job itself. */
export interface ForeignLaunch<Spec, Status> {
  /** The spec that runs. Where it does not differ from the resource's own, it is written just as that is. */
  spec?: Spec;
  /** A later spec that was tried, and rolled back. */
  givenUp?: Spec;
  /** Whether the launch has run well, so that a rollback may return to it. */
  isStable?: boolean;
  /** The status to write the engine's state into. Without it, the other operator's is replaced. */
  status?: Status;
}

export const ADOPTING = reconciling('Adopting', 'Taking over from another operator');

/** No spec's revisions have this name, so a launch of that name is told from the spec only by its record. */
export const adoptedName = ({ metadata }: KubeObject): string => `${metadata.name}-adopted`;

/**
 * A resource that went back to the other operator has kept its revisions. The numbers carry on from those, since a
 * guard refuses a store that holds a later launch than its own.
 */
export function adoptedNumber(children: KubeObject[]): number {
  const revisions = children.filter(({ kind }) => kind === 'ControllerRevision');
  return Math.max(0, ...revisions.map(({ metadata }) => launchNumber(metadata.name))) + 1;
}

/** `givenUp` names the revisions of the resource's own spec, less their number, if that was rolled back. */
export function adoptedRevision(
  name: string,
  launchId: string,
  { isStable, givenUp }: { isStable?: boolean; givenUp?: string },
): RevisionState {
  return {
    currentRevision: name,
    nextRevision: name,
    launchId,
    adopted: launchId,
    stableRevision: isStable ? name : undefined,
    rolledBack: givenUp ? { revision: `${givenUp}-0`, cause: 'the last operator rolled it back' } : undefined,
  };
}

/** Leaves a resource as the other operator left it, whose status is all that tells of the job's state. */
export function holdBack(
  { metadata, status }: KubeObject & { status?: CommonStatus },
  readiness: Readiness,
  requeueAfterMs?: number,
): ReconcileResult<CommonStatus> {
  return { status, readiness, requeueAfterMs, removeFinalizer: metadata.deletionTimestamp !== undefined };
}
