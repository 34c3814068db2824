// Keeps the engine's state under `status.spillway`, and restates it in the fields that Apache's users read.
import type { ClusterSummary } from '../../../engines/flink/cluster/adapter.ts';
import type { PassSummary } from '../../../engines/flink/lifecycle/pass-summary.ts';
import { hasFailed, jobRecordOf } from '../../../engines/flink/lifecycle/record.ts';
import type { ClusterState } from '../../../engines/flink/model/cluster-state.ts';
import { COMPONENTS, managerOf } from '../../../engines/flink/model/cluster.ts';
import type { SessionJobState } from '../../../engines/flink/model/session-job.ts';
import { amountOf } from '../../../engines/flink/render/sizing.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import { RUNNING_CONDITION } from '../../../schema/conditions.ts';
import { relayed } from '../../../schema/reasons.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { effectiveConfiguration } from '../configuration.ts';
import { readOperatorKeys } from '../operator-keys.ts';
import { describeJob } from './job-status.ts';
import { describeReconciliation, isStable } from './reconciliation.ts';
import type { DeploymentStatus, SessionJobStatus } from './schema.ts';

type State = ClusterState | SessionJobState;

export const readState = ({ status }: { status?: SessionJobStatus }): ClusterState & SessionJobState => ({
  ...status?.spillway,
  tenure: status?.tenure,
});

/** Apache's operator has launched this one, and what it has stored is all that tells of the job's state. */
export const isForeign = (state: State, stored: SessionJobStatus | undefined): stored is SessionJobStatus =>
  Boolean(stored?.reconciliationStatus?.lastReconciledSpec && !state.revision?.launchId);

/** A hub reads `tenure` from the top of every job's status. */
const withRecord = <T>(stored: T, { tenure, ...spillway }: State): T & SessionJobStatus => ({
  ...stored,
  tenure,
  spillway,
});

/** `trouble` is a fault that Kubernetes retries by itself. Karmada looks for its reason in this text. */
function describeError(
  { job }: State,
  { readiness, spec }: PassSummary,
  trouble?: ClusterSummary['startProblem'],
): string | undefined {
  const failure = job && hasFailed(job) ? job.failureReasons?.join('; ') : undefined;
  const message = readiness.type === 'Stalled' ? readiness.message : (failure ?? trouble?.message);
  if (!message) return undefined;
  const error = { type: readiness.reason, message: redact([spec], message) };
  return JSON.stringify({ ...error, additionalMetadata: { reason: trouble?.reason }, throwableList: [] });
}

function lifecycleStateOf(
  { revision, job }: State,
  { reconciliationStatus = {}, error }: SessionJobStatus,
  hasRunWell: boolean,
): SessionJobStatus['lifecycleState'] {
  const { state } = reconciliationStatus;
  if (!revision?.launchId) return error ? 'FAILED' : 'CREATED';
  if (state === 'UPGRADING' || state === 'ROLLING_BACK') return state;
  if (job?.state === 'Suspended') return 'SUSPENDED';
  if (job && (hasFailed(job) || job.guard?.refusal)) return 'FAILED';
  if (state === 'ROLLED_BACK') return state;
  return hasRunWell ? 'STABLE' : 'DEPLOYED';
}

function describe(
  state: State,
  stored: SessionJobStatus | undefined,
  summary: PassSummary,
  trouble?: ClusterSummary['startProblem'],
): SessionJobStatus {
  const { resource, spec } = summary;
  const record = jobRecordOf(state);
  const listsHistory = !readOperatorKeys(effectiveConfiguration(resource, spec))['snapshot.resource.enabled'];
  const jobStatus = record && describeJob(record, stored?.jobStatus, summary, listsHistory);
  const path = jobStatus?.upgradeSavepointPath;
  const status = {
    ...withRecord(stored, state),
    jobStatus,
    reconciliationStatus: describeReconciliation(state, stored, summary, path),
    error: describeError(state, summary, trouble),
  };
  const lifecycleState = resource.metadata.deletionTimestamp
    ? 'DELETING'
    : lifecycleStateOf(state, status, isStable(state, stored, summary));
  return { ...status, lifecycleState };
}

/** With no summary, as in the pass that adopts a resource, Apache's fields stay as they are. */
export function writeSessionJobStatus(
  state: SessionJobState,
  stored: SessionJobStatus | undefined,
  summary?: PassSummary,
): SessionJobStatus {
  if (isForeign(state, stored)) return stored;
  return summary ? describe(state, stored, summary) : withRecord(stored, state);
}

/** Airflow fails a task on MISSING and on ERROR, so a JobManager that only has to be waited for is DEPLOYING. */
function jobManagerStatusOf(
  { components }: ClusterState,
  { readiness, report, isDeployed, startProblem }: ClusterSummary,
): DeploymentStatus['jobManagerDeploymentStatus'] {
  const { state, readyReplicas } = components?.jobManager ?? {};
  if (isDeployed && report.type === 'answered') return 'READY';
  if (readyReplicas) return report.type === 'unreachable' ? 'DEPLOYED_NOT_READY' : 'READY';
  if (state === 'Deleted' || readiness.reason === 'JobSuspended') return 'MISSING';
  const isStuck = readiness.type === 'Stalled' && readiness.reason !== 'RolledBack';
  return startProblem || isStuck ? 'ERROR' : 'DEPLOYING';
}

function describeCluster(
  { components = {}, revision }: ClusterState,
  stored: DeploymentStatus | undefined,
  { running, build }: ClusterSummary,
): DeploymentStatus['clusterInfo'] {
  const pods = { jobmanager: components.jobManager, taskmanager: components.taskManager };
  const total = (resource: 'cpu' | 'memory'): number =>
    COMPONENTS.map(
      (each) => (pods[each]?.replicas ?? 0) * (amountOf(managerOf(running, each), resource) ?? 0),
    ).reduce((sum, amount) => sum + amount);
  const known = stored?.spillway?.revision?.launchId === revision?.launchId ? stored?.clusterInfo : undefined;
  const version = build?.version ?? known?.['flink-version'];
  return {
    ...(version && {
      'flink-version': version,
      'flink-revision': build?.revision ?? known?.['flink-revision'] ?? '',
    }),
    'total-cpu': String(Number(total('cpu').toFixed(3))),
    'total-memory': total('memory').toFixed(0),
  };
}

export const lacksBuild = ({ status }: { status?: DeploymentStatus }): boolean =>
  !status?.clusterInfo?.['flink-version'];

export function writeStatus(
  state: ClusterState,
  stored: DeploymentStatus | undefined,
  summary?: ClusterSummary,
): DeploymentStatus {
  if (isForeign(state, stored)) return stored;
  if (!summary) return withRecord(stored, state);
  const { replicas = 0, state: phase = 'Deleted' } = state.components?.taskManager ?? {};
  // Flink makes a native job's TaskManagers some time after the launch.
  const wanted = state.job && phase !== 'Deleted' ? summary.running.taskManager.replicas : 0;
  return {
    ...describe(state, stored, summary, summary.startProblem),
    jobManagerDeploymentStatus: jobManagerStatusOf(state, summary),
    clusterInfo: describeCluster(state, stored, summary),
    taskManager: {
      replicas: state.job?.restorePoint ? replicas : Math.max(replicas, wanted),
      labelSelector: `component=taskmanager,app=${summary.resource.metadata.name}`,
    },
  };
}

/** Apache's one condition: the job runs, or a session cluster's JobManager is ready. */
export function runningCondition(status: DeploymentStatus | undefined): ConditionInput[] {
  const job = status?.jobStatus?.state;
  const state = job ?? status?.jobManagerDeploymentStatus ?? 'RECONCILING';
  const word = state.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
  return [
    {
      type: RUNNING_CONDITION,
      status: state === 'RUNNING' || (state === 'READY' && !status?.spillway?.job) ? 'True' : 'False',
      reason: relayed(job || state === 'RECONCILING' ? word : `JobManager${word}`),
      message: `The ${job || state === 'RECONCILING' ? 'job' : 'JobManager'} is ${state}`,
    },
  ];
}
