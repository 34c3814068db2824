// Maps the engine's state to and from a SparkCluster's status.
import type { SparkClusterState } from '../../../engines/spark/model/cluster.ts';
import { appendTo, transition, type PhaseTransition } from '../../../engines/spark/model/state.ts';
import { readHistory, STATE_NAMES, toEntries, toEntry } from '../history.ts';
import type { SparkCluster, SparkClusterStatus } from './schema.ts';

export function readState({ status }: SparkCluster): SparkClusterState {
  const { wanted = 0, registered = 0 } = status?.workers ?? {};
  const isRunning = status?.currentState?.currentStateSummary === STATE_NAMES.running;
  return { phase: isRunning ? 'running' : 'submitted', workers: { wanted, registered } };
}

const withEntry = (status: SparkClusterStatus, next: PhaseTransition): SparkClusterStatus => ({
  ...status,
  currentState: toEntry(next),
  stateTransitionHistory: toEntries(appendTo(readHistory(status.stateTransitionHistory), next)),
});

export function toStatus(
  cluster: SparkCluster,
  { phase, workers }: SparkClusterState,
  now: number,
): SparkClusterStatus {
  let status: SparkClusterStatus = { ...cluster.status, workers };
  if (!status.currentState) {
    status.currentAttemptSummary = { attemptInfo: { id: 0, restartCounter: 0 } };
    status = withEntry(status, transition('submitted', 'The cluster is accepted', now));
  }
  return phase === 'running' && readState(cluster).phase !== 'running'
    ? withEntry(status, transition('running', 'The workers have registered', now))
    : status;
}
