// Says where a cluster stands, once the pass's actions are done.
import { ready, reconciling, stalled, type Verdict } from '../../api/conditions.ts';
import { cleanupOf } from './child-plan.ts';
import { describeComponents, type Circumstances } from './components.ts';
import type { Intent } from './intent.ts';
import { isWorkload, launchedAs, type Launched } from './inventory.ts';
import { restoreByHand } from './job/handover.ts';
import type { JobView } from './job/observe.ts';
import { endingOf } from './job/record.ts';
import type { FlinkCluster } from './model/cluster.ts';
import { checkpointDirectoryOf } from './model/properties.ts';
import type { ClusterStatus, Components, JobStatus } from './model/status.ts';
import type { Observation, Plan } from './plan.ts';
import { troubleOf } from './pod-state.ts';
import { numberOf } from './revision.ts';

/** Undefined once all pods are ready. */
function podsVerdict(launched: Launched, { jobManager, taskManager }: Components): Verdict | undefined {
  const [old] = launched.stale;
  if (old) return reconciling('Replacing', 'Waiting for the pods of the last revision to go');
  if (jobManager?.state === 'Ready' && taskManager?.state === 'Ready') return undefined;
  const trouble = launched.pods.map(troubleOf).find(Boolean);
  if (trouble) return reconciling('PodTrouble', `Waiting for ${trouble}`);
  return reconciling(
    'WaitingForPods',
    `Waiting for pods: JobManager ${jobManager?.ready}, TaskManagers ${taskManager?.ready} ready`,
  );
}

function endedVerdict(job: JobStatus, { running }: Intent): Verdict | undefined {
  const cause = job.failureReasons?.join('; ');
  switch (job.state) {
    case 'Succeeded':
      return ready(
        'JobSucceeded',
        job.restorePoint?.path
          ? `The job was stopped with savepoint ${job.restorePoint.path}`
          : 'The job has finished',
      );
    case 'Failed':
      return stalled('JobFailed', `The job failed; change the spec to launch it again. Cause: ${cause}`);
    case 'DeployFailed':
      return stalled(
        'DeployFailed',
        `The job did not start; correct the spec, and it starts from the same state. Cause: ${cause}`,
      );
    case 'Cancelled':
      return stalled('JobCancelled', 'The job was cancelled; change the spec to launch it again');
    case 'Lost':
      return stalled(
        'JobLost',
        `The JobManager was lost, and the job with it. ${restoreByHand({ job }, checkpointDirectoryOf(running))}`,
      );
    default:
      return undefined;
  }
}

function activeVerdict(job: JobStatus, view: JobView, launched: Launched): Verdict {
  if (job.state !== 'Running') {
    const trouble = launched.pods.map(troubleOf).find(Boolean);
    return trouble
      ? reconciling('PodTrouble', `Waiting for ${trouble}`)
      : reconciling('WaitingForJob', 'Waiting for the job to be submitted');
  }
  if (view.type === 'unreachable')
    return reconciling('JobManagerUnreachable', `The JobManager does not answer: ${view.cause}`);
  if (view.type === 'down' || !view.job)
    return reconciling('WaitingForJob', 'Waiting for Flink to recover the job');
  if (view.job.tasksRunning) return ready('JobRunning', `Job ${job.id} is running`);
  if (job.completionTime) return reconciling('JobEnding', 'The job has ended; recording its last state');
  const cause = view.failure ? `, after: ${view.failure}` : '';
  return reconciling(
    'TasksNotRunning',
    `The job is ${view.job.state}, and not all of its tasks are running${cause}`,
  );
}

function stateOf(
  cluster: FlinkCluster,
  status: ClusterStatus,
  facts: { workloads: number; isUp: boolean },
): ClusterStatus['state'] {
  const { currentRevision, nextRevision } = status.revision ?? {};
  const cleanup = cleanupOf(cluster.spec, status.components?.job);
  if (currentRevision !== nextRevision) return 'Updating';
  if (cleanup === 'DeleteCluster') return facts.workloads > 0 ? 'Stopping' : 'Stopped';
  if (cleanup === 'DeleteTaskManager')
    return status.components?.taskManager?.state === 'Deleted' ? 'PartiallyStopped' : 'Stopping';
  if (facts.isUp) return 'Running';
  const before = cluster.status?.state;
  if (currentRevision !== cluster.status?.revision?.currentRevision)
    return numberOf(currentRevision) > 1 ? 'Updating' : 'Creating';
  return before === 'Creating' || before === 'Updating' ? before : 'Reconciling';
}

function circumstancesOf(
  { spec, status }: FlinkCluster,
  job: JobStatus | undefined,
  launched: Launched,
  isHeld: boolean,
): Circumstances {
  const isUpdating = launched.stale.length > 0 || status?.state === 'Updating';
  const unborn = isUpdating ? 'Updating' : 'NotReady';
  const held = isHeld ? status?.components?.taskManager?.replicas : undefined;
  return {
    absent: job && endingOf(job) ? 'Deleted' : unborn,
    isUpdating,
    taskManagers: held || spec.taskManager.replicas,
  };
}

export function reportCluster(
  cluster: FlinkCluster,
  intent: Intent,
  plan: Plan,
  { inventory, view }: Observation,
): { status: ClusterStatus; verdict: Verdict } {
  const { launchId, currentRevision, nextRevision } = plan.status.revision ?? {};
  if (intent.objection && (intent.handsOff || !launchId))
    return { status: plan.status, verdict: intent.objection };

  const { name } = cluster.metadata;
  const job = plan.status.components?.job;
  const launched = launchedAs(name, inventory, launchId);
  const isHeld = intent.objection !== undefined || currentRevision !== nextRevision;
  const components = describeComponents(
    name,
    inventory.children,
    launched,
    circumstancesOf(cluster, job, launched, isHeld),
  );
  const pods = podsVerdict(launched, components);
  const status: ClusterStatus = { ...plan.status, components: { ...components, job } };
  status.state = stateOf(cluster, status, {
    workloads: inventory.children.filter(isWorkload).length,
    isUp: !pods,
  });

  const upgrading =
    currentRevision === nextRevision
      ? undefined
      : (plan.waiting ?? reconciling('Stopping', 'Stopping the job, to upgrade it'));
  const settled = job
    ? activeVerdict(job, view, launched)
    : ready('ClusterReady', 'The session cluster is ready for jobs');
  const verdict = intent.objection ?? upgrading ?? (job && endedVerdict(job, intent)) ?? pods ?? settled;
  return { status, verdict };
}
