// The job's part of the Flink model: what its owner asks of the lifecycle, whichever API the job is written in.

/** A one-shot request to launch the job again. Each id is acted on once. */
export interface RestartRequest {
  id: string;
  from: 'Latest' | 'Savepoint' | 'Empty';
  savepoint?: string;
}

/** How a job is stopped, saved, restarted and rolled back. No change of these restarts it, except a new request. */
export interface JobPolicy {
  /** A suspended job resumes once this is unset. A cancelled one stays stopped until a restart is requested. */
  stop?: 'suspend' | 'job cancel';
  /** What an upgrade resumes from: a savepoint that stops the job, or its newest retained checkpoint. */
  upgradeFrom: 'savepoint' | 'checkpoint';
  restart?: RestartRequest;
  /** A one-shot request to start from this state. `restart` wins if both are new. */
  fromSavepoint?: string;
  /** Tells one `fromSavepoint` request from the next, in place of its path. A launch uses it up even with no path. */
  fromSavepointId?: string;
  /** Raised above the stored generation to ask for one savepoint. */
  savepointGeneration?: number;
  savepointsDir?: string;
  savepointFormatType?: 'CANONICAL' | 'NATIVE';
  /** Absent or 0 for no periodic savepoints. */
  savepointEveryMs?: number;
  /** Older savepoints are deleted. None is if this is absent. */
  savepointHistoryLimit?: number;
  /** How long an upgrade waits for its savepoint. 300 if absent; 0 waits for ever. */
  savepointDeadlineSeconds?: number;
  /** The oldest state that a launch may resume from, unless a savepoint stopped the job. */
  maxStateAgeMs?: number;
  /** Whether a job that Flink has given up on is launched again. */
  restartsOnFailure?: boolean;
  /** How long a new revision has to become healthy. 600 if absent; 0 never rolls back. */
  rollbackAfterSeconds?: number;
}

/** The policy's one-shot requests. */
export type StateRequests = Pick<JobPolicy, 'restart' | 'fromSavepoint' | 'fromSavepointId'>;

/** The user's own names for a policy's fields, and the edits that messages advise. Each edit follows "set". */
export interface JobWording {
  fields: Record<
    | 'stop'
    | 'restart'
    | 'restartSavepoint'
    | 'fromSavepoint'
    | 'savepointGeneration'
    | 'savepointsDir'
    | 'maxStateAge',
    string
  >;
  upgradeFromCheckpoint: string;
  restartFromLatest: string;
  /** The same request, as a new manifest would hold it. */
  latestInManifest: string;
  /** From that savepoint, or else with no state. */
  restartFromSavepoint(path: string): string;
  /** Follows `restartFromLatest` and "or". */
  restartEmpty: string;
}
