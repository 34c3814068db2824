// Plans a session cluster, which has no job state of its own. Its pods are replaced once the new ones have been
// checked, and the jobs on it, which see that a new revision is pending, have stopped with savepoints.
import { reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { toJson } from '../../../schema/json.ts';
import { canGuardFlinkJobs, guardFor, sessionLeaseFor } from '../lifecycle/guard-request.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { chooseProbe } from '../lifecycle/named-state.ts';
import { withWaitingSince, type JobPlan } from '../lifecycle/plan.ts';
import { ageMs } from '../lifecycle/record.ts';
import { isSameStorage, storageOf } from '../lifecycle/savepoints.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { RevisionState } from '../model/job-state.ts';
import { withoutNumber } from '../model/naming.ts';
import { hasSameStoreAccess } from '../model/store-access.ts';
import type { SessionJobSummary } from './adapter.ts';
import type { ClusterObservation } from './observation.ts';
import { isCheckedFirst, isLaunchWanted, nextRevisionName } from './pending-launch.ts';
import { planPreflight, type Preflight } from './preflight.ts';
import { launchIdOf } from './revision.ts';
import { isRolledBack, isSessionUp, markStableIfUp, sessionRollbackCause } from './session-rollback.ts';
import { planStartCheck } from './start-check.ts';

/** This long after its own deadline, a job that a guard can recover no longer holds up its cluster. */
const EXTRA_WAIT_MS = 300_000;

interface Replacement {
  /** The name of the new model's revisions, less their number. */
  name: string;
  model: ClusterModel;
  isRollback: boolean;
}

/** Checks a new store or guard image first, since the new JobManager's guard would wait for ever for one that fails. */
function planStoreCheck(observation: ClusterObservation): Preflight | undefined {
  const { cluster, assessment, liveChildren, settings } = observation;
  const { model } = cluster;
  const guardOf = (each: ClusterModel): LaunchTarget['guard'] =>
    canGuardFlinkJobs(each) ? guardFor(each, each.storeKey, settings) : undefined;
  const hasNewImage =
    sessionLeaseFor(model, settings) &&
    !toJson(liveChildren.current?.objects ?? {}).includes(settings.guardImage);
  const proven =
    !hasNewImage && hasSameStoreAccess(assessment.running, model) ? guardOf(assessment.running) : undefined;
  return planPreflight(observation, { probe: chooseProbe(guardOf(model), proven, undefined, settings) });
}

export function planSessionPreflight(observation: ClusterObservation): Preflight {
  if (!isLaunchWanted(observation) || !isCheckedFirst(observation)) return { children: [] };
  const start = planStartCheck(observation);
  // The store's check needs the same objects as the JobManager.
  const store = start.blockedBy?.type === 'Stalled' ? undefined : planStoreCheck(observation);
  return {
    ...start,
    children: [...start.children, ...(store?.children ?? [])],
    blockedBy: start.blockedBy ?? store?.blockedBy,
  };
}

/** Whether the pods must still wait for this job. `keepsStore` says whether the new pods see a store as the old do. */
function mustWaitFor(
  { job, needsSavepoint, savepointDeadlineMs }: SessionJobSummary,
  waitedMs: number,
  keepsStore: (store: string) => boolean,
): boolean {
  if (job?.state !== 'Running' && job?.state !== 'Deploying') return false;
  const isInTime = waitedMs < savepointDeadlineMs + EXTRA_WAIT_MS;
  return (
    isInTime || needsSavepoint || !job.guard || job.checkpointing === false || !keepsStore(job.guard.store)
  );
}

function planReplacement(stored: RevisionState, next: Replacement, observation: ClusterObservation): JobPlan {
  const { cluster, assessment, sessionJobs, settings, now } = observation;
  const name = nextRevisionName(next.name, stored);
  const { pendingSince = timestamp(now), stoppingSince = timestamp(now), launchId, adopted } = stored;
  const keepsStore = (store: string): boolean =>
    isSameStorage(store, storageOf(assessment.running), storageOf(next.model));
  const awaited = sessionJobs.filter(
    (job) => job.session === cluster.metadata.name && mustWaitFor(job, ageMs(stoppingSince, now), keepsStore),
  );
  if (awaited.length > 0) {
    const revision = { ...stored, nextRevision: name, pendingSince, stoppingSince };
    const names = awaited.map((job) => job.name).join(', ');
    const message = `The pods are replaced once these ${next.model.fields.phrases.sessionJobKind}s have stopped: ${names}`;
    return {
      revision,
      blockedBy: withWaitingSince(reconciling('WaitingForJobs', message), revision),
      isDisruptive: !next.isRollback && stored.nextRevision !== name,
    };
  }
  const stableRevision =
    stored.stableRevision ?? (isSessionUp(observation) ? stored.currentRevision : undefined);
  const revision = {
    currentRevision: name,
    nextRevision: name,
    launchId: launchIdOf(cluster, name),
    adopted,
    restartNonce: (next.isRollback ? undefined : next.model.restartNonce) ?? stored.restartNonce,
    lease: sessionLeaseFor(next.model, settings),
    stableRevision,
    trialSince: stableRevision && timestamp(now),
    rolledBack: next.isRollback ? stored.rolledBack : undefined,
  };
  return { revision, isDisruptive: !next.isRollback && launchId !== undefined };
}

/** `blockedBy` is why the spec's pods could not start, or that this is still being checked. */
export function planSession(observation: ClusterObservation, blockedBy?: Readiness): JobPlan {
  const { cluster, assessment, liveChildren, now } = observation;
  const stored = markStableIfUp(observation);
  const { currentRevision, stableRevision = '' } = stored;
  const idle = {
    ...stored,
    nextRevision: currentRevision,
    pendingSince: undefined,
    stoppingSince: undefined,
  };
  if (cluster.metadata.deletionTimestamp) return { revision: idle };

  const isWanted = stored.launchId ? isLaunchWanted(observation) : !assessment.specError;
  if (isWanted && !blockedBy)
    return planReplacement(
      stored,
      { name: assessment.name, model: cluster.model, isRollback: false },
      observation,
    );
  const cause = sessionRollbackCause(stored, observation);
  if (cause && liveChildren.stableModel) {
    const next = { name: withoutNumber(stableRevision), model: liveChildren.stableModel, isRollback: true };
    return planReplacement(
      { ...stored, rolledBack: { revision: currentRevision, cause } },
      next,
      observation,
    );
  }
  // A rollback that is still recorded here was turned off after it had been decided.
  const kept = isRolledBack(stored) ? { ...idle, rolledBack: undefined } : idle;
  if (!blockedBy) return { revision: kept };
  // The next revision is not announced yet, so the jobs run on.
  const revision = { ...kept, pendingSince: stored.pendingSince ?? timestamp(now) };
  return { revision, blockedBy: withWaitingSince(blockedBy, revision) };
}
