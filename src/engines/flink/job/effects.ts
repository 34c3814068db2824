// The calls to Flink that a stored record asks for, and how soon to look again.
import type { JobStatus } from '../model/job-fields.ts';
import type { Progress } from './lifecycle.ts';
import { hasEnded, type JobView } from './observe.ts';
import { ageMs, isSettled, type JobRecord } from './record.ts';
import { FlinkRefusal, type FlinkRest } from './rest.ts';
import { failSavepoint } from './savepoints.ts';

export type JobAction = 'savepoint' | 'cancel' | 'dispose';

/** `idle` if only a change in Kubernetes can bring news, `poll` if Flink or the clock can too. */
export type Pace = 'now' | 'closely' | 'soon' | 'poll' | 'idle';

export function delayOf(pace: Pace, pollSeconds: number): number | undefined {
  return { now: 0, closely: 200, soon: 1000, poll: pollSeconds * 1000, idle: undefined }[pace];
}

export function jobActionFor({ job, savepoint }: JobRecord, view: JobView): JobAction | undefined {
  if (view.type !== 'answered' || !view.job || hasEnded(view.job)) return undefined;
  if (job.cancelledFor) return view.job.state === 'CANCELLING' ? undefined : 'cancel';
  if (savepoint?.state === 'InProgress') return view.trigger?.type === 'unknown' ? 'savepoint' : undefined;
  const isDue = view.mustDisposeAgain || job.savepointHistory?.some(({ disposalId }) => disposalId === '');
  return isDue ? 'dispose' : undefined;
}

function isInFlux(job: JobStatus, now: number): boolean {
  const isStarting = !job.healthy && ageMs(job.startTime ?? job.deployTime, now) < 300_000;
  const isDisposing = job.savepointHistory?.some(({ disposalId }) => disposalId !== undefined) ?? false;
  return isStarting || isDisposing || Boolean(job.completionTime ?? job.cancelledFor ?? job.missingSince);
}

export function paceFor({ record, revision, blockedBy }: Progress, view: JobView, now: number): Pace {
  if (blockedBy?.reason === 'BackingOff' || blockedBy?.reason === 'WaitingForJobs') return 'soon';
  if (!record) return blockedBy || revision.trialSince ? 'poll' : 'idle';
  if (isSettled(record.job)) return blockedBy ? 'poll' : 'idle';
  const { job, savepoint } = record;
  const isAwaitedByHub = job.tenure !== undefined && !job.healthy;
  if (view.type === 'down')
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
    const doomed = history.find(({ disposalId }) => disposalId !== undefined);
    const disposalId = doomed && (await rest.dispose(doomed.location));
    const savepointHistory = history.map((kept) => (kept === doomed ? { ...kept, disposalId } : kept));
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
