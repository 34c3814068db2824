import { messageOf } from '../../../kube/errors.ts';
import type { JobRecord } from './record.ts';
import type { FlinkJob, FlinkRest, Snapshots, TriggerResult } from './rest.ts';

/** What the JobManager says about one job. */
export type JobView =
  | { type: 'down' }
  | { type: 'unreachable'; cause: string }
  | { type: 'answered'; job?: FlinkJob; trigger?: TriggerResult; snapshots?: Snapshots; failure?: string };

export interface Questions {
  /** Before Flink 1.15 a submitted job picks its own id; the cluster's only job is then ours. */
  anyJob: boolean;
  /** The job is about to be stopped, so its checkpoints matter. */
  upgrading: boolean;
}

export function hasEnded({ state }: FlinkJob): boolean {
  return state === 'FINISHED' || state === 'CANCELED' || state === 'FAILED';
}

export async function observeJob(
  rest: FlinkRest,
  { job: record, savepoint }: JobRecord,
  questions: Questions,
): Promise<JobView> {
  try {
    const trigger = savepoint?.state === 'InProgress' ? await rest.trigger(savepoint) : undefined;
    const jobs = await rest.jobs();
    const job = jobs.find(({ id }) => id === record.id) ?? (questions.anyJob ? jobs[0] : undefined);
    if (!job || trigger?.type === 'done' || trigger?.type === 'running')
      return { type: 'answered', job, trigger };
    const hasFailed = job.state === 'FAILED' || job.state === 'RESTARTING';
    return {
      type: 'answered',
      job,
      trigger,
      snapshots: hasEnded(job) || questions.upgrading ? await rest.snapshots(job.id) : undefined,
      failure: hasFailed ? await rest.failure(job.id) : undefined,
    };
  } catch (error) {
    // The message goes into status, where a socket's port number would make every pass a write.
    const { code } = error as { code?: unknown };
    return { type: 'unreachable', cause: typeof code === 'string' ? code : messageOf(error) };
  }
}
