// Keeps the engine's state under `status.spillway`, and restates it in the fields that Apache's users read.
import { hasFailed } from '../../../engines/flink/lifecycle/record.ts';
import type { ClusterState } from '../../../engines/flink/model/cluster-state.ts';
import type { FlinkDeployment } from '../deployment/schema.ts';
import type { DeploymentStatus } from './schema.ts';

const FLINK_STATES = {
  Running: 'RUNNING',
  Succeeded: 'FINISHED',
  Suspended: 'FINISHED',
  Failed: 'FAILED',
  DeployFailed: 'FAILED',
  Cancelled: 'CANCELED',
} as const;

function lifecycleStateOf({ phase, revision = {}, job }: ClusterState): DeploymentStatus['lifecycleState'] {
  const { launchId, currentRevision, nextRevision, stableRevision } = revision;
  if (!launchId) return 'CREATED';
  if (currentRevision !== nextRevision) return 'UPGRADING';
  if (job?.state === 'Suspended') return 'SUSPENDED';
  if (job && hasFailed(job)) return 'FAILED';
  const isStable = job
    ? stableRevision === currentRevision || job.state === 'Succeeded'
    : phase === 'Running';
  return isStable ? 'STABLE' : 'DEPLOYED';
}

/** Airflow fails a task on MISSING, so a JobManager that has yet to be made is DEPLOYING. */
function jobManagerStatusOf({ components }: ClusterState): DeploymentStatus['jobManagerDeploymentStatus'] {
  const { state, readyReplicas } = components?.jobManager ?? {};
  if (state === 'Deleted') return 'MISSING';
  return readyReplicas ? 'READY' : 'DEPLOYING';
}

export const readState = ({ status }: FlinkDeployment): ClusterState => ({
  ...status?.spillway,
  tenure: status?.tenure,
});

export function writeStatus(state: ClusterState, stored: DeploymentStatus | undefined): DeploymentStatus {
  const { phase, revision, job, savepoint, components, tenure } = state;
  // Apache's operator has launched this one, and what it has stored is all that tells of the job's state.
  if (stored?.reconciliationStatus) return stored;
  const { taskManager } = components ?? {};
  const flinkState = Object.entries(FLINK_STATES).find(([ours]) => ours === job?.state)?.[1];
  return {
    ...stored,
    // A hub reads this from the top of every job's status.
    tenure,
    spillway: { phase, revision, job, savepoint, components },
    lifecycleState: lifecycleStateOf(state),
    jobManagerDeploymentStatus: jobManagerStatusOf(state),
    jobStatus: job && { jobId: job.id, jobName: job.name, state: flinkState ?? 'RECONCILING' },
    taskManager: taskManager && { replicas: taskManager.replicas, labelSelector: taskManager.selector },
  };
}
