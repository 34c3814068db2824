// What the lifecycle has decided in a pass, and what follows from that: a write, or a call to Flink.
//
// A pass either records or acts. If it learns or decides anything, it only stores that; effects come in the next
// pass, from what is stored. So every id is in status before the call that uses it, and nothing is deleted before
// its outcome has been written down.
import type { Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import type { JobState, RevisionState, SavepointState } from '../model/job-state.ts';
import type { JobObservation } from './inputs.ts';
import { ageMs, hasRestorePoint, jobRecordOf, type JobRecord } from './record.ts';
import { hasEnded, type JobManagerReport } from './report.ts';

export interface JobPlan {
  revision: RevisionState;
  record?: JobRecord;
  /** What a pending launch or stop is waiting for. */
  blockedBy?: Readiness;
  /** This pass commits to stopping what runs, in favour of the wanted spec. */
  isDisruptive?: boolean;
  /** The halt that the user wants is complete. */
  isHalted?: boolean;
}

/**
 * Says since when the launch or stop has been pending. It gives a time, since an age would make every pass a
 * write.
 */
export function withWaitingSince(readiness: Readiness, { pendingSince }: RevisionState): Readiness {
  return pendingSince
    ? { ...readiness, message: `${readiness.message} (waiting since ${pendingSince})` }
    : readiness;
}

export type JobAction = 'savepoint' | 'checkpoint' | 'cancel' | 'dispose';

/** When to look again. `idle` if only a change in Kubernetes can bring news, `poll` if Flink or the clock can too. */
export type RequeuePolicy = 'now' | 'closely' | 'soon' | 'poll' | 'idle';

export function requeueDelayMs(requeue: RequeuePolicy, pollSeconds: number): number | undefined {
  return { now: 0, closely: 200, soon: 1000, poll: pollSeconds * 1000, idle: undefined }[requeue];
}

export function chooseJobAction(
  { job, savepoint }: JobRecord,
  report: JobManagerReport,
): JobAction | undefined {
  if (report.type !== 'answered' || !report.job || hasEnded(report.job)) return undefined;
  if (job.cancelledFor) return report.job.state === 'CANCELLING' ? undefined : 'cancel';
  if (savepoint?.state === 'InProgress') return report.trigger?.type === 'unknown' ? 'savepoint' : undefined;
  if (report.checkpointTrigger?.type === 'unknown') return 'checkpoint';
  const isDue = report.mustDisposeAgain || job.savepointHistory?.some(({ disposalId }) => disposalId === '');
  return isDue ? 'dispose' : undefined;
}

function isInFlux(job: JobState, now: number): boolean {
  const isStarting = !job.healthy && ageMs(job.startTime ?? job.deployTime, now) < 300_000;
  const isDisposing = job.savepointHistory?.some(({ disposalId }) => disposalId !== undefined) ?? false;
  const isCheckpointing = job.triggeredCheckpoint?.state === 'InProgress';
  return (
    isStarting ||
    isDisposing ||
    isCheckpointing ||
    Boolean(job.completionTime ?? job.cancelledFor ?? job.missingSince)
  );
}

function chooseRequeue(
  { record, revision, blockedBy }: JobPlan,
  report: JobManagerReport,
  now: number,
): RequeuePolicy {
  if (blockedBy?.reason === 'BackingOff' || blockedBy?.reason === 'WaitingForJobs') return 'soon';
  if (!record) return blockedBy || revision.trialSince ? 'poll' : 'idle';
  if (hasRestorePoint(record.job)) return blockedBy ? 'poll' : 'idle';
  const { job, savepoint } = record;
  const isAwaitedByHub = job.tenure !== undefined && !job.healthy;
  if (report.type === 'down')
    return blockedBy || isAwaitedByHub || revision.trialSince || job.guard?.refusal ? 'poll' : 'idle';
  // Output is paused from a stop's savepoint on, so its end is worth noticing quickly.
  if (savepoint?.state === 'InProgress')
    return ageMs(savepoint.triggerTime, now) < 30_000 ? 'closely' : 'soon';
  return isInFlux(job, now) ? 'soon' : 'poll';
}

/** All that a pass must store before it acts on it. */
interface RecordedState {
  revision?: RevisionState;
  job?: JobState;
  savepoint?: SavepointState;
  control?: object;
}

const recordedPart = (state: RecordedState): unknown => [
  state.revision ?? {},
  jobRecordOf(state),
  state.control,
];

/** A pass may act only if its plan leaves the stored state as it is. Otherwise it stores the plan, and looks again. */
export function recordOrAct(
  stored: RecordedState,
  planned: RecordedState,
  jobPlan: JobPlan,
  { report, now }: Pick<JobObservation, 'report' | 'now'>,
): { type: 'record' } | { type: 'act'; jobAction?: JobAction; requeue: RequeuePolicy } {
  if (!sameJson(recordedPart(planned), recordedPart(stored))) return { type: 'record' };
  const record = jobRecordOf(stored);
  return {
    type: 'act',
    jobAction: record && chooseJobAction(record, report),
    requeue: chooseRequeue(jobPlan, report, now),
  };
}
