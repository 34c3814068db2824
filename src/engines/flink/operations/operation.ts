// An operation is what a person may ask of a job: an edit of its spec, and a way to read the answer from its status.
// Nothing here does I/O.
import type { Readiness } from '../../../schema/conditions.ts';
import { ownSavepoint, stopReasonOf, type JobRecord } from '../lifecycle/record.ts';
import type { JobState, RevisionState, SavepointState } from '../model/job-state.ts';
import type { JobEdit, JobResource, OperatedJob, OperationsAdapter } from './adapter.ts';

/** A job of any kind, with a status that describes its present spec. */
export interface JobTarget extends Omit<OperatedJob, 'state'> {
  /** As commands take it: `flinkcluster/orders`. */
  reference: string;
  job: JobState;
  savepoint?: SavepointState;
  revision: RevisionState;
  readiness: Readiness;
}

export interface OperationResult {
  message: string;
  /** The state that was saved, or started from. */
  location?: string;
}

export type OperationProgress =
  | ({ type: 'done' } & OperationResult)
  | { type: 'waiting' | 'failed'; message: string }
  /** Something else got in before the request, which must be made anew. */
  | { type: 'overtaken' };

export interface Operation {
  type: 'request';
  /** Absent if an earlier request stands, and is only waited for. */
  edit?: JobEdit;
  follow(now: JobTarget): OperationProgress;
  /** Whether it is too late to take the edit back. */
  isTakenUp?(now: JobTarget): boolean;
  /** Leaves the spec as its owner wrote it, once the request is done. */
  cleanup?: JobEdit;
}

export type OperationStart =
  Operation | { type: 'refused'; message: string } | ({ type: 'done' } & OperationResult);

export const refused = (message: string): OperationStart => ({ type: 'refused', message });
export const waiting = (message: string): OperationProgress => ({ type: 'waiting', message });
export const failed = (message: string): OperationProgress => ({ type: 'failed', message });

function readinessOf({ status }: JobResource): Readiness {
  const holds = (type: string): boolean =>
    status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
  const { reason = '', message = '' } = status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  const type = holds('Stalled') ? 'Stalled' : holds('Ready') ? 'Ready' : 'Reconciling';
  return { type, reason: reason as Readiness['reason'], message };
}

/** Undefined for a session cluster. */
export function readJobTarget(adapter: OperationsAdapter, resource: JobResource): JobTarget | undefined {
  const found = adapter.readJob(resource);
  if (!found) return undefined;
  const { state, ...rest } = found;
  const { job = {}, savepoint, revision = {} } = state;
  const reference = `${resource.kind.toLowerCase()}/${resource.metadata.name}`;
  return { ...rest, reference, job, savepoint, revision, readiness: readinessOf(resource) };
}

export const recordIn = ({ job, savepoint }: JobTarget): JobRecord => ({ job, savepoint });

/** All of the job's tasks run, and no other launch is pending. */
export const isRunningWell = ({ readiness }: JobTarget): boolean =>
  ['JobRunning', 'Proving', 'RolledBack'].includes(readiness.reason);

export const describeReadiness = ({ readiness: { type, reason, message } }: JobTarget): string =>
  `${type === 'Stalled' ? 'It is stalled with' : 'It reports'} ${reason}: ${message}`;

/** A job that was rolled back is stalled, but runs as well as any other. */
export const isStuck = (jobTarget: JobTarget): boolean =>
  jobTarget.readiness.type === 'Stalled' && !isRunningWell(jobTarget);

/** Why the savepoint that was to stop the job failed, unless that was already known at `before`. */
export function stopFailure(before: JobTarget, now: JobTarget): string | undefined {
  const savepoint = ownSavepoint(recordIn(now));
  const hasFailed = savepoint?.state === 'Failed' || savepoint?.state === 'TriggerFailed';
  const isNews =
    savepoint?.triggerID !== before.savepoint?.triggerID || before.savepoint?.state === 'InProgress';
  return hasFailed && isNews && stopReasonOf(savepoint) && now.readiness.reason === 'SavepointFailed'
    ? `The savepoint failed, and the job runs on: ${savepoint.message}`
    : undefined;
}

export function progressOf({ savepoint, readiness }: JobTarget): OperationProgress {
  return waiting(
    savepoint?.state === 'InProgress'
      ? `${stopReasonOf(savepoint) ? 'Stopping the job with' : 'Taking'} a savepoint in ${savepoint.directory}`
      : readiness.message,
  );
}
