// A session cluster's new pods are on trial until they are up. If they never will be, the last ones that were
// come back, since its FlinkJobs have stopped for them.
import { ageMs, rollbackSecondsOf } from '../job/record.ts';
import type { RevisionStatus } from '../model/job-fields.ts';
import { isNative } from '../model/mode.ts';
import { withoutNumber } from '../model/names.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { Intent } from './intent.ts';
import { launchedAs, readyCount, type Inventory } from './inventory.ts';
import { startFailureOf } from './start-failure.ts';

export const isCondemned = ({ rolledBack, currentRevision }: RevisionStatus): boolean =>
  rolledBack !== undefined && rolledBack.revision === currentRevision;

/** A job could run there. Flink starts a native cluster's TaskManagers only for one. */
export function isSessionUp(
  running: ClusterSpec,
  { launchId }: RevisionStatus,
  inventory: Inventory,
): boolean {
  const { jobManager, taskManager } = launchedAs(inventory, launchId);
  return readyCount(jobManager) > 0 && (isNative(running) || readyCount(taskManager) > 0);
}

/** Ends a trial that has been passed, and forgets a rollback once the spec is back at what runs. */
export function withTrialJudged(
  revision: RevisionStatus,
  intent: Intent,
  inventory: Inventory,
): RevisionStatus {
  if (isCondemned(revision)) return revision;
  const rolledBack = intent.isChanged || intent.specError ? revision.rolledBack : undefined;
  return isSessionUp(intent.running, revision, inventory)
    ? { ...revision, rolledBack, stableRevision: undefined, trialSince: undefined }
    : { ...revision, rolledBack };
}

/** Why the present pods must give way to the last good ones, if they must. */
export function sessionRollbackCause(
  revision: RevisionStatus,
  spec: ClusterSpec,
  { running }: Intent,
  { inventory, now }: { inventory: Inventory; now: number },
): string | undefined {
  const { stableRevision, currentRevision = '', launchId, trialSince } = revision;
  const seconds = rollbackSecondsOf(spec);
  if (!stableRevision || !inventory.stableSpec || seconds === 0) return undefined;
  if (withoutNumber(stableRevision) === withoutNumber(currentRevision)) return undefined;
  if (isCondemned(revision)) return revision.rolledBack?.cause;
  const launched = launchedAs(inventory, launchId);
  const isOverdue = ageMs(trialSince, now) >= seconds * 1000;
  return (
    startFailureOf({ running, revision, launched, inventory, now }) ??
    (isOverdue ? `its pods were not ready after ${seconds} s` : undefined)
  );
}
