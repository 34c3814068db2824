// What the engine stores about a job from one pass to the next. Each API keeps it in its own status, so these
// members' names are a stored format. `state-schema.ts` describes every one of them for users.
import type { RestoreBaseline } from '../../../guard/protocol.ts';

export type StopReason = 'update' | 'job cancel' | 'suspend' | 'deletion' | 'move';

/** Which launch runs, which is to follow, and which a rollback returns to. */
export interface RevisionState {
  currentRevision?: string;
  nextRevision?: string;
  stableRevision?: string;
  stableJarDigest?: string;
  launchId?: string;
  pendingSince?: string;
  stoppingSince?: string;
  silentSince?: string;
  checked?: string;
  trialSince?: string;
  rolledBack?: { revision?: string; cause?: string };
  adopted?: string;
  restartNonce?: string;
  lease?: { store: string; seconds: number };
}

/**
 * Where the next launch carries on from. `Unchanged`: the job made no state of its own. `HighAvailability`: Flink's
 * ConfigMaps name a checkpoint, which is read once no JobManager is left.
 */
export interface RestorePoint {
  type?: 'Savepoint' | 'Checkpoint' | 'Unchanged' | 'Finished' | 'HighAvailability' | 'Unknown';
  path?: string;
  time?: string;
}

/** Set for a launch whose state a guard picks. */
export interface GuardState {
  store: string;
  image: string;
  leaseSeconds?: number;
  leaseStore?: string;
  formerLeaseStores?: string[];
  checkpoints?: string;
  run?: string;
  stateTime?: string;
  fencingSeconds?: number;
  refusal?: { reason: string; message: string; epoch?: number };
}

/** The last checkpoint that the operator asked for. */
export interface TriggeredCheckpoint {
  triggerID: string;
  triggerTime: string;
  triggerReason: 'user requested' | 'scheduled';
  type: 'FULL' | 'CONFIGURED';
  state: 'InProgress' | 'Failed' | 'Succeeded';
  message?: string;
}

export interface JobState {
  id?: string;
  name?: string;
  state?:
    | 'Pending'
    | 'Deploying'
    | 'Running'
    | 'Updating'
    | 'Suspended'
    | 'Succeeded'
    | 'Failed'
    | 'Cancelled'
    | 'Lost'
    | 'DeployFailed';
  submitterName?: string;
  submitterExitCode?: number;
  jarDigest?: string;
  fromSavepoint?: string;
  usedRequests?: string[];
  restartId?: string;
  origin?: RestoreBaseline;
  guard?: GuardState;
  tenure?: { epoch: number; lineage: string; stopped?: number[]; leaseSeconds?: number };
  permit?: { pod: string; isWithdrawn?: boolean; goneSince?: string; isUnused?: boolean };
  isRecovery?: boolean;
  checkpointing?: boolean;
  checkpointSeconds?: number;
  checkpointLag?: { since: string; isFirst?: boolean; cause: string };
  healthy?: boolean;
  savepointGeneration?: number;
  savepointLocation?: string;
  savepointTime?: string;
  savepointHistory?: { location: string; time?: string; reason?: string; disposalId?: string }[];
  triggeredCheckpoint?: TriggeredCheckpoint;
  finalSavepoint?: boolean;
  cancelledFor?: StopReason;
  restorePoint?: RestorePoint;
  deployTime?: string;
  startTime?: string;
  tasksStartTime?: string;
  runningSince?: string;
  missingSince?: string;
  completionTime?: string;
  isExpired?: boolean;
  taskRestarts?: { since: string; before: number };
  unhealthy?: string;
  restartCount?: number;
  failures?: number;
  failureReasons?: string[];
}

/** The last savepoint that was asked for. */
export interface SavepointState {
  jobID?: string;
  triggerID?: string;
  triggerTime?: string;
  triggerReason?: StopReason | 'user requested' | 'scheduled';
  requestTime?: string;
  state?: 'InProgress' | 'TriggerFailed' | 'Failed' | 'Succeeded';
  directory?: string;
  formatType?: string;
  drain?: boolean;
  generation?: number;
  nonce?: string;
  attempt?: number;
  message?: string;
}
