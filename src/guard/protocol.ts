// What the operator and a guard say to each other. Both ends come from one release: a pod's request and
// its guard's image are pinned together.
import type { Reason } from '../schema/reasons.ts';

export const GUARD_REQUEST_VARIABLE = 'SPILLWAY_ORDER';
/** Where a sidecar and the JobManager's start script leave files for each other. */
export const EXCHANGE_DIRECTORY = '/opt/spillway/exchange';
/** A folder in Flink's configuration directory, with a file of the same format that adds the secret properties. */
export const ADDITIONS_DIRECTORY = 'additions';
/** The exit code of a container that a guard would not let start. Its termination message is the `GuardResult`. */
export const REFUSED_EXIT_CODE = 78;

/** The last thing that the operator knows for certain about a job's state. */
export interface RestoreBaseline {
  /**
   * `First`: a new resource, which knows of no state. `Handover`: the last launch ended with `path`.
   * `Requested`: the user named `path`, or no state. `Latest`: the user wants whatever the store has, or else `path`.
   */
  type: 'First' | 'Handover' | 'Requested' | 'Latest';
  path?: string;
  /** A digest of the user's request that chose this baseline, if one did. */
  request?: string;
  /** The first launch that was given this baseline. Whatever ran from then on has newer state. */
  since: number;
  /** For `Handover`: the store that the last launch ran in. */
  store?: string;
  /** Other stores that launches have used since then. */
  stores?: string[];
  /** The last of those launches that was seen to complete a checkpoint, and where that went. */
  witness?: { launch: number; directory: string };
  /** A launch was lost while it was being stopped with a savepoint in this directory. */
  stoppingIn?: string;
  /** Whatever another copy of the job ran from this epoch on has newer state. 0 if absent. */
  sinceEpoch?: number;
  /** Another copy had the job last. The store must hold its `run`, or a later one; or with `hasRun`, any. */
  inherited?: { store?: string; run?: string; hasRun?: boolean };
}

/** What Flink's `cluster.id` is, unless it is set or derived from that of high availability. */
export const DEFAULT_CLUSTER_ID = '0'.repeat(32);

/** What the operator tells the guard of one launch. It travels as JSON, in a variable of the guard's container. */
export interface GuardRequest {
  store: string;
  /** The resource's UID. */
  uid: string;
  launch: number;
  jobId: string;
  origin: RestoreBaseline;
  /** The one-shot requests that the resource has acted on. */
  used: string[];
  /** Nobody asked for this launch, so a job that turns out to have ended stays ended. */
  isRecovery: boolean;
  /** Flink's high availability ties all JobManagers of a launch to one checkpoint directory. */
  isHighlyAvailable: boolean;
  archive?: string;
  /** Flink's `cluster.id`, if the user has set it. From Flink 2.3 it is part of an archive's path. */
  clusterId?: string;
  savepoints?: string;
  /** Flink's `s3.entropy.key`, which it drops from the paths that it writes metadata to. */
  entropyKey?: string;
  /** The epoch that a hub gave this copy. Without one, a run stays in the store's highest epoch. */
  epoch?: number;
  /** What all copies of one job have in common, since their UIDs differ. */
  lineage?: string;
  /** The epochs whose runs a hub knows to have stopped. */
  stopped?: number[];
  /**
   * The lease's length. The JobManager is killed unless it is renewed. Absent where Flink, or a session's lease, is
   * the fence.
   */
  leaseMs?: number;
  /** Another cluster may be waiting for this run to stop, so the guard looks for later claims more often. */
  canFailOver?: boolean;
  /** The job is submitted to the JobManager once it is up, and only once in a launch. */
  isSubmitted?: boolean;
  /** Other stores, in which the JobManager of an earlier launch may still hold a lease. */
  formerLeaseStores?: string[];
}

/**
 * The request for a session cluster's JobManager, which has no state to choose. Its one lease fences all of its
 * jobs.
 */
export interface SessionGuardRequest extends Pick<GuardRequest, 'store' | 'uid' | 'launch'> {
  isSession: true;
  leaseMs: number;
}

export type SidecarRequest = GuardRequest | SessionGuardRequest;

export interface Refused {
  type: 'refused';
  reason: Extract<
    Reason,
    | 'EarlierState'
    | 'StateMissing'
    | 'StateUnreadable'
    | 'StoreDiffers'
    | 'StoreUnreachable'
    | 'Superseded'
    | `Jar${string}`
  >;
  message: string;
  /** For `Superseded`: the highest epoch in the store, and whether this very resource made that claim. */
  epoch?: number;
  isOwn?: boolean;
}

export interface JobEnded {
  type: 'ended';
  state: 'FINISHED' | 'CANCELED' | 'FAILED';
  /** The savepoint that the job was stopped with. */
  savepoint?: string;
}

export interface Cleared {
  type: 'cleared';
  restoreFrom?: string;
  /** This run's own checkpoint directory. Empty for a session cluster. */
  checkpoints: string;
  facts?: RunFacts;
}

/** How a run began, for its status. */
export interface RunFacts {
  /** The name of the run's folder. */
  run: string;
  /** When the state that it restores was written. */
  stateTime?: string;
  /** How long it waited for earlier runs. */
  fencingMs: number;
  /** What the job must be submitted with. An old JobManager may still answer, so it names its job. */
  submission?: { jobId: string; checkpoints: string; restoreFrom?: string };
}

/** The Flink property in which a JobManager shows its run's facts, as base64url of their JSON. */
export const FACTS_PROPERTY = 'spillway.run';

export type GuardResult = Cleared | JobEnded | Refused;

/** Undefined for any other text, such as the log tail of a container that crashed. */
export function parseGuardResult(text: string | undefined): GuardResult | undefined {
  try {
    const result = JSON.parse(text ?? '') as GuardResult;
    return ['cleared', 'ended', 'refused'].includes(result.type) ? result : undefined;
  } catch {
    return undefined;
  }
}
