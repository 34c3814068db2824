// What the lifecycle needs to know. Each way of running a job fills these in; nothing else differs.
import type { Tenure } from '../../../contracts/handover.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import type { JobManagerReport } from '../client/observe.ts';
import type { JobState, RevisionState, StopReason } from '../model/job-state.ts';
import type { JobPolicy, JobWording } from '../model/job.ts';
import type { StateFormat } from '../model/state-format.ts';
import type { JobRecord, Launcher } from './record.ts';

/** A spec that could be launched. */
export interface LaunchTarget {
  /** Its revisions' name, less the number. */
  name: string;
  idOf(revision: string): string;
  /** Absent if no guard can run beside it. */
  guard?: Pick<NonNullable<JobState['guard']>, 'store' | 'image'>;
  /** Its JobManager's, if it is to have one. `store` is set if that is a session cluster's. */
  lease?: { seconds: number; store?: string };
  canFailOver?: boolean;
  /** To start its pods is to start the job. */
  startsItself: boolean;
  submitterName?: string;
  jarDigest?: string;
  /** Stands for its jar's address, if that jar is kept with its state. */
  jarSource?: string;
  /** Whether state there is seen by all of its pods, and outlives them. */
  isDurable(location: string): boolean;
  /** Where that is on a claim, if it is on one. */
  placeOf?(location: string): string | undefined;
  /** What decides whether it can read another's checkpoints. */
  stateFormat?: StateFormat;
  /** Why the running job must not be given up for it yet. */
  blockedBy?: Readiness;
}

export interface DesiredJob {
  policy: JobPolicy;
  wording: JobWording;
  /** The job is not to run. For `update`, it is its session cluster that is being replaced. */
  halt?: StopReason;
  /** Set if a hub has placed it. */
  tenure?: Tenure;
  /** The user-control annotation asks for a savepoint. */
  wantsSavepoint?: boolean;
  /** Where savepoints may go, best first. */
  savepointDirectories: string[];
  /** Where Flink would put checkpoints with no guard, for a person who must look. */
  checkpointDirectory?: string;
  /** Absent while the spec cannot be acted on. */
  wanted?: LaunchTarget;
  /** The wanted spec differs from the running one. */
  isChanged: boolean;
  /** What the spec names could not be looked up, and `wanted` only stands in for it. */
  isUncertain?: boolean;
  running: LaunchTarget;
  /** The same, as it will be once its session cluster has been replaced. */
  resumed?: LaunchTarget;
  stable?: LaunchTarget;
}

export interface JobObservation {
  revision: RevisionState;
  record: JobRecord;
  report: JobManagerReport;
  launcher: Launcher;
  /** The next launch replaces the JobManager, which ends this job whatever state it is in. */
  ownsJobManager: boolean;
  /** Why the pods of this launch can never start, if that is plain. */
  startFailure?: string;
  now: number;
}
