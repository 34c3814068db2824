// The calls to Flink that a stored record asks for, and how soon to look again.
import type { JobPlan } from '../lifecycle/lifecycle.ts';
import { ageMs, hasRestorePoint, type JobRecord } from '../lifecycle/record.ts';
import { failSavepoint } from '../lifecycle/savepoints.ts';
import type { JobState } from '../model/job-state.ts';
import { hasEnded, type JobManagerReport } from './observe.ts';
import { FlinkRefusal, type FlinkRest } from './rest.ts';

export type JobAction = 'savepoint' | 'cancel' | 'dispose';

/** `idle` if only a change in Kubernetes can bring news, `poll` if Flink or the clock can too. */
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
  const isDue = report.mustDisposeAgain || job.savepointHistory?.some(({ disposalId }) => disposalId === '');
  return isDue ? 'dispose' : undefined;
}

function isInFlux(job: JobState, now: number): boolean {
  const isStarting = !job.healthy && ageMs(job.startTime ?? job.deployTime, now) < 300_000;
  const isDisposing = job.savepointHistory?.some(({ disposalId }) => disposalId !== undefined) ?? false;
  return isStarting || isDisposing || Boolean(job.completionTime ?? job.cancelledFor ?? job.missingSince);
}

export function chooseRequeue(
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

/** Each call may be repeated: Flink knows a savepoint by the id in the record. */
export async function performJobAction(
  rest: FlinkRest,
  record: JobRecord,
  action: JobAction,
): Promise<JobRecord> {
  const { job, savepoint } = record;
  if (action === 'cancel') await rest.cancel(job.id ?? '');
  if (action === 'dispose') {
    const history = job.savepointHistory ?? [];
    const expired = history.find(({ disposalId }) => disposalId !== undefined);
    const disposalId = expired && (await rest.dispose(expired.location));
    const savepointHistory = history.map((kept) => (kept === expired ? { ...kept, disposalId } : kept));
    return { ...record, job: { ...job, savepointHistory } };
  }
  if (action !== 'savepoint' || !savepoint) return record;
  try {
    return { job, savepoint: { ...savepoint, triggerID: await rest.takeSavepoint(savepoint) } };
  } catch (error) {
    // After any other failure the savepoint may be under way, and the next pass asks.
    if (!(error instanceof FlinkRefusal && error.code < 500)) throw error;
    return { job, savepoint: failSavepoint(savepoint, 'TriggerFailed', error.message, Date.now()) };
  }
}
