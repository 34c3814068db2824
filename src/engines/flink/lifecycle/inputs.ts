// The lifecycle's two inputs: what is wanted, and what is there. A job's own cluster and a session job each fill
// these in, and differ in nothing else.
import type { Tenure } from '../../../contracts/handover.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import type { JobState, RevisionState, StopReason } from '../model/job-state.ts';
import type { JobPolicy, JobWording } from '../model/job.ts';
import type { StateFormat } from '../model/state-format.ts';
import type { JobRecord, Launcher } from './record.ts';
import type { JobManagerReport } from './report.ts';

/** A spec that could be launched. */
export interface LaunchTarget {
  /** The name of its revisions, less their number. */
  name: string;
  idOf(revision: string): string;
  /** Absent if no guard can run beside it. */
  guard?: Pick<NonNullable<JobState['guard']>, 'store' | 'image'>;
  /** The JobManager's lease, if it is to have one. `store` is set if the lease is a session cluster's. */
  lease?: { seconds: number; store?: string };
  canFailOver?: boolean;
  /** The JobManager runs main() itself, so starting the pods starts the job. */
  startsItself: boolean;
  submitterName?: string;
  jarDigest?: string;
  /** A digest of the jar's address, if that jar is kept with the job's state. */
  jarSource?: string;
  /** Whether state there is seen by all of its pods, and outlives them. */
  isDurable(location: string): boolean;
  /** The claim that a location is on, and where on it, if it is on one. */
  placeOf?(location: string): string | undefined;
  /** What decides whether this launch can read another's checkpoints. */
  stateFormat?: StateFormat;
  /** Why the running job must not be stopped for this launch yet. */
  blockedBy?: Readiness;
}

export interface DesiredJob {
  policy: JobPolicy;
  wording: JobWording;
  /** Why the job is not to run. `update` means that its session cluster is being replaced. */
  halt?: StopReason;
  /** Set if a hub has placed the job. */
  tenure?: Tenure;
  /** The control annotation asks for a savepoint. */
  wantsSavepoint?: boolean;
  /** Where savepoints may go, best first. */
  savepointDirectories: string[];
  /** Where Flink would put checkpoints with no guard, for a person who must look. */
  checkpointDirectory?: string;
  /** Absent while the spec cannot be acted on. */
  wanted?: LaunchTarget;
  /** The wanted spec differs from the running one. */
  isChanged: boolean;
  /** The spec's jar has not been looked up, so `wanted` may not be what the spec stands for. */
  isUncertain?: boolean;
  running: LaunchTarget;
  /** The running spec, as it will be once its session cluster has been replaced. */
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
  /** Flink's high-availability data names the job's newest checkpoint, though its JobManager does not answer. */
  hasHaPointer?: boolean;
  /** Why the pods of this launch can never start, if that is plain. */
  startFailure?: string;
  now: number;
}
