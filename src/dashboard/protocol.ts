// What the server tells the page. The two come from one build, so this is no public format.
import type { MemberSummary, WorkloadSummary } from '../contracts/report.ts';

/** The token's parameter in the address that the command prints. The page sends the token back as a bearer token. */
export const TOKEN_PARAMETER = 'token';
/** Answers 204 to the right token, and 401 to any other. */
export const TOKEN_PATH = '/token';
export const STREAM_PATH = '/events';
/** The stream's parameter for the id of the one workload to follow in full. */
export const FOCUS_PARAMETER = 'workload';
export const HEARTBEAT_MS = 10_000;

export interface ClusterScope {
  /** The context's name, or the API server's address. */
  cluster: string;
  /** Undefined for all namespaces. */
  namespace?: string;
}

interface Update {
  type: 'update';
  members: MemberSummary[];
  warnings: string[];
  outage?: string;
  /** The workloads that have changed since this stream's last update. */
  changed: WorkloadSummary[];
  removed: string[];
}

/** A stream starts with a heartbeat, and has its first update once the cluster has answered. */
export type Message = Update | { type: 'heartbeat'; scope: ClusterScope };
