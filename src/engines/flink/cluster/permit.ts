// The launch permit: a ConfigMap without which the kubelet starts no Application-mode JobManager. It is withdrawn
// wherever a restart could rewind the job.
//
// A JobManager with no guard and no high availability may start only once (render/single-start.ts). Its permit names
// one pod, which is recorded first. Until Flink reports the job, it counts as having run unless that pod shows otherwise.
import { lastExitOf, type Pod } from '../../../kube/pods.ts';
import { timestamp } from '../../../schema/conditions.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { ageMs, hasRestorePoint, stoppingFor, type JobRecord } from '../lifecycle/record.ts';
import { hasLauncher, type ClusterModel } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';
import { permitName } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { crashOf, flinkContainerOf, startOf } from '../pod-state.ts';
import { EARLY_EXIT_CODE } from '../render/single-start.ts';
import { podsOf } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';

/** How long a kubelet that has read the permit may take to report the container that it starts with it. */
const REPORT_MS = 5000;

function isPermittedOnce(model: ClusterModel, { guard }: JobState): boolean {
  return model.job?.mode === 'Application' && !guard && !isHighlyAvailable(model);
}

/** Whether a JobManager that runs main() may start, which it may only if it cannot rewind the job. */
export function isPermitted(model: ClusterModel, record: JobRecord): boolean {
  const { job } = record;
  if (hasRestorePoint(job) || job.state === 'Lost') return false;
  if (isPermittedOnce(model, job)) return job.permit !== undefined && !job.permit.isWithdrawn;
  if (job.state !== 'Running' || isHighlyAvailable(model)) return true;
  // The Deployment that a launcher makes starts a new JobManager while the old one still runs. And only the operator knows
  // of a stop under way, or of the savepoints of a job that takes no checkpoints.
  return !hasLauncher(model) && !stoppingFor(record) && job.checkpointing !== false;
}

export function hasPermit({ cluster, liveChildren }: ClusterObservation): boolean {
  return liveChildren.children.some((child) => child.metadata.name === permitName(cluster.model));
}

const isScheduled = ({ status }: Pod): boolean =>
  status?.podIP !== undefined ||
  (status?.conditions?.some((each) => each.type === 'PodScheduled' && each.status === 'True') ?? false);

/** Why the permitted pod may have run the job and lost it. Undefined if it cannot have. */
function lossIn(pod: Pod | undefined): string | undefined {
  if (!pod) return "the JobManager's pod has gone";
  const container = flinkContainerOf(pod);
  const exit = lastExitOf(container);
  if (!container || !exit || exit.exitCode === EARLY_EXIT_CODE) return undefined;
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') return undefined;
  return crashOf(container) ?? 'the JobManager has exited';
}

function nextPermit(job: JobState, observation: ClusterObservation): JobState['permit'] {
  const { cluster, launch, now } = observation;
  const { permit } = job;
  const pods = podsOf(launch, 'jobmanager');
  // A stop or another launch is pending.
  const isPending = cluster.state.revision?.pendingSince !== undefined;
  if (!permit || (permit.isUnused && !isPending)) {
    const pod = pods.find((each) => isScheduled(each) && !each.metadata.deletionTimestamp)?.metadata.uid;
    return pod && job.state === 'Deploying' ? { pod } : undefined;
  }
  if (!isPending) return { pod: permit.pod };
  if (!permit.isWithdrawn || permit.isUnused || hasPermit(observation)) return permit;
  const { goneSince = timestamp(now) } = permit;
  // Status rounds times down to whole seconds.
  const isUnused = ageMs(goneSince, now) >= REPORT_MS + 1000 && !pods.some(startOf);
  return { ...permit, goneSince, isUnused: isUnused || undefined };
}

export function trackPermit(record: JobRecord, observation: ClusterObservation): JobRecord {
  const { running } = observation.assessment;
  const { job } = record;
  const become = (change: JobState): JobRecord => ({ ...record, job: { ...job, ...change } });
  const isUnseen = (job.state === 'Deploying' || job.state === 'DeployFailed') && !hasRestorePoint(job);
  if (!isUnseen || !isPermittedOnce(running, job)) return job.permit ? become({ permit: undefined }) : record;
  const { pod, isUnused } = job.permit ?? {};
  const loss =
    pod &&
    !isUnused &&
    lossIn(podsOf(observation.launch, 'jobmanager').find(({ metadata }) => metadata.uid === pod));
  return loss
    ? become({ state: 'Lost', permit: undefined, failureReasons: [redact([running.source.spec], loss)] })
    : become({ permit: nextPermit(job, observation) });
}
