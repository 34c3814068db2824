// A member's side of a hand-over: what a job's copy takes over from the one before it, and what it tells the hub.
import { tenureOf, type HandoverState, type TenureStatus } from '../../../contracts/handover.ts';
import { ready, reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { leaseSecondsIn } from '../model/fence.ts';
import type { JobState, StopReason } from '../model/job-state.ts';
import type { DesiredJob, JobObservation } from './inputs.ts';
import { findInheritedState, nextOrigin, pendingRequest } from './origin.ts';
import type { JobPlan } from './plan.ts';
import {
  ageMs,
  hasFailed,
  hasRestorePoint,
  isSuperseded,
  launchNumber,
  rollbackSecondsOf,
  type JobRecord,
} from './record.ts';

const REMEMBERED_EPOCHS = 10;

/** What the reconciler has seen of this copy, besides its job. */
interface CopyObservation {
  uid: string;
  /** What the copy last told the hub. */
  before: TenureStatus | undefined;
  /** A process that could run the job has been started, now or earlier. */
  hasStarted: boolean;
  /** No such process is left. */
  isVacant: boolean;
  readiness: Readiness;
  now: number;
}

/** Why a job must stop whatever its spec says: its deletion, or a hub that has placed it elsewhere. */
export function imposedHalt(resource: KubeObject): StopReason | undefined {
  if (resource.metadata.deletionTimestamp) return 'deletion';
  const tenure = tenureOf(resource);
  return typeof tenure === 'object' && tenure.role !== 'Run' ? 'move' : undefined;
}

/** Gives up a job that another copy has taken, with no savepoint: its guard has stopped it, or is about to. */
export function abandonJob(record: JobRecord): JobRecord {
  return { ...record, job: { ...record.job, state: 'Suspended', restorePoint: { type: 'Unknown' } } };
}

/** Why this copy must not launch. Two copies that each took the store back would stop each other for ever. */
export function supersededCondition({ job }: JobRecord, desired: DesiredJob): Readiness | undefined {
  const { tenure, wanted, policy, wording } = desired;
  const { epoch = 0, message } = job.guard?.refusal ?? {};
  const mayTakeBack = tenure ? tenure.epoch > epoch : wanted && pendingRequest(policy, job);
  if (!isSuperseded(job) || mayTakeBack) return undefined;
  const remedy = tenure
    ? `This copy stays stopped, unless the hub gives it an epoch above ${epoch}`
    : `Another resource of this name runs the job now. To stop that one and take the job back, set ${wording.restartFromLatest}`;
  return stalled('Superseded', `${message}. ${remedy}`);
}

export const STANDBY_MESSAGES = {
  failing: 'The job could not start here',
  pending: reconciling('Checking', 'Checking that the job could start here'),
};

export const standbyCheckReadiness = (blockedBy: Readiness | undefined): Readiness =>
  blockedBy ?? ready('StandbyChecked', 'The job could start here');

/** The condition of a copy that is a standby, or that has stopped for another cluster. */
export function inactiveCopyReadiness(
  { isHalted, record }: JobPlan,
  { tenure }: DesiredJob,
  check: Readiness | undefined,
): Readiness | undefined {
  if (!tenure || tenure.role === 'Run' || !isHalted) return undefined;
  if (tenure.role === 'Standby') return check;
  const path = record?.job.restorePoint?.path;
  return ready(
    'JobHandedOver',
    `The job has stopped here, for another cluster${path ? `; its state is in ${path}` : ''}`,
  );
}

/** The state that the next launch would start from, if it is known with no look at the store. */
function finalState({ revision, record }: JobPlan, desired: DesiredJob, now: number): HandoverState['state'] {
  if (!record || record.job.restorePoint?.type === 'Finished') return undefined;
  const observed: JobObservation = {
    revision,
    record,
    report: { type: 'down' },
    launcher: { type: 'idle' },
    ownsJobManager: true,
    now,
  };
  const start = nextOrigin(observed, { ...desired, wanted: undefined, tenure: undefined }, desired.running);
  if (start.type === 'blocked') return undefined;
  const { origin } = start;
  const isCertain = origin.since > launchNumber(revision.currentRevision);
  return isCertain && origin.type === 'Handover' ? { path: origin.path } : undefined;
}

/** Neither Flink nor Spillway keeps any state of the job, so the next copy can only start it afresh. */
const isStateless = (job: JobState): boolean =>
  !job.guard && job.checkpointing === false && !job.savepointLocation && !job.fromSavepoint;

/** A guard takes a cancellation for the user's, unless it is told that Spillway cancelled the job to start it again. */
function isBetweenLaunches({ cancelledFor, startTime, isRecovery }: JobState): boolean {
  return cancelledFor === 'update' || cancelledFor === 'move' || (!startTime && !isRecovery);
}

function lastKnownRun({ guard, origin }: JobState): Pick<HandoverState, 'store' | 'run'> {
  if (!guard) return {};
  const { store = guard.store, run } = guard.run ? guard : (origin?.inherited ?? {});
  return { store, run };
}

function keptJarOf({ guard, jarDigest: digest }: JobState, { running }: DesiredJob): HandoverState['jar'] {
  return guard && digest && running.jarSource ? { source: running.jarSource, digest } : undefined;
}

const isEndReported = (job: JobState): boolean => hasRestorePoint(job) && job.completionTime !== undefined;

const hasOwnLease = (job: JobState): boolean => leaseSecondsIn(job) !== undefined && !job.guard?.leaseStore;

/** Pods that have gone from Kubernetes may still run, so a lease is waited for unless Flink told of the end. */
const needsNoWait = (job: JobState): boolean => !hasOwnLease(job) || isEndReported(job);

function buildHandoverState(
  jobPlan: JobPlan,
  desired: DesiredJob,
  copy: CopyObservation,
  hasStopped: boolean,
): HandoverState | undefined {
  const job = jobPlan.record?.job;
  const given = desired.tenure?.legacy;
  if (!job || findInheritedState(desired.tenure, job)) return given;
  const { epoch = 0, stopped = [] } = job.tenure ?? {};
  const hasRun = [given?.hasRun, copy.before?.legacy?.hasRun, copy.hasStarted, job.startTime].some(Boolean);
  const all = hasStopped && needsNoWait(job) ? [...new Set([...stopped, epoch])] : stopped;
  return {
    epoch,
    hasRun: (hasRun && !isStateless(job)) || undefined,
    ...lastKnownRun(job),
    jar: keptJarOf(job, desired),
    used: job.usedRequests,
    hasLease: hasOwnLease(job) || undefined,
    stopped: all.length > 0 ? all.slice(-REMEMBERED_EPOCHS) : undefined,
    isHandedOver: hasStopped || isBetweenLaunches(job) || undefined,
    isCancelled: (job.state === 'Cancelled' && desired.halt !== 'deletion') || undefined,
    state: hasStopped ? finalState(jobPlan, desired, copy.now) : undefined,
  };
}

function runningPhase(
  { record, isHalted }: JobPlan,
  desired: DesiredJob,
  { readiness, now }: CopyObservation,
): TenureStatus['phase'] {
  const job = record?.job;
  if (record && supersededCondition(record, desired)) return 'Superseded';
  // A job that the user has stopped, or that has ended, counts as having arrived.
  if (isHalted || job?.state === 'Succeeded' || job?.state === 'Cancelled') return 'Running';
  if (!job || findInheritedState(desired.tenure, job))
    return readiness.type === 'Stalled' ? 'Failed' : 'Pending';
  if (job.healthy && job.state === 'Running') return 'Running';
  const isOverdue = ageMs(job.deployTime, now) > (rollbackSecondsOf(desired.policy) || Infinity) * 1000;
  if (hasFailed(job) || job.failures || isOverdue || readiness.type === 'Stalled') return 'Failed';
  if (job.state === 'Running') return 'Started';
  return readiness.reason === 'PodTrouble' ? 'Blocked' : 'Pending';
}

function phaseOf(jobPlan: JobPlan, desired: DesiredJob, copy: CopyObservation): TenureStatus['phase'] {
  const { role } = desired.tenure ?? {};
  const { isHalted, record } = jobPlan;
  if (role === 'Run') return runningPhase(jobPlan, desired, copy);
  const otherwise = copy.readiness.type === 'Stalled' ? 'Blocked' : 'Pending';
  if (role === 'Standby') return copy.readiness.reason === 'StandbyChecked' ? 'Checked' : otherwise;
  // Unless Flink has told of the job's end, a JobManager may be starting it at this moment.
  const isTold = record && isEndReported(record.job);
  return isHalted && (isTold || copy.isVacant) ? 'Stopped' : otherwise;
}

export function reportTenure(
  jobPlan: JobPlan,
  desired: DesiredJob,
  copy: CopyObservation,
): TenureStatus | undefined {
  const { tenure } = desired;
  if (!tenure) return undefined;
  const job = jobPlan.record?.job;
  const phase = phaseOf(jobPlan, desired, copy);
  const own = job && !findInheritedState(tenure, job) ? job : undefined;
  return {
    role: tenure.role,
    epoch: tenure.epoch,
    check: tenure.check,
    phase,
    // A job that was launched before a hub had it keeps the lineage that its runs have, which is its own UID.
    lineage: own ? (own.tenure?.lineage ?? copy.uid) : tenure.lineage,
    isFenced: own ? own.tenure?.leaseSeconds !== undefined : tenure.isFenced,
    highestEpoch: Math.max(tenure.epoch, job?.tenure?.epoch ?? 0, job?.guard?.refusal?.epoch ?? 0),
    restoredFrom: own?.startTime && own.fromSavepoint,
    stateTime: own?.guard?.stateTime,
    fencingSeconds: own?.guard?.fencingSeconds,
    legacy: buildHandoverState(jobPlan, desired, copy, phase === 'Stopped'),
  };
}
