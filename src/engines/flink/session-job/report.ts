// Says where a FlinkJob stands, and restates its record in the kind's older field names.
import { ready, reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { lifecycleReadiness, runningReadiness } from '../lifecycle/conditions.ts';
import { withEndpointFault } from '../lifecycle/endpoint.ts';
import { inactiveCopyReadiness, reportTenure } from '../lifecycle/handover.ts';
import type { JobPlan } from '../lifecycle/plan.ts';
import { hasFailed, ownSavepoint, stopReasonOf, type JobRecord } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import { podProblem } from '../pod-state.ts';
import { guardPodOf } from './child-plan.ts';
import type { SessionJobObservation, SessionJobPlan } from './plan.ts';
import { publicUri } from './program.ts';
import { addressOfSession } from './session.ts';

function readinessOf(
  jobPlan: JobPlan,
  { desired, check }: SessionJobPlan,
  observation: SessionJobObservation,
  home: string | undefined,
): Readiness {
  const { specError, sessions, children, report } = observation;
  if (specError) return specError;
  const course = inactiveCopyReadiness(jobPlan, desired, check) ?? lifecycleReadiness(jobPlan, desired);
  if (course) return course;
  if (!jobPlan.record) return ready('JobSuspended', 'The job is suspended, and has never run');
  const guardPod = guardPodOf(children, jobPlan.revision.launchId);
  const problem = jobPlan.record.job.state === 'Pending' && guardPod && podProblem(guardPod);
  if (problem) return reconciling('PodTrouble', `Waiting for ${problem}`);
  return (
    (report.type === 'answered' ? undefined : sessions.get(home ?? '')?.blockedBy) ??
    runningReadiness(jobPlan, report)
  );
}

const isPaused = ({ reason }: Readiness): boolean => reason === 'JobSuspended' || reason === 'JobHandedOver';

const FLINK_STATES =
  /^(INITIALIZING|RUNNING|RECONCILING|RESTARTING|FAILING|FAILED|CANCELLING|CANCELED|FINISHED|SUSPENDED)$/;

function jobStatusOf(
  record: JobRecord | undefined,
  report: JobManagerReport,
  readiness: Readiness,
): FlinkJobStatus['jobStatus'] {
  const state = record?.job.state;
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
  { record, revision }: JobPlan,
  report: JobManagerReport,
  readiness: Readiness,
): FlinkJobStatus['lifeCycleStatus'] {
  if (isPaused(readiness)) return 'GRACEFULLY_PAUSED';
  if (!record) return readiness.type === 'Stalled' ? 'FAILED' : 'INITIALIZING';
  const { job } = record;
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

function restoreFacts(before: FlinkJobStatus, { job }: JobRecord, now: number): FlinkJobStatus {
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

function launchFacts(
  before: FlinkJobStatus,
  { revision }: JobPlan,
  { program }: SessionJobPlan,
  { sessions }: SessionJobObservation,
): FlinkJobStatus {
  const isNewLaunch = revision.launchId !== before.revision?.launchId;
  const name = (isNewLaunch ? program?.flinkCluster : before.session?.name) ?? '';
  const session = sessions.get(name);
  const spec = session?.isBeingReplaced ? undefined : session?.spec;
  const jobManager = isNewLaunch ? undefined : before.session?.jobManager;
  return {
    session: spec ? { ...addressOfSession(name, spec), jobManager } : before.session,
    ...(isNewLaunch && {
      jarId: undefined,
      runningJarRef: program?.jarRef,
      runningJarURI: publicUri(program?.jarUri),
    }),
  };
}

export function reportFlinkJob(
  { metadata, status: before = {} }: FlinkJob,
  plan: SessionJobPlan,
  record: JobRecord | undefined,
  observation: SessionJobObservation & { redactor: (text: string) => string },
): { status: FlinkJobStatus; readiness: Readiness } {
  const { report, redactor, now } = observation;
  const jobPlan = { ...plan.jobPlan, record };
  const launch = record && launchFacts(before, jobPlan, plan, observation);
  const found = withEndpointFault(readinessOf(jobPlan, plan, observation, launch?.session?.name), report);
  const readiness = { ...found, message: redactor(found.message) };
  const summary = {
    ...before,
    tenure: reportTenure(jobPlan, plan.desired, {
      uid: metadata.uid ?? '',
      before: before.tenure,
      hasStarted: before.jarId !== undefined,
      // It is halted only once the session cluster has said that it does not run.
      isVacant: plan.strays.length === 0 && plan.again !== 'now',
      readiness,
      now,
    }),
    jobStatus: jobStatusOf(record, report, readiness),
    lifeCycleStatus: lifeCycleOf(jobPlan, report, readiness),
    error: readiness.type === 'Stalled' ? readiness.message : undefined,
  };
  if (!record) return { status: summary, readiness };

  const { job, savepoint } = record;
  const trigger = ownSavepoint(record);
  const status: FlinkJobStatus = {
    ...summary,
    ...launch,
    ...restoreFacts(before, record, now),
    ...(trigger && {
      [stopReasonOf(trigger) ? 'pauseSavepointTriggerId' : 'savepointTriggerId']: trigger.triggerID,
    }),
    revision: jobPlan.revision,
    job,
    savepoint,
    jobId: job.id,
    runningJarDigest: job.jarDigest,
    lastSavepointPath: job.savepointLocation,
    lastSavepointDate: job.savepointTime,
  };
  return { status, readiness };
}
