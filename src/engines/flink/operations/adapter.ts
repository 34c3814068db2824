// What an API implements so that `spillway savepoint`, `suspend`, `resume` and `restore` work on its kind.
import type { ApiKind } from '../../../contracts/api.ts';
import type { TenureStatus } from '../../../contracts/handover.ts';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { checkLifecycle } from '../checks/lifecycle.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState, RevisionState, SavepointState } from '../model/job-state.ts';
import type { JobPolicy, JobWording, RestartRequest } from '../model/job.ts';

export interface JobResource extends KubeObject {
  /** A hub reads `tenure` from the top of every job's status. */
  status?: CommonStatus & { tenure?: TenureStatus };
}

/** What operations change in a job's spec. A member that is present and undefined removes its field. */
export interface JobEdit {
  restart?: RestartRequest;
  savepointGeneration?: number;
  /** The field behind the policy's `stop`, as it is written. */
  isStopped?: boolean;
}

export interface OperatedJob {
  policy: JobPolicy & JobEdit;
  wording: JobWording;
  /** Set if the job has a cluster of its own. */
  cluster?: ClusterModel;
  state: { revision?: RevisionState; job?: JobState; savepoint?: SavepointState };
}

export interface OperationsAdapter<T extends JobResource = JobResource> {
  /** Undefined for a session cluster. */
  readJob(resource: T): OperatedJob | undefined;
  /** What the operator would find wrong with the policy that an edit leaves. */
  check(policy: JobPolicy): Iterable<Finding>;
  /** The merge patch of the spec that makes an edit. */
  patchFor(edit: JobEdit): object;
}

/** One of an API's kinds that the operations work on. */
export interface JobKind extends ApiKind {
  operations: OperationsAdapter;
}

export const isJobKind = (kind: ApiKind): kind is JobKind => 'operations' in kind;

/** For an API that embeds `lifecycleFields` at `path` in its spec, with its own `stopField` beside them. */
export function editsOfLifecycleFields(
  path: string[],
  stopField: string,
): Omit<OperationsAdapter, 'readJob'> {
  return {
    check: (policy) => checkLifecycle(policy, path),
    patchFor(edit) {
      const fields = Object.entries(edit).map(([key, value]: [string, unknown]) => [
        key === 'isStopped' ? stopField : key,
        // A merge would leave an earlier request's savepoint in the new one.
        typeof value === 'object' ? { savepoint: null, ...value } : (value ?? null),
      ]);
      return path.reduceRight<object>((patch, key) => ({ [key]: patch }), Object.fromEntries(fields));
    },
  };
}
