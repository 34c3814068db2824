// Keeps the engine's state in a FlinkJob's status, and restates it in that kind's summary fields.
import type { PassSummary } from '../../engines/flink/lifecycle/pass-summary.ts';
import { hasFailed, ownSavepoint, stopReasonOf } from '../../engines/flink/lifecycle/record.ts';
import type { JobState } from '../../engines/flink/model/job-state.ts';
import type { SessionJobState } from '../../engines/flink/model/session-job.ts';
import { timestamp, type Readiness } from '../../schema/conditions.ts';
import type { FlinkJob, FlinkJobStatus } from './schema.ts';

const isPaused = ({ reason }: Readiness): boolean => reason === 'JobSuspended' || reason === 'JobHandedOver';

const FLINK_STATES =
  /^(INITIALIZING|RUNNING|RECONCILING|RESTARTING|FAILING|FAILED|CANCELLING|CANCELED|FINISHED|SUSPENDED)$/;

function jobStatusOf(
  { job }: SessionJobState,
  { report, readiness }: PassSummary,
): FlinkJobStatus['jobStatus'] {
  const state = job?.state;
  const reported = report.type === 'answered' ? report.job?.state : undefined;
  if (isPaused(readiness)) return 'SUSPENDED';
  if (state === 'Running' && reported)
    return FLINK_STATES.test(reported) ? (reported as FlinkJobStatus['jobStatus']) : 'CREATING';
  if (state === 'Succeeded') return 'FINISHED';
  if (state === 'Cancelled') return 'CANCELED';
  if (state === 'Failed') return 'FAILED';
  if (readiness.type === 'Stalled') return 'ERROR';
  if (state === 'Deploying') return 'CREATING';
  return !state || state === 'Pending' ? 'INITIALIZING' : 'RECONCILING';
}

function lifeCycleOf(
  { job, revision = {} }: SessionJobState,
  { report, readiness }: PassSummary,
): FlinkJobStatus['lifeCycleStatus'] {
  if (isPaused(readiness)) return 'GRACEFULLY_PAUSED';
  if (!job) return readiness.type === 'Stalled' ? 'FAILED' : 'INITIALIZING';
  if (['SavepointFailed', 'SavepointOverdue', 'NoSavepointDirectory'].includes(readiness.reason))
    return 'GRACEFUL_STOP_FAILED';
  const isUpgradeStuck = readiness.type === 'Stalled' && job.state === 'Running' && revision.pendingSince;
  if (revision.rolledBack || isUpgradeStuck) return 'UPGRADE_FAILED';
  if (job.state === 'Lost' || (job.state === 'Running' && report.type !== 'answered'))
    return 'UNHEALTHY_JOB_MANAGER';
  if (hasFailed(job) || job.guard?.refusal || job.state === 'Cancelled') return 'FAILED';
  if (job.checkpointLag && job.state === 'Running') return 'UNHEALTHY_JOB_MANAGER';
  if (job.healthy || job.state === 'Succeeded') return 'HEALTHY';
  return job.fromSavepoint || job.isRecovery ? 'RESTORING' : 'INITIALIZING';
}

function describeRestore(before: FlinkJobStatus, job: JobState, now: number): FlinkJobStatus {
  const isNewlyRestored =
    job.startTime && job.fromSavepoint && !(before.job?.id === job.id && before.job?.startTime);
  if (!isNewlyRestored) return {};
  return {
    restoredCount: (before.restoredCount ?? 0) + 1,
    lastRestoredSavepointRestoredDate: timestamp(now),
    lastRestoredSavepointDate: job.savepointHistory?.find(({ location }) => location === job.fromSavepoint)
      ?.time,
  };
}

export function readState({ status = {} }: FlinkJob): SessionJobState {
  const { revision, job, savepoint, tenure, session, jarId, keptJarDigest, jarLookup } = status;
  const runningJar = { reference: status.runningJarRef, url: status.runningJarURI };
  return { revision, job, savepoint, tenure, session, jarId, runningJar, keptJarDigest, jarLookup };
}

export function writeStatus(
  state: SessionJobState,
  stored: FlinkJobStatus | undefined,
  summary: PassSummary,
): FlinkJobStatus {
  const { runningJar, ...named } = state;
  const { job, savepoint } = state;
  const status: FlinkJobStatus = {
    ...stored,
    ...named,
    runningJarRef: runningJar?.reference,
    runningJarURI: runningJar?.url,
    jobStatus: jobStatusOf(state, summary),
    lifeCycleStatus: lifeCycleOf(state, summary),
    error: summary.readiness.type === 'Stalled' ? summary.readiness.message : undefined,
  };
  if (!job) return status;
  const trigger = ownSavepoint({ job, savepoint });
  return {
    ...status,
    ...describeRestore(stored ?? {}, job, summary.now),
    ...(trigger && {
      [stopReasonOf(trigger) ? 'pauseSavepointTriggerId' : 'savepointTriggerId']: trigger.triggerID,
    }),
    jobId: job.id,
    runningJarDigest: job.jarDigest,
    lastSavepointPath: job.savepointLocation,
    lastSavepointDate: job.savepointTime,
  };
}
