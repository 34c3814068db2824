// Reads what Apache's operator has left in the status of either kind: the spec that runs, and the job.
import type { ForeignLaunch } from '../../../engines/flink/foreign-launch.ts';
import { markRequestsUsed } from '../../../engines/flink/lifecycle/origin.ts';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import type { JobState, RestorePoint } from '../../../engines/flink/model/job-state.ts';
import type { JobPolicy } from '../../../engines/flink/model/job.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { flattenConfiguration } from '../configuration.ts';
import { UNKNOWN_STATE } from '../status/job-status.ts';
import type { DeploymentStatus, JobStatus } from '../status/schema.ts';
import { isAutoscaled, OVERRIDES_KEY } from './overrides.ts';
import { inWordsOf, recordedSpecsIn, type SharedSpec } from './recorded-spec.ts';

export interface Recorded<Spec extends SharedSpec = SharedSpec> extends KubeObject {
  spec: Spec;
  status?: DeploymentStatus;
}

const ENDINGS = new Map<unknown, JobState['state']>([
  ['FINISHED', 'Succeeded'],
  ['FAILED', 'Failed'],
  ['CANCELED', 'Cancelled'],
]);

const TUNED_KEY = /^(taskmanager\.(memory|network)\.|taskmanager\.heap\.)/;

export const hasEnded = ({ status }: Recorded): boolean => ENDINGS.has(status?.jobStatus?.state);

/** Why the status does not say for certain what runs, and with which state. */
export function whyUnsettled(resource: Recorded): string | undefined {
  const { reconciliationStatus, jobStatus, jobManagerDeploymentStatus, lifecycleState } =
    resource.status ?? {};
  const { running } = recordedSpecsIn(resource.status);
  if (!running)
    return "The spec that Apache's operator has recorded in status.reconciliationStatus cannot be read";
  const isStarting = jobManagerDeploymentStatus?.startsWith('DEPLOY') && lifecycleState === 'DEPLOYED';
  const work = [
    reconciliationStatus?.state === 'ROLLING_BACK' && 'a rollback',
    reconciliationStatus?.state === 'UPGRADING' && 'an upgrade',
    jobStatus?.savepointInfo?.triggerId && 'a savepoint',
    jobStatus?.state === 'CANCELLING' && 'a cancellation',
    running.job && isStarting && 'a launch',
  ].find(Boolean);
  return work
    ? `Apache's operator is in the middle of ${work}; let it finish that first, or mend or suspend a job that never starts`
    : undefined;
}

/** Takes out of a recorded spec what the autoscaler has put in, and the user never wrote. */
function withoutAutoscaling<Spec extends SharedSpec & { taskManager?: { resource?: { memory?: unknown } } }>(
  recorded: Spec,
  written: Spec,
  configuration: Properties,
): Spec {
  if (!isAutoscaled(configuration)) return recorded;
  const isTuned = /^true$/i.test(configuration['job.autoscaler.memory.tuning.enabled'] ?? '');
  const isItsOwn = ([key]: [string, string]): boolean =>
    key === OVERRIDES_KEY || (isTuned && TUNED_KEY.test(key));
  const entriesOf = (spec: Spec): [string, string][] =>
    Object.entries(flattenConfiguration(spec.flinkConfiguration ?? {}));
  const entries = [
    ...entriesOf(recorded).filter((each) => !isItsOwn(each)),
    ...entriesOf(written).filter(isItsOwn),
  ];
  const { taskManager } = recorded;
  const resource = { ...taskManager?.resource, memory: written.taskManager?.resource?.memory };
  return {
    ...recorded,
    flinkConfiguration: Object.fromEntries(entries),
    ...(isTuned && taskManager && { taskManager: { ...taskManager, resource } }),
  };
}

/**
 * `configuration` is the resource's effective one. `launchedWith` are keys that the launch has besides its spec's.
 * `last` is the spec whose one-shot requests have been acted on.
 */
export function readLaunch<Spec extends SharedSpec>(
  { spec: written, status }: Recorded<Spec>,
  configuration: Properties,
  launchedWith: Properties = {},
): ForeignLaunch<Spec, DeploymentStatus> & { spec: Spec; last: Spec } {
  const { last = written, running = written } = recordedSpecsIn<Spec>(status);
  const restated = (recorded: Spec): Spec =>
    inWordsOf(written, {
      ...withoutAutoscaling(
        { ...recorded, flinkConfiguration: { ...launchedWith, ...recorded.flinkConfiguration } },
        written,
        configuration,
      ),
      // In the record, these two say how the job was last stopped.
      job: recorded.job && {
        ...recorded.job,
        state: written.job?.state,
        upgradeMode: written.job?.upgradeMode,
      },
    });
  const isRolledBack = status?.reconciliationStatus?.state === 'ROLLED_BACK';
  const parallelismOverrides = flattenConfiguration(running.flinkConfiguration ?? {})[OVERRIDES_KEY];
  const autoscaler = { parallelismOverrides, resetNonce: last.job?.autoscalerResetNonce?.toString() };
  return {
    spec: restated(running),
    last: restated(last),
    givenUp: isRolledBack ? restated(last) : undefined,
    isStable: isRolledBack || status?.lifecycleState === 'STABLE',
    status: { ...status, ...(parallelismOverrides && isAutoscaled(configuration) && { autoscaler }) },
  };
}

const timeOf = (milliseconds: string | number | undefined): string | undefined =>
  Number(milliseconds) > 0 ? timestamp(Number(milliseconds)) : undefined;

function pointAt(path: string, { updateTime }: JobStatus): RestorePoint {
  return { type: /\/chk-\d+\/?$/.test(path) ? 'Checkpoint' : 'Savepoint', path, time: timeOf(updateTime) };
}

/** Where Apache's operator would resume a job that is not running. `stoppedBy` is set if it was suspended. */
function restorePointOf(job: JobStatus, stoppedBy: string | undefined, hasHaData: boolean): RestorePoint {
  if (stoppedBy === 'stateless') return { type: 'Unchanged' };
  // After a last-state stop the path is stale: it is what the job was started from.
  if (stoppedBy === 'last-state' || (!stoppedBy && hasHaData && job.state !== 'CANCELED'))
    return { type: hasHaData ? 'HighAvailability' : 'Unknown' };
  const path = job.upgradeSavepointPath ?? job.savepointInfo?.lastSavepoint?.location;
  if (path === UNKNOWN_STATE) return { type: 'Unknown' };
  return path
    ? pointAt(path, job)
    : { type: job.state === 'FINISHED' && !stoppedBy ? 'Finished' : 'Unchanged' };
}

interface JobFacts {
  /** Of the spec that the operator last acted on. */
  policy: JobPolicy;
  /** The number that the launch is given. */
  launch: number;
  /** Whether Flink's high availability has a record of the job. */
  hasHaData?: boolean;
  /** The checkpoint directory that it was launched with. */
  checkpoints?: string;
  now: number;
}

function causeIn(error = ''): string {
  try {
    return String((JSON.parse(error) as { message: unknown }).message);
  } catch {
    // Early releases wrote plain text.
    return error || "it failed under Apache's operator";
  }
}

/** How the job has ended. Undefined if it has not, and the next pass is to ask Flink. */
function readEnding(status: DeploymentStatus, hasHaData: boolean): JobState | undefined {
  const { jobStatus: job = {}, error } = status;
  const { state: wish, upgradeMode = 'stateless' } = recordedSpecsIn(status).last?.job ?? {};
  const stoppedBy = wish === 'suspended' ? upgradeMode : undefined;
  const state = stoppedBy ? 'Suspended' : ENDINGS.get(job.state);
  if (!state) return undefined;
  const restorePoint = restorePointOf(job, stoppedBy, hasHaData);
  const { type, path, time } = restorePoint;
  return {
    state,
    restorePoint,
    startTime: timeOf(job.startTime),
    completionTime: timeOf(job.updateTime),
    failureReasons: state === 'Failed' ? [causeIn(error)] : undefined,
    ...(stoppedBy &&
      type === 'Savepoint' && { finalSavepoint: true, savepointLocation: path, savepointTime: time }),
  };
}

/** Where a guard is to look for the state of a job that has run, and that Flink may no longer be able to tell of. */
function presumedWitness(
  { jobId, state, startTime }: JobStatus,
  ending: JobState | undefined,
  { policy, launch, hasHaData, checkpoints }: JobFacts,
): NonNullable<JobState['origin']>['witness'] {
  const isInDoubt = ending ? ending.restorePoint?.type === 'Unknown' : state === 'RECONCILING' && startTime;
  return isInDoubt && jobId && checkpoints && !hasHaData && policy.upgradeFrom !== 'empty'
    ? { launch, directory: `${checkpoints.replace(/\/+$/, '')}/${jobId}` }
    : undefined;
}

export function readJob({ status = {} }: Recorded, facts: JobFacts): JobState {
  const { policy, launch, hasHaData = false, now } = facts;
  const { jobStatus = {}, jobManagerDeploymentStatus } = status;
  const { jobId, jobName, upgradeSavepointPath: path, savepointInfo, startTime } = jobStatus;
  const ending = readEnding(status, hasHaData);
  // While the job runs, the path is where it started, unless it started empty or from high-availability data.
  const startedBy = ending ? undefined : recordedSpecsIn(status).last?.job?.upgradeMode;
  const fromSavepoint = startedBy === 'savepoint' && path !== UNKNOWN_STATE ? path : undefined;
  return {
    id: jobId,
    name: jobName,
    // A JobManager that has never started has left the state as it was.
    state: jobManagerDeploymentStatus === 'ERROR' && !startTime ? 'Deploying' : 'Running',
    fromSavepoint,
    origin: {
      type: 'Handover',
      path: fromSavepoint,
      since: launch,
      witness: presumedWitness(jobStatus, ending, facts),
    },
    usedRequests: markRequestsUsed([], policy),
    savepointLocation: savepointInfo?.lastSavepoint?.location,
    savepointTime: timeOf(savepointInfo?.lastSavepoint?.timeStamp),
    deployTime: timeOf(status.reconciliationStatus?.reconciliationTimestamp) ?? timestamp(now),
    ...ending,
  };
}
