// Reads a job's progress from its cluster's pods: from the JobManager in Application mode, and else from the submitter.
import { parseGuardResult, REFUSED_EXIT_CODE, type GuardResult } from '../../../guard/protocol.ts';
import { lastExitOf, type Pod } from '../../../kube/pods.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import type { JobObservation } from '../lifecycle/inputs.ts';
import { hasRestorePoint, stoppingFor, type JobRecord, type Launcher } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import { recordEndFromStore } from '../lifecycle/restore-point.ts';
import { trackJob } from '../lifecycle/track.ts';
import { isHighlyAvailable, statisticsCacheMs } from '../model/properties.ts';
import {
  containerOf,
  crashOf,
  flinkContainerOf,
  podProblem,
  reportOf,
  startOf,
  terminationMessage,
} from '../pod-state.ts';
import { SUBMITTER_CONTAINER } from '../render/client-pods.ts';
import { FETCH_CONTAINER, GUARD_CONTAINER } from '../render/helper-containers.ts';
import { trackHaData } from './ha-data.ts';
import { isReady, liveJobManager, podOf, podsOf, readyCount, type LaunchResources } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import { isPermitted, trackPermit } from './permit.ts';
import { findStartFailure } from './start-failure.ts';

/** Crashes before the job is seen, after which an Application-mode launch counts as failed. */
const MAX_EARLY_CRASHES = 2;
/** Flink's code for a failed application, 1443, as a process's exit status. */
const JOB_FAILED_EXIT_CODE = 1443 % 256;

function applicationLauncher(launch: LaunchResources): Launcher {
  if (liveJobManager(launch)) return { type: 'active' };
  const [pod] = podsOf(launch, 'jobmanager');
  const container = flinkContainerOf(pod);
  // A JobManager that has had no answer from its guard never got as far as the job.
  if (
    !container ||
    containerOf(pod, GUARD_CONTAINER)?.state?.waiting ||
    container.restartCount < MAX_EARLY_CRASHES ||
    parseGuardResult(terminationMessage(container))
  )
    return { type: 'idle' };
  return { type: 'exited', cause: crashOf(container), mayHaveRun: false };
}

/** Whether the submitter's download has failed. It never reached the job's code, so it can simply be made again. */
export function failedToFetch(launch: LaunchResources): boolean {
  const exit = containerOf(podOf(launch, launch.submitter), FETCH_CONTAINER)?.state?.terminated;
  return exit !== undefined && exit.exitCode !== 0;
}

function submitterLauncher(launch: LaunchResources): Launcher {
  const { submitter } = launch;
  const pod = podOf(launch, submitter);
  const { running, terminated } = containerOf(pod, SUBMITTER_CONTAINER)?.state ?? {};
  if (running) return { type: 'active' };
  const outcome = submitter?.status?.conditions?.find(
    ({ type, status }) => status === 'True' && /^(Complete|Failed)$/.test(type),
  );
  if ((!terminated && !outcome) || failedToFetch(launch)) return { type: 'idle' };
  const cause =
    (pod && podProblem(pod)) ??
    (outcome?.type === 'Failed' ? `the submitter failed: ${outcome.message}` : undefined);
  const startedAt = startOf(liveJobManager(launch));
  const mayHaveRun = !startedAt || startedAt > (submitter?.metadata.creationTimestamp ?? '');
  return { type: 'exited', exitCode: terminated?.exitCode, cause, mayHaveRun };
}

/** What the guard said, if it kept this JobManager from starting the last time. */
export function refusalIn(pod: Pod | undefined): GuardResult | undefined {
  const exit = lastExitOf(flinkContainerOf(pod));
  return exit?.exitCode === REFUSED_EXIT_CODE ? parseGuardResult(exit.message) : undefined;
}

function answerOf(
  launch: LaunchResources,
  report: JobManagerReport,
  jobId: string | undefined,
): GuardResult | undefined {
  if (launch.guard)
    return parseGuardResult(terminationMessage(containerOf(podOf(launch, launch.guard), GUARD_CONTAINER)));
  const facts = report.type === 'answered' ? report.facts : undefined;
  if (facts?.submission && facts.submission.jobId === jobId)
    return { type: 'cleared', ...facts.submission, facts };
  // A refusal is the last word only until a JobManager gets past the guard.
  return report.type === 'down' ? refusalIn(podsOf(launch, 'jobmanager')[0]) : undefined;
}

/** Flink itself has run in the JobManager's container, or runs there now, since any refusal. */
function isPastGuard({ assessment, launch, report }: ClusterObservation): boolean {
  if (launch.guard) return false;
  const container = flinkContainerOf(podsOf(launch, 'jobmanager')[0]);
  const { exitCode = REFUSED_EXIT_CODE } = lastExitOf(container) ?? {};
  // A plain pod may have no probe, and is then ready while it waits for its guard.
  const hasListened = container?.ready === true && !assessment.running.hasPlainPods;
  return report.type === 'answered' || hasListened || exitCode !== REFUSED_EXIT_CODE;
}

/**
 * An adopted JobManager may be a Kubernetes Job that exits when its job ends. Taken for lost, that job would run again.
 */
function withJobManagerExit(record: JobRecord, launch: LaunchResources, now: number): JobRecord {
  const { jobManager } = launch;
  if (jobManager?.kind !== 'Job' || hasRestorePoint(record.job) || stoppingFor(record)) return record;
  const exitCode = flinkContainerOf(podOf(launch, jobManager))?.state?.terminated?.exitCode;
  const isComplete = jobManager.status?.conditions?.some(
    ({ type, status }) => type === 'Complete' && status === 'True',
  );
  if (exitCode === JOB_FAILED_EXIT_CODE)
    return recordEndFromStore(record, { type: 'ended', state: 'FAILED' }, now);
  if (exitCode !== 0 && !isComplete) return record;
  const { job, savepoint } = recordEndFromStore(record, { type: 'ended', state: 'FINISHED' }, now);
  // A cancelled job exits with 0 too, and its checkpoints must not be passed over.
  return {
    savepoint,
    job: job.checkpointing === false ? job : { ...job, restorePoint: { type: 'Unknown' } },
  };
}

export function observeLaunch(stored: JobRecord, observation: ClusterObservation): JobObservation {
  const { cluster, assessment, launch, report, now } = observation;
  const { running } = assessment;
  const { revision = {} } = cluster.state;
  const isApplication = running.job?.mode === 'Application';
  const found = isApplication ? applicationLauncher(launch) : submitterLauncher(launch);
  const launcher =
    found.type === 'exited'
      ? { ...found, cause: found.cause && redact([running.source.spec], found.cause) }
      : found;
  const { jobManager, taskManager, stale, pods } = launch;
  // Spillway has no rendering of an adopted launch, so only a new launch brings its JobManager's workload back.
  const isGone =
    revision.adopted === revision.launchId && !jobManager && podsOf(launch, 'jobmanager').length === 0;
  const jarDigest =
    stored.job.jarDigest ??
    pods.map((pod) => reportOf(containerOf(pod, FETCH_CONTAINER)).digest).find(Boolean);
  const withJar = { ...stored, job: { ...stored.job, jarDigest } };
  const record = trackHaData(withJobManagerExit(withJar, launch, now), observation);
  const tracked = trackJob(
    {
      revision,
      record,
      report,
      launcher,
      ownsJobManager: true,
      hasHaPointer: observation.haCheckpoint !== undefined,
      now,
    },
    {
      guardResult: answerOf(launch, report, stored.job.id),
      isPastGuard: isPastGuard(observation),
      canLaunch:
        stale.length === 0 &&
        readyCount(jobManager) > 0 &&
        isReady(taskManager, taskManager?.spec.replicas ?? 1) &&
        report.type === 'answered',
      heals: !isGone && (isApplication ? isPermitted(running, stored) : isHighlyAvailable(running)),
      // A job that was being stopped may have ended, and then Flink does not run it again.
      restartsItself: isApplication && !stoppingFor(stored),
      statisticsCacheMs: statisticsCacheMs(running),
    },
  );
  const startFailure = revision.trialSince && findStartFailure(observation);
  return { ...tracked, record: trackPermit(tracked.record, observation), startFailure };
}
