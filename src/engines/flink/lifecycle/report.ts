// What a JobManager says about a job, reduced to the facts that the lifecycle needs. `client/` reads them.
import type { RunFacts } from '../../../guard/protocol.ts';

/** How long all tasks must run without a restart for a job to count as healthy. */
export const STEADY_MS = 10_000;

export interface ListedJob {
  id: string;
  name: string;
  state: string;
  startMs: number;
  /** For how long the job has been in this state, by the JobManager's clock. */
  steadyMs: number;
  /** Flink calls a job RUNNING before its tasks run, and savepoints fail until they do. */
  tasksRunning: boolean;
  hasFinishedTasks?: boolean;
  /** The time by the JobManager's clock, while the job runs. */
  clockMs?: number;
}

export type TriggerResult =
  | { type: 'unknown' }
  | { type: 'running' }
  | { type: 'done'; location: string }
  | { type: 'failed'; cause: string };

export interface Snapshot {
  id: number;
  /** Absent if the state never left the JobManager's memory, or has been deleted. */
  path?: string;
  timeMs: number;
  /**
   * Set in place of `path` once a later checkpoint has replaced this one, which cached statistics may not show
   * yet.
   */
  discardedPath?: string;
}

export interface CheckpointStats {
  /** When the newest completed checkpoint was triggered. */
  newestMs?: number;
  /** How long that checkpoint took. */
  durationMs?: number;
  restores: number;
  /** Failed checkpoints. Flink counts those that could not begin too, and tells no more of them. */
  failures?: number;
  /** Why the last checkpoint failed, unless another has completed since. */
  failure?: string;
  /** A checkpoint or a savepoint is under way. */
  inProgress?: boolean;
  savepointEndMs?: number;
}

export interface Snapshots {
  stats?: CheckpointStats;
  /** Infinity if the job takes no checkpoints. */
  intervalMs?: number;
  checkpoint?: Snapshot;
  savepoint?: Snapshot & { stoppedJob: boolean };
  /** What Flink last restored the job from. */
  restored?: string;
  /** Whether the job takes checkpoints, if Flink says. */
  isPeriodic?: boolean;
  isUnaligned?: boolean;
  isAtLeastOnce?: boolean;
  keptOnFailure: boolean;
  keptOnCancel: boolean;
}

/** What Flink has just said about a job's checkpoints. */
export interface CheckpointObservation {
  stats: CheckpointStats;
  /** The longest that the job may rightly wait between two checkpoints. Infinity if it takes none. */
  intervalMs: number;
  /** The job takes no checkpoints while it works off a backlog, and Flink does not say when that is. */
  mayPause?: boolean;
  /** The job's last exception. A checkpoint that could not even begin leaves no other trace. */
  failure?: string;
}

/** What the JobManager says about one job. */
export type JobManagerReport =
  | { type: 'down' }
  /** `isFaulty`: the endpoint hangs, answers garbage, or has been closed for longer than a start takes. */
  | { type: 'unreachable'; cause: string; isFaulty?: boolean }
  | {
      type: 'answered';
      job?: ListedJob;
      /** Every other job that has not ended. */
      others: ListedJob[];
      isSteady: boolean;
      trigger?: TriggerResult;
      checkpointTrigger?: TriggerResult;
      /** How often this JobManager has restarted the job's tasks, if it was asked. */
      restarts?: number;
      /** The savepoint that was being deleted has gone. */
      isDisposed?: boolean;
      /** Flink has lost track of that deletion, or failed at it. */
      mustDisposeAgain?: boolean;
      snapshots?: Snapshots;
      /** Absent in a pass that has not asked. */
      checkpoints?: CheckpointObservation;
      failure?: string;
      facts?: RunFacts;
    };

export function hasEnded({ state }: ListedJob): boolean {
  return state === 'FINISHED' || state === 'CANCELED' || state === 'FAILED';
}
