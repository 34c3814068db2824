// The changes to a job's record that announce an effect. Each is stored before the effect is caused.
import { timestamp } from '../../../api/conditions.ts';
import { digest } from '../../../api/json.ts';
import type { Origin } from '../../../guard/protocol.ts';
import type { JobStatus, LifecycleSpec, SavepointStatus, StopReason } from '../model/job-fields.ts';
import { usedAfter } from './origin.ts';
import { hasFailed, ownSavepoint, type JobRecord } from './record.ts';
import type { Candidate } from './situation.ts';

export interface LaunchRequest {
  id: string;
  number: number;
  candidate: Candidate;
  origin: Origin;
  /** The spec whose one-shot requests this launch uses up. */
  using: LifecycleSpec | undefined;
  /** It only replaces a launch that failed or was lost. */
  isRestart: boolean;
}

export function beginLaunch(last: JobRecord | undefined, request: LaunchRequest, now: number): JobRecord {
  const { id, number, candidate, origin, using, isRestart } = request;
  const before: JobStatus = last?.job ?? { savepointGeneration: using?.savepointGeneration };
  const { savepointGeneration, savepointLocation, savepointTime, savepointHistory, finalSavepoint } = before;
  const wasStopping = before.cancelledFor !== undefined || origin.stoppingIn !== undefined;
  return {
    savepoint:
      last?.savepoint?.state === 'InProgress'
        ? {
            ...last.savepoint,
            state: 'Failed',
            message: 'the job was replaced first',
            requestTime: timestamp(now),
          }
        : last?.savepoint,
    job: {
      id,
      state: candidate.startsItself ? 'Deploying' : 'Pending',
      submitterName: candidate.submitterName,
      jarDigest: candidate.jarDigest,
      guard: candidate.guard,
      origin,
      // Where the origin is older than this launch, only the guard can say.
      fromSavepoint: origin.since === number ? origin.path : undefined,
      usedRequests: usedAfter(before.usedRequests, using),
      restartId: using?.restart?.id ?? before.restartId,
      isRecovery: (isRestart && !hasFailed(before) && !wasStopping) || undefined,
      restartCount: isRestart ? (before.restartCount ?? 0) + 1 : before.restartCount,
      failures: isRestart ? (before.failures ?? 0) + 1 : undefined,
      deployTime: timestamp(now),
      savepointGeneration,
      savepointLocation,
      savepointTime,
      savepointHistory,
      finalSavepoint,
    },
  };
}

export function beginSavepoint(
  record: JobRecord,
  request: Pick<SavepointStatus, 'triggerReason' | 'directory'>,
  spec: LifecycleSpec,
  now: number,
): JobRecord {
  const { job } = record;
  const last = ownSavepoint(record);
  const time = timestamp(now);
  const isRetry = last !== undefined && last.state !== 'Succeeded';
  return {
    job,
    savepoint: {
      ...request,
      jobID: job.id,
      triggerID: digest([job.id, last?.triggerID ?? ''], 32),
      formatType: spec.savepointFormatType,
      // Any savepoint from now on answers the spec's request, however far that was raised.
      generation: Math.max((job.savepointGeneration ?? 0) + 1, spec.savepointGeneration ?? 0),
      attempt: isRetry ? (last.attempt ?? 0) + 1 : 1,
      state: 'InProgress',
      triggerTime: time,
      requestTime: time,
    },
  };
}

export function beginCancel(record: JobRecord, reason: StopReason): JobRecord {
  return { ...record, job: { ...record.job, cancelledFor: reason } };
}
