// The words for what a Flink reconciler did in a simulation. A pass stores each decision before it acts on it,
// so the steps are read from how the stored state changed.
import type { Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { counted, type Preview, type Step, type Trace } from '../../../contracts/preview.ts';
import { hasRestorePoint, launchNumber, stopReasonOf } from '../lifecycle/record.ts';
import type { JobState, RevisionState, SavepointState } from '../model/job-state.ts';
import { launchOf } from '../model/naming.ts';
import type { Workload } from '../render/objects.ts';
import { NEW_SAVEPOINT } from './rest.ts';

/** The part of either kind's state that a preview reads. */
export interface LifecycleState {
  revision?: RevisionState;
  job?: JobState;
  savepoint?: SavepointState;
}

/** These stalls say how the job has fared, and refuse no edit. */
const OUTCOMES = ['JobFailed', 'DeployFailed', 'JobLost', 'JobCancelled', 'RolledBack'];

const HALTS: Partial<Record<string, Step>> = {
  Suspended: { brief: 'suspend', detail: 'Leave the job suspended', isDisruptive: true },
  Cancelled: { brief: 'stop', detail: 'Leave the job cancelled', isDisruptive: true },
};

function describeOrigin({ origin, fromSavepoint }: JobState, launch: number): string {
  if (origin?.since !== launch || origin.type === 'Latest' || (origin.inherited && !fromSavepoint))
    return 'from its newest state, which its guard finds';
  if (fromSavepoint?.endsWith(NEW_SAVEPOINT)) return 'from that savepoint';
  return fromSavepoint ? `from ${fromSavepoint}` : 'with empty state';
}

function launchStep(was: JobState | undefined, job: JobState, launch: number): Step {
  const whence = describeOrigin(job, launch);
  if (!was) return { brief: 'start', detail: `Start the job ${whence}` };
  const isChosen = job.origin?.type === 'Requested' && job.origin.since === launch;
  const verb = was.state === 'Suspended' && !isChosen ? 'resume' : 'restart';
  return {
    brief: isChosen ? `${verb} ${whence}` : verb,
    detail: `Start a new job ${whence}${isChosen ? ', which can repeat output' : ''}`,
    isDisruptive: true,
  };
}

function checkpointSteps({ job: was }: LifecycleState, { job }: LifecycleState): Step[] {
  const { triggerID, triggerReason } = job?.triggeredCheckpoint ?? {};
  const isAsked = triggerReason === 'user requested' && triggerID !== was?.triggeredCheckpoint?.triggerID;
  return isAsked ? [{ brief: 'checkpoint', detail: 'Take a checkpoint' }] : [];
}

/** `first` is the state before the edit. */
function* stepsBetween(was: LifecycleState, is: LifecycleState, first: LifecycleState): Generator<Step> {
  const { savepoint, job, revision } = is;
  if (was.savepoint?.state === 'InProgress' && savepoint?.state === 'Succeeded') {
    const where = `a savepoint in ${savepoint.directory}`;
    // A periodic savepoint, or one that was under way already, is none of the edit's doing.
    const isAsked =
      savepoint.triggerReason !== 'scheduled' &&
      !(first.savepoint?.state === 'InProgress' && first.savepoint.generation === savepoint.generation);
    if (stopReasonOf(savepoint))
      yield { brief: 'savepoint', detail: `Stop job ${savepoint.jobID} with ${where}`, isDisruptive: true };
    else if (isAsked) yield { brief: 'savepoint', detail: `Take ${where}` };
  }
  const isRelaunched = revision?.launchId !== was.revision?.launchId;
  if (was.job?.cancelledFor && !hasRestorePoint(was.job) && job && (isRelaunched || hasRestorePoint(job)))
    yield { brief: 'cancel', detail: `Cancel job ${was.job.id} without a savepoint`, isDisruptive: true };
  if (isRelaunched && job) yield launchStep(was.job, job, launchNumber(revision?.currentRevision));
  else if (isRelaunched && was.revision?.launchId)
    yield { brief: 'restart', detail: 'Replace the JobManager and the TaskManagers', isDisruptive: true };
}

function waitStep({ reason, message }: Readiness, hasWaited = false): Step | undefined {
  if (reason === 'Preflight')
    return { detail: 'Try what the new pods depend on in a short Job, and go on only if that passes' };
  if (reason === 'WaitingForJobs')
    return { brief: 'savepoint its jobs', detail: message, isDisruptive: true };
  return hasWaited && reason !== 'Stopping' ? { detail: `Wait: ${message}` } : undefined;
}

function scalingSteps({ before, after }: Trace<unknown>['children']): Step[] {
  const isTaskManagers = ({ kind, metadata }: KubeObject): boolean =>
    (kind === 'StatefulSet' || kind === 'Deployment') && metadata.labels?.component === 'taskmanager';
  const [was, is] = [before, after].map((children) => children.find(isTaskManagers) as Workload | undefined);
  const [from = 1, to = 1] = [was?.spec.replicas, is?.spec.replicas];
  if (!was || !is || launchOf(was) !== launchOf(is) || from === to) return [];
  const loss = to < from ? '. Flink restarts any tasks that ran on those that go' : '';
  const size = counted(to, 'TaskManager');
  return [
    { brief: `scale to ${size}`, detail: `Go from ${from} to ${size}${loss}`, isDisruptive: to < from },
  ];
}

/** A job that is starting or proving itself holds up no edit. Only a launch or a stop that is pending does. */
function whyBlocked(readiness: Readiness, { revision, job }: LifecycleState): Readiness | undefined {
  if (readiness.type === 'Ready') return undefined;
  if (revision?.pendingSince !== undefined || !revision?.launchId) return readiness;
  const isOutcome = OUTCOMES.includes(readiness.reason) || job?.guard?.refusal;
  return readiness.type === 'Stalled' && !isOutcome ? readiness : undefined;
}

export function describeFlink<T>(trace: Trace<T>, readState: (resource: T) => LifecycleState): Preview {
  const [first, last] = [readState(trace.start), readState(trace.last.resource)];
  const blockedBy = whyBlocked(trace.last.readiness, last);
  const steps: Step[] = [];
  const reported = new Set([blockedBy?.reason]);
  let was = first;
  for (const { resource, readiness, hasWaited } of trace.passes) {
    const is = readState(resource);
    const wait = reported.has(readiness.reason) ? undefined : waitStep(readiness, hasWaited);
    steps.push(...stepsBetween(was, is, first), ...checkpointSteps(was, is), ...(wait ? [wait] : []));
    if (wait) reported.add(readiness.reason);
    was = is;
  }
  const halt = first.job?.state === last.job?.state ? undefined : HALTS[last.job?.state ?? ''];
  const isRelaunched = first.revision?.launchId && first.revision.launchId !== last.revision?.launchId;
  const notes = [
    isRelaunched &&
      !last.job &&
      'The jobs that Spillway submitted resume on the new pods. A job that was submitted in another way is not saved first',
    isRelaunched &&
      first.job?.state === 'Deploying' &&
      steps.length === 1 &&
      'Its job is starting; if that runs by then, it is first stopped as any running job is',
    trace.last.readiness.reason === 'RolledBack' &&
      'This spec was rolled back, and is not tried again until its pods or job change',
  ];
  return {
    steps: [...steps, ...(halt ? [halt] : []), ...scalingSteps(trace.children), ...trace.recorded],
    blockedBy,
    notes: notes.filter((note): note is string => Boolean(note)),
  };
}
