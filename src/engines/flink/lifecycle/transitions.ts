// The changes to a job's record that announce an effect. Each is stored before the effect is caused.
import type { HandoverState, Tenure } from '../../../contracts/handover.ts';
import type { RestoreBaseline } from '../../../guard/protocol.ts';
import { timestamp } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { JobState, SavepointState, StopReason } from '../model/job-state.ts';
import type { JobPolicy } from '../model/job.ts';
import type { LaunchTarget } from './inputs.ts';
import { pendingNonce } from './nonces.ts';
import { findInheritedState, markRequestsUsed, pendingRequest } from './origin.ts';
import { hasFailed, ownSavepoint, type JobRecord } from './record.ts';

interface LaunchRequest {
  id: string;
  number: number;
  target: LaunchTarget;
  origin: RestoreBaseline;
  /** The policy whose one-shot requests this launch uses up. */
  using: JobPolicy | undefined;
  /** This launch only replaces one that failed or was lost. */
  isRestart: boolean;
  tenure?: Tenure;
  formerLeaseStores?: string[];
}

function tenureFor({ tenure, target }: LaunchRequest): JobState['tenure'] {
  if (!tenure) return undefined;
  const { epoch, lineage, legacy: handoverState } = tenure;
  const stopped = handoverState?.stopped?.filter((each) => each < epoch);
  return {
    epoch,
    lineage,
    stopped,
    leaseSeconds: target.canFailOver ? target.lease?.seconds : undefined,
  };
}

export function initialGuardState(
  { guard, lease }: Pick<LaunchTarget, 'guard' | 'lease'>,
  formerLeaseStores?: string[],
): JobState['guard'] {
  return guard && { ...guard, leaseSeconds: lease?.seconds, leaseStore: lease?.store, formerLeaseStores };
}

function replacesLoss(
  before: JobState,
  { origin, isRestart }: LaunchRequest,
  inheritedState: HandoverState | undefined,
): boolean {
  const wasStopping = before.cancelledFor !== undefined || origin.stoppingIn !== undefined;
  return inheritedState ? !inheritedState.isHandedOver : isRestart && !hasFailed(before) && !wasStopping;
}

/** A job that was cancelled in another cluster arrives cancelled, and keeps its origin for the next launch. */
function cancelledBefore(
  { origin, using }: LaunchRequest,
  inheritedState: HandoverState | undefined,
): JobState {
  if (!inheritedState?.isCancelled || (using && pendingRequest(using, { usedRequests: inheritedState.used })))
    return {};
  const path = origin.type === 'Handover' ? origin.path : undefined;
  return { state: 'Cancelled', cancelledFor: 'job cancel', restorePoint: { type: 'Unchanged', path } };
}

export function beginLaunch(last: JobRecord | undefined, request: LaunchRequest, now: number): JobRecord {
  const { id, number, target, origin, using, isRestart } = request;
  const before: JobState = last?.job ?? { savepointGeneration: using?.savepointGeneration };
  const { savepointGeneration, savepointLocation, savepointTime, savepointHistory, finalSavepoint } = before;
  const inheritedState = findInheritedState(request.tenure, last?.job);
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
      state: target.startsItself ? 'Deploying' : 'Pending',
      submitterName: target.submitterName,
      jarDigest: target.jarDigest,
      guard: initialGuardState(target, request.formerLeaseStores),
      tenure: tenureFor(request),
      origin,
      // Where the origin is older than this launch, only the guard can say.
      fromSavepoint:
        origin.since === number && (!origin.inherited || origin.type === 'Handover')
          ? origin.path
          : undefined,
      usedRequests: markRequestsUsed(inheritedState?.used ?? before.usedRequests, using),
      restartId: using?.restart?.id ?? before.restartId,
      isRecovery: replacesLoss(before, request, inheritedState) || undefined,
      restartCount: isRestart ? (before.restartCount ?? 0) + 1 : before.restartCount,
      failures: isRestart ? (before.failures ?? 0) + 1 : undefined,
      deployTime: timestamp(now),
      savepointGeneration,
      savepointLocation,
      savepointTime,
      savepointHistory,
      finalSavepoint,
      ...cancelledBefore(request, inheritedState),
    },
  };
}

export function beginSavepoint(
  record: JobRecord,
  request: Pick<SavepointState, 'triggerReason' | 'directory'>,
  policy: JobPolicy,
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
      formatType: policy.savepointFormatType,
      drain: (request.triggerReason === 'deletion' && policy.onDeletion === 'drain') || undefined,
      nonce: pendingNonce(policy, job, 'savepoint'),
      // Any savepoint from now on answers the spec's request, however far that was raised.
      generation: Math.max((job.savepointGeneration ?? 0) + 1, policy.savepointGeneration ?? 0),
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
