// The changes to a job's record that announce an effect. Each is stored before the effect is caused.
import { timestamp } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { HandoverState, Tenure } from '../../../contracts/handover.ts';
import type { RestoreBaseline } from '../../../guard/protocol.ts';
import type { JobStatus, LifecycleSpec, SavepointStatus, StopReason } from '../model/job-fields.ts';
import { heirloomOf, requestIn, usedAfter } from './origin.ts';
import { hasFailed, ownSavepoint, type JobRecord } from './record.ts';
import type { Candidate } from './situation.ts';

interface LaunchRequest {
  id: string;
  number: number;
  candidate: Candidate;
  origin: RestoreBaseline;
  /** The spec whose one-shot requests this launch uses up. */
  using: LifecycleSpec | undefined;
  /** It only replaces a launch that failed or was lost. */
  isRestart: boolean;
  tenure?: Tenure;
  formerLeaseStores?: string[];
}

function tenureFor({ tenure, candidate }: LaunchRequest): JobStatus['tenure'] {
  if (!tenure) return undefined;
  const { epoch, lineage, legacy } = tenure;
  const stopped = legacy?.stopped?.filter((each) => each < epoch);
  return {
    epoch,
    lineage,
    stopped,
    leaseSeconds: candidate.canFailOver ? candidate.lease?.seconds : undefined,
  };
}

export function guardStatusOf(
  { guard, lease }: Pick<Candidate, 'guard' | 'lease'>,
  formerLeaseStores?: string[],
): JobStatus['guard'] {
  return guard && { ...guard, leaseSeconds: lease?.seconds, leaseStore: lease?.store, formerLeaseStores };
}

function replacesLoss(
  before: JobStatus,
  { origin, isRestart }: LaunchRequest,
  heirloom: HandoverState | undefined,
): boolean {
  const wasStopping = before.cancelledFor !== undefined || origin.stoppingIn !== undefined;
  return heirloom ? !heirloom.isHandedOver : isRestart && !hasFailed(before) && !wasStopping;
}

/** A job that was cancelled in another cluster arrives cancelled, and keeps its origin for the next launch. */
function cancelledBefore({ origin, using }: LaunchRequest, heirloom: HandoverState | undefined): JobStatus {
  if (!heirloom?.isCancelled || (using && requestIn(using, { usedRequests: heirloom.used }))) return {};
  const path = origin.type === 'Handover' ? origin.path : undefined;
  return { state: 'Cancelled', cancelledFor: 'job cancel', restorePoint: { type: 'Unchanged', path } };
}

export function beginLaunch(last: JobRecord | undefined, request: LaunchRequest, now: number): JobRecord {
  const { id, number, candidate, origin, using, isRestart } = request;
  const before: JobStatus = last?.job ?? { savepointGeneration: using?.savepointGeneration };
  const { savepointGeneration, savepointLocation, savepointTime, savepointHistory, finalSavepoint } = before;
  const heirloom = heirloomOf(request.tenure, last?.job);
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
      guard: guardStatusOf(candidate, request.formerLeaseStores),
      tenure: tenureFor(request),
      origin,
      // Where the origin is older than this launch, only the guard can say.
      fromSavepoint:
        origin.since === number && (!origin.inherited || origin.type === 'Handover')
          ? origin.path
          : undefined,
      usedRequests: usedAfter(heirloom?.used ?? before.usedRequests, using),
      restartId: using?.restart?.id ?? before.restartId,
      isRecovery: replacesLoss(before, request, heirloom) || undefined,
      restartCount: isRestart ? (before.restartCount ?? 0) + 1 : before.restartCount,
      failures: isRestart ? (before.failures ?? 0) + 1 : undefined,
      deployTime: timestamp(now),
      savepointGeneration,
      savepointLocation,
      savepointTime,
      savepointHistory,
      finalSavepoint,
      ...cancelledBefore(request, heirloom),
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
