// A session cluster's new pods are on trial until they are up. If they never will be, the last pods that were up
// come back, since the cluster's jobs have stopped for the replacement.
import { ageMs, rollbackSecondsOf } from '../lifecycle/record.ts';
import { isNative } from '../model/cluster.ts';
import type { RevisionState } from '../model/job-state.ts';
import { withoutNumber } from '../model/naming.ts';
import { readyCount } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import { findStartFailure } from './start-failure.ts';

/** Whether a rollback of the current revision has been decided. */
export const isRolledBack = ({ rolledBack, currentRevision }: RevisionState): boolean =>
  rolledBack !== undefined && rolledBack.revision === currentRevision;

/** Whether a job could run there. Flink starts a native cluster's TaskManagers only once it has a job. */
export function isSessionUp({ assessment, launch }: ClusterObservation): boolean {
  return (
    readyCount(launch.jobManager) > 0 && (isNative(assessment.running) || readyCount(launch.taskManager) > 0)
  );
}

/** Ends the trial of pods that are up, and forgets a rollback once the spec is back at what runs. */
export function markStableIfUp(observation: ClusterObservation): RevisionState {
  const { cluster, assessment } = observation;
  const { revision = {} } = cluster.state;
  if (isRolledBack(revision)) return revision;
  const rolledBack = assessment.isChanged || assessment.specError ? revision.rolledBack : undefined;
  return isSessionUp(observation)
    ? { ...revision, rolledBack, stableRevision: undefined, trialSince: undefined }
    : { ...revision, rolledBack };
}

/** Why the present pods must give way to the last good ones, if they must. */
export function sessionRollbackCause(
  revision: RevisionState,
  observation: ClusterObservation,
): string | undefined {
  const { cluster, liveChildren, now } = observation;
  const { stableRevision, currentRevision = '', trialSince } = revision;
  const seconds = rollbackSecondsOf(cluster.model);
  if (!stableRevision || !liveChildren.stableModel || seconds === 0) return undefined;
  if (withoutNumber(stableRevision) === withoutNumber(currentRevision)) return undefined;
  if (isRolledBack(revision)) return revision.rolledBack?.cause;
  const isOverdue = ageMs(trialSince, now) >= seconds * 1000;
  return (
    findStartFailure(observation) ?? (isOverdue ? `its pods were not ready after ${seconds} s` : undefined)
  );
}
