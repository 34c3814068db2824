// What the engine remembers and reports about a cluster. An API's adapter keeps it in the resource's status.
import type { ILoadBalancerIngress } from 'kubernetes-models/v1';
import type { TenureStatus } from '../../../contracts/handover.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { JobState, RevisionState, SavepointState } from './job-state.ts';

export type ClusterPhase =
  'Creating' | 'Running' | 'Reconciling' | 'Updating' | 'Stopping' | 'PartiallyStopped' | 'Stopped';

export type ChildPhase = 'NotReady' | 'Ready' | 'Updating' | 'Deleted';

interface ChildState {
  name?: string;
  state?: ChildPhase;
}

export interface WorkloadState extends ChildState {
  replicas?: number;
  readyReplicas?: number;
  /** Both counts, as `2/3`. */
  ready?: string;
}

export interface ServiceState extends ChildState {
  /** Kept while the Service is gone, so that it is made again with the same address. */
  clusterIP?: string;
  nodePort?: number;
  loadBalancerIngress?: ILoadBalancerIngress[];
}

/** What each child was doing at the end of the last pass. */
export interface ComponentsState {
  configMap?: ChildState;
  jobManager?: WorkloadState;
  taskManager?: WorkloadState & { selector?: string };
  jobManagerService?: ServiceState;
  jobManagerIngress?: ChildState & { urls?: string[] };
  /** The REST Service that Flink makes for a native cluster. */
  nativeRestService?: ServiceState;
}

/** The last request that came through the API's control annotation. */
export interface ControlState {
  name?: string;
  state?: 'Requested' | 'InProgress' | 'Succeeded' | 'Failed';
  details?: Record<string, string>;
  message?: string;
  updateTime?: string;
}

export interface ClusterState {
  phase?: ClusterPhase;
  revision?: RevisionState;
  /** Absent for a session cluster, and before the first launch. */
  job?: JobState;
  savepoint?: SavepointState;
  control?: ControlState;
  /** This copy's answer to its hub. */
  tenure?: TenureStatus;
  components?: ComponentsState;
}

export const withJobRecord = (state: ClusterState, record: JobRecord | undefined): ClusterState =>
  record ? { ...state, job: record.job, savepoint: record.savepoint } : state;
