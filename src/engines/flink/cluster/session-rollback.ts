// A session cluster's new pods are on trial until they are up. If they never will be, the last ones that were
// come back, since its FlinkJobs have stopped for them.
import { ageMs, rollbackSecondsOf } from '../lifecycle/record.ts';
import type { RevisionState } from '../model/job-state.ts';
import { isNative } from '../model/mode.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { findLaunchResources, readyCount, type LiveChildren } from './live-children.ts';
import { findStartFailure } from './start-failure.ts';

export const isRolledBack = ({ rolledBack, currentRevision }: RevisionState): boolean =>
  rolledBack !== undefined && rolledBack.revision === currentRevision;

/** A job could run there. Flink starts a native cluster's TaskManagers only for one. */
export function isSessionUp(
  running: ClusterSpec,
  { launchId }: RevisionState,
  liveChildren: LiveChildren,
): boolean {
  const { jobManager, taskManager } = findLaunchResources(liveChildren, launchId);
  return readyCount(jobManager) > 0 && (isNative(running) || readyCount(taskManager) > 0);
}

/** Ends a trial that has been passed, and forgets a rollback once the spec is back at what runs. */
export function markStableIfUp(
  revision: RevisionState,
  assessment: SpecAssessment,
  liveChildren: LiveChildren,
): RevisionState {
  if (isRolledBack(revision)) return revision;
  const rolledBack = assessment.isChanged || assessment.specError ? revision.rolledBack : undefined;
  return isSessionUp(assessment.running, revision, liveChildren)
    ? { ...revision, rolledBack, stableRevision: undefined, trialSince: undefined }
    : { ...revision, rolledBack };
}

/** Why the present pods must give way to the last good ones, if they must. */
export function sessionRollbackCause(
  revision: RevisionState,
  spec: ClusterSpec,
  { running }: SpecAssessment,
  { liveChildren, now }: { liveChildren: LiveChildren; now: number },
): string | undefined {
  const { stableRevision, currentRevision = '', launchId, trialSince } = revision;
  const seconds = rollbackSecondsOf(spec);
  if (!stableRevision || !liveChildren.stableSpec || seconds === 0) return undefined;
  if (withoutNumber(stableRevision) === withoutNumber(currentRevision)) return undefined;
  if (isRolledBack(revision)) return revision.rolledBack?.cause;
  const launch = findLaunchResources(liveChildren, launchId);
  const isOverdue = ageMs(trialSince, now) >= seconds * 1000;
  return (
    findStartFailure({ running, revision, launch, liveChildren, now }) ??
    (isOverdue ? `its pods were not ready after ${seconds} s` : undefined)
  );
}
