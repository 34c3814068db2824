// The job's part of the Flink model: what its owner asks of the lifecycle, whichever API the job is written in.

/** A one-shot request to launch the job again. Each id is acted on once. */
export interface RestartRequest {
  id: string;
  from: 'Latest' | 'Savepoint' | 'Empty';
  savepoint?: string;
}

/**
 * What a change of each nonce asks for: an upgrade, a launch from `fromSavepoint`, or one snapshot. Any value other
 * than the last acts. Those that the first launch finds do not, and nor does removing one.
 */
export type NonceName = 'restart' | 'redeploy' | 'savepoint' | 'checkpoint';

/** When the next snapshot is due, given the time of the last. */
export type Schedule = (lastMs: number) => number;

/** When a job that still runs is given up, and launched again from its newest state. */
export interface HealthCheck {
  /** The most restarts of its tasks that may fall within `windowMs`. */
  restarts: number;
  windowMs: number;
  /** The longest time with no completed checkpoint, given the job's interval. */
  checkpointWindowMs?: (intervalMs: number) => number;
}

/** How a job is stopped, saved, restarted and rolled back. No change of these restarts it, except a new request. */
export interface JobPolicy {
  /** A suspended job resumes once this is unset. A cancelled one stays stopped until a restart is requested. */
  stop?: 'suspend' | 'job cancel';
  /**
   * What an upgrade resumes from: a savepoint that stops the job, or its newest retained checkpoint. With `empty`, an
   * upgrade, a rollback and a resume drop the state. A crash still keeps what can be found, and never stalls.
   */
  upgradeFrom: 'savepoint' | 'checkpoint' | 'empty';
  /**
   * If set, an upgrade from a checkpoint takes a savepoint after all when the newest is older, when a cancel would leave
   * none, or when Flink or the state backend changes.
   */
  maxCheckpointAgeMs?: number;
  /** An upgrade by savepoint waits for a job that cannot take one, and never goes on from a checkpoint. */
  needsSavepoint?: boolean;
  /** A suspension is the first half of an upgrade: it stops the job in the same way, and a resume launches any job. */
  suspendsLikeUpgrade?: boolean;
  /** How a deletion stops the job. `savepoint` if absent; `drain` fires all timers before that savepoint. */
  onDeletion?: 'savepoint' | 'drain' | 'cancel';
  /** A new resource starts as its manifest says, even where an earlier one of its name has left state. */
  ignoresEarlierState?: boolean;
  restart?: RestartRequest;
  nonces?: Partial<Record<NonceName, string>>;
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
  /** Takes the place of `savepointEveryMs`. */
  savepointSchedule?: Schedule;
  /** For checkpoints that the operator asks for, beside Flink's own. */
  checkpointSchedule?: Schedule;
  /** The type of those. `CONFIGURED`, which is like Flink's own, if absent. */
  checkpointType?: 'FULL' | 'CONFIGURED';
  /** Older savepoints are deleted. None is if this is absent. */
  savepointHistoryLimit?: number;
  /** With a limit, savepoints of this age are deleted too, but for the newest and those that a user asked for. */
  savepointMaxAgeMs?: number;
  /** The savepoints that only leave the history, and keep their files. */
  keptSavepoints?: 'all' | 'user requested';
  /** How long an upgrade waits for its savepoint. 300 if absent; 0 waits for ever. */
  savepointDeadlineSeconds?: number;
  /** The oldest state that a launch may resume from, unless a savepoint stopped the job. */
  maxStateAgeMs?: number;
  /** Whether a job that Flink has given up on is launched again. */
  restartsOnFailure?: boolean;
  /** Whether a lost job that takes no checkpoints goes back to where its launch began, even with that unset. */
  restartsOnLoss?: boolean;
  healthCheck?: HealthCheck;
  /** How long an ended job's pods stay. For ever if absent. */
  keepEndedMs?: number;
  /** How long a new revision has to become healthy. 600 if absent; 0 never rolls back. */
  rollbackAfterSeconds?: number;
}

/** The policy's one-shot requests. */
export type StateRequests = Pick<JobPolicy, 'restart' | 'nonces' | 'fromSavepoint' | 'fromSavepointId'>;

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
  /** Makes upgrades keep the state, where the policy drops it. */
  keepState?: string;
  restartFromLatest: string;
  /** The same request, as a new manifest would hold it. */
  latestInManifest: string;
  /** From that savepoint, or else with no state. */
  restartFromSavepoint(path: string): string;
  /** Follows `restartFromLatest` and "or". */
  restartEmpty: string;
}
