// Checkpoints that the operator asks Flink for, beside those that Flink takes by itself. Each is tried once.
import { timestamp } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { JobState } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import { markNonceUsed, pendingNonce } from './nonces.ts';
import type { JobRecord } from './record.ts';
import type { TriggerResult } from './report.ts';

/** Records the checkpoint that is due, if one is. */
export function planCheckpoint(record: JobRecord, policy: JobPolicy, now: number): JobRecord {
  const { job } = record;
  const { triggeredCheckpoint: last } = job;
  const nonce = pendingNonce(policy, job, 'checkpoint');
  const dueAt = policy.checkpointSchedule?.(Date.parse(last?.triggerTime ?? job.startTime ?? '')) ?? Infinity;
  if (last?.state === 'InProgress' || !(nonce || now >= dueAt)) return record;
  return {
    ...record,
    job: {
      ...job,
      // From now on the job may have a checkpoint, even if Flink takes none by itself.
      checkpointing: true,
      usedRequests: markNonceUsed(job.usedRequests, 'checkpoint', nonce),
      triggeredCheckpoint: {
        triggerID: digest(['checkpoint', job.id, last?.triggerID ?? ''], 32),
        triggerTime: timestamp(now),
        triggerReason: nonce ? 'user requested' : 'scheduled',
        type: policy.checkpointType ?? 'CONFIGURED',
        state: 'InProgress',
      },
    },
  };
}

export function withCheckpointOutcome(job: JobState, result: TriggerResult | undefined): JobState {
  const { triggeredCheckpoint: asked } = job;
  if (asked && result?.type === 'done')
    return { ...job, triggeredCheckpoint: { ...asked, state: 'Succeeded' } };
  return asked && result?.type === 'failed'
    ? { ...job, triggeredCheckpoint: { ...asked, state: 'Failed', message: result.cause } }
    : job;
}
