// A session cluster has no state of its own. Its pods are replaced once the new ones have been checked, and its
// FlinkJobs, which see that a new revision is pending, have stopped with savepoints.
import type { Settings } from '../../../runtime/settings/settings.ts';
import { reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { toJson } from '../../../schema/json.ts';
import { canGuardFlinkJobs, guardFor, sessionLeaseFor } from '../lifecycle/guard-request.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import type { JobPlan } from '../lifecycle/lifecycle.ts';
import { chooseProbe } from '../lifecycle/named-state.ts';
import { ageMs, launchNumber } from '../lifecycle/record.ts';
import { isSameStorage, storageOf } from '../lifecycle/savepoints.ts';
import { savepointDeadlineMs } from '../lifecycle/stop-deadline.ts';
import { withWaitingSince } from '../lifecycle/waiting.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import type { FlinkJob } from '../model/flink-job.ts';
import type { RevisionState } from '../model/job-state.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { hasSameStoreAccess } from '../model/store-access.ts';
import type { SpecAssessment } from './assess-spec.ts';
import type { LiveChildren } from './live-children.ts';
import { isCheckedFirst, isLaunchWanted } from './pending-launch.ts';
import { planPreflight, type Preflight } from './preflight.ts';
import { buildRenderInput, launchIdOf } from './revision.ts';
import { isRolledBack, isSessionUp, markStableIfUp, sessionRollbackCause } from './session-rollback.ts';
import { planStartCheck, type StartOutlook } from './start-check.ts';

/** This long after its own deadline, a job that a guard can recover no longer holds up its cluster. */
const PATIENCE_MS = 300_000;

interface Site {
  liveChildren: LiveChildren;
  settings: Settings;
  /** Why the spec's pods could not start, or that this is still being found out. */
  blockedBy?: Readiness;
  now: number;
}

interface Replacement {
  /** Its revisions' name, less the number. */
  name: string;
  spec: ClusterSpec;
  isRollback: boolean;
}

/** The guard beside the new JobManager, and those of its FlinkJobs, would wait for a store that they cannot use. */
function planStoreCheck(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  { liveChildren, settings, now }: Site,
): Preflight | undefined {
  const { kind, metadata, spec, status } = cluster;
  const guardOf = (of: ClusterSpec): LaunchTarget['guard'] =>
    canGuardFlinkJobs(of)
      ? guardFor(of, { kind, namespace: metadata.namespace, identity: metadata.name }, settings)
      : undefined;
  const hasNewImage =
    sessionLeaseFor(cluster, settings) &&
    !toJson(liveChildren.current?.objects ?? {}).includes(settings.guardImage);
  const proven =
    !hasNewImage && hasSameStoreAccess(assessment.running, spec) ? guardOf(assessment.running) : undefined;
  const probe = chooseProbe(guardOf(spec), proven, undefined, settings);
  const revision = `${assessment.name}-${launchNumber(status?.revision?.currentRevision) + 1}`;
  const next = buildRenderInput(
    cluster,
    spec,
    { revision, id: launchIdOf(cluster, revision), job: undefined },
    settings,
  );
  return planPreflight(next, { isNewJar: false, probe, state: undefined }, { liveChildren, now });
}

export function planSessionPreflight(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  site: Site,
): StartOutlook {
  if (!isLaunchWanted(cluster, assessment) || !isCheckedFirst(cluster, site.liveChildren))
    return { children: [] };
  const start = planStartCheck(cluster, { ...site, assessment });
  // The errand needs what the JobManager does.
  const store = start.blockedBy?.type === 'Stalled' ? undefined : planStoreCheck(cluster, assessment, site);
  return {
    ...start,
    children: [...start.children, ...(store?.children ?? [])],
    blockedBy: start.blockedBy ?? store?.blockedBy,
  };
}

function holdsUp(flinkJob: FlinkJob, waitedMs: number, staysInSight: (store: string) => boolean): boolean {
  const { job, conditions = [] } = flinkJob.status ?? {};
  if (job?.state !== 'Running' && job?.state !== 'Deploying') return false;
  // The job has found that a checkpoint would not do.
  const needsSavepoint = conditions.some(({ reason }) => reason === 'SavepointOverdue');
  const isPatient = waitedMs < savepointDeadlineMs(flinkJob.spec) + PATIENCE_MS;
  return (
    isPatient || needsSavepoint || !job.guard || job.checkpointing === false || !staysInSight(job.guard.store)
  );
}

function replace(
  cluster: FlinkCluster,
  { running }: SpecAssessment,
  { stored, next, jobs }: { stored: RevisionState; next: Replacement; jobs: FlinkJob[] },
  { liveChildren, settings, now }: Site,
): JobPlan {
  const name = `${next.name}-${launchNumber(stored.currentRevision) + 1}`;
  const { pendingSince = timestamp(now), stoppingSince = timestamp(now), launchId, adopted } = stored;
  const staysInSight = (store: string): boolean =>
    isSameStorage(store, storageOf(running), storageOf(next.spec));
  const holders = jobs.filter(
    (job) =>
      job.status?.session?.name === cluster.metadata.name &&
      holdsUp(job, ageMs(stoppingSince, now), staysInSight),
  );
  if (holders.length > 0) {
    const revision = { ...stored, nextRevision: name, pendingSince, stoppingSince };
    const names = holders.map((job) => job.metadata.name).join(', ');
    const message = `The pods are replaced once these FlinkJobs have stopped: ${names}`;
    return {
      revision,
      blockedBy: withWaitingSince(reconciling('WaitingForJobs', message), revision),
      isDisruptive: !next.isRollback && stored.nextRevision !== name,
    };
  }
  const stableRevision =
    stored.stableRevision ??
    (isSessionUp(running, stored, liveChildren) ? stored.currentRevision : undefined);
  const revision = {
    currentRevision: name,
    nextRevision: name,
    launchId: launchIdOf(cluster, name),
    adopted,
    lease: sessionLeaseFor({ ...cluster, spec: next.spec }, settings),
    stableRevision,
    trialSince: stableRevision && timestamp(now),
    rolledBack: next.isRollback ? stored.rolledBack : undefined,
  };
  return { revision, isDisruptive: !next.isRollback && launchId !== undefined };
}

/** `jobs` are the namespace's FlinkJobs, or none if no JobManager runs that they could be on. */
export function planSession(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  jobs: FlinkJob[],
  site: Site,
): JobPlan {
  const { metadata, spec, status } = cluster;
  const { liveChildren, blockedBy, now } = site;
  const stored = markStableIfUp(status?.revision ?? {}, assessment, liveChildren);
  const { currentRevision, stableRevision = '' } = stored;
  const idle = {
    ...stored,
    nextRevision: currentRevision,
    pendingSince: undefined,
    stoppingSince: undefined,
  };
  if (metadata.deletionTimestamp) return { revision: idle };

  const isWanted = stored.launchId ? isLaunchWanted(cluster, assessment) : !assessment.specError;
  if (isWanted && !blockedBy) {
    const next = { name: assessment.name, spec, isRollback: false };
    return replace(cluster, assessment, { stored, next, jobs }, site);
  }
  const cause = sessionRollbackCause(stored, spec, assessment, site);
  if (cause && liveChildren.stableSpec) {
    const next = { name: withoutNumber(stableRevision), spec: liveChildren.stableSpec, isRollback: true };
    const rolledBack = { revision: currentRevision, cause };
    return replace(cluster, assessment, { stored: { ...stored, rolledBack }, next, jobs }, site);
  }
  // Rollback has been turned off since it was decided.
  const kept = isRolledBack(stored) ? { ...idle, rolledBack: undefined } : idle;
  if (!blockedBy) return { revision: kept };
  // The next revision is not announced, so the FlinkJobs run on.
  const revision = { ...kept, pendingSince: stored.pendingSince ?? timestamp(now) };
  return { revision, blockedBy: withWaitingSince(blockedBy, revision) };
}
