// The launch permit of a JobManager that may start only once (render/single-start.ts). It goes to one pod,
// which is recorded first. Until the job is seen, it is taken to have run unless that pod shows otherwise.
import { lastExitOf } from '../../../kube/pods.ts';
import { timestamp } from '../../../schema/conditions.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { ageMs, hasRestorePoint, type JobRecord } from '../lifecycle/record.ts';
import type { JobState } from '../model/job-state.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { crashOf, flinkContainerOf, startOf, type Pod } from '../pod-state.ts';
import { EARLY_EXIT_CODE } from '../render/single-start.ts';

/** How long a kubelet that has read the permit may take to report the container that it starts with it. */
const REPORT_MS = 5000;

export function isPermittedOnce(spec: ClusterSpec, { guard }: JobState): boolean {
  return spec.job?.mode === 'Application' && !guard && !isHighlyAvailable(spec);
}

const isScheduled = ({ status }: Pod): boolean =>
  status?.podIP !== undefined ||
  (status?.conditions?.some((each) => each.type === 'PodScheduled' && each.status === 'True') ?? false);

/** Why that pod may have run the job and lost it, if it may. */
function lossIn(pod: Pod | undefined): string | undefined {
  if (!pod) return "the JobManager's pod has gone";
  const container = flinkContainerOf(pod);
  const exit = lastExitOf(container);
  if (!container || !exit || exit.exitCode === EARLY_EXIT_CODE) return undefined;
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') return undefined;
  return crashOf(container) ?? 'the JobManager has exited';
}

interface Scene {
  running: ClusterSpec;
  /** The launch's JobManagers. */
  pods: Pod[];
  /** The permit's ConfigMap exists. */
  isIssued: boolean;
  /** A stop or another launch is pending. */
  isPending: boolean;
  now: number;
}

function nextPermit(job: JobState, { pods, isIssued, isPending, now }: Scene): JobState['permit'] {
  const { permit } = job;
  if (!permit || (permit.isUnused && !isPending)) {
    const pod = pods.find((each) => isScheduled(each) && !each.metadata.deletionTimestamp)?.metadata.uid;
    return pod && job.state === 'Deploying' ? { pod } : undefined;
  }
  if (!isPending) return { pod: permit.pod };
  if (!permit.isWithdrawn || permit.isUnused || isIssued) return permit;
  const { goneSince = timestamp(now) } = permit;
  // Status rounds times down to whole seconds.
  const isUnused = ageMs(goneSince, now) >= REPORT_MS + 1000 && !pods.some(startOf);
  return { ...permit, goneSince, isUnused: isUnused || undefined };
}

export function trackPermit(record: JobRecord, scene: Scene): JobRecord {
  const { job } = record;
  const become = (change: JobState): JobRecord => ({ ...record, job: { ...job, ...change } });
  const isUnseen = (job.state === 'Deploying' || job.state === 'DeployFailed') && !hasRestorePoint(job);
  if (!isUnseen || !isPermittedOnce(scene.running, job))
    return job.permit ? become({ permit: undefined }) : record;
  const { pod, isUnused } = job.permit ?? {};
  const loss = pod && !isUnused && lossIn(scene.pods.find(({ metadata }) => metadata.uid === pod));
  return loss
    ? become({ state: 'Lost', permit: undefined, failureReasons: [redact([scene.running], loss)] })
    : become({ permit: nextPermit(job, scene) });
}
