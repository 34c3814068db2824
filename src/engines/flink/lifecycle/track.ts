// Brings a job's record up to date with what Flink and the guard say. It decides nothing.
//
//   Pending → Deploying → Running → Updating | Suspended | Succeeded | Failed | Cancelled
//                 ↓          ↓                                       (each with a restore point)
//           DeployFailed    Lost                         (both return to Running if the job turns up)
import { folderOf, parentOf } from '../../../guard/location.ts';
import type { GuardResult, RunFacts } from '../../../guard/protocol.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { JobState } from '../model/job-state.ts';
import { hasCheckpointed, trackCheckpointLag } from './checkpoint-lag.ts';
import { abandonJob } from './handover.ts';
import type { JobObservation } from './inputs.ts';
import {
  ageMs,
  hasRestorePoint,
  isStableSpec,
  launchNumber,
  stopReasonOf,
  type JobRecord,
} from './record.ts';
import { hasEnded, STEADY_MS, type JobManagerReport, type ListedJob, type Snapshots } from './report.ts';
import {
  recordEnd,
  recordEndFromStore,
  recordFinalSavepoint,
  withoutPendingSavepoint,
} from './restore-point.ts';
import { failSavepoint, withSavepoint } from './savepoints.ts';
import { withCheckpointOutcome } from './triggered-checkpoints.ts';

/** What only the job's own way of being launched can tell. */
interface LaunchSignals {
  /** The guard's last word on this launch. */
  guardResult?: GuardResult;
  /** A JobManager has got past the guard since it last refused one. */
  isPastGuard?: boolean;
  /** Everything that a submission needs is ready. */
  canLaunch: boolean;
  /** The job comes back by itself after the loss of a JobManager, under the same id. */
  heals: boolean;
  /** The JobManager runs main() itself, however long that takes. */
  restartsItself: boolean;
  statisticsCacheMs: number;
}

type TrackInput = JobObservation & LaunchSignals;

type Answered = JobManagerReport & { type: 'answered' };

/** Covers times that status rounds down to whole seconds, and a cache entry that was being filled. */
const CACHE_MARGIN_MS = 2000;
/** How long a JobManager that answers may take to bring back a job from its high-availability data. */
const RETURN_MS = 30_000;
/** A longer checkpoint interval stands for none, and its seconds would not fit in status. */
const MAX_INTERVAL_MS = 2 ** 40;

function factsOf({ run, stateTime, fencingMs }: RunFacts): Partial<JobState['guard']> {
  return { run, stateTime, fencingSeconds: Math.round(fencingMs / 1000) };
}

function withSnapshots(job: JobState, snapshots: Snapshots | undefined, launch: number): JobState {
  if (!snapshots) return job;
  const { checkpoint, restored, isPeriodic } = snapshots;
  const witness = checkpoint && {
    launch,
    directory: parentOf(checkpoint.path ?? checkpoint.discardedPath ?? ''),
  };
  const isNews = witness && job.origin?.witness?.launch !== launch;
  return {
    ...job,
    checkpointing: job.triggeredCheckpoint ? true : (isPeriodic ?? job.checkpointing),
    // Flink restores after a task's failure too, which is no news once the job is healthy.
    fromSavepoint: restored && job.guard && !job.healthy ? folderOf(restored) : job.fromSavepoint,
    origin: isNews && job.origin ? { ...job.origin, witness } : job.origin,
  };
}

function withHealth(job: JobState, report: Answered, { revision, now }: JobObservation): JobState {
  if (job.healthy) return job;
  if (!report.job?.tasksRunning) return { ...job, runningSince: undefined };
  // With no rollback at stake, one checkpoint is proof enough of the job's health.
  const isProven =
    (isStableSpec(revision) && report.snapshots?.checkpoint !== undefined) ||
    (report.isSteady && ageMs(job.runningSince, now) >= STEADY_MS);
  const started = { ...job, tasksStartTime: job.tasksStartTime ?? timestamp(now) };
  return isProven
    ? { ...started, healthy: true, runningSince: undefined, failures: undefined }
    : { ...started, runningSince: job.runningSince ?? timestamp(now) };
}

function withCheckpoints(
  job: JobState,
  found: ListedJob,
  { checkpoints }: Answered,
  { revision, now }: JobObservation,
): JobState {
  if (hasEnded(found)) return { ...job, checkpointLag: undefined };
  if (!checkpoints) return job;
  const { intervalMs, mayPause } = checkpoints;
  return {
    ...job,
    checkpointSeconds: intervalMs < MAX_INTERVAL_MS && !mayPause ? Math.ceil(intervalMs / 1000) : undefined,
    checkpointLag: trackCheckpointLag(job, found, checkpoints, {
      launch: launchNumber(revision.currentRevision),
      now,
    }),
  };
}

function trackPresent(record: JobRecord, found: ListedJob, report: Answered, input: TrackInput): JobRecord {
  const { launcher, revision, statisticsCacheMs, now } = input;
  const launch = launchNumber(revision.currentRevision);
  const before = record.job;
  const startTime = found.startMs > 0 ? timestamp(found.startMs) : (before.startTime ?? timestamp(now));
  const hasRestarted = before.startTime !== undefined && before.startTime !== startTime && !hasEnded(found);
  const seen: JobState = {
    ...before,
    id: found.id,
    name: found.name,
    state: 'Running',
    startTime,
    guard: before.guard && {
      ...before.guard,
      ...(report.facts && factsOf(report.facts)),
      refusal: undefined,
    },
    finalSavepoint: undefined,
    completionTime: undefined,
    missingSince: undefined,
    failureReasons: found.state === 'FAILED' ? [report.failure ?? 'no cause was given'] : undefined,
    ...(hasRestarted && { healthy: undefined, restartCount: (before.restartCount ?? 0) + 1 }),
    // A job that has never completed a checkpoint gets no new allowance for the first from a restart.
    ...(hasRestarted && hasCheckpointed(before, launch) && { tasksStartTime: undefined }),
  };
  const judged = withHealth(withSnapshots(seen, report.snapshots, launch), report, input);
  const job = withCheckpoints(judged, found, report, input);
  if (!hasEnded(found)) return { ...record, job };

  // Flink caches checkpoint statistics. Read too early, they name the checkpoint before the last.
  const ending = { ...record, job: { ...job, completionTime: before.completionTime ?? timestamp(now) } };
  const areFresh = ageMs(ending.job.completionTime, now) >= statisticsCacheMs + CACHE_MARGIN_MS;
  // In Blocking mode, main() may still be working on the job's result.
  const isAwaited =
    launcher.type === 'active' && found.state === 'FINISHED' && record.savepoint?.state !== 'InProgress';
  if (!report.snapshots || !areFresh || (isAwaited && job.submitterName)) return ending;
  return recordEnd(ending, found.state, report.snapshots, now);
}

function trackAbsent(record: JobRecord, input: TrackInput): JobRecord {
  const { report, launcher, canLaunch, heals, restartsItself, now } = input;
  const { job } = record;
  const become = (change: JobState): JobRecord => ({ ...record, job: { ...job, ...change } });
  if (job.state === 'Pending')
    return canLaunch && (!job.guard || job.guard.checkpoints) ? become({ state: 'Deploying' }) : record;
  const isMissing =
    job.state === 'Running' ||
    (job.state === 'Deploying' && launcher.type === 'exited' && launcher.mayHaveRun);
  if (isMissing && heals) {
    const isExpected = report.type === 'down' || restartsItself;
    const missingSince = isExpected ? undefined : (job.missingSince ?? timestamp(now));
    if (!missingSince || ageMs(missingSince, now) < RETURN_MS) return become({ missingSince });
  }
  if (isMissing) {
    const failureReasons = ['the JobManager was lost, and the job with it'];
    const lost = become({
      state: 'Lost',
      completionTime: undefined,
      missingSince: undefined,
      failureReasons,
    });
    return withoutPendingSavepoint(lost, 'the JobManager was lost', now);
  }
  if (job.state !== 'Deploying' || launcher.type !== 'exited') return record;
  return become({
    state: 'DeployFailed',
    failureReasons: [launcher.cause ?? 'main() ended without submitting a job'],
  });
}

function withoutRefusal(record: JobRecord): JobRecord {
  const { job } = record;
  return job.guard?.refusal
    ? { ...record, job: { ...job, guard: { ...job.guard, refusal: undefined } } }
    : record;
}

function withGuardResult(record: JobRecord, result: GuardResult | undefined, now: number): JobRecord {
  const { job } = record;
  if (!result || !job.guard) return record;
  if (result.type === 'ended') return recordEndFromStore(record, result, now);
  if (result.type === 'refused') {
    const { reason, message, epoch, isOwn } = result;
    // Another pod of this resource, which Kubernetes has lost track of, has claimed the store. The next launch fences
    // it.
    if (isOwn) return { ...record, job: { ...job, state: 'Lost', failureReasons: [message] } };
    const refused = {
      ...record,
      job: { ...job, guard: { ...job.guard, refusal: { reason, message, epoch } } },
    };
    return reason === 'Superseded' ? abandonJob(refused) : refused;
  }
  if (job.guard.checkpoints) return record;
  const facts = job.tenure && result.facts && factsOf(result.facts);
  const guard = { ...job.guard, ...facts, checkpoints: result.checkpoints };
  return {
    ...record,
    job: { ...job, guard, fromSavepoint: result.restoreFrom && folderOf(result.restoreFrom) },
  };
}

function withOutcomes(record: JobRecord, report: Answered, now: number): JobRecord {
  const { trigger, checkpointTrigger, isDisposed } = report;
  const { savepoint } = record;
  const job = withCheckpointOutcome(record.job, checkpointTrigger);
  const savepointHistory = job.savepointHistory?.filter(({ disposalId }) => !disposalId);
  const tidied = { ...record, job: isDisposed ? { ...job, savepointHistory } : job };
  if (!savepoint) return tidied;
  if (trigger?.type === 'failed') {
    // Flink would only say that its checkpoint coordinator is suspending.
    const cause = job.cancelledFor ? 'it was given up, and the job cancelled' : trigger.cause;
    return { ...tidied, savepoint: failSavepoint(savepoint, 'Failed', cause, now) };
  }
  if (trigger?.type !== 'done') return tidied;
  return stopReasonOf(savepoint)
    ? recordFinalSavepoint(tidied, trigger.location, now)
    : withSavepoint(tidied, trigger.location, savepoint, now);
}

function trackRecord(input: TrackInput): JobRecord {
  const { record: stored, report, launcher, guardResult, isPastGuard, now } = input;
  const exitCode = launcher.type === 'exited' && stored.job.submitterName ? launcher.exitCode : undefined;
  let record =
    exitCode === undefined ? stored : { ...stored, job: { ...stored.job, submitterExitCode: exitCode } };
  // A refusal is only the guard's last word, and any later one replaces it.
  if (!hasRestorePoint(record.job))
    record = withGuardResult(guardResult || isPastGuard ? withoutRefusal(record) : record, guardResult, now);
  if (!hasRestorePoint(record.job) && report.type === 'answered') record = withOutcomes(record, report, now);
  if (hasRestorePoint(record.job) || report.type === 'unreachable') return record;
  return report.type === 'answered' && report.job
    ? trackPresent(record, report.job, report, input)
    : trackAbsent(record, input);
}

/** Returns the observation with its stored record brought up to date. */
export function trackJob(observed: JobObservation, signals: LaunchSignals): JobObservation {
  return { ...observed, record: trackRecord({ ...observed, ...signals }) };
}
