// Brings a job's record up to date with what Flink and the guard say. It decides nothing.
//
//   Pending → Deploying → Running → Updating | Suspended | Succeeded | Failed | Cancelled
//                 ↓          ↓                                       (each with a restore point)
//           DeployFailed    Lost                         (both return to Running if the job turns up)
import { timestamp } from '../../../schema/conditions.ts';
import { folderOf, parentOf } from '../../../guard/location.ts';
import type { GuardResult, RunFacts } from '../../../guard/protocol.ts';
import type { JobStatus } from '../model/job-fields.ts';
import type { ListedJob, Snapshots } from './answers.ts';
import { hasCheckpointed, lagOf } from './checkpoint-lag.ts';
import { hasEnded, STEADY_MS, type JobView } from './observe.ts';
import { ageMs, isSettled, stopReasonOf, type JobRecord, type Launcher } from './record.ts';
import { failSavepoint, withSavepoint } from './savepoints.ts';
import { relinquished } from './succession.ts';
import { settle, settleFromStore, stoppedWith, withoutPendingSavepoint } from './settle.ts';

interface Sighting {
  view: JobView;
  launcher: Launcher;
  /** The guard's last word on this launch. */
  answer?: GuardResult;
  /** A JobManager has got past the guard since it last refused one. */
  isPastGuard?: boolean;
  /** The number of the present revision. */
  launch: number;
  /** Everything that a submission needs is ready. */
  canLaunch: boolean;
  /** The job comes back by itself after the loss of a JobManager, under the same id. */
  heals: boolean;
  /** Its JobManager runs main() itself, however long that takes. */
  restartsItself: boolean;
  /** No rollback depends on it, so one checkpoint is proof enough of its health. */
  isTrusted: boolean;
  statisticsCacheMs: number;
  now: number;
}

type Answered = JobView & { type: 'answered' };

/** Covers times that status rounds down to whole seconds, and a cache entry that was being filled. */
const CACHE_MARGIN_MS = 2000;
/** How long a JobManager that answers may take to bring back a job from its high-availability data. */
const RETURN_MS = 30_000;
/** A longer interval stands for none, and its seconds would not fit in status. */
const MAX_INTERVAL_MS = 2 ** 40;

function factsOf({ run, stateTime, fencingMs }: RunFacts): Partial<JobStatus['guard']> {
  return { run, stateTime, fencingSeconds: Math.round(fencingMs / 1000) };
}

function withSnapshots(job: JobStatus, snapshots: Snapshots | undefined, launch: number): JobStatus {
  if (!snapshots) return job;
  const { checkpoint, restored, isPeriodic } = snapshots;
  const witness = checkpoint && {
    launch,
    directory: parentOf(checkpoint.path ?? checkpoint.discardedPath ?? ''),
  };
  const isNews = witness && job.origin?.witness?.launch !== launch;
  return {
    ...job,
    checkpointing: isPeriodic ?? job.checkpointing,
    // Flink restores after a task's failure too, which is no news once the job is healthy.
    fromSavepoint: restored && job.guard && !job.healthy ? folderOf(restored) : job.fromSavepoint,
    origin: isNews && job.origin ? { ...job.origin, witness } : job.origin,
  };
}

function withHealth(job: JobStatus, view: Answered, { isTrusted, now }: Sighting): JobStatus {
  if (job.healthy) return job;
  if (!view.job?.tasksRunning) return { ...job, runningSince: undefined };
  const isProven =
    (isTrusted && view.snapshots?.checkpoint !== undefined) ||
    (view.isSteady && ageMs(job.runningSince, now) >= STEADY_MS);
  const started = { ...job, tasksStartTime: job.tasksStartTime ?? timestamp(now) };
  return isProven
    ? { ...started, healthy: true, runningSince: undefined, failures: undefined }
    : { ...started, runningSince: job.runningSince ?? timestamp(now) };
}

function withCheckpoints(
  job: JobStatus,
  found: ListedJob,
  { checkpoints }: Answered,
  sighting: Sighting,
): JobStatus {
  if (hasEnded(found)) return { ...job, checkpointLag: undefined };
  if (!checkpoints) return job;
  const { intervalMs, mayPause } = checkpoints;
  return {
    ...job,
    checkpointSeconds: intervalMs < MAX_INTERVAL_MS && !mayPause ? Math.ceil(intervalMs / 1000) : undefined,
    checkpointLag: lagOf(job, found, checkpoints, sighting),
  };
}

function trackPresent(record: JobRecord, found: ListedJob, view: Answered, sighting: Sighting): JobRecord {
  const { launcher, launch, statisticsCacheMs, now } = sighting;
  const before = record.job;
  const startTime = found.startMs > 0 ? timestamp(found.startMs) : (before.startTime ?? timestamp(now));
  const hasRestarted = before.startTime !== undefined && before.startTime !== startTime && !hasEnded(found);
  const seen: JobStatus = {
    ...before,
    id: found.id,
    name: found.name,
    state: 'Running',
    startTime,
    guard: before.guard && { ...before.guard, ...(view.facts && factsOf(view.facts)), refusal: undefined },
    finalSavepoint: undefined,
    completionTime: undefined,
    missingSince: undefined,
    failureReasons: found.state === 'FAILED' ? [view.failure ?? 'no cause was given'] : undefined,
    ...(hasRestarted && { healthy: undefined, restartCount: (before.restartCount ?? 0) + 1 }),
    // A job that has never completed a checkpoint gets no new allowance for the first from a restart.
    ...(hasRestarted && hasCheckpointed(before, launch) && { tasksStartTime: undefined }),
  };
  const judged = withHealth(withSnapshots(seen, view.snapshots, launch), view, sighting);
  const job = withCheckpoints(judged, found, view, sighting);
  if (!hasEnded(found)) return { ...record, job };

  // Flink caches checkpoint statistics. Read too early, they name the checkpoint before the last.
  const ending = { ...record, job: { ...job, completionTime: before.completionTime ?? timestamp(now) } };
  const areFresh = ageMs(ending.job.completionTime, now) >= statisticsCacheMs + CACHE_MARGIN_MS;
  // In Blocking mode, main() may still be working on the job's result.
  const isAwaited =
    launcher.type === 'active' && found.state === 'FINISHED' && record.savepoint?.state !== 'InProgress';
  if (!view.snapshots || !areFresh || (isAwaited && job.submitterName)) return ending;
  return settle(ending, found.state, view.snapshots, now);
}

function trackAbsent(record: JobRecord, sighting: Sighting): JobRecord {
  const { view, launcher, canLaunch, heals, restartsItself, now } = sighting;
  const { job } = record;
  const become = (change: JobStatus): JobRecord => ({ ...record, job: { ...job, ...change } });
  if (job.state === 'Pending')
    return canLaunch && (!job.guard || job.guard.checkpoints) ? become({ state: 'Deploying' }) : record;
  const isMissing =
    job.state === 'Running' ||
    (job.state === 'Deploying' && launcher.type === 'exited' && launcher.mayHaveRun);
  if (isMissing && heals) {
    const isExpected = view.type === 'down' || restartsItself;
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

function withAnswer(record: JobRecord, answer: GuardResult | undefined, now: number): JobRecord {
  const { job } = record;
  if (!answer || !job.guard) return record;
  if (answer.type === 'ended') return settleFromStore(record, answer, now);
  if (answer.type === 'refused') {
    const { reason, message, epoch, isOwn } = answer;
    // A pod of our own has taken over, which Kubernetes does not know of. The next launch fences it in turn.
    if (isOwn) return { ...record, job: { ...job, state: 'Lost', failureReasons: [message] } };
    const refused = {
      ...record,
      job: { ...job, guard: { ...job.guard, refusal: { reason, message, epoch } } },
    };
    return reason === 'Superseded' ? relinquished(refused) : refused;
  }
  if (job.guard.checkpoints) return record;
  const facts = job.tenure && answer.facts && factsOf(answer.facts);
  const guard = { ...job.guard, ...facts, checkpoints: answer.checkpoints };
  return {
    ...record,
    job: { ...job, guard, fromSavepoint: answer.restoreFrom && folderOf(answer.restoreFrom) },
  };
}

function withOutcomes(record: JobRecord, { trigger, isDisposed }: Answered, now: number): JobRecord {
  const { job, savepoint } = record;
  const savepointHistory = job.savepointHistory?.filter(({ disposalId }) => !disposalId);
  const tidied = isDisposed ? { ...record, job: { ...job, savepointHistory } } : record;
  if (!savepoint) return tidied;
  if (trigger?.type === 'failed') {
    // Flink would only say that its checkpoint coordinator is suspending.
    const cause = job.cancelledFor ? 'it was given up, and the job cancelled' : trigger.cause;
    return { ...tidied, savepoint: failSavepoint(savepoint, 'Failed', cause, now) };
  }
  if (trigger?.type !== 'done') return tidied;
  return stopReasonOf(savepoint)
    ? stoppedWith(tidied, trigger.location, now)
    : withSavepoint(tidied, trigger.location, savepoint, now);
}

export function trackJob(stored: JobRecord, sighting: Sighting): JobRecord {
  const { view, launcher, answer, isPastGuard, now } = sighting;
  const exitCode = launcher.type === 'exited' && stored.job.submitterName ? launcher.exitCode : undefined;
  let record =
    exitCode === undefined ? stored : { ...stored, job: { ...stored.job, submitterExitCode: exitCode } };
  // A refusal is only the guard's last word, and any later one replaces it.
  if (!isSettled(record.job))
    record = withAnswer(answer || isPastGuard ? withoutRefusal(record) : record, answer, now);
  if (!isSettled(record.job) && view.type === 'answered') record = withOutcomes(record, view, now);
  if (isSettled(record.job) || view.type === 'unreachable') return record;
  return view.type === 'answered' && view.job
    ? trackPresent(record, view.job, view, sighting)
    : trackAbsent(record, sighting);
}
