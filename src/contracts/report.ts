// What `spillway status -o json` prints, and what the dashboard shows. It is a public format: members may be
// added, and none may change. The browser shares this file, so it imports nothing.

export type Health = 'Ready' | 'Reconciling' | 'Stalled' | 'Paused' | 'Unknown';

/** The health of a workload or a member, with its cause and, if it is not ready, advice. */
export interface HealthSummary {
  health: Health;
  reason: string;
  message: string;
  since?: string;
  advice?: string;
}

export interface Count {
  ready: number;
  wanted: number;
}

export interface MemberSummary extends HealthSummary {
  name: string;
  region?: string;
  kubernetesVersion?: string;
  nodes?: Count;
  taints?: string[];
  /** Data that the hub has left there, and manages no more. */
  leftovers?: { count: number; names: string[] };
}

/** A condition besides the summary that is worth a look, such as `SpecWarnings` or a false `FailoverReady`. */
export interface Note {
  type: string;
  reason: string;
  message: string;
}

export interface Survival {
  /** With `partly` the state remains, but a person must step in, or output may be doubled. */
  answer: 'yes' | 'partly' | 'no' | 'unknown';
  message: string;
}

/** What a Flink job's state survives, from its `StateProtected` condition. */
export interface ProtectionSummary {
  reason: string;
  upgrade: Survival;
  crash: Survival;
  lostCluster: Survival;
  advice?: string;
}

export interface PlacementSummary {
  member: string;
  state: 'Healthy' | 'Unhealthy' | 'Unknown' | 'Leaving';
}

export interface MoveSummary {
  type: string;
  from: string;
  to: string;
  message: string;
  startTime: string;
  stage: string;
  waitingFor?: string;
  restorePoint?: string;
  stages: { name: string; seconds: number }[];
}

export interface Checkpoint {
  state: 'Completed' | 'Overdue' | 'None' | 'Disabled' | 'Unknown';
  /** Why the state is unknown, or why the last checkpoint failed. */
  message?: string;
  id?: number;
  /** When the checkpoint was triggered, which is the moment that its state describes. */
  time?: string;
  /** The checkpoint's age when Flink was asked. */
  ageSeconds?: number;
  intervalSeconds?: number;
  path?: string;
}

export interface Savepoint {
  path: string;
  time?: string;
  reason?: string;
}

export interface Job {
  id?: string;
  state: string;
  startTime?: string;
  restarts: number;
  restoredFrom?: string;
  /** Only while the job runs. */
  checkpoint?: Checkpoint;
  /** Newest first. */
  savepoints: Savepoint[];
}

export interface KafkaNodeSummary {
  id: number;
  roles: string[];
  version?: string;
  /** False until a roll has restarted it with the present spec. */
  upToDate?: boolean;
  /** Absent unless the node's pod has been read. */
  ready?: boolean;
}

export interface Attempt {
  /** The attempt's number, as in the name of its driver's pod. */
  id: number;
  state: string;
  message: string;
  startTime?: string;
  endTime?: string;
}

export interface TimelineEvent {
  time: string;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** Absent for a single occurrence. For several, `time` is that of the last. */
  count?: number;
}

/** The parts that only some kinds have. */
export interface Details {
  /** The FlinkCluster or KafkaCluster that it lives in. */
  cluster?: string;
  image?: string;
  /** TaskManagers, Kafka's nodes or Spark's workers. */
  replicas?: Count;
  job?: Job;
  nodes?: KafkaNodeSummary[];
  roll?: { done: number; total: number };
  topic?: { name: string; partitions: number; replicationFactor: number };
  /** The present attempt, then the one before. */
  attempts?: Attempt[];
}

export interface WorkloadIdentity {
  kind: string;
  namespace: string;
  name: string;
}

export interface WorkloadSummary extends WorkloadIdentity, HealthSummary, Details {
  creationTime?: string;
  notes?: Note[];
  protection?: ProtectionSummary;
  /** Only on a hub. */
  placement?: PlacementSummary[];
  move?: MoveSummary;
  /** Newest first. Only for a workload that was asked for by name. */
  timeline?: TimelineEvent[];
}

export interface StatusReport {
  /** Empty unless the cluster is a hub. */
  members: MemberSummary[];
  workloads: WorkloadSummary[];
  /** What could not be read, and so is missing or out of date. */
  warnings: string[];
}

export const idOf = ({ kind, namespace, name }: WorkloadIdentity): string =>
  `${kind.toLowerCase()}/${namespace}/${name}`;
